"""The positive class is the event."""

import numpy as np
import pandas as pd
import pytest

from tailwise import InvalidInputError, TailClassifier
from tests.serving import QUICK
from tests.tables.helpers import fit, refused


def payments(n=1500, rate=0.1, seed=0, labels=("legit", "fraud")):
    random = np.random.default_rng(seed)
    amount = 1 + random.pareto(2, n)
    risk = amount * random.lognormal(0, 0.4, n)
    is_event = risk > np.quantile(risk, 1 - rate)
    return pd.DataFrame({"amount": amount, "y": np.where(is_event, *labels[::-1])})


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        *[("legit", "fraud", "fraud"), ("good", "bad", "bad"), ("calm", "storm", "storm")],
        *[(2, 1, 1), (1, 2, 2), (1, 0, 1), (1, -1, 1), (True, False, True), ("Yes", "No", "Yes")],
        ("Y", "N", "Y"),
    ],
)
def test_it_is_yes_or_else_the_rarer(common, rare, positive):
    table = payments(200, labels=(common, rare))
    assert fit(table.to_csv(index=False)).task.positive == positive
    model = TailClassifier(**QUICK).fit(table[["amount"]], table.y)
    assert model.positive_ == model.inferred_["positive"] == positive


def test_a_cost_of_misses_catches_the_frauds(server, name):
    card = server.api.fit(payments(), target="y", miss_cost=10, model=name)
    assert card.positive == card.options["positive"] == card.inferred["positive"] == "fraud"
    new = payments(seed=1)
    found = np.array(server.api.predict(new, model=name).prediction)
    assert np.mean(found[new.y == "fraud"] == "fraud") > 0.8


@pytest.mark.parametrize(
    "option",
    [{"miss_cost": 5}, {"false_alarm_rate": 0.1}, {"cutoff": 0.2}, {"monotone": {"amount": 1}}],
)
def test_even_classes_ask_when_it_matters(server, name, option, few_trees):
    table = payments(200, rate=0.47)
    with refused("ambiguous_label", "'fraud' and 'legit' are about equally common; set `positive`"):
        server.api.fit(table, target="y", model=name, **option)
    with pytest.raises(InvalidInputError, match="set `positive`"):
        TailClassifier(**option).fit(table[["amount"]], table.y)
    assert TailClassifier(**option).fit(table[["amount"]], table.y == "fraud").positive_


def test_a_new_version_keeps_the_meaning_of_its_probability(server, name):
    def refit(rate, labels=("legit", "fraud"), **options):
        table = payments(200, rate, labels=labels)
        return server.api.fit(table, **{"target": "y", "model": name} | QUICK | options)

    assert refit(0.47).positive == "fraud"
    assert refit(0.53, miss_cost=5).positive == "fraud"
    flipped = refit(0.9, labels=("Legit", "Fraud"))
    assert flipped.positive == "Fraud"
    assert "as in the model's earlier version" in " ".join(flipped.warnings)
    assert refit(0.1, positive="legit").positive == "legit"
    assert refit(0.1).positive == "legit"
    assert refit(0.9, like=1).positive == "fraud"
    assert refit(0.1, labels=("ok", "late"), like=1).positive == "late"
