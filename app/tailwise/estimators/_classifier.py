"""The routed classifier: one model for the extreme rows, another for the rest."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import foreign_options
from tailwise.fitting import Learner, Monotone, Tails
from tailwise.system.progress import Progress
from tailwise.tasks import Task

from ._classes import Classifier
from ._methods import require_no_horizon
from ._training import Arguments


class TailClassifier(Classifier):
    """A classifier of 2 to 32 classes that treats the largest rows separately.

    Rows are ranked as by ``RankTransformer``; then radius = ‖V‖ and angle = V / radius. A row is
    extreme when its radius is strictly above the k-th largest training radius. The bulk model
    answers for all other rows. It trains on every row, so it is also the model that
    ``tail_risk`` compares with.

    With three classes or more it predicts the likeliest, and takes none of ``positive``,
    ``cutoff``, ``miss_cost``, ``false_alarm_rate``, ``monotone`` and ``base_model``.

    Parameters
    ----------
    method : "auto" or "angular"
        "angular" is Algorithm 1 of Jalalzai, Clémençon and Sabourin (2018): the extreme model sees
        only the angles of the k largest rows. "auto" continues the ranks past the training range,
        and weighs learners of the angle and of the columns by their held-out Brier score on the
        largest rows. Its linear learners carry a trend on past the training range, its probability
        does not jump at the threshold, and it estimates a missing value from the rest of the row.
    k : int, float, "cv" or None
        The size of the extreme region: a count of rows, a share of them, or a choice by
        cross-validation. None is "cv" for "auto", and ⌊√n⌋ for "angular".
    norm : "l1", "l2" or "max"
    extreme, bulk : name, dict or scikit-learn classifier
        "forest" (200 trees), "knn" (5 neighbours), "boosting" or "margin"; or one of those with
        parameters, as in ``{"name": "margin", "loss": "student_t", "df": 2}``. Learners see
        values rounded to float32 and clipped to ±1e30. For "angular", both are "forest" by
        default. For "auto", ``bulk`` replaces the blend of a forest, boosting and linear models;
        ``extreme`` replaces the linear learner of the angle, and must still earn its weight.
    base_model : path or fitted classifier, optional
        Your own model, which then answers for the bulk rows exactly as it does alone: LightGBM's
        text model, XGBoost's JSON or UBJSON file, a fitted model of either library, or any fitted
        classifier with scikit-learn's interface, which is given your frame as it is. It is never
        refitted or changed. Fit on rows that it has not seen. It excludes ``bulk`` and
        ``monotone``.
    base_positive : label, optional
        The label whose probability the base model gives. By default that is the one that it
        records, or 1, or else the one whose rows it scores higher.
    base_missing : float, optional
        The value that an XGBoost base model takes as missing: 0 if it learnt from a sparse matrix,
        or NaN if every number is a value. By default it is an ``XGBClassifier``'s own ``missing``,
        and the fit asks for it if the trees or the labels point to another.
    seed : int or None
        Seeds the folds, and any learner that has no ``random_state`` of its own.
    tails : side, sequence of sides, or dict by column name or position
        Where a column's extremes lie: "upper", "lower", "both", or "none" to keep it for the bulk
        model. By default "angular" takes "upper". "auto" takes the side of the column's tail, and
        "none" for ids, small codes and calendar numbers. Constant and two-valued columns always
        stay out of the radius.
    positive : label, optional
        By default 1, True or "yes" in such a pair of labels, and else the rarer class. It must be
        given if the classes are about even, and a cutoff or ``monotone`` depends on it.
    cutoff : float
        ``predict`` gives the positive class where its probability is strictly above this.
        Setting it after the fit replaces any cutoff that the fit chose.
    miss_cost : float, optional
        Choose the cutoff that costs least on held-out rows, if a miss costs this many false alarms.
    false_alarm_rate : float, optional
        Choose the cutoff at which this share of held-out negative rows raise an alarm. Give at most
        one of ``miss_cost``, ``false_alarm_rate`` and a ``cutoff`` other than 0.5.
    monotone : dict by column name or position, or sequence, optional
        1 if the probability of the positive class must never fall as a column grows, -1 if it must
        never rise, and else 0. It holds for every row, and needs "auto".
    features, ignore, categorical : list of str, optional
        Use exactly these columns; leave these out; read these as categories.
    na : list, or dict of lists by column name, optional
        More spellings of "missing". With an empty list, no number is taken for a code.
    time : str, optional
        The column of dates or numbers that orders the rows; by default any sorted dates.
    horizon : int, optional
        Forecast y this many steps after each row, from that row and the earlier ones. y is the
        series as it stands, and the rows to predict from must hold it too, under y's name.
    aggregate : "last", "max" or "sum", optional
        Forecast the value at the horizon, as by default, or one for all the steps up to it.
    series : str, optional
        With ``horizon``, the column that tells several series apart.
    ordered : bool or None
        The rows are in time order, so folds are unbroken stretches of them. "auto" scores each
        stretch with models of its past. With None, they are if neighbours depend on each other.
    n_jobs : int or None
        Workers for the folds and the forests. Boosting keeps within them too; with None, it takes
        every core on a large table.
    random_state : int, RandomState or None
        scikit-learn's name for ``seed``, which it overrides unless it is None.

    Attributes
    ----------
    classes_, positive_
        The labels; and the positive one, or None past two classes.
    cutoff_ : float or None
        The cutoff in use.
    n_rows_, k_, threshold_, extreme_share_
        The count of training rows, k as a count, the k-th radius, and the share of rows above it.
    tail_columns_ : ndarray
        The positions of the columns in the radius.
    inferred_ : dict
        The options that the fit chose, because nobody stated them.
    warnings_, notices_ : list
        What the fit repaired, assumed or found doubtful: in words, and as data.
    evidence_ : dict
        Ready for JSON. Its "verdict" says whether the model is any good, and its "overall" gives
        the figures on held-out rows.

    Examples
    --------
    >>> from tailwise import simulate_logistic
    >>> X, y = simulate_logistic(1000)
    >>> TailClassifier().fit(X, y).region([[1, 1, 1, 1], [1e6, 1, 1, 1]]).tolist()
    ['bulk', 'extreme']
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        k: float | str | None = None,
        norm: str = "l1",
        extreme: Learner | None = None,
        bulk: Learner | None = None,
        base_model: Any = None,
        base_positive: Any = None,
        base_missing: float | str | None = None,
        seed: int | None = 0,
        tails: Tails = None,
        positive: Any = None,
        cutoff: float = 0.5,
        miss_cost: float | None = None,
        false_alarm_rate: float | None = None,
        monotone: Monotone = None,
        features: Sequence[str] | None = None,
        ignore: Sequence[str] | None = None,
        categorical: Sequence[str] | None = None,
        na: Any = None,
        time: str | None = None,
        horizon: int | None = None,
        aggregate: str | None = None,
        series: str | None = None,
        ordered: bool | None = None,
        n_jobs: int | None = None,
        random_state: int | RandomState | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.norm = norm
        self.extreme = extreme
        self.bulk = bulk
        self.base_model = base_model
        self.base_positive = base_positive
        self.base_missing = base_missing
        self.seed = seed
        self.tails = tails
        self.positive = positive
        self.cutoff = cutoff
        self.miss_cost = miss_cost
        self.false_alarm_rate = false_alarm_rate
        self.monotone = monotone
        self.features = features
        self.ignore = ignore
        self.categorical = categorical
        self.na = na
        self.time = time
        self.horizon = horizon
        self.aggregate = aggregate
        self.series = series
        self.ordered = ordered
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | str | None = None,
        groups: ArrayLike | str | None = None,
        *,
        columns: Sequence[str] | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit both regions' models, and gather the evidence.

        Parameters
        ----------
        X : data frame or array-like of shape (n, d)
            A frame's columns are read as ``/fit`` reads them. In an array, NaN marks a missing
            value.
        y : array-like of shape (n,)
            Labels of 2 to 32 classes.
        sample_weight : array-like of shape (n,) or column name, optional
            For the learners, not the ranks. Only ratios matter; rows of weight zero are left out.
        groups : array-like of shape (n,) or column name, optional
            Rows with equal values stay in one fold. So do the copies of a row, and by default the
            rows that share an id, unless this is "".
        columns : sequence of str, optional
            Names for the columns of an array.
        progress : callable, optional
            It is told the share of the work done, and the step that starts.

        Returns
        -------
        self
        """
        return self._fit(Arguments(X, y, sample_weight, groups, columns), progress)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give the accuracy, as scikit-learn does.

        Parameters
        ----------
        X, y, sample_weight
            As for ``fit``. For a model with a ``horizon``, use ``evaluate`` instead.

        Returns
        -------
        float
        """
        require_no_horizon(self, "score")
        return super().score(X, y, sample_weight)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as in scikit-learn.

        Parameters
        ----------
        **params
            A ``cutoff`` replaces one that the fit chose, unless it comes with the rule for that.
            The parameters of a base model are set on a copy of it, which is not refitted.

        Returns
        -------
        self
        """
        has_rule = any(params.get(name) is not None for name in ("miss_cost", "false_alarm_rate"))
        if has_rule and np.array_equal(params.get("cutoff", []), self.cutoff):
            params.pop("cutoff", None)
        return super().set_params(**params)

    def _check_task(self, task: Task) -> None:
        usual = TailClassifier().get_params()
        for name in sorted(foreign_options(task.name).keys() & usual.keys()):
            if not np.array_equal(getattr(self, name), usual[name]):
                raise InvalidInputError(
                    f"{name} is an option for two classes, and the labels have "
                    f"{len(task.card_fields()['classes'])}; leave it out, or reduce them to two.",
                    "invalid_option",
                )
