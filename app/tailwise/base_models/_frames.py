"""A base model beside an estimator's X, which may be a pandas frame with categories."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tailwise.contract.errors import InvalidInputError
from tailwise.inputs.frames import declared_categories, is_pandas
from tailwise.tables import NO_VALUE, code_of

from ._matching import Columns, match
from ._pretrained import Match, Pretrained


def match_frame(base: Pretrained, X: Any, names: Sequence[str], is_named: bool) -> Match:
    """As in the libraries, an array holds the codes of any categories."""
    if base.categories and hasattr(X, "columns") and not is_pandas(X):
        raise InvalidInputError(
            "The base model names its categories, so give X as a pandas frame, or as an array of "
            "their codes.",
            "invalid_table",
        )

    def counts(j: int) -> Counter[str]:
        found: Counter[str] = Counter()
        for value, count in X.iloc[:, j].value_counts().items():
            found[code_of(value)] += 0 if code_of(value) in NO_VALUE else count
        return +found

    every = [*range(len(names))]
    columns = Columns(names, is_named, lambda: every, declared_categories(X), counts)
    return match(base, columns if is_pandas(X) else columns._replace(counts=None))


def with_codes(X: Any, categories: Mapping[Any, list[str]]) -> Any:
    """A frame in which the columns of these labels hold codes, with NaN for any other value."""
    if not (categories and is_pandas(X)):
        return X
    X = X.copy(deep=False)
    for label in categories.keys() & set(X.columns):
        codes = {code_of(name): code for code, name in enumerate(categories[label])}
        positions, values = X[label].factorize()
        X[label] = np.array([*(codes.get(code_of(v), np.nan) for v in values), np.nan])[positions]
    return X
