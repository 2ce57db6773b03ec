"""Databases as they are found: old, pooled, shared with others, or large."""

import math
import os
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

import pytest
import sqlalchemy as sa

from tailwise.contract.errors import ConflictError, NotFoundError, TailwiseError, UnavailableError
from tailwise.registry import Database, Index
from tailwise.registry._tables import models, versions
from tests.engines import PgBouncer
from tests.registry.test_registry import add
from tests.serving import Server, fit_body, sample
from tests.tables.helpers import as_csv

# Python was built for a newer SQLite, some of whose functions it names but does not need.
ON_OLD_SQLITE = """
import os, sys
sys.setdlopenflags(os.RTLD_LAZY)
import sqlite3
print("SQLite", sqlite3.sqlite_version, flush=True)
"""


def test_sqlite_before_returning(tmp_path):
    if not (library := os.environ.get("OLD_SQLITE")):
        pytest.skip("OLD_SQLITE does not name the folder of SQLite 3.34")
    (tmp_path / "sitecustomize.py").write_text(ON_OLD_SQLITE)
    wrapper = ["env", f"LD_LIBRARY_PATH={library}", f"PYTHONPATH={tmp_path}"]
    with Server(tmp_path, wrapper=wrapper) as server:
        assert "SQLite 3.34" in server.log()
        assert [server.fit("m")["version"] for _ in range(2)] == [1, 2]
        server.api.models.promote("m", 1)
        rows = [{"a": 1, "b": 2, "c": 3, "k": "x"}]
        assert server.predict("m", rows, id="k")["version"] == 1
        assert server.api.models.outcomes("m", rows, [1], id="k").n_matched == 1
        assert server.api.models.performance("m").n_rows == server.api.models.drift("m").n_rows == 1
        server.api.models.delete("m", force=True)


def test_pgbouncer_in_transaction_mode(postgres, open_store, tmp_path):
    with PgBouncer(postgres) as pooler:
        place = {"store": str(tmp_path), "database_url": pooler.new_database()}
        stores = [open_store(**place), open_store(**place)]
        with ThreadPoolExecutor(4) as pool:
            assert sorted(pool.map(add, stores * 15)) == list(range(1, 31))
        shown = sa.text("SHOW statement_timeout")
        with stores[0].database.connect() as connection:
            assert connection.scalar(shown) == "4s"
        stranger = sa.create_engine(place["database_url"].replace("://", "+psycopg://"))
        for _ in range(4):
            with stranger.connect() as connection:
                assert connection.scalar(shown) == "0"
        stranger.dispose()


@pytest.mark.parametrize("theirs", ["ae1027a6acf", "0002"])
def test_another_applications_migrations_are_left_alone(place, open_store, tmp_path, theirs):
    url = place["database_url"] or f"sqlite:///{tmp_path}/shared.db"
    engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        connection.execute(sa.text("CREATE TABLE alembic_version (version_num VARCHAR(32))"))
        connection.execute(sa.text(f"INSERT INTO alembic_version VALUES ('{theirs}')"))
    assert [add(open_store(**place | {"database_url": url})) for _ in range(2)] == [1, 2]
    with engine.connect() as connection:
        assert connection.scalars(sa.text("SELECT * FROM alembic_version")).all() == [theirs]
    engine.dispose()


def test_nothing_is_stored_in_the_mount_point_of_an_absent_volume(open_store, tmp_path):
    store = open_store(store=str(tmp_path / "mount"), database_url=f"sqlite:///{tmp_path}/db")
    add(store)
    (tmp_path / "mount").rename(tmp_path / "volume")
    (tmp_path / "mount").mkdir()
    for step in (store.files.check, partial(add, store), partial(store.models.download, "m")):
        with pytest.raises(UnavailableError, match="check its folder"):
            step()
    assert not list((tmp_path / "mount").iterdir())
    (tmp_path / "volume").replace(tmp_path / "mount")
    assert add(store) == 2


def test_a_refused_statement_is_no_outage(store):
    with pytest.raises(TailwiseError) as caught, store.database.connect() as connection:
        connection.execute(sa.text("SELECT nonsense FROM nowhere"))
    assert not isinstance(caught.value, UnavailableError)
    assert add(store) == 1


def test_a_nan_label_fits_and_a_job_whose_version_is_refused_fails(place, tmp_path):
    with Server(tmp_path, **{name: value for name, value in place.items() if value}) as server:
        url = place["database_url"] or f"sqlite:///{place['store']}/registry.db"
        with closing(Database(url)) as database, database.connect() as connection:
            connection.execute(sa.text("CREATE UNIQUE INDEX one ON versions (model)"))
        X, y = sample()
        labels = [math.nan, *y.tolist()[1:]]
        options = {k: v for k, v in fit_body("m").items() if k not in ("rows", "columns", "labels")}
        table = as_csv([["a", "b", "c"], *X.tolist()]).encode()
        assert server.api.fit(table, labels, **options).n_unlabelled == 1

        response = server.http.post("/fit", json=fit_body("m"))
        assert (response.status_code, response.json()["code"]) == (500, "database_error")
        assert [job.status for job in server.api.jobs.list()] == ["failed", "done"]
        assert server.http.get("/ready").json()["registry"] == "ok"


@pytest.mark.parametrize("name", ["a\x00", "\ud800", ""])
def test_a_name_that_no_model_can_have(store, name):
    add(store)
    for call in (store.models.get, store.models.download, store.models.delete):
        with pytest.raises(NotFoundError, match="the models are m"):
            call(name)


def test_one_models_versions_cost_another_nothing(store):
    add(store, "many"), add(store, "few"), add(store, "few")
    with store.database.write() as connection:
        row = connection.execute(versions.select().limit(1)).mappings().one()
        more = [{**row, "model": "many", "version": number} for number in range(2, 501)]
        connection.execute(versions.insert(), more)
        connection.execute(models.update().where(models.c.name == "many").values(last_version=500))
    known, statements = store.versions.index(Index()), []

    def record(connection, cursor, statement, parameters, *_):
        statements.append((statement, parameters))

    sa.event.listen(store.database._engine, "before_cursor_execute", record)
    store.versions.promote("few", 1)
    store.models.get("few"), store.models.download("few"), store.versions.card("many", 7)
    store.models.delete("few", 2)
    index = store.versions.index(known)
    sa.event.remove(store.database._engine, "before_cursor_execute", record)

    with store.database.connect() as connection:
        selects = [asked for asked in statements if asked[0].startswith("SELECT")]
        assert max(len(connection.exec_driver_sql(*asked).all()) for asked in selects) <= 2
    assert index == store.versions.index(Index())


@pytest.mark.parametrize("seed", range(3))
def test_an_index_that_follows_changes_equals_one_read_afresh(open_store, tmp_path, seed):
    store, rng, index = open_store(store=str(tmp_path)), random.Random(seed), Index()
    for _ in range(25):
        for _ in range(rng.randint(1, 4)):
            model, version = rng.choice("ab"), rng.randint(1, 12)
            steps = [
                partial(add, store, model, promote=rng.random() < 0.5),
                partial(store.versions.promote, model, version),
                partial(store.versions.delete_version, model, version),
                partial(store.versions.delete_model, model, force=rng.random() < 0.3),
            ]
            with suppress(ConflictError, NotFoundError):
                rng.choices(steps, [3, 4, 6, 1])[0]()
        index = store.versions.index(index)
        assert index == store.versions.index(Index())
