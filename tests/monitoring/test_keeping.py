"""What is kept of traffic, on SQLite and on PostgreSQL, through stops and outages."""

import signal
import sqlite3
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import numpy as np
import pytest
import sqlalchemy as sa

from tailwise import AuthError, Client, TailClassifier, monitoring
from tailwise.contract.options import PerformanceOptions, PredictOptions
from tailwise.monitoring._records import unpack
from tailwise.registry import DAY_SECONDS, _tables
from tailwise.system.settings import Settings
from tailwise.tables import Limits
from tailwise.usecases import Context, Store, Submission, copy_store, predict
from tests.engines import postgres  # noqa: F401
from tests.monitoring.traffic import INPUTS, dropped, fit, loans
from tests.serving import Server, eventually


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param != "sqlite" else None
    return {"store": str(tmp_path / "store"), "database_url": url}


@pytest.fixture(scope="module")
def model_file():
    rows = loans(500)
    return TailClassifier().fit(rows[INPUTS], rows.bad)._model.exported().to_bytes()


class Local:
    """A store with the model `m`, and a recorder that is flushed by hand."""

    def __init__(self, model_file, **settings):
        self.store = Store(Settings(**settings))
        self.recorder = monitoring.Recorder(self.store, lambda *_: pytest.fail("a drop"))
        self.context = Context(self.store.models.find, Limits(), 1)
        if model_file:
            self.store.models.upload("m", model_file)

    def serve(self, rows, labelled=True):
        text = rows.to_csv(index=False).encode()
        scored = predict(text, PredictOptions(model="m", id="loan"), self.context)
        self.recorder.add(monitoring.Served.of(scored))
        self.recorder.flush()
        if labelled:
            sent = Submission(text, {"id": "loan", "target": "bad"})
            monitoring.add_outcomes(self.store.settings, "m", sent, self.context)

    def performance(self, limits=None, **asked):
        context = self.context._replace(limits=limits or Limits())
        options = PerformanceOptions(**asked)
        return monitoring.performance(self.store.settings, "m", None, options, context)

    def drift(self):
        return monitoring.drift(self.store.traffic, self.store.models.find("m", None), None)

    def sizes(self):
        with self.store.database.connect() as connection:
            return [len(connection.execute(sa.select(t.c.time)).all()) for t in _tables.TRAFFIC]


@pytest.fixture
def local(model_file):
    with ExitStack() as stack:

        def opened(file=model_file, **settings):
            stack.callback((found := Local(file, **settings)).store.close)
            return found

        yield opened


def serve_days_ago(days, local, rows):
    then = time.time() - days * DAY_SECONDS
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda: then)
        local.serve(rows)


def test_the_stored_form_of_a_batch():
    head = b'{"ids":["a","","b"],"times":[5.0,6.0],"n_rows":[2,1],"extreme":[0,1,1],"width":24}\n'
    numbers = struct.pack("<11d", 2, 0, 0.25, 90, 0, 0.5, 80, 1, 0.75, 0.4, 0.6)
    assert list(unpack(head + numbers)) == [
        ("a", 5.0, struct.pack("<3d", 2, 0, 0.25), None),
        ("b", 6.0, struct.pack("<3d", 80, 1, 0.75), struct.pack("<d", 0.6)),
    ]


def test_months_recent_days_and_expiry(local, place):
    ours = local(**place)
    for days, n in ((200, 70), (100, 60), (40, 50), (5, 2000), (3, 40), (0, 30)):
        serve_days_ago(days, ours, loans(n, days))
        assert ours.drift()["n_rows"] >= 20 or days > 180
    assert ours.drift()["n_rows"] == 2070
    found = ours.performance()
    assert [month["n_rows"] for month in found["months"]][:2] == [60, 50]
    assert found["n_rows"] == sum(month["n_rows"] for month in found["months"]) == 2180
    since = str(np.datetime64(int(time.time() - 4 * DAY_SECONDS), "s"))
    assert ours.performance(since=since)["n_rows"] == 70
    ours.serve(loans(2000, 9).assign(days=40), labelled=False)
    assert (ours.drift()["n_rows"], ours.drift()["drifted"]) == (2030, True)

    assert ours.sizes() == [6, 1, 2250, 2250]
    list(ours.store.traffic.sweeping())
    assert ours.sizes() == [5, 1, 2180, 2180]
    list(local(None, record_days=4, **place).store.traffic.sweeping())
    assert ours.sizes() == [2, 1, 70, 70]


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_records_go_with_their_model_and_no_other(local, place, model_file, is_cut_short):
    ours = local(**place)
    ours.serve(loans(6000))
    ours.serve(loans(10, 1), labelled=False)
    ours.store.models.upload("other", model_file)
    ours.store.traffic.add_outcomes("other", 0, {"a": b"no"}, time.time())
    delete = ours.store.versions.delete_model if is_cut_short else ours.store.models.delete
    delete("m", force=True)
    assert (ours.sizes() == [0, 0, 0, 1]) != is_cut_short
    ours.store.models.upload("m", model_file)
    ours.serve(loans(20), labelled=False)
    assert (ours.performance()["n_rows"], ours.drift()["n_rows"]) == (0, 20)
    list(ours.store.traffic.sweeping())
    assert ours.sizes() == [1, 0, 20, 1]


def test_postgres_joins_a_model_that_its_statistics_do_not_know(local, postgres, tmp_path):  # noqa: F811
    """A plan that read the model's rows for each id would pass the statement timeout."""
    ours = local(store=str(tmp_path), database_url=postgres.new_database())
    ours.store.traffic.add_outcomes("other", 0, dict.fromkeys("abc", b"no"), time.time())
    with ours.store.database.connect() as connection:
        connection.exec_driver_sql("ANALYZE")
    ours.serve(loans(30_000, 1))
    assert ours.performance()["n_rows"] == 30_000


def test_a_long_history_is_sampled_evenly(local, tmp_path):
    ours = local(store=str(tmp_path))
    serve_days_ago(60, ours, loans(12_000, 1))
    ours.serve(loans(6000, 2))
    whole, part = ours.performance(), ours.performance(Limits(max_memory_bytes=5 * 2**20))
    assert (whole["n_rows"], part["n_outcomes"]) == (18_000, 18_000)
    assert (2000 < part["n_rows"] < 4000, part["notices"][0]["code"]) == (True, "sampled_rows")
    assert part["months"][0]["n_rows"] / part["n_rows"] == pytest.approx(2 / 3, abs=0.03)
    low, high = part["overall"]["brier_interval"]
    assert low < whole["overall"]["brier"] < high


def test_copy_store_takes_the_traffic_and_the_shadow(local, place, model_file, tmp_path):
    old = local(store=str(tmp_path / "old"))
    old.store.models.upload("m", model_file, promote=False)
    old.store.models.shadow("m", 2)
    old.serve(loans(11_000))
    old.serve(loans(10, 1), labelled=False)
    for _ in range(2):
        copy_store(tmp_path / "old", Settings(**place), lambda *_: None)
    new = local(None, **place)
    assert new.sizes() == old.sizes() == [1, 1, 11_000, 11_000]
    assert (new.performance(), new.drift()) == (old.performance(), old.drift())
    assert new.store.models.get("m")["shadow"] == 2


def test_a_stop_loses_nothing_and_a_kill_no_outcome(tmp_path):
    rows = loans(7000, 1)
    with Server(tmp_path) as server:
        fit(server, "m")
        fit(server, "m", promote=False)
        server.api.models.shadow("m", 2)
        server.api.predict(rows[:6000], model="m", id="loan")
    with Server(tmp_path) as server:
        server.api.predict(rows[6000:], model="m", id="loan")
        assert server.api.models.outcomes("m", rows, id="loan").n_matched == 7000
        server.stop(signal.SIGKILL)
    with Server(tmp_path) as server:
        assert server.api.models.drift("m").n_rows == 7000
        assert server.api.models.performance("m", against="none").n_rows == 7000
        assert server.api.models.performance("m").n_rows >= 6000


def test_only_outputs_are_stored_and_soon(tmp_path):
    def held():
        with closing(sqlite3.connect(tmp_path / "store" / "registry.db", 20)) as database:
            return database.execute("SELECT id, version FROM predictions").fetchall()

    with Server(tmp_path) as server:
        fit(server, "m")
        row = {"amount": 123456.789, "income": 90, "days": 2, "branch": "a-secret-branch"}
        server.predict("m", [row | {"k": "007"}], id="k")
        assert eventually(held, 10) == [("007", 1)]
    content = (tmp_path / "store" / "registry.db").read_bytes() + server.log().encode()
    for trace in (b"a-secret", b"123456.789", np.float64(123456.789).tobytes()):
        assert trace not in content


def test_workers_and_replicas_add_up(place, tmp_path):
    place = {name: value for name, value in place.items() if value}
    a, b = Server(tmp_path / "a", "--workers", "2", **place), Server(tmp_path / "b", **place)
    with a, b, ThreadPoolExecutor(4) as pool:
        fit(a, "m")
        rows = loans(400, 1)

        def send(k):
            url = f"{(a, b)[k % 2].url}/predict?model=m&id=loan"
            httpx.post(url, content=rows[10 * k :][:10].to_csv(index=False)).raise_for_status()

        list(pool.map(send, range(40)))
        assert b.api.models.outcomes("m", rows, id="loan").n_matched == 400
        assert a.api.models.performance("m").n_rows == 400
        assert [each.api.models.drift("m").n_rows for each in (a, b)] == [400, 400]


@pytest.mark.parametrize("how", ["refusing", "hanging"])
def test_an_outage_fills_a_bounded_buffer_and_counts_the_rest(postgres, tmp_path, how):  # noqa: F811
    url, rows = postgres.new_database(), loans(3000, 1)
    with Server(tmp_path, database_url=url, record_buffer_bytes=100_000) as server:
        fit(server, "m")
        with getattr(postgres, how)():
            for start in range(0, 3000, 100):
                server.api.predict(rows[start:][:100], model="m", id="loan")
            lost = dropped(server, "buffer_full")
            assert 1000 < lost < 2500
            reply = server.http.post("/models/m/outcomes?id=loan", content=rows.to_csv(index=False))
            assert reply.status_code == 503
        eventually(lambda: server.http.get("/models/m/drift").is_success)
        assert server.api.models.drift("m").n_rows == 3000
        assert server.api.models.outcomes("m", rows, id="loan").n_unknown == lost


def test_outcomes_and_a_shadow_need_a_full_key(tmp_path, model_file):
    with Server(tmp_path, api_keys="full", read_keys="read") as server:
        full, reader = Client(server.url, "full"), Client(server.url, "read")
        for promote in (True, False):
            full.models.upload("m", model_file, promote=promote)
        reader.predict(rows := loans(40), model="m", id="loan")
        for call in (
            lambda api: api.models.outcomes("m", rows, id="loan", target="bad"),
            lambda api: api.models.shadow("m", 2),
            lambda api: api.models.shadow("m", None),
        ):
            with pytest.raises(AuthError, match="full key"):
                call(reader)
            call(full)
        assert reader.models.performance("m").n_rows == reader.models.drift("m").n_rows == 40
