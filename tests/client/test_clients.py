"""Both clients, through one suite, against a real server."""

import asyncio
import inspect
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import tailwise
from tailwise import AsyncClient, Client
from tests.serving import COLUMNS, QUICK, SLOW, sample

X, Y = sample()
FRAME = pd.DataFrame(X, columns=COLUMNS)


class Waited:
    """An async client, or one of its resources, whose calls are run to their end."""

    def __init__(self, target, runner):
        self._target, self._runner = target, runner

    def __getattr__(self, name):
        member = getattr(self._target, name)
        if not inspect.iscoroutinefunction(member):
            return Waited(member, self._runner)
        return lambda *arguments, **keywords: self._runner.run(member(*arguments, **keywords))


@pytest.fixture(params=["blocking", "async"])
def api(request, server):
    if request.param == "blocking":
        with Client(server.url) as client:
            yield client
    else:
        with asyncio.Runner() as runner:
            client = Waited(AsyncClient(server.url), runner)
            yield client
            client.aclose()


def test_from_a_file_to_a_prediction(api, server, name, tmp_path):
    FRAME.assign(fraud=Y.astype(bool)).to_csv(path := tmp_path / "claims.csv", index=False)
    heard = []
    card = api.fit(path, target="fraud", model=name, progress=lambda *p: heard.append(p), **QUICK)
    result = api.predict(FRAME.assign(id=range(400)), model=name, keep=["id"], explain=True)

    assert (card.version, card["columns"], card.classes) == (1, COLUMNS, [False, True])
    assert heard[-1] == (1, "done")
    assert result.probability == server.predict("sample", X.tolist())["probability"]
    assert {type(label) for label in result.prediction} == {bool}
    frame = result.to_frame()
    assert list(frame)[:5] == ["id", "prediction", "probability", "region", "radius"]
    np.testing.assert_allclose(frame[["angle_a", "angle_b", "angle_c"]].sum(axis=1), 1)
    assert api.evaluate(str(path), model=name).regions["extreme"].n == card.k - 1
    assert api.inspect(path, target="fraud").n_rows == 400


@pytest.mark.parametrize(
    "table",
    [
        X,
        X.tolist(),
        [tuple(row) for row in X],
        list(X),
        FRAME.to_dict("records"),
        FRAME[["c", "b", "a"]].set_axis(range(1000, 1400)),
        FRAME.convert_dtypes(),
        FRAME.astype(object),
        pd.DataFrame(X),
        pa.table(FRAME),
        FRAME.to_dict("list"),
        FRAME.to_csv(index=False).encode(),
    ],
    ids=lambda table: type(table).__name__,
)
def test_every_kind_of_table_predicts_the_same(server, table):
    expected = server.predict("sample", X.tolist())["probability"]
    assert server.api.predict(table, model="sample").probability == expected


def test_missing_values_stay_missing_and_infinity_is_refused(server):
    def radius(table):
        return server.api.predict(table, model="sample").radius

    expected = radius([[None, 2, 3]])
    assert radius(np.array([[np.nan, 2, 3]])) == radius([[pd.NA, 2, 3]]) == expected
    assert radius(io.StringIO("a,b,c\n,2,3\n")) == expected
    with pytest.raises(tailwise.InvalidInputError, match=r"(?i)inf"):
        radius(np.array([[np.inf, 2, 3]]))
    with pytest.raises(tailwise.InvalidInputError, match="'tall'"):
        radius(pd.DataFrame({"a": [1.5, "tall"], "b": 2, "c": 3}))


def test_labels_and_weights_may_be_arrays_or_series(server, name):
    labels = pd.Series(Y, dtype="Int64").mask(np.arange(400) < 5)
    card = server.api.fit(FRAME, labels, weights=np.ones(400), model=name, **QUICK)
    assert (card.n_rows, card.n_unlabelled, card.classes) == (395, 5, [0, 1])


def test_a_version_describes_its_columns(api, name):
    table = FRAME.assign(id=[f"row-{i}" for i in range(400)], kind=[*"uuuv"] * 100, y=Y)
    api.fit(table, target="y", ignore=["c"], tails={"b": "lower"}, model=name, **QUICK)
    found = api.models.columns(name)
    assert [(c.name, c.type, c.tail, c.categories) for c in found.columns] == [
        ("a", "number", "upper", []),
        ("b", "number", "lower", []),
        ("kind", "category", "none", ["u", "v"]),
    ]
    typical = [pytest.approx(table[column].median(), rel=0.01) for column in "ab"]
    assert [c.typical for c in found.columns] == [*typical, "u"]
    assert found.unused == ["c", "id"]


def test_versions(api, name, tmp_path):
    content = api.models.download("sample", path=tmp_path / "file")
    assert api.models.upload(name, tmp_path / "file").version == 1
    assert api.models.upload(name, content, promote=False).version == 2
    assert api.models.get(name).live == 1
    assert api.models.promote(name, 2).live == 2
    api.models.delete(name, 1)
    (listed,) = (model for model in api.models.list() if model.name == name)
    assert [summary.version for summary in listed.versions] == [2]
    with pytest.raises(tailwise.ConflictError):
        api.models.delete(name)
    api.models.delete(name, force=True)
    with pytest.raises(tailwise.NotFoundError):
        api.models.get(name)


def test_jobs(api, name):
    slow = api.fit(*sample(40_000), model=name, wait=False, **SLOW)
    with pytest.raises(tailwise.UnavailableError, match="still") as caught:
        api.jobs.wait(slow, timeout=0.1)
    assert caught.value.code == "timeout"
    assert api.jobs.cancel(slow.job).status == api.jobs.get(slow).status == "cancelled"
    assert slow.job in [job.job for job in api.jobs.list()]
    with pytest.raises(tailwise.ConflictError, match="cancelled"):
        api.jobs.wait(slow)


def test_diagnostics(api):
    assert api.loss_ratio("cauchy", t=np.array([1e6])).ratio == [pytest.approx(2)]
    path = api.margin_path([[0.5], [1.5], [5.5]], [0, 0, 1], lambdas=[0.1])
    assert path.max_margin.margin == pytest.approx(2)
    assert path.path[0]["lambda"] == path.to_dict()["path"][0]["lambda"] == 0.1


def test_errors_are_typed_and_carry_the_servers_code(api, name):
    with pytest.raises(tailwise.InvalidInputError, match="999") as caught:
        api.fit(X, Y, model=name, **QUICK, k=999)
    assert caught.value.status == 422
    with pytest.raises(tailwise.NotFoundError) as caught:
        api.predict(X, model=name)
    assert caught.value.code == "unknown_model"
    with pytest.raises(tailwise.InvalidInputError, match=r"absent\.csv"):
        api.predict("absent.csv")
    with pytest.raises(tailwise.InvalidInputError, match="cannot name"):
        api.models.delete("sample/versions/1")


@pytest.mark.parametrize(
    "rows",
    [
        lambda frame: frame.to_records(index=False),
        lambda frame: list(frame.itertuples()),
        lambda frame: [row for _, row in frame.iterrows()],
    ],
    ids=["records", "named tuples", "series"],
)
def test_rows_that_have_names_are_matched_by_them(server, rows):
    found = server.api.predict(rows(FRAME[["c", "b", "a"]]), model="sample")
    assert found.radius == server.predict("sample", X.tolist())["radius"]


@pytest.mark.parametrize("table", [{"a": [1, 2], "b": [1]}, FRAME[["a", "a", "b"]], {"a": 1}, 7])
def test_what_is_no_table_is_a_typed_error(server, table):
    with pytest.raises(tailwise.InvalidInputError):
        server.api.predict(table, model="sample")


def test_kept_decimals_and_dates_come_back_exactly(server):
    kept = {
        "sum": pa.array([Decimal("12345678901234567890.10")]),
        "until": pa.array([3_000_000], pa.date32()),
    }
    result = server.api.predict(kept | {"a": [1], "b": [2], "c": [3]}, model="sample", keep=[*kept])
    assert result.keep == {"sum": ["12345678901234567890.10"], "until": ["10183-09-21"]}
    month = FRAME.head(1).assign(month=pd.Period("2020-01", "M"))
    assert server.api.predict(month, model="sample", keep=["month"]).keep == {"month": ["2020-01"]}


def test_a_refit_with_listed_labels_neither_learns_from_the_old_target_nor_from_na(server, name):
    table = FRAME.assign(y=Y)
    server.api.fit(table, target="y", na=[-1], model=name, **QUICK)
    card = server.api.fit(table, np.append([-1, -1], Y[2:]), like=1, model=name)
    assert (card.columns, card.classes, card.n_unlabelled) == (COLUMNS, [0, 1], 2)


def test_a_refit_with_listed_weights_does_not_learn_from_the_old_ones(server, name):
    table = FRAME.assign(y=Y, w=1 + np.arange(len(Y)) % 7 / 2)
    server.api.fit(table, target="y", weights="w", model=name, **QUICK)
    assert server.api.fit(table, weights=np.ones(len(Y)), like=1, model=name).columns == COLUMNS


def test_one_value_will_do_for_a_list(server, name):
    card = server.api.fit(FRAME, Y, ignore="b", na=-200, model=name, **QUICK)
    assert (card.columns, card.options["na"]) == (["a", "c"], [-200])
    assert server.api.predict(FRAME[:1], model=name, keep="b").keep == {"b": [X[0, 1]]}


def test_a_missing_date_in_a_row_is_missing(server):
    rows = FRAME[:2].assign(day=pd.to_datetime(["2020-01-31", None])).to_dict("records")
    kept = server.api.predict(rows, model="sample", keep=["day"]).keep
    assert kept == {"day": ["2020-01-31T00:00:00", None]}


def test_periods_in_a_file_are_not_read_as_counts(server):
    content = FRAME.assign(when=pd.period_range("2020-01", periods=len(X), freq="M")).to_parquet()
    with pytest.raises(tailwise.InvalidInputError, match=r"'when'.*convert it"):
        server.api.predict(content, model="sample", keep=["when"])


@pytest.mark.parametrize(
    ("options", "cure"), [({"labels": "y"}, "use `target`"), ({"groups": Y}, "add the groups")]
)
def test_a_name_mistaken_for_values_gets_the_cure(server, options, cure):
    with pytest.raises(tailwise.InvalidInputError, match=cure):
        server.api.fit(FRAME, **{"labels": Y} | options)


def test_whatever_reads_as_a_key_is_in_a_reply(server):
    path = server.api.margin_path([[0], [1], [5]], [0, 0, 1])
    assert ("verdict" in path, "lambda" in path.path[0], "nothing" in path) == (True, True, False)
    job = server.api.jobs.list()[-1]
    assert ("code" in job, job["code"]) == (True, job.code)
