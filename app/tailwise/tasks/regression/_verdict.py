"""The findings about predicted quantiles."""

from typing import Any

from tailwise.contract.messages import (
    Finding,
    figure,
    finding,
    percent,
)

from .. import _findings
from ._overall import LOSS, checked, is_far_above, is_two_sided
from ._scale import Scale

Figures = dict[str, Any]

_FEWEST_EXPECTED = 3  # rows past a quantile, for its holding to mean anything
_DOUBTFUL = 1.5  # odds that are off by this factor, though not surely, leave a quantile unclear


def about_skill(overall: Figures, rows: str, subject: str = "The model") -> Finding:
    """Whether the model beats the training target's own quantiles, on rows so described."""
    n, skill, interval = overall["n"], overall["skill"], overall["skill_interval"]
    if overall["has_skill"] is None:
        why = _findings.few_rows(n) or _findings.ONE_CLUSTER
        if interval:
            why = f"its skill of {skill:.2f} could be as low as {interval[0]:.2f}"
        elif overall["baseline_pinball"] == 0:
            why = "the target is the same in all of them"
        return _findings.about_unknown_skill(rows, subject, why)
    score = f"{LOSS} is {figure(overall['pinball'])}"
    return _findings.about_skill(overall, rows, subject, score, "the unconditional quantiles")


def about_coverage(overall: Figures, extreme: Figures, scale: Scale) -> list[Finding]:
    """Whether the highest quantile holds, and a signed target's lowest; and one that fails."""
    if _findings.few_rows(overall["n"]):
        return []
    places = {"of all rows": overall, "of the largest rows": extreme}
    places = {rows: part for rows, part in places.items() if not _findings.few_rows(part["n"])}
    highest, *others = checked(overall["quantiles"], scale)
    ends = [highest, others.pop()] if is_two_sided(overall["quantiles"], scale) else [highest]
    failures = [found for level in others if (found := _failure(level, places))]
    return [
        *(_failure(level, places) or _no_failure(level, places) for level in ends),
        *failures[:1],
    ]


def _failure(level: float, places: dict[str, Figures]) -> Finding | None:
    failed = {rows: part for rows, part in places.items() if not _at(level, part, "holds")}
    return _coverage(level, "fails", f"does not hold: {_passed(level, failed)}") if failed else None


def _no_failure(level: float, places: dict[str, Figures]) -> Finding:
    (rows, overall), *parts = places.items()
    expected, (past, reached) = min(level, 1 - level), _shares(level, overall)
    if overall["n"] * expected < _FEWEST_EXPECTED:
        return _coverage(level, "unclear", "is unclear, since there are too few rows to check it")
    if is_far_above(past, expected, _DOUBTFUL) or is_far_above(expected, reached, _DOUBTFUL):
        passed = _passed(level, {rows: overall})
        claim = f"is unclear: {passed}, but the rows are too few to tell"
        return _coverage(level, "unclear", claim)
    tied = reached - past
    ties = f"; another {percent(tied)} of rows equal it" if tied > expected / 4 else ""
    outcome, claim = "holds", "holds"
    if any(is_far_above(_shares(level, part)[0], expected, _DOUBTFUL) for _, part in parts):
        outcome, claim = "unclear", "holds overall, and is unclear on the few largest rows"
    return _coverage(level, outcome, f"{claim}: {_passed(level, places)}{ties}")


def _coverage(level: float, outcome: str, claim: str) -> Finding:
    return finding("coverage", outcome, f"The {level} quantile {claim}.")


def _passed(level: float, places: dict[str, Figures]) -> str:
    shares = " and ".join(f"{percent(_shares(level, p)[0])} {rows}" for rows, p in places.items())
    if level < 0.5:
        return f"the target falls below it in {shares}, where it should in {percent(level)}"
    return f"it is exceeded by {shares}, where {percent(1 - level)} should exceed it"


def _shares(level: float, figures: Figures) -> tuple[float, float]:
    """The share of rows on a quantile's far side from the median; and with those that equal it."""
    exceeded, reached = (_at(level, figures, name) for name in ("exceeded", "reached"))
    return (1 - reached, 1 - exceeded) if level < 0.5 else (exceeded, reached)


def _at(level: float, figures: Figures, name: str) -> Any:
    coverage = figures["coverage"]
    return coverage[name][coverage["quantiles"].index(level)]


def fit_findings(
    evidence: Any, scale: Scale, about_tail: Finding, about_totals: list[Finding]
) -> list[Finding]:
    """What follows the skill: the coverage, the totals, the extreme model, the trial and advice."""
    overall, trial = evidence["overall"], evidence["extrapolation"]
    coverage = about_coverage(overall, evidence["regions"]["extreme"], scale) + about_totals
    if not overall["has_skill"]:
        text = "The model's columns add little: check the target, or add columns that bear on it."
        is_unknown = overall["has_skill"] is None
        advice = _findings.ADD_ROWS if is_unknown else finding("advice", "add_columns", text)
        return [*coverage, about_tail, advice]

    findings = [*coverage, about_tail, *_findings.compared_in_trial(evidence)]
    parts, levels = (overall, evidence["regions"]["extreme"]), checked(overall["quantiles"], scale)
    if not all(_at(q, part, "holds") for part in parts if part["coverage"] for q in levels):
        text = (
            "The quantiles need checking on new rows; if the target drifts, refit on recent ones."
        )
        return [*findings, finding("advice", "check_quantiles", text)]
    failed = [level for level in levels if trial["coverage"] and not _at(level, trial, "holds")]
    findings += [_about_trial_coverage(level, trial) for level in failed[:1]]
    is_sound = not failed and trial["outcome"] != "loss"
    return [*findings, _findings.USE if is_sound else _findings.WATCH_RECORDS]


def _about_trial_coverage(level: float, trial: Figures) -> Finding:
    passed = _passed(level, {"of the rows there": trial})
    text = f"The trial's smaller model misses its {level} quantile past its own range: {passed}."
    return finding("extrapolation_coverage", "fails", text)
