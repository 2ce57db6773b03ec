"""Results for people to read, or as JSON."""

import json
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, zip_longest
from typing import Any

import click

Result = dict[str, Any]

_CURVE_ROWS, _RANKED_COLUMNS = 12, 8
_FIGURES = [
    "brier",
    "skill",
    "roc_auc",
    "average_precision",
    "precision",
    "recall",
    "false_alarm_rate",
]


def show(result: Any, form: str | Callable[[Result], None]) -> None:
    """Print a reply as JSON if that was asked for, else in the given form."""
    text = json.dumps(result, indent=2, default=lambda reply: reply.to_dict())
    if click.get_current_context().meta.get("json"):
        click.echo(text)
    elif isinstance(form, str):
        _say(form)
    else:
        form(plain := json.loads(text))
        for warning in plain.get("warnings", ()):
            click.echo(f"Warning: {printable(warning)}", err=True)


def printable(text: str) -> str:
    """Users' text, with anything that a terminal would obey spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def card(card: Result) -> None:
    _say(
        f"{card['model']} version {card['version']}: method {card['method']}, "
        f"{card['n_rows']:,} rows, {len(card['columns'])} columns, positive {card['positive']!r}."
    )
    _say(f"A row is extreme above radius {_cell(card['threshold'])} (k = {card['k']:,}).")
    evidence = card["evidence"]
    for part in (evidence, evidence.get("extrapolation"), evidence.get("monotone")):
        if part:
            _say(str(part.get("verdict", "")))
    if overall := evidence.get("overall"):
        _overall({"held out": overall})
    if importance := evidence.get("importance"):
        _importance(importance)


def scored(summary: Result) -> None:
    _say(
        f"Scored {summary['n_rows']:,} rows ({summary['n_extreme']:,} extreme) with "
        f"{summary['model']} version {summary['version']} into {summary['output']}."
    )


def evaluation(result: Result) -> None:
    _say(f"{result['model']} version {result['version']} on {result['n_rows']:,} rows.")
    _say(result.get("verdict") or "")
    against, names = result["against"], ["n", "error", "plain_error", "brier", "plain_brier"]
    if result.get("overall"):  # an older server gives none
        _overall({f"v{part['version']}": part["overall"] for part in (result, against) if part})
    curve = {name: result[name] for name in ("kappa", *names, "gain_interval")}
    if against:
        other = f"v{against['version']}"
        curve = {name: result[name] for name in ("kappa", "n", "error", "brier")}
        curve |= {f"{other} {name}": against[name] for name in ("error", "brier")}
        curve[f"gain over {other}"] = against["gain_interval"]
    _table(list(curve), zip(*curve.values(), strict=True))
    names = [*names, "misses", "false_alarms"]
    regions = result["regions"].items()
    _table(["region", *names], ([region, *map(risk.get, names)] for region, risk in regions))


def inspection(result: Result) -> None:
    _say(f"{result['n_rows']:,} rows.")
    _records(result["columns"], ["name", "type", "use", "n_missing", "reason"])


def loss_ratio(result: Result) -> None:
    _say(result["verdict"])
    curve = list(zip(result["t"], result["ratio"], result["log_ratio"], strict=True))
    step = max(1, len(curve) // _CURVE_ROWS)
    _table(["t", "ratio", "log_ratio"], curve[::-step][::-1])


def margin_path(result: Result) -> None:
    _say(result["verdict"])
    if result["path"]:
        widest = [{"lambda": "widest"} | result["max_margin"]] if result["max_margin"] else []
        _records(result["path"] + widest, ["lambda", "margin", "angle", "direction"])


def models(result: Result) -> None:
    versions = [
        {"model": model["name"], "live": "live" if model["live"] == v["version"] else ""} | v
        for model in result["models"]
        for v in model["versions"]
    ]
    _records(versions, ["model", "version", "live", "created_at", "method", "n_rows", "k"])


def jobs(result: Result) -> None:
    _records(result["jobs"], ["job", "model", "status", "version", "created_at"])


def job(job: Result) -> None:
    _say(f"Job {job['job']} is {job['status']}.")
    if job["status"] == "running":
        _say(f"{job['progress']:.0%}: {job['stage']}")
    if job["error"]:
        _say(job["error"])
    if job.get("card"):
        card(job["card"])


def _overall(models: dict[str, Result]) -> None:
    """Each model's figures on all rows, side by side, and the errors at its cutoff."""
    header = [title for name in models for title in (name, "95% interval")]
    rows = (
        [figure.replace("_", " ")]
        + [found[key] for found in models.values() for key in (figure, f"{figure}_interval")]
        for figure in _FIGURES
    )
    _table(["", *header], rows)
    for name, found in models.items():
        n_negative = found["n"] - found["n_positive"]
        _say(
            f"At a cutoff of {_cell(found['cutoff'])} ({name}): {found['misses']:,} of "
            f"{found['n_positive']:,} positive rows are missed, and {found['false_alarms']:,} of "
            f"{n_negative:,} negative ones raise a false alarm."
        )


def _importance(regions: dict[str, Result]) -> None:
    """The columns that move the answer most, by their mean contribution in each region."""
    header = [title for name in regions for title in (f"{name} rows", "mean contribution")]
    lists = [part[key] for part in regions.values() for key in ("columns", "mean_contribution")]
    _table(header, islice(zip_longest(*lists), _RANKED_COLUMNS))


def _say(text: str) -> None:
    click.echo(printable(text))


def _records(records: list[Result], names: list[str]) -> None:
    if records:
        _table(names, ([record.get(name) for name in names] for record in records))
    else:
        _say("There are none.")


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*(name.replace("_", " ") for name in header), box=box.SIMPLE_HEAD)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*map(_cell, row))
    width = None if Console().is_terminal else 200
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else printable(str(value))
