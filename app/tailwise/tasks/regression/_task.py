"""Reading numbers from a table, and answering with their quantiles."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import QUANTILES
from tailwise.contract.table_options import ColumnOptions
from tailwise.core.arrays import Floats
from tailwise.core.outliers import without_outliers
from tailwise.core.quantiles import PROBABILITIES
from tailwise.runtime import LARGEST
from tailwise.tables import Target, TargetColumn

from .._task import Answers, Task
from ._methods import about_rare_levels, about_rare_quantiles
from ._scale import Scale
from ._target import as_numbers, learn_scale

_M = len(PROBABILITIES)


class Regression(Task):
    """``unconditional`` has the training target's own quantiles, as a predictor would give them."""

    n_outputs: ClassVar = _M

    scale: Scale
    unconditional: list[Annotated[float, Field(ge=-LARGEST, le=LARGEST)]] = Field(
        min_length=_M, max_length=_M
    )

    @classmethod
    def learn(cls, column: TargetColumn, options: ColumnOptions) -> tuple[Self, Target]:
        y, labelled, warnings, *_ = _read(column)
        scale, doubts = learn_scale(y[labelled])
        target = Target(y, labelled, warnings, doubts, scale.transform(without_outliers(y)))
        return cls(scale=scale, unconditional=[0.0] * _M), target  # until it is ``fitted``

    def estimator(self, **options: Any) -> Any:
        from ._regressor import TailRegressor

        return TailRegressor(**options)

    @classmethod
    def of_estimator(cls, estimator: Any) -> tuple[Self, dict[str, Any]]:
        return cls(scale=estimator._scale, unconditional=estimator._unconditional.tolist()), {}

    @classmethod
    def to_evaluate(
        cls, model: Any, y: Any, n: int, stated: dict[str, Any]
    ) -> tuple[Self, Any, dict[str, Any]]:
        return cls.of_estimator(model)[0], as_numbers(y, n), {"n_rows": model.n_rows_}

    def fitted(self, estimator: Any) -> Self:
        return self.of_estimator(estimator)[0]

    def card_fields(self) -> dict[str, Any]:
        return {"classes": None, "positive": None, "cutoff": None}

    def knows(self, value: float) -> bool:
        least, most = self.scale.decode(np.array(self.unconditional)[[0, -1]])
        return bool(least <= value <= most or np.isclose(value, [least, most]).any())

    def read(self, column: TargetColumn, options: dict[str, Any]) -> Target:
        return _read(column)

    def predict(self, outputs: Floats, options: dict[str, Any]) -> dict[str, Any]:
        quantiles = options.get("quantiles", QUANTILES)
        values = self.scale.quantiles(outputs, (0.5, *quantiles))
        fields: dict[str, Any] = {
            "prediction": values[:, 0].copy(),
            "quantiles": quantiles,
            "quantile_values": values[:, 1:].copy(),
            "warnings": about_rare_quantiles(quantiles, options["n_rows"]),
        }
        if levels := options.get("levels"):
            exceedance = self.scale.exceedance(outputs, levels)
            fields |= {"levels": levels, "exceedance": exceedance}
            fields["warnings"] += about_rare_levels(
                self.scale, levels, exceedance, options["n_rows"]
            )
        return fields

    def explained(self, outputs: Floats) -> Floats:
        return self.scale.median(outputs)

    def evaluate(self, y: Any, sample: Any, ours: Answers, other: Answers | None) -> dict[str, Any]:
        from ._evaluation import evaluation

        found = evaluation(y, sample, ours, other)
        rare = about_rare_quantiles(found["overall"]["quantiles"], ours.options["n_rows"])
        return found | {"warnings": [*rare, *found["warnings"]]}

    def summary(self) -> str:
        return "predicts a number"

    def loaded(self, model: Any) -> Any:
        from ._loaded import LoadedRegressor

        return LoadedRegressor(model)


def _read(column: TargetColumn) -> Target:
    try:
        y, warnings = column.numbers()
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
    return Target(y, ~missing, warnings)
