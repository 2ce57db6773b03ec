"""Rows that a classifier has not seen, with its probabilities and those of the plain model."""

from typing import Any, NamedTuple, Self

import numpy as np

from tailwise.contract.messages import Finding
from tailwise.contract.risk import TailRisk
from tailwise.core.arrays import Flags, Floats
from tailwise.fitting import Predictions, Sample, Training

from .._comparisons import held_out_sample
from .._task import Answers
from . import _verdict
from ._brier import probability_of
from ._risk import risk_curve


class Scored(NamedTuple):
    """y and the probabilities are as ``_brier`` takes them."""

    y: Flags
    probability: Floats
    plain_probability: Floats
    radius: Floats
    extreme: Flags
    uniform: Flags
    sample: Sample

    @classmethod
    def held_out(cls, training: Training, held_out: Predictions) -> Self:
        """The rows that a fit held out."""
        rows, routed, plain, extreme, uniform = held_out
        y, radius = training.y[rows], training.rows.radius[rows]
        ours, theirs = (probability_of(p) if y.ndim == 1 else p for p in (routed, plain))
        return cls(y, ours, theirs, radius, extreme, uniform, held_out_sample(training, rows))

    @classmethod
    def answered(cls, y: Flags, sample: Sample, answers: Answers) -> Self:
        """The labelled rows of an evaluation, all of which were scored."""
        outputs = answers.outputs, answers.plain_outputs
        ours, theirs = (probability_of(p) if y.ndim == 1 else p for p in outputs)
        return cls(y, ours, theirs, answers.radius, answers.extreme, np.ones(len(y), bool), sample)

    def whole(self) -> tuple[Flags, Floats, Sample]:
        """The rows that are a random sample of the table."""
        return self.y[self.uniform], self.probability[self.uniform], self.sample.take(self.uniform)

    def judge_tail(self, base_rate: Any, has_base: bool = False) -> Finding:
        """Whether the model beats the plain one on the extreme rows."""
        far, share = self.extreme, float(self.extreme[self.uniform].mean()) if has_base else None
        tail = self.y[far], self.probability[far], self.plain_probability[far]
        return _verdict.judge_tail(*tail, base_rate, self.sample.take(far), share)

    def risk(self, cutoff: float | None) -> TailRisk:
        """The risk of both models on ever larger rows. Only two classes have a ``cutoff``."""
        rows = self.y, self.probability, self.plain_probability, self.radius, self.extreme
        return risk_curve(*rows, cutoff, None, self.sample)
