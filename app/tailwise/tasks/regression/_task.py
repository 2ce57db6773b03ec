"""Reading numbers from a table, and answering with their quantiles."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.messages import (
    Notice,
)
from tailwise.contract.options import QUANTILES
from tailwise.contract.table_options import ColumnOptions
from tailwise.core.arrays import Floats
from tailwise.core.forecasts import SeriesRows
from tailwise.core.outliers import without_outliers
from tailwise.core.quantiles import PROBABILITIES
from tailwise.runtime import Adjustment
from tailwise.system.progress import Progress
from tailwise.tables import Target, TargetColumn

from .._task import Answers, Backtested, Fit, Judgement, LabelledRows, Task
from ._distributions import Distributions
from ._forecast import Baselines, Quantiles, placed, surprises
from ._scale import Scale
from ._target import about_missing_means, about_rare_levels, about_rare_quantiles, learn_scale

if TYPE_CHECKING:
    from tailwise.fitting import Method, TrainingRows

_M = len(PROBABILITIES)


class Regression(Task):
    """``unconditional`` has the training target's own quantiles, as a predictor would give them.

    For a series, that and the ``scale`` are of the relative outcomes, and there are ``baselines``.
    """

    name: ClassVar = "regression"
    n_outputs: ClassVar = _M
    is_numeric: ClassVar = True

    scale: Scale
    unconditional: Quantiles
    baselines: Baselines | None = None

    @classmethod
    def learn(cls, column: TargetColumn, options: ColumnOptions) -> tuple[Self, Target]:
        y, labelled, notices, *_ = _read(column)
        scale, about_values = learn_scale(y[labelled])
        means = scale.transform(without_outliers(y))
        return cls.unfitted(), Target(y, labelled, notices, about_values, means)

    def fit(self, rows: TrainingRows, y: Any, method: Method, progress: Progress) -> Fit:
        from ._fit import fit_regression

        return fit_regression(Regression, rows, y, method, progress)

    def takes(self, n_outputs: int, is_forecast: bool) -> bool:
        if is_forecast or self.baselines:
            return n_outputs == _M and is_forecast and self.baselines is not None
        return n_outputs in (_M, _M + Adjustment.N_FURTHER)

    def knows(self, value: float) -> bool:
        least, most = self.scale.decode(np.array(self.unconditional)[[0, -1]])
        return bool(least <= value <= most or np.isclose(value, [least, most]).any())

    def read(self, column: TargetColumn, options: dict[str, Any]) -> Target:
        return _read(column)

    def predict(
        self, outputs: Floats, options: dict[str, Any]
    ) -> tuple[dict[str, Any], list[Notice]]:
        quantiles, n_trained = options.get("quantiles", QUANTILES), options["n_rows"]
        rows = Distributions.of(self.scale, outputs)
        values = rows.quantiles((0.5, *quantiles))
        fields = {
            "prediction": values[:, 0].copy(),
            "quantiles": quantiles,
            "quantile_values": values[:, 1:].copy(),
        }
        notices = about_rare_quantiles(quantiles, n_trained)
        if levels := options.get("levels"):
            exceedance = rows.exceedance(levels)
            fields |= {"levels": levels, "exceedance": exceedance}
            notices += about_rare_levels(self.scale, levels, exceedance, n_trained)
        if options.get("mean"):
            fields["mean"] = rows.mean()
        if layers := options.get("layers"):
            fields |= {"layers": layers, "layer_costs": rows.layers(layers)}
        if shortfalls := options.get("shortfalls"):
            fields |= {"shortfalls": shortfalls, "shortfall_values": rows.shortfalls(shortfalls)}
            notices += about_rare_quantiles(shortfalls, n_trained, "shortfalls")
        return fields, notices + about_missing_means(fields)

    def explained(self, outputs: Floats) -> Floats:
        rows = Distributions.of(self.scale, outputs.reshape(-1, outputs.shape[-1]))
        return rows.quantiles((0.5,)).reshape(outputs.shape[:-1])

    def ranked(self, outputs: Floats) -> Floats:
        """The mean, if the target is mostly zero: no column would then move the median."""
        if self.baseline(None).quantiles((0.5,)).item():
            return self.explained(outputs)
        rows = Distributions.of(self.scale, outputs.reshape(-1, outputs.shape[-1]))
        return rows.mean().reshape(outputs.shape[:-1])

    def evaluate(self, rows: LabelledRows, ours: Answers, other: Answers | None) -> Judgement:
        from ._evaluation import judge_quantiles

        return judge_quantiles(rows, ours, other)

    def baseline(self, rows: SeriesRows | None) -> Distributions:
        """The unconditional distribution: one for all rows, or one for each row of a series."""
        if rows and self.baselines:
            return self.baselines.for_rows(rows)[0]
        return Distributions(self.scale, np.array([self.unconditional]))

    def surprises(self, outputs: Floats, rows: SeriesRows) -> Floats:
        return surprises(self.scale, outputs, rows)

    def placed(self, outputs: Floats, rows: SeriesRows) -> Floats:
        return placed(outputs, rows)

    def backtest(self, rows: SeriesRows, outputs: Floats, options: dict[str, Any]) -> Backtested:
        from ._backtest import backtest

        assert self.baselines
        predicted, quantiles = (
            Distributions.of(self.scale, outputs),
            options.get("quantiles", QUANTILES),
        )
        return backtest(rows, predicted, self.baselines.for_rows(rows)[1], quantiles)

    def summary(self) -> str:
        return "predicts a number"


def _read(column: TargetColumn) -> Target:
    try:
        y, notices = column.numbers()
    except InvalidInputError as error:
        if error.code != "bad_cell":
            raise
        cure = (
            ' The target of task="regression" is a number; for classes, set task="binary" or '
            'task="multiclass".'
        )
        raise InvalidInputError(error.message + cure, error.code) from None
    if (missing := np.isnan(y)).all():
        raise InvalidInputError("No row has a target; give some a number.", "missing_labels")
    return Target(y, ~missing, notices)
