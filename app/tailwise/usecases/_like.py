"""How `like` reuses the options that a card records."""

from collections.abc import Iterable
from typing import Any

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
    notice,
)
from tailwise.contract.options import (
    BASE_OPTIONS,
    CUTOFF_OPTIONS,
    FitOptions,
    MethodOptions,
    foreign_options,
    parse,
    require_one_cutoff,
    require_own_options,
)
from tailwise.tables import Table

# Stating the first option sets aside the others, if `like` brought them.
_REPLACES: dict[str, tuple[str, ...]] = {
    "labels": ("target",),
    "features": ("ignore",),
    "ignore": ("features",),
    "time": ("ordered",),
    "bulk": BASE_OPTIONS,
    "base_model": ("bulk", *BASE_OPTIONS),
}
_REPLACES |= dict.fromkeys(CUTOFF_OPTIONS, CUTOFF_OPTIONS)
# A model saved from Python may name a class. Each of these can be saved.
_NEAREST = {
    **dict.fromkeys(["RandomForestClassifier", "ExtraTreesClassifier"], "forest"),
    **dict.fromkeys(["RandomForestRegressor", "ExtraTreesRegressor"], "forest"),
    **dict.fromkeys(["MarginClassifier", "LogisticRegression"], "margin"),
    **dict.fromkeys(["DecisionTreeClassifier", "DecisionTreeRegressor"], "forest"),
    **dict.fromkeys(
        ["HistGradientBoostingClassifier", "HistGradientBoostingRegressor"], "boosting"
    ),
    "KNeighborsClassifier": "knn",
}


def settled_by(like: dict[str, Any], live: dict[str, Any], task: str) -> dict[str, Any]:
    """What a fit keeps, wherever its table allows, from the cards of `like` and the live version.

    A fit keeps what `like` inferred, and each card's ``classes`` with the positive one last.
    """
    settled = dict(like.get("inferred") or {})
    if like.get("task", "binary") != task:
        settled.pop("tails", None)
    binary = [card for card in (like, live) if card.get("positive") is not None]
    classes = [sorted(c["classes"], key=lambda label: label == c["positive"]) for c in binary]
    return settled | ({"classes": classes} if classes else {})


def still_inherited(inherited: dict[str, Any], given: Iterable[str]) -> dict[str, Any]:
    """The inherited options that those ``given`` do not set aside."""
    replaced = {other for name in given for other in _REPLACES.get(name, ())}
    return {name: value for name, value in inherited.items() if name not in replaced}


def inherit(inherited: dict[str, Any], stated: dict[str, Any]) -> tuple[FitOptions, list[Notice]]:
    """The stated options over the inherited ones, and notices of what could not be reused."""
    given = [name for name, value in stated.items() if value is not None]
    require_one_cutoff([name for name in CUTOFF_OPTIONS if name in given])
    kept, notices = still_inherited(inherited, given), []
    kept = {name: value for name, value in kept.items() if name not in {*stated, "base_model"}}
    for region in ("extreme", "bulk"):
        if region in kept:
            kept[region], lost = _nearest_learner(kept[region])
            if lost:
                text = (
                    f"The {region} learner of the version in `like` was set up in Python, and this "
                    f"fit uses {kept[region]} without {', '.join(lost)}; set `{region}` to choose."
                )
                notices.append(notice("learner_simplified", text, options=[region]))
    task = parse(FitOptions, {"task": (kept | stated).get("task", "binary")}).task
    require_own_options(task, given)
    kept = {name: value for name, value in kept.items() if name not in foreign_options(task)}
    options = parse(FitOptions, kept | stated)
    if options.ordered is False and "time" not in given:
        options.time = None
    return options, notices


def columns_without_role(inherited: dict[str, Any], options: FitOptions, table: Table) -> list[str]:
    """The columns that had a role in `like` and have none now. They must not become features."""
    parts = ("target", "weights", "groups", "time", "series")
    before = [inherited[part] for part in parts if inherited.get(part)]
    now = [getattr(options, part) for part in parts]
    return [name for name in before if name not in now and table.look_up(name) is not None]


def _nearest_learner(learner: Any) -> tuple[dict[str, Any], list[str]]:
    """As much of a learner as the options of a fit can say, and what they cannot."""
    parameters = dict(learner) if isinstance(learner, dict) else {"name": learner}
    name = str(parameters.pop("name", None))
    nearest = {"name": _NEAREST.get(name, name)}
    lost = [f"the settings of its {name}"] if name in _NEAREST else []
    for key, value in parameters.items():
        try:
            parse(MethodOptions, {"bulk": nearest | {key: value}})
            # None would mean the default here, and a count of features would mean a share.
            is_sayable = value is not None and not (key == "max_features" and type(value) is int)
        except InvalidInputError:
            is_sayable = False
        if is_sayable:
            nearest[key] = value
        elif key not in ("n_jobs", "verbose"):
            lost.append(f"{key}={value}")
    return nearest, lost
