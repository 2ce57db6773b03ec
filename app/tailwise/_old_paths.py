"""Where to find the classes that a release's pickles name by modules that have since gone.

If such a class moves, delete its old module and add a line here. A new attribute needs a default on
the class, since old pickles lack it; ``core/stored.py`` does that for a schema's or a task's.
"""

import sys
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# A line gives a whole module's new place, or that of one name in it.
MOVED = {
    "_errors": "contract.errors",
    "_replies": "contract.replies",
    "_replies:Evaluation": "contract.risk:Evaluation",
    "_replies:Prediction": "contract.outputs:Prediction",
    "_replies:Comparison": "contract.risk:Comparison",
    "_replies:RegionRisk": "contract.risk:RegionRisk",
    "extremes._angular": "tasks.binary._angular",
    "extremes._blend": "core.blend",
    "extremes._candidates": "fitting._scaled_logistic",
    "extremes._scaled_logistic": "fitting._scaled_logistic",
    "extremes._rank_transformer": "fitting._rank_transformer",
    "extremes._geometry": "core.geometry",
    "extremes._laws": "core.laws",
    "extremes._learners:Fitted": "tasks.binary._objective:ClassProbability",
    "extremes._margins": "core.margins",
    "extremes._risk": "contract.risk",
    "extremes._routed": "tasks._classifier",
    "extremes._vote:Vote": "runtime.learners:Neighbours",
    "runtime._linear": "runtime.learners",
    "runtime._trees": "runtime.learners",
    "tables._column": "tables.columns._column",
    "tasks.binary._classifier": "tasks._classifier",
    "tasks.binary._loaded": "tasks.classes._loaded",
    "usecases._model:Model": "tasks._model:released_model",
    "usecases._saving:LoadedModel": "tasks.classes._loaded:LoadedClassifier",
}


def install() -> None:
    """Register a module for each old one. It imports nothing until a name is asked of it."""
    for old in {path.partition(":")[0] for path in MOVED}:
        module = sys.modules[f"tailwise.{old}"] = ModuleType(f"tailwise.{old}")
        vars(module)["__getattr__"] = partial(_find, old)


def _find(old: str, name: str) -> Any:
    new = MOVED.get(f"{old}:{name}") or (old in MOVED and f"{MOVED[old]}:{name}")
    if not new or name.startswith("_"):
        raise AttributeError(name)
    return resolve_name(f"tailwise.{new}")
