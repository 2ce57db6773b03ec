"""Work that would pass a limit is refused before it starts, and a file is scored in parts."""

import gzip
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tailwise import TooLargeError, load
from tailwise.tables import TableWriter
from tests.commands import run
from tests.serving import COLUMNS, Server, fit_body, sample

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1"
REGRESSOR = RELEASED / "regression" / "amounts.tailwise"
MOST_BYTES = 2_000_000
MANY = {"quantiles": np.linspace(0.001, 0.999, 1000).tolist(), "levels": [*range(1, 1001)]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"max_reply_bytes": MOST_BYTES, "max_contributions": 10**9}
    with Server(tmp_path_factory.mktemp("cost"), max_request_seconds=30, **settings) as running:
        running.api.models.upload("amounts", REGRESSOR)
        yield running


def amounts(n_rows):
    columns = load(REGRESSOR).card["columns"]
    values = 1 + np.random.default_rng(0).pareto(2, (n_rows, len(columns)))
    return pd.DataFrame(values.round(2), columns=columns)


def advised_rows(response, setting):
    assert (response.status_code, setting in response.text) == (413, True), response.text[:300]
    return int(re.search(r"at most ([\d,]+) row", response.text)[1].replace(",", ""))


@pytest.mark.parametrize("form", ["json", "csv", "arrow", "tensor"])
def test_a_long_reply_is_refused_and_the_rows_advised_fit(server, form):
    def ask(n_rows):
        rows = amounts(n_rows).to_numpy()
        if form != "tensor":
            body = {"model": "amounts", "rows": rows.tolist(), "format": form}
            return server.http.post("/predict", json=body | MANY)
        tensor = {"name": "rows", "shape": rows.shape, "datatype": "FP64", "data": rows.tolist()}
        body = {"inputs": [tensor], "parameters": MANY}
        return server.http.post("/v2/models/amounts/infer", json=body)

    n_rows = advised_rows(ask(100), "MAX_REPLY_BYTES")
    assert n_rows == MOST_BYTES // (24 * 2000)
    assert MOST_BYTES / 4 < len(ask(n_rows).raise_for_status().content) < MOST_BYTES
    assert ask(n_rows + 1).status_code == 413


def test_means_layers_and_shortfalls_count_toward_the_reply(server):
    asked = {"mean": True, "layers": [[i, 1] for i in range(9)], "shortfalls": [0.9] * 10}
    body = {"model": "amounts", "rows": amounts(5000).to_numpy().tolist()}
    n_rows = advised_rows(server.http.post("/predict", json=body | asked), "MAX_REPLY_BYTES")
    assert n_rows == pytest.approx(MOST_BYTES / (24 * (20 + 5) + 10), rel=0.01)


def test_an_evaluation_of_too_many_layers_is_refused(server):
    layers = [[i, 1] for i in range(1000)]
    with pytest.raises(TooLargeError, match="MAX_REQUEST_SECONDS"):
        server.api.evaluate(amounts(20_000).assign(y=1), model="amounts", target="y", layers=layers)


def test_long_labels_and_kept_columns_count_toward_the_reply(server):
    body = fit_body("wordy")
    body["labels"] = [["no", "y" * 200][label] for label in body["labels"]]
    server.http.post("/fit", json=body | {"positive": "no"}).raise_for_status()
    table = pd.DataFrame(sample(10_000)[0], columns=COLUMNS).assign(note="n" * 300)
    plain, kept = (
        server.http.post(f"/predict?model=wordy{more}", content=table.to_csv(index=False))
        for more in ("", "&keep=note")
    )
    assert advised_rows(plain, "MAX_REPLY_BYTES") == pytest.approx(MOST_BYTES / 260, rel=0.02)
    assert advised_rows(kept, "MAX_REPLY_BYTES") == pytest.approx(MOST_BYTES / 565, rel=0.02)


def test_reasons_that_would_take_too_long_are_refused(server):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 60, (600, 12)), columns=[*"abcdefghijkl"]).map(
        "v{}".format
    )
    server.api.fit(table, model="watch", task="anomaly")
    rows = pd.concat([table] * 7).to_csv(index=False)
    response = server.http.post("/predict?model=watch&reasons=true", content=rows)
    assert advised_rows(response, "MAX_REQUEST_SECONDS") < 4200
    assert server.http.post("/predict?model=watch", content=rows).is_success


@pytest.mark.parametrize(
    ("n_rows", "setting"), [(100_000, "MAX_REQUEST_SECONDS"), (6_000_000, "MAX_MEMORY_BYTES")]
)
def test_an_evaluation_that_would_take_too_much_is_refused(server, n_rows, setting):
    names = [*amounts(1).columns, "y"]
    table = ",".join(names) + "\n" + (",".join("1" * len(names)) + "\n") * n_rows
    options = {"model": "amounts", "target": "y", "quantiles": json.dumps(MANY["quantiles"])}
    form = {"data": options, "files": {"file": gzip.compress(table.encode(), 1)}}
    assert advised_rows(server.http.post("/evaluate", **form), setting) < n_rows


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_a_file_is_scored_in_smaller_parts_when_more_is_asked(tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    table = amounts(50).assign(id=[f"r{i}" for i in range(50)])
    table.to_csv("in.csv", index=False)
    table.to_parquet("in.parquet")
    Path("in.json").write_text(json.dumps({"rows": table.to_dict("records")}))
    run("models", "upload", "default", str(REGRESSOR))
    flags = "--keep", "id", "--levels", json.dumps([*range(100)])
    run("score", f"in.{suffix}", "whole.csv", *flags)

    sizes, write = [], TableWriter.write
    monkeypatch.setattr(
        TableWriter,
        "write",
        lambda self, part: (sizes.append(len(part["radius"])), write(self, part)),
    )
    monkeypatch.setattr("tailwise.usecases.batch._file._PART_BYTES", 160_000)
    run("score", f"in.{suffix}", "parts.csv", *flags)
    assert sizes == [20, 20, 10]
    assert Path("parts.csv").read_text() == Path("whole.csv").read_text()
