"""Whether a base model's loss on the table is too good to be true."""

from tailwise.contract.messages import figure
from tailwise.core.arrays import Floats
from tailwise.fitting import Predictions, Sample, Training, held_out_forest

from ..classes._brier import forest_squares
from ..classes._methods import probability_of

_MARGIN = 0.9


def about_seen_rows(training: Training, held_out: Predictions | None) -> list[str]:
    """A warning, if a base model seems to have been trained on these rows.

    On its own training rows, a model beats both a forest's held-out loss and the p (1 - p) that
    its probabilities imply. A better model does only the first, and an underfitted one the second.
    """
    if not (training.base and held_out):
        return []
    rows, p = held_out.rows[held_out.uniform], probability_of(held_out.plain[held_out.uniform])
    y, sample = training.y[rows], training.sample.take(rows)
    if not _is_far_below(squares := (p - y) ** 2, p * (1 - p), sample):
        return []
    outputs, n_trees = held_out_forest(training, rows)
    forest = forest_squares(y, probability_of(outputs), n_trees)
    if not _is_far_below(squares, forest, sample):
        return []
    own, expected, honest = (figure(sample.average(v)) for v in (squares, p * (1 - p), forest))
    return [
        f"The base model's Brier score on these rows, {own}, looks too good to be true: its own "
        f"probabilities imply {expected}, and a forest that has not seen them scores {honest}. "
        "If it was trained on them, the verdict flatters it and it gets too much weight in the "
        "tail; fit again on rows that it has not seen."
    ]


def _is_far_below(losses: Floats, others: Floats, sample: Sample) -> bool:
    _, interval = sample.mean(others - losses, -1.0, 1.0)
    is_sure = interval is not None and interval[0] > 0
    return is_sure and sample.average(losses) < _MARGIN * sample.average(others)
