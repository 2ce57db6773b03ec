"""Scoring a long file of series, whose rows may come in any order."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from tailwise.contract.messages import Notice
from tailwise.contract.options import PredictOptions
from tailwise.core.forecasts import stretches
from tailwise.model import Encoded, Model
from tailwise.series import History, Readings
from tailwise.tables import Table

from .._context import Context
from .._predict import Scored, answer

_BLOCK_ROWS = 20_000


def forecasts(
    model: Model, parts: Callable[[], Iterable[Table]], options: PredictOptions, context: Context
) -> tuple[dict[str, str], Iterator[Scored]]:
    """The names of the file's series by their keys, and the answers for each part.

    The file is read twice. Between the two, only its times and its values stay in memory.
    """
    series, notices, pieces = model.series, list[Notice](), []
    assert series
    for part in parts():
        readings, found = model.readings(part, options)
        pieces.append(readings)
        notices += [each for each in found if each not in notices]
    history = History(series, model.schema, Readings.joined(pieces))
    del pieces
    notices += history.notices()

    surprises = np.zeros(n := len(history.order))
    for start in range(0, n if series.window else 0, _BLOCK_ROWS):
        X, rows = history.derive(block := slice(start, start + _BLOCK_ROWS))
        outputs = model.predictor.score(X, threads=context.threads).outputs
        surprises[block] = model.task.surprises(outputs, rows)
    positions = history.positions[history.places]
    stretch = stretches(surprises, positions, series.horizon, series.window)

    def scored(part: Table) -> Scored:
        X, rows = history.derive(own := slice(part.first_row, part.first_row + part.n_rows))
        encoded = Encoded(model, X, notices, series=replace(rows, stretch=stretch[own]))
        return answer(encoded, part.keep(options.keep or []), options, context)

    return history.readings.names, map(scored, parts())
