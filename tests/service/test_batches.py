"""Small requests that arrive together are answered together, each as if it had come alone."""

import asyncio
import json
from functools import partial
from types import SimpleNamespace

import httpx
import pytest

from tailwise import TailClassifier, TailDetector, TailRegressor
from tailwise.contract.errors import TailwiseError
from tailwise.runtime import Predictor
from tailwise.service._answers import parse_prediction
from tailwise.service._lanes import Lanes
from tailwise.system.settings import Settings
from tailwise.usecases import Submission
from tests.regression.tables import frame
from tests.serving import Server, metric, sample

TABLE = frame(600).dropna()
X = TABLE[["a", "b", "c", "bank"]]
ROWS = X[::9].assign(id=TABLE.id).to_dict("records")
CLEAN = [{"rows": ROWS[i : i + 1 + i % 3]} for i in range(40)]
ODD = [
    {"rows": [ROWS[0] | {"a": 1e6}]},
    {"rows": [ROWS[1] | {"bank": "middle"}]},
    {"rows": [ROWS[2] | {"c": None}]},
    {"rows": [ROWS[3] | {"a": "many"}]},
    {"rows": [{"a": 1}]},
    {"rows": []},
]
FITS = {
    "binary": lambda: TailClassifier().fit(X, TABLE.flow > 300),
    "multiclass": lambda: TailClassifier().fit(X, (TABLE.flow // 200).clip(0, 2)),
    "regression": lambda: TailRegressor().fit(X, TABLE.flow),
    "anomaly": lambda: TailDetector().fit(X),
}


@pytest.fixture(scope="module", params=FITS)
def model(request):
    return FITS[request.param]()._model.exported()


def answers(model, bodies, together):
    lanes = Lanes(Settings(), SimpleNamespace(find=None, peek=lambda *_: model))

    async def answer(body):
        body = dict(body)
        parse = partial(parse_prediction, body.pop("accept", b""))
        sent = Submission(json.dumps(body).encode(), {}, True)
        try:
            return await lanes.run(parse, sent, None)
        except TailwiseError as error:
            return SimpleNamespace(body=error.message, served=None)

    async def all_of_them():
        if together:
            return await asyncio.gather(*map(answer, bodies))
        return [await answer(body) for body in bodies]

    found = asyncio.run(all_of_them())
    lanes.close()
    return found


def totals(found):
    served = [each.served for each in found if each.served]
    ids = [id for each in served for page in each.records for id in page.ids]
    return (
        sum(each.counts.rows for each in served),
        sum(each.binned for each in served).tolist(),
        ids,
    )


@pytest.mark.parametrize("bodies", [CLEAN, CLEAN[:5] + ODD + CLEAN[5:9]], ids=["clean", "odd"])
@pytest.mark.parametrize(
    "options", [{}, {"explain": True}, {"id": "id"}, {"keep": ["id"]}, {"format": "csv"}], ids=str
)
def test_replies_and_counts_are_those_of_requests_that_come_alone(model, bodies, options):
    bodies = [body | options for body in bodies]
    alone, together = (answers(model, bodies, each) for each in (False, True))
    assert [each.body for each in together] == [each.body for each in alone]
    assert totals(together) == totals(alone)


def test_requests_with_other_options_are_not_mixed_up(model):
    asked = [
        {},
        {},
        {"levels": [300], "mean": True},
        {"levels": [300], "mean": True},
        {"cutoff": 0.01},
    ]
    bodies = [body | asked[i % 5] for i, body in enumerate(CLEAN)]
    alone, together = (answers(model, bodies, each) for each in (False, True))
    assert [each.body for each in together] == [each.body for each in alone]


def test_each_row_is_counted_once_whatever_formats_are_accepted(model):
    bodies = [body | {"accept": b"text/csv" * (i % 7 in (0, 4, 5))} for i, body in enumerate(CLEAN)]
    for some in (bodies, bodies[1:]):
        assert totals(answers(model, some, True)) == totals(answers(model, some, False))


def test_the_model_is_called_once_for_them_all(model, monkeypatch):
    sizes, score = [], Predictor.score
    answers(model, CLEAN[:1], together=False)  # some things are worked out on first use
    monkeypatch.setattr(
        Predictor, "score", lambda self, X, **asked: sizes.append(len(X)) or score(self, X, **asked)
    )
    answers(model, CLEAN, together=True)
    assert sizes == [sum(len(body["rows"]) for body in CLEAN)]


def test_more_callers_than_may_be_pending_are_all_answered_and_counted(tmp_path):
    rows = sample()[0][:40].tolist()

    async def together(url):
        async with httpx.AsyncClient(base_url=url, timeout=60) as http:
            for _ in range(3):  # the first round also opens the connections
                sending = (http.post("/predict?model=m", json={"rows": [row]}) for row in rows)
                replies = await asyncio.gather(*sending)
            return [reply.raise_for_status().json()["probability"][0] for reply in replies]

    with Server(tmp_path, max_pending_requests=2) as server:
        server.fit("m")
        expected = server.api.predict(rows, model="m").probability
        assert asyncio.run(together(server.url)) == list(expected)
        assert metric(server, "tailwise_rows_total", model="m") == 4 * len(rows)
