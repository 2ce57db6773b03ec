"""Keeping thread pools out of work that is too small to share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

from joblib import effective_n_jobs, parallel_config
from sklearn.base import BaseEstimator
from threadpoolctl import ThreadpoolController

# Below this many values, waking a pool of threads takes longer than the work that it shares.
_SMALL_PREDICTION, _SMALL_FIT = 10_000, 200_000
# OpenMP threads spin while they wait, so fits that run side by side must not each take them all.
_CONCURRENT_FITS = 2


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep a learner's work on the calling thread."""
    with _pools("openmp").limit(limits=1), parallel_config("sequential"):
        yield


def prediction_threads(n_values: int) -> AbstractContextManager[None]:
    """One thread for a small input, and the learners' own choice for a large one."""
    return one_thread() if n_values < _SMALL_PREDICTION else nullcontext()


@contextmanager
def fit_threads(learner: BaseEstimator, n_values: int, n_jobs: int | None) -> Iterator[None]:
    """Fit a learner within a model's ``n_jobs``, which the fitted learner does not keep."""
    workers = effective_n_jobs(n_jobs)
    openmp = None if n_jobs is None else max(1, workers // _CONCURRENT_FITS)
    is_unset = getattr(learner, "n_jobs", 1) is None
    with (
        _pools("openmp").limit(limits=1 if n_values < _SMALL_FIT else openmp),
        parallel_config("threading", n_jobs=workers) if is_unset else nullcontext(),
    ):
        yield


@contextmanager
def serial_blas() -> Iterator[None]:
    """The linear members are too narrow to gain from BLAS threads, which spin against the rest."""
    with _pools("blas").limit(limits=1):
        yield


@cache
def _pools(api: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=api)
