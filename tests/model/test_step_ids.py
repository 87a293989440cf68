"""A step's id is unique, and outlasts all that leaves the step itself alone."""

from itertools import permutations

import pytest

import lineage_widget as lw

LOAD = """
CREATE TABLE sales AS SELECT o.id, o.amount, h.bonus FROM orders o JOIN hush h ON h.id = o.id WHERE o.paid;
INSERT INTO sales (id) SELECT id FROM refunds;
INSERT INTO sales (id) SELECT id FROM vouchers;
CREATE VIEW report AS SELECT amount FROM sales;
SELECT amount FROM report;
"""


def ids(lineage):
    found = [step.id for step in lineage.steps()]
    assert all(found) and len(set(found)) == len(found)
    return found


def load(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.sql").write_text(text)
    return lw.load(folder)


def reloaded(lineage, folder, **options):
    lineage.save(folder / "saved-graph.json", **options)
    return lw.load(folder / "saved-graph.json", cache=False)


def test_ids_are_the_same_cold_and_warm_and_in_another_folder(tmp_path):
    cold = ids(load(tmp_path / "one", load=LOAD))
    assert cold == ids(lw.load(tmp_path / "one")) == ids(load(tmp_path / "other", load=LOAD))


def test_the_order_of_inputs_does_not_count(tmp_path):
    load(tmp_path, a=LOAD, b=LOAD, c="INSERT INTO sales (id) SELECT id FROM other")
    orders = permutations(tmp_path / f"{name}.sql" for name in "abc")
    assert len({frozenset(lw.load(*files).steps()) for files in orders}) == 1


def test_another_file_changes_no_id_though_it_completes_the_names(tmp_path):
    sql = "INSERT INTO sales SELECT id FROM orders"
    [before] = load(tmp_path, load=sql).steps()
    more = load(tmp_path, a="CREATE TABLE prod.sales (id INT); CREATE TABLE prod.orders AS SELECT id FROM raw")
    assert [(step.id, step.writes) for step in more.steps() if step.file == "load.sql"] == [
        (before.id, ("prod.sales",))
    ]


def test_a_notebook_keeps_its_ids_when_another_runs_it(tmp_path):
    (tmp_path / "shared.py").write_text("# Databricks notebook source\nspark.table('a').write.saveAsTable('b')\n")
    [before] = lw.load(tmp_path).steps()
    (tmp_path / "caller.py").write_text("# Databricks notebook source\n# MAGIC %run ./shared\n")
    assert before in lw.load(tmp_path).steps()


def test_lines_and_statements_above_and_a_new_formula_change_no_id():
    changed = "-- Note\n\nCREATE VIEW first AS SELECT x FROM y;\n" + LOAD.replace("o.amount", "o.amount * 2 AS amount")
    assert ids(lw.from_sql(changed))[1:] == ids(lw.from_sql(LOAD))


@pytest.mark.parametrize("options", [{}, {"focus": "report.amount"}, {"focus": "vouchers"}, {"evidence": False}])
def test_ids_outlast_a_slice_and_a_fragment(options, tmp_path):
    lineage = lw.from_sql(LOAD)
    saved = reloaded(lineage, tmp_path, **options)
    assert ids(saved)
    assert {(step.id, step.line) for step in saved.steps()} <= {(step.id, step.line) for step in lineage.steps()}


def test_a_step_keeps_its_id_beside_an_outdated_copy_of_it(tmp_path):
    old, new = reloaded(lw.from_sql(LOAD), tmp_path), lw.from_sql("\n" * 9 + LOAD)
    for both in (old | new, new | old):
        assert len(ids(both)) == 2 * len(ids(new))
        assert [step.id for step in both.steps() if step.line > 9] == ids(new)


def test_ids_outlast_edits_and_their_replay():
    lineage = lw.from_sql(LOAD)
    once = lineage.edit(add=[("vouchers.id", "sales.amount")], hide=["hush"], remove=[("refunds", "sales")])
    twice = once.edit(add=[("orders.id", "sales.amount")])
    assert ids(twice)[:-1] == ids(once) and ids(once)[:-1] == ids(lineage)
    assert set(ids(twice | lw.from_sql("CREATE VIEW v AS SELECT x FROM y"))) > set(ids(twice))


def test_an_id_does_not_depend_on_what_an_export_hides(tmp_path):
    sql = """
    CREATE PROCEDURE {0}_load AS BEGIN
      INSERT INTO sales (amount) SELECT o.amount FROM orders o JOIN {0} h ON h.{0}_key = o.id WHERE o.code = '{0}';
    END"""
    options = {"focus": "orders", "kinds": "table", "evidence": False}
    found = []
    for secret in ("hush", "other"):
        found.append(ids(reloaded(lw.from_sql(sql.format(secret), dialect="tsql"), tmp_path, **options)))
        assert secret + "_" not in (tmp_path / "saved-graph.json").read_text()
    assert found[0] == found[1]


def test_the_halves_of_a_split_step_get_an_id_each():
    step = {"id": "whole", "kind": "load", "reads": ["a", "b"], "writes": ["c", "d"]}
    edges = [{"from": source, "to": target} for source in "ab" for target in "cd"]
    extra = {"version": 1, "steps": [step], "edges": [edge | {"kind": "lineage", "step": 0} for edge in edges]}
    plain = {"nodes": [{"id": node} for node in "abcd"], "edges": [edge | {"kind": "lineage"} for edge in edges]}
    lineage = lw.load(plain | {"lineageWidget": extra})
    halves = ids(lineage.edit(remove=[("a", "d")]))
    assert (ids(lineage), halves[0], len(halves)) == (["whole"], "whole", 2)
