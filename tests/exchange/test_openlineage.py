import json
import os
from pathlib import Path

import pytest

import lineage_widget as lw
from tests.exchange.facts import codes, columns, edges, ids, node

DB = "postgres://db:5432"


def dataset(name, namespace=DB, **facets):
    return {"namespace": namespace, "name": name, "facets": facets}


def used(name, field, *kinds, namespace=DB, **more):
    listed = [dict(zip(("type", "subtype"), kind.split("/"), strict=True), **more) for kind in kinds]
    return {"namespace": namespace, "name": name, "field": field} | ({"transformations": listed} if kinds else {})


def made(name, deciding=(), **fields):
    return dataset(
        name, columnLineage={"fields": {key: {"inputFields": it} for key, it in fields.items()}, "dataset": deciding}
    )


def event(inputs=(), outputs=(), run="r1", job="load", **more):
    parts = {"run": {"runId": run}, "job": {"namespace": "etl", "name": job}, "inputs": inputs, "outputs": outputs}
    return {"eventType": "COMPLETE", "eventTime": "2026-01-01T00:00:00Z", **parts, **more}


ONE = event([dataset("s.a")], [made("s.b", x=[used("s.a", "x", "DIRECT/IDENTITY")])])
TWO = event([dataset("s.b")], [dataset("s.c")], "r2", "copy")


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([ONE, TWO]),
        json.dumps([ONE, TWO], indent=2),
        json.dumps({"events": [ONE, TWO]}),
        f"{json.dumps(ONE)}\n\n{json.dumps(TWO)}\n",
        json.dumps(ONE, indent=2) + json.dumps(TWO, indent=2),
    ],
    ids=["array", "indented", "listed", "lines", "joined"],
)
@pytest.mark.parametrize("name", ["events.json", "events.jsonl", "events.log"])
def test_forms(text, name, tmp_path):
    (tmp_path / name).write_text(text)
    for lineage in (lw.from_text(text), lw.load(tmp_path / name), lw.load([ONE, TWO])):
        assert ids(lineage) == ["job:copy", "job:load", "s.a", "s.b", "s.c"]
        assert edges(lineage) == {("s.a", "s.b"), ("s.b", "s.c")}
        assert columns(lineage) == {("s.a.x", "s.b.x"): "direct"}


def test_transformations():
    output = made(
        "b",
        [used("a", "ok", "INDIRECT/FILTER"), used("a", "id", "INDIRECT/GROUP_BY")],
        key=[used("a", "id", "DIRECT/IDENTITY"), used("a", "other", "INDIRECT/JOIN")],
        total=[used("a", "v", "DIRECT/AGGREGATION", description="sum(v)"), used("a", "flag", "INDIRECT/CONDITIONAL")],
        hashed=[used("a", "mail", "DIRECT/TRANSFORMATION", masking=True)],
        plain=[used("only.here", "p")],
    )
    output["facets"]["columnLineage"]["fields"]["old"] = {
        "inputFields": [used("a", "old")],
        "transformationType": "IDENTITY",
    }
    lineage = lw.load(event([dataset("a")], [output]))
    assert columns(lineage) == {
        ("a.id", "b.key"): "renamed", ("a.v", "b.total"): "aggregate", ("a.flag", "b.total"): "derived",
        ("a.mail", "b.hashed"): "derived", ("only.here.p", "b.plain"): "unknown", ("a.old", "b.old"): "direct",
    }  # fmt: skip
    assert lineage.steps()[0].filter_columns == ("a.ok", "a.other")
    assert {e.target_column: e.exposure for e in lineage.column_edges()}["hashed"] == "masked"
    assert lineage.downstream("a.v")[0].expression == "sum(v)"


def test_a_run_spans_files_and_repeated_runs_are_one_step(tmp_path):
    for day in range(3):
        (tmp_path / f"{day}-start.json").write_text(json.dumps(event([dataset("a")], run=f"r{day}", eventType="START")))
        (tmp_path / f"{day}-end.json").write_text(json.dumps(event([], [dataset("b")], run=f"r{day}")))
    assert [(step.reads, step.writes, step.container) for step in lw.load(tmp_path).steps()] == [
        (("a",), ("b",), "job:load")
    ]


def test_two_loads_in_one_job_stay_apart():
    outputs = [made("c", x=[used("a", "x")]), made("d", x=[used("b", "x")])]
    assert edges(lw.load(event([dataset("a"), dataset("b")], outputs))) == {("a", "c"), ("b", "d")}


def test_symlinks_join_a_path_to_its_table():
    link = {"identifiers": [{"namespace": "file:/warehouse", "name": "Sales.Orders", "type": "TABLE"}]}
    schema = {"fields": [{"name": "id", "type": "long"}, {"name": "address", "fields": [{"name": "city"}]}]}
    first = event(
        [dataset("in/a.csv", "s3://key:secret@bucket")], [dataset("/w/orders", "file", symlinks=link, schema=schema)]
    )
    second = event([], [made("c", city=[used("/w/orders", "address.city", "DIRECT/IDENTITY", namespace="file")])], "r2")
    lineage = lw.load([first, second]) | lw.from_sql("CREATE VIEW v AS SELECT * FROM sales.orders")
    assert edges(lineage) == {
        ("file:s3://bucket/in/a.csv", "sales.orders"),
        ("sales.orders", "c"),
        ("sales.orders", "v"),
    }
    assert columns(lineage)["sales.orders.address", "c.city"] == "derived"
    assert [(it.name, it.type) for it in node(lineage, "sales.orders").columns] == [("id", "long"), ("address", None)]
    assert [it.name for it in node(lineage, "v").columns] == ["id", "address"]


def test_namesakes_in_two_namespaces_stay_apart():
    lineage = lw.load(event([dataset("public.t")], [dataset("PUBLIC.T", "snowflake://acme")]))
    assert edges(lineage) == {("postgres_db_5432.public.t", "snowflake_acme.public.t")}
    assert codes(lineage) == ["ambiguous-name"]


def test_the_explicit_lineage_facet_and_a_job_that_only_reads():
    entry = {
        "namespace": DB,
        "name": "b",
        "type": "DATASET",
        "fields": {"y": {"inputs": [used("a", "x", "DIRECT/IDENTITY")]}},
    }
    static = {
        "eventTime": "2026",
        "job": {"namespace": "etl", "name": "j", "facets": {"lineage": {"entries": [entry]}}},
    }
    lineage = lw.load([static, event([dataset("b")], job="check")])
    assert columns(lineage) == {("a.x", "b.y"): "renamed"}
    assert edges(lineage) == {("a", "b"), ("b", "job:check")}


def test_a_malformed_event_costs_itself_alone():
    lines = [
        '{"eventType": "START", "job": ',
        json.dumps(ONE),
        "words",
        json.dumps(event([{"name": 3}])),
        "7",
        json.dumps(TWO),
    ]
    lineage = lw.from_text("\n".join(lines))
    assert edges(lineage) == {("s.a", "s.b"), ("s.b", "s.c")}
    assert [(it.code, it.line) for it in lineage.warnings()] == [("invalid-openlineage", line) for line in (1, 3, 4, 5)]


def test_a_log_may_start_with_other_lines():
    assert edges(lw.from_text(f"# exported on Monday\n{json.dumps(ONE)}")) == {("s.a", "s.b")}
    assert edges(lw.from_text(f"INSERT INTO b SELECT '{json.dumps(ONE)}' AS x FROM a")) == {("a", "b")}


def test_what_we_write_means_the_same_without_our_own_facet(tmp_path):
    lineage = lw.from_sql(
        "CREATE TABLE b AS SELECT x, y AS z, sum(v) AS s, v + 1 AS w FROM a JOIN c ON a.k = c.k",
        schema={"a": ["x", "y", "v", "k"], "c": ["k"]},
    )
    lineage.save(tmp_path / "e.json", format="openlineage")
    plain = lw.load(
        json.loads(
            (tmp_path / "e.json").read_text(),
            object_hook=lambda it: {k: v for k, v in it.items() if k not in ("lineageWidget", "producer")},
        )
    )
    assert (columns(plain), edges(plain)) == (columns(lineage), edges(lineage))
    assert set(plain.steps()[0].filter_columns) == {"a.k", "c.k"}


def test_written_events_fit_the_official_schemas(tmp_path):
    """OPENLINEAGE_SPEC is the `spec` folder of OpenLineage/OpenLineage. Every reference is resolved inside it."""
    if not (root := os.environ.get("OPENLINEAGE_SPEC")):
        pytest.skip("OPENLINEAGE_SPEC is not set")
    from jsonschema import Draft202012Validator as Validator
    from referencing import Registry, Resource

    schemas = [json.loads(it.read_text()) for it in (Path(root, "OpenLineage.json"), *Path(root).glob("facets/*.json"))]
    registry = Registry().with_resources((it["$id"], Resource.from_contents(it)) for it in schemas)

    def check(value, address):
        Validator({"$ref": address}, registry=registry, format_checker=Validator.FORMAT_CHECKER).validate(value)

    (lw.demo() | lw.from_sql("CREATE TABLE alone (a INT); CREATE PROCEDURE p AS COPY INTO t FROM 's3://b/x'")).save(
        tmp_path / "e.jsonl"
    )
    events = [json.loads(line) for line in (tmp_path / "e.jsonl").read_text().splitlines()]
    assert {it["schemaURL"].rpartition("/")[2] for it in events} == {"RunEvent", "JobEvent", "DatasetEvent"}
    for one in events:
        check(one, schemas[0]["$id"])
        check(one, one["schemaURL"])
        for part in (one.get("job"), one.get("dataset"), *one.get("inputs", ()), *one.get("outputs", ())):
            for facet in part["facets"].values() if part else ():
                check(facet, facet["_schemaURL"])


def test_a_renamed_dataset_comes_from_its_old_name():
    change = {"lifecycleStateChange": "RENAME", "previousIdentifier": {"namespace": DB, "name": "s.old"}}
    assert edges(lw.load(event([], [dataset("s.new", lifecycleStateChange=change)]))) == {("s.old", "s.new")}


@pytest.mark.parametrize(
    ("namespace", "name", "id"),
    [
        ("azurekusto://h.example", "db/t", "db.t"),
        ("azurecosmos://h.example/dbs/d", "colls/t", "t"),
        ("pubsub", "topic:p:t", "topic.p.t"),
        ("mssharepoint://h.example/site", "Docs/a.xlsx", "file:mssharepoint://h.example/site/Docs/a.xlsx"),
    ],
)
def test_names_that_are_not_dotted(namespace, name, id):
    assert edges(lw.load(event([dataset(name, namespace)], [dataset("s.b")]))) == {(id, "s.b")}


def test_the_latest_event_is_found_across_time_zones():
    times = {"first": "2026-01-01T12:00:00+05:00", "last": "2026-01-01T08:00:00Z"}
    events = [
        event([], [dataset("s.b", documentation={"description": key})], eventTime=at) for key, at in times.items()
    ]
    assert node(lw.load(events), "s.b").description == "last"


def test_a_malformed_facet_costs_itself_alone():
    output = made("b", x=[used("a", "x", "DIRECT/IDENTITY")])
    output["facets"]["tags"] = {"tags": ["pii"]}
    given = event([dataset("a", ownership="ann")], [output])
    given["job"]["facets"] = {"sql": {"query": ["select 1"]}}
    before = json.dumps(given)
    lineage = lw.load(given)
    assert columns(lineage) == {("a.x", "b.x"): "direct"}
    assert [warning.code for warning in lineage.warnings()] == ["invalid-openlineage"] * 3
    assert json.dumps(given) == before


def test_a_table_behind_a_path_has_its_own_namespace():
    link = {"identifiers": [{"namespace": "hive://store", "name": "db.t", "type": "TABLE"}]}
    lineage = lw.load(event([dataset("a")], [dataset("warehouse/t", "s3://bucket", symlinks=link)]))
    assert node(lineage, "db.t").properties["namespace"] == "hive://store"
