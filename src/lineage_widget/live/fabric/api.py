"""Calls to Fabric's REST API: paging, long-running operations and bounded retries.

Every request is built in `_send`, which refuses any address outside the endpoint, and goes through a connection pool
for that one host, which follows no redirect. So whatever a reply says, the token reaches no other host.
"""

import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

from urllib3 import HTTPConnectionPool, PoolManager, ProxyManager, Retry, make_headers
from urllib3.exceptions import HTTPError, InvalidHeader, MaxRetryError

from lineage_widget.live.fabric.identity import Token
from lineage_widget.model.errors import LineageError

ENDPOINT = "https://api.fabric.microsoft.com/v1"
REQUEST_SECONDS = 60.0
OPERATION_SECONDS = 600.0
#: The longest `Retry-After` that is waited for.
MOST_WAIT_SECONDS = 120.0
#: Between two polls, and the factor of urllib3's growing pauses, where the reply names no time.
PAUSE_SECONDS = 0.5
ATTEMPTS = 5
MOST_PAGES = 1000
MOST_BYTES = 512 << 20
#: After this many calls in a row have used up their attempts, the rest fail at once.
MOST_OUTAGES = 8
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_CONNECTIONS = 8
_CHUNK_BYTES = 1 << 12
_TRANSIENT = (408, 429, 500, 502, 503, 504)
_REDIRECTS = (301, 302, 303, 307, 308)


class Failure(Exception):
    """A call gave no answer. Its text is safe to show."""

    def __init__(self, message: str, status: int = 0, code: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.code = code

    @property
    def is_denied(self) -> bool:
        return self.status in (401, 403) or self.code.startswith(("Insufficient", "Unauthorized"))


class _Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    #: Empty unless the body is a JSON object.
    body: dict[str, Any]


class Api:
    def __init__(self, endpoint: str, token: Token) -> None:
        self._endpoint, self._token = endpoint, token
        self._pool = _connection_pool(endpoint)
        self._stopped = threading.Event()
        self._outages = 0

    def stop(self) -> None:
        """Ends the waits of all threads, and closes the connections."""
        self._stopped.set()
        self._pool.close()

    def get(self, path: str) -> dict[str, Any]:
        return self._call("GET", self._endpoint + path).body

    def pages(self, path: str, key: str = "value") -> Iterator[dict[str, Any]]:
        """The entries of a list. Those of earlier pages are given before a later page fails."""
        first = url = self._endpoint + path
        seen: set[str] = set()
        while url not in seen and len(seen) < MOST_PAGES:
            seen.add(url)
            page = self._call("GET", url).body
            if not isinstance(page.get(key), list):
                raise Failure("the reply holds no list")
            yield from (entry for entry in page[key] if isinstance(entry, dict))
            following, token = page.get("continuationUri"), page.get("continuationToken")
            if not (following or token):
                return
            if token and not self._is_ours(str(following)):
                # The service gives the token already escaped, as `LDEsMA%3D`.
                following = f"{first}?continuationToken={quote(unquote(str(token)), safe='')}"
            url = str(following)
        raise Failure("its pages never end")

    def result(self, path: str) -> dict[str, Any]:
        """The answer to a POST that only reads, be it given at once or through an operation."""
        reply = self._call("POST", self._endpoint + path)
        if reply.status != 202:
            return reply.body
        # `Location` often names a regional host. The endpoint knows the operation too.
        named = reply.headers.get("x-ms-operation-id")
        url = reply.headers.get("Location", "")
        if named and not self._is_ours(url):
            url = f"{self._endpoint}/operations/{quote(named, safe='')}"
        deadline = time.monotonic() + OPERATION_SECONDS
        while time.monotonic() < deadline:
            wait = _retry_after(reply)
            self._stopped.wait(min(PAUSE_SECONDS if wait is None else max(wait, 0.05), deadline - time.monotonic()))
            reply = self._call("GET", url)
            if reply.body.get("status") == "Succeeded":
                given = reply.headers.get("Location", "")
                is_result = self._is_ours(given) and given != url
                return self._call("GET", given if is_result else f"{url.partition('?')[0]}/result").body
            if reply.body.get("status") == "Failed":
                raise self._failure("the operation failed", 0, reply.body.get("error"))
        raise Failure(f"the operation did not end in {OPERATION_SECONDS:g} seconds")

    def _call(self, method: str, url: str) -> _Reply:
        """`Retry` is stepped here: `urlopen` would neither heed `isRetriable` nor retry a body that is cut short."""
        retry = Retry(ATTEMPTS - 1, backoff_factor=PAUSE_SECONDS, status_forcelist=_TRANSIENT, allowed_methods=None)
        failure, is_renewed = Failure("the API had stopped answering"), False
        while not self._stopped.is_set() and self._outages < MOST_OUTAGES:
            token, wait = self._token.current(), None
            try:
                reply = self._send(method, url, token)
            except (HTTPError, OSError, ValueError) as error:
                failure = Failure(self._token.redact(f"no answer: {error.__context__ or error}")[:300])
            else:
                if reply.status in (200, 202):
                    self._outages = 0
                    return reply
                failure = self._failure(f"HTTP {reply.status}", reply.status, reply.body)
                if reply.status in _REDIRECTS:
                    url, wait = _join_url(url, reply.headers.get("Location", "")), 0.0
                elif reply.status == 401 and not is_renewed and (is_renewed := self._token.renew(token)):
                    wait = 0.0
                elif not retry.is_retry(method, reply.status) or reply.body.get("isRetriable") is False:
                    raise failure
                elif (wait := _retry_after(reply)) and wait > MOST_WAIT_SECONDS:
                    raise Failure(f"{failure}; Fabric asks to wait {wait:g} seconds", reply.status)
            try:
                retry = retry.increment(method)
            except MaxRetryError:
                self._outages += not failure.status
                raise Failure(f"{failure}; tried {ATTEMPTS} times", failure.status, failure.code) from None
            self._stopped.wait(retry.get_backoff_time() if wait is None else wait)
        raise failure

    def _send(self, method: str, url: str, token: str) -> _Reply:
        if not self._is_ours(url):
            raise Failure("the reply leads outside the endpoint, where the token is never sent")
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json", "User-Agent": "lineage-widget"}
        deadline, data = time.monotonic() + REQUEST_SECONDS, bytearray()
        target = urlsplit(url)._replace(scheme="", netloc="", fragment="").geturl()
        with self._pool.urlopen(method, target, headers=headers, redirect=False, preload_content=False) as response:
            # Before urllib3 2.2 there is only `read`, which looks at no deadline until it has the whole chunk.
            read = getattr(response, "read1", response.read)
            while chunk := read(_CHUNK_BYTES, decode_content=False):
                data += chunk
                if len(data) > MOST_BYTES:
                    raise Failure(f"the reply is over {MOST_BYTES >> 20} MB")
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out")
            if response.length_remaining:
                raise ConnectionError("the reply was cut short")
        body = None
        with suppress(ValueError, RecursionError):
            body = json.loads(data)
        if response.status == 200 and not isinstance(body, dict):
            raise Failure("the reply is not the API's JSON")
        return _Reply(response.status, response.headers, body if isinstance(body, dict) else {})

    def _is_ours(self, url: str) -> bool:
        with suppress(ValueError):
            given, own = urlsplit(url), urlsplit(self._endpoint)
            usual = 443 if own.scheme == "https" else 80
            return (
                (given.scheme, given.hostname, given.port or usual) == (own.scheme, own.hostname, own.port or usual)
                and not {"@", "\\"}.intersection(given.netloc)
                and given.path.startswith(f"{own.path}/")
                and ".." not in unquote(given.path).split("/")
            )
        return False

    def _failure(self, what: str, status: int, error: object) -> Failure:
        fields = error if isinstance(error, dict) else {}
        code, message = str(fields.get("errorCode") or ""), str(fields.get("message") or "")
        text = self._token.redact(": ".join(part for part in (what, code, message) if part))
        return Failure(" ".join(text.split())[:300].rstrip("."), status, self._token.redact(code))


def checked_endpoint(endpoint: object) -> str:
    """The base address without a closing slash.

    >>> checked_endpoint(None)
    'https://api.fabric.microsoft.com/v1'
    """
    if endpoint is None:
        return ENDPOINT
    with suppress(ValueError):
        parts = urlsplit(endpoint.strip() if isinstance(endpoint, str) else "")
        is_private = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
        if is_private and parts.hostname and parts.port != 0 and not ("@" in parts.netloc or parts.query):
            return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"
    raise LineageError(f"endpoint must be an https address with the API's version and no more, such as {ENDPOINT}.")


def _connection_pool(endpoint: str) -> HTTPConnectionPool:
    """Through the proxy that the environment names, unless it is plain HTTP, which would show the proxy the token."""
    parts = urlsplit(endpoint)
    proxy = getproxies().get("https") if parts.scheme == "https" and not proxy_bypass(parts.netloc) else None
    settings: dict[str, Any] = {"maxsize": _CONNECTIONS, "timeout": REQUEST_SECONDS, "retries": False}
    with suppress(HTTPError, ValueError):  # The error would quote the proxy's password.
        if not proxy:
            return PoolManager(**settings).connection_from_url(endpoint)
        scheme, _, address = proxy.rpartition("://")
        login, _, host = address.rpartition("@")
        headers = make_headers(proxy_basic_auth=unquote(login)) if login else {}
        manager = ProxyManager(f"{scheme or 'http'}://{host}", proxy_headers=headers, **settings)
        return manager.connection_from_url(endpoint)
    raise LineageError(f"{'https_proxy' if proxy else 'endpoint'} is no valid http or https address.")


def _join_url(url: str, location: str) -> str:
    with suppress(ValueError):
        return urljoin(url, location)
    return ""


def _retry_after(reply: _Reply) -> float | None:
    with suppress(InvalidHeader, ValueError, OverflowError):
        return Retry().parse_retry_after(reply.headers.get("Retry-After", ""))
    return None
