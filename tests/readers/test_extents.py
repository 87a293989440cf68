"""A flaw in one row, entry or event is a gap of what that names, and the rest of its file stays complete."""

import json

import pytest

import lineage_widget as lw

TABLES = ("raw.a", "raw.b", "mart.one", "mart.two")
ENTITIES = "EntityId,TargetZone,TargetName\n1,raw,a\n2,raw,b\n3,mart,one\n4,mart,two\n"
MAPPINGS = "TargetEntityId,SourceEntityId\n3,1\n4,2\n"
SHEET = "Source Table,Source Column,Target Table,Target Column\nraw.a,x,mart.one,x\nraw.b,y,mart.two,y\n"
EXPORT = (
    "source_table_full_name,target_table_full_name,event_date\nraw.a,mart.one,2026-01-01\nraw.b,mart.two,2026-01-01\n"
)
EDGES = [{"from": "raw.a", "to": "mart.one"}, {"from": "raw.b", "to": "mart.two"}]


def event(source, target, **more):
    inputs, outputs = ([{"namespace": "db", "name": name}] for name in (source, target))
    fields = {"eventType": "COMPLETE", "job": {"namespace": "n", "name": target[5:] + "_job"}, "run": {"runId": target}}
    return json.dumps(fields | {"inputs": inputs, "outputs": outputs} | more) + "\n"


def fragment(edges=(), warnings=()):
    nodes = [{"id": name} for name in TABLES]
    return {"a-graph.json": {"nodes": nodes, "edges": [*EDGES, *edges], "warnings": warnings}}


EVENTS = event("raw.a", "mart.one") + event("raw.b", "mart.two")


@pytest.mark.parametrize(
    "files",
    [
        {"Entities.csv": ENTITIES, "TargetEntitySources.csv": MAPPINGS + "3,9\n"},
        {"Entities.csv": ENTITIES + "3,mart,other\n", "TargetEntitySources.csv": MAPPINGS},
        {"m.csv": SHEET + ",z,mart.one,z\nraw.a,x,mart.one,w\nraw.a,x,mart.one,v\n"},
        {"m.csv": SHEET + '"raw.c,z,mart.one,z\n'},
        {"m.csv": SHEET, "half.csv": "Source Column,Target Table,Target Column\nx,mart.one,x\n"},
        {"export.csv": EXPORT + "raw.c,mart.one\n"},
        {"events.jsonl": EVENTS + event("raw.c", "mart.one", job=5)},
        {"events.jsonl": EVENTS + event("raw.c", "mart.one")[:-3] + "\n"},
        fragment(edges=[{"to": "mart.one"}]),
        fragment(warnings=["Could not parse the second load of mart.one"]),
    ],
)
def test_one_flaw_costs_one_table(files, folder):
    lineage = lw.load(folder(files))
    assert (lineage.upstream("mart.one").complete, lineage.upstream("mart.two").complete) == (False, True)
    assert lineage.downstream("raw.b").complete


@pytest.mark.parametrize(
    "files",
    [
        {"Entities.csv": ENTITIES, "TargetEntitySources.csv": MAPPINGS, "EntityTags.csv": "EntityId,Tag\n9,pii\n"},
        {"Entities.csv": ENTITIES + "3,mart,one\n", "TargetEntitySources.csv": MAPPINGS},
        {"m.csv": SHEET + "raw.a,the sum of some,mart.one,z\n"},
        {"export.csv": EXPORT + "raw.a,mart.one,yesterday\n"},
    ],
)
def test_a_flaw_that_costs_no_edge_leaves_the_tables_complete(files, folder):
    lineage = lw.load(folder(files))
    assert lineage.warnings()
    assert all(lineage.upstream(table).complete and lineage.downstream(table).complete for table in TABLES)


def test_a_syntax_error_in_dql_costs_its_own_declaration(folder):
    block = 'block "{}" {{\n  {}\n  query = """SELECT x FROM {}"""\n}}\n'
    lineage = lw.load(folder({"a.dql": block.format("One", "tags = = 1", "raw.a") + block.format("Two", "", "raw.b")}))
    assert (lineage.upstream("block:One").complete, lineage.upstream("block:Two").complete) == (False, True)
    assert lineage.downstream("raw.b").complete
