import pytest

from tailwise.tasks.binary import _candidates


@pytest.fixture
def few_trees(monkeypatch):
    """Small ensembles for method="auto", in tests that are not about its accuracy."""
    monkeypatch.setattr(_candidates, "TREES", 3)
