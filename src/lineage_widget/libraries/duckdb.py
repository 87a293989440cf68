"""DuckDB, whose SQL may name any variable that holds a frame. Each method of a relation is a query too."""

from functools import cached_property

from msgspec.structs import replace

from lineage_widget.languages.python.contents import known_texts, leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Model, Unknown, Value
from lineage_widget.libraries.core.connections import Database
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.queries import FrameQueries
from lineage_widget.libraries.core.frames.values import sheet_of
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.core.stars import column_names
from lineage_widget.libraries.core.tables import READS, Table, TableLibrary
from lineage_widget.libraries.outside_calls import Callee, report_call

#: For each method that hands rows to another library, the qualified name of that one's constructor.
CONVERSIONS = {
    **dict.fromkeys(words("df to_df fetchdf fetch_df fetch_df_chunk fetchnumpy"), "pandas.DataFrame"),
    **dict.fromkeys(
        words("arrow fetch_arrow_table to_arrow_table to_arrow_reader fetch_record_batch fetch_arrow_reader"),
        "pyarrow.table",
    ),
    "pl": "polars.DataFrame",
}
#: `{0}` is the relation, and `{1}` the texts that the method is given.
QUERIES = {
    **dict.fromkeys(("project", "select"), "SELECT {1} FROM {0}"),
    **dict.fromkeys(("order", "sort"), "SELECT * FROM {0} ORDER BY {1}"),
    "filter": "SELECT * FROM {0} WHERE {1}",
    "distinct": "SELECT DISTINCT * FROM {0}",
    "unique": "SELECT DISTINCT {1} FROM {0}",
}
#: `{1}` is another relation.
COMBINATIONS = {
    "union": "SELECT * FROM {0} UNION ALL SELECT * FROM {1}",
    "intersect": "SELECT * FROM {0} INTERSECT SELECT * FROM {1}",
    "except_": "SELECT * FROM {0} EXCEPT SELECT * FROM {1}",
    "cross": "SELECT * FROM {0} CROSS JOIN {1}",
    "join": "SELECT * FROM {0} {how} JOIN {1} {on}",
}
AGGREGATES = words("sum min max avg mean median count first last std stddev var variance product any_value list mode")
#: They set a connection up or end its work.
HOUSEKEEPING = words("connect cursor duplicate close begin commit rollback checkpoint install_extension load_extension")


class Relation(Table):
    queries: FrameQueries
    #: What its methods' SQL calls it.
    alias: str = "_rows"
    #: The relations that a join has put together, which later methods may still name.
    sides: "tuple[str, dict[str, Value]] | None" = None

    def then_op(self, op: int | None) -> "Relation":
        return Relation(self.session, self.session.frame(op), self.queries, self.alias)

    def unknown(self, step: str, *values: Value) -> "Relation":
        return self.then_op(Table(self.session, self.frame).unknown(step, *values).frame.op)

    def attribute(self, name: str) -> Value:
        if name == "columns":
            return [*column_names(self.session, self.frame.op)]
        return Unknown(name) if name in ("shape", "types", "dtypes", "description", "alias") else self.item(name)

    def item(self, key: Value) -> Value:
        return self.method("project", Call([key]))

    def _query(self, template: str, *texts: str) -> "Relation":
        source, frames = self.sides or (self.alias, {self.alias: self})
        return self.then_op(self.queries.run(template.format(source, *texts), frames))

    def method(self, name: str, call: Call) -> Value:
        session, texts = self.session, [self.session.texts.of(value) for value in leaves(call.values())]
        are_texts = all(isinstance(value, str) for value in leaves(call.values()))
        if name in CONVERSIONS:
            return session.call_library(CONVERSIONS[name], self)
        if name == "show":
            session.steps.show(self.frame.op)
        if name in ("limit", "execute", "show", "explain"):
            return self
        if name == "set_alias" and known_texts(call.first):
            return replace(self, alias=texts[0], sides=None)
        if name in QUERIES and are_texts and "groups" not in call.kwargs:
            return self._query(QUERIES[name], ", ".join(texts))
        if (name == "aggregate" or name in AGGREGATES) and are_texts and texts:
            return self._aggregate(name, call)
        if name in COMBINATIONS and isinstance(call.first, Table):
            return self._combine(name, call.first, call)
        if name == "query":
            return self.then_op(self.queries.run(texts[-1], {texts[0]: self})) if texts else self
        if name in ("create_view", "to_view"):
            self.queries.register(session.texts.of(call.first), self)
            return self
        if name in ("create", "to_table", "insert_into"):
            statement = "INSERT INTO {1}" if name == "insert_into" else "CREATE TABLE {1} AS"
            self._query(statement + " SELECT * FROM {0}", session.texts.of(call.first))
            return None
        return super().method("fetchall" if name == "fetchmany" else name, call)

    def _aggregate(self, name: str, call: Call) -> "Relation":
        text = self.session.texts.of
        if "window_spec" in call.kwargs or call.args[2:]:
            return self.unknown(name, *call.values())
        keys, items = text(call.get(1, "group_expr", "groups") or "ALL"), text(call.first)
        if name != "aggregate":
            calls = [f"{name}({column})" for column in items.split(",")]
            items = ", ".join([*filter(None, [text(call.kwargs.get("projected_columns") or "")]), *calls])
        return self._query("SELECT {1} FROM {0} GROUP BY {2}", items, keys)

    def _combine(self, name: str, other: Table, call: Call) -> "Relation":
        source, frames = self.sides if self.sides and name in ("join", "cross") else (self.alias, {self.alias: self})
        label = other.alias if isinstance(other, Relation) else self.alias
        label, condition = f"_other{len(frames)}" if label in frames else label, call.get(1, "condition")
        text, frames = self.session.texts.of(condition), {**frames, label: other}
        if name == "join" and not isinstance(condition, str):
            return self.unknown(name, other)
        are_names = all(part.strip().strip('"').isidentifier() for part in text.split(","))
        how = self.session.texts.of(call.get(2, "how", default="inner")).replace("outer", "full")
        query = COMBINATIONS[name].format(source, label, how=how, on=f"USING ({text})" if are_names else f"ON {text}")
        result = self.then_op(self.queries.run(query, frames))
        return replace(result, sides=(query.removeprefix("SELECT * FROM "), frames)) if "JOIN" in query else result


class Connection(Database, kw_only=True):
    """All connections of a run count as one, which the module's own functions use too."""

    queries: FrameQueries

    def relation(self, op: int | None) -> Relation:
        return Relation(self.session, self.session.frame(op), self.queries)

    def method(self, name: str, call: Call) -> Value:
        session, first = self.session, call.first
        if name in ("sql", "query", "execute", "from_query"):
            self.result = self.run(session.texts.of(call.get(0, "query")))
            if self.result is None:
                return self
            rows = self.relation(self.result)
            return rows.method("set_alias", Call([call.kwargs["alias"]])) if "alias" in call.kwargs else rows
        if name in ("table", "view"):
            label = session.texts.of(first)
            rows = self.relation(self.run(f"SELECT * FROM {label}"))
            return replace(rows, alias=label) if label.isidentifier() else rows
        if READS.fullmatch(name) or name in ("from_parquet", "from_csv_auto"):
            found = TableLibrary(session).read_files(call.get(0, "path_or_buffer", "file_glob", "file_globs", "name"))
            return self.relation(found.frame.op) if found else NOT_MODELLED
        if isinstance(first, Model) and first.ops and name not in HOUSEKEEPING:  # As `duckdb.filter(frame, "a > 1")`.
            rows = self.relation(sheet_of(session, first).frame().op)
            is_taken = name in ("from_df", "from_arrow", "df", "arrow")
            return rows if is_taken else rows.method(name.removesuffix("_df"), call.without_first())
        if name.startswith("fetch") or name in CONVERSIONS:
            return Unknown(name) if self.result is None else self.relation(self.result).method(name, call)
        if name == "register":
            self.queries.register(session.texts.of(call.get(0, "view_name")), call.get(1, "python_object"))
        elif name == "unregister":
            self.queries.views.pop(session.texts.of(first).lower(), None)
        elif name == "append":
            order = "BY NAME" if call.kwargs.get("by_name") else ""
            text = f"INSERT INTO {session.texts.of(first)} {order} SELECT * FROM _rows"
            self.queries.run(text, {"_rows": call.get(1, "df")})
        elif name not in HOUSEKEEPING:
            report_call(session, Callee("duckdb", name), call)
        return self

    def run(self, text: str) -> int | None:
        return self.queries.run(text)

    def read(self, text: str, schema: Value = None) -> int | None:
        return self.run(text)


class DuckDB(LibraryModel):
    @cached_property
    def connection(self) -> Connection:
        return Connection(self.session, queries=FrameQueries(self.session, "duckdb"))

    def call(self, path: str, name: str, call: Call) -> Value:
        is_own = path == f"duckdb.{name}" and not name.endswith("Expression")
        return self.connection.method(name, call) if is_own else NOT_MODELLED
