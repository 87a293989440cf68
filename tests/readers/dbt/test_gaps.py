"""What cannot be rendered is a gap of the least that it can change, and what can change nothing is none."""

import pytest

STAGED = {"models/stg.sql": "select id, amount, race from raw.people", "models/other.sql": "select day from raw.days"}
FROM = "from {{ ref('stg') }}"
CLOCK = """vars: {now: "{{ run_started_at.astimezone(modules.pytz.timezone('UTC')) }}"}"""
LATEST = "{% set day = run_query('select max(day) from ' ~ ref('other')).columns[0][0] %}"


def doubted(loaded, node="m"):
    """Each column whose upstream is not complete, with the codes of its gaps."""
    answers = {column.name: loaded.lineage.upstream(f"{node}.{column.name}") for column in loaded.nodes[node].columns}
    return {name: " ".join(gap.code for gap in answer.gaps) for name, answer in answers.items() if not answer.complete}


@pytest.mark.parametrize(
    "sql",
    [
        "select id, cast('{{ var('now') }}' as timestamp) as z FROM",
        "select id, {{ var('now') }} as z FROM",
        "select id, '{{ run_started_at.strftime('%Y') }}-01-01' as z FROM",
        "select id, '{{ modules.datetime.date.today() }}' as z, '{{ invocation_id }}' as run FROM",
        "select id, '{{ var('unset') }}' as z FROM where id > '{{ env_var('START') }}' limit {{ var('n') }}",
        "select id, '{{ target.name | upper }}' as z, '{{ package.version() }}' as v FROM",
        "select id, current_date - interval {{ var('days') }} day as z FROM",
        "select id FROM {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}",
        "-- depends_on: {{ ref('other') }}\nselect id FROM -- {{ unknown() }}",
        "select id, {{ dbt_date.today() }} as z, {{ dbt_date.convert_timezone('id', 'UTC') }} as y FROM",
        "{{ config(post_hook='grant select on {{ this }} to {{ var(\"role\") }}') }} select id FROM",
    ],
)
def test_what_reads_no_column_is_no_gap(project, sql):
    loaded = project({**STAGED, "models/m.sql": sql.replace("FROM", FROM)}, settings=CLOCK)
    assert (loaded.codes, [step for step in loaded.lineage.steps() if step.partial]) == ([], [])
    answer = loaded.lineage.impact("stg.race")
    assert (list(answer), answer.complete, doubted(loaded)) == ([], True, {})


@pytest.mark.parametrize(
    ("value", "code"),
    [
        ("{{ var('unset') }}", "unresolved-parameter"),
        ("amount * {{ env_var('RATE') }}", "unresolved-parameter"),
        ("{{ var('prefix') }}_amount", "unresolved-parameter"),
        ("{{ package.now() }}", "unknown-macro"),
        ("{{ day }}", "needs-database"),
        ("'{{ day }}'", "needs-database"),
    ],
)
def test_an_unknown_value_costs_its_own_column_alone(project, value, code):
    loaded = project({**STAGED, "models/m.sql": f"{LATEST}select id, {value} as z {FROM}"})
    assert (doubted(loaded), loaded.codes) == ({"z": code}, [code])
    answer = loaded.lineage.impact("stg.race")  # It may be the name of this column.
    assert (list(answer), answer.complete, loaded.lineage.upstream("m").complete) == ([], False, True)


def test_a_macro_with_arguments_may_use_any_column_and_is_one_gap(project):
    sql = f"select id, amount + {{{{ money('race') }}}} as z {FROM}"
    loaded = project({**STAGED, "models/m.sql": sql, "models/n.sql": sql})
    assert doubted(loaded) == {"z": "unknown-macro"}
    assert {(hit.node, hit.ambiguous) for hit in loaded.lineage.impact("stg.race")} == {("m", True), ("n", True)}
    assert [(gap.code, gap.count) for gap in loaded.lineage.gaps()] == [("unknown-macro", 2)]


@pytest.mark.parametrize(
    "sql",
    [
        "select id FROM where {{ recent('id') }}",
        "select id FROM where id > 0 {{ and_recent() }}",
        "{{ settings() }} select id FROM",
    ],
)
def test_an_unknown_filter_costs_the_rows(project, sql):
    loaded = project({**STAGED, "models/m.sql": sql.replace("FROM", FROM)})
    assert (doubted(loaded), loaded.codes, loaded.lineage.trust_chain("m.id").complete) == (
        {},
        ["unknown-macro"],
        False,
    )


@pytest.mark.parametrize(
    ("sql", "code"),
    [
        ("select id FROM {{ more_rows() }}", "unknown-macro"),
        ("select id from {{ some_table() }}", "unknown-macro"),
        ("select id from {{ var('schema') }}.people", "unresolved-parameter"),
        ("{{ config(materialized='own') }} select id FROM", "unknown-materialization"),
        ("{{ config(post_hook='{{ mask(this) }}') }} select id FROM", "unknown-macro"),
        ("select id FROM {% for node in graph.nodes.values() if node.depends_on.nodes %} {% endfor %}", "needs-database"),
        ("select {% for c in adapter.get_columns_in_relation(ref('stg')) if c.is_number() %}{{ c.name }}, {% endfor %}1 as id FROM", "needs-database"),
    ],
)  # fmt: skip
def test_what_may_change_any_column_costs_its_model_alone(project, sql, code):
    loaded = project({**STAGED, "models/m.sql": sql.replace("FROM", FROM)})
    assert (doubted(loaded)["id"], loaded.codes, doubted(loaded, "stg")) == (code, [code], {})


def test_an_unknown_hook_of_the_run_puts_no_model_in_doubt(project):
    loaded = project(STAGED, settings="on-run-end: ['{{ package.upload(results) }}']")
    assert ([gap.code for gap in loaded.lineage.gaps()], doubted(loaded, "stg")) == (["unknown-macro"], {})


@pytest.mark.parametrize(
    "statement",
    [
        "{% do run_query('insert into audit select race from ' ~ ref('stg')) %}",
        "{% call statement('s') %}insert into audit select race from {{ ref('stg') }}{% endcall %}",
    ],
)
def test_a_statement_that_a_model_runs_is_a_step(project, statement):
    loaded = project({**STAGED, "models/m.sql": f"{statement} select id {FROM}"})
    assert (loaded.into("audit"), loaded.codes) == (["stg.race > race"], [])


@pytest.mark.parametrize(
    "choice",
    [
        "{% if target.name == 'a' %} id {% elif target.name == 'b' %} amount {% else %} race {% endif %}",
        "{% if target.name == 'a' %}{% if var('b') %} id {% else %} amount {% endif %}{% else %} race {% endif %}",
        "{{ 'id' if target.name | lower == 'a' else 'amount' if env_var('B').lower() == 'b' else 'race' }}",
    ],
)
def test_every_arm_of_undecided_tests_counts(project, choice):
    loaded = project({**STAGED, "models/m.sql": f"select {choice} as z {FROM}"})
    assert (loaded.into("m"), loaded.codes) == (["stg.amount > z", "stg.id > z", "stg.race > z"], [])


@pytest.mark.parametrize(
    "metric",
    [
        "type_params: {cumulative_type_params: {metric: {name: paid}, window: null}}",
        "type_params: {measure: null, metrics: [], cumulative_type_params: {metric: paid}}",
        "input_metric: paid",
    ],
)
def test_a_cumulative_metric_takes_another_metric(project, metric):
    paid = "{name: paid, type: simple, agg: sum, expr: amount}"
    yaml = f"models: [{{name: stg, metrics: [{paid}, {{name: so_far, type: cumulative, {metric}}}]}}]"
    loaded = project({**STAGED, "models/_.yml": yaml})
    assert (loaded.into("metric:so_far"), loaded.codes) == (["metric:paid.paid > so_far"], [])


def test_a_function_that_reads_tables_costs_the_column_that_calls_it(project):
    sql = f"select id, {{{{ function('rate') }}}}(amount) as z, {{{{ function('twice') }}}}(id) as y {FROM}"
    functions = {"functions/rate.sql": "select max(day) from {{ ref('other') }}", "functions/twice.sql": "x * 2"}
    loaded = project({**STAGED, **functions, "models/m.sql": sql})
    assert doubted(loaded) == {"z": "untraced-function"}
    assert [(hit.node, hit.ambiguous) for hit in loaded.lineage.impact("other.day")] == [("m", True)]


def test_a_saved_query_is_a_gap_of_its_metrics_uses(project):
    lineage = project({
        **STAGED,
        "models/_.yml": "models: [{name: stg, metrics: [{name: paid, type: simple, agg: sum, expr: amount}]}]",
        "models/q.yml": "saved_queries: [{name: q, query_params: {metrics: [paid]}, exports: [{name: t}]}]",
    }).lineage  # fmt: skip
    assert [lineage.impact(f"stg.{name}").complete for name in ("amount", "race")] == [False, True]


def test_a_metric_with_no_known_input_is_a_gap(project):
    loaded = project({"models/_.yml": "metrics: [{name: k, type: novel, type_params: {feed: other}}]"})
    assert doubted(loaded, "metric:k") == {"k": "unreadable-statement"}
