"""A Parquet file as Arrow batches."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tailwise.tables._arrays import LASTING
from tailwise.tables._arrow import batch_rows, expanded_size, reading
from tailwise.tables._limits import Limits
from tailwise.tables._text import damaged


def parquet_batches(source: Any, limits: Limits) -> Iterator[tuple[Any, float]]:
    """Each batch, with the share of the file that has been read."""
    with reading("Parquet"):
        file = pq.ParquetFile(
            source, buffer_size=2**16, pre_buffer=False, page_checksum_verification=True
        )
        n_rows, n_columns = file.metadata.num_rows, file.metadata.num_columns
        limits.check_shape(n_rows, n_columns)
        if limits.max_unpacked_bytes is not None:
            _check_size(source, file.metadata, limits)
        done = n_bytes = 0
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(batch_rows(n_columns), [group], use_threads=False):
                done, n_bytes = done + batch.num_rows, n_bytes + batch.nbytes
                limits.check_shape(done, n_columns)  # in case the metadata is wrong
                limits.check_bytes(n_bytes)
                yield pa.concat_batches([batch], LASTING), done / max(n_rows, 1)
        if done != n_rows:
            raise damaged("Parquet", f"it has {done} of its {n_rows} rows")


def _check_size(source: Any, metadata: Any, limits: Limits) -> None:
    """Check the stated sizes, and then the size of repeated text, which is stored only once."""
    widths = [max(column.length or 0, 8) for column in metadata.schema]
    size, repeated = 0, []
    for group in range(metadata.num_row_groups):
        for j, width in enumerate(widths):
            chunk = metadata.row_group(group).column(j)
            size += max(chunk.total_uncompressed_size, width * chunk.num_values, 0)
            is_delta = any("DELTA" in encoding for encoding in chunk.encodings)
            if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page and not is_delta:
                repeated.append((group, chunk.path_in_schema))
    limits.check_bytes(size)
    file = pq.ParquetFile(source, metadata=metadata, read_dictionary={path for _, path in repeated})
    for group, path in repeated:
        size += sum(map(expanded_size, file.read_row_group(group, [path], False).columns))
        limits.check_bytes(size)
