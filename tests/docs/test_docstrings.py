"""Every public class, method and function has the numpydoc sections that it needs."""

import inspect

import pytest
from numpydoc.docscrape import NumpyDocString

import tailwise
from tailwise import client, losses, plots
from tailwise.client._clients import AsyncJobs, AsyncModels, Jobs, Models
from tailwise.contract.risk import TailRisk
from tailwise.estimators._anomaly_methods import LoadedDetector
from tailwise.estimators._class_methods import LoadedClassifier
from tailwise.estimators._regression_methods import LoadedRegressor

EXPORTED = [getattr(m, name) for m in (tailwise, client, losses, plots) for name in m.__all__]
CLASSES = {
    x
    for x in [*EXPORTED, LoadedClassifier, LoadedDetector, LoadedRegressor, TailRisk]
    if inspect.isclass(x)
}
FUNCTIONS = {x for x in EXPORTED if inspect.isfunction(x)} | {
    method
    for owner in (*CLASSES, Models, AsyncModels, Jobs, AsyncJobs)
    for name, method in inspect.getmembers(owner, inspect.isfunction)
    if not name.startswith("_") and method.__module__.startswith("tailwise")
}


def in_order(things):
    ordered = sorted(things, key=lambda thing: (thing.__module__, thing.__qualname__))
    return [pytest.param(thing, id=thing.__qualname__) for thing in ordered]


def listed(sections, *titles):
    entries = (entry for title in titles for entry in sections[title])
    return [name.strip(" *") for entry in entries for name in entry.name.split(",")]


def arguments(thing):
    return [name for name in inspect.signature(thing).parameters if name != "self"]


@pytest.mark.parametrize("function", in_order(FUNCTIONS))
def test_a_function_lists_its_parameters_and_its_result(function):
    sections = NumpyDocString(inspect.getdoc(function))
    assert sections["Summary"]
    assert listed(sections, "Parameters") == arguments(function)
    returns = inspect.signature(function).return_annotation not in (None, "None", type(None))
    assert bool(sections["Returns"]) == returns


@pytest.mark.parametrize("kind", in_order(CLASSES))
def test_a_class_lists_its_parameters_or_its_fields(kind):
    sections = NumpyDocString(inspect.getdoc(kind))
    assert sections["Summary"]
    if hasattr(kind, "model_fields"):
        assert listed(sections, "Attributes") == list(kind.model_fields)
    elif "__init__" in vars(kind):
        assert set(listed(sections, "Parameters", "Attributes")) >= set(arguments(kind))
        assert set(listed(sections, "Parameters")) <= set(arguments(kind))


@pytest.mark.parametrize("kind", [client.Client, client.AsyncClient])
def test_help_shows_what_the_sdk_returns(kind):
    signature = inspect.signature(kind().predict)
    assert (signature.return_annotation, arguments(kind().predict)[0]) == (
        client.Prediction,
        "table",
    )
