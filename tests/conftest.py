import uuid

import pytest

from tests.serving import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all the tests that need no settings of their own. It holds `sample`."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        running.fit("sample")
        yield running


@pytest.fixture
def name():
    """A model name that no other test uses."""
    return f"m{uuid.uuid4().hex[:8]}"


@pytest.fixture
def few_trees(monkeypatch):
    """Small ensembles for method="auto", in tests that are not about its accuracy."""
    monkeypatch.setattr("tailwise.tasks.classes._candidates.TREES", 3)
