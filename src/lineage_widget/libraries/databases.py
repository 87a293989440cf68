"""Database drivers of the DB-API, SQLAlchemy, and clients that look like them."""

import re

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.connections import Database, is_statement
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.core.tables import Table

_CONNECTS = re.compile(r".*\.(?:connect|create_engine|connect_to_artifact)|google\.cloud\.bigquery\.Client")
#: The table that a statement's parameters go into.
_FILLED = re.compile(
    r"(?:\s|--[^\n]*\n)*(?:insert|merge)\s+(?:(?:or\s+\w+|ignore|into|overwrite|table)\s+)*((?:\[[^]]*]|[^\s(\[])+)",
    re.IGNORECASE,
)
#: By a word in the name of a method such as `fetch_pandas_all`, the kind of table that it gives.
_RESULTS = {"polars": "polars.DataFrame", "arrow": "pyarrow.table"}
_RESULTS |= dict.fromkeys(("pandas", "dataframe", "df"), "pandas.DataFrame")


class Connection(Database):
    """A connection, engine or cursor."""

    def attribute(self, name: str) -> Value:
        return Unknown(name) if name in ("description", "rowcount") else self

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        if name.startswith(("exec", "query", "sql")):
            text = session.texts.of(call.get(0, "sql", "query", "statement", "operation"))
            given = [call.args[1:], call.kwargs.get("params")]
            if (filled := _FILLED.match(text)) and (op := session.collected.rows(given)) is not None:
                session.steps.write("insert", op, self.table(filled[1]))
            self.result = self.run(text) if is_statement(text) else None
        elif name.startswith(("fetch", "to_")) or name in ("all", "scalar", "first"):
            if self.result is None:
                return Unknown(name)
            rows = Table.of(session, self.result)
            return next((session.call_library(kind, rows) for word, kind in _RESULTS.items() if word in name), rows)
        return self


class Databases(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session, first = self.session, call.get(0, "url")
        if _CONNECTS.fullmatch(path):
            settings = [f"{key}={session.texts.of(value)}" for key, value in call.kwargs.items()]
            return Connection(session, ";".join([path, session.texts.of(first), *settings]))
        if not name.startswith("execute"):
            return first if name == "text" and path.startswith("sqlalchemy") else NOT_MODELLED
        if isinstance(first, Database):  # As in psycopg's `execute_values(cursor, sql, rows)`.
            return first.method("execute", call.without_first())
        # Anything else that executes a statement is a connection.
        is_sent = is_statement(call.get(0, "sql", "statement"))
        return Connection(session, path).method("execute", call) if is_sent else NOT_MODELLED
