import random
import zipfile

import openpyxl
import pytest

import lineage_widget as lw
from lineage_widget.exchange.workbook.cells import escaped, joined, split, unescaped

SQL = """
CREATE TABLE shop.orders (id INT PRIMARY KEY, cents INT, status TEXT, hush_note TEXT);
CREATE TABLE silver.orders AS WITH w AS (SELECT id, cents, status FROM shop.orders WHERE status <> 'void')
SELECT id, CASE WHEN status = 'paid' THEN cents / 100 END AS amount FROM w;
CREATE TABLE gold.sales AS SELECT sum(amount) AS total, 'web' AS channel FROM silver.orders WHERE id > 0;
CREATE TABLE gold.hush AS SELECT * EXCEPT (tax, "a, b") FROM bank.rates;
"""
GAPPED = SQL + "CREATE TABLE gold.open AS SELECT x FROM ${schema}.t"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def rows(path, name):
    header, *body = openpyxl.load_workbook(path)[name].values
    return [dict(zip(header, row, strict=True)) for row in body]


def cells(path, name, *titles):
    return [tuple(row[title] for title in titles) for row in rows(path, name)]


def all_text(path):
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def test_each_sheet_has_its_rows_under_a_frozen_header_with_filters(path):
    lw.from_sql(GAPPED).save(path)
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["Mapping", "Origins", "Dictionary", "Gaps", "About"]
    for sheet in book:
        assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", sheet.dimensions)
        assert all(len(cell.value) < sheet.column_dimensions[cell.column_letter].width <= 60 for cell in sheet[1])
    titles = "Target column", "Source column", "Transform", "Role", "Formula", "Filters", "Line"
    assert {
        ("total", "amount", "aggregate", "value", "sum(amount)", "id > 0", 5),
        ("channel", None, "constant", None, "'web'", "id > 0", 5),
        (None, "id", None, "rows", None, "id > 0", 5),
    } <= set(cells(path, "Mapping", *titles))
    assert [row for row in cells(path, "Origins", "Column", "Origin column", "Role", "End") if row[0] != "x"] == [
        (None, None, "value", "source"),
        ("total", "cents", "value", "source"),
        ("total", "status", "condition", "source"),
        ("channel", "channel", "value", "constant"),
    ]
    assert ("shop.orders", "id", "INT", "yes") in cells(path, "Dictionary", "Table", "Column", "Type", "Primary key")
    assert cells(path, "Gaps", "Code") == [("unresolved-parameter",)]
    assert dict(cells(path, "About", "Topic", "Note"))["Complete"].startswith("Not complete")


def test_a_focus_holds_its_slice_and_without_evidence_there_is_no_sql(path):
    lineage = lw.from_sql(SQL)
    lineage.save(path, focus="sales.total")
    assert set(cells(path, "Origins", "Table", "Column")) == {("gold.sales", "total")}
    assert "hush" not in all_text(path) and "void" in all_text(path)
    lineage.save(path, evidence=False)
    assert not any(text in all_text(path) for text in ("void", "paid", "sum(", "web", ">w<"))
    assert ("amount", "Left out of this export: 1 filter or join.") in cells(
        path, "Mapping", "Target column", "Clauses"
    )


@pytest.mark.parametrize("make", [lw.demo, lambda: lw.from_sql(SQL).edit(add=[("gold.sales", "dashboard:A, B")])])
def test_it_loads_back_to_the_same_edges_and_adds_nothing_beside_its_project(make, path):
    lineage = make()
    lineage.save(path)
    loaded = lw.load(path, cache=False)
    assert set(loaded.column_edges()) == set(lineage.column_edges()) and not loaded.warnings()
    for facts in (
        lambda it: {(edge.source, edge.target, edge.kind) for edge in it.edges()},
        lambda it: {(node.id, node.kind) for node in it.nodes()},
        lambda it: {column for step in it.steps() for column in step.filter_columns},
    ):
        assert facts(loaded) == facts(lineage)
    assert (lineage | loaded).column_edges() == lineage.column_edges()


def test_an_answer_that_had_a_gap_still_has_one_and_no_other_does(path):
    lw.from_sql(GAPPED).save(path)
    loaded = lw.load(path, cache=False)
    assert not loaded.upstream("gold.open.x").complete and loaded.upstream("sales.total").complete


def test_no_cell_is_a_formula_and_odd_text_comes_back(path):
    names = ["=cmd|x", "#N/A", "+1", "@a", "null", "007", "a\x01\rb", "Due_x0020_Date", "_x000D_", "Größe"]
    lineage = lw.from_sql("CREATE VIEW b AS SELECT " + ", ".join(f'-"{it}" AS "{it}"' for it in names) + " FROM a")
    lineage.save(path)
    found = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]
    assert {cell.data_type for cell in found} == {"s", "n"} and "<f>" not in all_text(path)
    assert all(cell.quotePrefix for cell in found if cell.value in names[:4])
    assert "Control characters" in dict(cells(path, "About", "Topic", "Note"))
    assert lw.load(path, cache=False).column_edges() == lineage.column_edges()


def test_cells_come_back_as_they_were():
    rng = random.Random(0)
    pieces = ["_", "x", "_x", "000D", "005F", "0041", "\x01", "\r", "\n", ",", " ", '"', "\uffff", "é"]
    for _ in range(3000):
        names = tuple("".join(rng.choices(pieces, k=rng.randint(1, 7))) for _ in range(2))
        assert split(unescaped(escaped(joined(names)))) == names


def test_what_passes_excels_limits_is_cut_or_continued_and_said(path, monkeypatch):
    monkeypatch.setattr("lineage_widget.export.workbook.writer.MOST_ROWS", 4)
    lineage = lw.from_sql(SQL).edit(nodes={"gold.sales": {"description": "😀" * 20_000}})
    lineage.save(path)
    book = openpyxl.load_workbook(path)
    assert max(sheet.max_row for sheet in book) == 5 and "Mapping 2" in book.sheetnames
    values = [value for sheet in book for row in sheet.values for value in row if isinstance(value, str)]
    longest = max(values, key=len)
    assert longest.endswith("[cut]") and len(longest.encode("utf-16-le")) <= 2 * 32_767
    assert {"Cut", "Continued"} <= set(values)
    assert set(lw.load(path, cache=False).column_edges()) == set(lineage.column_edges())


def test_edits_by_hand_are_read_and_a_bad_row_costs_itself(path):
    lw.from_sql(SQL).save(path)
    book = openpyxl.load_workbook(path)
    book["Mapping"].append(["gold.sales", "fx", "bank.rates", "rate"])
    book["Mapping"].append(["gold.sales", "odd", "bank.rates", "rate", "magic"])
    book["Mapping"].append(["gold.sales", "half", "bank.rates"])
    book.create_sheet("Notes").append(["Ask Ann"])
    book.create_sheet("More").append(["Source Table", "Target Table"])
    book.save(path)
    loaded = lw.load(path, cache=False)
    assert [(hop.node, hop.column) for hop in loaded.upstream("sales.fx")] == [("bank.rates", "rate")]
    assert sorted(warning.code for warning in loaded.warnings()) == ["ambiguous-table", "invalid-row", "invalid-row"]


def test_damaged_cells_give_warnings_and_never_a_fault(path):
    lw.from_sql(SQL).save(path)
    rng, book = random.Random(1), openpyxl.load_workbook(path)
    for _ in range(5):
        for sheet in [book["Mapping"], book["Dictionary"]] * 12:
            cell = sheet.cell(rng.randint(2, sheet.max_row), rng.randint(1, sheet.max_column))
            cell.value = rng.choice([None, -1, 1.5, True, "*", '"a\nb', "line 1", "gold.sales", " "])
        book.save(path)
        assert {warning.code for warning in lw.load(path, cache=False).warnings()} <= {
            "invalid-row",
            "fragment-warning",
        }


def test_one_in_the_loaded_folder_is_saved_over_unless_it_was_edited(path, tmp_path):
    (tmp_path / "a.sql").write_text(SQL)
    lw.load(tmp_path).save(path)
    (tmp_path / "a.sql").write_text(SQL.replace("gold.hush", "gold.added"))
    lw.load(tmp_path).save(path)
    assert "gold.added" in all_text(path) and "gold.hush" not in all_text(path)
    openpyxl.load_workbook(path).save(path)
    with pytest.raises(lw.LineageError, match="one of the inputs"):
        lw.load(tmp_path).save(path)
