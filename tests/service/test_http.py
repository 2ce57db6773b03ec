"""HTTP as real clients and proxies speak it."""

import gzip
import http.client
import json
import shutil
import subprocess
import zlib

import httpx
import pyarrow as pa
import pytest

from tailwise.service._media import accepted_format
from tests.serving import COLUMNS, post_head, sample
from tests.tables.helpers import as_csv, as_parquet

ROWS = sample(3, seed=1)[0].tolist()
BODY = json.dumps({"model": "sample", "rows": ROWS}).encode()
OFFER = "connection: Upgrade, HTTP2-Settings", "upgrade: h2c", "http2-settings: AAMAAABk"
JAVA = """
import java.net.URI;
import java.net.http.*;

public class Post {
    public static void main(String[] words) throws Exception {
        var client = HttpClient.newHttpClient();
        var body = HttpRequest.BodyPublishers.ofString(words[1]);
        var request = HttpRequest.newBuilder(URI.create(words[0])).POST(body).build();
        System.out.print(client.send(request, HttpResponse.BodyHandlers.ofString()).body());
    }
}
"""


@pytest.fixture
def expected(server):
    return server.predict("sample", ROWS)


def replies(connection, count):
    with connection, connection.makefile("rb") as file:
        for _ in range(count):
            while b" 100 " in (status := file.readline()):
                file.readline()
            assert b" 200 " in status
            yield json.loads(file.read(int(http.client.parse_headers(file)["content-length"])))


@pytest.mark.parametrize("client", ["curl", "java"])
def test_a_client_that_offers_http2(server, expected, tmp_path, client):
    if not shutil.which(client):
        pytest.skip(f"{client} is not on PATH")
    (tmp_path / "Post.java").write_text(JAVA)

    def post(path, body):
        url = server.url + path
        words = ["-s", "--http2", url, "-d", body] if client == "curl" else ["Post.java", url, body]
        return json.loads(subprocess.check_output([client, *words], cwd=tmp_path, timeout=120))

    assert post("/predict", BODY.decode()) == expected
    assert post("/loss-ratio", '{"loss": "cauchy"}')["loss"] == "cauchy"


@pytest.mark.parametrize("piece", [1, 50, 10_000])
def test_an_offer_to_upgrade_is_declined_however_the_bytes_come(server, expected, piece):
    chunked = b"%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY)
    requests = [
        post_head("/predict", len(BODY), *OFFER) + BODY,
        post_head("/predict", None, *OFFER, "transfer-encoding: chunked") + chunked,
        post_head("/predict", len(BODY)) + BODY,
        post_head("/predict", len(BODY), *OFFER, "expect: 100-continue") + BODY,
        post_head("/predict", len(BODY), "connection: close, upgrade", "upgrade: h2c") + BODY,
    ]
    stream, connection = b"".join(requests), server.send(b"")
    for start in range(0, len(stream), piece):
        connection.sendall(stream[start : start + piece])
    assert list(replies(connection, len(requests))) == [expected] * len(requests)


@pytest.mark.parametrize(
    ("coding", "content"),
    [
        ("gzip", gzip.compress(BODY)),
        ("X-GZIP", gzip.compress(BODY[:9]) + gzip.compress(BODY[9:])),
        ("gzip", gzip.compress(BODY.ljust(3 * 2**20))),
        ("deflate", zlib.compress(BODY)),
        ("identity", BODY),
        ("ISO-8859-1", BODY),
        ("gzip", gzip.compress(BODY) + bytes(9)),
    ],
    ids=["gzip", "two members", "large", "deflate", "identity", "a charset", "padded"],
)
def test_an_encoded_body(server, expected, coding, content):
    response = server.http.post("/predict", content=content, headers={"content-encoding": coding})
    assert response.json() == expected


def test_an_encoded_form(server, expected):
    form = httpx.Request(
        "POST", "/", data={"model": "sample"}, files={"file": as_csv([COLUMNS, *ROWS]).encode()}
    )
    headers = {"content-type": form.headers["content-type"], "content-encoding": "gzip"}
    response = server.http.post("/predict", content=gzip.compress(form.read()), headers=headers)
    assert response.json() == expected


@pytest.mark.parametrize(
    ("coding", "content", "status"),
    [
        ("br", BODY, 415),
        ("gzip, gzip", gzip.compress(gzip.compress(BODY)), 415),
        ("gzip", BODY, 422),
        ("gzip", gzip.compress(BODY)[:-4], 422),
        ("deflate", zlib.compress(BODY) + b"more", 422),
    ],
    ids=["unknown", "twice", "plain", "cut short", "trailing"],
)
def test_a_body_that_cannot_be_decoded(server, coding, content, status):
    response = server.http.post("/predict", content=content, headers={"content-encoding": coding})
    assert (response.status_code, "Content-Encoding" in response.text) == (status, True)
    assert ("gzip" in response.headers.get("accept-encoding", "")) == (status == 415)


@pytest.mark.parametrize(
    ("accept", "format"),
    [
        ("", "json"),
        ("text/html", "json"),
        ("text/html, image/gif, *; q=.2, */*; q=.2", "json"),
        ("application/json, text/plain, */*", "json"),
        ("text/csv;q=0.1, application/json", "json"),
        ("text/csv;q=0", "json"),
        ("text/csv;q=0.5, */*", "json"),
        ("text/csv, application/json", "csv"),
        ("*/*, TEXT/CSV; charset=utf-8", "csv"),
        ("application/json;q=0.2, text/*;q=0.3", "csv"),
        ("text/csv;q=much", "json"),
        ("application/json, text/csv", "json"),
        ("*/*, application/vnd.apache.arrow.stream", "arrow"),
        ("application/json; q=0.9, application/vnd.apache.arrow.stream", "arrow"),
    ],
)
def test_accept(server, accept, format):
    assert accepted_format(accept.encode()) == format
    response = server.http.post("/predict", content=BODY, headers={"accept": accept})
    assert format in response.headers["content-type"]


@pytest.mark.parametrize("charset", ["windows-1252", '"ISO-8859-15"', "utf-16le", "UTF-8"])
@pytest.mark.parametrize("kind", ["text/csv", "application/json", "form"])
def test_a_charset_is_honoured(server, kind, charset):
    header, row = ["prix €", *COLUMNS], ["Zürich", 1, 2, 3]
    text = as_csv([header, row])
    if kind == "application/json":
        text = json.dumps({"columns": header, "rows": [row]}, ensure_ascii=False)
    content = text.encode(charset.strip('"'))
    sent = {"content": content, "headers": {"content-type": f"{kind}; charset={charset}"}}
    if kind == "form":
        sent = {"files": {"file": ("table", content, f"text/csv; charset={charset}")}}
    response = server.http.post("/predict", params={"model": "sample", "keep": "prix €"}, **sent)
    assert response.json()["keep"] == {"prix €": ["Zürich"]}


def test_a_charset_yields_to_the_option_and_spares_other_formats(server, name):
    headers = {"content-type": "text/csv; charset=iso-8859-1"}
    X, y = sample()
    table = as_csv([["é", "b", "c", "y"], *zip(*X.T, y, strict=True)])
    for query, content in [("", table.encode("latin-1")), ("&encoding=utf-8", table.encode())]:
        path = f"/fit?model={name}&target=y&method=angular&bulk=knn&extreme=knn{query}"
        assert server.http.post(path, content=content, headers=headers).json()["columns"][0] == "é"
    parquet = as_parquet(pa.table({"é": [1.0], "b": [2.0], "c": [3.0]}))
    assert server.http.post(f"/predict?model={name}", content=parquet, headers=headers).is_success


@pytest.mark.parametrize(
    ("query", "charset"), [("", "unknown-8bit"), ("", "US-ASCII"), ("&encoding=cp1252", "utf-8")]
)
def test_json_is_utf8_unless_a_known_charset_says_otherwise(server, query, charset):
    content = '[{"a": 1, "b": 2, "c": 3, "town": "Zürich"}]'.encode()
    headers = {"content-type": f"application/json; charset={charset}"}
    path = f"/predict?model=sample&keep=town{query}"
    response = server.http.post(path, content=content, headers=headers)
    assert response.json()["keep"] == {"town": ["Zürich"]}


@pytest.mark.parametrize(
    "path", ["/", "/docs", "/static/main.js", "/health", "/ready", "/v2/health/live", "/jobs/none"]
)
def test_head_is_get_without_the_body(server, path):
    head, get = server.http.head(path), server.http.get(path)
    assert (head.status_code, head.content) == (get.status_code, b"")
    assert head.headers["content-length"] == str(len(get.content))


@pytest.mark.parametrize(
    ("forwarded", "prefix"),
    [("", ""), ("/ml/tw/", "/ml/tw"), ("/models", "/models"), ("//elsewhere.example", "")],
)
def test_location_has_a_forwarded_prefix(server, name, forwarded, prefix):
    file, headers = server.api.models.download("sample"), {"x-forwarded-prefix": forwarded}
    response = server.http.post(f"/models/{name}/versions", content=file, headers=headers)
    assert response.headers["location"] == f"{prefix}/models/{name}/versions/1"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("blanks", [0, 1000])
def test_json_with_no_media_type_is_known_by_its_start(server, expected, encoding, blanks):
    content = (" " * blanks + BODY.decode()).encode(encoding)
    assert server.http.post("/predict", content=content).json() == expected
