"""Conclusions, in sentences: of a fit, and of an evaluation."""

from typing import Any

import numpy as np

from tailwise.contract.evidence import Evidence
from tailwise.core.arrays import Flags, Floats
from tailwise.extremes import COMPARISONS, FEW_OF_A_CLASS, FEW_ROWS, Difference, Sample

from ._overall import count_rarer, label_variance

Figures = dict[str, Any]

_TAIL_MODEL = {
    "gain": "The tail model helps",
    "no_gain": "The tail model brings no gain that matters or stands out from chance",
    "loss": "The tail model brings no gain, and does worse",
}
_ONE_CLUSTER = "all their weight lies in one row, group or stretch of time"
_LOW_RECALL = 0.5


def compare(y: Flags, squares: Floats, baseline: Floats, sample: Sample) -> Difference:
    """Two models' squared errors on the same rows. Too few rows give figures and no outcome."""
    found = sample.compare(squares, baseline, label_variance(y), 1.0)
    return found._replace(outcome="too_few") if _shortage(y) else found


def judge_tail(
    y: Flags, probability: Floats, plain: Floats, base_rate: float, sample: Sample
) -> tuple[Any, str]:
    """Whether the tail model adds to the plain one on these extreme rows: an outcome, and why.

    It is no help to beat a plain model and still do no better than the base rate.
    """
    squares, plain_squares, constant = ((p - y) ** 2 for p in (probability, plain, base_rate))
    found = compare(y, squares, plain_squares, sample)
    if found.outcome == "too_few":
        why = _shortage(y) or _ONE_CLUSTER
        return (
            "too_few",
            f"There are too few extreme rows to tell whether the tail model helps: {why}.",
        )
    scores = (
        f"on {len(y):,} of the largest rows its Brier score is {_against(found, 'the plain model')}"
    )
    if found.outcome == "gain" and compare(y, squares, constant, sample).outcome != "gain":
        return "no_gain", f"The tail model brings no gain on the base rate, although {scores}."
    return found.outcome, f"{_TAIL_MODEL[found.outcome]}: {scores}."


def about_skill(overall: Figures, rows: str, subject: str = "The model") -> str:
    """Whether it beats always answering the base rate, on rows so described."""
    n, skill = overall["n"], overall["skill"]
    if overall["has_skill"] is None:
        rarer = min(overall["n_positive"], n - overall["n_positive"])
        if skill is None:
            why = f"the rarer class has {rarer} of the {n:,}, and it takes {FEW_OF_A_CLASS}"
        elif interval := overall["skill_interval"]:
            why = (
                f"its skill of {skill:.2f} could be anything from {interval[0]:.2f} to "
                f"{interval[1]:.2f}, as few of the {n:,} are independent, of the rarer class or "
                "of much weight"
            )
        else:
            why = _ONE_CLUSTER
        return f"There are too few {rows} to tell whether {subject.lower()} has skill: {why}."
    scores = f"on {n:,} {rows} its Brier score is {overall['brier']:#.3g}"
    constant = "that of always answering the base rate"
    if overall["has_skill"]:
        return f"{subject} has skill: {scores}, {_percent(skill)} below {constant}."
    how = "worse than" if overall["skill_interval"][1] < 0 else "not clearly below"
    return f"{subject} shows no skill: {scores}, which is {how} {constant}."


def about_fit(evidence: Evidence, about_tail: str) -> str:
    """The skill, the largest rows beside a forest, the tail model's part, and what to do next."""
    if not (overall := evidence["overall"]):
        return "The model was not tested while fitting; evaluate it on new rows before you use it."
    # A forest that has no skill either is nothing to compare with.
    is_hopeless = overall["has_skill"] is False and evidence["outcome"] != "gain"
    forest = [] if is_hopeless else _about_forest(evidence)
    parts = [about_skill(overall, "held-out rows"), *forest, about_tail, _advice(evidence, overall)]
    return " ".join(parts)


def about_monotone(everywhere: Difference, extreme: Difference) -> str:
    """What the constraints cost, on all held-out rows and on the largest."""
    effects = {
        "gain": "lower the Brier score",
        "no_gain": "make no clear difference to the Brier score",
        "loss": "raise the Brier score",
    }
    parts = [
        f"{effects[found.outcome]} on {found.n:,} {rows} ({found.loss[0]:#.3g} against "
        f"{found.baseline[0]:#.3g} without them)"
        for found, rows in ((everywhere, "held-out rows"), (extreme, "of the largest"))
        if found.outcome in effects
    ]
    return f"The monotone constraints {', and '.join(parts) or 'had too few rows to be judged'}."


def about_versions(
    names: list[str], everywhere: Difference, extreme: Difference
) -> tuple[Any, str]:
    """Which of two versions is better, as a position in ``names`` or None; and why.

    The better one wins on all rows or on the extreme ones, and loses on neither.
    """
    if everywhere.outcome == "too_few":
        return None, f"There are too few rows to tell whether {names[0]} or {names[1]} is better."
    places = (
        (everywhere, f"all {everywhere.n:,} rows"),
        (extreme, f"the {extreme.n:,} extreme rows"),
    )
    judged = [(found, rows) for found, rows in places if found.outcome != "too_few"]
    winners = [(int(f.outcome == "loss"), rows) for f, rows in judged if f.outcome != "no_gain"]
    better = None
    if not winners:
        conclusion = f"neither {names[0]} nor {names[1]} is clearly better"
    elif len({winner for winner, _ in winners}) > 1:
        conclusion = ", but ".join(
            f"{names[winner]} is better on {rows}" for winner, rows in winners
        )
    else:
        better = winners[0][0]
        where = " and on ".join(rows for _, rows in winners)
        conclusion = f"{names[better]} is better than {names[1 - better]} on {where}"
    scores = ", and ".join(
        f"{found.loss[0]:#.3g} against {found.baseline[0]:#.3g} on {rows}" for found, rows in judged
    )
    sentence = f"{conclusion}: {names[0]} has a Brier score of {scores}."
    return better, sentence[0].upper() + sentence[1:]


def _about_forest(evidence: Evidence) -> list[str]:
    places = (
        (evidence["forest"], "on the largest held-out rows"),
        (evidence["extrapolation"], "in a trial on rows larger than any it trained on"),
    )
    parts = [
        f"{COMPARISONS[found['outcome']]} an ordinary forest {where} ({found['brier']:#.3g} "
        f"against {found['forest_brier']:#.3g})"
        for found, where in places
        if found and found["outcome"] in COMPARISONS
    ]
    parts[1:] = [part.replace("an ordinary forest", "one") for part in parts[1:]]
    return [f"It {', and '.join(parts)}."] if parts else []


def _advice(evidence: Evidence, overall: Figures) -> str:
    trial, forest = evidence["extrapolation"], evidence["forest"]
    if overall["has_skill"] is None:
        return "Add rows, or groups of them, before you use it."
    if evidence["outcome"] == "gain" and not overall["has_skill"]:
        return "Use it for extreme rows only."
    if not overall["has_skill"]:
        if (overall["roc_auc_interval"] or [0])[0] > 0.5:
            return (
                f"It does rank rows better than chance (ROC AUC {overall['roc_auc']:.2f}), so use "
                "its order and not its probabilities, or refit on more rows or later ones."
            )
        return "Do not rely on it: check the target, or add columns that bear on it."
    if evidence["outcome"] == "loss" or (forest and forest["outcome"] == "loss"):
        return 'Fit it with other options, such as method="auto" or bulk="forest", and compare.'
    if trial and trial["outcome"] == "loss":
        return "Check its answers for rows past the training range, and refit as they arrive."
    if overall["cutoff"] == 0.5 and overall["recall"] < _LOW_RECALL:
        return (
            f"At a cutoff of 0.5 it catches {_percent(overall['recall'])} of the positive rows; "
            "choose one with miss_cost or false_alarm_rate."
        )
    return "Evaluate it on new rows, and then use it."


def _shortage(y: Flags) -> str | None:
    if len(y) < FEW_ROWS:
        return f"{len(y)} could be scored, and it takes {FEW_ROWS}"
    if (rarer := count_rarer(y)) < FEW_OF_A_CLASS:
        return f"the rarer class has {rarer} of the {len(y):,} that were scored"
    return None


def _against(found: Difference, name: str) -> str:
    return f"{found.loss[0]:#.3g} against {name}'s {found.baseline[0]:#.3g}"


def _percent(share: float) -> str:
    return f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"
