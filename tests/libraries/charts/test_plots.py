import json
import random
import re
from pathlib import Path

import pytest

START = """import altair as alt, matplotlib.pyplot as plt, pandas as pd, seaborn as sns
import plotly.express as px, plotly.graph_objects as go
df = pd.read_csv("i.csv")
"""
ROUNDS = 9
HEADER = {"i.csv": "a,b,c,d,e\n"}
_PIECES = re.split(r"^## (.*)\n", (Path(__file__).parent / "plots.txt").read_text(encoding="utf-8"), flags=re.MULTILINE)
CASES = dict(zip(_PIECES[1::2], _PIECES[2::2], strict=True))


def charts(lineage):
    return {node.id.removeprefix("chart:"): node for node in lineage.nodes() if node.kind == "chart"}


def plotted(lineage, node):
    columns = {column.name: set() for column in node.columns}
    for edge in lineage.column_edges():
        if edge.target == node.id:
            columns[edge.target_column].add(edge.source_column)
    filters = {
        name.rpartition(".")[2] for step in lineage.steps() if node.id in step.writes for name in step.filter_columns
    }
    return (
        columns,
        filters - {name for sources in columns.values() for name in sources},
        not all(lineage.upstream(f"{node.id}.{name}").complete for name in columns),
    )


def expected(text):
    columns, _, filters = text.rstrip("! ").partition("|")
    pairs = (column.partition("<") for column in columns.split())
    columns = {name: set(filter(None, sources.split(","))) if sign else {name} for name, sign, sources in pairs}
    return columns, set(filters.split()) - set(columns), text.endswith("!")


def notebook(*cells):
    cells = [{"cell_type": "code", "source": cell} for cell in (START, *cells)]
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})


@pytest.mark.parametrize("case", CASES)
def test_what_charts_plot(load, case):
    code = re.sub(r"(?m)^> .*\n", "", CASES[case])
    wanted = {name: expected(text) for name, text in re.findall(r"(?m)^> (.*?): (.*)", CASES[case])}
    lineage = load({"main.py": START + code, **HEADER})
    assert {name: plotted(lineage, node) for name, node in charts(lineage).items()} == wanted, lineage.warnings()
    assert bool(lineage.warnings()) == any(is_gap for *_, is_gap in wanted.values())


def test_a_cell_closes_its_figures(load):
    lineage = load({"eda.ipynb": notebook("plt.hist(df.a)", "plt.hist(df.b); plt.savefig('o.png')"), **HEADER})
    found = {name: [column.name for column in node.columns] for name, node in charts(lineage).items()}
    assert found == {"eda plots": ["a"], "o.png": ["b"]}


def test_forty_plots_are_one_node_that_cites_each_cell(load):
    cells = [f"sns.histplot(df, x='{'ab'[at % 2]}'); plt.title('Look {at}')" for at in range(40)]
    lineage = load({"eda.ipynb": notebook(*cells), **HEADER})
    (node,) = charts(lineage).values()
    assert (node.layer, len(lineage.nodes())) == ("consumer", 3)
    assert "Look 0; Look 1" in node.description
    assert {step.cell for step in lineage.steps() if node.id in step.writes} == set(range(2, 42))


def test_tags_and_changes_reach_just_the_charts_that_plot_the_column(load):
    files = {
        "t.sql": "CREATE TABLE people (email TEXT, age INT, city TEXT)",
        "lineage.yml": "tags:\n  pii: [people.email]\n",
        "main.py": START
        + """df = pd.read_sql("select * from people", con)
sns.histplot(df[df.city == "Oslo"], x="age"); plt.savefig("ages.png")
px.scatter(df, x="age", hover_name="email").write_html("who.html")
df.plot().figure.savefig("all.png")""",
    }
    lineage = load(files)
    assert {(row.node, row.column) for row in lineage.tagged("pii") if row.kind == "chart"} == {
        ("chart:who.html", "email"),
        ("chart:all.png", "email"),
    }
    assert {(hit.node, hit.effect) for hit in lineage.impact("people.city") if hit.kind == "chart"} == {
        ("chart:ages.png", "rows"),
        ("chart:all.png", "value"),
    }


def test_charts_of_one_name_in_two_files_are_two(load):
    files = {f"{name}/main.py": f"{START}plt.hist(df.{name}); plt.savefig('o.png')" for name in "ab"}
    assert {name: [own.name for own in node.columns] for name, node in charts(load(files)).items()} == {
        "a/o.png": ["a"],
        "b/o.png": ["b"],
    }


def test_a_loop_over_columns_that_cannot_be_listed(load):
    lineage = load(START + "for name in df.columns:\n    df[name].hist(); plt.savefig(f'{name}.png'); plt.close()")
    assert {(edge.source_column, edge.target, edge.target_column) for edge in lineage.column_edges()} == {
        ("*", "chart:{column}.png", "*")
    }


def test_a_function_that_nothing_calls_draws_nothing(load):
    assert not charts(load(START + "df.to_csv('o.csv')\ndef look(n):\n    plt.hist(df.a)"))


def test_a_column_that_only_a_run_names_is_a_gap(load):
    lineage = load({"main.py": START + "sns.histplot(df, x=input()); plt.savefig('o.png')", **HEADER})
    assert not lineage.upstream("o.png.x").complete
    assert "chart:o.png" in {hit.node for hit in lineage.impact("i.csv.c")}


def test_no_argument_makes_a_model_fail(load):
    alt_methods = "encode facet repeat properties save transform_" + " transform_".join(
        "filter calculate aggregate window bin timeunit fold flatten density regression stack pivot lookup".split()  # noqa: SIM905
    )
    functions = [
        *(f"plt.{name}" for name in ("plot", "hist", "subplots", "figure", "close", "savefig", "title", "imsave")),
        *(f"sns.{name}" for name in ("barplot", "heatmap", "pairplot", "FacetGrid(df).map", "objects.Plot")),
        *("px.line", "px.pie", "go.Figure", "go.Bar", "go.Figure().update_layout", "go.Figure().add_trace"),
        *("df.plot", "df.a.hist", "df.groupby('a').plot.bar", "pd.plotting.radviz", "alt.Chart", "alt.layer"),
        *(f"alt.Chart(df).mark_bar().encode(x='a').{name}" for name in alt_methods.split()),
    ]
    values = ["df", "df.a", "'a'", "''", "0", "None", "[]", "{}", "['a', 1]", "{'a': df.b}", "ask()", "alt.X()", "len"]
    keywords = ["x", "y", "c", "data", "ax", "title", "color", "groupby", "sort", "as_", "hover_data", "num"]
    pick = random.Random(1)
    lines = (
        f"{function}({', '.join([*pick.sample(values, count % 3), f'{pick.choice(keywords)}={pick.choice(values)}'])})"
        for function in functions
        for count in range(ROUNDS)
    )
    lineage = load({"main.py": START + "\n".join(lines), **HEADER})
    faults = {own.traceback.splitlines()[-1] for own in lineage.warnings() if own.code == "reader-failed"}
    assert not faults


def test_an_invalid_cell_that_names_a_frame_costs_no_other_cell(load):
    lineage = load({"eda.ipynb": notebook("plt.hist(df.a); plt.savefig('o.png')", "df.plot(]"), **HEADER})
    assert ([*charts(lineage)], [own.code for own in lineage.warnings()]) == (["o.png"], ["invalid-python"])
