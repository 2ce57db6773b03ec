"""The findings that every task words alike, but for the name of its loss."""

from typing import Any

from tailwise.contract.messages import Finding, figure, finding, percent
from tailwise.fitting import FEW_ROWS, Difference, ExtrapolationTrial

ONE_CLUSTER = "all their weight lies in one row, group or stretch of time"
UNTESTED = finding(
    "skill", "untested", "The model was not tested while fitting, so evaluate it on new rows first."
)
ADD_ROWS = finding(
    "advice", "add_rows", "The model needs more rows, or groups of them, before you use it."
)
WATCH_RECORDS = finding(
    "advice",
    "watch_records",
    "The model's answers past the training range need checking, and a refit as such rows arrive.",
)
USE = finding("advice", "use", "The model is ready to be evaluated on new rows, and then used.")
COMPARISONS = {
    "gain": "beats",
    "no_gain": "does not clearly differ from",
    "loss": "does worse than",
}
_TAIL_MODEL = {
    "gain": "helps",
    "no_gain": "brings no gain that matters or stands out from chance",
    "loss": "brings no gain, and does worse",
}


def about_skill(
    overall: dict[str, Any], rows: str, subject: str, score: str, constant: str
) -> Finding:
    """Whether a loss, as ``score`` gives it, is below that of a ``constant`` answer."""
    scores = f"on {overall['n']:,} {rows} its {score}"
    if overall["has_skill"]:
        below = f"{percent(overall['skill'])} below that of {constant}"
        return finding("skill", "gain", f"{subject} has skill: {scores}, {below}.")
    is_worse = overall["skill_interval"][1] < 0
    outcome, how = ("loss", "worse than") if is_worse else ("no_gain", "not clearly below")
    text = f"{subject} shows no skill: {scores}, which is {how} that of {constant}."
    return finding("skill", outcome, text)


def about_unknown_skill(rows: str, subject: str, why: str) -> Finding:
    """The finding about skill, where the rows cannot tell."""
    text = f"{subject} has too few {rows} to tell whether it has skill: {why}."
    return finding("skill", "too_few", text)


def about_tail_model(found: Difference, loss: str, shortage: str | None) -> Finding:
    """Whether the extreme model adds to the bulk model on the extreme rows."""
    if found.outcome == "too_few":
        claim = f"has too few extreme rows to tell whether it helps: {shortage or ONE_CLUSTER}"
    else:
        claim = f"{_TAIL_MODEL[found.outcome]}: {beside_bulk(found, loss)}"
    return finding("extreme_model", found.outcome, f"The extreme model {claim}.")


def beside_bulk(found: Difference, loss: str) -> str:
    """The losses of the extreme model and the bulk one, as a clause."""
    return (
        f"on {found.n:,} of the largest rows its {loss} is {figure(found.loss[0])} against the "
        f"bulk model's {figure(found.baseline[0])}"
    )


def few_rows(n: int) -> str | None:
    """Why so few rows allow no conclusion, if they do not."""
    return f"{n} could be scored, and it takes {FEW_ROWS}" if n < FEW_ROWS else None


def about_trial(trial: ExtrapolationTrial, loss: str, has_base: bool) -> Finding:
    """How the method fares beside an ordinary forest, on rows larger than those it trained on."""
    if trial.outcome not in COMPARISONS:
        claim = "had too few rows" if trial.outcome == "too_few" else "was not run"
        text = f"The extrapolation trial {claim}: {trial.obstacle or ONE_CLUSTER}."
    else:
        text = (
            f"The method{', without your base model,' * has_base} {COMPARISONS[trial.outcome]} an "
            f"ordinary forest on rows larger than any it trained on: in a trial on {trial.n:,} "
            f"rows, its {loss} is {figure(trial.loss[0])} against {figure(trial.forest_loss[0])}."
        )
    return finding("extrapolation", trial.outcome, text)


def compared_in_trial(evidence: Any) -> list[Finding]:
    """The trial's finding, if it reached a conclusion."""
    trial = evidence["extrapolation"]
    return trial["findings"] if trial and trial["outcome"] in COMPARISONS else []


def about_monotone(everywhere: Difference, extreme: Difference, loss: str) -> list[Finding]:
    """What the constraints cost, on all held-out rows and on the largest."""
    effects = {"gain": "lower", "no_gain": "make no clear difference to", "loss": "raise"}
    places = (
        ("monotone", everywhere, "held-out rows"),
        ("monotone_extreme", extreme, "of the largest rows"),
    )
    return [
        finding(
            topic,
            found.outcome,
            f"The monotone constraints {effects[found.outcome]} the {loss} on {found.n:,} {rows}: "
            f"{figure(found.loss[0])} against {figure(found.baseline[0])} without them.",
        )
        for topic, found, rows in places
        if found.outcome in effects
    ] or [finding("monotone", "too_few", "The monotone constraints had too few rows to be judged.")]


def about_versions(
    versions: list[int], everywhere: Difference, extreme: Difference, loss: str
) -> tuple[int | None, Finding]:
    """The better of two versions, if either is; and why.

    The better one wins on all rows or on the extreme ones, and loses on neither.
    """
    if everywhere.outcome == "too_few":
        return None, about_too_few_to_compare(versions)
    places = (
        (everywhere, f"all {everywhere.n:,} rows"),
        (extreme, f"the {extreme.n:,} extreme rows"),
    )
    judged = [(found, rows) for found, rows in places if found.outcome != "too_few"]
    wins = [(versions[f.outcome == "loss"], rows) for f, rows in judged if f.outcome != "no_gain"]
    better = wins[0][0] if len({winner for winner, _ in wins}) == 1 else None
    claim = name_better(versions, better)
    if better is not None:
        claim += " on " + " and on ".join(rows for _, rows in wins)
    elif wins:
        claim = ", but ".join(f"version {winner} is better on {rows}" for winner, rows in wins)
    scores = ", and ".join(
        f"{figure(found.loss[0])} against {figure(found.baseline[0])} on {rows}"
        for found, rows in judged
    )
    return better, about_better(versions, better, claim, f"a {loss} of {scores}")


def name_better(versions: list[int], better: int | None) -> str:
    """Which of two versions is better, as a clause."""
    if better is None:
        return f"neither version {versions[0]} nor version {versions[1]} is clearly better"
    return f"version {better} is better than version {versions[better == versions[0]]}"


def about_better(versions: list[int], better: int | None, claim: str, score: str) -> Finding:
    """A claim about two versions, with the first one's score. The outcome is the first one's."""
    outcome = "no_gain" if better is None else "gain" if better == versions[0] else "loss"
    return finding("comparison", outcome, f"{claim}: version {versions[0]} has {score}.")


def about_too_few_to_compare(versions: list[int]) -> Finding:
    """The finding about two versions, where the rows cannot tell."""
    text = f"Versions {versions[0]} and {versions[1]} have too few rows to tell which is better."
    return finding("comparison", "too_few", text)
