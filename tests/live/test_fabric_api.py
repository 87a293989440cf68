"""The HTTP client of `from_fabric`, against servers on loopback."""

import socketserver
import threading
from base64 import b64encode
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

import lineage_widget as lw
from lineage_widget.live.fabric import api
from lineage_widget.live.fabric.identity import Token
from tests.live.stand_in import TOKEN, StandIn, error


@pytest.fixture
def fabric(monkeypatch):
    monkeypatch.setattr(api, "PAUSE_SECONDS", 0.001)
    with StandIn({}) as server:
        yield server


@contextmanager
def raw_server(reply):
    """Answers each request on a connection with these bytes, and keeps the requests and the number of connections."""
    seen = SimpleNamespace(requests=[], connections=0)

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            seen.connections += 1
            while self.rfile.peek():
                seen.requests.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
                self.wfile.write(reply)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, seen.address = True, f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield seen
        server.shutdown()


def get(endpoint, times=1):
    client = api.Api(endpoint, Token(TOKEN))
    with closing(SimpleNamespace(close=client.stop)):
        return [client.get("/workspaces") for _ in range(times)][-1]


@pytest.mark.parametrize(
    "reply",
    [
        (200, {"Content-Length": 99}, b"{}"),
        (307, {"Location": "/v1/workspaces?moved=1"}, None),
        error(503, "Busy", Retry_After="Wed, 21 Oct 2015 07:28:00 GMT"),
        error(503, "Busy", Retry_After="soon"),
    ],
)
def test_a_passing_fault_costs_one_more_request(fabric, reply):
    fabric.fault("workspaces$", reply, times=1)
    assert (len(get(fabric.endpoint)["value"]), len(fabric.requests)) == (2, 2)


@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        ((503, {}, {"errorCode": "Gone", "isRetriable": False}), "HTTP 503: Gone$", 1),
        ((200, {}, b" " * (2 << 20)), "over 1 MB", 1),
        ((307, {"Location": "/v1/workspaces"}, None), "tried 5 times", 5),
    ],
    ids=["not retriable", "too large", "a loop"],
)
def test_a_lasting_fault_ends_the_call(fabric, monkeypatch, reply, cause, requests):
    monkeypatch.setattr(api, "MOST_BYTES", 1 << 20)
    fabric.fault("workspaces", reply)
    with pytest.raises(api.Failure, match=cause):
        get(fabric.endpoint)
    assert len(fabric.requests) == requests


@pytest.mark.parametrize(
    "body", [b"Content-Length: 2\r\n\r\n{}", b"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n"]
)
def test_calls_share_a_connection(body):
    with raw_server(b"HTTP/1.1 200 OK\r\n" + body) as server:
        assert get(f"http://{server.address}/v1", times=3) == {}
    assert (len(server.requests), server.connections) == (3, 1)


@pytest.mark.parametrize(("scheme", "no_proxy"), [("http://", ""), ("", ""), ("http://", "127.0.0.1")])
def test_https_is_tunnelled_through_the_environments_proxy(fabric, monkeypatch, scheme, no_proxy):
    with raw_server(b"HTTP/1.1 403 Forbidden\r\n\r\n") as proxy:
        monkeypatch.setenv("https_proxy", f"{scheme}me:p%40ss@{proxy.address}")
        monkeypatch.setenv("no_proxy", no_proxy)
        monkeypatch.setattr(api, "REQUEST_SECONDS", 0.2 if no_proxy else 60)
        with pytest.raises(api.Failure, match="no answer" if no_proxy else "403"):
            get(fabric.endpoint.replace("http:", "https:"))
    assert len(proxy.requests) == (0 if no_proxy else api.ATTEMPTS)
    for request in proxy.requests:
        assert request.startswith(f"CONNECT {fabric.endpoint.split('/')[2]} ")
        assert (b64encode(b"me:p@ss").decode() in request, TOKEN in request) == (True, False)


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(fabric, monkeypatch):
    monkeypatch.setenv("https_proxy", f"socks5://me:secret@{fabric.endpoint.split('/')[2]}")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(lw.LineageError, match=r"^https_proxy is no valid http or https address\.$"):
        get(fabric.endpoint.replace("http:", "https:"))
