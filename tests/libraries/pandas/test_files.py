"""The columns that a data file in the input gives, and those that writers store."""

import pandas as pd
import pytest

import lineage_widget as lw


def edges(lineage):
    return {(edge.source_column, edge.target_column) for edge in lineage.column_edges()}


def copying(path="i.csv", more=""):
    return f'import pandas as pd\npd.read_csv("{path}"{more}).to_csv("o.csv")\n'


@pytest.mark.parametrize(
    ("content", "more", "names"),
    [
        ("a,b\n1,2\n", "", "a b"),
        ('\ufeff"a,1",b\r\n1,2\r\n', "", "a,1 b"),
        ("a;b\n1;2\n", ", sep=';'", "a b"),
        ("title\na,b\n1,2\n", ", skiprows=1", "a b"),
        ("a,a\n1,2\n", "", "a a.1"),
        (",a\n0,1\n", ", usecols=[1]", "a"),
        ("a,b,c\n1,2,3\n", ", usecols=lambda c: c != 'b'", "a c"),
        ("1,2\n", ", names=['p', 'q']", "p q"),
        ("7,ann@example.com\n", "", "*"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:1\n", "", "*"),
        ("", "", "*"),
    ],
)
def test_a_header_gives_the_columns(load, content, more, names):
    assert edges(load({"job.py": copying(more=more), "i.csv": content})) == {(name, name) for name in names.split()}


@pytest.mark.parametrize(
    ("path", "is_found"),
    [("../data/i.csv", True), ("data/i.csv", True), ("/home/ann/data/i.csv", True), ("old/i.csv", False), ("s3://b/data/i.csv", False)],
)  # fmt: skip
def test_a_namesake_in_another_folder_gives_none(load, path, is_found):
    lineage = load({"src/job.py": copying(path), "data/i.csv": "a\n1\n"})
    assert edges(lineage) == ({("a", "a")} if is_found else {("*", "*")})


def test_a_file_that_the_code_writes_first_has_the_columns_that_it_is_given(load):
    code = 'import pandas as pd\npd.read_csv("s.csv")[["new"]].to_csv("i.csv", index=False)\n' + copying()
    assert edges(load({"job.py": code, "i.csv": "old\n1\n"})) == {("new", "new")}


def test_a_changed_header_is_read_again_and_no_value_is_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("LINEAGE_WIDGET_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "in").mkdir()
    (folder / "job.py").write_text(copying())
    for name in "ab":
        (folder / "i.csv").write_text(f"{name}\nWolfeschlegel\n")
        assert edges(lw.load(folder)) == {(name, name)}
    assert not any(b"Wolfe" in path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file())


def test_a_parquet_footer_gives_columns_and_types(load):
    pytest.importorskip("pyarrow")
    content = pd.DataFrame({"n": [1.5], "s": ["x"]}).to_parquet()
    code = 'import pandas as pd\npd.read_parquet("i.parquet").select_dtypes("number").to_csv("o.csv")'
    lineage = load({"job.py": code, "i.parquet": content})
    assert (edges(lineage), list(lineage.warnings())) == ({("n", "n")}, [])


def test_a_damaged_parquet_file_gives_no_columns(load):
    code = 'import pandas as pd\npd.read_parquet("i.parquet").to_csv("o.csv")'
    assert edges(load({"job.py": code, "i.parquet": b"PAR1 cut short PAR1"})) == {("*", "*")}


@pytest.mark.parametrize(
    ("writer", "expected"),
    [
        ('to_csv("o.csv")', {("k", "k"), ("v", "v")}),
        ('to_csv("o.csv", index=False)', {("v", "v")}),
        ('to_csv("o.csv", index_label="key", header=["value"])', {("k", "key"), ("v", "value")}),
        ('to_json("o.json", orient="records")', {("v", "v")}),
        ('to_sql("t", "sqlite://")', {("k", "k"), ("v", "v")}),
    ],
)
def test_a_writer_stores_the_index_unless_told_not_to(load, writer, expected):
    assert edges(load(f'import pandas as pd\npd.read_csv("i.csv").groupby("k")[["v"]].sum().{writer}')) == expected


def test_a_later_file_finds_a_column_in_its_family(load):
    first = 'import pandas as pd\npd.get_dummies(pd.read_csv("i.csv")[["k", "g"]], columns=["k", "g"]).to_csv("m.csv")'
    second = 'import pandas as pd\npd.read_csv("m.csv")[["k_red"]].to_csv("o.csv")'
    lineage = load({"first.py": first, "second.py": second})
    assert {(hop.node, hop.column) for hop in lineage.upstream("file:o.csv.k_red")} == {
        ("file:m.csv", "k_*"),
        ("file:i.csv", "k"),
    }
    assert not lineage.warnings()
