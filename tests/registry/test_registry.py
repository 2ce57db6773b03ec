"""Versions, jobs, migrations and copies, the same on both kinds of store."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from click.testing import CliRunner

from tailwise.cli import main
from tailwise.contract.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    UnavailableError,
)
from tailwise.registry import Database, copy_registry
from tailwise.registry._tables import TRAFFIC, loose_files, metadata
from tailwise.system.progress import ignore_progress
from tests.engines import PASSWORD, environment, s3_environment
from tests.serving import free_port

EVIDENCE = {"verdict": "é\x00", "findings": [{"topic": "t", "outcome": "o", "text": "é\x00"}]}
CARD = {"method": "angular", "n_rows": 9, "k": 3, "evidence": EVIDENCE}
CARD |= {"task": "binary", "positive": 1, "options": {"target": "é\x00"}}
MIGRATE_ON_CUE = """
import sys, alembic.command
from tailwise.registry import Database
print("ready", flush=True)
sys.stdin.read()
print(Database(sys.argv[1]).change_count())
"""


def add(store, model="m", content=b"model", promote=True, **more):
    return store.versions.add(model, content, CARD, promote=promote, **more)


def submit(store, key=None, fingerprint="f", max_open=9):
    table, options = io.BytesIO(b"table"), {"model": "m"}
    return store.queue.submit(table, options, key=key, fingerprint=fingerprint, max_open=max_open)


def files_of(store):
    if (place := store.settings.store).startswith("s3://"):
        found = store.files._fs.find(place, detail=True)
        return [name for name, about in found.items() if about["size"]]  # a folder has none
    return list(Path(place).glob("*/*"))


def test_a_number_is_never_used_again(store):
    assert [add(store), add(store, promote=False)] == [1, 2]
    with pytest.raises(ConflictError, match="is live"):
        store.versions.delete_version("m", 1)
    store.versions.delete_version("m", 2)
    store.versions.delete_model("m", force=True)
    assert files_of(store) == []
    assert add(store) == 3
    assert store.versions.card("m", None).items() >= CARD.items()
    with pytest.raises(NotFoundError, match="it has 3"):
        store.versions.promote("m", 2**40)


def test_writers_at_once_get_their_own_numbers(place, open_store):
    stores = [open_store(**place), open_store(**place)]
    with ThreadPoolExecutor(4) as pool:
        numbers = list(pool.map(lambda n: add(stores[n % 2], content=b"%d" % n), range(12)))
    assert sorted(numbers) == list(range(1, 13))
    assert [stores[0].models.download("m", v) for v in numbers] == [b"%d" % n for n in range(12)]


def test_a_file_comes_back_whole_or_is_called_damaged(store):
    add(store, content=(content := bytes(range(251)) * 50_000))  # three parts on S3
    assert store.models.download("m") == content
    file = store.versions.find("m", 1).file
    for damage in (partial(store.files.put, source=io.BytesIO(b"other")), store.files.delete):
        damage(file)
        with pytest.raises(ConflictError, match="damaged or missing"):
            store.models.download("m")


@pytest.mark.parametrize(
    ("code", "raised"), [("AccessDenied", ConflictError), ("InternalError", UnavailableError)]
)
def test_one_object_that_fails_is_no_outage_of_its_bucket(shared, open_store, code, raised):
    from botocore.exceptions import ClientError
    from s3fs.errors import translate_boto_error

    def refuse(*_, **__):
        raise translate_boto_error(ClientError({"Error": {"Code": code}}, "GetObject"))

    add(store := open_store(**shared))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store.files._fs, "open", refuse)
        with pytest.raises(raised, match=code):
            store.models.download("m")
    assert add(store) == 2


def test_a_fit_outside_the_queue_does_not_bring_a_model_back(store):
    add(store)
    assert add(store, must_exist=True) == 2
    store.models.delete("m", force=True)
    with pytest.raises(ConflictError, match="was deleted"):
        add(store, must_exist=True)
    assert files_of(store) == []


def test_a_job_taken_over_gives_one_version(store):
    job = submit(store)
    with ThreadPoolExecutor(4) as pool:
        [first] = filter(None, pool.map(store.queue.claim, [60] * 4))
    second = store.queue.claim(lease=0)
    assert not store.queue.beat(first, 0.5, "fitting")
    with pytest.raises(ConflictError, match="taken over"):
        add(store, also=partial(store.queue.finish, first))
    store.queue.fail(first, ConflictError("too late"))
    store.queue.read_table(second, table := io.BytesIO(b"an earlier try"))
    assert table.getvalue() == b"table"
    assert add(store, also=partial(store.queue.finish, second)) == 1
    store.queue.tidy(second)
    assert (store.jobs.get(job)["version"], len(files_of(store))) == (1, 1)


def test_a_job_that_keeps_killing_its_runner_fails(store):
    job = submit(store)
    assert [bool(store.queue.claim(lease=0)) for _ in range(4)] == [True, True, True, False]
    assert (store.jobs.get(job)["code"], files_of(store)) == ("interrupted", [])


def test_a_key_gives_one_job(store):
    with ThreadPoolExecutor(4) as pool:
        [job] = set(pool.map(partial(submit, store), ["key"] * 4))
    with pytest.raises(ConflictError, match="different table"):
        submit(store, "key", "another")
    with pytest.raises(UnavailableError, match="already waiting"):
        submit(store, max_open=1)
    with pytest.raises(NotFoundError):
        store.jobs.get("a\x00")
    assert len(files_of(store)) == 1
    store.jobs.cancel(job)
    assert files_of(store) == []


def test_a_sweep_takes_only_what_a_kill_left(store):
    add(store)
    store.files.put("versions/a-stranger", io.BytesIO(b"of another registry"))
    with pytest.raises(SystemExit):
        add(store, also=lambda *_: sys.exit())
    store.ledger.sweep()
    assert len(files_of(store)) == 3
    store.ledger.sweep(older_than=0)
    assert (len(files_of(store)), store.models.download("m")) == (2, b"model")


def test_replicas_migrate_together_to_the_declared_tables(place, tmp_path):
    url = place["database_url"] or f"sqlite:///{tmp_path}/registry.db"
    command, pipe = [sys.executable, "-c", MIGRATE_ON_CUE, url], subprocess.PIPE
    replicas = [subprocess.Popen(command, stdin=pipe, stdout=pipe) for _ in range(3)]
    for replica in replicas:
        replica.stdout.readline()
    for replica in replicas:
        replica.stdin.close()
    assert [replica.stdout.read().strip() for replica in replicas] == [b"0"] * 3
    assert [replica.wait() for replica in replicas] == [0] * 3
    database = Database(url)
    with database.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "tailwise_version"})
        assert compare_metadata(context, metadata) == []
    database.close()


@pytest.mark.parametrize("table", ["tailwise_version", "alembic_version"])
def test_an_older_registry_is_upgraded_and_a_newer_refused(store, place, open_store, table):
    add(store)
    with store.database.connect() as connection:
        if table == "alembic_version":  # as the first release has it
            connection.execute(sa.text(f"ALTER TABLE tailwise_version RENAME TO {table}"))
        for later in (loose_files, *TRAFFIC):
            later.drop(connection)
        if connection.dialect.name == "sqlite":  # whose older releases cannot drop a column
            connection.exec_driver_sql(
                "CREATE TABLE old AS SELECT name, live, last_version FROM models"
            )
            connection.exec_driver_sql("DROP TABLE models")
            connection.exec_driver_sql("ALTER TABLE old RENAME TO models")
        else:
            connection.exec_driver_sql("ALTER TABLE models DROP shadow, DROP deleted_at")
        connection.execute(sa.text(f"UPDATE {table} SET version_num = '0001'"))
    assert add(open_store(**place)) == 2
    with store.database.connect() as connection:
        connection.execute(sa.text(f"UPDATE {table} SET version_num = '9999'"))
    with pytest.raises(ConflictError, match="upgrade tailwise"):
        open_store(**place)


@pytest.fixture
def old(open_store, tmp_path):
    old = open_store(store=str(tmp_path / "old"), database_url=None)
    for model in ("m", "m", "m", "Z", "gone"):
        add(old, model, model.encode())
    old.versions.promote("m", 1)
    old.versions.delete_version("m", 3)
    old.versions.delete_model("gone", force=True)
    old.jobs.cancel(submit(old))
    submit(old, "key")
    return old


def copy(old, new, report=ignore_progress):
    return copy_registry((old.database, old.files), (new.database, new.files), report)


def test_a_copy_is_whole_after_an_interruption(old, store, place):
    with pytest.raises(SystemExit):
        copy(old, store, lambda share, _: share >= 0.5 and sys.exit())
    assert store.models.list() == []
    assert copy(old, store) == {"n_models": 2, "n_versions": 3, "n_jobs": 2, "n_files_sent": 2}

    command = ["copy-store", old.settings.store, "--store", place["store"]]
    run = partial(CliRunner().invoke, main, command)
    settings = {"TAILWISE_DATABASE_URL": place["database_url"]}
    assert "versions: 3" in run(env=settings).output
    assert (store.models.list(), store.jobs.list()) == (old.models.list(), old.jobs.list())
    claim = store.queue.claim(60)
    assert submit(store, "key") == claim.id
    store.queue.read_table(claim, table := io.BytesIO())
    assert (table.getvalue(), store.models.download("Z")) == (b"table", b"Z")
    assert (add(store), add(store, "gone")) == (4, 2)
    assert "of its own" in run(env=settings).output


def test_a_copy_refuses_a_source_that_changes_or_is_damaged(old, store):
    with pytest.raises(ConflictError, match="source changed"):
        copy(old, store, lambda *_: old.versions.promote("m", 2))
    old.files.put(old.versions.find("Z", 1).file, io.BytesIO(b"rot"))
    with pytest.raises(ConflictError, match=r"versions/Z-.* is damaged"):
        copy(old, store)
    assert store.models.list() == []


@pytest.mark.parametrize(
    ("store", "url", "absent", "cure"),
    [
        ("s3://bucket", None, None, "set TAILWISE_DATABASE_URL"),
        (f"s3://key:{PASSWORD}@127.0.0.1", "sqlite://", None, "AWS_"),
        ("s3://bucket", "sqlite://", "s3fs", "`s3` extra"),
        ("store", f"postgresql://u:{PASSWORD}@127.0.0.1:PORT/d", "psycopg", "`postgres` extra"),
        ("store", f"postgresql://u:a@{PASSWORD}@127.0.0.1:PORT/d", "psycopg", "%40"),
        ("store", f"postgresql://u:{PASSWORD}/d", "psycopg", "is not a URL"),
    ],
)
def test_a_bad_setting_is_named_without_its_password(
    open_store, monkeypatch, tmp_path, store, url, absent, cure
):
    monkeypatch.chdir(tmp_path)
    for module in ("_s3", "_postgres"):
        monkeypatch.delitem(sys.modules, f"tailwise.registry.{module}", raising=False)
    if absent:
        monkeypatch.setitem(sys.modules, absent, None)
    port = free_port()
    with environment(s3_environment(port)), pytest.raises(InvalidInputError, match=cure) as caught:
        open_store(store=store, database_url=url and url.replace("PORT", str(port)))
    assert PASSWORD not in str(caught.value)


def test_wrong_credentials_and_buckets_are_named(shared, open_store):
    with pytest.raises(InvalidInputError, match="does not exist"):
        open_store(**shared | {"store": "s3://no-such-bucket"})
    with pytest.raises(UnavailableError, match="authentication failed") as caught:
        open_store(**shared | {"database_url": shared["database_url"].replace("@", "2@")})
    assert PASSWORD not in str(caught.value)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        with pytest.raises(UnavailableError, match="SignatureDoesNotMatch"):
            open_store(**shared)
