import os
import subprocess

import pytest

from tailwise.contract import levels, monitoring, outputs, regression, replies, risk
from tests.outside_clients import OUTSIDE_CLIENTS, needs_outside_clients
from tests.serving import Server

REPLIES = vars(replies) | vars(risk) | vars(outputs) | vars(regression) | vars(levels)
REPLIES |= vars(monitoring)


@pytest.fixture(scope="module")
def operations(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    return [(verb, path, found) for path, verbs in paths.items() for verb, found in verbs.items()]


def test_every_example_works_and_its_reply_has_the_documented_shape(server, operations):
    tried = []
    for verb, path, operation in operations:
        body = operation.get("requestBody", {}).get("content", {}).get("application/json")
        # A shadow needs a second version.
        if verb in ("delete", "put") or "{job}" in path or (verb == "post" and not body):
            continue
        parameters = operation.get("parameters", [])
        known = {p["name"]: p["schema"]["examples"][0] for p in parameters if p["in"] == "path"}
        query = {p["name"]: p["example"] for p in parameters if "example" in p}
        response = server.http.request(
            verb, path.format(**known), params=query, json=body and body["example"]
        )
        assert response.is_success, (path, response.text)
        content = operation["responses"][str(response.status_code)]["content"]
        schema = content[response.headers["content-type"].partition(";")[0]]["schema"]
        schema = schema.get("anyOf", [schema])[0]  # the examples are of the first task
        if "$ref" in schema:
            kind = REPLIES[schema["$ref"].rpartition("/")[2]]
            assert kind.model_validate_json(response.content, strict=True).model_extra == {}, path
        tried.append(path)
    assert {"/fit", "/predict", "/margin-path", "/v2/models/{name}/infer"} <= set(tried)
    assert server.http.get("/docs").is_success


@needs_outside_clients
def test_schemathesis_finds_no_server_error_and_no_untrue_reply(tmp_path):
    """EXAMPLES=200 makes it a long run."""
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    with Server(tmp_path) as server:
        server.fit("default")
        command = [OUTSIDE_CLIENTS / "schemathesis", "run", f"{server.url}/openapi.json"]
        command += ["--checks", checks, "--phases", "examples,fuzzing", "--seed", "0"]
        command += ["--max-examples", os.environ.get("EXAMPLES", "5"), "--no-color"]
        command += ["--suppress-health-check", "all", "--request-timeout", "100"]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout
        assert [record for record in server.records() if record["level"] == "error"] == []
