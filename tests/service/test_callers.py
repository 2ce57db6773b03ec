"""Callers that stall, leave or send too much hold up nobody else."""

import json
import re
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pytest

from tests.serving import COLUMNS, Server, eventually, post_head, sample
from tests.tables.helpers import as_csv, as_parquet

ONE_ROW = as_parquet(pa.table({name: [1.0] for name in COLUMNS}))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"max_stall_seconds": 2, "max_pending_requests": 8}
    with Server(tmp_path_factory.mktemp("callers"), **settings) as running:
        running.fit("sample")
        yield running


def logged(server, route, status):
    return sum((r.get("route"), r.get("status")) == (route, status) for r in server.records())


@pytest.mark.parametrize("start", [b"", b"{"])
def test_a_small_body_that_stalls_takes_no_place_and_gets_408(server, start):
    with ExitStack() as stack:
        head = post_head("/predict", 50, "expect: 100-continue")
        silent = [stack.enter_context(server.send(head + start)) for _ in range(20)]
        replies = [stack.enter_context(connection.makefile("rb")) for connection in silent]
        assert all(b" 100 " in reply.readline() for reply in replies)
        assert server.predict("sample", [[1, 2, 3]])["version"] == 1
        assert all(b" 408 " in reply.read() for reply in replies)  # up to the server's close


def test_a_body_that_trickles_loses_its_place(server):
    before = logged(server, "/inspect", 408)
    with server.send(post_head("/inspect", 1000)) as connection, suppress(OSError):
        for _ in range(300):
            connection.sendall(b" ")
            time.sleep(0.1)
    assert logged(server, "/inspect", 408) == before + 1


def test_large_work_leaves_room_for_small_and_ends_with_its_caller(server):
    X, y = sample(80_000)
    table = as_csv([[*COLUMNS, "y"], *zip(*X.T, y, strict=True)]).encode()
    request = post_head("/evaluate?model=sample&target=y", len(table)) + table
    assert len(table) > 2**20
    others, held = set(server.process.children()), []
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(server.send(request))
            [child] = eventually(lambda: set(server.process.children()) - others - set(held))
            child.suspend()  # so its work lasts for as long as the server lets it
            held.append(child)
        stack.enter_context(server.send(request))  # this one waits its turn
        assert server.http.post("/predict?model=sample", content=ONE_ROW).is_success
        assert server.http.post("/inspect", content=ONE_ROW).is_success
        assert all(child.is_running() for child in held)
    assert psutil.wait_procs(held, 60)[1] == []
    eventually(lambda: logged(server, "/evaluate", 499) == 3)
    assert server.http.post("/evaluate?model=sample&target=y", content=table).is_success
    assert not list(server.folder.glob(".tailwise-*"))


@pytest.mark.parametrize("path", ["/loss-ratio", "/models/sample/promote", "/fit"])
def test_a_long_list_is_refused_outside_the_server_process(server, path):
    long = ["1.5"] * 3_000_000
    options = json.dumps({"ignore": long} if path == "/fit" else {"version": 1, "t": long})
    form = {"data": {"options": options}, "files": {"file": ONE_ROW}}
    before = peak_memory(server)
    response = server.http.post(path, **form if path == "/fit" else {"content": options})
    assert response.status_code == 422
    assert "at most 100000" in response.text or "no option 't'" in response.text
    # Parsed, the list would take nine times the room of its text.
    assert peak_memory(server) - before < 6 * len(options)


def peak_memory(server):
    status = Path(f"/proc/{server.process.pid}/status")
    if not status.exists():
        pytest.skip("a process's peak memory is read from /proc")
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])
