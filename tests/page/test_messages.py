"""The server's sentences name the page's controls."""

import ast
import re
from pathlib import Path

import pytest

import tailwise
from tailwise.contract import options

SOURCE = Path(tailwise.__file__).parent
OPTIONS = {
    name
    for kind in (options.FitOptions, options.PredictOptions, options.EvaluateOptions)
    for name in kind.model_fields
}
# Only a request that gave one of these can be told of it, and the page gives none.
NEVER_SENT = re.compile(r"`(monotone|like)`|Give `labels`")


@pytest.fixture
def reworded(page, server):
    page.goto(server.url)
    script = "async (texts) => texts.map((await import('./static/common/messages.js')).reworded)"
    return lambda *texts: page.evaluate(script, list(texts))


def sentences(path):
    """The strings in a module that are not docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = (node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [node.value for node in strings if isinstance(node.value, str)]


def test_no_sentence_about_a_table_or_a_fit_keeps_an_option_in_backticks(reworded):
    packages = ("tables", "tasks", "extremes", "base_models", "usecases")
    paths = [path for package in packages for path in (SOURCE / package).rglob("*.py")]
    option = re.compile(f"`({'|'.join(OPTIONS)})`")
    found = [text for path in paths for text in sentences(path) if option.search(text)]
    assert len(found) > 40
    left = reworded(*(text for text in found if not NEVER_SENT.search(text)))
    assert [text for text in left if option.search(text)] == []


def test_values_are_named_as_their_controls_show_them(reworded):
    examples = {
        'Give two classes, or set task="multiclass" to tell them apart.': (
            "Give two classes, or set “Task: One of several classes” to tell them apart."
        ),
        "If it is a row name, set row_names=true.": (
            "If it is a row name, set “Row names: Start each line”."
        ),
        "The model's cutoff misses most; choose one with miss_cost.": (
            "The model's cutoff misses most; choose one with “Cost of a miss”."
        ),
        "Left out 'k=3 `target` miss_cost'; name it in `features` to use it.": (
            "Left out 'k=3 `target` miss_cost'; set its “Use: Input” to use it."
        ),
    }
    assert reworded(*examples) == list(examples.values())
