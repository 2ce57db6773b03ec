"""LightGBM's wheels, and on macOS XGBoost's, need an OpenMP runtime that a system may lack."""

from importlib import import_module

import pytest


def require_boosting_libraries():
    try:
        for name in ("lightgbm", "xgboost", "treelite"):
            import_module(name)
    except (OSError, ValueError) as error:
        reason = f"{name} needs OpenMP; install libgomp1, or libomp on macOS ({error!s:.80})"
        pytest.skip(reason, allow_module_level=True)
