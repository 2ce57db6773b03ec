"""Results for people to read, or as JSON."""

import json
from collections.abc import Callable
from itertools import islice, zip_longest
from typing import Any

import click

from tailwise.contract.messages import Finding, counted, listed

from ._figures import balances, exceptions, figures_of
from ._text import Result, cell, records_table, say, table, titles, warn

_CURVE_ROWS, _RANKED_COLUMNS = 12, 8
_BY_MONTH = "n", "brier", "pinball", "skill", "skill_interval", "roc_auc", "precision", "recall"
_SIDES = {
    "lower": "Low values are extreme",
    "none": "No value is extreme",
    "both": "Low and high values are extreme",
}


def show(result: Any, form: str | Callable[[Result], None]) -> None:
    """Print a reply as JSON if that was asked for, else in the given form."""
    text = json.dumps(result, indent=2, default=lambda reply: reply.to_dict())
    if click.get_current_context().meta.get("json"):
        click.echo(text)
    elif isinstance(form, str):
        say(form)
    else:
        form(plain := json.loads(text))
        for warning in plain.get("warnings", ()):
            warn(warning)


def card(card: Result) -> None:
    say(
        f"{card['model']} version {card['version']}: method {card['method']}, "
        f"{card['n_rows']:,} rows, {len(card['columns'])} columns, {figures_of(card).target(card)}."
    )
    say(f"A row is extreme above radius {cell(card['threshold'])} (k = {card['k']:,}).")
    chosen = (card.get("inferred") or {}).get("tails", {})
    for side, which in _SIDES.items():
        if names := [name for name in chosen if chosen[name] == side]:
            say(f"{which} in {listed(names)}.")
    options = card["options"]
    if library := options.get("base_model"):
        label = options.get("base_positive")
        gives = (
            "their mean" if card.get("task") == "regression" else f"the probability of {label!r}"
        )
        say(f"Bulk rows go to your {library} model, which gives {gives}.")
    if limit := options.get("limit"):
        say(f"Each row's target is cut off at its {limit!r}.")
    if exposure := options.get("exposure"):
        say(f"Each row's expected target is proportional to its {exposure!r}.")
    if card.get("history"):
        outcome = {"max": "the greatest of the next", "sum": "the sum of the next"}
        steps = counted(options.get("horizon") or 1, "step")
        ahead = (
            f"{outcome[how]} {steps}"
            if (how := options.get("aggregate")) in outcome
            else f"{steps} ahead"
        )
        say(
            f"It forecasts {ahead}, at a step of {card['step']}, from the latest "
            f"{card['history']:,} rows."
        )
    evidence = card["evidence"]
    for finding in _all_findings(evidence):
        say(finding["text"])
    if tail := evidence.get("target_tail"):
        say(
            f"The target's tail is {tail['shape']}, with an index of {cell(tail['tail_index'])} "
            f"({_range(tail['tail_index_interval'])})."
        )
    if overall := evidence.get("overall"):
        figures_of(card).overall({"held out": overall})
    exceptions(evidence)
    balances(evidence)
    if groups := evidence.get("column_groups"):
        _column_groups(groups)
    if importance := evidence.get("importance"):
        _importance(importance)


def scored(summary: Result) -> None:
    say(
        f"Scored {summary['n_rows']:,} rows ({summary['n_extreme']:,} extreme) with "
        f"{summary['model']} version {summary['version']} into {summary['output']}."
    )
    if totals := summary["totals"]:
        rows = ([name, "no mean" if total is None else total] for name, total in totals.items())
        table(["column", "total"], rows)


def evaluation(result: Result) -> None:
    say(f"{result['model']} version {result['version']} on {result['n_rows']:,} rows.")
    for finding in result["findings"]:
        say(finding["text"])
    figures, versions = figures_of(result), (result, result["against"])
    figures.overall({f"v{part['version']}": part["overall"] for part in versions if part})
    figures.regions(result)
    exceptions(result)
    balances(result)


def drift(result: Result) -> None:
    say(f"{result['model']} version {result['version']}.")
    for finding in result["findings"]:
        say(finding["text"])
    if result["n_rows"]:
        named = {"(output)": result["output"], "(extreme rows)": result["extreme"]}
        columns = sorted(result["columns"], key=lambda column: -column["drift"])
        rows = [*columns, *(each | {"name": name} for name, each in named.items())]
        records_table(rows, ["name", "drift", "where"])


def outcomes(result: Result) -> None:
    say(
        f"Stored {counted(result['n_rows'], 'outcome')} for {result['model']}: "
        f"{result['n_matched']:,} matched a prediction, and {result['n_unknown']:,} did not."
    )


def performance(result: Result) -> None:
    if not result["n_rows"]:
        return say(result["verdict"])
    evaluation(result)
    periods = [
        ("card", result["held_out"]),
        *((m["month"], m["overall"]) for m in result["months"]),
    ]
    names = [name for name in _BY_MONTH if name in result["overall"]]
    rows = ([period, *map(overall.get, names)] for period, overall in periods if overall)
    return table(["", *titles(names)], rows)


def inspection(result: Result) -> None:
    say(f"{result['n_rows']:,} rows.")
    records_table(result["columns"], ["name", "type", "use", "n_missing", "reason"])


def loss_ratio(result: Result) -> None:
    say(result["verdict"])
    curve = list(zip(result["t"], result["ratio"], result["log_ratio"], strict=True))
    step = max(1, len(curve) // _CURVE_ROWS)
    table(["t", "ratio", "log ratio"], curve[::-step][::-1])


def margin_path(result: Result) -> None:
    say(result["verdict"])
    if result["path"]:
        widest = [{"lambda": "widest"} | result["max_margin"]] if result["max_margin"] else []
        records_table(result["path"] + widest, ["lambda", "margin", "angle", "direction"])


def return_levels(result: Result) -> None:
    for finding in result["findings"]:
        say(finding["text"])
    years, name = "period, years", result["target"]
    for header, keys in (
        ([years, name], ["periods", "return_levels", "return_level_intervals"]),
        ([name, years], ["levels", "return_periods", "return_period_intervals"]),
    ):
        rows = zip(*(result[key] for key in keys), strict=True)
        if result[keys[0]]:
            table([*header, "95% interval"], ([*row, _range(ends)] for *row, ends in rows))


def _range(ends: list[float | None] | None) -> str:
    return " to ".join(cell(end) or "infinity" for end in ends or ())


def models(result: Result) -> None:
    versions = [
        {"model": model["name"], "live": roles.get(v["version"])} | v
        for model in result["models"]
        for roles in [{model["live"]: "live", model["shadow"]: "shadow"}]
        for v in model["versions"]
    ]
    records_table(versions, ["model", "version", "live", "task", "target", "created_at", "n_rows"])


def jobs(result: Result) -> None:
    records_table(result["jobs"], ["job", "model", "status", "version", "created_at"])


def job(job: Result) -> None:
    say(f"Job {job['job']} is {job['status']}.")
    if job["status"] == "running":
        say(f"{job['progress']:.0%}: {job['stage']}")
    if job["error"]:
        say(job["error"])
    if job.get("card"):
        card(job["card"])


def _all_findings(evidence: Result) -> list[Finding]:
    """The verdict's findings, then those of the trial and the constraints on any other topic."""
    main = _findings_of(evidence)
    # An old card's texts all have the topic "stored", whatever they are about.
    said = {finding["topic"] for finding in main} - {"stored"}
    of_parts = _findings_of(evidence.get("extrapolation")) + _findings_of(evidence.get("monotone"))
    return main + [finding for finding in of_parts if finding["topic"] not in said]


def _findings_of(part: Result | None) -> list[Finding]:
    """An uploaded card's findings are checked only where they stand beside a verdict."""
    return part["findings"] if part and isinstance(part.get("verdict"), str) else []


def _column_groups(groups: list[Result]) -> None:
    def named(group: Result) -> str:
        columns = zip(group["columns"], group["sides"], strict=True)
        return ", ".join(name + " (low)" * (side == "lower") for name, side in columns)

    rows = ([named(group), group["share"]] for group in groups[:_RANKED_COLUMNS])
    table(["extreme together", "share of extreme rows"], rows)


def _importance(regions: dict[str, Result]) -> None:
    """The columns that move the answer most, by their mean contribution in each region."""
    header = [title for name in regions for title in (f"{name} rows", "mean contribution")]
    lists = [part[key] for part in regions.values() for key in ("columns", "mean_contribution")]
    table(header, islice(zip_longest(*lists), _RANKED_COLUMNS))
