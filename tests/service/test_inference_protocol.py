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
URL = "/v2/models/sample/infer"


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


def test_a_request_built_from_the_metadata_gets_what_that_advertises(server, name):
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
    described = [(o["name"], o["datatype"], [-1, *o["shape"][1:]]) for o in outputs]
    assert described == [tuple(output.values()) for output in metadata["outputs"]]


def test_explain_false_leaves_the_explanation_out(server):
    body = {"inputs": [tensor()], "parameters": {"explain": False}}
    assert len(server.http.post(URL, json=body).json()["outputs"]) == 4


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
