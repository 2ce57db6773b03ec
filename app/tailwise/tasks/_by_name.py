"""Every task, by the name that options and cards give it."""

from tailwise.contract.errors import InvalidInputError

from ._task import Task
from .anomaly._task import Anomaly
from .classification._binary import Binary
from .classification._multiclass import Multiclass
from .regression._task import Regression

_TASKS: dict[str, type[Task]] = {t.name: t for t in (Binary, Regression, Multiclass, Anomaly)}


def task_named(name: str) -> type[Task]:
    """The task's class. A model file may name one of a later release."""
    if name not in _TASKS:
        raise InvalidInputError(
            f"The model's task {name!r:.80} is unknown to this release; upgrade tailwise.",
            "invalid_model_file",
        )
    return _TASKS[name]
