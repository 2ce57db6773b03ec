"""Recorded predictions with their outcomes, as the arrays that a task evaluates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from tailwise.contract.errors import ConflictError
from tailwise.contract.table_options import ReadOptions
from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.core.overlap import beyond_chance
from tailwise.model import Model
from tailwise.registry import Traffic
from tailwise.series import History
from tailwise.system.settings import GIB
from tailwise.tables import Limits, TargetColumn, read_object
from tailwise.tasks import Answers
from tailwise.usecases import evaluation_bytes

from ._outcomes import target_key
from ._records import unpack_waiting

_MOST_BYTES = GIB  # by the estimate for an evaluation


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
        scored, numbers = _matrix(outputs, 2 + width + 2 * bool(model.series))
        extreme, others = _matrix(plain, width)
        others[~extreme] = numbers[~extreme, 2 : 2 + width]
        return cls(scored, extreme, numbers, others)

    def trained_on(self, model: Model, rows: Integers) -> Flags:
        """Which of some rows the version was fitted on, as an evaluation finds them."""
        chance = digest.chance if (digest := model.predictor.digest) else 0.0
        return beyond_chance(self.numbers[rows, 1] == 1, chance, model.card["n_rows"])

    def answers(self, model: Model, rows: Integers, options: dict[str, Any]) -> Answers:
        """The version's answers for some of the rows."""
        is_whole = np.array_equal(rows, np.arange(len(self.scored)))
        own = slice(None) if is_whole else rows  # a slice is no copy
        numbers, plain, series = self.numbers[own], self.plain[own], None
        if model.series:  # of which a task's evaluation needs only each row's centre and size
            _, one = History.of_one_row(model.series, model.schema).derive()
            names = [model.series.key] if model.series.key else []
            series = one.take(np.zeros(len(numbers), np.int64))
            series = replace(series, names=names, centre=numbers[:, -2], size=numbers[:, -1])
        found = numbers[:, 2 : 2 + plain.shape[1]], plain, numbers[:, 0], self.extreme[own]
        return Answers(model.version, model.task, *found, options, series)


class Joined(NamedTuple):
    """The rows that the first version has scored, or a sample of them."""

    n_outcomes: int
    time: Floats
    y: Any
    versions: list[Predictions]

    @classmethod
    def read(cls, traffic: Traffic, models: list[Model], since: float, limits: Limits) -> Self:
        """The memory is bounded, since only the rows with the least random keys are held."""
        budget = min(_MOST_BYTES, (limits.max_memory_bytes or 4 * _MOST_BYTES) // 4)
        most = max(1, budget // evaluation_bytes(models, has_inputs=False))
        name, parts, random = models[0].name, [], np.random.default_rng(0)
        n_outcomes, n_held, largest_key, numbers = 0, 0, 1.0, [each.version for each in models]
        unpack_waiting(traffic, name)
        for page in traffic.joined(name, target_key(models[0]), numbers, since):
            rows = [row for row in page if row[3] is not None]
            keys, n_outcomes = random.random(len(rows)), n_outcomes + len(rows)
            if rows := [*compress(rows, keys < largest_key)]:
                parts.append([keys[keys < largest_key], *_arrays(models, rows)])
            if (n_held := n_held + len(rows)) > 1.25 * most:
                parts, n_held = [_sampled(parts, most)], most
                largest_key = parts[0][0].max()
        _, time, y, *arrays = _sampled(parts, most) if parts else [np.zeros(0)] * 3
        versions = [Predictions(*arrays[k : k + 4]) for k in range(0, len(arrays), 4)]
        return cls(n_outcomes, time, y, versions)


def _arrays(models: list[Model], rows: list[Any]) -> list[Any]:
    """The rows' times and targets, and then the fields of each version's ``Predictions``."""
    labels, *columns = ([row[k] for row in rows] for k in range(2, len(rows[0])))
    found = [np.array(columns[0]), _targets(models[0], labels)]
    for k, model in enumerate(models):
        found += Predictions.of(model, *columns[3 * k + 1 : 3 * k + 3])
    return found


def _sampled(parts: list[list[Any]], most: int) -> list[Any]:
    """The parts' rows with the least keys. The parts are emptied to save memory."""
    if len(keys := np.concatenate([part[0] for part in parts])) > most:
        limit = np.partition(keys, most)[most]
        for part in parts:
            part[:] = [array[part[0] < limit] for array in part]
    return [np.concatenate([part.pop(0) for part in parts]) for _ in range(len(parts[0]))]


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
        raise ValueError("a label is no class")
    return y[[codes[label] for label in labels]]
