"""What feeds each column of a query, and which columns a gap reaches. See `feeds` for the notation."""

import pytest

import lineage_widget as lw
from lineage_widget.libraries.power_query import columns, general
from tests.readers.powerbi.models import feeds, load_query, model_text

XY = 'Table.SelectColumns(A, {"a_x", "a_y"})'
NAV = '{[Schema="dbo", Item="a"]}[Data]'
OTHER = 'Sql.Database("s.example", "old")'
CSV = 'Table.PromoteHeaders(Csv.Document(File.Contents("f")))'
HAS = 'Table.HasColumns(A, "r")'
UNDERSTOOD = {
    # Arms that only a run picks.
    "try A otherwise B": {"x": "a.x b.x"},
    "try A catch (e) => B": {"x": "a.x b.x"},
    "try A[[x]] otherwise try B otherwise #table({}, {})": {"x": "a.x b.x"},
    "let r = try A in if r[HasError] then B else r[Value]": {"x": "a.x b.x"},
    f"(try Db otherwise {OTHER}){NAV}": {"x": "a.x old.dbo.a.x"},
    f'Value.NativeQuery(if Now > 1 then Db else {OTHER}, "select y x from dbo.a")': {"x": "a.y old.dbo.a.y"},
    'if Now > 1 then A else error "none"': {"x": "a.x"},
    "Table.Combine(if Now > 1 then {A} else {A, B})": {"x": "a.x b.x"},
    "Record.Field([p = A, q = B], Text.From(Now))": {"x": "a.x b.x"},
    'Table.AddColumn(A, "x", each try [p] otherwise [q])': {"x": "a.p a.q"},
    # Arms of the same test go together, across the steps between them.
    f"""let One = if {HAS} then Table.RenameColumns(A, {{"r", "s"}}) else A, Two = Table.AddColumn(One, "k", each 1) """
    f"""in if {HAS} then Table.RenameColumns(Two, {{"s", "x"}}) else Table.AddColumn(Two, "x", each null)""": {"x": "a.r"},
    f"""let Has = {HAS}, One = if not Has then A else Table.RenameColumns(A, {{"r", "s"}}) """
    """in if Has then Table.AddColumn(One, "x", each [s]) else Table.AddColumn(One, "x", each [p])""": {"x": "a.p a.r"},
    f"let One = if {HAS} then A else B in if Now > 1 then One else Table.FirstN(One, 1)": {"x": "a.x b.x"},
    "let Pick = (t, n) => if n > Now then t else B in Pick(Pick(A, 1), 2)": {"x": "a.x b.x"},
    # Conditions and the keys of look-ups.
    'Table.AddColumn(A, "x", each if [c] then [p] else if [p] > [d] then [q] else 0)': {"x": "?a.c ?a.d a.p a.q"},
    'Table.AddColumn(A, "x", each B[v]{List.PositionOf(B[id], [k])})': {"x": "?a.k ?b.id b.v"},
    'Table.AddColumn(A, "x", each Record.Field([p = 1, q = [v]], [k]))': {"x": "?a.k a.v"},
    'Table.ReplaceValue(A, each [c], each [p], Replacer.ReplaceValue, {"x"})': {"x": "?a.c a.p a.x"},
    'Table.AddColumn(A, "x", each Json.Document(Web.Contents("u", [Query = [q = [k]]]))[v])': {"x": "?a.k file:u.v"},
    # Foreign keys.
    'Table.ExpandTableColumn(A, "hr.staff", {"n"}, {"x"})': {"x": "hr.staff.n", "y": "a.y"},
    'Table.ExpandRecordColumn(Table.RenameColumns(A, {"c(c_id)", "z"}), "z", {"x"})': {"x": "c.x"},
    'Table.ExpandRecordColumn(Table.ExpandRecordColumn(A, "c", {"d"}), "d", {"x"})': {"x": "d.x"},
    'Table.AggregateTableColumn(A, "c", {{"n", List.Sum, "x"}})': {"x": "c.n"},
    'Table.AddColumn(A, "x", each [c][n])': {"x": "c.n"},
    'Table.ExpandRecordColumn(Table.TransformColumns(A, {"j", Json.Document}), "j", {"x"})': {"x": "a.j"},
    # Computed names.
    f"Table.TransformColumnNames({XY}, each Text.Proper(Text.AfterDelimiter(_, \"_\")))": {"X": "a.a_x", "Y": "a.a_y"},
    "Table.TransformColumnNames(A, Text.Upper)": {"x": "a.x"},
    f'Table.PrefixColumns({XY}, "p")': {"p.a_x": "a.a_x"},
    f'let t = {XY} in Table.RenameColumns(t, List.Zip({{Table.ColumnNames(t), {{"x", "y"}}}}))': {"y": "a.a_y"},
    f'let t = Table.ReorderColumns({XY}, {{"a_y", "a_x"}}) in Table.RenameColumns(t, {{Table.ColumnNames(t){{0}}, "x"}})': {"x": "a.a_y"},
    'let m = [p = "x"] in Table.RenameColumns(A, List.Zip({Record.FieldNames(m), Record.FieldValues(m)}))': {"x": "a.p"},
    'Table.RenameColumns(A, Table.ToRows(#table({"old", "new"}, {{"p", "x"}})))': {"x": "a.p"},
    'let m = #table({"o", "n"}, {{"p", "x"}}) in Table.RenameColumns(A, List.Zip({m[o], m[n]}))': {"x": "a.p"},
    'Table.RenameColumns(A, List.Transform(List.Select({"t_x", "y"}, each Text.StartsWith(_, "t_")), each {_, Text.Range(_, 2)}))': {"x": "a.t_x"},
    'Table.Unpivot(A, List.Transform({1..2}, each "m" & Number.ToText(_, "00")), "k", "x")': {"x": "a.m01 a.m02"},
    'Table.CombineColumns(A, {"p".."q", "z"}, Text.Combine, "x")': {"x": "a.p a.q a.z"},
    'Table.TransformColumnNames(Sql.Database("s.example", "db", [Query = "select p as t_x from dbo.a"]), each Text.End(_, 1))': {"x": "a.p"},
    "Table.TransformColumns(A, List.Transform(Table.ColumnNames(A), each {_, Text.Trim}))": {"x": "a.x"},
    'let f = (n) => if n = 0 then {} else @f(n - 1) & {Db{[Schema="dbo", Item="t" & Text.From(n)]}[Data]} in Table.Combine(f(2))': {"x": "t1.x t2.x"},
    # Tables of lists and records.
    'Table.FromList(List.Sort(A[p]), Splitter.SplitByNothing(), type table [x = text])': {"x": "a.p"},
    'Table.FromList(List.Union({A[p], B[q]}), Splitter.SplitByNothing())': {"Column1": "a.p b.q"},
    'Table.FromColumns({A[p], B[q]}, {"x", "y"})': {"x": "a.p", "y": "b.q"},
    '#table({"x", "y"}, {{List.Max(A[p]), 1}})': {"x": "a.p", "y": ""},
    "Table.FromRecords({[x = List.Sum(A[p])], [x = B{0}[q]]})": {"x": "a.p b.q"},
    "Table.FromRecords(Table.TransformRows(A, each [x = [p]]))": {"x": "a.p"},
    "Table.FromRecords(List.Transform(Table.ToRecords(A), each [x = [p], y = [q]]))": {"x": "a.p"},
    'Table.ExpandRecordColumn(Table.Group(A, "k", {"r", each [x = List.Sum([p]), y = List.Sum([q])]}), "r", {"x"})': {"x": "a.p"},
    'Table.ExpandTableColumn(Table.SelectRows(Excel.Workbook(File.Contents("f")), each [Kind] = "Sheet"), "Data", {"x"})': {"x": "file:f.x"},
    f'Table.FromColumns({{{CSV}[p]}}, {{"x"}})': {"x": "file:f.p"},
    # Native queries.
    'Databricks.Query("h", "p", [Catalog = "db"])("select p x from dbo.a")': {"x": "a.p"},
    'let q = Databricks.Query("h", "p") in q("select p x from db.dbo.a")': {"x": "a.p"},
    'Value.NativeQuery(Snowflake.Databases("h", "w"){[Name="db"]}[Data], "select p x from dbo.a", null, [EnableFolding=true])': {"x": "a.p"},
    'OleDb.Query("c", "select p x from db.dbo.a")': {"x": "a.p"},
    'Acme.Query("h", "select p x from db.dbo.a")': {"x": "a.p"},
    'AnalysisServices.Database("h", "m", [Query = "SELECT [p] AS x FROM $SYSTEM.T"])': {"x": "m.$system.t.p"},
    'Expression.Evaluate("A[[x]]", #shared)': {"x": "a.x"},
    'Json.Document(Web.Contents("u", [Headers = [Authorization = "Bearer " & ApiToken]]))': {"x": "file:u.x"},
}  # fmt: skip
GAPS = {
    'Table.AddColumn(A, "x", each Acme.Score([p]))': {"x": "a.p !", "y": "a.y"},
    'Table.AddColumn(A, "x", each Missing([p]))': {"x": "a.p !", "y": "a.y"},
    'Table.AddColumn(A, "x", each [p] * Rate)': {"x": "a.p !", "y": "a.y"},
    'Table.AddColumn(A, "x", each Record.Field(_, [p]))': {"x": "a.p !", "y": "a.y"},
    'Table.AddColumn(A, "x", each Table.FirstValue(B))': {"x": "!", "y": "a.y"},
    'Table.AddColumn(A, "x", each Expression.Evaluate([p]))': {"x": "a.p !", "y": "a.y"},
    'Table.AddColumn(A, "x", if Now > 1 then each [p] else each [q])': {"x": "!", "y": "a.y"},
    'Table.ExpandTableColumn(Table.NestedJoin(A, "k", Table.Transpose(B), "k", "b"), "b", {"x"})': {"x": "!", "y": "a.y"},
    'Table.TransformColumnNames(A, each "p" & _)': {"px": "!"},
    'Table.AddColumn(A, "x", each Table.RowCount(Value.NativeQuery(Db, Text.From(Now))))': {"x": "!", "y": "a.y"},
    "Table.PromoteHeaders(A)": {"x": "!"},
    "Table.InsertRows(A, 0, {[x = B{0}[p]]})": {"x": "a.x b.p !"},
    f'Sql.Database("s.example", "db", [Redirect = "b"]){NAV}': {"x": "a.x !"},
    'Sql.Database("s.example", "db", [Query = "EXEC dbo.p"])': {"x": "!"},
    'Sql.Database("s.example", "db", [Query = Text.From(Now)])': {"x": "!"},
    "let f = (n) => if Now > n then A else @f(n + 1) in f(1)": {"x": "a.x !"},
    "let x = in x": {"x": "!"},
}  # fmt: skip


@pytest.mark.parametrize(("query", "expected"), [*UNDERSTOOD.items(), *GAPS.items()])
def test_feeds(query, expected):
    lineage = load_query(query, expected)
    assert {name: feeds(lineage, "T", name) for name in expected} == expected
    assert "untraced-columns" not in {warning.code for warning in lineage.warnings()}


@pytest.mark.parametrize(
    "query",
    [
        'Sql.Database("s.example", "db", [Query = "select x from dbo.a where k in (" & Text.Combine(B[id], ",") & ")"])',
        'Value.NativeQuery(Db, "select x from dbo.a where k > @k", [k = List.Max(B[id])])',
        'Databricks.Query("h", "p")("select x from db.dbo.a where k = \'" & B{0}[id] & "\'")',
        'Db{[Schema="dbo", Item="a"]}[Data](List.Max(B[id]))',
        "if List.Max(B[id]) > 0 then A else null",
        "Table.FirstN(A, List.Max(B[id]))",
    ],
)
def test_a_query_that_only_picks_rows_is_read(query):
    lineage = load_query(query, "x")
    assert feeds(lineage, "T", "x") == "a.x"
    assert ("model:model.T", "rows") in {(hit.node, hit.effect) for hit in lineage.impact("db.dbo.b.id")}


def test_a_gap_hides_the_uses_of_the_table_that_it_takes_and_no_others():
    lineage = load_query('Table.AddColumn(A, "x", each Table.FirstValue(Table.Buffer(B[[p]])))', "xy")
    assert (lineage.downstream("db.dbo.a.y").complete, lineage.downstream("db.dbo.b.p").complete) == (True, False)


def test_the_param_that_a_gap_names_settles_it(tmp_path):
    query = 'let Sql = Text.From(Now) in Value.NativeQuery(Db, "" & Sql)'
    (warning,) = load_query(query, "x")._graph.warnings
    (path := tmp_path / "model" / "T.tmdl").parent.mkdir()
    path.write_text(model_text(query, "x"))
    settled = lw.load(path.parent, params={warning.setting.key: "select p as x from dbo.a"}, cache=False)
    assert feeds(settled, "T", "x") == "a.p"


def test_harmless_functions_leave_no_gap():
    steps = "A"
    for name in columns.HARMLESS.split():
        steps = f"Table.{name}({steps})"
    lists = {"shape": general.ABOUT_SHAPE, "rows": general.ABOUT_ROWS, "whole": general.WHOLE}
    for name, functions in lists.items():
        calls = ", ".join(f"{function}(B[[p]])" for function in sorted(functions))
        steps = f'Table.AddColumn({steps}, "{name}", each {{{calls}}})'
    lineage = load_query(steps, ["x", *lists])
    assert [feeds(lineage, "T", name) for name in ("x", *lists)] == ["a.x", "", "", "b.p"]


def test_too_many_repeated_tests_are_a_gap():
    steps = (
        f'S{at + 1} = if Table.HasColumns(A, "c{at % 7}") then Table.Skip(S{at}, 1) else S{at}' for at in range(14)
    )
    assert feeds(load_query(f"let S0 = A, {', '.join(steps)} in S14", ["x"]), "T", "x") == "a.x !"
