"""The CSV of a focus, and Mermaid's limits."""

import csv
import re

import pytest

import lineage_widget as lw

SQL = """
CREATE TABLE a (id INT, x INT, note TEXT);
CREATE TABLE b AS SELECT x FROM a;
CREATE TABLE c AS SELECT x * 2 AS x FROM a;
CREATE TABLE d AS SELECT sum(x) AS "größe", 1 AS one FROM (SELECT x FROM b UNION ALL SELECT x FROM c) u WHERE x > 0;
CREATE TABLE e AS SELECT id FROM a WHERE x > 0;
"""


@pytest.fixture
def edges(tmp_path):
    def saved(focus, **arguments):
        lw.from_sql(SQL).edit(add=[("e", "dashboard:Board")]).save(tmp_path / "a.csv", focus=focus, **arguments)
        rows = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
        return [" ".join(filter(None, map(row.get, ("parent", "node", "column", "transform", "role")))) for row in rows]

    return saved


def test_a_columns_csv_has_each_way_to_a_place_and_each_edges_own_transform(edges):
    assert edges("d.größe") == [
        "d.größe b x aggregate value",
        "d.größe c x aggregate value",
        "d.größe b x rows",
        "d.größe c x rows",
        "b.x a x direct value",
        "c.x a x derived value",
    ]
    assert {"a.x e rows", "e dashboard:Board"} <= set(edges("a.x"))
    assert edges("a.x", depth=1) == ["a.x b x direct value", "a.x c x derived value", "a.x e rows"]


def test_code_that_only_reads_keeps_its_edge_in_a_columns_slice(tmp_path):
    sql = "CREATE TABLE a (id INT, n TEXT)\nGO\nCREATE PROCEDURE p AS SELECT @id = id FROM a WHERE n = 'x'"
    lw.from_sql(sql, dialect="tsql").save(tmp_path / "a.csv", focus="a.id")
    assert "procedure:p,,downstream,1,,,a.id," in (tmp_path / "a.csv").read_text()


def test_a_tables_csv_has_its_columns_and_their_edges(edges):
    assert edges("d", depth=1) == [
        *("d größe", "d one"),
        *("d b", "d.größe b x aggregate value", "d c", "d.größe c x aggregate value"),
    ]


@pytest.mark.parametrize(("table", "start"), [("d", b"\xef\xbb\xbfnode,"), ("e", b"node,")])
def test_a_csv_with_accents_tells_excel_its_encoding(table, start, tmp_path):
    lineage = lw.from_sql(SQL)
    lineage.save(tmp_path / "a.csv", focus=table)
    lineage.columns()[-3 if table == "d" else -1 :].to_csv(tmp_path / "b.csv")
    assert (tmp_path / "a.csv").read_bytes().startswith(start) and (tmp_path / "b.csv").read_bytes().startswith(start)


def test_such_a_csv_in_the_loaded_folder_is_saved_over_as_the_accents_come_and_go(tmp_path):
    for column in ("größe", "größe", "size", "größe"):
        (tmp_path / "a.sql").write_text(f'CREATE TABLE s.b AS SELECT x AS "{column}" FROM s.a', encoding="utf-8")
        lw.load(tmp_path).save(tmp_path / "edges.csv")
        assert f"s.b,{column}," in (tmp_path / "edges.csv").read_text("utf-8")


def chart(tmp_path, lineage, **arguments):
    lineage.save(tmp_path / "a.mmd", **arguments)
    text = (tmp_path / "a.mmd").read_text("utf-8")
    assert len(text.encode("utf-16-le")) <= 100_000 and text.count("->") <= 500
    assert set(re.findall(r"\bn\d+\b", text)) == set(re.findall(r"(n\d+)\(", text))
    return text


def linked(pairs):
    return lw.load({"edges": [{"from": source, "to": target} for source, target in pairs]})


def test_too_many_edges_make_a_map_of_parts(tmp_path):
    text = chart(tmp_path, linked((f"bronze.a{at % 99}", f"gold.b{at}") for at in range(501)))
    assert "Folded to fit the limits of Mermaid: 600 nodes in 2 boxes." in text and "-->|501|" in text


def test_a_long_path_is_folded_and_keeps_its_ends(tmp_path):
    lineage = lw.from_sql(";".join(f"CREATE VIEW t{at + 1} AS SELECT x FROM t{at}" for at in range(510)))
    text = chart(tmp_path, lineage, focus="t510.x")
    assert "511 nodes in 2 boxes" in text and '-->|"509 copies"|' in text and "<b>t0</b>" in text


@pytest.mark.parametrize("name", ["a", "😀" * 300])
def test_what_no_fold_makes_small_enough_is_left_out_and_counted(tmp_path, name):
    pairs = ((f"bronze.{name}{one}", f"gold.{name}{other}") for one in range(25) for other in range(25))
    assert re.search(r"\d+ of its boxes and arrows are left out", chart(tmp_path, linked(pairs)))
