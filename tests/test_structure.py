"""Packages keep to each other's exported names, and no import leads back to where it started."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import tailwise
from tailwise._old_paths import MOVED

ROOT = Path(tailwise.__file__).parent
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts): path
    for path in ROOT.rglob("*.py")
    if "migrations" not in path.parts
}


def imports(module):
    """Every dotted name that a module imports, inside functions and for type checking too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield from (f"{source}.{alias.name}" for alias in node.names)


def test_no_package_imports_a_private_name_of_another():
    found = [
        (module, name)
        for module in MODULES.keys() - {"tailwise.__init__"}
        for name in imports(module)
        if name.startswith("tailwise.")
        and "._" in name
        and name.split(".")[1] != module.split(".")[1]
    ]
    assert found == []


def test_there_is_no_import_cycle():
    graph = {
        module: {m for name in imports(module) for m in (name, name.rpartition(".")[0])}
        for module in MODULES
    }
    assert set(TopologicalSorter(graph).static_order()) >= MODULES.keys()


@pytest.mark.parametrize("old", MOVED)
def test_an_old_path_hides_no_module_and_leads_to_one(old):
    assert f"tailwise.{old.partition(':')[0]}" not in MODULES
    new = f"tailwise.{MOVED[old].partition(':')[0]}"
    assert new in MODULES or f"{new}.__init__" in MODULES
