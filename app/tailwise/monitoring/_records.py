"""What is kept of a reply, and the form in which the registry stores predictions.

A prediction's outputs are little-endian doubles: its radius, 1 if it may be a training row and else
0, the outputs that its task takes, and for a forecast its series' centre and size in training. A
batch is a line of JSON with each row's id, time and region, then every row's outputs, and then the
bulk model's for the extreme rows. Stored registries depend on both forms.
"""

import time
import uuid
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import orjson

from tailwise.core.arrays import Flags, Floats, Integers
from tailwise.model import Encoded, RowCounts
from tailwise.registry import DAY_SECONDS, PAGE_ROWS, Batch, Counts, Traffic
from tailwise.runtime import Scores
from tailwise.system.settings import Settings
from tailwise.tables import Coded
from tailwise.usecases import Scored, opened_traffic

_OBJECT_BYTES = 64


class Records(NamedTuple):
    """The predictions of one request, or of a page of its rows. ``extreme`` has a byte for each."""

    ids: list[str]
    time: float
    extreme: bytes
    outputs: bytes
    plain_outputs: bytes

    @property
    def nbytes(self) -> int:
        """About how much memory they take."""
        objects = _OBJECT_BYTES * (len(self.ids) + 8) + sum(map(len, self.ids))
        return objects + len(self.outputs) + len(self.plain_outputs)


class Served(NamedTuple):
    """What a server keeps of one reply. ``binned`` is None if no row counts for drift.

    For a series, ``latest`` is a checksum of the rows that were counted.
    """

    model: str
    version: int
    time: float
    counts: RowCounts
    binned: Integers | None
    records: Sequence[Records]
    latest: int | None

    @classmethod
    def of(cls, scored: Scored) -> Self:
        """Only a series' latest row is counted, since the others come again with each request."""
        reply, counts, _, encoded, scores, ids, counts_for_drift = scored
        model, values, now = encoded.model, encoded.values, time.time()
        binned = latest = None
        if counts_for_drift and model.bins and values is not None:
            output, extreme = reply[model.task.main_field], scores.extreme
            output = output.codes.astype(np.float64) if isinstance(output, Coded) else output
            if series := encoded.series:
                rows = series.is_latest
                values, output, extreme = values[rows], output[rows], extreme[rows]
                latest = zlib.crc32(values.tobytes())
            binned = model.bins.count(values, output, extreme)
        records = records_of(ids, encoded, scores, now) if ids else ()
        return cls(model.name, model.version, now, counts, binned, records, latest)


def records_of(ids: list[str], encoded: Encoded, scores: Scores, now: float) -> list[Records]:
    """In pages. A row that is there only as the history of later ones is left out."""
    extreme, plain = scores.extreme, scores.plain_outputs
    assert plain is not None
    parts = [scores.radius[:, None], encoded.in_digest()[:, None], scores.outputs]
    if series := encoded.series:
        parts += [series.centre[:, None], series.size[:, None]]
    numbers = np.concatenate(parts, axis=1, dtype="<f8")
    if series:
        rows = np.flatnonzero(series.is_latest | series.has_history)
        ids = [ids[i] for i in rows]
        numbers, plain, extreme = numbers[rows], plain[rows], extreme[rows]
    if len(ids) <= PAGE_ROWS:  # a part of a long file may have no row to record
        return [_page(ids, now, extreme, numbers, plain)] if ids else []
    pages = (slice(start, start + PAGE_ROWS) for start in range(0, len(ids), PAGE_ROWS))
    return [_page(ids[own], now, extreme[own], numbers[own], plain[own]) for own in pages]


def _page(ids: list[str], now: float, extreme: Flags, numbers: Floats, plain: Floats) -> Records:
    others = plain[extreme].astype("<f8").tobytes() if 1 in (flags := extreme.tobytes()) else b""
    return Records(ids, now, flags, numbers.tobytes(), others)


def pack(model: str, version: int, records: Sequence[Records]) -> Batch:
    """The records of one version, in the order in which they were made, as a batch."""
    ids, times, extreme, outputs, plain = zip(*records, strict=True)
    head = {
        "ids": [*chain.from_iterable(ids)],
        "times": times,
        "n_rows": [*map(len, ids)],
        "extreme": np.frombuffer(b"".join(extreme), np.uint8),
        "width": len(outputs[0]) // len(ids[0]),
    }
    line = orjson.dumps(head, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)
    return Batch(model, uuid.uuid4().hex, version, max(times), b"".join([line, *outputs, *plain]))


def pack_counts(key: tuple[str, int, int], writer: str, counts: Integers) -> Counts:
    """A writer's counts for a model, a version and a day, as little-endian 64-bit integers."""
    return Counts(*key, writer, time.time(), int(counts[-1].sum()), counts.astype("<i8").tobytes())


def unpack(content: bytes) -> Iterator[tuple[str, float, bytes, bytes | None]]:
    """Each prediction of a batch, but for those of empty rows, which have no id."""
    line, _, numbers = content.partition(b"\n")
    head = orjson.loads(line)
    ids, extreme, width = head["ids"], head["extreme"], head["width"]
    end = width * len(ids)
    plain_width = (len(numbers) - end) // max(sum(extreme), 1)
    times = np.repeat(head["times"], head["n_rows"]).tolist()
    for start, id, made, is_extreme in zip(range(0, end, width), ids, times, extreme, strict=True):
        plain = numbers[end : (end := end + plain_width)] if is_extreme else None
        if id:
            yield id, made, numbers[start : start + width], plain


def unpack_waiting(traffic: Traffic, model: str) -> None:
    """Unpack the batches of a model that wait in the registry, so that their ids can be found."""
    deque(traffic.unpacking(unpack, model), 0)


def record_now(settings: Settings, scored: Scored) -> None:
    """Store the counts and the predictions of rows that were scored outside a server."""
    model, version, now, _, binned, records, _ = Served.of(scored)
    with opened_traffic(settings) as traffic:
        for page in records:
            traffic.add(pack(model, version, [page]))
        if binned is not None:
            day = int(now // DAY_SECONDS)
            traffic.add(pack_counts((model, version, day), uuid.uuid4().hex, binned))
