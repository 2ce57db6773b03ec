"""Every option, found from its declaration, so that a new one is held to the same rules."""

import pytest

from tailwise.contract import options
from tailwise.contract.errors import InvalidInputError
from tailwise.contract.option_text import json_types
from tailwise.contract.table_options import MOST_ENTRIES, Options
from tests.serving import fit_body

KINDS = [k for k in vars(options).values() if isinstance(k, type) and issubclass(k, Options)]
PER_ROW = {"labels", "weights"}


def taking(wanted, but_not=frozenset()):
    return [
        pytest.param(kind, name, id=f"{kind.__name__}.{name}")
        for kind in KINDS
        for name, types in json_types(kind).items()
        if types & wanted and not types & but_not and name not in PER_ROW
    ]


def complaints(kind, name, value):
    with pytest.raises(ValueError, match="validation error") as caught:
        kind.model_validate({name: value})
    return str([e["msg"] for e in caught.value.errors() if e["loc"][0] == name])


@pytest.mark.parametrize(("kind", "name"), taking({"integer", "number"}, {"boolean"}))
def test_true_is_no_number(kind, name):
    assert complaints(kind, name, True) != "[]"


@pytest.mark.parametrize(("kind", "name"), taking({"array"}))
def test_a_list_has_a_bound(kind, name):
    entry = "0.5,1" if name == "layers" else "0.5"
    assert "at most" in complaints(kind, name, [entry] * (MOST_ENTRIES + 1))


@pytest.mark.parametrize(
    "given",
    [
        {"na": [True]},
        {"na": dict.fromkeys("ab", [1] * MOST_ENTRIES)},
        {"tails": dict.fromkeys(map(str, range(MOST_ENTRIES + 1)), "upper")},
    ],
    ids=["true", "markers", "columns"],
)
def test_the_same_holds_inside_an_option(given):
    with pytest.raises(InvalidInputError, match=r"at most|not true or false"):
        options.parse(options.FitOptions, given)


def test_true_promotes_nothing(server):
    response = server.http.post("/models/sample/promote", json={"version": True})
    assert (response.status_code, "not true or false" in response.text) == (422, True)


def test_a_marker_past_64_bits(server, name):
    assert server.http.post("/fit", json=fit_body(name, na=[10**30])).status_code == 201
    replies = [server.predict(name, [[value, 2, 3]]) for value in (None, 10**30, 1e30)]
    assert replies[0] == replies[1] == replies[2]
