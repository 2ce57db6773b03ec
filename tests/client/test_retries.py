import subprocess
import sys

import httpx
import pytest

import tailwise
from tailwise import Client
from tests.serving import free_port

BUSY = httpx.Response(
    503, json={"error": "Busy.", "code": "overloaded"}, headers={"retry-after": "7"}
)
JOB = dict.fromkeys(["version", "error", "code", "error_status"]) | {
    "job": "j",
    "model": "m",
    "status": "queued",
    "progress": 0,
    "stage": "queued",
    "created_at": "",
}


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr("time.sleep", (taken := []).append)
    return taken


def scripted(*outcomes, **arguments):
    requests, remaining = [], list(outcomes)

    def answer(request):
        requests.append(request)
        if isinstance(outcome := remaining.pop(0), Exception):
            raise outcome
        return outcome

    return Client(transport=httpx.MockTransport(answer), **arguments), requests


def test_retry_after_is_honoured(pauses):
    api, _ = scripted(BUSY, BUSY, httpx.Response(200, json={"models": []}))
    assert api.models.list() == []
    assert pauses == [7, 7]


@pytest.mark.parametrize(
    ("date", "seconds"),
    [
        ("Sun, 06 Nov 1994 08:49:46 GMT", 9),
        ("Sun Nov  6 08:49:42 1994", 5),
        ("Sun, 06 Nov 1994 08:00:00 GMT", 0.25),
        ("Sun, 06 Nov 99999 08:00:00 GMT", 0.25),
        ("soon", 0.25),
    ],
)
def test_retry_after_may_be_a_date_by_the_servers_clock(pauses, date, seconds):
    headers = {"retry-after": date, "date": "Sun, 06 Nov 1994 08:49:37 GMT"}
    api, _ = scripted(
        httpx.Response(503, headers=headers), httpx.Response(200, json={"models": []})
    )
    assert api.models.list() == []
    assert pauses == [pytest.approx(seconds, abs=0.05)]


def test_retries_run_out(pauses):
    api, requests = scripted(BUSY, BUSY, retries=1)
    with pytest.raises(tailwise.UnavailableError, match="Busy"):
        api.models.list()
    assert len(requests) == 2


def test_a_fit_is_sent_again_whole_and_under_the_same_key(pauses, tmp_path):
    (tmp_path / "table").write_bytes(b"as;it\r\n\xe9;is")
    api, requests = scripted(httpx.ReadError("reset"), httpx.Response(202, json=JOB))
    assert api.fit(tmp_path / "table", wait=False).job == "j"
    assert len({request.headers["idempotency-key"] for request in requests}) == 1
    assert [b"as;it\r\n\xe9;is" in request.content for request in requests] == [True, True]


def test_an_upload_that_may_have_arrived_is_not_repeated(pauses):
    api, requests = scripted(httpx.ReadError("reset"))
    with pytest.raises(tailwise.UnavailableError):
        api.models.upload("m", b"file")
    assert len(requests) == 1


@pytest.mark.parametrize(("status", "code"), [(200, "invalid_reply"), (500, "http_error")])
def test_a_reply_from_something_else(status, code):
    api, _ = scripted(httpx.Response(status, text="<html>"))
    with pytest.raises(tailwise.TailwiseError) as caught:
        api.models.list()
    assert caught.value.code == code


def test_a_sign_in_page_is_no_model_file_and_no_deletion(tmp_path):
    (path := tmp_path / "model").write_bytes(b"an earlier download")
    api, _ = scripted(*[httpx.Response(200, html="<html>Sign in</html>")] * 2)
    for call in (lambda: api.models.download("m", 1, path), lambda: api.models.delete("m")):
        with pytest.raises(tailwise.TailwiseError, match="not tailwise's"):
            call()
    assert path.read_bytes() == b"an earlier download"


def test_a_reply_that_cannot_be_decoded():
    garbled = httpx.ByteStream(b"not gzip")
    api, _ = scripted(httpx.Response(200, headers={"content-encoding": "gzip"}, stream=garbled))
    with pytest.raises(tailwise.TailwiseError, match="cannot be decoded"):
        api.models.list()


def test_no_server():
    api = Client(f"http://user:secret@127.0.0.1:{free_port()}", retries=0)
    with api, pytest.raises(tailwise.UnavailableError, match="TAILWISE_URL") as caught:
        api.models.list()
    assert "secret" not in str(caught.value)


def test_the_environment_gives_the_url_and_the_key(monkeypatch):
    monkeypatch.setenv("TAILWISE_URL", "https://models.example/tailwise")
    monkeypatch.setenv("TAILWISE_API_KEY", "k")
    api, requests = scripted(httpx.Response(200, json={"models": []}))
    api.models.list()
    assert requests[0].url == "https://models.example/tailwise/models"
    assert requests[0].headers["authorization"] == "Bearer k"


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("from tailwise import Client", "numpy numba sklearn fastapi pyarrow"),
        ("import tailwise.cli", "numpy numba sklearn fastapi sqlalchemy"),
        ("import tailwise.service._app", "sklearn pandas scipy.stats matplotlib alembic"),
    ],
)
def test_each_entry_point_imports_only_what_it_needs(code, absent):
    check = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", check], capture_output=True, check=True)
    assert not set(absent.split()) & set(loaded.stdout.decode().split())
