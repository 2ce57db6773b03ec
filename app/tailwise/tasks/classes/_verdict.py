"""Conclusions, in sentences: of a fit, and of an evaluation. y is as ``_brier`` takes it."""

from typing import Any

from tailwise.contract.evidence import Evidence
from tailwise.contract.messages import counted, figure, listed
from tailwise.core.arrays import Flags, Floats
from tailwise.fitting import FEW_OF_A_CLASS, Difference, HeldOut, Sample, Training

from .. import _sentences
from .._comparisons import beside_forest, held_out_sample
from ._brier import (
    LOSS,
    count_rarer,
    forest_squares,
    label_variance,
    rarer_rows,
    squared_errors,
    worst_score,
)

Figures = dict[str, Any]

_LOW_RECALL = 0.5


def compare(y: Flags, squares: Floats, baseline: Floats, sample: Sample) -> Difference:
    """Two models' squared errors on the same rows. Too few rows give figures and no outcome."""
    found = sample.compare(squares, baseline, label_variance(y), worst_score(y))
    return found._replace(outcome="too_few") if _shortage(y) else found


def beside_held_out_forest(training: Training, held_out: HeldOut) -> Any:
    """The evidence's ``forest``: the model beside an ordinary one, on the largest held-out rows."""
    if not (held_out.forest and (found := held_out.predictions)):
        return None
    rows, (outputs, n_trees) = found.rows[found.extreme], held_out.forest
    y = training.y[rows]
    ours, forest = (each[found.extreme].reshape(y.shape) for each in (found.routed, outputs))
    losses = squared_errors(ours, y), forest_squares(y, forest, n_trees)
    return beside_forest(compare(y, *losses, held_out_sample(training, rows)), "brier")


def judge_tail(
    y: Flags,
    probability: Floats,
    plain: Floats,
    base_rate: Floats | float,
    sample: Sample,
    share: float | None = None,
) -> tuple[Any, str]:
    """Whether the extreme model adds to the bulk one on these extreme rows: an outcome, and why.

    It is no help to beat a bulk model and still do no better than the base rate. If the bulk
    model is the user's own, ``share`` is the part of all rows that these are.
    """
    squares, plain_squares, constant = (
        squared_errors(p, y) for p in (probability, plain, base_rate)
    )
    found = compare(y, squares, plain_squares, sample)
    is_idle = found.outcome == "gain" and compare(y, squares, constant, sample).outcome != "gain"
    if share is not None:
        sentence = _beside_base_model(found, share, is_idle, _shortage(y))
    elif is_idle:
        scores = _sentences.beside_plain(found, LOSS)
        sentence = f"The extreme model brings no gain on the base rate, although {scores}."
    else:
        sentence = _sentences.about_tail_model(found, LOSS, _shortage(y))
    return "no_gain" if is_idle else found.outcome, sentence


def _beside_base_model(found: Difference, share: float, is_idle: bool, shortage: str | None) -> str:
    if not found.n:
        return "No row is extreme, so every answer is your model's own."
    conclusions = {
        "gain": "tailwise is better there" + is_idle * " but does not clearly beat the base rate",
        "no_gain": "the difference is too small to matter or to stand out from chance",
        "loss": "your model is better there",
        "too_few": f"that is too little to go on, since {shortage or _sentences.ONE_CLUSTER}",
    }
    return (
        f"On the largest {_sentences.percent(share)} of rows, your model scores "
        f"{figure(found.baseline[0])} and tailwise {figure(found.loss[0])} ({LOSS} on "
        f"{counted(found.n, 'row')}; lower is better): {conclusions[found.outcome]}."
    )


def about_skill(overall: Figures, rows: str, subject: str = "The model") -> str:
    """Whether it beats always answering the base rate, on rows so described."""
    n, skill = overall["n"], overall["skill"]
    if overall["has_skill"] is None:
        if skill is None:
            counts = overall.get("n_by_class") or [overall["n_positive"], n - overall["n_positive"]]
            rarer = rarer_rows(len(counts), n - max(counts))
            why = f"{rarer} of the {n:,}, and it takes {FEW_OF_A_CLASS}"
        elif interval := overall["skill_interval"]:
            why = (
                f"its skill of {skill:.2f} could be anything from {interval[0]:.2f} to "
                f"{interval[1]:.2f}, as few of the {n:,} are independent, of the rarer class or "
                "of much weight"
            )
        else:
            why = _sentences.ONE_CLUSTER
        return f"There are too few {rows} to tell whether {subject.lower()} has skill: {why}."
    score = f"{LOSS} is {overall['brier']:#.3g}"
    return _sentences.about_skill(overall, rows, subject, score, "always answering the base rate")


def with_skill(conclusion: str, overall: Figures, version: int) -> list[str]:
    """A conclusion about two versions, and the skill of ours. That comes first if it has none."""
    sentences = [conclusion, about_skill(overall, "rows", f"Version {version}")]
    return sentences[::-1] if overall["has_skill"] is False else sentences


def about_missed_classes(overall: Figures) -> list[str]:
    """Those of several classes whose rows mostly go to others, though the model has skill."""
    if "classes" not in overall or not overall["has_skill"]:
        return []
    recalls = zip(overall["classes"], overall["recall_interval"], strict=True)
    missed = [label for label, interval in recalls if interval and interval[1] < _LOW_RECALL]
    return [f"It gives most rows of {listed(missed)} to other classes."] if missed else []


def about_fit(evidence: Evidence, about_tail: str) -> str:
    """The skill, the largest rows beside a forest, the extreme model's part, and what to do."""
    if not (overall := evidence["overall"]):
        return _sentences.UNTESTED
    # A forest that has no skill either is nothing to compare with.
    is_hopeless = overall["has_skill"] is False and evidence["outcome"] != "gain"
    forest = [] if is_hopeless else _sentences.about_forest(evidence, "brier")
    parts = [about_skill(overall, "held-out rows"), *about_missed_classes(overall), *forest]
    return " ".join([*parts, about_tail, _advice(evidence, overall)])


def about_base_fit(
    evidence: Evidence, about_tail: str, extreme_share: float, is_flattered: bool
) -> str:
    """The largest rows beside the user's own model, the skill, and what to do next."""
    if not (overall := evidence["overall"]):
        return _sentences.UNTESTED
    parts = [
        about_tail,
        f"All but the largest {_sentences.percent(extreme_share)} get your model's own answer.",
        about_skill(overall, "held-out rows", "The whole model"),
    ]
    if is_flattered:
        parts.append("Your model may have been trained on these rows; if so, fit again on others.")
    if evidence["outcome"] == "loss":
        return " ".join([*parts, "Keep your model as it is, or fit again on more rows."])
    return " ".join([*parts, _advice(evidence | {"forest": None}, overall)])


def _advice(evidence: Evidence, overall: Figures) -> str:
    trial, forest = evidence["extrapolation"], evidence["forest"]
    if overall["has_skill"] is None:
        return "Add rows, or groups of them, before you use it."
    if evidence["outcome"] == "gain" and not overall["has_skill"]:
        return "Use it for extreme rows only."
    if not overall["has_skill"]:
        if (overall.get("roc_auc_interval") or [0])[0] > 0.5:
            return (
                f"It does rank rows better than chance (ROC AUC {overall['roc_auc']:.2f}), so use "
                "its order and not its probabilities, or refit on more rows or later ones."
            )
        return "Do not rely on it: check the target, or add columns that bear on it."
    if evidence["outcome"] == "loss" or (forest and forest["outcome"] == "loss"):
        return 'Fit it with other options, such as method="auto" or bulk="forest", and compare.'
    if trial and trial["outcome"] == "loss":
        return "Check its answers for rows past the training range, and refit as they arrive."
    if overall.get("cutoff") == 0.5 and overall["recall"] < _LOW_RECALL:
        return (
            f"At a cutoff of 0.5 it catches {_sentences.percent(overall['recall'])} of the "
            "positive rows; choose one with miss_cost or false_alarm_rate."
        )
    return "Evaluate it on new rows, and then use it."


def _shortage(y: Flags) -> str | None:
    if why := _sentences.few_rows(len(y)):
        return why
    if (rarer := count_rarer(y)) < FEW_OF_A_CLASS:
        return f"{rarer_rows(y[0].size, rarer)} of the {len(y):,} that were scored"
    return None
