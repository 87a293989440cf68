"""Runs `cases.txt`. Each case is code followed by what it must give (model-labelled, from the code alone):

    ## case: what it shows
    ## file: path                       optionally, before each file. The first part of a case runs after `START`.
    ## model: name: a b! -> y           every model, with where its features and labels start. `!` marks a leak.
    ## starts: o.csv.p: a y             where a column's value starts
    ## gaps: subject ...                the subjects of all warnings; by default none

A column of `d.csv`, whose header is in the input, goes without its file's name.
"""

import re
from pathlib import Path

import pytest

import lineage_widget as lw

START = """
import joblib, pickle, mlflow, numpy as np, pandas as pd
from sklearn.linear_model import Ridge, LogisticRegression
from sklearn.model_selection import *
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import *
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
df = pd.read_csv("d.csv")
X, y = df[["a", "b"]], df["y"]
save = lambda values: pd.DataFrame({"p": values}).to_csv("o.csv", index=False)
"""
_EXPECTATION = re.compile(r"^## (model|starts|gaps): (.*)\n", re.MULTILINE)
_PIECES = re.split(r"^## case: (.*)\n", Path(__file__).with_name("cases.txt").read_text(), flags=re.MULTILINE)


def spelt(node, column):
    return "?" if node is None else f"{node.removeprefix('file:')}.{column}".removeprefix("d.csv.")


def described(lineage):
    found = {node.id: ([], []) for node in lineage.nodes() if node.kind == "ml-model"}
    for row in lineage.features():
        found[row.model][row.use == "label"].append(spelt(row.node, row.column) + "!" * row.leaks)
    sides = {model: (" ".join(sorted(set(side))) for side in both) for model, both in found.items()}
    return {" ".join(f"{model.partition(':')[2]}: {' -> '.join(both)}".split()) for model, both in sides.items()}


@pytest.mark.parametrize("body", _PIECES[2::2], ids=_PIECES[1::2])
def test_case(tmp_path, body):
    wanted = _EXPECTATION.findall(body)
    first, *rest = re.split(r"^## file: (.*)\n", _EXPECTATION.sub("", body), flags=re.MULTILINE)
    files = {"d.csv": "id,a,b,c,text,y\n", **dict(zip(rest[::2], rest[1::2], strict=True))}
    for path, text in (files | ({"main.py": START + first} if first.strip() else {})).items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    lineage = lw.load(tmp_path)
    subjects = {warning.subject or warning.traceback or warning.message for warning in lineage.warnings()}
    assert subjects == {word for key, text in wanted if key == "gaps" for word in text.split()}, list(
        lineage.warnings()
    )
    assert described(lineage) == {text for key, text in wanted if key == "model"}
    for column, starts in (text.split(": ") for key, text in wanted if key == "starts"):
        assert {spelt(row.node, row.column) for row in lineage.origins(column)} == set(starts.split()), column


def test_a_loop_over_a_slice_of_unlisted_columns_is_a_gap_and_no_leak(tmp_path):
    code = 'df["s"] = 0\nfor name in df.loc[:, "a":"c"]:\n    df["s"] += df[name]\nRidge().fit(df[["s"]], y)'
    (tmp_path / "main.py").write_text(START + code)
    rows = lw.load(tmp_path).features()
    assert [(row.column, row.leaks) for row in rows] == [("*", False), ("y", False)]
    assert any("by their positions" in gap.message for gap in rows.gaps)


def test_a_wide_search_of_settings_stays_within_the_steps(tmp_path):
    code = """
for i in range(40):
    for j in range(40):
        a, b, c, d = train_test_split(X, y, random_state=j)
        a, b = StandardScaler().fit_transform(a), StandardScaler().fit_transform(b)
        m = Ridge(alpha=i * j, tol=0.1, max_iter=100, fit_intercept=True, solver="auto").fit(a, c)
        error = np.sqrt(np.mean((m.predict(b) - d) ** 2)) + np.sqrt(np.mean((m.predict(a) - c) ** 2))
        spread = np.std(m.predict(b) - d) / np.std(m.predict(a) - c) + np.abs(m.predict(b) - d).max()
"""
    (tmp_path / "main.py").write_text(START + code)
    lineage = lw.load(tmp_path)
    assert (described(lineage), list(lineage.warnings())) == ({"m: a b -> y"}, [])


@pytest.mark.parametrize(
    ("fit", "note"),
    [("df.assign(t=range(len(df)))[['t']], y", "come from no table"), ("np.eye(2), [0, 1]", "No model was found")],
)
def test_made_up_features_have_a_note(tmp_path, fit, note):
    (tmp_path / "main.py").write_text(f"{START}Ridge().fit({fit})")
    rows = lw.load(tmp_path).features()
    assert [row for row in rows if row.use == "feature"] == []
    assert note in rows.notes[0]


def test_the_table_says_that_nothing_leaks(tmp_path):
    (tmp_path / "main.py").write_text(START + "Ridge().fit(X, y)")
    rows = lw.load(tmp_path).features()
    assert "column=a, leaks=no" in str(rows)
    assert ">leaks<" in rows._repr_html_()


@pytest.mark.parametrize(
    ("other", "holder", "rival"), [("shops", "sales", "shops"), ("train_labels", "train_labels", "sales")]
)
def test_a_label_that_either_joined_file_may_hold_is_a_guess(tmp_path, other, holder, rival):
    code = (
        f"o = pd.read_csv('{other}.csv')\nt = pd.read_csv('sales.csv').merge(o, on='k')\nRidge().fit(t[['k']], t.sold)"
    )
    (tmp_path / "main.py").write_text(START + code)
    rows = lw.load(tmp_path).features()
    assert [row.node for row in rows if row.use == "label"] == [f"file:{holder}.csv"]
    assert not rows.complete
    assert any(note.endswith(f"It may also be file:{rival}.csv.") for note in rows.notes)


def test_a_joined_file_of_labels_is_taken_to_hold_no_feature(tmp_path):
    code = """
t = pd.read_csv("values.csv").merge(pd.read_csv("labels.csv"), on="id")
for name in t.select_dtypes("object").columns:
    t[name] = LabelEncoder().fit_transform(t[name])
Ridge().fit(t[["depth"]], t.state)
"""
    (tmp_path / "main.py").write_text(START + code)
    rows = lw.load(tmp_path).features()
    assert {spelt(row.node, row.column) for row in rows} == {"values.csv.depth", "labels.csv.state"}
    assert not rows.complete
    assert any("each feature" in note and note.endswith("file:labels.csv.") for note in rows.notes)


def test_that_a_stacked_file_has_a_column_which_the_code_made_up_is_a_guess(tmp_path):
    code = """
t = df.groupby("a").agg(total=("y", "sum")).reset_index()
t = pd.concat([t, pd.read_csv("later.csv")])
t["lag"] = t.total.shift()
Ridge().fit(t[["a", "lag"]], t.total)
"""
    (tmp_path / "main.py").write_text(START + code)
    lineage = lw.load(tmp_path)
    rows = lineage.features()
    assert {spelt(row.node, row.column) for row in rows} == {"a", "later.csv.a", "y"}
    assert not rows.complete
    guessed = {(edge.source_column, edge.ambiguous) for edge in lineage.column_edges() if "later" in edge.source}
    assert guessed == {("a", False), ("total", True)}


@pytest.mark.parametrize(
    ("other", "header", "has_label"), [("test", "", False), ("test", "a,y\n", True), ("latest", "", True)]
)
def test_a_stacked_test_file_is_taken_to_lack_the_label(tmp_path, other, header, has_label):
    code = f"t = pd.concat([pd.read_csv('train.csv'), pd.read_csv('{other}.csv')])[:90]\nRidge().fit(t[['a']], t.y)"
    (tmp_path / "main.py").write_text(START + code)
    if header:
        (tmp_path / "test.csv").write_text(header)
    rows = lw.load(tmp_path).features()
    labels = {spelt(row.node, row.column) for row in rows if row.use == "label"}
    assert labels == {"train.csv.y", *[f"{other}.csv.y"] * has_label}
    assert rows.complete == has_label
