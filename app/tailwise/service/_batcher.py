"""Answering small requests together, when they arrive together and ask the same.

Nearly all that one row costs is the overhead of each call, which a batch pays once. No request
waits for another to arrive: a batch has the requests that the event loop had already read. A row's
answer does not depend on the other rows of its batch.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tailwise.contract.options import Format, PredictOptions
from tailwise.contract.outputs import outputs_in
from tailwise.model import Encoded, Model
from tailwise.monitoring import Served
from tailwise.runtime import Scores
from tailwise.tables import Coded
from tailwise.usecases import Context, Scored, answer

_MOST_ROWS = 256


@dataclass(eq=False)
class Batch:
    """The rows of some requests for one version, which is no forecast."""

    kind: Format
    options: PredictOptions
    context: Context
    parts: list[Encoded] = field(default_factory=list)
    n_rows: int = 0
    is_counted: bool = False

    @cached_property
    def whole(self) -> Scored:
        """The answer to all of the rows, as if one request had sent them."""
        values: Any = [part.values for part in self.parts]
        encoded = self.parts[0].model.encode_values(np.concatenate(values), [])
        return answer(encoded, {}, [], self.options, self.context)

    @cached_property
    def is_plain(self) -> bool:
        """Whether each request's reply is just its own rows of the whole reply, as JSON."""
        has_more = self.options.keep or self.options.id is not None
        notices = self.whole.reply["notices"] or any(part.notices for part in self.parts)
        return self.kind == "json" and not (has_more or notices)

    def claim_served(self) -> Served | None:
        """What the server keeps of all the rows, for the first request that asks."""
        was_counted, self.is_counted = self.is_counted, True
        return None if was_counted else Served.of(self.whole)

    def reply(self, own: slice) -> dict[str, Any]:
        """The whole reply, with only these rows."""
        return self.whole.reply | {name: column[own] for name, column in self._outputs.items()}

    def scores(self, own: slice) -> Scores:
        """The scores of these rows."""
        return Scores._make([None if part is None else part[own] for part in self.whole.scores])

    @cached_property
    def _outputs(self) -> dict[str, Any]:
        outputs = outputs_in(self.whole.reply).items()
        return {name: c.to_pylist() if isinstance(c, Coded) else c for name, c in outputs}


class Batcher:
    """For use on one event loop.

    A request that waits here costs no more than its connection. So it calls ``count_pending`` with
    -1 as it starts to wait and with 1 as it goes on, and keeps no other request out meanwhile.
    """

    def __init__(self, count_pending: Callable[[int], None]) -> None:
        self._count_pending = count_pending
        self._open: dict[Model, Batch] = {}

    async def join(
        self, rows: Encoded, kind: Format, options: PredictOptions, context: Context
    ) -> tuple[Batch, slice]:
        """After a turn or two of the event loop, the rows' batch and their place in it."""
        batch, asked = self._open.get(rows.model), (kind, options)
        if batch is None or batch.n_rows >= _MOST_ROWS or (batch.kind, batch.options) != asked:
            batch = self._open[rows.model] = Batch(kind, options, context)
        own = slice(batch.n_rows, batch.n_rows + len(rows.X))
        batch.parts.append(rows)
        batch.n_rows = own.stop
        self._count_pending(-1)
        try:
            await asyncio.sleep(0)
            # Under load, a second turn takes in the requests that were read during the first.
            if len(batch.parts) > 1 and self._open.get(rows.model) is batch:
                await asyncio.sleep(0)
        finally:
            self._count_pending(1)
            if self._open.get(rows.model) is batch:
                del self._open[rows.model]
        return batch, own
