import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tailwise.contract.outputs import OUTPUTS
from tests.outside_clients import OUTSIDE_CLIENTS, needs_outside_clients
from tests.serving import fit_body, sample

X = sample(5, seed=1)[0]
X[0, 1], X[1, 0] = np.nan, 1e6
ROWS = np.where(np.isnan(X), None, X).tolist()
RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1"
URL = "/v2/models/sample/infer"
LISTS = {"quantiles": [0.1, 0.7], "levels": [5.0], "layers": [[1.0, 4.0]], "shortfalls": [0.9]}


def tensor(**changes):
    return {"name": "rows", "shape": [5, 3], "datatype": "FP64", "data": ROWS} | changes


def test_a_json_tensor_flat_or_nested_gives_the_outputs_of_predict(server):
    expected = server.predict("sample", ROWS, explain=True, cutoff=0.2)
    for data in (ROWS, [value for row in ROWS for value in row]):
        parameters = {"explain": True, "cutoff": 0.2}
        body = {"id": "7", "inputs": [tensor(data=data)], "parameters": parameters}
        reply = server.http.post(URL, json=body).json()
        assert (reply["id"], reply["model_name"], reply["model_version"]) == ("7", "sample", "1")
        assert len(reply["outputs"]) == 8
        for output in reply["outputs"]:
            assert np.reshape(output["data"], output["shape"]).tolist() == expected[output["name"]]


def test_a_model_with_a_category_takes_bytes(server, name):
    body = fit_body(name)
    body["rows"] = [[a, b, "xy"[c > 2]] for a, b, c in body["rows"]]
    server.http.post("/fit", json=body).raise_for_status()
    assert server.http.get("/v2/models/sample").json()["inputs"][0]["datatype"] == "FP64"
    metadata = server.http.get(f"/v2/models/{name}").json()
    assert metadata["inputs"] == [{"name": "rows", "datatype": "BYTES", "shape": [-1, 3]}]

    inputs = [tensor(datatype="BYTES", shape=[1, 3], data=["1.5", "20", "y"])]
    outputs = server.http.post(f"/v2/models/{name}/infer", json={"inputs": inputs}).json()[
        "outputs"
    ]
    assert outputs[1]["data"] == server.predict(name, [[1.5, 20, "y"]])["probability"]


@pytest.mark.parametrize(
    ("file", "asked", "names"),
    [
        ("model", {}, ["positive"]),
        ("multiclass/auto", {}, ["classes"]),
        ("anomaly/table", {}, []),
        ("regression/claims", LISTS, [*LISTS]),
    ],
)
def test_the_metadata_describes_every_output_and_the_reply_names_their_columns(
    server, name, file, asked, names
):
    server.api.models.upload(name, RELEASED / f"{file}.tailwise")
    metadata = server.http.get(f"/v2/models/{name}").json()
    typical = json.loads(metadata["parameters"]["reference_row"])
    row = [str(typical[column]) for column in json.loads(metadata["parameters"]["columns"])]
    body = {
        "inputs": [tensor(datatype="BYTES", shape=[2, len(row)], data=[row, row])],
        "outputs": [{"name": output["name"]} for output in metadata["outputs"]],
        "parameters": {option: json.dumps(value) for option, value in asked.items()},
    }
    reply = server.http.post(f"/v2/models/{name}/infer", json=body).json()
    switches = {"explain": True, "reasons": True, "mean": file.startswith("regression")}
    expected = server.predict(name, [row, row], **switches, **asked)
    assert [output["name"] for output in reply["outputs"]] == [n for n in OUTPUTS if n in expected]
    for output, described in zip(reply["outputs"], metadata["outputs"], strict=True):
        assert np.reshape(output["data"], output["shape"]).tolist() == expected[output["name"]]
        chosen = ("quantile_values", "exceedance", "layer_costs", "shortfall_values")
        widths = [-1] if output["name"] in chosen else output["shape"][1:]
        assert (described["datatype"], described["shape"]) == (output["datatype"], [-1, *widths])
    for field in (*names, "angle_columns", "contribution_columns"):
        found = reply["parameters"][field]
        assert (found if field == "positive" else json.loads(found)) == expected[field]
        assert metadata["parameters"].get(field) == (None if field in asked else found)


@pytest.mark.parametrize(
    ("parameters", "n_outputs"),
    [
        ({"explain": False}, 4),
        ({"explain": "false", "reasons": "false", "binary_data_output": "false"}, 4),
        ({"explain": 0, "reasons": "true"}, 6),
        ({"explain": None, "content_type": "np"}, 8),
    ],
)
def test_switches_are_read_as_in_predict(server, parameters, n_outputs):
    body = {"inputs": [tensor()], "parameters": parameters}
    assert len(server.http.post(URL, json=body).json()["outputs"]) == n_outputs


@pytest.mark.parametrize("switch", ["reasons", "explain", "binary_data_output"])
def test_a_switch_that_is_neither_true_nor_false_is_refused(server, switch):
    response = server.http.post(URL, json={"inputs": [tensor()], "parameters": {switch: "maybe"}})
    assert (response.status_code, switch in response.json()["error"]) == (422, True)


def test_the_options_that_read_rows_are_parameters_too(server):
    body = {
        "inputs": [tensor(shape=[1, 3], data=[9, -999, 2])],
        "outputs": [{"name": "radius"}] * 2,
        "parameters": {"columns": '["c", "b", "a"]', "na": "-999"},
    }
    [radius] = server.http.post(URL, json=body).json()["outputs"]
    assert radius["data"] == server.predict("sample", [[2, None, 9]])["radius"]


@pytest.mark.parametrize(
    "form", [{"data": []}, {"data": None, "parameters": {"binary_data_size": 0}}]
)
def test_an_empty_batch_is_called_that(server, form):
    response = server.http.post(URL, json={"inputs": [tensor(shape=[0, 3], **form)]})
    assert (response.status_code, response.json()["code"]) == (422, "no_rows")


def test_a_binary_tensor_with_no_content_type(server):
    head = {
        "inputs": [tensor(data=None, parameters={"binary_data_size": X.nbytes})],
        "outputs": [{"name": "radius", "parameters": {"binary_data": True}}],
    }
    head = json.dumps(head).encode()
    headers = {"inference-header-content-length": str(len(head))}
    response = server.http.post(URL, content=head + X.tobytes(), headers=headers)
    binary = response.content[int(response.headers["inference-header-content-length"]) :]
    assert np.frombuffer(binary).tolist() == server.predict("sample", ROWS)["radius"]
    cut = server.http.post(URL, content=head + X.tobytes()[:-1], headers=headers)
    assert cut.json()["code"] == "invalid_tensor"


@pytest.mark.parametrize(
    "body",
    [
        {"inputs": []},
        {"inputs": [tensor(name="x")]},
        {"inputs": [tensor(shape=[3, 5])]},
        {"inputs": [tensor(shape=[10**12, 3])]},
        {"inputs": [tensor(shape=[0, 0], data=[[]])]},
        {"inputs": [tensor(datatype="FP128")]},
        {"inputs": [tensor(data=None)]},
        {"inputs": [tensor()], "outputs": [{"name": "score"}]},
    ],
)
def test_a_bad_request_is_an_error_object(server, body):
    response = server.http.post(URL, json=body)
    assert (response.status_code, response.json()["code"]) == (422, "invalid_tensor")


@needs_outside_clients
def test_the_real_triton_and_kserve_clients(server):
    script = Path(__file__).with_name("protocol_clients.py")
    command = [OUTSIDE_CLIENTS / "python", script, server.url, json.dumps(X.tolist())]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 0, ended.stderr
    expected = server.predict("sample", ROWS, explain=True)
    seen = json.loads(ended.stdout.splitlines()[-1])
    assert len(seen) == 7
    for client, outputs in seen.items():
        assert outputs == {name: expected[name] for name in outputs}, client
        assert list(outputs) == [name for name in OUTPUTS if name in expected]
