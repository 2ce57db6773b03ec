"""Evidently's default drift test, run in its own environment: IN OUT

IN has pairs of a training table and a list of later tables. OUT gets each later table's verdicts.
"""

import pickle
import sys
from pathlib import Path

import pandas as pd
from evidently import Report
from evidently.metrics import ValueDrift


def drifted(training, later):
    names = [f"x{j}" for j in range(len(training[0]))]
    reference, current = (pd.DataFrame(rows, columns=names) for rows in (training, later))
    report = Report([ValueDrift(column=name) for name in names], include_tests=True)
    return [test["status"] == "FAIL" for test in report.run(current, reference).dict()["tests"]]


if __name__ == "__main__":
    cases = pickle.loads(Path(sys.argv[1]).read_bytes())
    found = [[drifted(training, later) for later in samples] for training, samples in cases]
    Path(sys.argv[2]).write_bytes(pickle.dumps(found))
