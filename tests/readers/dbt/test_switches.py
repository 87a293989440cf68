"""Resources that only an unset variable disables, and those that are disabled outright."""

import pytest

STAGED = {"models/stg.sql": "select id, amount, tax from raw.claims"}
COST = "select amount as total from {{ ref('stg') }}"


def switched(enabled):
    return {**STAGED, "models/cost.sql": f"{{{{ config(enabled={enabled}) }}}} {COST}"}


def status(loaded, node):
    return loaded.nodes[node].properties.get("status") if node in loaded.nodes else "absent"


def switches(loaded):
    return sorted(warning.subject for warning in loaded.lineage.warnings() if warning.code == "switched-off")


@pytest.mark.parametrize(
    ("enabled", "names", "params"),
    [
        ("var('on', false)", ["on"], {"on": True}),
        ("var('on', 'false') | as_bool", ["on"], {"on": True}),
        ("var('on', none)", ["on"], {"on": True}),
        ("var('a', var('b', false)) | as_bool", ["a", "b"], {"b": True}),
        ("var('a', false) and var('b', false) and var('c', true)", ["a", "b"], {"a": True, "b": True}),
        ("var('a', false) or var('b', false)", ["a", "b"], {"a": True}),
        ("var('on', false) and not var('skip', false)", ["on"], {"on": True}),
        ("not var('skip', true)", ["skip"], {"skip": False}),
        ("var('api', 'rest') == 'graphql'", ["api"], {"api": "graphql"}),
        ("var('api', 'rest') in ['graphql', 'both']", ["api"], {"api": "graphql"}),
        ("env_var('ON', 'false') | as_bool", ["ON"], {"ON": True}),
        ("env_var('ON', 'False') | lower == 'true'", ["ON"], {"ON": True}),
        ("env_var('ON', '0') == '1'", ["ON"], {"ON": "1"}),
        ("var.has_var('on')", ["on"], {"on": True}),
        ("var('shops', []) | length > 0", ["shops"], {"shops": ["a"]}),
        ("fivetran_utils.enabled_vars_one_true(['a', 'b'])", ["a", "b"], {"a": True}),
    ],
)
def test_a_model_that_an_unset_variable_disables_is_read(project, enabled, names, params):
    loaded = project(switched(enabled))
    assert (status(loaded, "cost"), switches(loaded), loaded.into("cost")) == (
        "disabled",
        names,
        ["stg.amount > total"],
    )
    answer = loaded.lineage.impact("raw.claims.amount")
    assert ([(hit.node, hit.ambiguous) for hit in answer], answer.complete) == ([("stg", False), ("cost", True)], False)
    assert loaded.lineage.upstream("stg.amount").complete
    assert loaded.lineage.summary().known_origin < 1
    loaded = project({}, params=params)
    assert (status(loaded, "cost"), loaded.codes) == (None, [])


@pytest.mark.parametrize(
    "enabled", ["var('on', true)", "target.name == 'prod'", "true if target.name == 'prod' else false"]
)
def test_a_model_that_may_be_built_is_enabled(project, enabled):
    loaded = project(switched(enabled))
    assert (status(loaded, "cost"), loaded.codes) == (None, [])


@pytest.mark.parametrize(
    ("enabled", "options"),
    [
        ("false", {}),
        ("var('on', true) and false", {}),
        ("var('on', false)", {"settings": "vars: {'on': false}"}),
        ("var('on', true)", {"params": {"on": False}}),
        ("var('a', false) and var('b', false)", {"params": {"b": False}}),
    ],
)
def test_a_model_that_is_disabled_outright_is_counted_and_is_no_gap(project, enabled, options):
    loaded = project(switched(enabled), **options)
    (warning,) = loaded.lineage.warnings()
    assert (status(loaded, "cost"), warning.code, "1 model" in warning.message) == ("absent", "disabled-models", True)
    assert (list(loaded.lineage.gaps()), loaded.lineage.impact("stg.amount").complete) == ([], True)


def test_a_ref_to_a_model_that_is_disabled_or_missing_is_a_gap(project):
    users = {f"models/of_{name}.sql": f"select total from {{{{ ref('{name}') }}}}" for name in ("cost", "other")}
    lineage = project(switched("false") | users).lineage
    for x in ("of_cost.total", "of_other.total"):
        assert [gap.code for gap in lineage.upstream(x).gaps] == ["missing-model"]
    assert (lineage.impact("stg.amount").complete, lineage.upstream("stg.amount").complete) == (False, True)


def test_one_warning_counts_the_models_of_a_variable_and_says_how_to_set_it(project):
    files = switched("var('costs', false)")
    (gap,) = project(files | {"models/more.sql": files["models/cost.sql"]}).lineage.gaps()
    assert ("'costs'" in gap.message, "2 models" in gap.message, gap.affected) == (True, True, 2)
    assert '{"costs": true}' in gap.remedy


@pytest.mark.parametrize(
    "items",
    [
        "{% for name in var('extras') %}, {{ name }}{% endfor %}",
        "{% set names = var('extras', []) %}, {{ names | join(', ') }}",
        ", {{ var('extras') }}",
    ],
)
def test_a_switch_that_also_holds_a_value_is_unknown(project, items):
    sql = f"{{{{ config(enabled=var('extras', false)) }}}}\nselect id {items} from {{{{ ref('stg') }}}}"
    loaded = project({**STAGED, "models/m.sql": sql})
    assert (loaded.into("m"), loaded.codes) == (["stg.id > id"], ["switched-off", "unresolved-parameter"])
    assert not any("true" in gap.remedy for gap in loaded.lineage.gaps())


SWITCH = "\"{{ var('on', false) }}\""
BRANCHING = "select {{ 'tax' if var('on', false) else 'amount' }} as total from {{ ref('stg') }}"


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        ({"models/cost.sql": "{% set on = var('on', false) %}{{ config({'enabled': on}) }}" + BRANCHING}, ""),
        ({"models/cost.sql": "{% if not var('on', false) %}{{ config(enabled=false) }}{% endif %}" + BRANCHING}, ""),
        ({"models/cost.sql": BRANCHING}, f"models: {{shop: {{cost: {{+enabled: {SWITCH}}}}}}}"),
        (
            {"models/cost.sql": BRANCHING, "models/_.yml": f"models: [{{name: cost, config: {{enabled: {SWITCH}}}}}]"},
            "",
        ),
    ],
)
def test_only_the_switched_off_model_is_rendered_with_its_variable_on(project, files, settings):
    loaded = project({**STAGED, **files, "models/plain.sql": BRANCHING}, settings=settings)
    assert (status(loaded, "cost"), loaded.into("cost")) == ("disabled", ["stg.tax > total"])
    assert (status(loaded, "plain"), loaded.into("plain")) == (None, ["stg.amount > total"])


@pytest.mark.parametrize(
    ("node", "files", "settings"),
    [
        ("s.t", {"models/_.yml": f"sources: [{{name: s, config: {{enabled: {SWITCH}}}, tables: [{{name: t}}]}}]"}, ""),
        ("s.t", {"models/_.yml": "sources: [{name: s, tables: [{name: t}]}]"}, f"sources: {{+enabled: {SWITCH}}}"),
        ("s", {"seeds/s.csv": "a\n1"}, f"seeds: {{+enabled: {SWITCH}}}"),
        ("s", {"seeds/s.csv": "a\n1", "seeds/_.yml": f"seeds: [{{name: s, config: {{enabled: {SWITCH}}}}}]"}, ""),
        ("s", {"snapshots/s.sql": "{% snapshot s %}{{ config(enabled=var('on', false)) }} select 1 as a{% endsnapshot %}"}, ""),
        ("s", {"snapshots/_.yml": f"snapshots: [{{name: s, relation: ref('stg'), config: {{enabled: {SWITCH}}}}}]"}, ""),
        ("app:s", {"models/_.yml": f"exposures: [{{name: s, depends_on: [ref('stg')], config: {{enabled: {SWITCH}}}}}]"}, ""),
    ],
)  # fmt: skip
def test_other_resources_are_switched_off_alike(project, node, files, settings):
    loaded = project(STAGED | files, settings=settings)
    assert (status(loaded, node), switches(loaded)) == ("disabled", ["on"])
    assert status(project({}, settings=settings, params={"on": False}), node) == "absent"


def test_a_model_s_file_beats_its_yaml_which_beats_the_project(project):
    yaml = "models: [{name: cost, config: {enabled: false}}, {name: stg, config: {enabled: true}}]"
    loaded = project(switched("true") | {"models/_.yml": yaml}, settings="models: {+enabled: false}")
    assert loaded.edges == {"raw.claims > stg", "stg > cost"}


def test_an_enabled_namesake_wins(project):
    loaded = project(switched("var('on', false)") | {"models/b/cost.sql": "select tax from {{ ref('stg') }}"})
    assert (status(loaded, "cost"), loaded.into("cost"), loaded.codes) == (None, ["stg.tax > tax"], [])


def manifest(raw, **more):
    def model(name, code, **fields):
        own = {"resource_type": "model", "package_name": "shop", "database": "db", "schema": "dw", "name": name}
        return (
            own
            | {"unique_id": f"model.shop.{name}", "original_file_path": f"models/{name}.sql", "raw_code": code}
            | fields
        )

    return {
        "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "project_name": "shop"},
        "nodes": {"model.shop.stg": model("stg", STAGED["models/stg.sql"])},
        "disabled": {"model.shop.cost": [model("cost", raw, config={"enabled": False}, **more)]},
    }


@pytest.mark.parametrize(("path", "node"), [(".", "cost"), ("target/manifest.json", "db.dw.cost")])
@pytest.mark.parametrize(
    ("enabled", "expected"), [("var('on', false)", "disabled"), ("var('on', true)", "absent"), ("false", "absent")]
)
def test_a_manifest_s_disabled_models(project, path, node, enabled, expected):
    files = switched(enabled)
    loaded = project(files | {"target/manifest.json": manifest(files["models/cost.sql"])}, path)
    assert status(loaded, node) == expected
    if expected == "absent":
        assert loaded.codes == ["disabled-models"]
    else:
        assert (loaded.into(node), loaded.codes) == (["db.dw.stg.amount > total"], ["switched-off"])
        assert status(project({}, path, params={"on": True}), node) is None


def test_a_manifest_keeps_the_project_s_switch_unrendered(project):
    document = manifest(COST, unrendered_config={"enabled": "{{ var('on', false) }}"})
    assert status(project({"manifest.json": document}, "manifest.json"), "db.dw.cost") == "disabled"
