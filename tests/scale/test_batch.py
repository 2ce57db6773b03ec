"""Folders scored here and on a Dask cluster, and a fit that uses one."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tailwise.cli import main
from tests.engines import Dask, environment
from tests.serving import COLUMNS, eventually, sample

FIT = ["--target", "label", "--method", "angular", "--k", "cv"]
FIT += ["--extreme", '{"name": "forest", "n_estimators": 10}', "--bulk", "knn"]


def table(n, seed=0):
    X, y = sample(n, seed)
    return pd.DataFrame(X, columns=COLUMNS).assign(label=y, id=[f"{seed}-{i}" for i in range(n)])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    table(400).to_csv(store / "train.csv", index=False)
    with environment({"TAILWISE_STORE": str(store)}):
        run("fit", store / "train.csv", *FIT)
        yield store


@pytest.fixture(scope="module")
def cluster():
    with Dask(2) as running:
        yield running


@pytest.fixture(autouse=True)
def folder(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/year=2020").mkdir(parents=True)


@pytest.fixture(params=["here", "cluster"])
def where(request):
    is_local = request.param == "here"
    return [] if is_local else ["--scheduler", request.getfixturevalue("cluster").address]


def run(*arguments, fails=False):
    result = CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == fails, result.output
    return json.loads(result.stdout)


def listing(folder):
    return sorted(str(p.relative_to(folder)) for p in Path(folder).rglob("*") if p.is_file())


def test_each_file_scores_as_it_would_alone(where):
    table(50, 1).to_csv("in/a.csv", index=False)
    table(60, 2).to_parquet("in/a.parquet")
    table(70, 3).to_csv("in/year=2020/b.csv.gz", index=False)
    table(1).head(0).to_parquet("in/year=2020/empty.parquet")
    for name in ("_SUCCESS", ".a.crc", "_notes.txt"):
        Path("in", name).write_text("no table")
    summary = run("score", "in", "out", "--keep", "id", *where)
    assert (summary["n_rows"], summary["n_files"]) == (180, 4)
    assert [text.split()[:3] for text in summary["warnings"]] == [
        ["Left", "out", "_notes.txt,"],
        ["year=2020/empty.parquet:", "The", "file"],
        ["Values", "are", "past"],
    ]
    names = {"a.csv": "a.csv.parquet", "a.parquet": "a.parquet.parquet"}
    names["year=2020/b.csv.gz"] = "year=2020/b.parquet"
    assert listing("out") == [*names.values(), "year=2020/empty.parquet"]
    for source, scores in names.items():
        run("score", f"in/{source}", "alone.parquet", "--keep", "id")
        assert pd.read_parquet(f"out/{scores}").equals(pd.read_parquet("alone.parquet"))
    assert len(pd.read_parquet("out/year=2020")) == 70


def test_a_bad_file_is_named_and_nothing_is_written(where):
    table(50).to_parquet("in/good.parquet")
    Path("in/bad.csv").write_text("a,b,c\n1,2,3\n1,two,3\n")
    error = run("score", "in", "out", *where, fails=True)["error"]
    assert "bad.csv: " in error
    assert "'two'" in error
    assert [path.name for path in Path().iterdir()] == ["in"]


def test_an_output_that_would_do_harm_is_refused():
    assert run("score", "in", "out", fails=True)["code"] == "no_rows"
    table(5).to_parquet("in/a.parquet")
    run("score", "in", "out")
    for output in ("out", "in", "in/scores", "scores.csv", "no/such"):
        assert run("score", "in", output, fails=True)["code"] == "unwritable_file"
    assert listing(".") == ["in/a.parquet", "out/a.parquet"]


def test_quantiles_and_levels_are_scored_on_the_cluster(cluster):
    table(200).to_csv("train.csv", index=False)
    fit = ["--task", "regression", "--target", "a", "--model", "size"]
    run("fit", "train.csv", *fit, "--scheduler", cluster.address)
    table(50, 1).to_parquet("in/a.parquet")
    asked = ["--model", "size", "--quantiles", "0.99999", "--levels", "20"]
    summary = run("score", "in", "out", *asked, "--scheduler", cluster.address)
    assert "far rarer" in summary["warnings"][0]
    run("score", "in/a.parquet", "here.parquet", *asked)
    found = pd.read_parquet("out")
    assert list(found)[-2:] == ["quantile_0.99999", "exceedance_20"]
    pd.testing.assert_frame_equal(found, pd.read_parquet("here.parquet"))


def test_each_worker_gets_one_copy_of_what_is_common(cluster):
    from tailwise.usecases.workers._cluster import open_cluster

    def is_first_use(seen, item):
        seen.append(item)
        return len(seen) == 1

    with (
        open_cluster(cluster.address) as opened,
        opened.mapping(is_first_use, [], range(20)) as results,
    ):
        assert sum(results) in (1, 2)


def test_a_fit_on_the_cluster_equals_one_here(cluster, store):
    with cluster.client() as client:
        count = lambda dask_worker: dask_worker.state.executed_count  # noqa: E731
        before = sum(client.run(count).values())
        run("fit", store / "train.csv", *FIT, "--model", "far", "--scheduler", cluster.address)
        assert sum(client.run(count).values()) > before
    for model in ("default", "far"):
        run("score", store / "train.csv", f"{model}.csv", "--model", model)
    assert Path("far.csv").read_text() == Path("default.csv").read_text()


def test_a_worker_may_die_and_another_join(cluster):
    for seed in range(6):
        table(20_000, seed).to_parquet(f"in/{seed}.parquet")
    with ThreadPoolExecutor(1) as pool:
        scoring = pool.submit(run, "score", "in", "out", "--scheduler", cluster.address)
        eventually(lambda: any(Path().glob(".tailwise-*/*/.tailwise-*")) or scoring.done())
        for worker in cluster.workers:
            worker.kill()
        assert not scoring.done()
        cluster.add_worker()
        assert scoring.result()["n_rows"] == 120_000
    run("score", "in", "here")
    assert listing("out") == listing("here")
    np.testing.assert_array_equal(pd.read_parquet("out"), pd.read_parquet("here"))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "tailwise.usecases.workers._cluster", raising=False)
    error = run("score", "in", "out", "--scheduler", "inproc://none", fails=True)["error"]
    assert "`dask` extra" in error
