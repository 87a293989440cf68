"""A name with an unknown part is the only table that fits it, by a guess, and a placeholder is its own file's."""

import json

import pytest

import lineage_widget as lw


@pytest.fixture
def load(tmp_path):
    def load(*flows, files=None, **options):
        """Each flow is a script of its own that fills a target from a source."""
        scripts = {
            f"s{at}.sql": f"INSERT INTO {target} SELECT id FROM {source}" for at, (source, target) in enumerate(flows)
        }
        for name, text in (scripts | (files or {})).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return lw.load(tmp_path, cache=False, **options)

    return load


def sources(lineage, node="final"):
    return {hop.node for hop in lineage.upstream(f"{node}.id")}


def guesses(lineage):
    return [warning.subject for warning in lineage.warnings() if warning.code == "guessed-name"]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("prod.s.t", "${catalog}.s.t"),
        ("${catalog}.s.t", "prod.s.t"),
        ("${catalog}.s.t", "${cat}.s.t"),
        ("s.t", "${catalog}.s.t"),
        ("s.t", "prod.s.t"),
        ("${catalog}.${schema}.t", "prod.s.t"),
        ("lake_${env}.s.t", "lake_prod.s.t"),
        ("lake.dbo.t", "${lake}.t"),
        ("s.sales_2026", "s.sales_${year}"),
        ("${orders_table}", "${orders_table}"),
        ("delta.`${base}/silver/t`", "delta.`/data/lake/silver/t`"),
    ],
)
def test_the_only_table_that_fits_is_linked_as_a_guess(load, written, read):
    lineage = load(("origin", written), (read, "final"))
    assert "origin" in sources(lineage)
    assert len(guesses(lineage)) == 1
    assert "guessed-name" in {gap.code for gap in lineage.upstream("final.id").gaps}


@pytest.mark.parametrize(
    "flows",
    [
        [("origin", "prod.s.t"), ("other", "dev.s.t"), ("${catalog}.s.t", "final")],
        [("origin", "${catalog}.s.t"), ("prod.s.t", "final"), ("dev.s.t", "other")],
        [("origin", "dbo.t"), ("erp.dbo.t", "final")],
        [("origin", "s.t"), ("prod.s.t", "final"), ("dev.s.t", "other")],
        [("origin", "prod.other.t"), ("${catalog}.s.t", "final")],
        [("origin", "gold.t"), ("${bronze_schema}.t", "final")],
        [("origin", "s.t"), ("s.${table}", "final")],
        [("origin", "${table}"), ("${table}", "final")],
        [("origin", "delta.`/a/gold/t`"), ("delta.`${base}/silver/t`", "final")],
    ],
)
def test_no_guess_is_made_where_several_fit_or_none(load, flows):
    lineage = load(*flows)
    assert "origin" not in sources(lineage)
    assert not guesses(lineage)
    assert not lineage.upstream("final.id").complete


def test_a_table_is_not_taken_for_its_own_source(load):
    assert not guesses(load(("${from}.t", "stage"), ("stage", "dw.t")))


def test_a_placeholders_name_chooses_among_tables(load):
    lineage = load(("origin", "silver.t"), ("other", "staging.t"), ("${silver_schema}.t", "final"))
    assert sources(lineage) == {"origin", "silver.t"}


def test_a_writer_fills_the_table_that_ddl_declares_and_the_remedy_confirms_it(load):
    flows, ddl = [("origin", "${catalog}.s.t"), ("prod.s.t", "final")], {"ddl.sql": "CREATE TABLE prod.s.t (id INT)"}
    lineage = load(*flows, files=ddl)
    assert sources(lineage) == {"origin", "prod.s.t"}
    assert any("prod" in gap.remedy for gap in lineage.gaps() if gap.code == "guessed-name")
    assert load(*flows, params={"catalog": "prod"}).upstream("final.id").complete


def test_one_spelling_chains_without_a_guess(load):
    lineage = load(("origin", "${catalog}.silver.orders"), ("${catalog}.silver.orders", "final"))
    assert "origin" in sources(lineage)
    assert not guesses(lineage)


@pytest.mark.parametrize("name", ["${destination}", "${schema}.${table}", "bronze.${table}"])
def test_two_scripts_that_write_one_placeholder_write_two_tables(load, name):
    lineage = load(("a", name), ("b", name))
    first, second = (lineage.downstream(source)[0].node for source in "ab")
    assert first != second
    assert not lineage.downstream("a").complete
    assert load(("a", name), ("b", name), config={"aliases": {first: "x"}}).downstream("a")[0].node == "x"
    assert load(("a", name), ("b", name), config={"aliases": {name: "x"}}).downstream("b")[0].node == "x"


def test_a_caller_shares_its_placeholder_with_what_it_runs(load):
    start = "# Databricks notebook source\nt = dbutils.widgets.get('table')\n"
    files = {
        "main.py": start
        + f"for step in {json.dumps(['./one', './two'])}:\n    dbutils.notebook.run(step, 0, {{'table': t}})",
        "one.py": start + "spark.table('origin').select('id').write.saveAsTable(t)",
        "two.py": start + "spark.table(t).select('id').write.saveAsTable('final')",
        "apart.py": start + "spark.table('other').select('id').write.saveAsTable(t)",
    }
    found = sources(load(files=files))
    assert "origin" in found
    assert "other" not in found


def test_two_written_tables_whose_schemas_share_only_some_words_stay_two(load):
    lineage = load(("a", "${c}.${shop_sales_db}.t"), ("b", "${c}.${shop_tax_db}.t"), ("${c}.${shop_tax_db}.t", "final"))
    assert sources(lineage) == {"${c}.${shop_tax_db}.t", "b"} and not guesses(lineage)
