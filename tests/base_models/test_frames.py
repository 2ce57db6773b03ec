"""A classifier that reads a data frame for itself is given the user's own."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from tailwise import InvalidInputError, TailClassifier, evaluate, save

pytestmark = [
    pytest.mark.usefixtures("few_trees"),
    pytest.mark.filterwarnings("ignore::tailwise.NoticeWarning"),
]

# A table reads the first three as one, and the next as missing.
REGIONS = ["east", "East", "east ", "N/A", "west", "north"]


def draw(n, seed, n_regions=6):
    rng = np.random.default_rng(seed)
    region, is_urgent = rng.integers(0, n_regions, n), rng.random(n) < 0.4
    X = pd.DataFrame(
        {
            "amount": rng.pareto(1.5, n),
            "region": np.array(REGIONS)[region],
            "plan": rng.permutation(np.resize([10, 20], n)),  # whose median is neither
            "children": rng.choice(["0", "1", "2", "3+"], n),
            "note": [f"{'urgent' if u else 'plain'} case {i}" for i, u in enumerate(is_urgent)],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D"),
        }
    )
    score = np.log1p(X["amount"]) + 2 * np.sin(2 * region) + 2 * is_urgent + X["plan"] / 10 - 3
    return X, (score + rng.logistic(size=n) > 0).to_numpy().astype(int)


def weekday(days):
    return days.apply(lambda column: column.dt.day_of_week)


def pipeline(*more):
    encoder = OneHotEncoder(), ["region", "plan", "children"]
    columns = make_column_transformer((FunctionTransformer(np.log1p), ["amount"]), encoder, *more)
    return make_pipeline(columns, LogisticRegression(max_iter=1000))


# The rows to predict have a region that the base model knows, and that the fit never meets.
OLD, (X, Y), (ROWS, LABELS) = draw(800, 0), draw(300, 1, n_regions=5), draw(200, 2)
SIMPLE = ["amount", "region", "plan", "children"]
BASE = pipeline((CountVectorizer(), "note"), (FunctionTransformer(weekday), ["day"])).fit(*OLD)


def assert_keeps(model, rows, expected):
    bulk = model.region(rows) == "bulk"
    assert_allclose(model.predict_proba(rows)[bulk], expected[bulk], rtol=0, atol=1e-12)
    assert_allclose(model.predict_plain_proba(rows), expected, rtol=0, atol=1e-12)


@pytest.fixture(scope="module")
def model():
    is_kept = np.arange(len(X)) % 7 > 0
    return TailClassifier(base_model=BASE, miss_cost=3).fit(X[X.columns[::-1]], Y, 1.0 * is_kept)


def test_a_pipeline_gets_its_text_and_dates_as_they_were_sent(model):
    expected = BASE.predict_proba(ROWS)
    assert_keeps(model, ROWS.set_axis([7] * len(ROWS)), expected)
    assert_keeps(pickle.loads(content := pickle.dumps(model)), ROWS, expected)
    assert content.count(b" case ") == 1  # the typical row's, and no other training row's
    records = ROWS.astype({"day": str}).to_dict("records")
    for rows in (records, pl.from_pandas(ROWS), ROWS.set_index("note")):
        assert_keeps(model, rows, expected)


def test_an_evaluation_scores_the_base_model_on_the_frame(model):
    kept = (model.region(ROWS) == "bulk") & (ROWS["plan"] == 10)
    found = evaluate(model, ROWS, LABELS, sample_weight=1.0 * kept)["overall"]["brier"]
    expected = brier_score_loss(LABELS[kept], BASE.predict_proba(ROWS[kept])[:, 1])
    assert found == pytest.approx(expected, abs=1e-4)


def test_reasons_mix_the_cells_of_the_frame(model):
    found, p = model.reasons(rows := ROWS[:8]), model.predict_proba(ROWS[:8])[:, 1]
    assert_allclose(found.reference + found.contributions.sum(axis=1), p, atol=1e-12)
    typical = pd.DataFrame([found.reference_row])
    assert_allclose(found.reference, BASE.predict_proba(typical[X.columns])[0, 1], atol=1e-12)

    # A row that differs from the typical one in a column that only the base model reads.
    other = typical.assign(note="urgent" if "plain" in typical["note"][0] else "plain")[
        rows.columns
    ]
    change = BASE.predict_proba(other)[0, 1] - found.reference[0]
    expected = [change * (name == "note") for name in found.contribution_columns]
    assert abs(change) > 0.1
    assert_allclose(model.reasons(other).contributions[0], expected, atol=1e-12)


def test_what_cannot_work_is_refused(model, tmp_path):
    with pytest.raises(InvalidInputError, match="no column 'note', which the base model needs"):
        model.predict(ROWS.drop(columns="note"))
    with pytest.raises(InvalidInputError, match=r"refuses these rows: .*unknown categories"):
        model.predict(ROWS.assign(region="south"))
    with pytest.raises(InvalidInputError, match="a Pipeline, has no form as arrays"):
        save(model, tmp_path / "model")


class OwnNames(ClassifierMixin, BaseEstimator):
    """As CatBoost does, it names its columns in ``feature_names_`` and takes no floats as codes."""

    def fit(self, X, y):
        self.feature_names_, self.n_features_in_ = [*X.columns], 0  # as after it is loaded
        self.inner_, self.classes_ = pipeline().fit(X, y), np.unique(y)
        return self

    def get_cat_feature_indices(self):
        return [1, 2, 3]

    def predict_proba(self, X):
        assert X.iloc[:, 2].dtype.kind == "i"
        return self.inner_.predict_proba(X.set_axis(self.feature_names_, axis=1))


class Unnamed(TransformerMixin, BaseEstimator):
    """A step that records nothing of its columns."""

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X[SIMPLE]


@pytest.mark.parametrize(
    "base",
    [OwnNames(), make_pipeline(OwnNames()), make_pipeline(Unnamed(), pipeline())],
    ids=["own names", "own names in a pipeline", "no names"],
)
def test_a_model_without_the_usual_names_takes_columns_in_any_order(base):
    expected = base.fit(OLD[0][SIMPLE], OLD[1]).predict_proba(ROWS[SIMPLE])
    model = TailClassifier("angular", base_model=base).fit(X[SIMPLE[::-1]], Y)
    assert_keeps(model, ROWS[sorted(SIMPLE)], expected)


def test_categories_keep_their_type():
    types = {"region": "category", "children": "category"}
    old, new, rows = (each[SIMPLE].astype(types) for each in (OLD[0], X, ROWS))
    base = HistGradientBoostingClassifier(max_iter=10).fit(old, OLD[1])
    model = TailClassifier("angular", base_model=base).fit(new, Y)
    assert_keeps(model, rows, base.predict_proba(rows))
    found = model.reasons(one := rows[:1].astype(object).infer_objects().astype(types))
    assert_allclose(found.reference + found.contributions.sum(), model.predict_proba(one)[:, 1])


@pytest.mark.parametrize("form", [pl.from_pandas, pd.DataFrame.to_numpy])
def test_polars_and_arrays_of_text(form):
    old, new, rows = (form(each[SIMPLE]) for each in (OLD[0], X, ROWS))
    columns = make_column_transformer((OneHotEncoder(), [1, 2, 3]), remainder="passthrough")
    base = make_pipeline(columns, LogisticRegression(max_iter=1000)).fit(old, OLD[1])
    model = TailClassifier("angular", base_model=base).fit(new, Y)
    assert_keeps(model, rows, base.predict_proba(rows))
