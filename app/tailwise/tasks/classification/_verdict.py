"""The findings of a classifier's fit and of its evaluation. y is as ``_brier`` takes it."""

from typing import Any

from tailwise.contract.messages import (
    Finding,
    counted,
    figure,
    finding,
    listed,
    percent,
)
from tailwise.core.arrays import Flags, Floats
from tailwise.fitting import FEW_OF_A_CLASS, Difference, HeldOut, Sample, Training

from .. import _findings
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
) -> Finding:
    """Whether the extreme model adds to the bulk one on these extreme rows.

    It is no help to beat a bulk model and still do no better than the base rate. If the bulk
    model is the user's own, ``share`` is the part of all rows that these are.
    """
    squares, plain_squares, constant = (
        squared_errors(p, y) for p in (probability, plain, base_rate)
    )
    found = compare(y, squares, plain_squares, sample)
    is_no_better_than_constant = (
        found.outcome == "gain" and compare(y, squares, constant, sample).outcome != "gain"
    )
    if share is not None:
        text = _beside_base_model(found, share, is_no_better_than_constant, _shortage(y))
    elif is_no_better_than_constant:
        scores = _findings.beside_bulk(found, LOSS)
        text = f"The extreme model brings no gain on the base rate, although {scores}."
    else:
        return _findings.about_tail_model(found, LOSS, _shortage(y))
    outcome = "no_gain" if is_no_better_than_constant else found.outcome
    return finding("extreme_model", outcome, text)


def _beside_base_model(
    found: Difference, share: float, is_no_better_than_constant: bool, shortage: str | None
) -> str:
    if not found.n:
        return "Your model gives every answer, since no row is extreme."
    conclusions = {
        "gain": "tailwise is better there"
        + is_no_better_than_constant * " but does not clearly beat the base rate",
        "no_gain": "the difference is too small to matter or to stand out from chance",
        "loss": "your model is better there",
        "too_few": f"that is too little to go on, since {shortage or _findings.ONE_CLUSTER}",
    }
    return (
        f"Your model scores {figure(found.baseline[0])} and tailwise {figure(found.loss[0])} on "
        f"the largest {percent(share)} of rows ({LOSS} on {counted(found.n, 'row')}; lower is "
        f"better): {conclusions[found.outcome]}."
    )


def about_skill(overall: Figures, rows: str, subject: str = "The model") -> Finding:
    """Whether the model beats always answering the base rate, on rows so described."""
    n, skill = overall["n"], overall["skill"]
    if overall["has_skill"] is not None:
        score, constant = f"{LOSS} is {overall['brier']:#.3g}", "always answering the base rate"
        return _findings.about_skill(overall, rows, subject, score, constant)
    if skill is None:
        counts = overall.get("n_by_class") or [overall["n_positive"], n - overall["n_positive"]]
        rarer = rarer_rows(len(counts), n - max(counts))
        why = f"{rarer} of the {n:,}, and it takes {FEW_OF_A_CLASS}"
    elif interval := overall["skill_interval"]:
        why = (
            f"its skill could be anything from {interval[0]:.2f} to {interval[1]:.2f}, as few of "
            f"the {n:,} are independent, of the rarer class or of much weight"
        )
    else:
        why = _findings.ONE_CLUSTER
    return _findings.about_unknown_skill(rows, subject, why)


def with_skill(comparison: Finding, overall: Figures, version: int) -> list[Finding]:
    """A finding about two versions, and the skill of ours, which comes first if it has none."""
    findings = [comparison, about_skill(overall, "rows", f"Version {version}")]
    return findings[::-1] if overall["has_skill"] is False else findings


def about_missed_classes(overall: Figures) -> list[Finding]:
    """A finding about the classes whose rows mostly go to others, though the model has skill."""
    if "classes" not in overall or not overall["has_skill"]:
        return []
    recalls = zip(overall["classes"], overall["recall_interval"], strict=True)
    missed = [label for label, interval in recalls if interval and interval[1] < _LOW_RECALL]
    text = f"The model gives most rows of {listed(missed)} to other classes."
    return [finding("classes", "missed", text)] if missed else []


def fit_findings(evidence: Any, about_tail: Finding, is_auto: bool) -> list[Finding]:
    """The skill, the largest rows beside a forest, the extreme model's part, and what to do."""
    overall = evidence["overall"]
    findings = [about_skill(overall, "held-out rows"), *about_missed_classes(overall)]
    # A forest that has no skill either is nothing to compare with.
    if overall["has_skill"] is not False or evidence["outcome"] == "gain":
        findings += [*_about_forest(evidence["forest"]), *_findings.compared_in_trial(evidence)]
    return [*findings, about_tail, _advice(evidence, is_auto)]


def base_fit_findings(
    evidence: Any, about_tail: Finding, is_auto: bool, extreme_share: float, has_seen_rows: bool
) -> list[Finding]:
    """The largest rows beside the user's own model, the skill, and what to do."""
    routing = f"Your model answers alone for all but the largest {percent(extreme_share)} of rows."
    findings = [
        about_tail,
        finding("base_model", "kept", routing),
        about_skill(evidence["overall"], "held-out rows", "The whole model"),
    ]
    if has_seen_rows:
        text = "Your model may have been trained on these rows; if so, fit again on others."
        findings.append(finding("training_rows", "seen", text))
    if evidence["outcome"] == "loss":
        text = "Your model is best kept as it is, unless you fit again on more rows."
        return [*findings, finding("advice", "keep_base_model", text)]
    return [*findings, _advice(evidence | {"forest": None}, is_auto)]


def _about_forest(forest: Figures | None) -> list[Finding]:
    if not (forest and (how := _findings.COMPARISONS.get(forest["outcome"]))):
        return []
    text = (
        f"The model {how} an ordinary forest on the largest held-out rows: its {LOSS} is "
        f"{figure(forest['brier'])} against {figure(forest['forest_brier'])}."
    )
    return [finding("forest", forest["outcome"], text)]


def _advice(evidence: Any, is_auto: bool) -> Finding:
    overall, trial, forest = evidence["overall"], evidence["extrapolation"], evidence["forest"]
    if overall["has_skill"] is None:
        return _findings.ADD_ROWS
    if not overall["has_skill"]:
        return _advice_without_skill(overall, helps_in_tail=evidence["outcome"] == "gain")
    if evidence["outcome"] == "loss" or (forest and forest["outcome"] == "loss"):
        other = 'another k or bulk="forest"' if is_auto else 'method="auto"'
        text = f"The model may do better with {other}, so fit it again and compare."
        return finding("advice", "try_options", text)
    if trial and trial["outcome"] == "loss":
        return _findings.WATCH_RECORDS
    if overall.get("cutoff") == 0.5 and overall["recall"] < _LOW_RECALL:
        text = (
            f"The cutoff of 0.5 catches {percent(overall['recall'])} of the positive rows; choose "
            "one with miss_cost or false_alarm_rate."
        )
        return finding("advice", "choose_cutoff", text)
    return _findings.USE


def _advice_without_skill(overall: Figures, helps_in_tail: bool) -> Finding:
    if helps_in_tail:
        return finding("advice", "extremes_only", "The model is of use for extreme rows only.")
    if (overall.get("roc_auc_interval") or [0])[0] > 0.5:
        text = (
            f"The model does rank rows better than chance (ROC AUC {overall['roc_auc']:.2f}), so "
            "use its order and not its probabilities, or refit on more rows or later ones."
        )
        return finding("advice", "ranks_only", text)
    text = "The model is not to be relied on: check the target, or add columns that bear on it."
    return finding("advice", "add_columns", text)


def _shortage(y: Flags) -> str | None:
    if why := _findings.few_rows(len(y)):
        return why
    if (rarer := count_rarer(y)) < FEW_OF_A_CLASS:
        return f"{rarer_rows(y[0].size, rarer)} of the {len(y):,} that were scored"
    return None
