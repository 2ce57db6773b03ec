"""Recorded predictions with their outcomes, as the arrays that a task evaluates."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from tailwise.contract.errors import ConflictError, InvalidInputError
from tailwise.contract.table_options import ReadOptions
from tailwise.core.arrays import Flags, Floats
from tailwise.model import Model
from tailwise.registry import Traffic
from tailwise.series import History
from tailwise.tables import Limits, TargetColumn, read_object
from tailwise.tasks import Answers
from tailwise.usecases import evaluation_bytes

from ._records import unpack

MOST_ROWS = 2_000_000


class Predictions(NamedTuple):
    """One version's, with zeros in the rows that it has not ``scored``."""

    scored: Flags
    extreme: Flags
    numbers: Floats  # as ``_records.py`` describes them
    plain: Floats

    @classmethod
    def of(cls, model: Model, outputs: Sequence[Any], plain: Sequence[Any]) -> Self:
        """From the registry's two columns."""
        width = model.predictor.n_outputs + 2 * bool(model.series and model.task.is_numeric)
        scored, numbers = _matrix(outputs, 1 + width + 2 * bool(model.series))
        extreme, others = _matrix(plain, width)
        others[~extreme] = numbers[~extreme, 1 : 1 + width]
        return cls(scored, extreme, numbers, others)

    def answers(self, model: Model, rows: Any, options: dict[str, Any]) -> Answers:
        """The version's answers for some of the rows."""
        numbers, plain, series = self.numbers[rows], self.plain[rows], None
        if model.series:  # of which a task's evaluation needs only each row's centre and size
            _, one = History.of_one_row(model.series, model.schema).derive()
            names = [model.series.key] if model.series.key else []
            series = one.take(np.zeros(len(numbers), np.int64))
            series = replace(series, names=names, centre=numbers[:, -2], size=numbers[:, -1])
        outputs, radius = numbers[:, 1 : 1 + plain.shape[1]].copy(), numbers[:, 0].copy()
        found = outputs, plain, radius, self.extreme[rows]
        return Answers(model.version, model.task, *found, options, series)


class Joined(NamedTuple):
    """The rows that the first version has scored, in the order of their times."""

    time: Floats
    y: Any
    versions: list[Predictions]
    is_cut: bool

    @classmethod
    def read(cls, traffic: Traffic, models: list[Model], since: float, limits: Limits) -> Self:
        """The latest ``MOST_ROWS``. Older rows are dropped on the way, which bounds the memory."""
        name, parts, n_rows, n_held = models[0].name, [], 0, 0
        deque(traffic.unpacking(unpack, name), 0)
        for page in traffic.joined(name, [model.version for model in models], since):
            if rows := [row for row in page if row[2] is not None]:
                _, labels, *columns = zip(*rows, strict=True)
                parts.append([np.array(columns[0]), _targets(models[0], labels)])
                for k, model in enumerate(models):
                    parts[-1] += Predictions.of(model, *columns[3 * k + 1 : 3 * k + 3])
                n_rows, n_held = n_rows + len(rows), n_held + len(rows)
                limits.check_memory(min(n_rows, MOST_ROWS), evaluation_bytes(models))
            if n_held > 1.5 * MOST_ROWS:
                parts, n_held = [_latest(parts)], MOST_ROWS
        time, y, *arrays = _latest(parts) if parts else [np.zeros(0)] * 2
        versions = [Predictions(*arrays[k : k + 4]) for k in range(0, len(arrays), 4)]
        return cls(time, y, versions, n_rows > MOST_ROWS)


def _latest(parts: list[list[Any]]) -> list[Any]:
    """Each array of the parts, joined and in time order. The parts are emptied to save memory."""
    order = np.concatenate([part[0] for part in parts]).argsort(kind="stable")[-MOST_ROWS:]
    return [np.concatenate([part.pop(0) for part in parts])[order] for _ in range(len(parts[0]))]


def _matrix(cells: Sequence[bytes | None], width: int) -> tuple[Flags, Floats]:
    is_present, found = np.array([*map(bool, cells)]), np.zeros((len(cells), width))
    content = b"".join(filter(None, cells))
    found[is_present] = np.frombuffer(content, "<f8").reshape(-1, width)
    return is_present, found


def _targets(model: Model, labels: Sequence[bytes]) -> Any:
    """Stored labels as the version's task reads them."""
    try:
        if model.task.is_numeric:
            return np.array([*map(float, labels)])
        return _classes(model, labels)
    except ValueError as error:
        raise ConflictError(
            f"Version {model.version} {model.task.summary()}, and some outcomes of its predictions "
            f"were sent for a version with other labels; send them with version={model.version}.",
            "different_classes",
        ) from error


def _classes(model: Model, labels: Sequence[bytes]) -> Any:
    codes = {label: k for k, label in enumerate(dict.fromkeys(labels))}
    known = [*map(str, model.card["classes"] or ())]  # so that any other label may be a negative
    rows = [[label] for label in [*map(bytes.decode, codes), *known]]
    column = TargetColumn(read_object(rows, ReadOptions(columns=["label"])), 0, [])
    y, labelled, *_ = model.task.read(column, {"positive": None})
    if not labelled[: len(codes)].all():
        raise InvalidInputError(f"{[*compress(codes, ~labelled)]} are not labels.")
    return y[[codes[label] for label in labels]]
