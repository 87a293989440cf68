import json
import random

import pytest

import lineage_widget as lw
from lineage_widget.readers.dql.parser import parse


def edges(lineage):
    return sorted((edge.source, edge.kind, edge.target) for edge in lineage.edges())


def columns(lineage):
    return {
        (f"{e.source}.{e.source_column}", f"{e.target}.{e.target_column}", e.transform) for e in lineage.column_edges()
    }


def warnings(lineage):
    return [(warning.code, warning.file, warning.line) for warning in lineage.warnings()]


def test_every_reference_is_one_edge_of_its_kind(shop):
    assert not shop.warnings()
    assert edges(shop) == sorted([
        ("orders", "reads", "block:Spend"), ("term:Buyer", "defines", "block:Spend"),
        ("buyers", "reads", "block:Contacts"), ("block:Spend", "reads", "block:Contacts"),
        ("orders", "reads", "metric:revenue"), ("buyers", "reads", "dimension:segment"),
        ("term:Revenue", "defines", "metric:revenue"),
        ("metric:revenue", "reads", "block:By segment"), ("dimension:segment", "reads", "block:By segment"),
        ("term:Buyer", "defines", "business_view:Buyer 360"), ("block:Spend", "composes", "business_view:Buyer 360"),
        ("business_view:Buyer 360", "composes", "business_view:Review"), ("block:By segment", "composes", "business_view:Review"),
        ("block:Spend", "contains", "dashboard:Daily"), ("dashboard:Daily", "contains", "app:Operations"),
        ("block:Contacts", "contains", "notebook:Dig"), ("notebook:Dig", "contains", "app:Operations"),
        ("buyers", "reads", "notebook:Dig"), ("buyers", "reads", "notebook:Dig"),
    ])  # fmt: skip


def test_blocks_metrics_and_cells_have_column_lineage(shop):
    assert columns(shop) == {
        ("orders.buyer", "block:Spend.buyer", "direct"),
        ("orders.amount", "block:Spend.spend", "aggregate"),
        ("buyers.email", "block:Contacts.email", "direct"),
        ("block:Spend.spend", "block:Contacts.spend", "direct"),
        ("orders.amount", "metric:revenue.revenue", "aggregate"),
        ("buyers.segment", "dimension:segment.segment", "direct"),
        ("metric:revenue.revenue", "block:By segment.revenue", "direct"),
        ("dimension:segment.segment", "block:By segment.segment", "direct"),
        ("buyers.segment", "notebook:Dig.segment", "direct"),
        ("buyers.segment", "notebook:Dig.loud", "derived"),
    }
    edge = next(edge for edge in shop.column_edges() if (edge.target, edge.target_column) == ("block:Spend", "spend"))
    assert (edge.file, edge.line, edge.expression) == ("domains/sales/blocks/spend.dql", 8, "SUM(amount)")


def test_a_filter_column_reaches_the_app(shop):
    assert {hit.node for hit in shop.impact("orders.status")} == {
        "block:Spend", "block:Contacts", "business_view:Buyer 360", "business_view:Review", "dashboard:Daily",
        "notebook:Dig", "app:Operations",
    }  # fmt: skip


def test_domains_come_from_the_field_the_folder_or_the_primary_terms(shop):
    domains = {node.id: node.domain for node in shop.nodes() if node.domain}
    assert domains == {"block:Spend": "sales", "term:Buyer": "sales", "term:Churn": "sales", "term:Revenue": "finance", "block:Contacts": "crm"}  # fmt: skip
    assert [(row.source, row.target) for row in shop.cross_domain()] == [("block:Spend", "block:Contacts")]
    assert shop.info("Spend").properties["domainOwner"] == "sales-team"
    assert {row.node: row.status for row in shop.trust_chain("Operations") if row.status} == {
        "block:Spend": "certified"
    }


def test_a_saved_project_gives_the_same_answers(shop, tmp_path):
    shop.save(tmp_path / "shop-graph.json")
    assert lw.load(tmp_path / "shop-graph.json").business_360("Buyer") == shop.business_360("Buyer")


def test_ref_is_a_dbt_model_before_it_is_a_block(folder):
    lineage = lw.load(folder({
        "dbt_project.yml": "name: shop",
        "models/paid.sql": "select id, amount from raw_orders",
        "dql/a.dql": '''block "paid" { query = """SELECT paid.id FROM ref("paid")""" }
            block "Total" { query = """SELECT sum(amount) AS total FROM {{ ref('paid') }} -- not ref("x")
            """ }
            block "Ids" { query = """SELECT id, 'ref("y")' AS c FROM @block("paid") JOIN @table("paid") p USING (id)""" }''',
    }))  # fmt: skip
    assert not lineage.warnings()
    assert {(source, target) for source, _, target in edges(lineage)} == {
        ("raw_orders", "paid"), ("paid", "block:paid"), ("paid", "block:Total"), ("block:paid", "block:Ids"), ("paid", "block:Ids"),
    }  # fmt: skip
    assert ("paid.id", "block:paid.id", "direct") in columns(lineage)


def test_metrics_and_dimensions_inside_sql(folder):
    lineage = lw.load(folder({
        "semantic-layer/cubes/orders.yaml": "name: orders\ntable: shop.orders\nmeasures:\n- {name: revenue, type: sum, sql: amount}\n"
        "dimensions:\n- {name: status, sql: state}\nsegments:\n- {name: big, sql: amount > 9}",
        "a.dql": '''block "B" { query = """SELECT @dim(orders.status), @metric("revenue") / 100 AS euros FROM shop.orders
            WHERE @dim('big') AND day > @param("since") GROUP BY @dim(orders.status)""" }''',
    }))  # fmt: skip
    assert not lineage.warnings()
    assert {edge for edge in columns(lineage) if "block" in edge[1]} == {
        ("dimension:orders.status.status", "block:B.status", "direct"),
        ("metric:revenue.revenue", "block:B.euros", "derived"),
    }
    assert ("block:B", "rows") in {(hit.node, hit.effect) for hit in lineage.impact("dimension:orders.big.big")}


def test_members_of_a_cube_refer_to_each_other(folder):
    lineage = lw.load(folder({"semantic-layer/cubes/all.yaml": """
name: orders
table: o
measures:
- {name: total, type: sum, sql: amount, filters: [{sql: "{CUBE}.status = 'paid'"}]}
- {name: mean, type: number, sql: "{total} / ${CUBE.n}"}
- {name: n, type: count}
dimensions: [{name: label, sql: "concat({users.city}, zip)"}]
---
{name: users, table: u, measures: [{name: total, type: sum, sql: fee}], dimensions: [{name: city, sql: town}]}
"""}))  # fmt: skip
    assert not lineage.warnings()
    assert {(hop.node, hop.column) for hop in lineage.upstream("metric:mean.mean")} == {
        ("metric:o.total", "total"),
        ("metric:n", "n"),
        ("o", "amount"),
    }
    assert {hop.column for hop in lineage.upstream("dimension:orders.label.label")} == {"city", "town", "zip"}
    assert ("metric:o.total", "rows") in {(hit.node, hit.effect) for hit in lineage.impact("o.status")}


def test_dashboards_in_every_form():
    lineage = lw.from_text('''
        import { spend } from "./spend.dql"
        block "spend" { query { SELECT amount FROM orders } }
        block "old" { query { sql = """SELECT amount FROM refunds""" } }
        @schedule(daily, "9:00")
        dashboard "Plain" {
          let limit = 5 * (2 + 1)
          param region: string = "EU"
          use spend
          use "old"
          filter.dropdown(SELECT DISTINCT region FROM regions, param = "region")
          layout(columns = 12) { row { chart.bar(SELECT f(a, b) AS x, ')' AS y FROM sales WHERE r = {region}, x = x, title = "a, b = c") } }
        }
        workbook "Book" { page "One" { chart.pie(SELECT a FROM pies) } }
        dashboard "Tabs" { tabs: [ tab("One", { chart.line(SELECT a FROM ref("spend") s JOIN t USING (amount), y = a) }), tab("Two", { }) ] }
        chart.kpi(SELECT n FROM loose)
    ''')
    assert not lineage.warnings()
    assert [edge for edge in edges(lineage) if "dashboard" in edge[2]] == sorted([
        ("block:spend", "materializes_to", "dashboard:Plain"), ("block:old", "materializes_to", "dashboard:Plain"),
        ("regions", "reads", "dashboard:Plain"), ("sales", "reads", "dashboard:Plain"), ("pies", "reads", "dashboard:Book"),
        ("block:spend", "reads", "dashboard:Tabs"), ("t", "reads", "dashboard:Tabs"), ("loose", "reads", "dashboard:text"),
    ])  # fmt: skip
    assert ("refunds", "reads", "block:old") in edges(lineage)


def test_strings_and_values():
    (term,) = parse(
        r'''term 'It\'s' { a = "x // \"y\"" b = [1, -2.5, true, name,] c = [{ q = "?" n = 1 }] d = """a\n"b" """ }'''
    ).artifacts
    assert (term.name, term.fields) == ("It's", {"a": 'x // "y"', "b": [1, -2.5, True, "name"], "c": [{"q": "?", "n": 1}], "d": 'a\\n"b" '})  # fmt: skip


@pytest.mark.parametrize(
    ("broken", "line"),
    [
        ("domain = ", 3), ('domain "x"', 2), ('domain = "never closed', 2), ("tags = [1, 2", 2), ("= 5", 2), ("%%% !", 2),
        ("visualization { chart = }", 2), ("tags = " + "[" * 5000, 2), ("includes { table }", 2), ("tests { 1 > 0 }", 2),
    ],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_a_syntax_error_costs_one_field(broken, line):
    lineage = lw.from_text(
        f'block "A" {{\n{broken}\nowner = "ann" query = """SELECT x FROM t""" }}\nterm "After" {{ }}'
    )
    assert warnings(lineage) == [("invalid-dql", "<text>", line)]
    assert [(node.id, node.owner) for node in lineage.nodes()] == [
        ("block:A", "ann"),
        ("t", None),
        ("term:After", None),
    ]


@pytest.mark.parametrize("broken", ['term "A" { owner = "x"', "term A { }", 'trem "A" { }', "}", 'term "A"', "@"])
def test_a_broken_declaration_leaves_the_next_one(broken):
    lineage = lw.from_text(f'{broken}\nterm "B" {{ owner = "bo" }}')
    assert {code for code, _, _ in warnings(lineage)} == {"invalid-dql"}
    assert lineage.info("term:B").owner == "bo"


def test_damaged_text_never_fails_the_reader(shop_folder):
    text = "\n".join(file.read_text() for file in sorted(shop_folder.rglob("*.dql")))
    choose = random.Random(6)
    for _ in range(60):
        start = choose.randrange(len(text))
        damaged = (
            text[:start] + choose.choice(["", '"', "{", "}", "(", '"""', "@"]) + text[start + choose.randrange(30) :]
        )
        assert not lw.from_text(damaged).warnings("reader-failed")


def test_a_dangling_reference_is_a_warning_and_a_placeholder(folder):
    lineage = lw.load(folder({
        "a.dql": 'term "Buyer" { }\nblock "A" {\n terms = ["Buyr"]\n query = """SELECT x FROM ref("gone")""" }\nterm "buyer" { }\ndomain "D" { primaryTerms = ["Lost"] }',
        "b.dqld": {"id": "b", "layout": {"items": [{"block": {"blockId": "Nope"}}, 5]}},
        "c.dqlnb": "{",
    }))  # fmt: skip
    assert sorted(warnings(lineage), key=str) == [
        ("duplicate-declaration", "a.dql", 5), ("invalid-dql", "b.dqld", None), ("invalid-json", "c.dqlnb", 1),
        ("undeclared-node", "a.dql", 3), ("undeclared-node", "a.dql", 4), ("undeclared-node", "a.dql", 6),
        ("undeclared-node", "b.dqld", 7),
    ]  # fmt: skip
    assert "Did you mean 'term:Buyer'?" in lineage.warnings("Buyr")[0].message
    assert {node.id for node in lineage.nodes() if not node.declared} == {
        "term:Buyr",
        "term:Lost",
        "gone",
        "block:Nope",
    }


def test_unreadable_sql_keeps_its_references():
    lineage = lw.from_text('block "A" { query = """SELECT 1 AS x""" } block "B" { query = """SELEC (( @block("A")""" }')
    assert edges(lineage) == [("block:A", "reads", "block:B")]
    assert lineage.warnings()


def test_namesakes_get_their_folder_and_a_reference_means_the_nearest(folder):
    files = {f"{team}/blocks/top.dql": f'block "Top" {{ query = """SELECT x FROM {team}_t""" }}' for team in "ab"}
    files |= {f"{team}/{team}.dql": f'business_view "{team}" {{ includes {{ block "Top" }} }}' for team in "abc"}
    lineage = lw.load(folder(files))
    assert [edge for edge in edges(lineage) if edge[1] == "composes"] == [
        ("block:Top", "composes", "business_view:c"),
        ("block:a/blocks/Top", "composes", "business_view:a"),
        ("block:b/blocks/Top", "composes", "business_view:b"),
    ]
    assert warnings(lineage) == [("ambiguous-name", "c/c.dql", 1)]


def test_other_yaml_and_private_files_are_left_alone(folder):
    files = {"a.dql": 'term "A" { }', "dql.config.json": {}, "ci/metrics/x.yml": "name: x\ntable: t", ".dql/imports/b.dql": 'term "B" { }'}  # fmt: skip
    assert [source.file for source in lw.load(folder(files)).sources()] == ["a.dql"]


MANIFEST = {
    "manifestVersion": 2, "dqlVersion": "1.6.0",
    "terms": {"Buyer": {"name": "Buyer", "filePath": "terms/buyer.dql", "owner": "crm"}},
    "blocks": {
        "Spend": {
            "name": "Spend", "filePath": "blocks/spend.dql", "sql": "SELECT SUM(amount) AS spend FROM orders",
            "tableDependencies": ["orders"], "refDependencies": [], "termRefs": ["Buyer"], "declaredOutputs": ["spend"],
            "parameterPolicy": [{"name": "since", "policy": "dynamic"}],
        },
        "Rate": {"name": "Rate", "sql": "", "metricRefs": ["rate"], "refDependencies": ["Spend"]},
    },
    "businessViews": {"All": {"name": "All", "blockRefs": ["Spend"], "businessViewRefs": [], "termRefs": []}},
    "metrics": {"rate": {"name": "rate", "type": "avg", "table": "orders"}},
    "notebooks": {"notebooks/n.dqlnb": {"title": "Notes", "filePath": "notebooks/n.dqlnb", "cells": []}},
    "diagnostics": [{"message": "Cycle found", "filePath": "views/x.dql"}],
    "lineage": {
        "nodes": [
            {"id": "table:orders", "type": "source_table", "name": "orders"}, {"id": "block:Spend", "type": "block", "name": "Spend"},
            {"id": "dbt_source:raw", "type": "dbt_source", "name": "raw"}, {"id": "dbt_model:orders", "type": "dbt_model", "name": "orders"},
            {"id": "chart:c", "type": "chart", "name": "c"}, {"id": "dashboard:d", "type": "dashboard", "name": "Daily"},
            {"id": "dashboard:Notes", "type": "notebook", "name": "Notes"}, {"id": "domain:crm", "type": "domain", "name": "crm"},
        ],
        "edges": [
            {"source": source, "target": target, "type": kind}
            for source, kind, target in [
                ("table:orders", "reads_from", "block:Spend"), ("block:Spend", "feeds_into", "block:Rate"),
                ("table:orders", "aggregates", "metric:rate"), ("dbt_source:raw", "depends_on", "dbt_model:orders"),
                ("block:Spend", "visualizes", "chart:c"), ("chart:c", "contains", "dashboard:d"),
                ("block:Rate", "contains", "dashboard:Notes"), ("domain:crm", "contains", "block:Spend"),
                ("block:Spend", "crosses_domain", "block:Rate"), ("term:Buyer", "defines", "block:Spend"),
            ]
        ],
    },
}  # fmt: skip
MAPPED = [
    ("block:Rate", "contains", "notebook:Notes"), ("block:Spend", "materializes_to", "dashboard:Daily"),
    ("block:Spend", "reads", "block:Rate"), ("orders", "reads", "block:Spend"), ("orders", "reads", "metric:rate"),
    ("raw", "ingest", "orders"), ("term:Buyer", "defines", "block:Spend"),
]  # fmt: skip


def test_the_manifest_has_its_edge_kinds_mapped():
    lineage = lw.load(MANIFEST)
    assert edges(lineage) == sorted([*MAPPED, ("block:Spend", "composes", "business_view:All"), ("metric:rate", "reads", "block:Rate")])  # fmt: skip
    assert ("orders.amount", "block:Spend.spend", "aggregate") in columns(lineage)
    assert warnings(lineage) == [("dql-warning", "views/x.dql", None)]
    (contract,) = lineage.business_360("Spend").contracts
    assert (contract.outputs, contract.parameter_policy) == (("spend",), {"since": "dynamic"})


def test_an_exported_graph_loads():
    assert edges(lw.from_text(json.dumps(MANIFEST["lineage"]))) == MAPPED


def test_sources_beat_the_manifest_beside_them(folder):
    lineage = lw.load(folder({"dql-manifest.json": MANIFEST, "blocks/spend.dql": 'block "Spend" { query = """SELECT x FROM newer""" }'}))  # fmt: skip
    assert [edge for edge in edges(lineage) if edge[2] == "block:Spend"] == [("newer", "reads", "block:Spend")]
    assert ("block:Spend", "composes", "business_view:All") in edges(lineage)


def test_a_dbt_manifest_gives_blocks_their_models_metrics_and_dimensions(folder):
    manifest = {
        "metadata": {"project_name": "p", "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"},
        "nodes": {"model.p.orders": {"resource_type": "model", "name": "orders", "alias": "f_orders", "database": "db", "schema": "s", "columns": {"total": {"name": "total"}}}},
        "semantic_models": {"semantic_model.p.sales": {
            "name": "sales", "model": "ref('orders')", "measures": [{"name": "m", "agg": "sum", "expr": "total"}],
            "dimensions": [{"name": "state", "type": "categorical"}],
        }},
        "metrics": {"metric.p.revenue": {"name": "revenue", "type": "simple", "type_params": {"measure": {"name": "m"}}}},
        "sources": {},
    }  # fmt: skip
    lineage = lw.load(folder({
        "target/manifest.json": manifest,
        "domains/shop/domain.dql": 'domain "Shop" { }',
        "domains/shop/model.dql.yaml": "entities: [{id: order, dbt_model: model.p.orders}]\nrelationships: [{from: order, to: buyer, cardinality: many_to_one}]",
        "a.dql": '''block "Sql" { query = """SELECT total FROM ref("orders")""" }
            block "Metric" { type = "semantic" metrics = ["revenue"] dimensions = ["order__state"] }
            block "Wrong" { type = "semantic" dimensions = ["buyers.state"] }''',
    }))  # fmt: skip
    assert warnings(lineage) == [("undeclared-node", "a.dql", 3)]
    reached = {(hop.node, hop.column) for hop in lineage.downstream("db.s.f_orders.total")}
    assert {("block:Sql", "total"), ("block:Metric", "revenue")} <= reached
    assert ("dimension:sales.state", "reads", "block:Metric") in edges(lineage)
    model = lineage.info("db.s.f_orders")
    assert (model.domain, model.properties["relationships"]) == ("Shop", ["buyer (many_to_one)"])


def test_a_cached_block_follows_what_its_reference_now_means(folder):
    root = folder(
        {
            "a.dql": 'block "A" { query = """SELECT * FROM ref("x")""" }',
            "x.dql": 'block "x" { query = """SELECT 1 AS a""" }',
        }
    )
    assert columns(lw.load(root)) == columns(lw.load(root)) == {("block:x.a", "block:A.a", "direct")}
    folder({"dbt_project.yml": "name: p", "models/x.sql": "select 1 as a"})
    assert columns(lw.load(root)) == {("x.a", "block:A.a", "direct")}


def test_contracts_and_imports_reach_an_entity_from_other_files(folder):
    lineage = lw.load(folder({
        "dbt_project.yml": "name: p",
        "models/buyers.sql": "select 1 as id",
        "a.dql": 'block "Top" { query = """SELECT id FROM ref("buyers")""" }',
        "domains/shop/modeling/entities.dql.yaml": "entities: [{id: buyer, dbtModel: model.p.buyers}]",
        "domains/shop/modeling/contracts.dql.yaml": "contracts: [{id: c, entities: [buyer], blocks: [Top], status: certified}]",
        "domains/shop/modeling/interfaces.dql.yaml": "exports: [{id: who, entity: buyer}]",
        "domains/ads/modeling/interfaces.dql.yaml": "imports: [{export: shop.who@1, purpose: reach}]\nexports: [{id: x, entity: buyer}]",
    }))  # fmt: skip
    said = lineage.info("buyers").properties
    assert (said["contracts"], said["exports"], said["imported_by"]) == (["c (certified)"], ["who"], ["ads (reach)"])
    assert (lineage.info("block:Top").properties["contracts"], warnings(lineage)) == (["c (certified)"], [])


@pytest.mark.parametrize(
    "query",
    [
        'SELECT Paid.a FROM ref("Paid")',
        'SELECT paid.* FROM @block("Paid")',
        """SELECT 1 AS "it's", a FROM ref('Paid')""",
        "SELECT 'two\nlines' AS z, a FROM ref('Paid')",
    ],
)
def test_a_reference_keeps_its_name_and_is_found_after_any_quotes(query):
    lineage = lw.from_text(f'block "Paid" {{ query = """SELECT a FROM t""" }}\nblock "B" {{ query = """{query} """ }}')
    assert not lineage.warnings()
    assert {edge[:2] for edge in columns(lineage)} == {("t.a", "block:Paid.a"), ("block:Paid.a", "block:B.a")}


def test_a_metric_with_no_table_is_reported(tmp_path):
    (tmp_path / "semantic-layer").mkdir()
    (tmp_path / "semantic-layer/m.yaml").write_text("name: revenue\ntype: sum\nsql: amount\n")
    assert warnings(lw.load(tmp_path)) == [("invalid-dql", "semantic-layer/m.yaml", 1)]
