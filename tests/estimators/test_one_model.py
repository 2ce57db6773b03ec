"""An estimator, its file and the server give the same numbers and notices for the same frame."""

import numpy as np
import pandas as pd
import pytest

from tailwise import TailClassifier, TailDetector, TailRegressor, evaluate, load, save
from tests.estimators.frames import LIBRARIES, mixed_frame, with_notices


def labelled(amount, *classes):
    labels = np.array(classes)[np.digitize(amount, [700, 350][: len(classes) - 1][::-1])]
    return pd.Series(labels, name=amount.name)


# The estimator, any classes, and a method with the field of the reply that it gives.
TASKS = {
    "binary": (TailClassifier, ("usual", "large"), "predict_proba", "probability"),
    "multiclass": (TailClassifier, ("low", "middle", "high"), "predict_proba", "probabilities"),
    "regression": (TailRegressor, (), "predict_quantiles", "quantile_values"),
    "anomaly": (TailDetector, (0, 1), "p_value", "p_value"),
}


def assert_alike(found, expected, where=""):
    """Equal, but for the rounding of a model file."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), where
        for key in expected:
            assert_alike(found[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair, where)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-5), where
    else:
        assert found == expected, where


@pytest.mark.parametrize(("seed", "library"), enumerate(LIBRARIES))
@pytest.mark.parametrize("task", TASKS)
def test_every_path_gives_the_same_answers(task, seed, library, server, name, tmp_path):
    kind, classes, method, field = TASKS[task]
    seed += 3 * [*TASKS].index(task)
    (X, y), (new, new_y) = mixed_frame(seed, 400), mixed_frame(seed + 100, 200, is_new=True)
    y, new_y = (labelled(each, *classes) if classes else each for each in (y, new_y))
    as_frame, target = LIBRARIES[library], {} if task == "anomaly" else {"outcome": y}

    estimator = kind().fit(as_frame(X), y)
    save(estimator, tmp_path / "model")
    loaded = load(tmp_path / "model")
    options = {"target": "outcome"} if target else {}
    card = server.api.fit(as_frame(X.assign(**target)), model=name, task=task, **options).to_dict()

    assert {"column_left_out", "missing_codes"} <= {each["code"] for each in card["notices"]}
    assert estimator.notices_ == loaded.card["notices"] == card["notices"]
    assert estimator.warnings_ == card["warnings"] == [each["text"] for each in card["notices"]]
    assert estimator.inferred_ == card["inferred"]
    assert loaded.card["fingerprint"] == card["fingerprint"]
    assert_alike(estimator.evidence_, card["evidence"])

    reply = server.api.predict(as_frame(new), model=name)
    unusual = {"unseen_categories", "past_training_range", "missing_values"}
    assert unusual <= {each["code"] for each in reply.notices}
    judged = server.api.evaluate(as_frame(new.assign(outcome=new_y)), model=name, target="outcome")
    for model in (estimator, loaded):
        found, notices = with_notices(getattr(model, method), as_frame(new))
        if task == "binary":
            found = found[:, model.classes_.tolist().index(reply.positive)]
        np.testing.assert_allclose(found, reply[field], rtol=1e-5, atol=1e-6)
        assert notices == reply.notices
        if task != "regression":
            predicted, _ = with_notices(model.predict, as_frame(new))
            assert (
                predicted == -1 if task == "anomaly" else predicted
            ).tolist() == reply.prediction
        assert_alike({"model": name} | evaluate(model, as_frame(new), new_y), judged.to_dict())

    for part in (card["evidence"], judged):
        texts = [each["text"] for each in part["findings"]]
        assert part["verdict"] == " ".join(texts)
        for text in texts:
            assert text.startswith("The "), text
            assert ". " not in text
            assert len(text) < 220, text
