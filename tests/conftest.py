import os
import uuid
from importlib import import_module
from pathlib import Path

import pytest

from tests.forking import ForkedServer
from tests.quick import sitecustomize
from tests.serving import Server

_QUICK = str(Path(sitecustomize.__file__).parent)
_USUAL_PATH = [
    p for p in os.environ.get("PYTHONPATH", "").split(os.pathsep) if p not in ("", _QUICK)
]
os.environ["PYTHONPATH"] = os.pathsep.join([_QUICK, *_USUAL_PATH])
Server.fork = ForkedServer


def pytest_collection_modifyitems(items):
    """Start with the folders of the slowest files, so that the processes end together."""
    slow = ["docs", "page", "service", "runtime", "base_models", "scale", "regression"]
    place = {folder: i for i, folder in enumerate(slow)}
    items.sort(key=lambda item: place.get(item.path.parent.name, len(slow)))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all the tests that need no settings of their own. It holds `sample`."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        running.fit("sample")
        yield running


@pytest.fixture(scope="session")
def full_size_server(tmp_path_factory):
    """A server with ensembles of the size that users get. Small ones would hide a leak."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.pathsep.join(_USUAL_PATH))
        patch.setattr(Server, "fork", None)
        waiting = Server(tmp_path_factory.mktemp("full-size"))
    with waiting as running:
        yield running


@pytest.fixture
def name():
    """A model name that no other test uses."""
    return f"m{uuid.uuid4().hex[:8]}"


@pytest.fixture
def few_trees(monkeypatch):
    """Even smaller ensembles for method="auto", in tests that are not about its accuracy."""
    monkeypatch.setattr("tailwise.tasks.classification._candidates.TREES", 3)
    monkeypatch.setattr("tailwise.fitting._extrapolation.TREES", 5)


@pytest.fixture(scope="module")
def full_size():
    """Ensembles of the size that users get, for tests of accuracy and of leaks in this process."""
    with pytest.MonkeyPatch.context() as patch:
        for path, (size, _) in sitecustomize.SIZES.items():
            patch.setattr(module := import_module(path), size, module.FULL_SIZE)
        yield
