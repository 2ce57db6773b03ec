"""Messages as data, and the phrases that their texts are made of.

A reply's ``warnings`` are the texts of its ``notices``, and a ``verdict`` is the texts of the
``findings`` beside it. docs/messages.md lists every code, topic and outcome.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

# The parts of a card that have a verdict or warnings of their own.
_JUDGED = ("evidence", "extrapolation", "monotone", "radius_dependence", "risk")


@dataclass(frozen=True)
class Notice:
    """Something that was repaired, assumed or found doubtful.

    ``columns`` are those that the notice is about, and ``options`` those that would change it.
    """

    code: str
    text: str
    columns: tuple[str, ...]
    options: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain JSON values."""
        return vars(self) | {"columns": [*self.columns], "options": [*self.options]}


@dataclass(frozen=True)
class Finding:
    """One conclusion of a verdict, in one sentence that starts with its subject."""

    topic: str
    outcome: str
    text: str


def notice(
    code: str, text: str, columns: Iterable[object] = (), options: Iterable[str] = ()
) -> Notice:
    """A notice, from any iterables of names."""
    return Notice(code, text, tuple(dict.fromkeys(map(str, columns))), tuple(options))


def notice_fields(notices: Iterable[Notice]) -> dict[str, Any]:
    """The ``warnings`` and ``notices`` of a reply. A notice that repeats is given once."""
    distinct = dict.fromkeys(notices)
    return {"warnings": [n.text for n in distinct], "notices": [n.to_dict() for n in distinct]}


def verdict_fields(*findings: Finding) -> dict[str, Any]:
    """The ``verdict`` and ``findings`` of a reply."""
    return {
        "verdict": " ".join(finding.text for finding in findings),
        "findings": [dict(vars(finding)) for finding in findings],
    }


def with_stored_texts(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored card or summary, in which any text that has no code gets the code "stored"."""
    fields = {
        k: with_stored_texts(v) if k in _JUDGED and isinstance(v, dict) else v
        for k, v in stored.items()
    }
    if "notices" not in fields and isinstance(texts := fields.get("warnings"), list):
        fields["notices"] = [notice("stored", text).to_dict() for text in texts]
    if "findings" not in fields and isinstance(text := fields.get("verdict"), str):
        fields |= verdict_fields(*[Finding("stored", "stored", text)] if text else [])
    return fields


def shown(value: object) -> str:
    """A user's value, quoted and cut short."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def listed(values: Collection[object], most: int = 10, show: Callable[[Any], str] = shown) -> str:
    """The first few values, and how many more there are."""
    text = ", ".join(map(show, islice(values, most)))
    return text if len(values) <= most else f"{text} and {len(values) - most:,} more"


def figure(value: Any) -> str:
    """Three digits of a loss or a value, or all those of its whole part."""
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e15 else f"{value:#.3g}"


def counted(n: int, noun: str) -> str:
    """A count with its noun: "1 row", "2 rows"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def percent(share: float) -> str:
    """A share, to two digits."""
    return f"{Decimal(f'{100 * share:.2g}'):f}%"
