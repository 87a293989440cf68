"""What Starlette, uvicorn and the thread pool leave to us."""

import json
import logging
import socket
import threading
import time

import anyio
import pytest
from mcp import Client

from lineage_widget.api.query_methods import OPERATIONS
from lineage_widget.server.guards import Access
from lineage_widget.server.running import listening
from lineage_widget.server.stoppable import in_thread
from tests.server.running import SQL, serving


def test_a_runaway_query_s_thread_ends(project, monkeypatch):
    ended, giving_up = threading.Event(), threading.Event()

    def endless(lineage):
        try:
            while not giving_up.is_set():
                try:  # noqa: SIM105
                    sum(range(100))
                except Exception:
                    pass
        finally:
            ended.set()

    monkeypatch.setitem(OPERATIONS, "summary", OPERATIONS["summary"]._replace(method=endless))
    try:
        with serving(project, seconds=1) as http:
            answer = http.get("/api/v1/summary")
            assert (answer.status_code, answer.json()["code"]) == (422, "runaway")
            assert ended.wait(30)
            assert http.get("/api/v1/sources").status_code == 200
    finally:
        giving_up.set()


def test_stopping_work_as_it_finishes_never_hits_later_work():
    async def race():
        for turn in range(200):
            with anyio.move_on_after(0.001):
                await in_thread(lambda: time.sleep(turn % 20 / 10_000))  # noqa: B023
            assert await in_thread(lambda: sum(range(1000))) == 499_500

    anyio.run(race)


def test_a_client_that_hangs_up_is_no_fault_of_the_server(project, caplog):
    with serving(project) as http:
        log = logging.getLogger("uvicorn.error")
        log.addHandler(caplog.handler)
        with socket.create_connection(("127.0.0.1", http.base_url.port)) as client:
            client.sendall(b"POST /api/v1/calculate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
        assert http.get("/api/v1/sources").status_code == 200
    log.removeHandler(caplog.handler)
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


def test_a_body_does_not_wait_behind_its_headers():
    with (
        listening(Access(), 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


@pytest.mark.parametrize(("depth", "status"), [(1.0, 200), (1.5, 422), (True, 422)])
def test_an_integer_is_what_json_schema_calls_one(http, depth, status):
    assert http.post("/api/v1/upstream", json={"x": "revenue", "depth": depth}).status_code == status


def test_a_trace_s_notes_reach_http_and_mcp_clients(tmp_path):
    async def over_mcp(url):
        async with Client(url) as client:
            return (await client.call_tool("downstream", {"x": "paid.amount", "limit": 5.0})).structured_content

    (tmp_path / "a.sql").write_text(SQL)
    (tmp_path / "lineage.yml").write_text("edits: {add: [[revenue, 'dashboard:Café']]}", encoding="utf-8")
    with serving(tmp_path) as http:
        [note] = json.loads(http.get("/api/v1/downstream?x=paid.amount").headers["Lineage-Notes"])
        assert note.endswith("revenue -> dashboard:Café")
        assert anyio.run(over_mcp, f"{http.base_url}mcp")["notes"] == [note]
        assert "Lineage-Notes" not in http.get("/api/v1/upstream?x=paid.amount").headers
