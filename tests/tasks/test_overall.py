import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter
from scipy.special import expit
from sklearn import metrics
from sklearn.calibration import calibration_curve

from tailwise.contract.overall import Overall
from tailwise.fitting import Sample
from tailwise.tasks.classification._figures import binary_overall as overall

pytestmark = pytest.mark.filterwarnings("error")


def draw(seed, n=600, shift=-1.5, decimals=2):
    """Labels, true probabilities with ties, and weights."""
    rng = np.random.default_rng(seed)
    probability = expit(rng.normal(shift, 1.5, n)).round(decimals)
    return rng.random(n) < probability, probability, rng.exponential(size=n)


def by_scikit_learn(y, probability, weights=None, cutoff=0.3):
    given, alarm = {"sample_weight": weights}, probability > cutoff
    brier = metrics.brier_score_loss(y, probability, **given)
    return {
        "brier": brier,
        "skill": 1 - brier / metrics.brier_score_loss(y, np.full(len(y), 0.2), **given),
        "roc_auc": metrics.roc_auc_score(y, probability, **given),
        "average_precision": metrics.average_precision_score(y, probability, **given),
        "precision": metrics.precision_score(y, alarm, **given),
        "recall": metrics.recall_score(y, alarm, **given),
        "false_alarm_rate": 1 - metrics.recall_score(y, alarm, pos_label=0, **given),
    }


@pytest.mark.parametrize("seed", range(6))
def test_each_figure_is_scikit_learns(seed):
    y, probability, weights = draw(seed)
    weights = weights if seed % 2 else None
    found = overall(y, probability, Sample.of(len(y), weights), 0.3, 0.2)
    assert Overall(**json.loads(json.dumps(found, allow_nan=False))).to_dict() == found
    assert found.keys() == Overall.model_fields.keys()
    for name, value in by_scikit_learn(y, probability, weights).items():
        assert found[name] == pytest.approx(value), name
        assert found[f"{name}_interval"][0] < value < found[f"{name}_interval"][1]
    assert found["base_rate"] == pytest.approx(np.average(y, weights=weights))


def test_each_cutoff_has_its_confusion_matrix():
    y, probability, _ = draw(0)
    found = overall(y, probability, Sample.of(len(y)), 0.333, None)
    curve = found["cutoffs"]
    for i in [*range(0, len(curve["cutoff"]), 9), own := curve["cutoff"].index(0.333)]:
        matrix = metrics.confusion_matrix(y, probability > curve["cutoff"][i])
        (quiet, false_alarms), (misses, hits) = matrix
        assert (curve["misses"][i], curve["false_alarms"][i]) == (misses, false_alarms)
        assert curve["recall"][i] == pytest.approx(hits / y.sum(), rel=1e-5)
        assert curve["false_alarm_rate"][i] == pytest.approx(1 - quiet / (~y).sum(), rel=1e-5)
        alarms = hits + false_alarms
        assert curve["precision"][i] == (pytest.approx(hits / alarms, rel=1e-5) if alarms else None)
    for name in ("misses", "false_alarms"):
        assert found[name] == curve[name][own]


def test_calibration_is_scikit_learns_between_its_finer_ends():
    y, probability, _ = draw(0, decimals=9)
    probability = probability.clip(0.031, 0.969)
    bins = overall(y, probability, Sample.of(len(y)), 0.5, None)["calibration"]
    assert_allclose(
        [bins["rate"], bins["probability"]], calibration_curve(y, probability, n_bins=10)
    )
    first = stats.binomtest(round(bins["rate"][0] * bins["n"][0]), bins["n"][0])
    assert_allclose(bins["rate_interval"][0], first.proportion_ci(method="wilson"))


def test_intervals_are_as_wide_as_the_bootstraps():
    y, probability, _ = draw(1, 1500, decimals=9)
    found = overall(y, probability, Sample.of(len(y)), 0.3, 0.2)
    draws = np.random.default_rng(0).integers(len(y), size=(150, len(y)))
    samples = [by_scikit_learn(y[rows], probability[rows]) for rows in draws]
    for name in samples[0]:
        low, high = found[f"{name}_interval"]
        spread = np.std([sample[name] for sample in samples])
        assert (high - low) / (2 * 1.96) == pytest.approx(spread, rel=0.2), name


@pytest.mark.parametrize("kind", ["groups", "ordered"])
def test_intervals_cover_dependent_rows_only_if_told(kind):
    def rows(seed, n):
        rng = np.random.default_rng(seed)
        if kind == "groups":
            score, noise = rng.normal(size=(2, n // 10)).repeat(10, axis=1)
        else:
            score, noise = lfilter([0.436], [1, -0.9], rng.normal(size=(2, n)))
        return score + noise > 1, stats.norm.cdf(score - 1)

    true, covered = by_scikit_learn(*rows(0, 400_000)), np.zeros((2, 7))
    told = Sample.of(4000, None, np.arange(4000) // 10 if kind == "groups" else None, True)
    for seed in range(1, 61):
        for i, sample in enumerate((told, Sample.of(4000))):
            found = overall(*rows(seed, 4000), sample, 0.3, 0.2)
            low, high = np.transpose([found[f"{name}_interval"] for name in true])
            covered[i] += (low <= [*true.values()]) & (high >= [*true.values()])
    assert covered[0].min() >= 52
    assert covered[1].max() <= 45


@pytest.mark.parametrize("n_positive", [0, 4, 100])
def test_too_few_of_a_class_give_nulls(n_positive):
    y = np.arange(100) < n_positive
    found = overall(y, np.full(100, 0.1), Sample.of(100), 0.5, 0.1)
    json.dumps(found, allow_nan=False)
    for name in ("skill", "has_skill", "roc_auc", "average_precision", "precision"):
        assert found[name] is None
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(y, np.full(100, 0.1)))
    assert found["recall"] == (0 if n_positive else None)


def test_a_few_rows_all_ranked_well_leave_doubt():
    y = np.arange(200) < 6
    found = overall(y, np.where(y, 0.9, 0.1), Sample.of(200), 0.5, None)
    assert found["roc_auc"] == found["average_precision"] == 1
    assert found["roc_auc_interval"][0] < 0.9
    assert found["average_precision_interval"][0] < 0.8
