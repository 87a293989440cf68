import lineage_widget as lw


def columns(lineage):
    return {(f"{e.source}.{e.source_column}", f"{e.target}.{e.target_column}", e.line) for e in lineage.column_edges()}


def test_a_project_gives_each_model_once(folder):
    root = folder({
        "dbt_project.yml": "name: shop\nvars: {shop: {measure: cents}}",
        "seeds/paid.csv": "id;cents\n1;2",
        "models/plain.sql": "select *\nfrom paid",
        "models/total.sql": "with plain as (select 1 as cents)\nselect sum({{ var('measure') }}) as n from {{ ref('plain') }}",
        "target/compiled/shop/models/total.sql": "select 1 from other",
        "dbt_packages/p/dbt_project.yml": "name: p",
        "dbt_packages/p/models/total.sql": "select 1 from other",
        "macros/m.sql": "{% macro m() %}select 1 from other{% endmacro %}",
    })  # fmt: skip
    expected = {("paid.id", "plain.id", 1), ("paid.cents", "plain.cents", 1), ("plain.cents", "total.n", 2)}
    assert columns(lw.load(root, strict=True)) == columns(lw.load(root / "models", root / "seeds")) == expected
    assert [node.id for node in lw.load(root).nodes()] == ["paid", "plain", "total"]


def test_marked_sections_keep_their_lines_and_refs_are_final():
    text = """-- model: a
select x from {{ ref('t') }}
-- file: models/marts/b.sql
select x as y from {{ ref('a') }}
-- file: load.sql
insert into c select y from b"""
    lineage = lw.from_sql(text, schema={"dbo.t": ["x"]})
    assert columns(lineage) == {("t.x", "a.x", 2), ("a.x", "b.y", 4), ("b.y", "c.y", 6)}
    assert [node.id for node in lineage.nodes()] == ["a", "b", "c", "dbo.t", "t"]


def test_an_unknown_macro_costs_only_what_it_makes():
    lineage = lw.from_sql("""-- model: m
select id, {{ money('x') }} as y from {{ ref('a') }}
-- model: n
{{ stack([ref('a'), source('s', 't')]) }}""")
    assert {(edge.source, edge.target) for edge in lineage.edges()} == {("a", "m"), ("a", "n"), ("s.t", "n")}
    model = next(node for node in lineage.nodes() if node.id == "m")
    assert [(column.name, column.transform) for column in model.columns] == [("id", "direct"), ("y", "unknown")]


def test_a_loose_csv_counts_only_where_a_ref_names_it(folder):
    lineage = lw.load(folder({"m.sql": "select * from {{ ref('a') }}", "a.csv": "x\n1", "b.csv": "y\n1"}))
    assert [node.id for node in lineage.nodes()] == ["a", "m"]
    assert columns(lineage) == {("a.x", "m.x", 1)}


def test_a_title_above_a_seeds_header_is_no_column(folder):
    lineage = lw.load(folder({"m.sql": "select x from {{ ref('a') }}", "a.csv": "Report\nx,y\n1,2"}))
    assert [column.name for column in lineage.nodes()[0].columns] == ["x"]
    assert [(warning.code, warning.file) for warning in lineage.warnings()] == [("unreadable-file", "a.csv")]


def test_a_broken_model_keeps_its_refs_and_a_script_is_no_model():
    lineage = lw.from_sql("""-- model: bad
selec oops ((( from {{ ref('t') }}
-- file: load.sql
with c as (select x from {{ ref('t') }}) insert into u select x from c""")
    assert {(edge.source, edge.target) for edge in lineage.edges()} == {("t", "bad"), ("t", "u")}
    assert [(warning.code, warning.line) for warning in lineage.warnings()] == [("unreadable-statement", 2)]
