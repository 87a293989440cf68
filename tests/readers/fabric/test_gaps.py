"""What a pipeline, dataflow or report leaves unread costs what it touches, and no more."""

import json

import pytest

import lineage_widget as lw
from lineage_widget.libraries.data_factory import activities, settings
from lineage_widget.readers.fabric.dataflow import KNOWN_SETTINGS


def copy(source="a", sink="b", own=None, reading=None, writing=None):
    ends = {
        end: {"datasetSettings": {"typeProperties": {"table": table}}, **(more or {})}
        for end, table, more in (("source", source, reading), ("sink", sink, writing))
    }
    return {"name": sink, "type": "Copy", "typeProperties": ends | (own or {})}


def pipeline(tmp_path, *steps, **params):
    lines = ",\n".join(map(json.dumps, [copy("p", "q"), *steps]))
    (tmp_path / "pipeline-content.json").write_text(f'{{"properties": {{"activities": [\n{lines}]}}}}')
    lineage = lw.load(tmp_path, params=params, cache=False)
    assert lineage.upstream("q").complete
    assert lineage.downstream("p").complete
    assert "untraced-columns" not in {warning.code for warning in lineage.warnings()}
    return lineage


def pairs(lineage):
    return {(edge.source_column, edge.target_column) for edge in lineage.column_edges() if edge.target == "b"}


@pytest.mark.parametrize(
    "step",
    [
        {"type": "SparkJobDefinition", "typeProperties": {"commandLineArguments": "--into b"}},
        {"type": "TridentNotebook", "typeProperties": {"notebookId": "1", "parameters": {"t": {"value": "b"}}}},
        {"type": "WebActivity", "typeProperties": {"datasets": [{"referenceName": "b"}]}},
    ],
)
def test_an_activity_that_is_not_followed_is_a_gap_of_the_tables_that_it_names(tmp_path, step):
    assert not pipeline(tmp_path, copy(), step).upstream("b").complete


@pytest.mark.parametrize(
    "step",
    [
        copy(reading={"storeSettings": {"fileListPath": "list.txt"}}),
        copy(reading={"sqlReaderStoredProcedureName": "dbo.rows"}),
        copy(reading={"type": "KustoDatabaseSource", "query": "a | reduce by x"}),
        copy(writing={"sqlWriterStoredProcedureName": "dbo.save"}),
        copy(writing={"somethingNew": {"table": "c"}}),
        copy(own={"translator": {"mappings": [{"source": {"name": "@item().x"}, "sink": {"name": "y"}}]}}),
    ],
)
def test_a_setting_that_is_not_read_is_a_gap_of_the_sink(tmp_path, step):
    lineage = pipeline(tmp_path, step)
    assert {warning.extent.targets[0].node for warning in lineage._graph.warnings} == {"b"}


@pytest.mark.parametrize(
    ("step", "value"),
    [
        (copy(own={"translator": "@json(pipeline().parameters.m)"}), '{"columnMappings": "x: y"}'),
        (copy(reading={"sqlReaderQuery": "@activity('Find').output.firstRow.q"}), "select x as y from a"),
    ],
)
def test_the_param_that_a_gap_names_settles_it(tmp_path, step, value):
    (warning,) = pipeline(tmp_path, step)._graph.warnings
    settled = pipeline(tmp_path, step, **{warning.setting.key: value})
    assert (pairs(settled), len(settled.warnings())) == ({("x", "y")}, 0)


def test_harmless_activities_and_settings_leave_no_gap(tmp_path):
    harmless = dict.fromkeys(settings.HARMLESS - {"linkedService", "connectionSettings"}, "a")
    added = {"additionalColumns": [{"name": "y", "value": "$$COLUMN:x"}]}
    idle = ({"name": kind, "type": kind} for kind in sorted(activities.IDLE))
    lineage = pipeline(tmp_path, copy(reading=harmless | added), *idle)
    assert (pairs(lineage), len(lineage.warnings())) == ({("*", "*"), ("x", "y")}, 0)


def dataflow(own_settings):
    attributes = (
        f'[DataDestinations = {{[Definition = [QueryName = "Q_DataDestination"], Settings = [{own_settings}]]}}]'
    )
    table = 'Sql.Database("s.example", "db"){{[Schema="s", Item="{}"]}}[Data]'.format
    queries = f"shared Q = {table('a')}[[x]];\nshared Q_DataDestination = {table('b')};"
    lineage = lw.from_text(f"section Section1;\n{attributes if own_settings else ''}\n{queries}")
    answer = lineage.upstream("db.s.b.x")
    return [hop.node for hop in answer], answer.complete


def test_the_settings_of_a_destination():
    assert dataflow(", ".join(f'{key} = "a"' for key in sorted(KNOWN_SETTINGS))) == (["db.s.a"], True)
    assert dataflow("") == (["db.s.a"], True)
    assert dataflow("Script = 1") == (["db.s.a"], False)
    assert dataflow("ColumnSettings = [Mappings = {[SourceColumnName = Which]}]") == (["db.s.a"], False)


def test_a_report_field_is_not_in_doubt_for_what_the_others_lack(tmp_path):
    def field(name):
        return {"Column": {"Expression": {"SourceRef": {"Entity": "T"}}, "Property": name}}

    projections = [
        {"field": {"Aggregation": {"Expression": field("x"), "Function": 0}}, "nativeQueryRef": "Total"},
        {"field": {"NativeVisualCalculation": {"Expression": "RUNNINGSUM([Total], ROWS)", "Name": "Run"}}},
        {"field": field("gone")},
    ]
    files = {
        "M.SemanticModel/definition/tables/T.tmdl": "table T\n\tcolumn x\n",
        "R.Report/definition.pbir": '{"datasetReference": {"byPath": {"path": "../M.SemanticModel"}}}',
        "R.Report/definition/report.json": "{}",
        "R.Report/definition/pages/p/visuals/a/visual.json": json.dumps({"visual": {"query": projections}}),
    }
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    lineage = lw.load(tmp_path, cache=False)
    answer = lineage.upstream("dashboard:R.Run")
    assert ([(hop.node, hop.column) for hop in answer], answer.complete) == ([("model:M.T", "x")], True)
    assert [gap.code for gap in lineage.gaps()] == ["unknown-column"]
    alone = lw.load(tmp_path / "R.Report", cache=False).upstream("dashboard:R.Run")
    assert [gap.code for gap in alone.gaps] == ["missing-item"]


CALLS = [
    {
        "type": "SqlServerStoredProcedure",
        "typeProperties": {"storedProcedureName": "[dbo].[fill]", "storedProcedureParameters": {"t": {"value": "b"}}},
    },
    {"type": "Script", "typeProperties": {"scripts": [{"text": "EXEC dbo.fill 'b'"}]}},
]


@pytest.mark.parametrize("step", CALLS)
def test_a_procedure_is_a_gap_until_an_input_defines_it(tmp_path, step):
    lineage = pipeline(tmp_path, copy(), step)
    assert [gap.code for gap in lineage.gaps()] == ["missing-routine"]
    assert not lineage.upstream("b").complete
    (tmp_path / "fill.sql").write_text("CREATE PROCEDURE dbo.fill @t VARCHAR(9) AS INSERT INTO e (x) SELECT x FROM f")
    assert not pipeline(tmp_path, copy(), step).gaps()


LOOKUP = {
    "name": "Last load",
    "type": "Lookup",
    "typeProperties": {"source": {"sqlReaderQuery": "SELECT MAX(done) AS Mark FROM loads"}, "datasetSettings": {}},
}
MARK = "@{activity('Last load').output.firstRow.Mark}"


@pytest.mark.parametrize(
    ("step", "hit"),
    [
        (copy(reading={"sqlReaderQuery": f"SELECT x FROM a WHERE at > '{MARK}'"}), (None, "rows")),
        (copy(reading={"sqlReaderQuery": f"SELECT x FROM a WHERE id > {MARK}"}), (None, "rows")),
        (copy(reading={"sqlReaderQuery": f"SELECT x, '{MARK}' AS since FROM a"}), ("since", "value")),
        (copy(reading={"additionalColumns": [{"name": "since", "value": MARK}]}), ("since", "value")),
        (
            {"type": "Script", "typeProperties": {"scripts": [{"text": f"DELETE FROM b WHERE at > '{MARK}'"}]}},
            (None, "rows"),
        ),
    ],
)
def test_a_value_that_is_looked_up_links_its_table(tmp_path, step, hit):
    lineage = pipeline(tmp_path, LOOKUP, step)
    assert {(row.column, row.effect) for row in lineage.impact("loads.done") if row.node == "b"} == {hit}
