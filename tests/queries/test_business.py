import json

import pytest

import lineage_widget as lw
from lineage_widget.cli import main


def nodes(rows):
    return {row.node for row in rows}


def gaps(answer):
    return {(gap.code, gap.node) for gap in answer.gaps}


def test_a_term_is_answered_through_what_it_defines(shop):
    answer = shop.business_360("buyer")
    assert nodes(answer.definition) == {"block:Spend", "business_view:Buyer 360"}
    assert [(row.node, row.relation) for row in answer.composition] == [("business_view:Review", "included in")]
    assert nodes(answer.sources) == {"orders"}
    assert nodes(answer.consumers) == {"block:Contacts", "business_view:Review", "dashboard:Daily", "notebook:Dig", "app:Operations"}  # fmt: skip
    assert answer.meaning == {"synonyms": "Client", "businessRules": "One row per id"}
    assert gaps(answer) == {("stale_review", "business_view:Buyer 360")}


def test_a_view_is_used_where_its_blocks_are(shop):
    answer = shop.business_360("Buyer 360")
    assert {"dashboard:Daily", "app:Operations"} <= nodes(answer.consumers)
    assert nodes(answer.definition) == {"term:Buyer"}


def test_business_gives_composition_and_backing(shop):
    answer = shop.business("Review")
    assert {(row.node, row.depth, row.parent) for row in answer.composition} == {
        ("business_view:Buyer 360", 1, "business_view:Review"),
        ("block:By segment", 1, "business_view:Review"),
        ("block:Spend", 2, "business_view:Buyer 360"),
    }
    assert nodes(answer.backing) == {"orders", "buyers", "metric:revenue", "dimension:segment"}
    assert answer.terms == ("term:Buyer",)


@pytest.mark.parametrize(
    ("name", "parts", "sources", "consumers"),
    [
        ("daily", {"block:Spend"}, {"orders"}, {"app:Operations"}),
        ("Dig", {"block:Contacts"}, {"orders", "buyers", "block:Spend"}, {"app:Operations"}),
        ("ops", {"dashboard:Daily", "notebook:Dig", "block:Spend", "block:Contacts"}, {"orders", "buyers"}, set()),
    ],
)
def test_dashboards_notebooks_and_apps(shop, name, parts, sources, consumers):
    answer = shop.business_360(name)
    assert (nodes(answer.composition), nodes(answer.sources), nodes(answer.consumers)) == (parts, sources, consumers)
    assert "missing_consumers" not in {gap.code for gap in answer.gaps}


def test_every_gap(shop):
    def codes(name):
        return {(gap.code, gap.severity) for gap in shop.business_360(name).gaps}

    lost = {("missing_sources", "info"), ("missing_consumers", "info"), ("missing_owner", "warning")}
    assert codes("Spend") == set()
    assert codes("Churn") == {("missing_definition", "warning"), *lost}
    assert codes("Empty") == {("missing_composition", "warning"), ("missing_terms", "warning"), ("stale_review", "warning"), *lost}  # fmt: skip
    bare = {(f"missing_{what}", "warning") for what in ("owner", "terms", "grain", "outputs", "tests")}
    assert codes("Contacts") == {*bare, ("stale_review", "warning")}
    assert codes("By segment") == {*bare, ("stale_review", "warning"), ("missing_reusable_filters", "info")}


@pytest.mark.parametrize(
    ("cadence", "is_stale"),
    [("Quarterly", False), ("180 days", False), ("every 2 weeks", False), ("90d", False), ("semi-annual", False), ("181 days", True), ("annual", True), ("7 months", True), ("when needed", True)],
)  # fmt: skip
def test_review_cadences(cadence, is_stale):
    answer = lw.from_text(f'block "A" {{ reviewCadence = "{cadence}" }}').business_360("A")
    assert (("stale_review", "block:A") in gaps(answer)) == is_stale


def test_block_contracts_and_replacements(shop):
    contracts = {row.block: row for name in ("ops", "Review") for row in shop.business_360(name).contracts}
    assert {block: row.reusability for block, row in contracts.items()} == {"block:Spend": "dynamic", "block:Contacts": "partial_dynamic", "block:By segment": "static"}  # fmt: skip
    spend = contracts["block:Spend"]
    assert (spend.pattern, spend.grain, spend.outputs) == ("entity_rollup", "buyer", ("buyer", "spend"))
    assert (spend.parameter_policy, spend.filter_bindings) == ({"since": "dynamic"}, {"date_range": "day"})
    assert (shop.business_360("Spend").replaces, shop.business_360("Contacts").replaced_by) == (("Contacts",), ("block:Spend",))  # fmt: skip


def test_views_that_include_each_other_end():
    lineage = lw.from_text('business_view "A" { includes { business_view "B" } } business_view "B" { includes { business_view "A" } }')  # fmt: skip
    assert nodes(lineage.business_360("A").composition) == {"business_view:B"}
    assert lineage.summary().cycles == (("business_view:A", "business_view:B"),)


def test_users_text_stays_text_in_a_card():
    html = lw.from_text('term "<b>" { description = "<script>" }').business_360("<b>")._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<b>" not in html


@pytest.fixture
def run(capsys, shop_folder):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["-i", str(shop_folder), "lineage", *arguments])
        return (stopped.value.code, *capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("words", "method", "x"),
    [
        (["summary"], "summary", None), ([], "summary", None), (["cross-domain"], "cross_domain", None),
        (["--term", "Buyer"], "impact", "term:Buyer"), (["--term", "client"], "impact", "term:Buyer"),
        (["--business-360", "Buyer"], "business_360", "Buyer"), (["--business", "Buyer 360"], "business", "Buyer 360"),
        (["impact", "buyers"], "impact", "buyers"), (["trust-chain", "Contacts"], "trust_chain", "Contacts"),
    ],
)  # fmt: skip
def test_the_command_forms(run, shop, words, method, x):
    answer = getattr(shop, method)(*filter(None, [x]))
    code, out, _ = run(*words, "--json")
    assert (code, json.loads(out)) == (0, answer.to_dicts() if isinstance(answer, lw.Rows) else answer.to_dict())
    assert run(*words)[1].strip()


def test_wrong_calls_say_what_would_work(run):
    assert run("--term", "Buyr")[::2] == (2, "Error: No term 'Buyr'. Closest: Buyer.\n")
    assert run("--term", "Buyer", "summary")[0] == run("--term", "Buyer", "--business", "Review")[0] == 2


def test_a_table_has_no_gaps_of_its_own(shop):
    assert not shop.business_360("orders").gaps


def test_diff_shows_a_lost_certification(shop, shop_folder):
    block = shop_folder / "domains/sales/blocks/spend.dql"
    block.write_text(block.read_text().replace("certified", "deprecated"))
    assert [(row.node, row.detail) for row in shop.diff(lw.load(shop_folder)).nodes] == [
        ("block:Spend", "status: certified → deprecated")
    ]
