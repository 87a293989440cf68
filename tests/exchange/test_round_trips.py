from collections import Counter
from pathlib import Path

import pytest

import lineage_widget as lw
from lineage_widget.model.records import real_columns
from tests.exchange.facts import edges, ids

FORMS = [("a.json", "sqlflow"), ("a.xml", "sqlflow"), ("a.json", "openlineage"), ("a.jsonl", None)]
SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
HARD = """
CREATE TABLE gold.orders AS SELECT * FROM orders;
CREATE TABLE srv.db.s.t AS SELECT "a.b" AS "RelationRows", "[x]", " pad " AS "é<&>", count(*) AS n, 1 AS one FROM "DEFAULT"."odd name";
UPDATE gold.orders SET a = b + 1 WHERE c = 2;
INSERT INTO u SELECT x FROM u UNION ALL SELECT x + 1 FROM "RS-1" UNION ALL SELECT y FROM p, q;
COPY INTO landed FROM 's3://bucket/In/a.csv';
CREATE TABLE alone (id INT PRIMARY KEY);
CREATE PROCEDURE dbo.Tidy AS DELETE FROM landed WHERE id IN (SELECT id FROM alone);
"""
FRAGMENT = {
    "nodes": [
        {"id": "silver.dbo.Klant", "type": "silver", "columns": [{"name": "tab\there"}]},
        {"id": "nb.gold.D_Klant", "type": "notebook"},
        {"id": "model.Klant", "type": "model-object"},
        {"id": "model.Verkopen", "type": "model-object"},
    ],
    "edges": [
        {"from": "silver.dbo.Klant", "to": "nb.gold.D_Klant", "kind": "lineage", "evidence": "read"},
        {"from": "nb.gold.D_Klant", "to": "model.Klant", "kind": "model"},
        {"from": "model.Klant", "to": "model.Verkopen", "kind": "model"},
    ],
}


def assert_survives(lineage, path, format):
    lineage.save(path, format=format)
    again = lw.load(path)
    assert [(n.id, n.name, n.kind, n.layer) for n in again.nodes()] == [
        (n.id, n.name, n.kind, n.layer) for n in lineage.nodes()
    ]
    assert [[(c.name, c.type, c.tags) for c in n.columns] for n in again.nodes()] == [
        [(c.name, c.type, c.tags) for c in real_columns(n)] for n in lineage.nodes()
    ]
    assert Counter(again.column_edges()) == Counter(lineage.column_edges())
    assert {(e.source, e.target, e.kind, e.evidence) for e in again.edges()} == {
        (e.source, e.target, e.kind, e.evidence) for e in lineage.edges()
    }
    assert {it for step in again.steps() if step.writes for it in step.filter_columns} == {
        it for step in lineage.steps() if step.writes for it in step.filter_columns
    }
    assert again.gaps() == lineage.gaps() and len(again.warnings()) == sum(gap.count for gap in lineage.gaps())


@pytest.fixture(scope="module")
def lineages():
    return [lw.demo(), lw.from_sql(HARD, dialect="snowflake"), lw.load(FRAGMENT)]


@pytest.mark.parametrize(("name", "format"), FORMS)
def test_writing_and_reading_back_loses_nothing(lineages, name, format, tmp_path):
    for lineage in lineages:
        assert_survives(lineage, tmp_path / name, format)


@pytest.mark.parametrize(("name", "format"), FORMS)
def test_an_export_beside_its_source_doubles_nothing(name, format, tmp_path):
    (tmp_path / "load.sql").write_text("INSERT INTO b SELECT x FROM a")
    lineage = lw.load(tmp_path)
    lineage.save(tmp_path / name, format=format)
    both = lw.load(tmp_path)
    assert (len(both.sources()), ids(both), edges(both), both.column_edges()) == (
        2,
        ids(lineage),
        edges(lineage),
        lineage.column_edges(),
    )


@pytest.mark.parametrize(("name", "format"), [*FORMS, ("a.md", None)])
def test_no_evidence_leaves_out_the_sql(name, format, tmp_path):
    lw.from_sql("INSERT INTO b SELECT x * 4711 AS y, 4711 AS z FROM a WHERE k = 4711").save(
        tmp_path / name, format=format, evidence=False
    )
    assert " 4711" not in (text := (tmp_path / name).read_text()) and '"4711' not in text


@pytest.mark.slow
@pytest.mark.skipif(not SAMPLES.is_dir(), reason="no samples")
@pytest.mark.parametrize(("name", "format"), FORMS)
def test_samples_survive(name, format, tmp_path):
    for folder in sorted(it for it in SAMPLES.iterdir() if it.is_dir() and it.name != "licences"):
        assert_survives(lw.load(folder), tmp_path / name, format)
