"""Hide one part of a project whose lineage is known. Each answer then stays as it was, or says that it is not complete."""

import random
from typing import NamedTuple

import pytest

import lineage_widget as lw
from tests.projects import column_edges, laid_out

QUERIES = ("upstream", "downstream", "impact", "origins", "trust_chain")


class Model(NamedTuple):
    """A table that is made from one or two others. Each column has the (table, column) pairs that feed it."""

    name: str
    inputs: list
    columns: dict
    filter: tuple | None
    language: str


def generated(rng):
    """Three sources, and seven tables over them. A table's columns have names of their own, so that none fits another."""
    tables = {f"raw.source_{n}": [f"s{n}_{letter}" for letter in "kab"] for n in range(3)}
    sources, models = dict(tables), []
    for n in range(7):
        inputs = rng.sample(sorted(tables), rng.choice([1, 1, 2]))
        offered = [(table, column) for table in inputs for column in tables[table]]
        columns = {f"m{n}_{letter}": rng.sample(offered, rng.choice([1, 2])) for letter in "kab"}
        deciding = rng.choice([None, rng.choice(offered)])
        models.append(Model(f"mart.model_{n}", inputs, columns, deciding, rng.choice(["sql", "py"])))
        tables[models[-1].name] = list(columns)
    return sources, models, tables


def sql_of(model, tables, spell):
    alias = {table: f"t{n}" for n, table in enumerate(model.inputs)}
    items = (" + ".join(f"{alias[t]}.{c}" for t, c in fed) + f" AS {name}" for name, fed in model.columns.items())
    first, *others = model.inputs
    joins = "".join(f" JOIN {spell(t)} t1 ON t0.{tables[first][0]} = t1.{tables[t][0]}" for t in others)
    where = f" WHERE {alias[model.filter[0]]}.{model.filter[1]} > 0" if model.filter else ""
    return f"CREATE TABLE {spell(model.name)} AS\nSELECT {', '.join(items)}\nFROM {spell(first)} t0{joins}{where};\n"


def python_of(model, tables, spell, unknown_call=None):
    def column(table, name):
        return f't{model.inputs.index(table)}["{name}"]'

    items = (f'({" + ".join(column(*pair) for pair in fed)}).alias("{name}")' for name, fed in model.columns.items())
    first, *others = model.inputs
    lines = ["import os", "import vendor", *(f't{n} = spark.table(f"{spell(t)}")' for n, t in enumerate(model.inputs))]
    lines += ["df = t0"]
    lines += [f"df = df.join(t1, {column(first, tables[first][0])} == {column(t, tables[t][0])})" for t in others]
    lines += [f"df = df.filter({column(*model.filter)} > 0)"] if model.filter else []
    lines += [unknown_call or f"df = df.select({', '.join(items)})", f'df.write.saveAsTable(f"{spell(model.name)}")']
    return "\n".join(lines) + "\n"


def file_of(model, tables, spell=str):
    code = sql_of if model.language == "sql" else python_of
    return f"{model.name[5:]}.{model.language}", code(model, tables, spell)


def unknown_call(rng, model, tables):
    call = rng.choice(
        ["df = vendor.enrich(df)", "df = df.mapInPandas(vendor.enrich, vendor.SCHEMA)", "df = df.enrich()"]
    )
    return f"{model.name[5:]}.py", python_of(model, tables, str, call)


def unreadable_file(rng, model, tables):
    sql, stem = sql_of(model, tables, str), model.name[5:]
    return rng.choice([
        (f"{stem}.sql", sql.replace("SELECT", "SELECT , ) FROM FROM", 1)),
        (f"{stem}.sql", f"'never closed\n{sql}"),
        (f"{stem}.py", python_of(model, tables, str) + "def broken(:\n"),
        (f"{stem}.dtsx", f"<DTS:Executable xmlns:DTS='www.microsoft.com/SqlServer/Dts'><SQLTask:SqlTaskData "
                         f"xmlns:SQLTask='t' SQLTask:SqlStatementSource='{sql.replace('>', '&gt;')}'/></DTS:Executable>"),
    ])  # fmt: skip


def unset_name(rng, model, tables):
    hidden = rng.choice([model.name, *model.inputs])
    unknown = "${unset}" if model.language == "sql" else "{os.environ['unset']}"
    spelt = rng.choice([f"{unknown}.{hidden.partition('.')[2]}", f"{hidden.partition('.')[0]}.{unknown}", unknown])
    return file_of(model, tables, lambda table: spelt if table == hidden else table)


def answers(lineage, tables):
    for table, columns in tables.items():
        for x in (table, *(f"{table}.{column}" for column in columns)):
            for query in QUERIES:
                try:
                    answer = getattr(lineage, query)(x)
                except lw.LineageError:  # It is gone with the hidden part, and the user is told so.
                    continue
                rows = {(row.node, row.column, getattr(row, "effect", None)) for row in answer}
                yield (query, table, x), ({row for row in rows if row[0] in tables or "$" in row[0]}, answer.complete)


@pytest.mark.parametrize("hide", [unknown_call, unreadable_file, unset_name])
@pytest.mark.parametrize("seed", range(15))
def test_an_answer_is_unchanged_or_not_complete(seed, hide, tmp_path):
    rng = random.Random(f"{seed}{hide.__name__}")
    sources, models, tables = generated(rng)
    ddl = "".join(f"CREATE TABLE {name} ({' INT, '.join(columns)} INT);\n" for name, columns in sources.items())
    files = {model.name: file_of(model, tables) for model in models}
    whole = lw.load(laid_out(tmp_path / "whole", {"sources.sql": ddl, **dict(files.values())}), cache=False)
    assert column_edges(whole) == {
        (f"{table}.{column}", f"{model.name}.{name}")
        for model in models
        for name, fed in model.columns.items()
        for table, column in fed
    }
    known = dict(answers(whole, tables))
    assert all(is_complete for _, is_complete in known.values())

    model = rng.choice(models)
    files[model.name] = hide(rng, model, tables)
    part = lw.load(laid_out(tmp_path / "part", {"sources.sql": ddl, **dict(files.values())}), cache=False)
    found = dict(answers(part, tables))
    # What was not read may write any table that it names. Other parts are known to read their inputs.
    looking_up = {model.name, *model.inputs} if hide is unreadable_file else {model.name}
    for (query, table, x), (rows, is_complete) in found.items():
        assert rows == known[query, table, x][0] or not is_complete, (query, x, files[model.name])
        passed = {table, *(node for node, _, _ in known[query.replace("origins", "upstream"), table, x][0])}
        if passed.isdisjoint({model.name, *model.inputs} if query in ("downstream", "impact") else looking_up):
            assert is_complete, (query, x, files[model.name], getattr(part, query)(x).gaps)
    assert not all(is_complete for _, is_complete in found.values())
