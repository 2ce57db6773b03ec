"""A server with default models of claims/belgian_motor, whose rows have names and categories."""

import json
import os
import tempfile
from contextlib import contextmanager

import pandas as pd

from tests.serving import Server

TARGETS = {"binary": "claimed", "regression": "cost"}
N_TRAINING = 20_000


def policies(folder):
    """The training rows, and the others."""
    rows = pd.read_csv(folder / "claims" / "belgian_motor.csv.gz").sample(frac=1, random_state=0)
    rows["claimed"] = rows.pop("claims") > 0
    return rows[:N_TRAINING], rows[N_TRAINING:]


@contextmanager
def serving(folder):
    """A server with a model of each task, and the rows that those have not seen."""
    (training, rows), url = policies(folder), os.environ.get("TAILWISE_DATABASE_URL", "")
    with tempfile.TemporaryDirectory() as home, Server(home, database_url=url) as server:
        for task, target in TARGETS.items():
            others = [name for name in TARGETS.values() if name != target]
            server.api.fit(training, task=task, target=target, ignore=others, model=task)
        yield server, rows
        for model in server.api.models.list():
            server.api.models.delete(model.name, force=True)


def bodies(rows, size, count):
    records = rows.drop(columns=[*TARGETS.values()]).to_dict("records")
    return [json.dumps({"rows": records[i * size :][:size]}).encode() for i in range(count)]
