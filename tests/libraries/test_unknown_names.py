"""Each gap of a name offers the entry of lineage.yml that closes it."""

import pytest

PREAMBLE = "import os, sys, tempfile, shop\n"


def remedy_of(gap):
    return gap.remedy.partition("  # ")[0]


@pytest.mark.parametrize(
    ("code", "param"),
    [
        ("part = dbutils.widgets.get('env')", "env"),
        ("part = os.environ['STAGE'].lower()", "STAGE"),
        ("part = sys.argv[1]", "part"),
        ("part = f'{shop.settings()[\"catalog\"]}'", "catalog"),
        ("part = f'{shop.config.REGION}'", "REGION"),
        ("part = undefined_elsewhere", "undefined_elsewhere"),
    ],
)
def test_a_param_is_one_row_and_closes_its_gap(load, code, param):
    writes = "".join(f"\nspark.table(f'{{part}}.s{n}').write.saveAsTable(f'{{part}}.t{n}')" for n in range(3))
    files = {"one.py": PREAMBLE + code + writes, "two.py": PREAMBLE + code + writes.replace("}.t", "}.u")}
    (gap,) = load(files).gaps()
    assert remedy_of(gap).lower() == f'params: {{"{param}": "VALUE"}}'.lower()
    assert list(load(files | {"lineage.yml": gap.remedy.replace("VALUE", "prod")}).gaps()) == []


@pytest.mark.parametrize(
    ("code", "source"),
    [
        ("save(f'out.{shop.name().split()[0]}')", "split()"),
        ("save(f'out.{tempfile.mkdtemp()}')", "mkdtemp()"),
        ("folder = tempfile.mkdtemp(); save(f'out.{folder}')", "each run"),
        ("save(f'out.{undefined_function()}')", "undefined_function()"),
        ("for name in shop.names(): save(f'out.{name}')", "loop"),
        ("for entry in shop.names():\n    stem = entry.stem\n    save(f'out.{stem}')", "loop"),
    ],
)
def test_any_other_part_says_where_it_comes_from_and_takes_an_alias(load, code, source):
    files = {"main.py": PREAMBLE + "def save(to): spark.table('s').write.saveAsTable(to)\n" + code}
    (gap,) = load(files).gaps()
    assert source in gap.message
    assert "params" not in gap.message
    assert remedy_of(gap).startswith("aliases: ")
    assert list(load(files | {"lineage.yml": gap.remedy.replace("TABLE", "out.t")}).gaps()) == []


def test_a_part_that_a_caller_passes_on_keeps_its_source(load):
    files = {
        "all.py": "import shop\nfor name in shop.names(): dbutils.notebook.run('one', 0, {'to': f'out.{name}'})",
        "one.py": "spark.table('s').write.saveAsTable(dbutils.widgets.get('to'))",
    }
    assert [remedy_of(gap) for gap in load(files).gaps()] == ['aliases: {"out.${name}": "TABLE"}']
