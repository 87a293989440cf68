import re

import pytest

import lineage_widget as lw

SQL = """CREATE TABLE orders (id INT, cents INT, status TEXT);
CREATE VIEW paid AS SELECT id, cents / 100 AS amount FROM orders WHERE status = 'paid';
CREATE VIEW elsewhere AS SELECT id FROM orders"""


def test_a_focus_is_told_with_its_formulas_and_nothing_else(tmp_path):
    lw.from_sql(SQL).save(tmp_path / "a.md", focus="paid.amount")
    lines = (tmp_path / "a.md").read_text(encoding="utf-8").splitlines()
    assert lines[0] == "# Lineage of `paid.amount`"
    assert {
        "- Upstream: `orders.cents`",
        "- Downstream: nothing",
        "- `amount` ← `orders.cents`; derived `cents / 100`",
    } <= set(lines)
    assert any("`status = 'paid'`" in line and "`orders.status`" in line for line in lines)
    assert not any("elsewhere" in line for line in lines)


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
