"""The default model of the last release, which today's must not fall behind."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import joblib

from benchmarks._peers import FOLDER

COMMIT = "6e657f7"
_FIT = """
import sys, joblib, tailwise
X, y, options = joblib.load(sys.argv[1])
joblib.dump(tailwise.TailClassifier(**options).fit(X, y), sys.argv[1])
"""


def fit_release(X, y, **options):
    """An estimator fitted by the release's own code, which is taken from the git history."""
    home = FOLDER / COMMIT
    if not (home / "app").exists():
        home.mkdir(parents=True, exist_ok=True)
        command = ["git", "archive", COMMIT, "app"]
        archive = subprocess.run(command, cwd=FOLDER.parents[1], check=True, capture_output=True)
        subprocess.run(["tar", "-x"], cwd=home, input=archive.stdout, check=True)
    with tempfile.TemporaryDirectory() as folder:
        joblib.dump((X, y, options), path := Path(folder, "model.joblib"))
        environment = os.environ | {"PYTHONPATH": str(home / "app")}
        subprocess.run([sys.executable, "-c", _FIT, path], env=environment, check=True)
        return joblib.load(path)
