"""Source-to-target sheets are read as people lay them out, and data with a source and a target is not."""

import csv

import openpyxl
import pytest

import lineage_widget as lw

CODE = "CREATE TABLE sales AS SELECT x FROM orders"


def write(path, text):
    """`text` has a row on each line, and `|` between cells."""
    rows = [line.split("|") for line in text.split("\n")]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([cell or None for cell in row])
        book.save(path)
    else:
        with path.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(rows)
    return path


def beside_code(path, text):
    (path.parent / "code.sql").write_text(CODE)
    return lw.load(write(path, text).parent)


def edges(lineage):
    return sorted(f"{edge.source}>{edge.target}" for edge in lineage.edges())


def column_edges(lineage):
    return sorted(f"{e.source}.{e.source_column}>{e.target}.{e.target_column}" for e in lineage.column_edges())


def warnings(lineage):
    return [(warning.code, warning.line) for warning in lineage.warnings()]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize(
    "text",
    [
        "#|Notes|Target Field|Target Table|Target Schema|Rule|Source Field|Source Table|Source Schema\n1|x|k|b|dw||id|a|crm",
        "Mapping v2\nSource|CRM|Target|Warehouse\n\nSRC_DB|SRC_TBL_NM|SRC_COL|TGT_DB|TGT_TBL_NM|TGT_COL\ncrm|a|id|dw|b|k",
        "Source Table(s)|Source Column(s)|Destination Entity|Destination Attribute\ncrm.a|a.id|dw.b|k",
        "Score|Source Object|Source Field Name|Target Object|Target Field Name\n1|crm.a|id|dw.b|k",
        "Table (Source)|Column (Source)|Table (Target)|Column (Target)\ncrm.a|id|dw.b|k",
        "Job ID|Job Name|Source Table|Source Column|Target Table|Target Column\n||crm.a|id|dw.b|k",
        "Source|||Target||\nSchema|Table|Column|Schema|Table|Column\ncrm|a|id|dw|b|k",
        "Source Table|Column|Type|Target Table|Column|Type\ncrm.a|id|int|dw.b|k|int",
        "Table Name|Column Name|Source Table|Source Column\ndw.b|k|crm.a|id",
        "Table Name|dw.b\nTable Type|Fact\n\nColumn Name|Datatype|Source Table|Source Field Name\nk|int|crm.a|id",
        "Source Table|Source Column|Target Table|Target Column\nKeys of the orders\ncrm.a|id|dw.b|k\nLast changed in May",
    ],
)
def test_a_sheet_is_told_by_its_header(tmp_path, text, suffix):
    path = write(tmp_path / f"spec v2{suffix}", text)
    for lineage in (lw.load(path), lw.load(tmp_path), lw.from_tables(path)):
        assert ([node.id for node in lineage.nodes()], warnings(lineage)) == (["crm.a", "dw.b"], [])
        assert column_edges(lineage) == ["crm.a.id>dw.b.k"]


def test_each_title_names_the_table_of_the_rows_below_it(tmp_path):
    block = "Target Table: {}\nSource Table|Source Column|Target Column\na|id|k"
    lineage = lw.load(write(tmp_path / "s.xlsx", f"{block.format('b')}\n\n{block.format('c')}"))
    assert (column_edges(lineage), warnings(lineage)) == (["a.id>b.k", "a.id>c.k"], [])


def test_a_table_that_is_written_once_is_filled_down_as_a_stated_guess(tmp_path):
    header = "Source Schema|Source Table|Source Column|Target Table|Target Column\n"
    lineage = lw.load(write(tmp_path / "s.xlsx", header + "s|a|x|b|x\n||y||y\n|c|z||z"))
    assert (column_edges(lineage), warnings(lineage)) == (
        ["s.a.x>b.x", "s.a.y>b.y", "s.c.z>b.z"],
        [("guessed-columns", 3)],
    )
    lineage = lw.load(write(tmp_path / "s.xlsx", header + "s|a|x|b|x\ns|a|y|b|y\n||SYSDATE|b|z\n|Derived||b|w"))
    assert (column_edges(lineage), edges(lineage)) == (["s.a.x>b.x", "s.a.y>b.y"], ["s.a>b"])
    assert warnings(lineage) == [("invalid-row", 4), ("invalid-row", 5)]


def test_qualified_columns_go_to_their_own_tables(tmp_path):
    text = "Source Table|Source Column|Target Table|Target Column\ns.a, s.b|a.x, s.b.y|t|k\ns.a|other.x|t|m"
    lineage = lw.load(write(tmp_path / "s.csv", text))
    assert (column_edges(lineage), warnings(lineage)) == (["s.a.x>t.k", "s.b.y>t.k"], [("invalid-row", 3)])


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("edges", "Source|Target|Type|Weight\nJon_Snow|Arya_Stark|Undirected|3"),
        ("pairs", "bleu_score|id|target|source\n1|1|ventes|orders"),
        ("edges", "source|target\n1|2\n2|3"),
        ("links", "source|target\nexample.com|example.org"),
        ("corpus", "source|target\nWhere is the station?|Où est la gare ?"),
        ("leads", "source|target|age\nweb_form|1|30"),
        ("rules", "source_zone|source|destination_zone|destination|port\ndmz|web_1|lan|db_1|5432"),
        ("transfer", "source_model|target_model|accuracy\nbert_base|bert_large|0.9"),
    ],
)
def test_data_is_skipped_and_a_named_file_says_why(tmp_path, name, text, suffix):
    path = tmp_path / f"{name}{suffix}"
    lineage = beside_code(path, text)
    assert (edges(lineage), len(lineage.nodes()), warnings(lineage)) == (["orders>sales"], 2, [])
    with pytest.raises(lw.LineageError, match=r"line 1: .* was skipped: .*Source Table.*\[ambiguous-table\]"):
        lw.load(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source|target\nhello|bonjour\ncat|chat\norders|commandes", "may hold tables or data"),
        ("source|destination|airline\nJFK|LAX|AA", "beside airline"),
        ("source|target|transformation\ncust_id|customer_id|trim", "tables or columns"),
        ("source|target|weight\nraw.a|gold.b|1", "beside weight"),
        ("From Table|From Column|To Table|To Column|Cardinality\na|id|b|id|many", "foreign keys"),
        ("Source Field|Target Field\nid|key", "needs the columns Source Table and Target Table"),
        ("source_field|target_table|target_column\nid|b|key", "needs the columns Source Table and Target Table"),
    ],
)
def test_an_ambiguous_file_adds_nothing_and_names_the_cause(tmp_path, text, cause):
    lineage = beside_code(tmp_path / "file.csv", text)
    (warning,) = lineage.warnings()
    assert (len(lineage.nodes()), warning.file, warning.line) == (2, "file.csv", 1)
    assert cause in warning.message


@pytest.mark.parametrize(
    ("name", "text", "edge"),
    [
        ("flows", "source|target\ncrm.a|erp.b", "crm.a>erp.b"),
        ("flows", "team|when|Notes|target|source\nx|daily||gold.b|raw.a", "raw.a>gold.b"),
        ("flows", "team|source|target\nx|sales|report", "sales>report"),
        ("edges", "source|target|job\na|b|", "a>b"),
        ("our_lineage", "source|target|score\na|b|1", "a>b"),
    ],
)
def test_a_bare_list_of_tables_is_read(tmp_path, name, text, edge):
    lineage = beside_code(tmp_path / f"{name}.csv", text)
    assert (set(edges(lineage)), warnings(lineage)) == ({"orders>sales", edge}, [])


def test_plain_words_alone_are_a_stated_guess_unless_the_user_picks_the_file(tmp_path):
    path = write(tmp_path / "pairs.csv", "source|target\na|b")
    assert (edges(lw.load(tmp_path)), warnings(lw.load(tmp_path))) == (["a>b"], [("guessed-columns", 1)])
    assert (edges(lw.load(path)), warnings(lw.load(path))) == (["a>b"], [])
    lineage = lw.from_tables(write(path, "source|target|score\na|b|1"))
    assert (edges(lineage), warnings(lineage)) == (["a>b"], [])


def test_a_named_workbook_is_never_called_binary(tmp_path):
    (tmp_path / "old.xls").write_bytes(b"\xd0\xcf\x11\xe0\0\0")
    (tmp_path / "~$open.xlsx").write_bytes(b"\3ann\0\0")
    write(tmp_path / "prices.xlsx", "item|price\ntea|2")
    for name, cause in (("prices.xlsx", "No sheet .* Source Table"), ("old.xls", "as .xlsx"), ("~$open.xlsx", "lock")):
        with pytest.raises(lw.LineageError, match=cause):
            lw.load(tmp_path / name)
    assert warnings(beside_code(tmp_path / "more.xlsx", "a|b")) == []


def test_a_schema_that_is_written_with_its_dot(tmp_path):
    write(tmp_path / "a.csv", "Source Schema|Source Table|Target Table\nraw.|orders|sales")
    assert [(edge.source, edge.target) for edge in lw.load(tmp_path).edges()] == [("raw.orders", "sales")]


@pytest.mark.parametrize("word", ["Layer", "Dataset", "Owner"])
def test_one_name_at_both_ends_is_told_apart_by_what_stands_beside_it(word, tmp_path):
    header = f"Source {word}|Source Table|Target {word}|Target Table"
    write(tmp_path / "a.csv", f"{header}\nbronze|orders|silver|orders\nsilver|orders|gold|sales")
    found = [(edge.source, edge.target) for edge in lw.load(tmp_path).edges()]
    assert sorted(found) == [("bronze.orders", "silver.orders"), ("silver.orders", "gold.sales")]


@pytest.mark.parametrize("text", ["source|target\nin_progress|on_hold", "from_table|to_table|guest\n4|7|Ann"])
def test_states_and_a_restaurants_tables_are_data(text, tmp_path):
    write(tmp_path / "a.csv", text)
    (tmp_path / "a.sql").write_text(CODE)
    assert [(edge.source, edge.target) for edge in lw.load(tmp_path).edges()] == [("orders", "sales")]
