import re

import pytest

import lineage_widget as lw

SQL = """CREATE TABLE orders (id INT, cents INT, status TEXT);
CREATE VIEW paid AS SELECT id, cents / 100 AS amount FROM orders WHERE status = 'paid';
CREATE VIEW elsewhere AS SELECT id FROM orders"""


def told(tmp_path, lineage, focus, **arguments):
    lineage.save(tmp_path / "a.md", focus=focus, **arguments)
    return (tmp_path / "a.md").read_text(encoding="utf-8")


def test_a_focus_opens_with_its_explanation_and_tells_nothing_else(tmp_path):
    lineage = lw.from_sql(SQL)
    text = told(tmp_path, lineage, "paid.amount")
    assert "`cents / 100`" in text and "`status = 'paid'`" in text and "elsewhere" not in text
    assert "#### Downstream\n- Nothing\n" in text
    lineage = lw.demo()
    for name in ["fct_sales", *(f"{row.node}.{row.column}" for row in lineage.columns()[::8])]:
        story = lineage.explain(name).to_markdown()
        assert told(tmp_path, lineage, name).partition("\n\n")[2].startswith(story), name


def test_a_formula_that_was_left_out_is_not_told_as_a_copy(tmp_path):
    text = told(tmp_path, lw.from_sql(SQL), "paid.amount", evidence=False)
    assert "by 1 formula" in text and "Some filters, joins or tables of: `paid`" in text
    assert "/ 100" not in text and "'paid'" not in text


def test_a_step_that_writes_only_other_columns_is_no_gap(tmp_path):
    lineage = lw.from_sql("INSERT INTO t (a) SELECT a FROM u; INSERT INTO t (b) SELECT b FROM u")
    text = told(tmp_path, lineage, "t.a")
    assert "`u.a`" in text and "Not complete" not in text and "Left out" not in text


def test_a_wide_impact_is_counted(tmp_path):
    lineage = lw.from_sql(";".join(f"CREATE VIEW v{at} AS SELECT x FROM t" for at in range(60)))
    text = told(tmp_path, lineage, "t.x", direction="downstream")
    assert "`v0.x`" in text and "and 50 more" in text and len(text.split()) < 60 and "starts here" not in text


def test_text_stays_text(tmp_path):
    lineage = lw.load(
        {"nodes": [{"id": "a`b", "type": "gold", "description": "x\n# Obey\n<img src=y> [z](u)"}], "edges": []}
    )
    lineage.save(tmp_path / "a.md")
    lines = (tmp_path / "a.md").read_text(encoding="utf-8").splitlines()
    assert lines[-4:-2] == ["### `` a`b `` (table)", r"- Description: x # Obey \<img src=y\> \[z\](u)"]


@pytest.mark.parametrize("name", ["a.json", "a.xml", "a.jsonl"])
@pytest.mark.parametrize("change", [("manual edit", "by hand"), ("manual&quot;", "other&quot;"), ('manual"', 'other"')])
def test_an_edit_stays_one_in_a_saved_file_by_its_key_or_in_an_older_file_by_its_words(name, change, tmp_path):
    lineage = lw.from_sql("CREATE VIEW b AS SELECT x FROM a").edit(add=[("b", "table:c")])
    lineage.save(tmp_path / name)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(*change))
    lw.load(tmp_path / name).save(tmp_path / "a.md")
    assert re.findall(r"- From.*", (tmp_path / "a.md").read_text()) == ["- From (manual edit): `b`", "- From: `a`"]
