"""Messages as data, and the phrases that their texts are made of.

A reply's ``warnings`` are the texts of its ``notices``, and a ``verdict`` is the texts of the
``findings`` beside it. docs/messages.md lists every code, topic and outcome.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from typing_extensions import TypedDict

# The parts of a card that have a verdict or warnings of their own.
_PARTS = ("evidence", "extrapolation", "monotone", "radius_dependence", "risk")


class Notice(TypedDict):
    """Something that was repaired, assumed or found doubtful.

    ``columns`` are those that the notice is about, and ``options`` those that would change it.
    """

    code: str
    text: str
    columns: list[str]
    options: list[str]


class Finding(TypedDict):
    """One conclusion of a verdict, in one sentence that starts with its subject."""

    topic: str
    outcome: str
    text: str


def notice(
    code: str, text: str, columns: Iterable[object] = (), options: Iterable[str] = ()
) -> Notice:
    """A notice that names each of its columns once."""
    names = [*dict.fromkeys(map(str, columns))]
    return {"code": code, "text": text, "columns": names, "options": [*options]}


def finding(topic: str, outcome: str, text: str) -> Finding:
    """A finding, whose text starts with a capital even if its subject is "version 2"."""
    return {"topic": topic, "outcome": outcome, "text": text[:1].upper() + text[1:]}


def notice_fields(notices: Iterable[Notice]) -> dict[str, Any]:
    """The ``warnings`` and ``notices`` of a reply. A notice that repeats is given once."""
    by_text = {each["text"]: each for each in notices}
    return {"warnings": [*by_text], "notices": [*by_text.values()]}


def verdict_fields(*findings: Finding) -> dict[str, Any]:
    """The ``verdict`` and ``findings`` of a reply."""
    return {"verdict": " ".join(each["text"] for each in findings), "findings": [*findings]}


def with_stored_texts(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A card or a part of one, in which a text that was stored with no code has the code "stored".

    Nothing checks the evidence of an uploaded card, so its findings may be malformed too.
    """
    parts = (name for name in _PARTS if isinstance(stored.get(name), dict))
    fields = {**stored, **{name: with_stored_texts(stored[name]) for name in parts}}
    if "notices" not in fields and isinstance(texts := fields.get("warnings"), list):
        fields["notices"] = [notice("stored", text) for text in texts]
    if isinstance(text := fields.get("verdict"), str) and not _are_findings(fields.get("findings")):
        fields["findings"] = [Finding(topic="stored", outcome="stored", text=text)] if text else []
    return fields


def _are_findings(value: Any) -> bool:
    keys = Finding.__annotations__
    return isinstance(value, list) and all(
        isinstance(each, dict) and all(isinstance(each.get(key), str) for key in keys)
        for each in value
    )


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


def layer_name(layer: Sequence[float]) -> str:
    """An attachment and a width, as reinsurers write them: "250,000 xs 500,000"."""
    return f"{layer[1]:,.10g} xs {layer[0]:,.10g}"


def counted(n: int, noun: str) -> str:
    """A count with its noun: "1 row", "2 rows"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def percent(share: float) -> str:
    """A share, to two digits."""
    return f"{Decimal(f'{100 * share:.2g}'):f}%"
