"""Accepting a fit: its options are settled and checked now, however long the fit then waits."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from tailwise.contract.errors import InvalidInputError, NotFoundError
from tailwise.contract.options import FitOptions, foreign_options, parse, require_own_options
from tailwise.model import stated_in
from tailwise.system.scratch import holding_on_disk
from tailwise.system.settings import Settings
from tailwise.tables import Limits, Source, load_rows, read_table, save_rows

from ._context import Context
from ._like import inherit, settled_by, still_inherited
from ._store import Store
from ._submission import Submission

_BOUNDS = {"n_estimators": "max_trees", "max_iter": "max_trees", "n_neighbors": "max_neighbors"}


class FitPlan(NamedTuple):
    """All that a fit needs besides its files. A waiting job stores it as JSON.

    A job has one file: its table, and then the ``base_bytes`` of any base model. ``earlier``
    is what earlier versions of the model have settled. A job that a release stored may lack the
    fields that have defaults.
    """

    model: str
    promote: bool
    given: dict[str, Any]
    inherited: dict[str, Any]
    declared_json: bool
    is_spooled: bool = False
    base_bytes: int = 0
    earlier: dict[str, Any] | None = None

    def unpack(self, file: Path, limits: Limits) -> tuple[Source, dict[str, Any], bytes | None]:
        """From a copy of a job's file: its table, every option stated, and any base model."""
        with file.open("r+b") as both:
            start = both.seek(-self.base_bytes, os.SEEK_END)
            base = both.read() or None
            both.truncate(start)
        if self.is_spooled:
            return *load_rows(file.read_bytes(), limits), base
        return *Submission(file, self.given, self.declared_json).split(FitOptions), base


def spool(file: Path, data: Source, stated: dict[str, Any], context: Context) -> dict[str, Any]:
    """Write parsed JSON rows to a file for their job. Returns the options that a plan needs."""
    options = parse(FitOptions, stated)
    with holding_on_disk():
        save_rows(file, read_table(data, options, context.limits), stated)
    return {name: value for name, value in stated.items() if name not in ("labels", "weights")}


def plan_fit(
    store: Store, sent: Submission, stated: dict[str, Any]
) -> tuple[FitPlan, FitOptions, bytes | None]:
    """Settle what `like` and `promote` mean. Also gives the fit's options and any base model."""
    options, inherited, card = parse(FitOptions, stated), {}, {}
    if options.like is not None:
        card = store.versions.card(options.model, None if options.like == "live" else options.like)
        inherited = {"task": card.get("task", "binary")} | stated_in(card)
    base = sent.base_model.read_bytes() if isinstance(sent.base_model, Path) else sent.base_model
    bulks = {"base_model": base, "bulk": stated.get("bulk")}
    inherited = still_inherited(inherited, [k for k, v in bulks.items() if v is not None])
    options, _ = inherit(inherited, stated)
    if base is not None:
        require_own_options(options.task, ["base_model"])
    elif "base_model" in inherited.keys() - foreign_options(options.task).keys():
        base = store.models.download(options.model, card["version"])
    promote = store.settings.auto_promote if options.promote is None else options.promote
    about_file = sent.declared_json, sent.is_json(), len(base or b"")
    earlier = settled_by(card, _live_card(store, options.model), options.task)
    return (
        FitPlan(options.model, promote, sent.given, inherited, *about_file, earlier),
        options,
        base,
    )


def _live_card(store: Store, model: str) -> dict[str, Any]:
    try:
        return store.versions.card(model, None)
    except NotFoundError:
        return {}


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
