"""Large files, read and written in parts."""

import csv
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from tailwise.contract.table_options import ReadOptions
from tailwise.tables import Limits, TableWriter, encode_table, iter_tables
from tests.tables.helpers import as_csv, fit, fit_column, in_every_format, read, refused


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr("tailwise.tables.formats._text.BLOCK_BYTES", 256)
    monkeypatch.setattr("tailwise.tables.formats._layout._START", 256)
    monkeypatch.setattr("tailwise.tables.formats._arrow._CELLS_PER_BATCH", 64)


def streamed(schema, content, path, on_progress=None):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    tables = iter_tables(path, ReadOptions(), Limits(), on_progress)
    return np.vstack([schema.features(schema.values(table, ReadOptions())[0]) for table in tables])


@in_every_format
def test_the_schema_decides_in_every_part(save, tmp_path):
    rows = [["a", "c", "y"]]
    rows += [
        [None if i < 90 else i / 4, "1" if i < 120 else "uvw"[i % 3], i % 2] for i in range(200)
    ]
    content = save(rows)
    content = as_csv(rows) if isinstance(content, list) else content
    training, shares = fit(content, categorical=["c"]), []
    assert_array_equal(
        streamed(training.schema, content, tmp_path / "in", shares.append), training.X
    )
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_late_fault_has_its_place_in_the_whole_file(tmp_path):
    schema = fit_column([1.5, 2], features=["x"]).schema
    with refused("bad_cell", r"row 301 \(line 302\).*'3,5'"):
        streamed(schema, "x,z\n" + "1.234,1\n" * 300 + '"3,5",1\n', tmp_path / "in")


def test_a_large_file_keeps_its_spellings():
    written = [f"{i}.50000" for i in range(300)]
    late = [*written[:-1], "1,234.5"]
    text = as_csv([["a", "b", "y"], *zip(written, late, [0, 1] * 150, strict=True)])
    table = read(text)
    assert table.keep(["a"])["a"].to_pylist() == written
    assert fit(text).X[[0, -1]].tolist() == [[0.5, 0.5], [299.5, 1234.5]]


READERS = {
    ".csv": pd.read_csv,
    ".csv.gz": pd.read_csv,
    ".tsv": lambda path: pd.read_csv(path, sep="\t"),
    ".parquet": pd.read_parquet,
    ".arrow": pd.read_feather,
}


@pytest.mark.parametrize("suffix", READERS)
def test_writing_is_whole_or_not_at_all(suffix, tmp_path):
    path = tmp_path / f"out{suffix}"
    with TableWriter(path) as writer:
        writer.write({"p": np.array([0.1]), "label": ["a,\tb"], "id": pa.array([7])})
        writer.write({"p": np.array([1e-300]), "label": np.array(["é"]), "id": [8]})
        assert not path.exists()

    def fail():
        with TableWriter(path) as writer:
            writer.write({"p": [1.5]})
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert list(tmp_path.iterdir()) == [path]
    expected = {"p": [0.1, 1e-300], "label": ["a,\tb", "é"], "id": [7, 8]}
    assert READERS[suffix](path).to_dict("list") == expected


def test_bad_paths(tmp_path):
    with refused("unsupported_format", ".parquet"):
        TableWriter(tmp_path / "out.xlsx")
    with refused("unwritable_file"), TableWriter(tmp_path / "no" / "out.csv"):
        pass
    with refused("unreadable_file"):
        read(tmp_path / "absent.csv")


def test_csv_text_cannot_become_a_formula():
    risky = ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", " =1"]
    content = encode_table({"=h": [*risky, "-1.5", "007"], "n": np.full(8, -2.5)}, "csv")
    header, *rows = csv.reader(io.StringIO(content.decode()))
    assert header == ["'=h", "n"]
    assert [row[0] for row in rows] == [*(f"'{text}" for text in risky), "-1.5", "007"]
    assert rows[0][1] == "-2.5"
    arrow = pa.ipc.open_stream(encode_table({"a": risky}, "arrow")).read_all()
    assert arrow["a"].to_pylist() == risky
