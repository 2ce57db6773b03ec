"""A Parquet file as Arrow batches.

Nothing here asks for a column chunk's metadata: where that is damaged, pyarrow aborts the process.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .._limits import Limits
from .._table import UNREAD
from ._arrow import batch_rows, expanded_size, reading
from ._text import damaged
from ._wide_integers import opened

# Arrow's own allocator takes a third more memory when long-lived arrays lie among temporary ones.
_LONG_LIVED_POOL = pa.system_memory_pool()
_open = partial(
    pq.ParquetFile,
    buffer_size=2**16,
    pre_buffer=False,
    page_checksum_verification=True,
    coerce_int96_timestamp_unit="us",  # in nanoseconds, Spark's dates after 2262 would wrap round
)


def parquet_batches(source: Any, limits: Limits) -> Iterator[tuple[Any, float]]:
    """Each batch, with the share of the file that has been read.

    Nested columns are never used and may be huge, so only their names are read.
    """
    with reading("Parquet"):
        file, source = opened(_open, source)
        schema, groups = file.schema_arrow, range(file.num_row_groups)
        # Some writers leave the footer's own count at zero.
        n_rows = sum(file.metadata.row_group(group).num_rows for group in groups)
        limits.check_shape(n_rows, len(schema))
        flat = [field.name for field in schema if not _is_nested(field.type)]
        if limits.max_unpacked_bytes is not None:
            _check_size(source, file.metadata, set(flat), limits)
        wanted = None if len(flat) == len(schema) else flat
        done = 0
        for group in groups:
            for batch in file.iter_batches(batch_rows(len(schema)), [group], wanted, False):
                done += batch.num_rows
                batch.validate()
                yield (
                    _completed(pa.concat_batches([batch], _LONG_LIVED_POOL), schema),
                    done / max(n_rows, 1),
                )
        if done != n_rows:
            raise damaged("Parquet", f"it has {done} of its {n_rows} rows")


def _is_nested(kind: Any) -> bool:
    return bool(pa.types.is_nested(getattr(kind, "storage_type", kind)))


def _completed(batch: Any, schema: Any) -> Any:
    for j, field in enumerate(schema):
        if _is_nested(field.type):
            batch = batch.add_column(j, field.name, pa.nulls(batch.num_rows, UNREAD))
    return batch


def _check_size(source: Any, metadata: Any, flat: set[str], limits: Limits) -> None:
    """Check the stated sizes, and then the size of text, in which repeats are stored only once."""
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    limits.check_bytes(sum(max(group.total_byte_size, 0) for group in groups))
    columns = [column for column in metadata.schema if column.path in flat]
    row_bytes = sum(max(column.length or 0, 8) for column in columns)
    size = row_bytes * sum(max(group.num_rows, 0) for group in groups)
    limits.check_bytes(size)
    texts = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    file = pq.ParquetFile(source, metadata=metadata, read_dictionary=texts)
    for path in texts:
        try:
            for i in range(len(groups)):
                size += sum(map(expanded_size, file.read_row_group(i, [path], False).columns))
                limits.check_bytes(size)
        except OSError as error:
            if "Not yet implemented" not in str(error):  # delta-encoded, so checked as it is read
                raise
