"""`from_fabric` against the stand-in. With FABRIC_REST_API_SPECS set, its replies are held against that checkout."""

import json
import logging
import os
import sys
import time
import traceback
from types import SimpleNamespace

import pytest
from jsonschema import ValidationError

import lineage_widget as lw
from lineage_widget.live.fabric import api, read
from lineage_widget.live.fabric.identity import Token
from tests.live.specification import validate
from tests.live.stand_in import TOKEN, WORKSPACE, StandIn, error, guid, state
from tests.live.workspace import EDGES, ITEMS

SPECS = os.environ.get("FABRIC_REST_API_SPECS")
NOTEBOOK = guid("Load sales.Notebook")
WITHOUT_NOTEBOOK = EDGES - {("gold.orders", "gold.sales")}


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(api, "PAUSE_SECONDS", 0.001)


@pytest.fixture
def fabric():
    with StandIn(ITEMS) as server:
        server.follows_specification = True
        yield server
    assert all(
        method == "GET" or (method == "POST" and "/getDefinition" in path) for method, path, _ in server.requests
    )
    for reply in server.replies if SPECS and server.follows_specification else ():
        validate(SPECS, *reply)


@pytest.fixture
def elsewhere():
    with StandIn(ITEMS) as server:
        yield server
    assert server.requests == []


def load(server, workspace=WORKSPACE, token=TOKEN):
    return lw.from_fabric(workspace, token=token, endpoint=server.endpoint)


def pairs(lineage):
    return {(edge.source, edge.target) for edge in lineage.edges() if edge.source != edge.target}


def only_warning(lineage):
    [warning] = lineage.warnings()
    return warning


@pytest.mark.skipif(not SPECS, reason="FABRIC_REST_API_SPECS names no checkout")
def test_the_specification_refuses_wrong_replies():
    validate(SPECS, "GET", f"/v1/operations/{NOTEBOOK}", 200, {}, state("Running"))
    with pytest.raises(ValidationError):
        validate(SPECS, "GET", f"/v1/operations/{NOTEBOOK}", 200, {}, state("Done"))
    with pytest.raises(ValidationError):
        validate(SPECS, "GET", f"/v1/workspaces/{WORKSPACE}/lakehouses/{NOTEBOOK}/tables", 200, {}, {"value": []})


def test_a_workspace_is_traced_from_report_to_lakehouse(fabric):
    lineage = load(fabric, "shop")
    assert (pairs(lineage), list(lineage.warnings())) == (EDGES, [])
    assert [(hop.node, hop.column) for hop in lineage.upstream("dashboard:Board.Revenue")] == [
        ("model:Shop.Sales", "Revenue"),
        ("model:Shop.Sales", "Gross"),
        ("gold.sales", "gross"),
        ("gold.orders", "net"),
        ("bronze.orders", "net"),
    ]
    assert lineage.info("bronze.returns").declared  # On the second page of tables.


def test_several_workspaces_are_one_graph_with_their_namesakes_apart():
    target = {"workspaceId": guid("Finance"), "itemId": guid("Finance/Gold.Lakehouse"), "path": "Tables/orders"}
    shortcut = {"path": "Tables", "name": "orders", "target": {"type": "OneLake", "oneLake": target}}
    items = {
        "Gold.Lakehouse": {"tables": ["orders"], "shortcuts": [shortcut]},
        "Load sales.Notebook": ITEMS["Load sales.Notebook"],
        "Finance/Gold.Lakehouse": {"tables": ["orders"]},
    }
    with StandIn(items) as server:
        lineage = load(server, ["Shop", guid("Finance"), WORKSPACE])
    assert pairs(lineage) == {("finance.gold.orders", "shop.gold.orders"), ("shop.gold.orders", "shop.gold.sales")}
    assert list(lineage.warnings()) == []


def test_a_warehouse_gives_its_views_where_the_service_has_its_definition():
    view = {"dbo/Views/v.sql": "CREATE VIEW dbo.v AS SELECT id FROM Gold.dbo.sales"}
    with StandIn({"DW.Warehouse": view, "Gold.Lakehouse": {"tables": ["sales"]}}) as server:
        assert pairs(load(server)) == {("gold.sales", "dw.dbo.v")}


def test_a_kql_database_and_a_variable_library_are_read_as_their_exports_are():
    schema = ".create table Raw (a: int)\n\n.create function Doubled() { Raw | project b = a * 2 }\n"
    variables = json.dumps({"variables": [{"name": "Source", "value": guid("Bronze.Lakehouse")}]})
    target = {"oneLake": {"itemId": "$(/**/Vars/Source)", "path": "Tables/orders"}}
    items = {
        "Events.KQLDatabase": {"DatabaseSchema.kql": schema},
        "Vars.VariableLibrary": {"variables.json": variables},
        "Bronze.Lakehouse": {"tables": ["orders"]},
        "Gold.Lakehouse": {"tables": [], "shortcuts": [{"path": "Tables", "name": "orders", "target": target}]},
    }
    with StandIn(items) as server:
        assert pairs(load(server)) == {("events.raw", "events.doubled"), ("bronze.orders", "gold.orders")}


def test_a_shortcut_whose_target_is_withheld_is_a_node_with_a_gap():
    shortcut = {"path": "Tables", "name": "orders", "target": {"type": "AdlsGen2"}}
    with StandIn(ITEMS | {"Gold.Lakehouse": {"tables": ["sales"], "shortcuts": [shortcut]}}) as server:
        lineage = load(server)
    origins = lineage.origins("gold.sales.gross")
    assert [(row.node, row.end) for row in origins] == [("gold.orders", "gap")]
    assert [gap.code for gap in origins.gaps] == ["invalid-shortcut"]


def test_a_few_items_are_fetched_at_a_time():
    with StandIn({f"N{n}.Notebook": ITEMS["Load sales.Notebook"] for n in range(12)}) as server:
        server.fault("getDefinition", lambda *reply: time.sleep(0.05) or reply)
        assert sum(node.kind == "notebook" for node in load(server).nodes()) == 12
    assert 1 < server.most_at_once <= read.AT_ONCE


def test_a_notebook_gives_its_own_workspace_and_token(fabric, monkeypatch):
    tools = SimpleNamespace(
        runtime=SimpleNamespace(context={"currentWorkspaceId": WORKSPACE}),
        credentials=SimpleNamespace(getToken={"pbi": TOKEN}.get),
    )
    monkeypatch.setitem(sys.modules, "notebookutils", tools)
    assert pairs(lw.from_fabric(endpoint=fabric.endpoint)) == EDGES


def test_a_credential_is_asked_again_once_its_token_expires(fabric):
    tokens, scopes = ["an.expired.token", TOKEN], []
    credential = SimpleNamespace(get_token=lambda scope: scopes.append(scope) or SimpleNamespace(token=tokens.pop(0)))
    assert pairs(load(fabric, token=credential)) == EDGES
    assert scopes == ["https://api.fabric.microsoft.com/.default"] * 2


@pytest.mark.parametrize(
    ("workspace", "token", "message"),
    [
        (None, TOKEN, "give the workspace's name or id"),
        ([], TOKEN, "not an empty list"),
        (WORKSPACE, None, "give token="),
        (WORKSPACE, 5, "not a int"),
        (WORKSPACE, f"{TOKEN}\nX-More: 1", "characters that no access token has"),
        (WORKSPACE, "a.wrong.token", "needs a current token"),
        ("Shopp", TOKEN, "Closest: Shop"),
        (guid("Finance"), TOKEN, "WorkspaceNotFound"),
    ],
)
def test_a_wrong_call_says_what_would_work(fabric, workspace, token, message):
    with pytest.raises(lw.LineageError, match=message) as caught:
        load(fabric, workspace, token)
    assert TOKEN not in "".join(traceback.format_exception(caught.value))


def test_a_workspace_that_may_not_be_listed_names_the_role(fabric):
    fabric.fault("/items$", error(403, "InsufficientPrivileges"))
    with pytest.raises(lw.LineageError, match="Viewer role"):
        load(fabric)


@pytest.mark.parametrize(
    ("path", "code", "named", "left"),
    [
        (f"{NOTEBOOK}/getDefinition", "InsufficientPrivileges", "read and write permission", WITHOUT_NOTEBOOK),
        (f"{NOTEBOOK}/getDefinition", "ItemHasProtectedLabel", "sensitivity label.", WITHOUT_NOTEBOOK),
        (f"{guid('Bronze.Lakehouse')}/tables", "InsufficientScopes", "Lakehouse.Read.All", EDGES),
        (f"{guid('Gold.Lakehouse')}/shortcuts", "InsufficientScopes", "OneLake.Read.All", EDGES - {("bronze.orders", "gold.orders")}),
    ],
)  # fmt: skip
def test_what_may_not_be_read_names_the_permission(fabric, path, code, named, left):
    fabric.fault(path, error(403, code))
    lineage = load(fabric)
    [warning] = lineage.warnings("missing-permission")
    assert named in warning.message
    assert (pairs(lineage), fabric.count(path)) == (left, 1)


def test_throttling_is_waited_out(fabric):
    fabric.fault("/items$", error(429, "RequestBlocked", Retry_After=1), times=1)
    fabric.fault("/result", error(503, "ServiceUnavailable"), times=2)
    start = time.monotonic()
    assert pairs(load(fabric)) == EDGES
    assert time.monotonic() - start >= 1


@pytest.mark.parametrize(
    ("path", "reply", "cause", "calls"),
    [
        ("getDefinition", error(429, "RequestBlocked", Retry_After=0), "tried 5 times", 5),
        ("getDefinition", error(429, "RequestBlocked", Retry_After=3600), "wait 3600 seconds", 1),
        ("getDefinition", error(500, "UnknownError"), "HTTP 500", 5),
        ("getDefinition", None, "no answer", 5),
        ("$", (200, {}, state("Failed", error=error(0, "Corrupted")[2])), "operation failed: Corrupted", 1),
    ],
)
def test_a_failing_item_costs_only_itself(fabric, path, reply, cause, calls):
    pattern = f"{NOTEBOOK}/?{path}"
    fabric.fault(pattern, reply)
    lineage = load(fabric)
    [warning] = lineage.warnings("unreadable-item")
    assert (warning.file, cause in warning.message) == ("Load sales.Notebook", True)
    assert (pairs(lineage), fabric.count(pattern)) == (WITHOUT_NOTEBOOK, calls)


def test_requests_and_operations_time_out(fabric, monkeypatch):
    monkeypatch.setattr(api, "OPERATION_SECONDS", 0.2)
    fabric.fault(f"operations/{NOTEBOOK}", (200, {}, state("Running")))
    client = api.Api(fabric.endpoint, Token(TOKEN))
    with pytest.raises(api.Failure, match=r"did not end in 0\.2 seconds"):
        client.result(f"/workspaces/{WORKSPACE}/items/{NOTEBOOK}/getDefinition")
    monkeypatch.setattr(api, "REQUEST_SECONDS", 0.05)
    fabric.fault("/items$", lambda *_: fabric.released.wait(30) and None)
    with pytest.raises(lw.LineageError, match="timed out; tried 5 times"):
        load(fabric)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"<html>Sign in</html>", "not the API's JSON"),
        ({}, "holds no definition"),
        ({"definition": {"parts": [{"path": "a.py", "payload": "?!", "payloadType": "InlineBase64"}]}}, "not base64"),
    ],
)
def test_a_damaged_reply_is_a_warning(fabric, body, cause):
    fabric.follows_specification = False
    fabric.fault(f"{NOTEBOOK}/result", (200, {}, body))
    assert cause in load(fabric).warnings("unreadable-item")[0].message


def test_pages_that_loop_end(fabric):
    page = {"continuationUri": f"{fabric.endpoint}/workspaces/{WORKSPACE}/items"}
    fabric.fault("/items$", lambda status, headers, body: (status, headers, body | page))
    assert "first 2 items" in only_warning(load(fabric)).message


def test_what_the_api_cannot_give_is_said():
    items = {"DW.Warehouse": {}, "Flow.ApacheAirflowJob": {}, "New.Lakehouse": {"schema": "dbo"}}
    with StandIn(items | {"Later.Lakehouse": {"schema": "dbo", "tables": ["hr/staff", "dbo/days"]}}) as server:
        lineage = load(server)
    assert [node.id for node in lineage.nodes()] == ["later.dbo.days", "later.hr.staff"]
    said = {warning.file: warning.message for warning in lineage.warnings()}
    assert "Git export" in said["DW.Warehouse"]
    assert "from_spark" in said["New.Lakehouse"]
    assert "ApacheAirflowJob" in said["Flow.ApacheAirflowJob"]
    assert not lineage.upstream("later.dbo.days").complete  # The job may fill it.


def test_an_item_that_only_shows_tables_fills_none():
    with StandIn({"Board.Exploration": {}, "Env.Environment": {}, "Lake.Lakehouse": {"tables": ["days"]}}) as server:
        lineage = load(server)
    assert [warning.subject for warning in lineage.warnings()] == ["Fabric Exploration"]
    assert lineage.upstream("days").complete


def test_addresses_of_another_host_are_replaced_by_the_endpoints_own(fabric, elsewhere):
    def moved(status, headers, body):
        def there(fields):
            return {
                k: v.replace(fabric.endpoint, elsewhere.endpoint) if isinstance(v, str) else v
                for k, v in fields.items()
            }

        return status, there(headers), body and there(body)

    fabric.fault("", moved)
    lineage = load(fabric, "Shop")
    assert (pairs(lineage), list(lineage.warnings())) == (EDGES, [])


@pytest.mark.parametrize("status", [202, 301, 302, 303, 307, 308])
def test_a_location_on_another_host_is_not_followed(fabric, elsewhere, status):
    fabric.follows_specification = False
    fabric.fault(f"{NOTEBOOK}/getDefinition", (status, {"Location": f"{elsewhere.endpoint}/x", "Retry-After": 0}, None))
    assert "outside the endpoint" in load(fabric).warnings("unreadable-item")[0].message


def test_a_next_page_on_another_host_is_not_fetched(fabric, elsewhere):
    page = {"continuationUri": f"{elsewhere.endpoint}/workspaces"}
    fabric.fault("/items$", lambda status, headers, body: (status, headers, {"value": body["value"]} | page))
    assert "outside the endpoint" in only_warning(load(fabric)).message


def test_plain_http_passes_no_proxy(fabric, elsewhere, monkeypatch):
    monkeypatch.setenv("http_proxy", elsewhere.endpoint.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    assert pairs(load(fabric)) == EDGES


def test_which_addresses_count_as_the_default_endpoint():
    """These only compare text. Nothing is sent."""
    client = api.Api(api.checked_endpoint(None), Token(TOKEN))
    assert client._is_ours("https://API.fabric.microsoft.com:443/v1/operations/1")
    for url in (
        "http://api.fabric.microsoft.com/v1/x",
        "https://api.fabric.microsoft.com:8443/v1/x",
        "https://api.fabric.microsoft.com.example/v1/x",
        "https://api.fabric.microsoft.com@host.example/v1/x",
        "https://api.fabric.microsoft.com/v1/%2e%2e/x",
        "https://api.fabric.microsoft.com/v10/x",
        "https://[/v1/x",
    ):
        assert not client._is_ours(url)
    for endpoint in ("http://host.example/v1", "https://me:pw@host.example/v1", "host.example/v1", "https://h:x/v1", 5):
        with pytest.raises(lw.LineageError, match="https address"):
            api.checked_endpoint(endpoint)


def test_token_and_definitions_reach_no_log_export_or_cache(fabric, tmp_path, monkeypatch, caplog, capsys):
    monkeypatch.setenv("LINEAGE_WIDGET_CACHE", str(tmp_path / "cache"))
    caplog.set_level(logging.DEBUG)
    fabric.fault("/tables", error(403, "InsufficientScopes", f"The token {TOKEN} lacks a scope."))
    (tmp_path / "copy.sql").write_text("CREATE TABLE mine.copy AS SELECT * FROM gold.sales")
    merged = load(fabric) | lw.load(tmp_path / "copy.sql")
    assert [column.name for column in merged.info("mine.copy").columns] == ["id", "gross"]
    assert "The token *** lacks" in merged.warnings()[0].message
    merged.save(tmp_path / "saved.json")
    merged.save(tmp_path / "saved.html")
    written = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert TOKEN.encode() not in b"".join([*written.values(), f"{caplog.text}{capsys.readouterr()}".encode()])
    cached = b"".join(data for path, data in written.items() if "cache" in path.relative_to(tmp_path).parts)
    assert (b"mine.copy" in cached, b"gross" in cached) == (True, False)


def test_an_item_that_the_git_export_has_too_counts_once(fabric, tmp_path):
    (tmp_path / "Load sales.Notebook").mkdir()
    text = ITEMS["Load sales.Notebook"]["notebook-content.py"].replace("1.2", "1.25")
    (tmp_path / "Load sales.Notebook/notebook-content.py").write_text(text)
    live, repo = load(fabric), lw.load(tmp_path)
    for merged, formula in ((live | repo, "net * 1.2"), (repo | live, "net * 1.25")):
        assert [node.id for node in merged.nodes()] == [node.id for node in live.nodes()]
        assert merged.info("gold.sales.gross").expressions == (formula,)
