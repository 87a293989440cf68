import os
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

import lineage_widget as lw
from lineage_widget.cli import main
from lineage_widget.server import running
from lineage_widget.server.guards import Access
from lineage_widget.server.isolation import Isolation
from lineage_widget.server.problems import Refusal
from tests.server.running import serving

ROUTES = ["/", "/api/v1/tool", "/api/v1/nodes", "/mcp", "/view/state"]


@pytest.mark.parametrize("route", ROUTES)
def test_other_hosts_and_origins_are_refused(http, route):
    for headers in (
        {"Host": "other.invalid"},
        {"Host": "localhost.invalid"},
        {"Origin": "http://other.invalid"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
    ):
        assert http.post(route, headers=headers).status_code == http.get(route, headers=headers).status_code == 403


def test_its_own_names_are_let_in(http):
    for host in ("localhost:9", "[::1]:9", "127.0.0.1"):
        assert http.get("/api/v1/tool", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_no_file_is_served(http):
    for path in ("/shop.sql", "/static/served.js", "/%2e%2e/shop.sql", "/api/v1/..%2f..%2fshop.sql"):
        response = http.get(path)
        assert (response.status_code, response.headers["content-type"]) == (404, "application/problem+json")


def test_a_token_and_a_rate(project):
    with serving(project, token="s3cret", rate=2) as http:
        assert {http.get(route, headers={"Authorization": "Bearer wrong"}).status_code for route in ROUTES} == {401}
        assert http.get("/?token=wrong").status_code == 401
        assert http.get("/api/v1/nodes", headers={"Authorization": "Bearer s3cret"}).status_code == 200
        assert http.get("/?token=s3cret", follow_redirects=True).status_code == 200

        answers = [
            http.post("/api/v1/calculate", json=[], headers={"X-Forwarded-For": f"127.0.0.{n}"}) for n in range(3)
        ]
        assert [it.status_code for it in answers] == [422, 422, 429]
        assert 0 < int(answers[2].headers["Retry-After"]) <= 60 and answers[2].json()["status"] == 429
        assert http.get("/api/v1/tool").status_code == 200


def failure(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["serve", "--no-browser", *arguments])
    [line] = capsys.readouterr().err.splitlines()
    assert stop.value.code == 2
    return line


def test_another_address_needs_a_token_before_anything_is_bound(capsys, monkeypatch):
    monkeypatch.delenv("LINEAGE_WIDGET_TOKEN", raising=False)
    monkeypatch.setattr(running, "listening", lambda *_: pytest.fail("It tried to bind."))
    assert "needs --token" in failure(capsys, "--host", "0.0.0.0")
    for host in ("::", "", "my-laptop"):
        with pytest.raises(lw.LineageError, match="needs --token"):
            Access(host)


def test_a_port_in_use_is_one_line(http, capsys):
    assert f"Port {http.base_url.port} is in use" in failure(capsys, "--port", str(http.base_url.port))


def test_without_the_extra_one_line_says_what_to_install(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install "mcp>=2.3,<3"' in failure(capsys)


def test_a_runaway_template_ends_with_an_error(http):
    sql = "-- model: m\nselect {% for a in range(99999) %}{% for b in range(99999) %}x{% endfor %}{% endfor %} from t"
    assert "without end" in http.post("/api/v1/calculate", json={"sql": sql}).json()["result"]["errors"][0]


def test_a_worker_that_dies_is_an_error_too():
    with pytest.raises(Refusal, match="was stopped"):
        anyio.run(Isolation().run, "sql", os._exit, 1)


@pytest.mark.slow
def test_a_runaway_query_is_stopped_while_other_requests_go_on(project):
    wide = f"create table t0({','.join(f'c{n} int' for n in range(5000))});"
    sql = wide + "".join(f"create table t{n} as select*from t0;" for n in range(1, 9000))
    with serving(project, seconds=8) as http, ThreadPoolExecutor() as pool:
        slow = pool.submit(http.post, "/api/v1/calculate", json={"sql": sql})
        assert http.get("/api/v1/summary").status_code == 200
        assert http.post("/api/v1/calculate", json={"sql": "select a from b"}).status_code == 200
        assert not slow.done()
        assert (slow.result().status_code, slow.result().json()["code"]) == (422, "runaway")
        assert http.post("/api/v1/calculate", json={"sql": "select a from b"}).status_code == 200
