"""Sentences of a verdict that every task says alike, but for the name of its loss."""

from typing import Any

from tailwise.contract.messages import figure, percent
from tailwise.fitting import COMPARISONS, FEW_ROWS, Difference

ONE_CLUSTER = "all their weight lies in one row, group or stretch of time"
UNTESTED = "The model was not tested while fitting; evaluate it on new rows before you use it."
_TAIL_MODEL = {
    "gain": "The extreme model helps",
    "no_gain": "The extreme model brings no gain that matters or stands out from chance",
    "loss": "The extreme model brings no gain, and does worse",
}


def about_skill(overall: dict[str, Any], rows: str, subject: str, score: str, constant: str) -> str:
    """Whether a loss, as ``score`` gives it, is below that of a ``constant`` answer."""
    scores = f"on {overall['n']:,} {rows} its {score}"
    if overall["has_skill"]:
        below = f"{percent(overall['skill'])} below that of {constant}"
        return f"{subject} has skill: {scores}, {below}."
    how = "worse than" if overall["skill_interval"][1] < 0 else "not clearly below"
    return f"{subject} shows no skill: {scores}, which is {how} that of {constant}."


def about_tail_model(found: Difference, loss: str, shortage: str | None) -> str:
    """Whether it adds to the bulk model on the extreme rows, or else why that is unknown."""
    if found.outcome == "too_few":
        why = shortage or ONE_CLUSTER
        return f"There are too few extreme rows to tell whether the extreme model helps: {why}."
    return f"{_TAIL_MODEL[found.outcome]}: {beside_plain(found, loss)}."


def beside_plain(found: Difference, loss: str) -> str:
    """The losses of the extreme model and the bulk one, as a clause."""
    return (
        f"on {found.n:,} of the largest rows its {loss} is {figure(found.loss[0])} against the "
        f"bulk model's {figure(found.baseline[0])}"
    )


def few_rows(n: int) -> str | None:
    """Why so few rows allow no conclusion, if they do not."""
    return f"{n} could be scored, and it takes {FEW_ROWS}" if n < FEW_ROWS else None


def about_monotone(everywhere: Difference, extreme: Difference, loss: str) -> str:
    """What the constraints cost, on all held-out rows and on the largest."""
    effects = {
        "gain": f"lower the {loss}",
        "no_gain": f"make no clear difference to the {loss}",
        "loss": f"raise the {loss}",
    }
    parts = [
        f"{effects[found.outcome]} on {found.n:,} {rows} ({figure(found.loss[0])} against "
        f"{figure(found.baseline[0])} without them)"
        for found, rows in ((everywhere, "held-out rows"), (extreme, "of the largest"))
        if found.outcome in effects
    ]
    return f"The monotone constraints {', and '.join(parts) or 'had too few rows to be judged'}."


def about_versions(
    names: list[str], everywhere: Difference, extreme: Difference, loss: str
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
        f"{figure(found.loss[0])} against {figure(found.baseline[0])} on {rows}"
        for found, rows in judged
    )
    sentence = f"{conclusion}: {names[0]} has a {loss} of {scores}."
    return better, sentence[0].upper() + sentence[1:]


def about_forest(evidence: Any, key: str) -> list[str]:
    """How the loss of that name compares with an ordinary forest's, wherever it was measured."""
    places = (
        (evidence.get("forest"), "on the largest held-out rows"),
        (evidence["extrapolation"], "in a trial on rows larger than any it trained on"),
    )
    parts = [
        f"{COMPARISONS[found['outcome']]} an ordinary forest {where} ({figure(found[key])} "
        f"against {figure(found['forest_' + key])})"
        for found, where in places
        if found and found["outcome"] in COMPARISONS
    ]
    parts[1:] = [part.replace("an ordinary forest", "one") for part in parts[1:]]
    return [f"It {', and '.join(parts)}."] if parts else []
