import pytest

import lineage_widget as lw

SQL = "CREATE TABLE a (email TEXT); CREATE TABLE b AS SELECT email FROM old.a; CREATE TABLE tmp_c AS SELECT * FROM b"


def test_rules_steer_the_graph(folder):
    config = """
aliases: {old.a: a}
layers: {silver: b}
domains: {crm: sql/}
tags: {pii: [a.email, b.emial]}
owners: {platform: "*"}
ignore: {files: scratch/, nodes: "tmp_*"}
"""
    lineage = lw.load(folder({"lineage.yml": config, "sql/x.sql": SQL, "scratch/y.sql": "CREATE TABLE z (x INT)"}))
    a, b = lineage.nodes()
    assert [(edge.source, edge.target) for edge in lineage.edges()] == [("a", "b")]
    assert (a.columns[0].tags, a.tags, b.columns[0].tags) == (("pii",), (), ())
    assert (b.layer, b.layer_origin, b.domain, b.owner) == ("silver", "rule", "crm", "platform")
    (warning,) = lineage.warnings()
    assert (warning.code, warning.line) == ("unused-rule", 5)
    assert "'b.email'" in warning.message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 1\nalaises: {}", "lineage.yml, line 2: unknown key 'alaises'. Did you mean 'aliases'"),
        ("layers:\n  golden: x", "line 2: unknown layer 'golden'. Did you mean 'gold'"),
        ("version: 2", "reads version 1"),
        ("tags:\n  pii: *.email", "line 2: .* in quotes"),
        ("tags:\n  pii: a\n  pii: b", "line 3: 'pii' is already on line 2"),
        ("aliases:\n  a: b\n  b: a", "line 3: .* back to itself"),
        ("dialects:\n  x/: nosuch", "line 2: .*nosuch"),
    ],
)
def test_a_mistake_names_its_line_and_remedy(folder, text, message):
    with pytest.raises(lw.LineageError, match=message):
        lw.load(folder({"lineage.yml": text, "x.sql": SQL}))


def test_layers_by_convention_then_position(folder):
    chain = ["t", "raw.u", "middle", "LH_Silver.dbo.dim_x", "result"]
    sql = ";".join(f"CREATE TABLE {chain[n]} AS SELECT x FROM {chain[n - 1]}" for n in range(1, len(chain)))
    lineage = lw.load(folder({"a.sql": sql, "marts/b.sql": "CREATE TABLE lone (x INT)"}))
    assert {node.id: (node.layer, node.layer_origin) for node in lineage.nodes()} == {
        "t": ("source", "position"),
        "raw.u": ("bronze", "convention"),
        "middle": ("silver", "position"),
        "lh_silver.dbo.dim_x": ("silver", "convention"),
        "result": ("gold", "position"),
        "lone": ("gold", "convention"),
    }


def test_a_masking_function_hides_its_input(folder):
    root = folder({"v.sql": "CREATE VIEW v AS SELECT Scramble(email) AS e FROM t"})
    exposures = [lw.load(root, config=config).column_edges()[0].exposure for config in ({}, {"masks": "scramble"})]
    assert exposures == ["derived", "masked"]
