"""Makes fits quick in the tests, and in every server and worker that they start.

Python imports this module at start-up wherever its folder is on PYTHONPATH, as conftest.py has it.
Each change is made when its module is imported, since some tests check what a process imports.
"""

import gc
import sys
from functools import cache
from importlib.machinery import PathFinder

# The fixtures `full_size` and `full_size_server` do without these.
SIZES = {
    "tailwise.tasks.classification._candidates": ("TREES", 12),
    "tailwise.tasks.regression._location_scale": ("TREES", 8),
    "tailwise.tasks._networks": ("EPOCHS", 3),
    "tailwise.fitting._extrapolation": ("TREES", 10),
}


def quicken(module):
    if module.__name__ in SIZES:
        name, size = SIZES[module.__name__]
        vars(module).setdefault("FULL_SIZE", getattr(module, name))
        setattr(module, name, size)
    else:  # a forest reads the signature of each tree's class five times, which never changes
        names = cache(module.BaseEstimator._get_param_names.__func__)
        module.BaseEstimator._get_param_names = classmethod(lambda kind: [*names(kind)])


class Finder:
    @staticmethod
    def find_spec(name, path, target=None):
        if name not in (*SIZES, "sklearn.base"):
            return None
        spec = PathFinder.find_spec(name, path)
        run = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (run(module), quicken(module))
        return spec


sys.meta_path.insert(0, Finder)
gc.set_threshold(100_000)  # imports make many objects and no garbage
