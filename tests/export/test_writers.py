import csv
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import lineage_widget as lw
from lineage_widget.diagram.options import ViewOptions
from lineage_widget.export.export import prepare
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.trace import trace

SQL = """
CREATE TABLE silver.orders AS SELECT id, cents / 100 AS amount, hush_note, status FROM shop.orders;
CREATE TABLE gold.sales AS SELECT o.amount * 1.21 AS gross FROM silver.orders o
  JOIN crm.people p ON p.k = o.id WHERE o.status = 'paid';
CREATE TABLE gold.hush_pay AS SELECT hush_salary FROM crm.people;
"""
TEXTS = ("html", "svg", "mmd", "csv")
MARKUP = '</script><img src=x onerror="alert(1)"> <!-- & $$x$$ `a` %%{init}%% ")-->n0\n\x01'


@pytest.fixture(scope="module")
def shop():
    return lw.from_sql(SQL)


@pytest.fixture
def saved(tmp_path):
    def text(lineage, suffix, **arguments):
        lineage.save(tmp_path / f"out.{suffix}", **arguments)
        return (tmp_path / f"out.{suffix}").read_text(encoding="utf-8")

    return text


def page_data(html):
    return json.loads(re.search(r'id="lineage-data">(.*?)</script>', html, re.S)[1])


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_a_small_page_is_small_and_its_data_is_plain_json(shop, saved):
    html = saved(shop, "html", focus="sales.gross", theme="dark")
    data = page_data(html)
    assert len(html.encode()) < 300_000 and html == shop.to_html("sales.gross", theme="dark")
    ids = [node["id"] for node in data["slice"]["outline"]["nodes"]]
    assert ids == ["crm.people", "gold.sales", "shop.orders", "silver.orders"]
    assert (data["view"]["selected"], data["view"]["theme"]) == ("gold.sales.gross", "dark")


@pytest.mark.parametrize("suffix", TEXTS)
def test_a_focused_export_holds_its_slice_and_nothing_else(shop, saved, suffix):
    assert "hush" in saved(shop, suffix)
    text = saved(shop, suffix, focus="sales.gross")
    assert "cents" in text and "hush" not in text


@pytest.mark.parametrize("suffix", ["html", "csv"])
@pytest.mark.parametrize("focus", [None, "sales.gross"])
def test_without_evidence_there_is_no_sql(shop, saved, suffix, focus):
    assert "* 1.21" in saved(shop, suffix, focus=focus)
    assert not re.search(r"\* 1\.21|'paid'", saved(shop, suffix, focus=focus, evidence=False))


@pytest.mark.parametrize("suffix", TEXTS)
def test_no_export_holds_the_folder_that_it_was_read_from(tmp_path, saved, suffix):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "load.sql").write_text(SQL + "SELECT FROM WHERE (;")
    assert tmp_path.name not in saved(lw.load(tmp_path / "in", cache=False), suffix)


def test_a_filter_that_cuts_the_path_keeps_what_lies_beyond_the_cut(shop, saved):
    arguments = {"focus": "sales.gross", "layers": "source"}
    assert {"shop.orders", "gold.sales", "continues upstream", "continues downstream"} <= set(
        texts(saved(shop, "svg", **arguments))
    )
    [row] = (it for it in csv.DictReader(saved(shop, "csv", **arguments).splitlines()) if it["role"] != "rows")
    assert (row["node"], row["column"], row["depth"], row["parent"]) == ("shop.orders", "cents", "2", "")


@pytest.mark.parametrize("view", ["graph", "sankey"])
def test_an_empty_picture_says_so(shop, view):
    assert texts(shop.to_svg(layers="model", view=view))[1] == "Nothing to show. Only layers model."


def test_names_stay_text(saved):
    nodes = [{"id": "=cmd|x", "name": MARKUP, "type": "gold"}, {"id": "@b", "type": "source"}]
    lineage = lw.load({"nodes": nodes, "edges": [{"from": "@b", "to": "=cmd|x"}]})
    html = saved(lineage, "html")
    assert page_data(html)["slice"]["outline"]["nodes"][0]["name"] == MARKUP and html.count("</script") == 2
    assert any(text.startswith("</script>") for text in texts(saved(lineage, "svg")))
    [label] = re.findall(r'n0\("<b>(.*)</b>', saved(lineage, "mmd"))
    assert re.fullmatch(r"(#\d+;|[\w ])+", label)
    assert re.sub(r"#(\d+);", lambda it: chr(int(it[1])), label) == MARKUP[:-2] + "  "
    assert saved(lineage, "csv").splitlines()[1].startswith("'@b,,'=cmd|x,")


def test_the_csv_is_the_trace(shop, saved):
    rows = csv.DictReader(saved(shop, "csv", focus="sales.gross", direction="upstream").splitlines())
    assert [(it["node"], it["column"], it["expression"]) for it in rows if it["role"] == "value"] == [
        ("silver.orders", "amount", "o.amount * 1.21"),
        ("shop.orders", "cents", "cents / 100"),
    ]


LOCAL = r"""
CREATE TABLE a AS SELECT x, 'C:\Users\Ann Lee\in\a.csv' AS origin FROM read_csv('C:\Users\Ann Lee\in\a.csv');
CREATE TABLE b AS SELECT x FROM read_csv('/home/ann/a.csv') WHERE name <> '/Users/ann/old/b.csv' AND url = '/home/faq';
CREATE TABLE c AS SELECT x FROM read_csv('/home/ann/2024/a.csv') UNION SELECT x FROM read_csv('file:///home/ann/u.csv');
CREATE TABLE d AS SELECT x FROM read_csv('/mnt/lake/a.csv') UNION SELECT x FROM read_csv('abfss://c@lake/home/b/a.csv');
"""


@pytest.mark.parametrize("suffix", [*TEXTS, "json", "md", "xml", "jsonl"])
@pytest.mark.parametrize("focus", [None, "a.origin", "file:/home/ann/a.csv", "b.x"])
def test_no_export_holds_a_local_folder_that_the_sql_spells_out(saved, suffix, focus):
    text = saved(lw.from_sql(LOCAL, dialect="duckdb"), suffix, focus=focus)
    assert not re.search(r"\b(ann|Ann Lee|Users)\b", text)


def test_local_files_stay_apart_and_shared_storage_and_web_paths_stay(tmp_path):
    lw.from_sql(LOCAL, dialect="duckdb").save(tmp_path / "a.json")
    lineage = lw.load(tmp_path / "a.json", cache=False)
    assert sorted(re.sub("local-[0-9a-f]{8}", "*", it.id) for it in lineage.nodes() if it.kind == "file") == [
        *["file:*/a.csv"] * 3,
        "file:*/u.csv",
        "file:/mnt/lake/a.csv",
        "file:abfss://c@lake/home/b/a.csv",
    ]
    assert [hop.column for hop in lineage.trace("b.x", "upstream")] == ["x"] and not lineage._graph.warnings
    assert "url = '/home/faq'" in (tmp_path / "a.json").read_text()


def test_the_package_and_a_page_carry_the_notice_of_each_bundled_library(shop):
    notices = (Path(lw.__file__).parent / "widget" / "static" / "THIRD-PARTY-NOTICES.txt").read_text(encoding="utf-8")
    titles = re.findall(r"^== (.*) ==$", notices, re.M)
    assert {"preact", "d3-zoom", "d3-drag"} <= {title.split()[0] for title in titles}
    assert all(f"{title}: Copyright" in shop.to_html() for title in titles)


def test_a_focused_export_keeps_every_hop_of_its_trace():
    graph = lw.demo()._graph
    targets = [
        Target(node.id, column) for node in graph.nodes.values() for column in (None, *(c.name for c in node.columns))
    ]
    for target in targets:
        kept = prepare(graph, str(target), ViewOptions(), True, ()).graph
        hops = [{(it.node, it.column, it.direction, it.depth) for it in trace(own, target)} for own in (graph, kept)]
        assert hops[0] == hops[1], target


CHANGE = """
CREATE TABLE orders (id INT, status TEXT, hush_note TEXT);
CREATE TABLE labels AS SELECT upper(status) AS label FROM orders;
CREATE TABLE paid AS SELECT id, hush_note FROM orders WHERE status = 'paid';
CREATE TABLE counted AS SELECT id AS n FROM paid UNION ALL SELECT id FROM orders;
CREATE TABLE ids AS WITH w AS (SELECT id, status FROM orders) SELECT id FROM w;
CREATE TABLE hush AS SELECT id FROM orders;
CREATE TABLE live AS SELECT o.id FROM orders o JOIN shops s ON o.id = s.k WHERE s.open = 1;
"""


@pytest.mark.parametrize(
    ("arguments", "nodes"),
    [
        ({}, "counted dashboard:Board ids labels orders paid"),
        ({"depth": 1}, "ids labels orders paid"),
        ({"depth": 0}, "orders"),
        ({"direction": "upstream"}, "orders"),
        ({"kinds": "table"}, "counted ids labels orders paid"),
    ],
)
def test_a_columns_report_holds_all_that_a_change_reaches_and_no_other_column(arguments, nodes):
    html = lw.from_sql(CHANGE).edit(add=[("labels", "dashboard:Board")]).to_html("orders.status", **arguments)
    assert sorted(node["id"] for node in page_data(html)["slice"]["outline"]["nodes"]) == nodes.split()
    assert "hush" not in html


def test_columns_that_a_report_leaves_out_do_not_make_an_edge_unknown():
    outline = page_data(lw.from_sql(CHANGE).to_html("orders.status"))["slice"]["outline"]
    assert {edge[3] for edge in outline["edges"]} == {"values"}


def test_a_columns_report_holds_the_table_of_its_own_filter(saved):
    text = saved(lw.from_sql(CHANGE), "html", focus="live.id")
    assert "s.open = 1" in text and "hush" not in text


def test_markdown_says_whose_rows_a_column_decides(saved):
    text = saved(lw.from_sql(CHANGE), "md", focus="orders.status")
    assert "- Decides the rows of: `paid`, `counted`" in text and "names orders.status to no effect" in text
