"""Callers that stall, leave or send too much hold up nobody else."""

import json
import re
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pytest

from tests.serving import COLUMNS, Server, eventually, fit_body, post_head, sample
from tests.tables.helpers import as_csv, as_parquet

ONE_ROW = as_parquet(pa.table({name: [1.0] for name in COLUMNS}))
HEALTH = b"GET /health HTTP/1.1\r\nhost: localhost\r\n\r\n"
FIT = json.dumps(fit_body("long")).encode()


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


def is_closed(connection, drip):
    """Send more, and read what has come."""
    try:
        connection.sendall(drip)
        while connection.recv(2**16):
            pass
    except BlockingIOError:
        return False
    except ConnectionError:
        pass
    return True


def test_only_connections_that_stall_are_closed(server):
    unfinished, refused = HEALTH[:-2] + b"x-slow: ", post_head("/absent", 10**9)
    # What each caller sends first, and then again and again.
    stalled = {
        "silent": (b"", b""),
        "part of the headers": (unfinished, b""),
        "dripping headers": (unfinished, b"a"),
        "fast, endless headers": (unfinished, b"a" * 1000),
        "pipelined": (HEALTH + unfinished, b""),
        "a second request": (HEALTH, b""),
        "blank lines": (HEALTH, b"\r\n"),
        "a refused body": (refused, b"a"),
    }
    sound = {
        "idle": (HEALTH, b""),
        "busy": (HEALTH, HEALTH),
        "an upload": (post_head("/inspect", 10**9), b"a" * 1000),
        "a refused upload": (refused, b"a" * 1000),
        "a long fit": (post_head("/fit", len(FIT)) + FIT, b""),
    }
    callers, closed = sound | stalled, set()
    with server.fits_paused(), ExitStack() as stack:
        opened = {name: stack.enter_context(server.send(callers[name][0])) for name in callers}
        assert b" 200 " in opened["a second request"].recv(1000)
        opened["a second request"].sendall(unfinished)
        for connection in opened.values():
            connection.setblocking(False)

        def all_stalled_are_closed():
            closed.update(name for name in callers if is_closed(opened[name], callers[name][1]))
            return closed >= stalled.keys()

        eventually(all_stalled_are_closed, 30)
        time.sleep(0.2)
        all_stalled_are_closed()
    assert closed == stalled.keys()


def test_headers_have_a_size_limit(server):
    with server.send(HEALTH[:-2]) as connection, suppress(ConnectionError):
        connection.sendall(b"x-long: " + b"a" * 2**21 + b"\r\n\r\n")
        assert connection.recv(1000) == b""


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


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux times a reply that is not read")
def test_a_reply_is_cut_only_if_it_is_not_read(server):
    table = b"a,b,c\n" + b"1,2,3\n" * 80_000
    request = post_head("/predict?model=sample&explain=1", len(table), "connection: close") + table
    with server.send(request) as absent:
        absent.recv(1)
        with server.send(request) as slow, slow.makefile("rb") as reply:
            for _ in range(30):
                assert len(reply.read(2**16)) == 2**16
                time.sleep(0.1)
            assert reply.read().endswith(b"0,0]}")
        eventually(lambda: not is_connected(server, absent))


def is_connected(server, connection):
    port = connection.getsockname()[1]
    return any(each.raddr and each.raddr.port == port for each in server.process.net_connections())
