import json
from pathlib import Path

import pytest

import lineage_widget as lw

SAMPLES = Path(__file__).parents[4] / "shared" / "samples" / "dbt"
RAW = "{{ config() }}\n\nselect\n  {{ cents('x') }} as z\nfrom {{ ref('stg') }}"
STAGE = "select x, y from {{ source('crm', 'people') }}"
CENTS = "{% macro cents(c) %}{{ c }} / 100{% endmacro %}"


def node(name, raw, parents, **more):
    return {
        "resource_type": "model", "name": name, "package_name": "shop", "database": "db", "schema": "dw",
        "alias": name, "original_file_path": f"models/{name}.sql", "raw_code": raw, "depends_on": {"nodes": parents},
        **more,
    }  # fmt: skip


def manifest(raw=RAW, **more):
    source = {
        "resource_type": "source",
        "source_name": "crm",
        "name": "people",
        "relation_name": '"RAW"."sf"."contact"',
    }
    return {
        "metadata": {"dbt_schema_version": "https://x/dbt/manifest/v12.json", "project_name": "shop"},
        "nodes": {
            "model.shop.stg": node("stg", STAGE, ["source.shop.crm.people"], config={"materialized": "ephemeral"}),
            "model.shop.m": node("m", raw, ["model.shop.stg"], relation_name='"db"."dw"."money"', **more),
        },
        "sources": {"source.shop.crm.people": source},
        "macros": {"macro.shop.cents": {"name": "cents", "package_name": "shop", "macro_sql": CENTS}},
    }


def compiled(column):
    cte = 'with __dbt__cte__stg as (\nselect x, y -- it\'s (\nfrom "RAW"."sf"."contact"\n) '
    return f"{cte}select\n  {column} as z\nfrom __dbt__cte__stg"


EDGES = {"raw.sf.contact > db.dw.stg", "db.dw.stg > db.dw.money"}
FILES = {"models/m.sql": RAW, "models/stg.sql": STAGE, "macros/c.sql": CENTS}


@pytest.mark.parametrize("more", [{}, {"compiled_code": compiled("x / 100")}, {"compiled_sql": compiled("x / 100")}])
def test_a_manifest_compiled_or_not(project, more):
    loaded = project({"target/manifest.json": manifest(**more)}, "target/manifest.json")
    assert (loaded.edges, loaded.into("db.dw.money"), loaded.codes) == (EDGES, ["db.dw.stg.x > z"], [])
    (edge,) = (edge for edge in loaded.lineage.column_edges() if edge.target == "db.dw.money")
    assert (edge.file, edge.line, edge.via) == ("models/m.sql", 4, ())


def test_parsed_json_and_a_manifest_without_code():
    lineage = lw.load(manifest(""))
    assert {f"{edge.source} > {edge.target}" for edge in lineage.edges()} == EDGES


def test_a_project_and_its_target_give_each_model_once(project):
    build = {"target/manifest.json": manifest(compiled_code=compiled("x")), "target/run/shop/m.sql": "select 1 from t"}
    for paths in ([], ["models", "target"], ["target/manifest.json", "models"]):
        loaded = project({**FILES, **build}, *paths)
        assert (loaded.edges, loaded.into("db.dw.money")) == (EDGES, ["db.dw.stg.x > z"])
        assert (len(loaded.nodes), len(loaded.lineage.steps())) == (3, 2)


CATALOG = {
    "metadata": {"dbt_schema_version": "https://x/dbt/catalog/v1.json"},
    "nodes": {
        "model.shop.m": {
            "metadata": {"database": "db", "schema": "dw", "name": "money"},
            "columns": {"z": {"name": "z", "type": "int", "index": 1}},
        }
    },
}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"models/m.sql": "select y as w from {{ ref('stg') }}"}, "y > w"),
        ({"macros/c.sql": CENTS.replace("{{ c }}", "y")}, "y > z"),
    ],
)
def test_stale_build_output_hides_no_newer_file(project, change, expected):
    build = {"target/manifest.json": manifest(compiled_code=compiled("x")), "target/catalog.json": CATALOG}
    loaded = project({**FILES, **build, **change})
    assert loaded.into("db.dw.money") == [f"db.dw.stg.{expected}"]
    assert [column.name for column in loaded.nodes["db.dw.money"].columns] == [expected[-1]]


def test_compiled_code_fills_in_what_only_the_database_knew(project):
    raw = "select\n{{ run_query('...')[0][0] }} as z\nfrom {{ ref('stg') }}"
    build = {"target/manifest.json": manifest(raw, compiled_code=compiled("y")), "target/catalog.json": CATALOG}
    loaded = project({**FILES, **build, "models/m.sql": raw})
    assert (loaded.into("db.dw.money"), loaded.codes) == (["db.dw.stg.y > z"], [])
    assert [column.type for column in loaded.nodes["db.dw.money"].columns] == ["int"]


def test_a_manifest_that_is_cut_short_is_reported(project):
    loaded = project({**FILES, "target/manifest.json": json.dumps(manifest())[:200], "web/manifest.json": "{ // x"})
    assert (loaded.edges, loaded.codes) == ({"crm.people > stg", "stg > m"}, ["invalid-json"])


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the sample manifests")
@pytest.mark.parametrize("name", ["v12_compiled", "v12_uncompiled", "v4_spark"])
def test_real_manifests(name):
    lineage = lw.load(SAMPLES / f"manifest_{name}.json", strict=True)
    hops = {(hop.node.rpartition(".")[2], hop.column) for hop in lineage.upstream("orders.coupon_amount")}
    assert hops == {(table, c) for table in ("stg_payments", "raw_payments") for c in ("amount", "payment_method")}
    assert [column.name for column in lineage.info("orders").columns if column.primary_key] == ["order_id"]


def test_a_model_that_was_renamed_since_is_not_kept_twice(project):
    files = {"models/stg.sql": STAGE, "models/new.sql": RAW, "macros/c.sql": CENTS, "target/manifest.json": manifest()}
    assert project(files).edges == {"raw.sf.contact > db.dw.stg", "db.dw.stg > new"}


def test_a_manifest_s_metrics_exposures_and_versions():
    document = manifest(version=2, latest_version=2, group="g")
    document["nodes"]["model.shop.n"] = node("n", "select z from {{ ref('m') }}", ["model.shop.m"])
    semantic = {"name": "s", "measures": [{"name": "total", "agg": "sum", "expr": "z"}]}
    document |= {
        "groups": {"group.shop.g": {"name": "g", "owner": {"name": "Finance"}}},
        "semantic_models": {"semantic_model.shop.s": {**semantic, "depends_on": {"nodes": ["model.shop.n"]}}},
        "metrics": {"metric.shop.k": {"name": "k", "type": "simple", "type_params": {"measure": {"name": "total"}}}},
        "exposures": {"exposure.shop.e": {"name": "e", "type": "ml", "depends_on": {"nodes": ["metric.shop.k"]}}},
    }
    lineage = lw.load(document, strict=True)
    hits = {hit.node: hit.owner for hit in lineage.impact("contact.x")}
    assert hits == {"db.dw.money": "Finance"} | dict.fromkeys(
        ["db.dw.stg", "db.dw.n", "model:s.n", "metric:k", "app:e"]
    )


def test_a_documented_column_that_the_catalog_lacks_is_gone(project):
    document = manifest(columns={"z": {"name": "z", "description": "Euros"}, "old": {"name": "old"}})
    loaded = project({"manifest.json": document, "catalog.json": CATALOG}, "manifest.json", "catalog.json")
    assert [(c.name, c.type, c.description) for c in loaded.nodes["db.dw.money"].columns] == [("z", "int", "Euros")]


@pytest.mark.parametrize("files", [{}, FILES, {**FILES, "models/m.sql": "select y as z from {{ ref('stg') }}"}])
def test_a_manifests_hooks_count_once_and_only_while_their_model_does(project, files):
    hook = "insert into audit select z from {{ this }}"
    raw = f"{{{{ config(post_hook='{hook}') }}}}{RAW}"
    document = manifest(raw, config={"post-hook": [{"sql": hook}]}, compiled_code=compiled("x"))
    document["nodes"]["operation.shop.shop-on-run-end-0"] = {
        "package_name": "shop",
        "original_file_path": "./dbt_project.yml",
        "raw_code": "insert into runs select z from {{ ref('m') }}",
    }
    is_outdated = files.get("models/m.sql", RAW) != RAW
    files = {**files, "models/m.sql": raw} if files and not is_outdated else files
    loaded = project({**files, "target/manifest.json": document})
    hooks = [(*step.reads, *step.writes) for step in loaded.lineage.steps() if step.kind == "insert"]
    assert sorted(hooks) == [*([] if is_outdated else [("db.dw.money", "audit")]), ("db.dw.money", "runs")]


def test_a_catalog_keeps_names_with_dots_and_spaces_but_no_fields():
    names = ["No. of rows", " Total ", "address", "address.city"]
    entry = {"metadata": {"schema": "s", "name": "t"}, "columns": {name: {"name": name} for name in names}}
    (table,) = lw.load({**CATALOG, "nodes": {"model.shop.t": entry}}).nodes()
    assert [column.name for column in table.columns] == names[:3]


@pytest.mark.parametrize("more", [{}, {"compiled_code": compiled("x")}])
@pytest.mark.parametrize("to", ["ref('areas')", '"db"."dw"."areas"'])
def test_a_foreign_key_moves_no_data(more, to):
    keys = [{"type": "foreign_key", "to": one} for one in (to, "ref('stg')")]
    document = manifest(columns={"z": {"name": "z", "constraints": keys}}, **more)
    document["nodes"]["model.shop.areas"] = node("areas", "select 1 as id", [])
    document["nodes"]["model.shop.m"]["depends_on"]["nodes"].append("model.shop.areas")
    assert {f"{edge.source} > {edge.target}" for edge in lw.load(document).edges()} == EDGES


CHOICE = "select x from {{ ref('b' if var('use_b', false) else 'a') }}"
CHOICES = {"models/m.sql": CHOICE, "models/a.sql": "select 1 as x", "models/b.sql": "select 2 as x"}


def built_with_b(root):
    nodes = {f"model.shop.{name}": node(name, CHOICES[f"models/{name}.sql"], []) for name in "ab"}
    nodes["model.shop.m"] = node("m", CHOICE, ["model.shop.b"], compiled_code="select x from db.dw.b")
    return {"metadata": {**manifest()["metadata"], "project_name": root}, "nodes": nodes}


@pytest.mark.parametrize(
    ("root", "params", "table"),
    [
        ("shop", {}, "b"),
        ("shop", {"unrelated": 1}, "b"),
        ("shop", {"use_b": False}, "a"),
        ("shop_tests", {}, "a"),
        ("shop_tests", {"use_b": True}, "b"),
    ],
)
def test_a_file_beats_code_compiled_with_other_variables(project, root, params, table):
    loaded = project({**CHOICES, "docs/manifest.json": built_with_b(root)}, params=params)
    assert (loaded.into("db.dw.m"), loaded.codes) == ([f"db.dw.{table}.x > x"], [])
    assert {edge.file for edge in loaded.lineage.column_edges()} == {"models/m.sql"}


def test_a_project_s_own_manifest_beats_another_s(project):
    other = built_with_b("shop_tests")
    other["nodes"]["model.shop.m"] |= {"schema": "ci"}
    loaded = project({**CHOICES, "docs/manifest.json": other, "target/manifest.json": built_with_b("shop")})
    assert loaded.into("db.dw.m") == ["db.dw.b.x > x"]


@pytest.mark.parametrize(("root", "params"), [("shop_tests", {}), ("shop", {"on": True})])
def test_other_variables_disable_no_model(project, root, params):
    document = built_with_b(root)
    document["disabled"] = {"model.shop.m": [document["nodes"].pop("model.shop.m")]}
    settings = "models: {shop: {m: {+enabled: \"{{ var('on', true) }}\"}}}"
    loaded = project({**CHOICES, "docs/manifest.json": document}, settings=settings, params=params)
    assert loaded.into("m") == ["db.dw.a.x > x"]


def test_another_project_s_manifest_cites_the_package_where_it_is(project):
    loaded = project({**CHOICES, "docs/manifest.json": built_with_b("shop_tests")}, "docs/manifest.json")
    assert [(edge.source, edge.file) for edge in loaded.lineage.column_edges()] == [("db.dw.b", "models/m.sql")]


def test_params_disable_a_compiled_model_through_its_yaml(project):
    yaml = "models: [{name: m, config: {enabled: \"{{ target.name == 'prod' }}\"}}]"
    files = {**CHOICES, "models/m.yml": yaml, "target/manifest.json": built_with_b("shop")}
    assert set(project(files, params={"target.name": "dev"}).nodes) == {"db.dw.a", "db.dw.b"}


@pytest.mark.parametrize("is_needed", [True, False])
def test_a_model_that_another_project_enables_stays_only_if_that_needs_it(project, is_needed):
    document = built_with_b("mall")
    if is_needed:
        top = node("top", "select x from {{ ref('m') }}", ["model.shop.m"], package_name="mall")
        document["nodes"]["model.mall.top"] = top
    loaded = project({**CHOICES, "docs/manifest.json": document}, settings="models: {shop: {m: {+enabled: false}}}")
    assert loaded.edges == ({"db.dw.b > db.dw.m", "db.dw.m > db.dw.top"} if is_needed else set())
