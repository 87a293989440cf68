"""KQL from a notebook: the clients of `azure.kusto`, and the queries of Spark's connector."""

from lineage_widget.languages.kql.definitions import mapped_columns
from lineage_widget.languages.kql.names import Scope
from lineage_widget.languages.kql.script import KqlScript
from lineage_widget.languages.kql.tokens import Source
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject, Session
from lineage_widget.libraries.core.tables import Table, Tabular
from lineage_widget.libraries.external_sql import warn_unknown_sql
from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import PartialText, is_partial
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Align, Scan
from lineage_widget.platforms.fabric.kql_databases import KqlDatabases


def _databases(session: Session) -> KqlDatabases:
    def use(name: Name, at: object) -> Name:
        """The notebook's catalog warns of the unknown parts of a name."""
        if name.id.startswith("file:"):
            return session.catalog.file(name.id.removeprefix("file:"))
        return session.catalog.outside_table(name.id) if is_partial(name.id) else name

    return KqlDatabases(session.host.project.file, use)


def kusto_table(session: Session, database: str, table: str) -> Name:
    return _databases(session).table(database, table, session.steps.at())


def run_kql(session: Session, database: str, text: str) -> int | None:
    """Read a command or a query, and give the rows of a query."""
    steps = session.steps
    session.limits.spend(20 + len(text) // 50)
    if PartialText(text).only_name is not None:
        warn_unknown_sql(session, "a KQL database")
        return None
    script = KqlScript(session.builder, Scope(_databases(session), database), steps.notebook, session.setup.masks)
    for rows, at in script.run(Source(text, steps.at(), is_flat=True), is_one_query=True)[:1]:
        if steps.is_own:
            steps.reads[rows.op] = at
        return rows.op
    return None


class _Destination(LibraryObject):
    """`IngestionProperties`."""

    database: str
    table: str
    mapping: str
    #: CSV has no names, so its columns go by their position.
    is_csv: bool = False


class _Result(Tabular):
    """A response, its `primary_results`, or one table of them."""

    op: int

    def as_frame(self) -> Frame:
        return self.session.frame(self.op)

    def attribute(self, name: str) -> Value:
        return self if name in ("primary_results", "tables") else Unknown(name, ops=self.ops)

    def item(self, key: Value) -> Value:
        return self


class _Client(LibraryObject):
    def method(self, name: str, call: Call) -> Value:
        session, text = self.session, self.session.texts.of
        if name.startswith("execute"):
            op = run_kql(session, text(call.get(0, "database") or ""), text(call.get(1, "query", "command")))
            return Unknown(name) if op is None else _Result(session, op)
        if name.startswith("ingest_from_"):
            self._ingest(name, call.get(0, "df", "file_descriptor", "stream_descriptor", "blob_descriptor"), call)
        return self if name == "__enter__" else Unknown(name)

    def _ingest(self, method: str, data: Value, call: Call) -> None:
        session, into = self.session, call.get(1, "ingestion_properties")
        if not isinstance(into, _Destination):
            into = _Destination(session, "", session.texts.of(Unknown("table")), "")
        if isinstance(data, Tabular):
            rows = data.as_frame()
        elif isinstance(data, str):
            rows = session.frame(session.read_file(data))
        else:
            rows = session.frame(
                session.steps.gap(session.texts.ops_behind([data]), f"Rows are given to {method}", method)
            )
        mapping = _databases(session).mapping(into.database, into.table, into.mapping)
        target = kusto_table(session, into.database, into.table)
        if items := mapped_columns(mapping, session.steps.at()):
            rows = rows.select(*items)
        elif into.is_csv:
            rows = rows.then(Align(rows.op, session.builder.add(Scan(target, is_read=False)), at=session.steps.at()))
        session.steps.write("insert", rows.op, target)


class Kusto(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        if name.endswith("Client"):
            return _Client(session)
        if name == "IngestionProperties":
            given = call.get(0, "database"), call.get(1, "table"), call.kwargs.get("ingestion_mapping_reference")
            database, table, mapping = (session.texts.of(own or "") for own in given)
            format = call.get(2, "data_format")
            return _Destination(
                session, database, table, mapping, isinstance(format, Unknown) and format.path.endswith(".CSV")
            )
        if name == "dataframe_from_result_table" and isinstance(result := call.get(0, "table"), _Result):
            return session.call_library("pandas.DataFrame", Table.of(session, result.op))
        return (
            Unknown(name)
            if "KustoConnectionStringBuilder" in path or name == "ClientRequestProperties"
            else NOT_MODELLED
        )
