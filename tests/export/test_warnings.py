"""An export chooses and redacts warnings by their fields, whatever their wording."""

import json

import pytest

import lineage_widget as lw
from tests.export.test_writers import page_data


def with_warning(**fields):
    """A notebook that writes `shown` in its first cell and `hush` in its second, each on line 1."""
    steps = [
        {
            "kind": "insert",
            "reads": [f"{name}_source"],
            "writes": [name],
            "file": "n.ipynb",
            "cell": cell,
            "line": 1,
            "endLine": 2,
        }
        for cell, name in enumerate(("shown", "hush"), 1)
    ]
    warning = {"code": "odd", "message": "Look here.", "file": "n.ipynb", "line": 1} | fields
    nodes = [{"id": node, "columns": ["amount"]} for step in steps for node in (*step["reads"], *step["writes"])]
    extra = {"version": 1, "steps": steps, "warnings": [warning]}
    return lw.load({"nodes": nodes, "edges": [], "warnings": [warning["message"]], "lineageWidget": extra})


def saved_warnings(lineage, folder, **options):
    lineage.save(folder / "a.json", **options)
    return json.loads((folder / "a.json").read_text())["lineageWidget"]["warnings"]


@pytest.mark.parametrize(
    ("fields", "is_kept"),
    [
        ({"cell": 1, "subject": "shown"}, True),
        ({"cell": 2, "subject": "shown"}, False),
        ({"cell": 1, "subject": "hush"}, False),
        ({"cell": 1, "subject": "hush.shown"}, False),
        ({"cell": 1, "subject": "shown", "message": "It is like hush_source."}, False),
        ({"cell": 1, "message": "No key on shown"}, True),
        ({"cell": 1}, False),
        ({"cell": 1, "subject": "amount"}, True),
        ({"cell": 1, "subject": "amount", "line": 3}, False),
    ],
)
def test_a_slice_has_a_warning_by_its_cell_and_subject(fields, is_kept, tmp_path):
    lineage = with_warning(**fields)
    saved = saved_warnings(lineage, tmp_path, focus="shown")
    assert [it["message"] for it in saved].count(lineage.warnings()[0].message) == is_kept
    assert "hush" not in (tmp_path / "a.json").read_text()
    assert lw.load(tmp_path / "a.json").upstream("shown").complete == lineage.upstream("shown").complete


def test_subject_and_traceback_are_redacted_with_the_message_and_never_reach_a_browser(tmp_path):
    lineage = with_warning(cell=1, subject="file:/home/ann/in/a.csv", traceback="module:1 in f")
    [whole], [bare] = (saved_warnings(lineage, tmp_path, evidence=evidence) for evidence in (True, False))
    assert whole["subject"].startswith("file:local-") and whole["traceback"] == "module:1 in f"
    assert set(bare) == {"code", "message", "file", "line", "cell"}
    assert set(page_data(lineage.to_html())["slice"]["outline"]["warnings"][0]) <= {
        "code",
        "message",
        "file",
        "line",
        "nodes",
    }


def test_a_partly_known_name_outside_the_slice_is_not_given_away_by_its_warning():
    lineage = lw.from_sql("CREATE VIEW v AS SELECT a FROM ${env}.t JOIN ${env}.hush USING (id)")
    assert any("hush" in (warning.subject or "") for warning in lineage.warnings())
    assert "hush" not in lineage.to_html("${env}.t")


def test_another_producers_text_stays_where_it_names_the_slice_alone(tmp_path):
    warnings = ["No key on shown", "No key on hush", "Something else"]
    lineage = lw.load({"version": 1, "nodes": [{"id": "shown"}, {"id": "hush"}], "warnings": warnings})
    assert [saved["message"] for saved in saved_warnings(lineage, tmp_path, focus="shown")] == warnings[:1]
