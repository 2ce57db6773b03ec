"""The figures of a card and of an evaluation, which differ by task."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from tailwise.contract.messages import layer_name

from ._text import Result, cell, say, table, titles

_RANKING = ["roc_auc", "average_precision"]
_LOSSES = ["n", "error", "plain_error", "brier", "plain_brier"]
_ALARMS = ["precision", "recall", "false_alarm_rate"]
_EXCEPTIONS = ["observed", "expected", "kupiec_p_value", "christoffersen_p_value"]
_EXCEPTIONS += ["shortfall", "predicted_shortfall"]
_TOTALS = ["n", "actual", "expected", "ratio", "ratio_interval"]


class Figures(NamedTuple):
    """How to describe a card's target, and to print some models' ``overall`` and an evaluation."""

    target: Callable[[Result], str]
    overall: Callable[[dict[str, Result]], None]
    regions: Callable[[Result], None]


def _binary_overall(models: dict[str, Result]) -> None:
    _side_by_side(models, ["brier", "skill", *_RANKING, *_ALARMS])
    for name, found in models.items():
        n_negative = found["n"] - found["n_positive"]
        say(
            f"At a cutoff of {cell(found['cutoff'])} ({name}): {found['misses']:,} of "
            f"{found['n_positive']:,} positive rows are missed, and {found['false_alarms']:,} of "
            f"{n_negative:,} negative ones raise a false alarm."
        )


def _binary_regions(result: Result) -> None:
    _risk_curve(result)
    _by_region(result, [*_LOSSES, "misses", "false_alarms"])


def _multiclass_overall(models: dict[str, Result]) -> None:
    _side_by_side(models, ["brier", "skill", "error"])
    first = next(iter(models.values()))
    columns = {"class": map(str, first["classes"]), "rows": first["n_by_class"]}
    for name, found in models.items():
        columns |= {f"{key} ({name})": found[key] for key in ("precision", "recall")}
    table(list(columns), zip(*columns.values(), strict=True))


def _multiclass_regions(result: Result) -> None:
    _risk_curve(result)
    _by_region(result, _LOSSES)
    classes = [*map(str, result["classes"])]
    for name, found in result["regions"].items():
        rows = ([label, *counts] for label, counts in zip(classes, found["confusion"], strict=True))
        table([f"{name}: true \\ predicted", *classes], rows)


def _anomaly_overall(models: dict[str, Result]) -> None:
    _side_by_side(models, [*_RANKING, *_ALARMS])


def _anomaly_regions(result: Result) -> None:
    _by_region(result, ["n", "n_positive", "average_precision", "misses", "false_alarms"])


def _risk_curve(result: Result) -> None:
    curve = {name: result[name] for name in ("kappa", *_LOSSES, "gain_interval")}
    if against := result["against"]:
        other = f"v{against['version']}"
        curve = {name: result[name] for name in ("kappa", "n", "error", "brier")}
        curve |= {f"{other} {name}": against[name] for name in ("error", "brier")}
        curve[f"gain over {other}"] = against["gain_interval"]
    table(titles(curve), zip(*curve.values(), strict=True))


def _regression_overall(models: dict[str, Result]) -> None:
    _side_by_side(models, ["pinball", "skill"])
    coverages = {name: found["coverage"] for name, found in models.items()}
    first = next(iter(coverages.values()))
    columns = {"quantile": map(str, first["quantiles"]), "should be exceeded": first["expected"]}
    for name, coverage in coverages.items():
        columns[f"exceeded ({name})"] = coverage["exceeded"]
        columns[f"95% interval ({name})"] = coverage["exceeded_interval"]
    table(list(columns), zip(*columns.values(), strict=True))


def _regression_regions(result: Result) -> None:
    _by_region(result, ["n", "pinball", "plain_pinball", "gain_interval", "skill"])


def balances(figures: Result) -> None:
    """Print any actual and expected totals of a card's evidence or of an evaluation."""
    for found in filter(None, [figures.get("balance"), *figures.get("layer_balances", ())]):
        subject = "mean"
        if layer := found["layer"]:
            subject = f"cost of {layer_name(layer)}"
        ends = accumulate((tenth["n"] / found["n"] for tenth in found["tenths"]), initial=0)
        names = ["all", *(f"{low:.0%} to {high:.0%}" for low, high in pairwise(ends))]
        parts = zip(names, [found, *found["tenths"]], strict=True)
        table(
            [f"rows, by {subject}", "n", "actual", "expected", "ratio", "95% interval"],
            ([name, *map(part.get, _TOTALS)] for name, part in parts),
        )


def exceptions(figures: Result) -> None:
    """Print the exceptions of any backtest in a card's evidence or in an evaluation."""
    if found := (figures.get("backtest") or {}).get("exceptions"):
        header = ["outcomes", "observed", "expected", "Kupiec p", "Christoffersen p"]
        rows = (
            [f"{each['side']} {each['quantile']}", *map(each.get, _EXCEPTIONS)] for each in found
        )
        table([*header, "their mean", "predicted"], rows)


def _side_by_side(models: dict[str, Result], figures: Sequence[str]) -> None:
    header = [title for name in models for title in (name, "95% interval")]
    rows = (
        titles([figure])
        + [found[key] for found in models.values() for key in (figure, f"{figure}_interval")]
        for figure in figures
    )
    table(["", *header], rows)


def _by_region(result: Result, names: Sequence[str]) -> None:
    regions = result["regions"].items()
    table(
        titles(["region", *names]), ([region, *map(found.get, names)] for region, found in regions)
    )


_BY_TASK = {
    "binary": Figures(
        lambda card: f"positive {card['positive']!r}", _binary_overall, _binary_regions
    ),
    "regression": Figures(lambda _: "a numeric target", _regression_overall, _regression_regions),
    "multiclass": Figures(
        lambda card: f"{len(card['classes'])} classes", _multiclass_overall, _multiclass_regions
    ),
    "anomaly": Figures(
        lambda card: f"false alarm rate {card['false_alarm_rate']:g}",
        _anomaly_overall,
        _anomaly_regions,
    ),
}


def figures_of(result: Result) -> Figures:
    """The figures for the task of a card or an evaluation. An old card names no task."""
    return _BY_TASK[result.get("task", "binary")]
