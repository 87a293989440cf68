import pytest

SOURCES = """
sources:
  - name: crm
    database: raw
    schema: "{{ var('crm_schema', 'salesforce') }}"
    tags: [outside]
    tables:
      - name: people
        identifier: contact
        description: "{{ doc('people') }}"
        columns:
          - {name: id, tests: [unique, not_null]}
          - {name: email, meta: {pii: true, tags: [gdpr]}, description: Where we write}
models:
  - name: m
    config: {group: sales, materialized: table}
    data_tests:
      - dbt_utils.unique_combination_of_columns: {arguments: {combination_of_columns: [id, email]}}
  - name: gone
    description: Its file was deleted.
groups:
  - {name: sales, owner: {name: Sales team}}
exposures:
  - {name: Board, type: dashboard, owner: {email: bi@example.com}, depends_on: ["ref('m')"], url: "https://x/y?t=1"}
"""
PEOPLE = "select id, email from {{ source('crm', 'people') }}"


def test_yaml_describes_sources_models_and_exposures(project):
    loaded = project({
        "models/schema.yml": SOURCES,
        "models/docs.md": "{% docs people %}\nEveryone we know.\n{% enddocs %}",
        "models/m.sql": PEOPLE,
        "load.sql": "insert into raw.salesforce.contact select * from dump",
    }, settings="models: {shop: {+tags: daily, +materialized: view}}")  # fmt: skip
    assert loaded.edges == {"dump > crm.people", "crm.people > m", "m > dashboard:Board"}
    people, model, board = (loaded.nodes[node] for node in ("crm.people", "m", "dashboard:Board"))
    assert (people.description, people.tags, people.line) == ("Everyone we know.", ("outside",), 8)
    assert [(c.name, c.primary_key, c.tags) for c in people.columns] == [
        ("id", True, ()),
        ("email", False, ("gdpr", "pii")),
    ]
    assert (model.kind, model.owner, model.tags, model.file) == ("table", "Sales team", ("daily",), "models/m.sql")
    assert [column.primary_key for column in model.columns] == [True, True]
    assert (board.owner, board.properties["url"]) == ("bi@example.com", "https://x/y")
    assert "gone" not in loaded.nodes


def test_broken_yaml_costs_only_itself(project):
    loaded = project({"models/schema.yml": "sources: [", "models/m.sql": PEOPLE})
    assert (loaded.edges, loaded.codes) == ({"crm.people > m"}, ["invalid-yaml"])


def test_both_incremental_arms_are_one_step(project):
    sql = "select id, {% if is_incremental() %} x {% else %} y {% endif %} as z from {{ ref('a') }}"
    loaded = project({"models/m.sql": sql})
    assert (loaded.into("m"), len(loaded.lineage.steps())) == (["a.id > id", "a.x > z", "a.y > z"], 1)


def test_a_ref_that_a_cte_would_hide_reads_plainly(project):
    sql = "with a as (select x + 1 as y from t) select (select max(x) from {{ ref('a') }}) + y as z from a"
    loaded = project({"models/m.sql": sql})
    assert loaded.into("m") == ["a.x > z", "t.x > z"]
    assert {edge.expression for edge in loaded.lineage.column_edges()} == {"(select max(x) from a) + (x + 1)"}


def test_snapshots_in_sql_and_yaml(project):
    loaded = project({
        "snapshots/s.sql": "\n{% snapshot old %}{{ config(unique_key='id', updated_at='at') }}\n"
        "select id, at from {{ ref('a') }}{% endsnapshot %}",
        "snapshots/s.yml": "snapshots: [{name: new, relation: \"ref('a')\", config: {unique_key: id, strategy: check}}]",
        "seeds/a.csv": "id,at\n1,2",
    })  # fmt: skip
    history = [f"a.at > dbt_{name}" for name in ("scd_id", "updated_at", "valid_from", "valid_to")]
    assert loaded.into("old") == ["a.at > at", *history, "a.id > dbt_scd_id", "a.id > id"]
    assert loaded.into("new") == ["a.at > at", "a.id > dbt_scd_id", "a.id > id"]
    assert {edge.line for edge in loaded.lineage.column_edges() if edge.target == "old"} == {3}


def test_versions(project):
    loaded = project({
        "models/v.yml": "models: [{name: d, latest_version: 2, versions: [{v: 1, defined_in: old}, {v: 2}, {v: 3}]}]",
        **{f"models/{name}.sql": "select x from t" for name in ("old", "d", "d_v3")},
        "models/m.sql": "select d.x from {{ ref('d') }}, {{ ref('d', v=1) }}",
    })  # fmt: skip
    assert loaded.edges == {"t > d_v1", "t > d_v2", "t > d_v3", "d_v1 > m", "d_v2 > m"}
    assert loaded.into("m") == ["d_v2.x > x"]


def test_a_python_model_keeps_its_tables(project):
    code = 'def model(dbt, session):\n    # dbt.ref("old")\n    return dbt.ref("a").join(dbt.source("s", "t"))'
    loaded = project({"models/m.py": code, "seeds/a.csv": "x\n1"})
    assert (loaded.edges, loaded.codes) == ({"a > m", "s.t > m"}, ["unsupported-language"])


def test_metrics_trace_to_columns_across_files(project):
    semantic = """
semantic_models:
  - name: sales
    model: ref('m')
    entities: [{name: sale, type: primary, expr: id}]
    dimensions: [{name: kind, type: categorical}]
    measures: [{name: total, agg: sum, expr: price * n}, {name: sales, agg: count, expr: id, create_metric: true}]
"""
    metrics = """
metrics:
  - {name: Revenue, type: simple, type_params: {measure: total}, filter: "{{ Dimension('sale__kind') }} = 'a'"}
  - {name: mean, type: ratio, type_params: {numerator: Revenue, denominator: {name: sales}}}
  - {name: old, model: "ref('m')", calculation_method: count_distinct, expression: kind}
"""
    model = "select id, kind, price, n from t"
    loaded = project({"models/m.sql": model, "models/s.yml": semantic, "models/k.yml": metrics})
    origins = {hop.column for hop in loaded.lineage.upstream("metric:mean.mean") if hop.node == "t"}
    assert (origins, loaded.codes) == ({"id", "price", "n"}, [])
    assert loaded.into("metric:old") == ["m.kind > old"]
    assert ("metric:Revenue", "rows") in {(hit.node, hit.effect) for hit in loaded.lineage.impact("t.kind")}


def test_a_model_in_another_dialect_than_was_detected(project):
    loaded = project({"models/m.sql": "select payload:user.id::int as id from a"})
    assert (loaded.into("m"), loaded.codes) == (["a.payload > id"], [])


def test_namesakes_in_two_projects_are_reported(project):
    files = {"models/m.sql": "select x from t", "b/dbt_project.yml": "name: b", "b/models/m.sql": "select x from u"}
    assert project(files).codes == ["duplicate-model"]


def test_a_cached_model_follows_its_macros_and_variables(project):
    def origin(macro, variable):
        files = {
            "models/m.sql": "select {{ f() }} as z from t",
            "macros/f.sql": f"{{% macro f() %}}{macro}{{% endmacro %}}",
        }
        return project(files, settings=f"vars: {{v: {variable}}}", cache=True).into("m")

    assert origin("x", "y") == ["t.x > z"]
    assert origin("{{ var('v') }}", "y") == ["t.y > z"]
    assert origin("{{ var('v') }}", "other") == ["t.other > z"]


@pytest.mark.parametrize(
    "other",
    ["select safe_cast(x as int64) as x from `p.d.t`", "{{ config(partition_by={'field': 'x'}) }} select x from t"],
)
def test_a_model_with_no_sign_of_a_dialect_has_the_project_s(project, other):
    loaded = project({"models/a.sql": other, "models/m.sql": """select x, "text" as kind from{{ ref('a') }}"""})
    assert (loaded.into("m"), loaded.codes) == (["a.x > x"], [])


def test_hooks_that_move_data_are_steps(project):
    loaded = project(
        {
            "models/a.sql": """{{ config(pre_hook="grant select, insert on {{ this }} to x") }}
                {{ config(post_hook={"sql": "update {{ this }} set n = b.n from {{ ref('b') }} b"}) }} select 1 as n""",
            "models/b.sql": "{{ config(post_hook=['{{ keep(this) }}', gone()]) }} select 2 as n",
            "models/off.sql": "{{ config(enabled=false, post_hook='insert into never select n from b') }} select 3",
            "models/_.yml": "models: [{name: b, config: {pre_hook: 'merge into m using {{ this }} s on 1 = 1 when matched then update set n = s.n'}}]",
            "macros/m.sql": "{% macro keep(t) %}{% do run_query('insert into kept select n from ' ~ t) %}{% endmacro %}",
        },
        settings="""on-run-end: ["create table {{ target.schema }}.totals as select n from {{ ref('a') }}", "vacuum '{{ target.name }}'"]
models: {shop: {+post-hook: "insert into log select n from {{ this }}"}}""",
    )
    assert loaded.edges == {"b > a", "b > kept", "b > m", "a > log", "b > log", "a > totals"}
    assert set(loaded.nodes) == {"a", "b", "kept", "m", "log", "totals"}
    assert loaded.into("a") == ["b.n > n"]
    assert {(step.file, step.line) for step in loaded.lineage.steps() if "log" in step.writes} == {
        ("dbt_project.yml", 4)
    }
    assert [(one.code, one.file) for one in loaded.lineage.warnings()] == [
        ("unknown-macro", "models/b.sql"),
        ("disabled-models", "models/off.sql"),
    ]


COPY_MACRO = "{{ databricks_copy_into('landed', '/in/day', 'json', 'v::int as n', source_credential={'key': 'k'}) }}"


@pytest.mark.parametrize(
    ("hook", "place", "params"),
    [
        (COPY_MACRO, "{{ target.catalog }}.{{ target.schema }}", {}),
        (COPY_MACRO, "{{ target.database }}.{{ target.schema }}", {"target.database": "main", "target.schema": "s"}),
        ("copy into {{ target.schema }}.landed from (select v as n from '/in/day') fileformat = json", "{{ target.schema }}", {}),
        ("copy into {{ target.catalog }}.raw.landed from (select v as n from '/in/day') fileformat = json", "{{ target.catalog }}.raw", {}),
    ],
)  # fmt: skip
def test_a_model_reads_the_table_that_its_hook_loads(project, hook, place, params):
    model = f"""{{{{ config(pre_hook="{hook}") }}}} select landed.n from {place}.landed"""
    loaded = project({"models/m.sql": model}, params=params, dialect="databricks")
    assert [(row.node, row.column, row.end) for row in loaded.lineage.origins("m.n")] == [
        ("file:/in/day", "v", "source")
    ]
    assert loaded.codes == []
    assert not any("__" in node for node in loaded.nodes)


def test_dbtignore_has_the_patterns_of_git(project):
    loaded = project(
        {".dbtignore": "m_[0-9].sql", "models/m_1.sql": "select 1 as a", "models/m_x.sql": "select 1 as a"}
    )
    assert set(loaded.nodes) == {"m_x"}


def test_ignored_files_variables_files_functions_and_jinja_suffixes(project):
    loaded = project({
        ".dbtignore": "# drafts\nold_*.sql\n!old_kept.sql\nmodels/wip/\n",
        "vars.yml": "vars: {origin: raw}",
        "functions/rate.sql": "select max(r) from {{ ref('old_kept') }}",
        "models/a.sql.j2": "select {{ function('rate') }}(x) as y from {{ var('origin') }}",
        **dict.fromkeys(("models/old_a.sql", "models/old_kept.sql", "models/wip/b.sql"), "select 1 as r"),
    })  # fmt: skip
    assert (set(loaded.nodes), loaded.codes) == ({"a", "raw", "old_kept"}, ["untraced-function"])
    assert (loaded.edges, loaded.into("a")) == ({"raw > a", "old_kept > a"}, ["raw.x > y"])


@pytest.mark.parametrize(
    "names",
    [
        "fromyaml('[a, b]')",
        "fromjson('{', ['a', 'b'])",
        "fromyaml(toyaml(['a', 'b']))",
        "set_strict(['a', 'c']).union(['b']).difference(['c'])",
        "zip_strict('ab', 'cd') | map('first')",
        "modules.itertools.product('ab', ['']) | map('join')",
        "modules.re.findall('[A-B]', 'a b', modules.re.I)",
        "[render('{{ \"a\" }}'), 'c' if var.has_var('none') else 'b']",
    ],
)
def test_the_functions_of_the_context(project, names):
    loaded = project({"models/m.sql": f"select {{{{ {names} | join(', ') }}}} from t"})
    assert (loaded.into("m"), loaded.codes) == (["t.a > a", "t.b > b"], [])


def test_a_template_sees_the_config_in_its_yaml_and_bigquery_s_words(project):
    model = "select x from {{ this.project ~ '.' ~ this.dataset }}.{{ config.get('origin') }}"
    options = {"params": {"target.database": "p", "target.schema": "s"}, "cache": True}
    for name in ("first", "second"):
        files = {"models/a.sql": model, "models/_.yml": f"models: [{{name: a, config: {{origin: {name}}}}}]"}
        loaded = project(files, settings="models: {+origin: other}", **options)
        assert (loaded.edges, loaded.codes) == ({f"p.s.{name} > a"}, [])


@pytest.mark.parametrize(
    ("config", "deciding"),
    [
        ("unique_key='id', strategy='check', check_cols=['status']", {"id", "status"}),
        ("unique_key='id', strategy='check', check_cols='all'", {"id", "status", "note"}),
        ("unique_key=['id', 'gone'], materialized='incremental'", {"id"}),
        ("unique_key='id', materialized='table'", set()),
    ],
)
def test_keys_and_watched_columns_decide_rows(project, config, deciding):
    sql = f"{{{{ config({config}) }}}} select id, status, note from raw.t"
    is_snapshot = "strategy" in config
    files = {"snapshots/s.sql": f"{{% snapshot s %}}{sql}{{% endsnapshot %}}"} if is_snapshot else {"models/s.sql": sql}
    lineage = project(files).lineage
    hit = {
        name for name in ("id", "status", "note") if any(h.effect == "rows" for h in lineage.impact(f"raw.t.{name}"))
    }
    assert (hit, list(lineage.warnings())) == (deciding, [])


def test_a_hook_may_call_a_macro_that_asks_the_database(project):
    hook = "{% set v = dbt_utils.get_column_values(ref('a'), 'x') %}{% for x in v %}analyze {{ this }}{% endfor %}"
    model = f'{{{{ config(post_hook="{hook}") }}}} select 1 as y'
    assert project({"models/a.sql": "select 1 as x", "models/m.sql": model}).codes == []


def test_fivetran_staging_models_need_no_packages(project):
    union = "{{ fivetran_utils.union_connections('c', single_source_name='crm', single_table_name='people') }}"
    staged = """select rank() over (partition by id {{ fivetran_utils.partition_by_source_relation(package_name='c') }}
        order by id) as n, {{ fivetran_utils.pivot_json_extract('more', ['A b', {'name': 'c', 'alias': 'd'}]) }}
        {{ fivetran_utils.apply_source_relation(package_name='c') }} from {{ ref('tmp') }}"""
    loaded = project({"models/s.yml": SOURCES, "models/tmp.sql": union, "models/m.sql": staged})
    assert {"crm.people > tmp", "tmp > m"} <= loaded.edges
    assert (loaded.into("m"), loaded.codes) == (["tmp.id > n", "tmp.more > a_b", "tmp.more > d"], [])


@pytest.mark.parametrize(
    "jinja", ["1 {# the `raw` schema #}", "{{ dbt.safe_cast('1', 'int') }}", "{{ dbt_utils.safe_divide(1, 2) }}"]
)
def test_jinja_shows_no_dialect(project, jinja):
    loaded = project({"models/a.sql": f"select {jinja} as x", "models/m.sql": """select "X y" from {{ ref('b') }}"""})
    assert loaded.into("m") == ["b.X y > X y"]
    assert {source.dialect for source in loaded.lineage.sources()} == {"ansi"}


def test_null_is_no_parameter(project):
    assert project({"models/m.sql": "select '{{ var('key', NULL) }}' as x"}).codes == []


@pytest.mark.parametrize(
    ("database", "made", "is_linked"),
    [
        ("{{ 'prod' if target.name == 'prod' else 'dev' }}", ["dev", "other"], True),
        ("{{ 'prod' if target.name == 'prod' else 'dev' }}", ["dev", "prod"], False),
        ("{{ env_var('DB') }}", ["dev"], False),
        ("", ["dev"], False),
    ],
)
def test_a_source_in_an_unknown_database_links_or_warns(project, database, made, is_linked):
    sources = f'sources: [{{name: crm, schema: bronze, database: "{database}", tables: [{{name: people}}]}}]'
    load = "".join(f"create table {one}.bronze.people as select * from {one}_in;" for one in made)
    loaded = project({"models/s.yml": sources, "models/m.sql": PEOPLE, "load.sql": load})
    into = {edge for edge in loaded.edges if edge.endswith("> crm.people")}
    assert (into, loaded.codes) == (({"dev_in > crm.people"}, []) if is_linked else (set(), ["unlinked-name"]))


@pytest.mark.parametrize(("other", "dialect"), [("cast(1 as int64)", "bigquery"), ("1", "databricks")])
def test_backticks_alone_do_not_outvote_a_warehouse(project, other, dialect):
    quoting = dict.fromkeys(("models/a.sql", "models/b.sql"), "select `x` from {{ ref('t') }}")
    loaded = project({**quoting, "models/c.sql": f"select {other} as x"})
    assert {source.dialect for source in loaded.lineage.sources()} == {dialect}


def test_dbts_partition_variable_is_no_column(project):
    model = "select day from {{ ref('t') }} where day >= (select date(_dbt_max_partition)) or day > _dbt_max_partition"
    loaded = project({"models/m.sql": model}, dialect="bigquery")
    assert [column.name for column in loaded.nodes["t"].columns] == ["day"]


def test_dbts_graph_is_no_package(project):
    model = "{% for one in graph.nodes.values() %}select {{ one.depends_on.nodes[0] }} as x{% endfor %}"
    assert project({"models/m.sql": model}).codes == ["needs-database"]


def test_the_time_of_the_run_leaves_nothing_unknown(project):
    loaded = project({"models/m.sql": "select {{ run_started_at.year - 1 }} as y, x from t"})
    assert [column.transform for column in loaded.nodes["m"].columns] == ["constant", "direct"]
    assert ([step.partial for step in loaded.lineage.steps()], loaded.codes) == ([False], [])


@pytest.mark.parametrize("folder", ["analysis", "functions", "tests/marts", "target/models"])
def test_stated_model_folders_beat_the_defaults_of_other_kinds(project, folder):
    loaded = project({f"{folder}/a.sql": "select x from raw.t"}, settings=f"model-paths: [{folder}]")
    assert loaded.edges == {"raw.t > a"}


@pytest.mark.parametrize("folder", ["models", "models/seeds"])
def test_seeds_among_the_models_keep_their_settings(project, folder):
    files = {f"{folder}/s.csv": "a,b\n1,2\n", f"{folder}/m.sql": "select a from {{ ref('s') }}"}
    loaded = project(files, settings=f"seed-paths: [{folder}]\nseeds: {{shop: {{s: {{+tags: fixed}}}}}}")
    assert (loaded.edges, loaded.nodes["s"].tags) == ({"s > m"}, ("fixed",))
