import re

import numpy as np
import pytest
from sklearn import metrics

from tailwise import InvalidInputError, TailClassifier, evaluate, load, save, simulate_logistic
from tailwise.fitting import Sample
from tailwise.tasks.classification import _verdict
from tests.serving import QUICK

X, y = simulate_logistic(1500)
NEW, LABELS = simulate_logistic(3000, seed=1)
pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("full_size")]


@pytest.fixture(scope="module")
def model():
    return TailClassifier().fit(X, y)


@pytest.fixture(scope="module")
def weak():
    return TailClassifier(**QUICK).fit(X[:150], y[:150])


def test_the_verdict_goes_from_skill_to_the_forest_to_the_tail_to_what_next(model):
    findings = model.evidence_["findings"]
    assert [(each["topic"], each["outcome"]) for each in findings] == [
        ("skill", "gain"),
        ("forest", "gain"),
        ("extrapolation", "gain"),
        ("extreme_model", "gain"),
        ("advice", "use"),
    ]
    assert re.split(r"(?<=\.) ", model.evidence_["verdict"]) == [each["text"] for each in findings]


@pytest.mark.parametrize(("is_auto", "advised"), [(True, False), (False, True)])
def test_only_another_method_is_advised_to_try_auto(is_auto, advised, model):
    evidence = model.evidence_ | {"outcome": "loss"}
    advice = _verdict.fit_findings(evidence, evidence["findings"][-2], is_auto)[-1]
    assert (advice["outcome"], '"auto"' in advice["text"]) == ("try_options", advised)


def test_the_cards_figures_hold_on_new_rows(model):
    said, found = model.evidence_["overall"], evaluate(model, NEW, LABELS)["overall"]
    assert (said["n"], said["base_rate"]) == (len(y), y.mean())
    for name in ("brier", "skill", "roc_auc", "average_precision", "precision", "recall"):
        assert said[f"{name}_interval"][0] < found[name] < said[f"{name}_interval"][1]


@pytest.mark.parametrize("options", [{}, {"ordered": True}, QUICK], ids=str)
def test_coin_flips_have_no_skill_and_hear_that_first(options, few_trees):
    for seed in range(3):
        flips = np.random.default_rng(seed).random(600) < 0.4
        evidence = TailClassifier(**options).fit(X[:600], flips).evidence_
        assert evidence["verdict"].startswith("The model shows no skill")
        assert evidence["findings"][-1]["outcome"] == "add_columns"
        assert evidence["outcome"] != "gain"


def test_two_groups_are_too_few_to_call_a_good_model_useless(few_trees):
    noisy = np.where(np.arange(1500) < 150, 1 - y, y)
    evidence = TailClassifier().fit(X, noisy, groups=np.arange(1500) // 750).evidence_
    assert evidence["overall"]["skill"] > 0.2
    assert evidence["overall"]["has_skill"] is None
    assert evidence["verdict"].startswith("The model has too few held-out rows to tell")


def test_a_rare_class_is_pointed_to_the_cutoff():
    rare = np.random.default_rng(0).random(len(NEW)) < 0.3 * NEW[:, 0] / (NEW[:, 0] + 9)
    assert "miss_cost or false_alarm_rate" in TailClassifier().fit(NEW, rare).evidence_["verdict"]


def judged(ours, plain, n=20_000):
    """Each model gives the right class this probability."""
    labels = np.arange(n) % 2 == 0
    answers = (np.where(labels, right, 1 - right) for right in (ours, plain))
    return _verdict.judge_tail(labels, *answers, 0.5, Sample.of(n))["outcome"]


def test_a_sure_but_tiny_difference_is_neither_a_gain_nor_a_loss():
    assert (judged(0.7, 0.701), judged(0.701, 0.7)) == ("no_gain", "no_gain")
    assert (judged(0.7, 0.72), judged(0.72, 0.7)) == ("loss", "gain")
    assert judged(0.99, 0.999) == "no_gain"


def test_beating_a_plain_model_is_no_help_without_beating_the_base_rate():
    assert judged(0.491, 0.4) == "no_gain"


def test_evaluate_agrees_with_scikit_learn_and_with_the_saved_file(model, tmp_path):
    weights = np.random.default_rng(0).integers(3, size=len(LABELS))
    found = evaluate(model, NEW, LABELS, sample_weight=weights)
    probability, far = model.predict_proba(NEW)[:, 1], model.region(NEW) == "extreme"
    brier, constant, tail = (
        metrics.brier_score_loss(LABELS, p, sample_weight=w)
        for p, w in (
            (probability, weights),
            ([y.mean()] * 3000, weights),
            (probability, weights * far),
        )
    )
    assert found["overall"]["skill"] == pytest.approx(1 - brier / constant)
    assert found["regions"]["extreme"]["brier"] == pytest.approx(tail)
    assert found["n_rows"] == np.count_nonzero(weights)
    assert [each["code"] for each in found["notices"]] == ["zero_weights", "past_training_range"]
    save(model, tmp_path / "model")
    again = evaluate(load(tmp_path / "model"), NEW, LABELS, sample_weight=weights)
    assert again["verdict"] == found["verdict"]


def test_the_better_model_wins_from_either_side(model, weak):
    ours, theirs = (evaluate(a, NEW, LABELS, against=b) for a, b in ((model, weak), (weak, model)))
    assert (ours["against"]["better"], theirs["against"]["better"]) == (1, 2)
    assert ours["verdict"].startswith("Version 1 is better than version 2")
    for rows in ("all", "extreme"):
        first, second = (found["against"]["paired"][rows] for found in (ours, theirs))
        assert (first["n"], first["gain"]) == (second["n"], pytest.approx(-second["gain"]))
    same = evaluate(model, NEW, LABELS, against=model)
    assert same["against"]["better"] is None
    assert same["verdict"].startswith("Neither")


def test_training_rows_are_noticed_in_any_order_and_in_part(model):
    def is_noticed(rows, labels):
        return any("training table" in text for text in evaluate(model, rows, labels)["warnings"])

    assert is_noticed(X[::-1], y[::-1])
    assert is_noticed(X[:100], y[:100])
    assert is_noticed(np.r_[X, NEW[:500]], np.r_[y, LABELS[:500]])
    assert not is_noticed(NEW[:1500], LABELS[:1500])


def test_new_rows_of_the_same_few_values_are_not_taken_for_training_rows():
    model = TailClassifier(**QUICK).fit(X.round().clip(0, 9), y)
    found = evaluate(model, NEW[:1500].round().clip(0, 9), LABELS[:1500])
    assert not any("training table" in text for text in found["warnings"])


def test_a_changed_base_rate_is_noticed(weak):
    rows = (LABELS == 0) | (np.arange(3000) < 300)
    assert "far from the observed" in evaluate(weak, NEW[rows], LABELS[rows])["warnings"][-1]


def test_one_class_gives_nulls_and_a_warning(model):
    found = evaluate(model, NEW[LABELS == 1], LABELS[LABELS == 1])
    assert found["overall"]["roc_auc"] is None
    assert "The rarer class has 0" in " ".join(found["warnings"])
    assert found["verdict"].startswith("The model has too few rows to tell")


def test_what_cannot_be_evaluated_is_named(model):
    other = TailClassifier(**QUICK, positive=0).fit(X[:99], y[:99])
    for arguments, options, cause in (
        ((object(), NEW, LABELS), {}, "takes a TailClassifier"),
        ((model, NEW, LABELS[1:]), {}, "one target for each row"),
        ((model, NEW, LABELS + 1), {}, "not one of the model's classes"),
        ((model, NEW, LABELS), {"sample_weight": -np.ones(3000)}, "weight"),
        ((model, NEW, LABELS), {"against": other}, "tells 1 from 0, but version 2 tells 0 from 1"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            evaluate(*arguments, **options)
