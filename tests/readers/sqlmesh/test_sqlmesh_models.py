"""SQLMesh projects. A macro's case is a query and its model's columns, as `name<inputs`."""

import random

import pytest

import lineage_widget as lw
from tests.projects import column_edges, laid_out, left_on_disk, loaded, table_edges

PROJECT = {
    "config.yaml": """
gateways:
  other: {variables: {zone: other}}
  main:
    connection: {type: duckdb, database: data/port.db, password: {{ env_var('PASSWORD') }}}
    variables: {zone: {{ env_var('ZONE', 'raw') }}}
default_gateway: main
model_defaults: {dialect: duckdb}
variables: {kinds: [tug, barge], wide: true}
""",
    "external_models.yaml": """- name: '"port"."raw"."locks"'\n  columns: {id: INT, kind: TEXT, wait: INT}\n""",
    "macros/m.sql": "{% macro twice(x) %}{{ x }} * 2{% endmacro %}",
    "audits/a.sql": "AUDIT (name positive);\nSELECT * FROM @this_model WHERE @column < 0",
}
CASES = {
    "SELECT id FROM @zone.locks WHERE wait BETWEEN @start_ds AND @end_date": "id<id",
    "SELECT id AS @{zone}_id, @zone AS z, '@zone' AS y FROM \"@zone\".locks": "raw_id<id z< y<",
    "@DEF(least, wait + 1); @DEF(add, (a, b) -> a + b); SELECT @add(id, @least) AS x FROM @VAR('zone').locks": "x<id,wait",
    "SELECT @EACH(@kinds, k -> SUM(IF(kind = k, wait, 0)) AS @{k}_wait) FROM raw.locks": "tug_wait<kind,wait barge_wait<kind,wait",
    "SELECT @EACH(@FILTER([1, 2], n -> n > 1), n -> id + n AS id_@n) FROM raw.locks": "id_2<id",
    "SELECT @REDUCE([id, wait], (a, b) -> a + b) AS x FROM raw.locks": "x<id,wait",
    "SELECT @IF(NOT @wide, kind), @IF(@gateway = 'main', id, wait) AS x, @IF(@VAR('no', 0) > 1, kind) FROM raw.locks": "x<id",
    "SELECT @STAR(raw.locks, l, exclude := [kind], prefix := 'l_') FROM raw.locks AS l": "l_id<id l_wait<wait",
    "SELECT @GENERATE_SURROGATE_KEY(id, kind) AS k, @SAFE_DIV(wait, id) AS r FROM raw.locks": "k<id,kind r<id,wait",
    "SELECT @PIVOT(kind, ['a b'], then_value := wait) FROM raw.locks": "a b<kind,wait",
    "WITH d AS (@DEDUPLICATE(raw.locks, [id], ['wait DESC'])) SELECT kind FROM d": "kind<kind",
    "{# It's plain. #} SELECT id /* @gone\n */ FROM @zone.locks": "id<id",
    "@UNION('all', raw.locks, port.raw.locks)": "id<id kind<kind wait<wait",
    "SELECT id FROM raw.locks LEFT @JOIN(1 = 2) gone ON (1 = 1) @WHERE(@wide) @AND(id > 1, NULL)": "id<id",
    "JINJA_QUERY_BEGIN; SELECT {{ twice('wait') }} AS x FROM {{ var('zone') }}.locks WHERE id > {{ start_epoch }}; JINJA_END;": "x<wait",
    "SELECT id FROM raw.locks; @IF(@runtime_stage = 'creating', CREATE INDEX i ON @this_model (id));"
    "AUDIT (name a); SELECT * FROM other; ON_VIRTUAL_UPDATE_BEGIN; GRANT SELECT ON @this_model TO r; ON_VIRTUAL_UPDATE_END;": "id<id",
}  # fmt: skip


def model(query, name="mart.m", more=""):
    return f"MODEL (\n  name {name}, -- it's here\n  {more}\n);\n{query}"


def read(tmp_path, files, **options):
    return lw.load(laid_out(tmp_path, PROJECT | files), cache=False, **options)


def node_of(lineage, id):
    return next(node for node in lineage.nodes() if node.id == id)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {f"models/m{at}.sql": model(query, f"mart.m{at}") for at, query in enumerate(CASES)}
    return read(tmp_path_factory.mktemp("sqlmesh"), files)


@pytest.mark.parametrize(("number", "query"), list(enumerate(CASES)))
def test_macros_give_the_columns_of_their_sql(project, number, query):
    node = node_of(project, f"mart.m{number}")
    inputs = {column.name: [] for column in node.columns}
    for edge in (edge for edge in project.column_edges() if edge.target == node.id):
        inputs[edge.target_column].append(edge.source_column)
    assert " ".join(f"{name}<{','.join(sorted(own))}" for name, own in inputs.items()) == CASES[query]
    assert {source for source, target in table_edges(project) if target == node.id} == {"port.raw.locks"}
    assert not project.warnings(f"m{number}.sql")


def test_the_block_describes_the_table(tmp_path):
    more = "kind INCREMENTAL_BY_TIME_RANGE (time_column (day, '%Y')), owner ann, tags (a, 'b'), grain id, cron '@daily', audits (not_null(columns := (id)), positive)"
    query = "SELECT /*\n*/ id, -- The lock\n  @EACH([1],\n n -> n AS one),\n  wait::INT AS day\nFROM raw.locks"
    lineage = read(tmp_path, {"models/m.sql": "/* Waits\n by day */\n" + model(query, more=more)})
    node = node_of(lineage, "mart.m")
    assert (node.kind, node.description, node.owner, node.tags) == ("table", "Waits by day", "ann", ("a", "b"))
    assert node.properties == {
        "kind": "INCREMENTAL_BY_TIME_RANGE",
        "cron": "@daily",
        "audits": ["not_null", "positive"],
    }
    assert [(own.name, own.primary_key, own.description) for own in node.columns][::2] == [
        ("id", True, "The lock"),
        ("day", False, None),
    ]
    assert [edge.line for edge in lineage.column_edges() if edge.target_column == "day"] == [11]


def test_seeds_blueprints_kinds_and_statements_around_the_query(tmp_path):
    files = {
        "seeds/rates.csv": "kind;rate\ntug;1\n",
        "models/rates.sql": model("", "raw.rates", "kind SEED (path '../seeds/rates.csv')"),
        "models/each.sql": model(
            "SELECT @{field} AS x FROM port.raw.rates",
            "@who.t",
            "blueprints ((who := a, field := rate), (who := b, field := kind))",
        ),
        "models/off.sql": model("SELECT 1 AS x", "mart.off", "enabled @IF(@wide, FALSE, TRUE)"),
        "models/mart/history.sql": "MODEL (kind SCD_TYPE_2_BY_TIME (unique_key id, updated_at_name wait));\n"
        "CREATE TEMP TABLE t AS SELECT id, wait FROM raw.locks;\nSELECT * FROM t;\nINSERT INTO log.runs SELECT id FROM @this_model",
    }
    lineage = read(tmp_path, files)
    assert column_edges(lineage) == {
        ("raw.rates.rate", "a.t.x"), ("raw.rates.kind", "b.t.x"), ("port.raw.locks.id", "mart.history.id"),
        *(("port.raw.locks.wait", f"mart.history.{own}") for own in ("wait", "valid_from", "valid_to")),
        ("mart.history.id", "log.runs.id"),
    }  # fmt: skip
    assert [own.name for own in node_of(lineage, "raw.rates").columns] == ["kind", "rate"]
    assert "mart.off" not in {node.id for node in lineage.nodes()}
    assert not lineage.warnings()


@pytest.mark.parametrize(
    ("query", "code", "short"),
    [
        ("SELECT id, @mask([kind, wait]) AS x FROM raw.locks", "unknown-macro", {"x"}),
        ("JINJA_QUERY_BEGIN; SELECT id, {{ mask('kind') }} AS x FROM raw.locks; JINJA_END;", "unknown-macro", {"x"}),
        ("SELECT id, @unset AS x FROM raw.locks", "unresolved-parameter", {"x"}),
        ("SELECT l.id, o.x FROM raw.locks AS l JOIN @other() AS o ON TRUE", "unknown-macro", {"x"}),
        ("SELECT id, @IF(@unset, kind, wait) AS x FROM raw.locks", "unresolved-parameter", {"id", "x"}),
        ("SELECT id, kind AS x FROM raw.locks; @grant(@this_model)", "unknown-macro", set()),
        ("SELECT id, @more() FROM raw.locks", "unknown-macro", {"x"}),
        ("@whole(raw.locks)", "unknown-macro", {"id", "x"}),
        ("JINJA_QUERY_BEGIN; SELECT {% if %}; JINJA_END;", "invalid-jinja", {"id", "x"}),
    ],
)
def test_what_is_not_known_is_a_gap_of_what_it_touches(tmp_path, query, code, short):
    lineage = read(
        tmp_path, {"models/m.sql": model(query), "models/n.sql": model("SELECT id, x FROM mart.m", "mart.n")}
    )
    assert [warning.code for warning in lineage.warnings()] == [code]
    assert {name for name in ("id", "x") if not lineage.origins(f"mart.n.{name}").complete} == short


def test_a_configuration_in_python_and_params_give_variables(tmp_path):
    config = 'import os\nfrom sqlmesh import Config\nZONE = os.getenv("Z", "raw")\nconfig = Config(variables={"a": ZONE, "b": "x"})'
    files = {"config.py": config, "models/m.sql": model("SELECT 1 AS x FROM @a.@b")}
    assert table_edges(lw.load(laid_out(tmp_path, files), params={"b": "t"}, cache=False)) == {("raw.t", "mart.m")}


def test_a_secret_variable_is_kept_nowhere(tmp_path, monkeypatch):
    files = {
        "config.yaml": "model_defaults: {dialect: duckdb}\nvariables: {api_key: k3yk3yk3y}",
        "models/m.sql": model("@DEF(password, 'pa55w0rdy'); SELECT CONCAT(a, @api_key, @password) AS x FROM t"),
    }
    kept = left_on_disk(tmp_path, loaded(tmp_path, monkeypatch, files))
    assert ("concat" in kept, "k3yk3yk3y" in kept, "pa55w0rdy" in kept) == (True, False, False)


def test_damaged_models_never_fail(tmp_path):
    chance, files = random.Random(5), {"models/loop.sql": model("@DEF(f, x -> @f(x) + @f(x)); SELECT @f(1)")}
    for at, query in enumerate([*CASES] * 8):
        text = model(query, f"m.m{at}", "kind SEED (path 'a'), columns (id INT), blueprints ((a := 1))" * (at % 5 == 0))
        cut = chance.randrange(8, len(text))
        files[f"models/m{at}.sql"] = (
            text[:cut] + chance.choice(["", *"(),;@'[", "@IF(", "@EACH()"]) + text[cut + chance.randrange(9) :]
        )
    warnings = read(tmp_path, files).warnings()
    assert not [own.traceback for own in warnings if own.code == "reader-failed"]
    assert [own.code for own in warnings if own.file == "models/loop.sql"] == ["step-limit"]
