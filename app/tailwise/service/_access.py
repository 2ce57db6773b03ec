"""Who may call what."""

import hmac
import ipaddress
import re
from functools import lru_cache
from urllib.parse import urlsplit

from tailwise.contract.errors import AuthError
from tailwise.system.settings import Settings

Headers = dict[bytes, bytes]

_PROBES = frozenset({"/health", "/ready", "/v2/health/live", "/v2/health/ready"})
_PAGES = re.compile(r"/|/docs|/openapi\.json|/static/.*")
_POSTS_THAT_READ = re.compile(
    r"/(predict|evaluate|inspect|loss-ratio|margin-path|return-levels)"
    r"|/v2/models/[^/]+(/versions/[^/]+)?/infer"
)
_MODEL_FILES = re.compile(r"/models/.*/versions/.*/file", re.DOTALL)
_LOCAL_SUFFIXES = (".localhost", ".local", ".internal", ".svc")


class Access:
    """A server with keys requires one of them. A server with none refuses other sites' pages."""

    def __init__(self, settings: Settings) -> None:
        self._full = [key.encode() for key in settings.api_keys]
        self._read = [key.encode() for key in settings.read_keys]
        self._hosts = frozenset(host.lower() for host in settings.allowed_hosts)

    def check(self, method: str, path: str, headers: Headers) -> bool:
        """Raise AuthError unless the request may go on. Returns whether a read key let it in."""
        reads = method in ("GET", "HEAD")
        if reads and (path in _PROBES or _PAGES.fullmatch(path)):
            return False
        if self._full or self._read:
            return self._check_key(path, headers, reads or bool(_POSTS_THAT_READ.fullmatch(path)))
        self._check_site(headers)
        return False

    def _check_key(self, path: str, headers: Headers, reads: bool) -> bool:
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        key = key.strip() if scheme.lower() == b"bearer" else b""
        if _among(key, self._full):
            return False
        if not _among(key, self._read):
            problem = "That key is not valid here" if key else "This server needs a key"
            raise AuthError(f"{problem}; send one as `Authorization: Bearer KEY`.")
        if not reads:
            raise AuthError("This key may only read; use a full key.", "read_only_key", 403)
        if _MODEL_FILES.match(path):
            raise AuthError(
                "A model file holds training values, so this key may not download it; use a full "
                "key.",
                "read_only_key",
                403,
            )
        return True

    def _check_site(self, headers: Headers) -> None:
        host = headers.get(b"host", b"localhost")
        self._check_name(host)
        origin, site = headers.get(b"origin"), headers.get(b"sec-fetch-site")
        if site in (b"cross-site", b"same-site") or (
            origin is not None and not self._is_own_page(origin, host, headers)
        ):
            raise AuthError(
                "A page on another site may not use a server that has no keys. If this is its own "
                "page, have the proxy pass on Host, or send X-Forwarded-Host.",
                "cross_site",
                403,
            )

    def _is_own_page(self, origin: bytes, host: bytes, headers: Headers) -> bool:
        """Whether the request's ``Origin`` is this server.

        A proxy may rewrite Host. Then X-Forwarded-Host, Sec-Fetch-Site or ``allowed_hosts`` must
        confirm the origin.
        """
        page = origin.partition(b"://")[2].lower()
        if page == host.lower():
            return True
        forwarded = headers.get(b"x-forwarded-host", b"").partition(b",")[0].strip().lower()
        is_listed = page.decode("latin-1") in self._hosts
        is_confirmed = page == forwarded or headers.get(b"sec-fetch-site") == b"same-origin"
        if page and (is_confirmed or is_listed):
            self._check_name(page)
            return True
        return False

    def _check_name(self, host: bytes) -> None:
        """Refuse another site's name that resolves to this machine (DNS rebinding)."""
        if not _is_allowed_host(host, self._hosts):
            raise AuthError(
                f"A server with no keys does not answer to {host.decode('latin-1')!r:.80}; "
                "add the name to TAILWISE_ALLOWED_HOSTS, or set keys.",
                "unknown_host",
                403,
            )


def _among(key: bytes, keys: list[bytes]) -> bool:
    return any(hmac.compare_digest(key, known) for known in keys)


@lru_cache(maxsize=64)
def _is_allowed_host(host: bytes, allowed: frozenset[str]) -> bool:
    """Whether the host is an IP address, an allowed name, or a name that no public site can own."""
    try:
        name = urlsplit(f"//{host.decode()}").hostname or ""
        if "." in name and not name.endswith(_LOCAL_SUFFIXES) and not allowed & {name, "*"}:
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
