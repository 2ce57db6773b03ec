"""Call the model `sample` with Triton's and KServe's clients, and print what each one got.

It runs in an environment of its own: `python protocol_clients.py URL ROWS`.
"""

import asyncio
import json
import sys

import kserve
import numpy as np
import tritonclient.http as triton

URL, X = sys.argv[1], np.array(json.loads(sys.argv[2]))
seen = {}


def plain(values):
    return [v.decode() if isinstance(v, bytes) else v for v in values.tolist()]


def call_with_triton():
    client = triton.InferenceServerClient(URL.removeprefix("http://"))
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.is_model_ready("sample", "1")
    assert not client.is_model_ready("absent")
    assert client.get_server_metadata()["name"] == "tailwise"
    assert client.get_model_metadata("sample")["inputs"][0]["shape"] == [-1, 3]
    texts = np.char.encode(np.where(np.isnan(X), "", X.astype(str))).astype(object)
    for name, datatype, rows, binary, packing in (
        ("binary", "FP64", X, True, None),
        ("json", "FP64", X, False, None),
        ("text", "BYTES", texts, True, None),
        ("gzip", "FP64", X, True, "gzip"),
        ("deflate", "FP64", X, False, "deflate"),
    ):
        tensor = triton.InferInput("rows", list(X.shape), datatype)
        inputs = [tensor.set_data_from_numpy(rows, binary)]
        result = client.infer("sample", inputs, request_compression_algorithm=packing)
        assert result.get_response()["parameters"]["positive"] == 1
        names = [output["name"] for output in result.get_response()["outputs"]]
        seen[f"triton, {name}"] = {output: plain(result.as_numpy(output)) for output in names}
    try:
        client.infer("absent", [tensor])
    except triton.InferenceServerException as error:
        return error.message()


async def call_with_kserve():
    client = kserve.InferenceRESTClient(kserve.RESTConfig(protocol="v2"))
    assert await client.is_server_live(URL)
    assert await client.is_server_ready(URL)
    assert await client.is_model_ready(URL, "sample")
    for binary in (True, False):
        tensor = kserve.InferInput("rows", list(X.shape), "FP64")
        tensor.set_data_from_numpy(X, binary)
        result = await client.infer(URL, kserve.InferRequest("sample", [tensor]), "sample")
        assert json.loads(result.parameters["angle_columns"]) == ["a", "b", "c"]
        seen[f"kserve, binary={binary}"] = {o.name: plain(o.as_numpy()) for o in result.outputs}
    await client.close()


assert "no model 'absent'" in call_with_triton()
asyncio.run(call_with_kserve())
print(json.dumps(seen))
