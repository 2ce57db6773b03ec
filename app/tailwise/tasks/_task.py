"""What the use cases ask of a task. Its estimator, which needs scikit-learn, is apart."""

from __future__ import annotations

from abc import abstractmethod
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import TASK_NAMES
from tailwise.contract.table_options import ColumnOptions, Side
from tailwise.core.arrays import Flags, Floats
from tailwise.core.origin import Origin
from tailwise.core.stored import Stored
from tailwise.tables import Target, TargetColumn, key_of

if TYPE_CHECKING:
    from tailwise.fitting import Sample


class Answers(NamedTuple):
    """A model's outputs [n, m] for rows X to evaluate it on, and those of its bulk model.

    ``options`` are those that a request states, over the card's fields.
    """

    version: int
    task: Task
    outputs: Floats
    plain_outputs: Floats
    radius: Floats
    extreme: Flags
    options: dict[str, Any]
    X: Floats
    origin: Origin


class Task(Stored):
    """What a model's target means. The fields are stored beside those of its ``Schema``.

    ``options`` are those that a request states, over the card's fields.
    """

    n_outputs: ClassVar[int]  # of its predictor, for each row
    card_requires: ClassVar[tuple[str, ...]] = ()  # fields that another task's card may lack
    default_side: ClassVar[Side | None] = None  # or else that of each column's tail
    needs_target: ClassVar[bool] = True  # or else ``learn`` may be given a column with no values

    @classmethod
    @abstractmethod
    def learn(cls, column: TargetColumn, options: ColumnOptions) -> tuple[Self, Target]:
        """Read the target of a training table."""

    @abstractmethod
    def estimator(self, **options: Any) -> Any:
        """A new estimator, for what ``learn`` read."""

    @classmethod
    @abstractmethod
    def of_estimator(cls, estimator: Any) -> tuple[Self, dict[str, Any]]:
        """The target of an estimator that a user fitted, and its options that are this task's."""

    @classmethod
    @abstractmethod
    def to_evaluate(
        cls, model: Any, y: Any, n: int, stated: dict[str, Any]
    ) -> tuple[Self, Any, dict[str, Any]]:
        """For an estimator or a loaded model: its task, a user's n targets, and its ``options``.

        ``stated`` are the options that the user gave.
        """

    def fitted(self, estimator: Any) -> Self:
        """What ``learn`` gave, with all that the estimator has since learnt of the target."""
        return self

    @abstractmethod
    def card_fields(self) -> dict[str, Any]:
        """What the card says of the target. Versions that agree in it can be compared."""

    def knows(self, value: float) -> bool:
        """Whether the training target had this number as a real value, or could have had."""
        return key_of(value) in map(key_of, self.card_fields()["classes"] or [])

    def card_defaults(self, estimator: Any) -> dict[str, Any]:
        """The card's fields that a request may override."""
        return {}

    @abstractmethod
    def read(self, column: TargetColumn, options: dict[str, Any]) -> Target:
        """Read the target of rows to evaluate on."""

    @abstractmethod
    def predict(self, outputs: Floats, options: dict[str, Any]) -> dict[str, Any]:
        """From a predictor's outputs [n, m] to its fields of ``Prediction``, and any warnings."""

    @abstractmethod
    def explained(self, outputs: Floats) -> Floats:
        """The number [n, c] that reasons add up to, from c variants of each row, the true last."""

    @abstractmethod
    def evaluate(
        self, y: Any, sample: Sample, ours: Answers, other: Answers | None
    ) -> dict[str, Any]:
        """This task's part of the reply to ``/evaluate``."""

    @abstractmethod
    def summary(self) -> str:
        """What the model does, to follow the words "version 2" in a message."""

    @abstractmethod
    def loaded(self, model: Any) -> Any:
        """A ``Model`` with its estimator's methods, for ``load`` to return."""


def task_named(name: str) -> type[Task]:
    """The task ``binary`` is the class ``Binary`` in ``binary/_task.py``, and so for each."""
    if name not in TASK_NAMES:
        raise InvalidInputError(
            f"The model's task {name!r:.80} is unknown to this release; upgrade tailwise.",
            "invalid_model_file",
        )
    return resolve_name(f"{__package__}.{name}._task:{name.capitalize()}")
