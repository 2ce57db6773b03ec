"""What a use case is given by whoever runs it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from tailwise.system.progress import Progress, ignore_progress
from tailwise.tables import Limits

if TYPE_CHECKING:
    from tailwise.model import Model
    from tailwise.system.settings import Settings

Find = Callable[[str, int | None], "Model"]


class Context(NamedTuple):
    """``find`` gives a model by name and version; ``report`` hears the share done and the stage.

    ``record`` stores the predictions of a file that is scored with an `id`.
    """

    find: Find
    limits: Limits
    threads: int
    report: Progress = ignore_progress
    record: Callable[[Any], None] | None = None

    def holding(self, model: Model) -> Context:
        """A context that finds this model whatever is asked for."""
        return Context(lambda *_: model, self.limits, self.threads, self.report, self.record)


def limits_of(settings: Settings, max_seconds: float | None = None) -> Limits:
    """The bounds that a server puts on work. Work that is known to be brief needs no time limit."""
    return Limits(
        settings.max_columns,
        settings.max_unpacked_bytes,
        settings.max_contributions,
        settings.max_reply_bytes,
        settings.max_memory_bytes,
        max_seconds,
    )
