"""Tables as other tools write them, over a socket: what is sent is what is read, and kept."""

import gzip
import io
import json
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tailwise import InvalidInputError
from tests.serving import COLUMNS, QUICK, sample
from tests.tables.helpers import as_arrow, as_parquet, as_xlsx

X, Y = sample()
FRAME = pd.DataFrame(X, columns=COLUMNS)
TWO = FRAME[:2]


def post(server, content, query="", **headers):
    return server.http.post(f"/predict?model=sample{query}", content=content, headers=headers)


def scores(server, table, model="sample"):
    return server.api.predict(table, model=model).probability


@pytest.mark.parametrize("kind", ["application/json", "application/jsonl", "text/plain"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_json_lines_whatever_their_content_type(server, kind, pack):
    content = pack(FRAME.to_json(orient="records", lines=True).encode())
    reply = post(server, content, **{"content-type": kind}).json()
    assert reply["probability"] == scores(server, X)


def test_a_fit_on_json_lines_is_the_fit_on_rows(server, name):
    content = FRAME.assign(y=Y).to_json(orient="records", lines=True).encode()
    card = server.api.fit(content, target="y", model=name, **QUICK)
    assert card.fingerprint == server.api.models.get("sample").fingerprint
    assert scores(server, content.splitlines()[0], name) == scores(server, X[:1])


@pytest.mark.parametrize(
    ("body", "query"),
    [
        ('[{"a": 1, "b": 2, "c": 3, "a": 4}]', ""),
        ('{"rows": [[1, 2, 3]], "cutoff": 0.1, "cutoff": 0.9}', ""),
        ("[[1, 2, 3]]", '&na={"a": 1, "a": 2}'),
    ],
)
def test_a_key_given_twice_is_refused(server, body, query):
    reply = post(server, body, query)
    assert (reply.status_code, "duplicate key" in reply.json()["error"]) == (422, True)


@pytest.mark.parametrize("joint", [",", "\n"], ids=["document", "lines"])
@pytest.mark.parametrize(
    "sent",
    [
        ["9007199254740993", "1.10", "2.0"],
        [str(2**100), "-1", "null"],
        ['"a"', "1.234", "true", '""'],
    ],
)
def test_keep_returns_the_json_that_was_sent(server, sent, joint):
    body = joint.join(f'{{"a":1,"b":2,"c":3,"id":{value}}}' for value in sent)
    body = f"[{body}]" if joint == "," else body
    assert f'"id":[{",".join(sent)}]' in post(server, body, "&keep=id").text
    written = post(server, body, "&keep=id&format=csv").text
    cells = pd.read_csv(io.StringIO(written), dtype=str, keep_default_na=False).id
    assert cells.tolist() == [value.strip('"').replace("null", "") for value in sent]


def test_keep_returns_what_a_file_held(server):
    def kept(content, query=""):
        return post(server, content, f"&keep=id{query}")

    assert kept('a,b,c,id\r\n1,2,3,"up\r\ndown"\r\n').json()["keep"]["id"] == ["up\r\ndown"]
    sheet = as_xlsx([[*COLUMNS, "id"], [1, 2, 3, "a"], [1, 2, 3, 1.234]])
    assert kept(sheet).json()["keep"]["id"] == ["a", 1.234]

    prices = pa.table(TWO).append_column("id", [[Decimal("1.10"), None]])
    assert '"id":[1.10,null]' in kept(as_parquet(prices)).text
    assert "\n1.10," in kept(as_parquet(prices), "&format=csv").text
    assert (
        pa.ipc.open_stream(kept(as_arrow(prices), "&format=arrow").content)
        .read_all()["id"]
        .equals(prices["id"])
    )

    days = pa.table(TWO).append_column("id", [[datetime(9999, 12, 31), datetime(1, 1, 1)]])
    spark = as_parquet(days, use_deprecated_int96_timestamps=True, store_schema=False)
    assert [day[:10] for day in kept(spark).json()["keep"]["id"]] == ["9999-12-31", "0001-01-01"]


def written(method, frame):
    getattr(frame, method)(file := io.BytesIO())
    return file.getvalue()


WIDE = pl.from_pandas(TWO).insert_column(0, pl.Series("odd", [1, 2**100], pl.Int128))
ON_MARS = pa.table(TWO).append_column("odd", pa.array([0, 1], pa.timestamp("s", "Mars/Olympus")))
UNUSED = {
    "time zone": as_arrow(ON_MARS),
    "time zone, in Parquet": as_parquet(ON_MARS),
    "128 bits": WIDE,
    **{name: written(name, WIDE) for name in ("write_parquet", "write_ipc", "write_ipc_stream")},
    "128 bits, in lists": WIDE.with_columns(pl.concat_list("odd")),
    "columns": TWO.to_dict("list") | {"odd": [1, 2**100], "mixed": [1, "\ud800"]},
    "objects": TWO.assign(odd=[object(), 2**100], other=[1j, 2j]),
    "repeated": pd.concat([TWO, TWO.a.rename("odd"), TWO.b.rename("odd")], axis=1),
    "nested": TWO.assign(odd=[{"a": [1]}, np.inf]).to_dict("records"),
    "long": TWO.assign(odd="x,\n" * 50_000).to_csv(index=False).encode(),
}


@pytest.mark.parametrize("table", UNUSED.values(), ids=UNUSED)
def test_a_column_that_is_not_used_never_fails(server, table):
    assert scores(server, table) == scores(server, TWO)
    assert server.api.inspect(table).n_rows == 2


def test_a_nested_value_in_a_feature_fails_a_fit_that_waited_on_disk(server, name):
    rows = X.tolist()
    rows[6][1] = [2]
    with pytest.raises(InvalidInputError, match="row 7, column 'x1', the value is nested"):
        server.api.fit(rows, Y, model=name)


def test_a_frame_of_scores_has_the_index_of_its_rows(server):
    frame = FRAME.sample(frac=0.5, random_state=0)
    result = server.api.predict(frame, model="sample")
    frame["p"] = result.to_frame().probability
    assert frame.p.tolist() == np.take(scores(server, X), frame.index).tolist()
    assert result == server.api.predict(frame[COLUMNS].values, model="sample")


@pytest.mark.parametrize("labels", [[0, 1, 2], [2, 0, 1]])
def test_integer_names_match_in_any_order(server, name, labels):
    frame = pd.DataFrame(X, columns=labels)
    server.api.fit(frame, Y, model=name, **QUICK)
    for table in X, frame[[0, 1, 2]], frame[[1, 2, 0]]:
        assert scores(server, table, name) == scores(server, X)


def test_kept_ids_survive_in_a_frame_of_scores(server):
    frame = TWO.assign(id=pd.array([2**53 + 1, None], "Int64")).rename_axis("row")
    kept = server.api.predict(frame, model="sample", keep=["id", "row"]).to_frame()
    assert kept.sort_values("row").id.tolist() == [2**53 + 1, None]


def test_a_dict_of_dicts_is_not_read_as_its_keys(server):
    with pytest.raises(InvalidInputError, match="each a list"):
        scores(server, TWO.to_dict())


def test_a_lazy_frame_says_to_collect_it(server):
    with pytest.raises(InvalidInputError, match=r"collect\(\)"):
        scores(server, pl.from_pandas(TWO).lazy())


def test_positive_takes_a_list(server, name):
    frame = FRAME.assign(kind=np.where(Y, ["dos", "probe"] * 200, ["ok", "idle"] * 200))
    query = {"model": name, "target": "kind", "positive": ["probe", "dos"], "method": "angular"}
    card = server.http.post("/fit", params=query, content=frame.to_csv(index=False)).json()
    assert card["classes"] == ["dos or probe", "not (dos or probe)"]
    assert card["fingerprint"] == server.api.models.get("sample").fingerprint
    again = server.api.fit(frame, model=name, like="live", **QUICK)
    assert again.positive == "dos or probe"
    theirs = server.api.evaluate(X, Y, model="sample").regions
    assert server.api.evaluate(frame, model=name).regions == theirs


def test_the_card_and_the_inspection_share_their_warnings(server, name):
    frame = FRAME.assign(a=FRAME.a.mask(FRAME.index < 40, -200), y=FRAME.index < 3)
    card = server.api.fit(frame, target="y", model=name, **QUICK)
    foreseen = server.api.inspect(frame, target="y").warnings
    assert [card.warnings.count(warning) for warning in foreseen] == [1, 1]
    assert json.loads(foreseen[1].partition("na=")[2]) == {"a": [-200]}
    assert "only 3 rows" in foreseen[0]


def test_totals_that_sum_the_label_are_left_out(server, name):
    frame = FRAME.assign(y=Y)
    text = (frame.to_csv() + ",".join(["Total", *map(str, frame.sum())]) + "\n").encode()
    card = server.api.fit(text, target="y", weights=[1] * 401, model=name, **QUICK)
    assert (card.n_rows, card.classes) == (400, [0, 1])
    assert server.api.evaluate(text, model=name).n_rows == 400
    assert server.api.inspect(text, target="y").n_rows == 400


def test_held_out_scores_do_not_flatter_a_category_of_many_levels(full_size_server, name):
    """A second column narrows the level down, which lets a forest exploit a careless encoding."""
    random = np.random.default_rng(0)
    code = random.integers(400, size=24_000)
    chance = 1 / (1 + np.exp(-random.normal(0, 0.7, 400)[code]))
    frame = pd.DataFrame(
        {
            "size": 1 + random.pareto(1.5, len(code)).round(),
            "branch": [f"B{c}" for c in code],
            "district": [f"D{c % 40}" for c in code],
            "y": random.random(len(code)) < chance,
        }
    )
    card = full_size_server.api.fit(frame[:8000], target="y", model=name)
    held_out = card.evidence["risk"]["regions"]["bulk"]["brier"]
    fresh = full_size_server.api.evaluate(frame[8000:], model=name).regions["bulk"].brier
    assert fresh < 0.24
    assert held_out > fresh - 0.004
