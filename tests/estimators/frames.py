"""Seeded frames with every kind of column that users have, and the notices that a call raises."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from tailwise import NoticeWarning

LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.from_pandas, "arrow": pa.Table.from_pandas}


def mixed_frame(seed, n, is_new=False):
    """Rows and their amounts. New rows have a record, an unseen category and more gaps."""
    random = np.random.default_rng(seed)
    size, wait = (1 + random.pareto(2, (2, n))) * [[100], [60]]
    town = random.choice(["Bern", "Oslo", "Lima", *(["Quito"] if is_new else [])], n)
    is_urgent = random.random(n) < 0.3
    amount = size * np.sqrt(wait / 60) * (1 + is_urgent) * random.lognormal(town == "Oslo", 0.3)
    size[0] *= 1000 if is_new else 1

    def with_gaps(values, kind):
        return pd.Series(values).astype(kind).mask(random.random(n) < 0.05)

    unit = random.choice(["s", "ms", "us", "ns"])
    frame = pd.DataFrame(
        {
            "claim_id": [f"C{seed}-{i}" for i in range(n)],
            "size": size,
            "wait": with_gaps(pd.to_timedelta(wait.round(), "s"), f"timedelta64[{unit}]"),
            "town": with_gaps(town, random.choice(["string", "object", "category"])),
            "peril": pd.Categorical(random.choice([10, 20, 900], n)),
            "urgent": is_urgent,
            "insured": with_gaps(random.random(n) < 0.5, "boolean"),
            "rooms": with_gaps(random.geometric(0.2, n), "Int64"),
            "rain": np.where(random.random(n) < 0.03, -999, random.gamma(1, 5, n)),
        }
    )
    if seed % 2:
        frame["day"] = pd.date_range("2021-01-01" if is_new else "2020-01-01", periods=n)
    return frame[random.permutation(frame.columns)], pd.Series(amount, name="outcome")


def with_notices(call, *arguments):
    """What a call returns, and the notices that it raises."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call(*arguments)
    assert all(each.category is NoticeWarning and each.filename == __file__ for each in caught)
    return result, [each.message.notice for each in caught]
