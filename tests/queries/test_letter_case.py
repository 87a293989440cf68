"""`x` and `X` are two columns where a node has both, and one anywhere else."""

import pytest

import lineage_widget as lw

FILES = {
    "i.csv": "a,b,m,M\n",
    "make.py": """import pandas as pd
df = pd.read_csv("i.csv")
df.assign(x=df.a, X=df.b * 2)[["x", "X"]].to_csv("t.csv", index=False)
df.assign(low=df.m, up=df.M)[["low", "up"]].to_csv("g.csv", index=False)
""",
    "use.py": """import pandas as pd
t = pd.read_csv("t.csv")
t.to_csv("all.csv", index=False)
t[t.X > 0].rename(columns={"x": "y"})[["y"]].to_csv("some.csv", index=False)
t.assign(both=t.x + t.X)[["both"]].to_csv("sum.csv", index=False)
""",
    "lineage.yml": "tags:\n  pii: [i.csv.b]\n",
}


@pytest.fixture(scope="module", params=["loaded", "stored"])
def lineage(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("in")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    loaded = lw.load(folder, cache=False)
    if request.param == "loaded":
        return loaded
    loaded.save(stored := tmp_path_factory.mktemp("out") / "graph.json")
    return lw.load(stored, cache=False)


def places(rows):
    return {f"{row.node.removeprefix('file:')}.{row.column}" for row in rows if row.node.startswith("file:")}


def test_a_node_lists_both(lineage):
    columns = {node.name: {column.name: column.transform for column in node.columns} for node in lineage.nodes()}
    assert columns["t.csv"] == {"x": "renamed", "X": "derived"}
    assert list(columns["all.csv"]) == ["x", "X"]
    assert list(columns["i.csv"]) == ["a", "b", "m", "M"]


def test_each_has_its_own_inputs(lineage):
    assert places(lineage.upstream("all.csv.x")) == {"t.csv.x", "i.csv.a"}
    assert places(lineage.upstream("all.csv.X")) == {"t.csv.X", "i.csv.b"}
    assert places(lineage.origins("g.csv.up")) == {"i.csv.M"}
    assert places(lineage.origins("sum.csv.both")) == {"i.csv.a", "i.csv.b"}


def test_each_has_its_own_uses(lineage):
    assert places(lineage.impact("t.csv.x")) == {"all.csv.x", "some.csv.y", "sum.csv.both"}
    assert places(lineage.impact("t.csv.X")) == {"all.csv.X", "some.csv.None", "sum.csv.both"}
    assert places(lineage.tagged("pii")) == {"i.csv.b", "t.csv.X", "all.csv.X", "sum.csv.both"}


def test_any_other_column_is_found_in_any_case(lineage):
    assert places(lineage.upstream("G.csv.LOW")) == {"i.csv.m"}


def test_a_file_without_a_header_has_both_once_a_step_takes_both(tmp_path):
    (tmp_path / "make.py").write_text(FILES["make.py"])
    assert places(lw.load(tmp_path, cache=False).downstream("i.csv.M")) == {"g.csv.up"}
