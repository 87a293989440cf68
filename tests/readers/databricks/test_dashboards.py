"""Each widget's fields trace through its dataset."""

import json
import random

import pytest

import lineage_widget as lw
from tests.projects import column_edges, left_on_disk, loaded, table_edges

SALES = {"name": "d", "displayName": "Sales", "queryLines": ["SELECT day, qty,\n", "qty * price AS net FROM c.g.sales"]}
NET = {("c.g.sales.qty", "dashboard:shop.v"), ("c.g.sales.price", "dashboard:shop.v")}


def widget(fields, dataset="d", kind="bar", title="", **query):
    listed = [{"name": name, "expression": text} for name, text in fields.items()]
    query = {"datasetName": dataset, "fields": listed, **query}
    spec = {"widgetType": kind, "frame": {"title": title}}
    return {"widget": {"name": "w", "queries": [{"name": "main_query", "query": query}], "spec": spec}}


def dashboard(datasets, *widgets, **more):
    return {"datasets": datasets, "pages": [{"name": "p", "layout": list(widgets)}], **more}


def load(folder, *parts, **more):
    return lw.load(folder({"shop.lvdash.json": dashboard(*parts, **more)}))


def text_parameter(keyword, value):
    return {"keyword": keyword, "defaultSelection": {"values": {"values": [{"value": value}]}}}


@pytest.mark.parametrize(
    ("dataset", "expression"),
    [
        (SALES, "SUM(`net`)"),
        ({"query": "SELECT qty * price AS net FROM c.g.sales WHERE day BETWEEN :when.min AND :when.max;"}, "`net`"),
        ({"queryLines": ["SELECT qty * price AS net -- all", "FROM c.g.sales"]}, "`net`"),
        ({"queryLines": ["SELECT qty * price AS net FROM sales"], "catalog": "c", "schema": "g"}, "`net`"),
        ({"query": "USE CATALOG c; SELECT qty * price AS net FROM g.sales WHERE a = {{ a }}"}, "`net`"),
        (
            {"query": "SELECT * FROM IDENTIFIER(:env || '.g.sales')", "parameters": [text_parameter("env", "c")]},
            "`qty` * `price`",
        ),
        (
            {"query": "SELECT SUM(s.qty), max(`price`), COUNT(*) FROM c.g.sales s"},
            "`sum(qty)` * `max(price)` / `count(1)`",
        ),
        ({"asset_name": "c.g.sales"}, "SUM(`qty` * `price`)"),
        (
            {
                "asset_name": "c.g.sales",
                "columns": [
                    {"displayName": "Net total", "expression": "SUM(`line net`)"},
                    {"displayName": "line net", "expression": "`qty` * `price`"},
                ],
            },
            "MEASURE(`Net total`)",
        ),
        (
            {"config": {"source": "c.g.sales", "measures": [{"name": "net", "expr": "SUM(qty * price)"}]}},
            "MEASURE(net)",
        ),
        (
            {"config": {"source": "SELECT qty * price AS net FROM c.g.sales", "dimensions": [{"expr": "source.*"}]}},
            "SUM(`net`)",
        ),
    ],
)
def test_each_form_of_dataset(dataset, expression, folder):
    lineage = load(folder, [{"name": "d", **dataset}], widget({"v": expression}))
    assert (column_edges(lineage), list(lineage.warnings())) == (NET, [])


def test_a_measure_of_a_metric_view_leads_to_the_views_source(folder):
    view = "source: c.g.sales\nmeasures:\n  - name: Net Sales\n    expr: SUM(price)"
    files = {
        "v.sql": f"CREATE VIEW c.g.kpis WITH METRICS LANGUAGE YAML AS $$\n{view}\n$$",
        "shop.lvdash.json": dashboard([{"name": "d", "asset_name": "c.g.kpis"}], widget({"v": "MEASURE(`Net Sales`)"})),
    }
    assert [(row.node, row.column) for row in lw.load(folder(files)).origins("shop.v")] == [("c.g.sales", "price")]


def test_a_measures_window_only_chooses(folder):
    columns = [{"displayName": "run", "expression": "SUM(`qty`) AGGREGATE OVER (ORDER BY `day` TRAILING 7 DAY)"}]
    lineage = load(folder, [SALES | {"columns": columns}], widget({"v": "MEASURE(`run`)"}))
    assert {(edge.source_column, edge.role) for edge in lineage.column_edges()} == {
        ("qty", "value"),
        ("day", "condition"),
    }


def test_fields_of_one_name_stay_apart(folder):
    stock = {"name": "s", "displayName": "Stock", "query": "SELECT qty FROM c.g.stock"}
    widgets = [widget({"qty": "`qty`"}), widget({"qty": "qty"}), widget({"qty": "`qty`"}, "s")]
    widgets += [widget({"n": "MAX(`day`)"}, title="Last"), widget({"n": "SUM(`qty`)"}, title="Sold")]
    assert column_edges(load(folder, [SALES, stock], *widgets)) == {
        ("c.g.sales.qty", "dashboard:shop.Sales[qty]"),
        ("c.g.stock.qty", "dashboard:shop.Stock[qty]"),
        ("c.g.sales.day", "dashboard:shop.Last[n]"),
        ("c.g.sales.qty", "dashboard:shop.Sold[n]"),
    }


def test_filters_decide_rows_and_add_no_column_of_their_own(folder):
    picker = widget({"day": "`day`", "a": "COUNT_IF(`associative_filter_predicate_group`)"}, kind="filter-date-picker")
    count = widget({"count(*)": "COUNT(`*`)"}, filters=[{"expression": "`qty` > 0"}])
    lineage = load(folder, [SALES], picker, count, widget({}, kind="filter-text", parameters=[{"keyword": "k"}]))
    assert [own.name for node in lineage.nodes() if node.kind == "dashboard" for own in node.columns] == [
        "day",
        "count(*)",
    ]
    assert "dashboard:shop" in {row.node for row in lineage.impact("c.g.sales.qty")}
    assert not lineage.warnings()


def test_related_datasets(folder):
    shops = {"name": "s", "query": "SELECT id, town FROM c.g.shops"}
    graph = {
        "sources": [{"name": "Sales", "datasetName": "d"}, {"name": "Shops", "datasetName": "s"}],
        "measures": [{"name": "Total", "expr": "SUM(`Sales`.`net`)"}],
    }
    shown = widget({"v": "MEASURE(`Total`)", "town": "`Shops`.`town`"}, "")
    lineage = load(folder, [SALES, shops], shown, relationshipGraphs=[graph])
    assert column_edges(lineage) == {*NET, ("c.g.shops.town", "dashboard:shop.town")}


@pytest.mark.parametrize("catalog", ["${env}", "{{env}}", "{env}", "__ENV__", "<env>"])
def test_what_a_deployment_fills_in_is_a_param(catalog, folder):
    dataset = {"name": "d", "query": f"SELECT qty * price AS v FROM {catalog}.g.sales"}
    root = folder({"shop.lvdash.json": dashboard([dataset], widget({"v": "`v`"}))})
    assert "unresolved-parameter" in {gap.code for gap in lw.load(root).gaps()}
    assert column_edges(lw.load(root, params={"env": "c"})) == NET


@pytest.mark.parametrize("form", ["file", "text", "mapping"])
def test_a_bundle_names_it_and_says_where_its_tables_are(form, folder):
    table = "sales" if form == "file" else "${var.layer}.sales"
    shown = dashboard([{"name": "d", "query": f"SELECT qty * price AS v FROM {table}"}], widget({"v": "`v`"}))
    resource = {"display_name": "shop", "dataset_catalog": "${var.env}", "dataset_schema": "g"}
    inline = {"serialized_dashboard": json.dumps(shown) if form == "text" else shown}
    resource |= {"file_path": "../src/x.json"} if form == "file" else inline
    files = {
        "databricks.yml": "include: [r/*.yml]\nvariables: {env: {default: c}, layer: {default: g}}",
        "r/d.yml": {"resources": {"dashboards": {"d": resource}}},
    }
    lineage = lw.load(folder(files | ({"src/x.json": shown} if form == "file" else {})))
    assert (column_edges(lineage), list(lineage.warnings())) == (NET, [])


def test_the_answer_of_the_api(folder):
    answer = {"display_name": "shop", "serialized_dashboard": json.dumps(dashboard([SALES], widget({"v": "`net`"})))}
    assert column_edges(lw.load(folder({"export.json": answer}))) == NET


def test_what_is_broken_costs_only_itself(folder):
    broken = {"name": "b", "query": "SELECT a +* FROM c.g.stock WHERE"}
    idle = {"name": "i", "query": "SELECT a FROM c.g.idle"}
    widgets = [widget({"v": "`net`", "odd": "`day` +* 1"}), widget({"a": "`a`"}, "b"), widget({"lost": "`x`"}, "gone")]
    lineage = load(folder, [SALES, broken, idle], *widgets)
    complete = {name: lineage.upstream(f"shop.{name}").complete for name in ("v", "odd", "a", "lost")}
    assert complete == {"v": True, "odd": False, "a": False, "lost": False}
    assert {source for source, _ in table_edges(lineage)} == {"c.g.sales", "c.g.stock", "c.g.idle"}


def test_a_secret_parameter_is_not_kept(tmp_path, monkeypatch):
    dataset = {"name": "d", "query": "SELECT aes_decrypt(card, :aes_key) AS v FROM c.g.sales"}
    dataset["parameters"] = [text_parameter("aes_key", "hunter2hunter2")]
    lineage = loaded(tmp_path, monkeypatch, {"a.lvdash.json": json.dumps(dashboard([dataset], widget({"v": "`v`"})))})
    assert "hunter2" not in left_on_disk(tmp_path, lineage)


def damaged(value, rng):
    """The same JSON, with some parts in another shape."""
    if rng.random() < 0.06:
        return rng.choice([None, 1, "", "`", "(", [], {}, [value], {"name": value}, True])
    if isinstance(value, dict):
        return {key: damaged(entry, rng) for key, entry in value.items()}
    return [damaged(entry, rng) for entry in value] if isinstance(value, list) else value


def test_no_shape_makes_the_reader_fail(folder):
    rng, view = random.Random(1), {"source": "t", "dimensions": [{"name": "a", "expr": "a"}], "filter": "a > 1"}
    datasets = [SALES | {"columns": [{"displayName": "x", "expression": "`x` + 1"}]}, {"name": "m", "config": view}]
    graph = {"sources": [{"name": "S", "datasetName": "d"}], "measures": [{"name": "T", "expr": "SUM(S.net)"}]}
    whole = dashboard(datasets, widget({"x": "`x`"}), widget({"t": "T"}, ""), relationshipGraphs=[graph])
    lineage = lw.load(folder({f"{number}.lvdash.json": json.dumps(damaged(whole, rng)) for number in range(60)}))
    assert "reader-failed" not in {warning.code for warning in lineage.warnings()}
