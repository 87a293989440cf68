"""Deep M and DAX are read, and endless M is cut short."""

import pytest

import lineage_widget as lw

TABLE = 'Sql.Database("s.example", "db"){[Schema="s", Item="a"]}[Data]'
STEPS = ", ".join(f's{n + 1} = Table.RenameColumns(s{n}, {{"c{n}", "c{n + 1}"}})' for n in range(1200))


@pytest.mark.parametrize(
    ("body", "column"),
    [
        (f"\tpartition T = m\n\t\tsource = let s0 = {TABLE}[[c0]], {STEPS} in s1200", "c1200"),
        (f"\tpartition T = m\n\t\tsource = {'(' * 3000}{TABLE}[[c0]]{')' * 3000}", "c0"),
        (f'\tpartition T = m\n\t\tsource = Table.AddColumn({TABLE}, "x", each {"if [c0] then 1 else " * 1500}0)', "x"),
        (f"\tcolumn c0\n\tmeasure m = {'ABS(' * 3000}[c0]{')' * 3000}\n\tpartition T = m\n\t\tsource = {TABLE}", "m"),
    ],
    ids=["steps", "brackets", "conditions", "dax"],
)
def test_depth_far_beyond_real_use_is_read(body, column):
    lineage = lw.from_text(f"table T\n{body}")
    assert not lineage.warnings()
    assert column in {hop.column for hop in lineage.downstream("db.s.a.c0")}


def test_m_that_doubles_its_work_is_cut_short(monkeypatch):
    monkeypatch.setattr("lineage_widget.languages.m.evaluate.MOST_STEPS", 2000)
    functions = ", ".join(f"f{n + 1} = (x) => f{n}(x) & f{n}(x)" for n in range(60))
    lineage = lw.from_text(f'table T\n\tpartition T = m\n\t\tsource = let f0 = (x) => x, {functions} in f60("a")')
    assert [warning.code for warning in lineage.warnings()] == ["step-limit"]


def test_a_few_steps_on_large_values_are_cut_short(monkeypatch):
    monkeypatch.setattr("lineage_widget.languages.m.evaluate.MOST_STEPS", 2000)
    query = f'let names = Text.Split("{"a," * 1000}", ",") in {{{", ".join(["List.Count(names)"] * 20)}}}'
    lineage = lw.from_text(f"table T\n\tpartition T = m\n\t\tsource = {query}")
    assert [warning.code for warning in lineage.warnings()] == ["step-limit"]
