import json
import time

import pytest

import lineage_widget as lw
from lineage_widget.api.query_methods import OPERATIONS
from tests.server.running import SQL, serving

VALUES = {"a": "orders", "b": "revenue", "x": "paid.amount", "text": SQL, "name": "id", "tag": "pii"}


def test_every_query_has_a_route_and_is_in_the_document(http):
    paths = http.get("/openapi.json").json()["paths"]
    for name in OPERATIONS:
        given = {
            it["name"]: VALUES[it["name"]] for it in paths[f"/api/v1/{name}"]["get"]["parameters"] if it["required"]
        }
        got, posted = http.get(f"/api/v1/{name}", params=given), http.post(f"/api/v1/{name}", json=given)
        assert (got.status_code, got.json()) == (200, posted.json()), name


def test_a_flag_is_true_or_false(http):
    assert [row["node"] for row in http.get("/api/v1/impact?x=orders&final=true").json()] == ["revenue"]
    assert len(http.post("/api/v1/impact", json={"x": "orders", "final": False}).json()) == 2
    assert http.get("/api/v1/impact?x=orders&final=perhaps").status_code == 422


def test_an_answer_is_the_library_s(http, project):
    assert (
        http.get("/api/v1/upstream?x=revenue.total&depth=1").json()
        == lw.load(project).upstream("revenue.total", 1).to_dicts()
    )


@pytest.mark.parametrize(
    ("route", "field", "said"),
    [
        ("status?folder=.", "folder", "names a path"),
        ("trust-chain?x=paid&folder=.", "folder", "names a path"),
        ("diff?text=x&other=.", "other", "names a path"),
        ("info", "x", "missing"),
        ("info?x=payd", "x", "Closest: paid"),
        ("trace?x=paid&depth=-1", "depth", "whole number"),
        ("trace?x=paid&direction=up", "direction", "upstream"),
    ],
)
def test_wrong_arguments(http, route, field, said):
    response = http.get(f"/api/v1/{route}")
    [error] = response.json()["errors"]
    assert (response.status_code, error["field"]) == (422, field) and said in error["message"]


def test_file_changes_are_followed_and_a_broken_one_keeps_the_graph(tmp_path):
    def after_change(version):
        for _ in range(300):
            if (state := http.post("/view/state", json={}).json())["version"] > version:
                break
            time.sleep(0.1)
        return state["problem"], [it["id"] for it in http.get("/api/v1/nodes").json()]

    with serving(tmp_path) as http:
        assert http.get("/api/v1/nodes").status_code == 409
        (tmp_path / "a.sql").write_text("INSERT INTO b SELECT x FROM a")
        assert after_change(1) == (None, ["a", "b"])
        (tmp_path / "lineage.yml").write_text("nonsense: 1")
        problem, nodes = after_change(2)
        assert "lineage.yml, line 1" in problem and nodes == ["a", "b"]


def test_an_answer_says_whether_it_is_complete_over_http_and_mcp(tmp_path):
    sql = "CREATE TABLE sure AS SELECT 1 AS one; CREATE TABLE paid AS SELECT id FROM ${env}.orders"
    (tmp_path / "a.sql").write_text(sql)
    with serving(tmp_path) as http:
        short, whole = (http.get(f"/api/v1/upstream?x={x}").headers for x in ("paid.id", "sure.one"))
        assert (short["Lineage-Complete"], whole["Lineage-Complete"], whole.get("Lineage-Gaps")) == (
            "false",
            "true",
            None,
        )
        gaps = lw.load(tmp_path).upstream("paid.id").gaps.to_dicts()
        assert json.loads(short["Lineage-Gaps"]) == gaps and "Lineage-Complete" not in http.get("/api/v1/nodes").headers
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "origins", "arguments": {"x": "paid.id"}},
        }
        answer = http.post("/mcp", json=call, headers={"Accept": "application/json"}).json()["result"][
            "structuredContent"
        ]
        assert list(answer.items())[:2] == [("complete", False), ("gaps", gaps)]
        assert http.post("/api/v1/calculate", json={"sql": sql}).json()["summary"].startswith("Not complete: 1 gap")
