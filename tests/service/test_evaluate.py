import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from tailwise import InvalidInputError
from tests.serving import COLUMNS, QUICK, sample

X, Y = sample(2000, seed=2)
LABELLED = {"columns": COLUMNS, "rows": X.tolist(), "labels": Y.tolist()}


def post(server, path, **body):
    return server.http.post(path, json=body).json()


def table(n=400, seed=0):
    X, y = sample(n, seed)
    exposure = np.random.default_rng(seed).integers(4, size=n)
    return pd.DataFrame(X, columns=COLUMNS).assign(label=y, exposure=exposure, policy=range(n))


def width(result):
    low, high = result.overall.brier_interval
    return high - low


def test_evaluate_agrees_with_scoring_the_predictions_by_hand(server):
    result = post(server, "/evaluate", model="sample", **LABELLED)
    reply = {key: np.array(value) for key, value in server.predict("sample", X.tolist()).items()}
    far = reply["region"] == "extreme"

    assert (result["kappa"][0], result["kappa"][-1], result["n"][0]) == (1, 0.3, far.sum())
    assert result["brier"][0] == pytest.approx(brier_score_loss(Y[far], reply["probability"][far]))
    assert result["error"][0] == pytest.approx(np.mean(reply["prediction"][far] != Y[far]))
    bulk = result["regions"]["bulk"]
    assert bulk["misses"] == np.sum(~far & (Y == 1) & (reply["prediction"] == 0))
    assert bulk["brier"] == bulk["plain_brier"]


def test_against_scores_another_version_on_the_same_rows(server, name):
    server.fit(name, k=20)
    server.fit(name, k=100, bulk="knn", cutoff=0.7, promote=False)
    result = post(server, "/evaluate", model=name, version=2, against="live", **LABELLED)
    far = np.array(server.predict(name, X.tolist(), version=2)["region"]) == "extreme"
    live = server.predict(name, X[far].tolist())

    against = result["against"]
    assert (result["version"], against["version"], against["n"]) == (2, 1, result["n"])
    assert against["brier"][0] == pytest.approx(brier_score_loss(Y[far], live["probability"]))
    assert against["error"][0] == pytest.approx(np.mean(live["prediction"] != Y[far]))
    assert against["gain"][0] == pytest.approx(against["brier"][0] - result["brier"][0])

    everywhere = server.predict(name, X.tolist())["probability"]
    assert against["overall"]["roc_auc"] == pytest.approx(roc_auc_score(Y, everywhere))
    assert against["paired"]["all"]["other_brier"] == pytest.approx(brier_score_loss(Y, everywhere))


def test_against_concludes_which_version_is_better(server, name):
    server.fit(name, n=1000)
    server.fit(name, n=20)
    for version, other in ((1, 2), (2, 1)):
        result = server.api.evaluate(X, Y, model=name, version=version, against=other)
        assert result.against.better == 1
        assert "Version 1 is better than version 2" in result.verdict


def test_versions_with_different_positive_classes_are_not_compared(server, name):
    server.fit(name)
    server.fit(name, positive=0)
    assert (
        post(server, "/evaluate", model=name, against=1, **LABELLED)["code"] == "different_classes"
    )


def test_with_no_extreme_rows_the_curve_is_null(server):
    result = post(server, "/evaluate", model="sample", rows=[[1, 1, 1]] * 3, labels=[0, 1, None])
    assert set(result["error"]) == {None}
    assert result["n_rows"] == 2
    assert len(result["warnings"]) == 3  # a row with no label, too few rows, and none extreme


def test_the_fits_weights_count_unless_others_are_given(server, name):
    server.api.fit(table(), target="label", weights="exposure", model=name, **QUICK)
    new = table(seed=1)
    probability = server.api.predict(new, model=name).probability
    for options, weights in (
        ({}, new.exposure),
        ({"weights": "c"}, new.c),
        ({"weights": [*range(400)]}, range(400)),
        ({"weights": ""}, None),
    ):
        expected = brier_score_loss(new.label, probability, sample_weight=weights)
        found = server.api.evaluate(new, model=name, **options)
        assert found.overall.brier == pytest.approx(expected)
    without = server.api.evaluate(new.drop(columns="exposure"), model=name)
    assert without.overall.brier == pytest.approx(expected)
    assert any("lacks the fit's weights column" in text for text in without.warnings)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": "premium"}, "premium"),
        ({"groups": "customer"}, "customer"),
        ({"weights": [1, 2]}, "2 weights for 400 rows"),
        ({"weights": [-1] * 400}, "missing or negative"),
        ({"weights": [0] * 400}, "Every weight is 0"),
    ],
)
def test_bad_weights_and_groups_are_named(server, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        server.api.evaluate(table(seed=1), target="label", model="sample", **options)


def test_copies_of_a_row_count_once_in_groups_or_in_order(server, name):
    server.api.fit(table(), target="label", groups="policy", ignore="exposure", model=name, **QUICK)
    new = table(seed=1)
    copies = new.loc[new.index.repeat(9)]
    once = width(server.api.evaluate(new, model=name))
    assert width(server.api.evaluate(copies, model=name)) == pytest.approx(once)
    alone, ordered = (
        width(server.api.evaluate(copies, model=name, groups="", ordered=is_ordered))
        for is_ordered in (False, True)
    )
    assert (3 * alone, ordered) == (pytest.approx(once, rel=0.01), pytest.approx(once, rel=0.3))


def test_the_training_table_is_noticed_for_either_version(server, name):
    for draw in (5, 6):
        server.fit(name, draw=draw)
    rows, labels = sample(seed=5)
    assert (
        "training table of the model"
        in (server.api.evaluate(rows, labels, model=name, version=1).warnings[0])
    )
    warnings = server.api.evaluate(rows[::-1], labels[::-1], model=name, against=1).warnings
    assert [text for text in warnings if "training table" in text] == warnings[:1]
    assert "training table of version 1" in warnings[0]
