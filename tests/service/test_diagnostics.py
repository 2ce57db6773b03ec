import numpy as np
import pytest

from tests.serving import COLUMNS, sample

X, Y = sample(2000, seed=2)
LABELLED = {"columns": COLUMNS, "rows": X.tolist(), "labels": Y.tolist()}


def post(server, path, **body):
    return server.http.post(path, json=body).json()


def test_inspect_tells_measurements_from_the_rest(server):
    table = "amount,kind,day\n" + "".join(
        f"{x},{'ab'[row % 2]},2020-01-{1 + row % 28:02}\n" for row, x in enumerate(X[:60, 0])
    )
    result = server.http.post("/inspect", content=table).json()
    assert result["n_rows"] == 60
    assert [column["type"] for column in result["columns"]] == ["number", "category", "date"]


def test_the_student_ratio_tends_to_a_to_the_minus_df(server):
    query = {"loss": "student_t", "df": 5, "a": 0.5, "t": [10, 1e6]}
    result = server.http.get("/loss-ratio", params=query).json()
    assert result["ratio"][1] == pytest.approx(32) == result["limit"]
    assert (result["tail_index"], result["margin_maximising"]) == (5, False)


def test_a_light_tail_overflows_to_null_and_keeps_its_log(server):
    result = server.http.get("/loss-ratio?loss=exponential&t=1e6").json()
    assert (result["ratio"], result["log_ratio"], result["limit"]) == ([None], [5e5], None)
    assert result["margin_maximising"] is True


def test_a_tabulated_loss_gets_its_index_estimated(server):
    t = np.geomspace(1, 1e6, 400)
    result = post(server, "/loss-ratio", t=t.tolist(), values=(t**-2).tolist())
    assert result["tail_index"] == pytest.approx(2)


def test_a_model_gives_the_loss_of_its_margin_learner(server, name):
    server.fit(name, extreme={"name": "margin", "loss": "student_t", "df": 3})
    assert server.http.get(f"/loss-ratio?model={name}").json()["limit"] == pytest.approx(8)
    assert "/evaluate" in server.http.get("/loss-ratio?model=sample").json()["error"]


def test_the_margin_path_finds_the_midpoint_between_two_classes(server):
    rows = [[0, 0.5], [-3, 1.5], [4, 0.5], [9, -2.5]]
    result = post(server, "/margin-path", rows=rows, labels=["no", "no", "yes", "yes"])
    assert result["max_margin"]["direction"] == pytest.approx([1, 0], abs=1e-6)
    assert result["max_margin"]["margin"] == pytest.approx(2)
    assert result["path"][-1]["angle"] < 0.1
    mixed = post(server, "/margin-path", rows=[[0.5], [1.5], [2.5]], labels=[0, 1, 0])
    assert (mixed["separable"], mixed["max_margin"]) == (False, None)


def test_an_estimated_df_is_on_the_card_and_in_the_models_loss(server, name):
    card = server.fit(name, bulk={"name": "margin", "loss": "student_t", "df": "auto"})
    estimate = card["evidence"]["df_estimates"]["bulk"]
    assert server.http.get(f"/loss-ratio?model={name}").json()["tail_index"] == estimate["df"]
