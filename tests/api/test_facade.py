import copy
import pickle

import pytest

import lineage_widget as lw

SHOP = """
CREATE TABLE people (id INT, email TEXT, active BOOLEAN);
CREATE TABLE kept AS SELECT id, email AS mail, md5(email) AS hashed FROM people WHERE active;
CREATE TABLE stats AS SELECT max(mail) AS latest, count(mail) AS mails, min(hashed) AS sample FROM kept;
CREATE TABLE apart AS SELECT id FROM people;
"""


def test_a_lineage_is_immutable_and_can_be_copied():
    lineage = lw.from_sql(SHOP)
    with pytest.raises(AttributeError):
        lineage.anything = 1
    with pytest.raises(TypeError):
        lineage | "more.sql"
    assert copy.deepcopy(lineage).edges() == pickle.loads(pickle.dumps(lineage)).edges() == lineage.edges()


def test_a_where_column_reaches_exactly_what_lies_below_its_statement():
    assert [(hit.node, hit.effect) for hit in lw.from_sql(SHOP).impact("people.active")] == [
        ("kept", "rows"),
        ("stats", "rows"),
    ]


def test_a_count_is_hit_by_its_table_and_by_none_of_its_columns():
    lineage = lw.from_sql("CREATE TABLE t (a INT); CREATE TABLE n AS SELECT count(*) AS n FROM t")
    assert (lineage.impact("t.a"), [(hit.node, hit.effect) for hit in lineage.impact("t")]) == ([], [("n", "rows")])


def test_two_statements_on_one_line_both_count():
    lineage = lw.from_sql("INSERT INTO b (x) SELECT 1 FROM a WHERE k > 0; INSERT INTO b (x) SELECT x FROM a")
    assert [(hit.node, hit.effect) for hit in lineage.impact("a")] == [("b", "value")]


def test_tags_from_the_config_travel(tmp_path):
    (tmp_path / "shop.sql").write_text(SHOP)
    (tmp_path / "lineage.yml").write_text("tags:\n  pii: [people.email]\n")
    assert {row.column: row.exposure for row in lw.load(tmp_path).tagged("pii")} == {
        "email": "raw", "mail": "raw", "hashed": "masked", "latest": "raw", "mails": "aggregated", "sample": "masked",
    }  # fmt: skip


def test_diff_of_two_versions_of_a_script():
    changes = lw.from_sql(SHOP).diff(lw.from_sql("\n\n" + SHOP.replace("md5", "sha1")))
    assert [(row.node, row.column) for row in changes.formulas] == [("kept", "hashed")]
    assert ([hit.path for hit in changes.impact], changes.nodes, changes.edges) == (
        [("kept.hashed", "stats.sample")],
        [],
        [],
    )
