"""Accepting a fit: its options are settled and checked now, however long it then waits."""

from pathlib import Path
from typing import Any, NamedTuple

from tailwise.contract.errors import InvalidInputError, UnavailableError
from tailwise.contract.options import FitOptions, parse
from tailwise.contract.settings import Settings
from tailwise.tables import Limits, Source, load_rows, read_table, save_rows

from ._context import Context
from ._like import inherit
from ._store import Store
from ._submission import Submission

_BOUNDS = {"n_estimators": "max_trees", "max_iter": "max_trees", "n_neighbors": "max_neighbors"}


class FitPlan(NamedTuple):
    """All that a fit needs besides its table. A waiting job stores it as JSON."""

    model: str
    promote: bool
    given: dict[str, Any]
    inherited: dict[str, Any]
    declared_json: bool
    is_spooled: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The fields that differ from their defaults, which an older replica can read."""
        return {k: v for k, v in self._asdict().items() if v or k not in self._field_defaults}

    def unpack(self, file: Path, limits: Limits) -> tuple[Source, dict[str, Any]]:
        """A job's table, and every option stated."""
        if self.is_spooled:
            return load_rows(file.read_bytes(), limits)
        return Submission(file, self.given, self.declared_json).split(FitOptions)


def spool(file: Path, data: Source, stated: dict[str, Any], context: Context) -> dict[str, Any]:
    """Write parsed JSON rows to a file for their job. Returns the options that a plan needs."""
    options = parse(FitOptions, stated)
    try:
        save_rows(file, read_table(data, options, context.limits), stated)
    except OSError as error:
        problem = f"The table could not be held on disk ({error.strerror}); try again later."
        raise UnavailableError(problem, "store_unavailable") from error
    return {name: value for name, value in stated.items() if name not in ("labels", "weights")}


def plan_fit(store: Store, sent: Submission, stated: dict[str, Any]) -> tuple[FitPlan, FitOptions]:
    """Settle what `like` and `promote` mean. Also gives the options that the fit will have."""
    options, inherited = parse(FitOptions, stated), {}
    if options.like is not None:
        card = store.versions.card(options.model, None if options.like == "live" else options.like)
        inherited = {"task": card.get("task", "binary")} | card["options"]
    options, _ = inherit(inherited, stated)
    promote = store.settings.auto_promote if options.promote is None else options.promote
    plan = FitPlan(
        options.model, promote, sent.given, inherited, sent.declared_json, sent.is_json()
    )
    return plan, options


def check_learners(options: FitOptions, settings: Settings) -> None:
    """Refuse learners larger than a server allows."""
    for learner in (options.extreme, options.bulk):
        for parameter, setting in _BOUNDS.items():
            value, bound = getattr(learner, parameter, None), getattr(settings, setting)
            if value is not None and value > bound:
                raise InvalidInputError(
                    f"{parameter}={value} is above the limit of {bound:,}; "
                    f"lower it, or raise TAILWISE_{setting.upper()}.",
                    "learner_too_large",
                )
