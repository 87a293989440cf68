import pytest

import lineage_widget as lw

DOCS = """
models:
  - name: m
    columns:
      - {name: id, meta: {data_type: bigint}}
      - {name: gone, config: {meta: {pii: true, data_type: text}}}
"""
FILES = {"models/_.yml": DOCS, "models/m.sql": "select id from raw.t", "models/n.sql": "select * from {{ ref('m') }}"}


def marks(lineage, node):
    return {column.name: column.documented_only for column in lineage.info(node).columns}


def test_a_column_that_is_not_selected_is_marked_and_counts_for_nothing(project):
    lineage = project(FILES).lineage
    assert (marks(lineage, "m"), marks(lineage, "n")) == ({"id": False, "gone": True}, {"id": False})
    assert lineage.info("m.gone").documented_only
    assert (lineage.summary().columns, lineage.summary().known_origin) == (3, 1)
    answers = lineage.find_column("gone"), lineage.search("gone"), lineage.tagged("pii"), lineage.origins("m.gone")
    assert list(map(len, answers)) == [0, 0, 0, 0]


@pytest.mark.parametrize(
    "files",
    [
        {"models/m.sql": "select * from raw.t"},
        {"models/m.sql": "select id, 1 as gone from raw.t"},
        {"models/m.sql": "select id, {{ unknown() }} from raw.t"},
        {"models/n.sql": "select gone from {{ ref('m') }}"},
    ],
)
def test_a_column_that_the_table_may_have_is_not_marked(project, files):
    assert marks(project(FILES | files).lineage, "m") == {"id": False, "gone": False}


def test_a_source_s_documented_columns_are_real(project):
    files = {"models/_.yml": "sources: [{name: s, tables: [{name: t, columns: [{name: a}]}]}]"}
    assert marks(project(files).lineage, "s.t") == {"a": False}


def test_a_fragment_keeps_the_mark(project, tmp_path):
    project(FILES).lineage.save(tmp_path / "saved.json")
    (tmp_path / "more.sql").write_text("create view v as select * from m")
    lineage = lw.load(tmp_path / "saved.json", tmp_path / "more.sql")
    assert (marks(lineage, "m"), marks(lineage, "v")) == ({"id": False, "gone": True}, {"id": False})


def test_a_type_may_stand_under_meta(project):
    assert [column.type for column in project(FILES).nodes["m"].columns] == ["bigint", "text"]
