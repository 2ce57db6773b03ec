"""Cutoffs, monotone constraints and reasons, on a table as users have it."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from tailwise import InvalidInputError, TooLargeError, load
from tests.serving import QUICK, Server, fit_body, sample

INPUTS = ["debt", "income", "region", "broker", "insured", "day"]


def loans(n=900, seed=0):
    rng, (X, y) = np.random.default_rng(seed), sample(n, seed)
    region = rng.choice(["north", "south", "west"], n, p=[0.3, 0.4, 0.3])
    columns = (
        *(X[:, 0], X[:, 1], region),
        [f"broker {i}" for i in rng.zipf(1.2, n) % 150],
        rng.choice([True, False], n, p=[0.7, 0.3]),
        (np.datetime64("2020-01-01") + rng.integers(999, size=n)).astype(str),
    )
    return pd.DataFrame(dict(zip(INPUTS, columns, strict=True))).assign(
        label=y | (region == "west")
    )


@pytest.fixture(scope="module")
def card(server):
    options = {"monotone": {"debt": 1, "income": -1, "insured": 1}, "false_alarm_rate": 0.1}
    return server.api.fit(loans(), target="label", features=INPUTS, model="loans", **options)


def test_a_category_is_one_column_and_the_typical_row_is_a_real_one(server, card):
    rows = loans(20, seed=1)
    found = server.api.predict(rows, model="loans", reasons=True)
    assert found.contribution_columns == INPUTS
    assert_allclose(np.sum(found.contributions, 1) + found.reference, found.probability, atol=1e-9)
    assert set(card.evidence["importance"]["bulk"]["columns"][:3]) == {"debt", "income", "region"}

    typical = found.reference_row
    assert [typical[name] for name in INPUTS[2:5]] == ["south", "broker 1", True]
    assert typical["debt"] == pytest.approx(loans().debt.median(), rel=0.01)
    answers = server.predict("loans", [typical, typical | {"region": "west"}], reasons=True)
    assert answers["probability"][0] == pytest.approx(found.reference[0])
    assert_allclose(answers["contributions"][1], np.eye(6)[2] * np.diff(answers["probability"]))


def test_every_door_gives_the_same_reasons(server, card, tmp_path):
    rows = loans(5, seed=1)[INPUTS]
    expected = server.api.predict(rows, model="loans", reasons=True)
    names = [f"contributions_{name}" for name in INPUTS]
    assert expected.to_frame()[names].to_numpy().tolist() == expected.contributions

    for kind, read in (
        ("csv", pd.read_csv),
        ("arrow", lambda f: pa.ipc.open_stream(f).read_pandas()),
    ):
        url = f"/predict?model=loans&reasons=true&format={kind}"
        reply = server.http.post(url, content=rows.to_csv(index=False))
        assert_allclose(read(io.BytesIO(reply.content))[names], expected.contributions, atol=1e-12)

    data = rows.astype(str).to_numpy().tolist()
    inputs = [{"name": "rows", "shape": [5, 6], "datatype": "BYTES", "data": data}]
    for asked in ({"outputs": [{"name": "contributions"}]}, {"parameters": {"reasons": True}}):
        reply = server.http.post("/v2/models/loans/infer", json={"inputs": inputs} | asked).json()
        tensor = {output["name"]: output for output in reply["outputs"]}["contributions"]
        assert np.reshape(tensor["data"], tensor["shape"]).tolist() == expected.contributions

    server.api.models.download("loans", path=tmp_path / "model")
    assert load(tmp_path / "model").reasons(rows).contributions.tolist() == expected.contributions


def test_a_larger_debt_never_lowers_the_risk(server, card):
    rows, debts = loans(30, seed=1), np.geomspace(0.1, 1e12, 200)
    paths = rows.loc[rows.index.repeat(200)].assign(debt=np.tile(debts, 30))
    answers = np.reshape(server.api.predict(paths, model="loans").probability, (30, 200))
    assert np.diff(answers).min() >= -1e-12
    assert np.ptp(answers, axis=1).max() > 0.5


def test_the_chosen_cutoff_decides_and_like_reuses_its_rule(server, card):
    found = server.api.predict(loans(200, seed=1), model="loans")
    assert found.prediction == [int(p > card.cutoff) for p in found.probability]
    assert card.cutoff == card.evidence["overall"]["cutoff"] != 0.5

    def refit(**options):
        return server.api.fit(loans(99, seed=2), model="loans", like=1, promote=False, **options)

    assert refit().options == card.options
    assert {"false_alarm_rate", "miss_cost"} & refit(miss_cost=3).options.keys() == {"miss_cost"}
    assert refit(cutoff=0.5).cutoff == 0.5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cutoff": 0.5, "miss_cost": 2}, "only one"),
        ({"false_alarm_rate": 0.1, "miss_cost": 2}, "only one"),
        ({"false_alarm_rate": 1.5}, "false_alarm_rate=1.5"),
        ({"miss_cost": 0}, "miss_cost=0"),
        ({"monotone": {"depth": 1}}, "depth"),
        ({"monotone": {"debt": 2}}, "monotone"),
        ({"monotone": {"region": 1}}, "a category has no order"),
        ({"monotone": {"label": 1}}, "not a feature"),
        ({"monotone": {"debt": 1}, "ignore": ["debt"]}, "not a feature"),
        ({"monotone": {"debt": 1}, **QUICK}, 'needs method="auto"'),
    ],
)
def test_bad_options_are_named(server, name, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        server.api.fit(loans(99), target="label", model=name, **options)


def test_a_request_for_too_many_reasons_is_refused(tmp_path):
    with Server(tmp_path, max_contributions=30) as server:
        server.http.post("/fit", json=fit_body("default")).raise_for_status()
        assert len(server.api.predict(np.ones((10, 3)), reasons=True).contributions) == 10
        with pytest.raises(TooLargeError, match="at most 10 rows"):
            server.api.predict(np.ones((11, 3)), reasons=True)
