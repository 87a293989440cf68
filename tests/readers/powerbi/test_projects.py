"""A Power BI project, whole and in parts, and the lines that its steps span."""

import json
from pathlib import Path

import pytest

import lineage_widget as lw

DEMO = Path(lw.__file__).with_name("demo_project") / "powerbi"
TABLE = 'Sql.Database("s.example", "db"){[Schema="s", Item="a"]}[Data]'


def test_the_demo_follows_a_measure_from_the_report_to_the_source():
    lineage = lw.demo()
    hops = {(hop.node, hop.column): hop for hop in lineage.upstream("dashboard:Margins.Gross margin")}
    assert hops["shop.orders", "amount_cents"].transform == "aggregate"
    cost = hops["model:Shop.Articles", "Unit cost"]
    assert (cost.expression, cost.file, cost.line) == (
        "[Turnover] - SUMX(Purchases, RELATED(Articles[Unit cost]))",
        "powerbi/Shop.SemanticModel/definition/tables/Purchases.tmdl",
        6,
    )
    assert ("dashboard:Margins", "rows") in {(hit.node, hit.effect) for hit in lineage.impact("fct_sales.country")}
    (margin,) = (one for one in lineage._graph.nodes["model:Shop.Purchases"].columns if one.name == "Gross margin")
    assert margin.description == "Turnover, less what the articles cost us."


@pytest.mark.parametrize(
    ("path", "edge"),
    [
        ("Shop.SemanticModel", ("gold.dbo.fct_sales", "model:Shop.Purchases")),
        ("Shop.SemanticModel/definition/tables/Articles.tmdl", ("gold.dbo.dim_product", "model:Shop.Articles")),
        ("Margins.Report/definition.pbir", ("model:Shop.Articles", "dashboard:Margins")),
        ("Margins.Report/definition/report.json", ("model:Shop.Articles", "dashboard:Margins")),
        ("Margins.Report/definition/pages/overview", ("model:Shop.Articles", "dashboard:Margins")),
    ],
)
def test_a_part_of_a_project_keeps_its_names(path, edge):
    lineage = lw.load(DEMO / path, cache=False)
    assert {warning.code for warning in lineage.warnings()} == ({"missing-item"} if "Report" in path else set())
    assert edge in {(one.source, one.target) for one in lineage.edges()}


def test_pasted_text():
    model = lw.from_text(f"table T\n\tpartition T = m\n\t\tsource = {TABLE}")
    assert [(edge.source, edge.target) for edge in model.edges()] == [("db.s.a", "model:model.T")]


def test_a_tmdl_step_spans_its_object():
    lines = [
        "table T",
        "\tcolumn a",
        "\tmeasure m =",
        "\t\t\tSUM(",
        "\t\t\t\tT[a])",
        "\t\tformatString: 0",
        "",
        "\tpartition T = m",
        "\t\tsource = ```",
        f"\t\t\t{TABLE}",
        "\t\t\t```",
        "",
        "\tmeasure n = [m]",
    ]
    steps = lw.from_text("\n".join(lines)).steps()
    assert sorted((step.line, step.end_line) for step in steps) == [(3, 6), (8, 11), (13, 13)]


def test_a_bim_step_spans_its_object(tmp_path):
    measure = json.dumps({"name": "m", "expression": "SUM(T[a])"}, indent=1)
    (tmp_path / "M.bim").write_text(f'{{"model": {{"tables": [{{"name": "T", "measures": [\n{measure}\n]}}]}}}}')
    assert [(step.line, step.end_line) for step in lw.load(tmp_path).steps()] == [(2, 5)]
