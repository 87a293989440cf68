"""Database drivers of the DB-API, SQLAlchemy, and clients that look like them."""

import re

from msgspec.structs import replace

from lineage_widget.languages.python.provenance import PLACEHOLDER
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.connections import Database, is_statement
from lineage_widget.libraries.core.pasted import CALL
from lineage_widget.libraries.core.session import LibraryModel, Session
from lineage_widget.libraries.core.tables import Table
from lineage_widget.libraries.data_signs import is_query, names_data
from lineage_widget.libraries.external_sql import warn_unknown_sql
from lineage_widget.libraries.harmless import is_harmless
from lineage_widget.libraries.outside_calls import Callee, mentioned, report_call
from lineage_widget.model.gaps import Unread

_CONNECTS = re.compile(r".*\.(?:connect|create_engine|connect_to_artifact)|google\.cloud\.bigquery\.Client")
#: The table that a statement's parameters go into.
_FILLED = re.compile(
    r"(?:\s|--[^\n]*\n)*(?:insert|merge)\s+(?:(?:or\s+\w+|ignore|into|overwrite|table)\s+)*((?:\[[^]]*]|[^\s(\[])+)",
    re.IGNORECASE,
)
#: A statement that may move data, after others that only prepare for it.
_SCRIPT = re.compile(
    r"(?:^|;|\*/|\bbegin\b)\s*(?:select|with|insert|create|merge|update|delete|copy|call|exec|execute|load|unload|replace"
    r"|alter|bulk|export)\s",
    re.IGNORECASE | re.MULTILINE,
)
_ODBC_CALL = re.compile(r"\s*\{\s*call\s(.*)\}\s*", re.IGNORECASE | re.DOTALL)
#: A parameter's marker, in each style of the DB-API. Texts are matched only to be passed over.
_MARKER = re.compile(r"'[^']*'|\?|%[sd]|%\((\w+)\)s|(?<![:\w]):(\w+)")
#: By a word in the name of a method such as `fetch_pandas_all`, the kind of table that it gives.
_RESULTS = {"polars": "polars.DataFrame", "arrow": "pyarrow.table"}
_RESULTS |= dict.fromkeys(("pandas", "dataframe", "df"), "pandas.DataFrame")


class Connection(Database):
    """A connection, engine or cursor."""

    #: The texts that were given to the methods which led to it.
    mentions: tuple[str, ...] = ()

    def attribute(self, name: str) -> Value:
        return Unknown(name) if name in ("description", "rowcount") else self

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        is_fetch = name.startswith(("fetch", "get_")) and is_statement(call.first)
        if name.startswith(("exec", "query", "sql")) or name in ("run", "get_records", "get_pandas_df") or is_fetch:
            self._execute(call)
            return self.method(f"fetch_{name}", Call()) if name.startswith(("fetch", "get_")) else self
        if name == "callproc":
            values = session.operations.items(call.get(1, "parameters", "args", default=())) or []
            text = f"CALL {session.texts.of(call.first)}({', '.join(map(self._literal, values))})"
            self.result = self.send(text)
        elif name.startswith(("fetch", "to_")) or name in ("all", "scalar", "first"):
            if self.result is None:
                return Unknown(name)
            if name in ("fetchall", "fetchone", "all", "first") and (known := session.control.rows(self.result)):
                return known if "all" in name else known.first()
            rows = Table.of(session, self.result)
            return next((session.call_library(kind, rows) for word, kind in _RESULTS.items() if word in name), rows)
        elif not is_harmless("", name):
            report_call(session, Callee(self.library, name, mentions=self.mentions), call)
            if names := mentioned(call):  # As in `client.dataset("sales").table("orders")`.
                return replace(self, mentions=(*self.mentions[-4:], *names))
        return self

    def _execute(self, call: Call) -> None:
        session, sent = self.session, call.get(0, "sql", "query", "statement", "operation")
        text = ";\n".join(map(session.texts.of, sent if isinstance(sent, list) else [sent]))
        given = [call.args[1:], call.kwargs.get("params"), call.kwargs.get("parameters")]
        text = f"CALL {escaped[1]}" if (escaped := _ODBC_CALL.fullmatch(text)) else text
        if CALL.match(text) and (whole := self._with_arguments(text, [*call.args[1:], *filter(None, given[1:])])):
            text = whole
        elif (filled := _FILLED.match(text)) and (op := session.collected.rows(given)) is not None:
            session.steps.write("insert", op, self.table(filled[1]))
        elif not is_query(text) and (rows := session.texts.ops_behind(given)):
            unread = Unread.of(" ".join(mentioned(Call([sent]))))
            session.steps.escape(rows, "Rows are the parameters of a statement", "execute", unread=unread)
        self.result = self.send(text)
        if (targets := _destination(session, call.kwargs.get("job_config"))) and self.result is not None:
            why, unread = f"A query's job of {self.library} has a destination", Unread.of(" ".join(targets))
            session.steps.escape([self.result], why, self.library, unread=unread)

    def _literal(self, value: Value) -> str:
        return "'" + self.session.texts.of(value).replace("'", "''") + "'"

    def _with_arguments(self, text: str, given: list[Value]) -> str | None:
        """The call with each marker replaced by its value. None where one has no value."""
        values = given[0] if len(given) == 1 and isinstance(given[0], list | tuple | dict) else given
        by_key: dict[Value, Value] = values if isinstance(values, dict) else dict(enumerate(values))
        marks = [found for found in _MARKER.finditer(text) if found[0][0] != "'"]
        keys = [(found[1] or found[2]) if isinstance(values, dict) else at for at, found in enumerate(marks)]
        if len(keys) != len(by_key) or not by_key.keys() >= {*keys}:
            return None
        literals = iter(self._literal(by_key[key]) for key in keys)
        return _MARKER.sub(lambda found: found[0] if found[0][0] == "'" else next(literals), text)

    def text(self) -> str | None:
        return ".".join(self.mentions) or None

    @property
    def library(self) -> str:
        return re.split(r"[.;]", self.address.removeprefix("google.cloud."))[0]

    def send(self, text: str) -> int | None:
        """The rows that a text gives, whatever it holds."""
        if is_statement(text) or _SCRIPT.search(text):
            return self.run(text)
        if PLACEHOLDER.match(text.strip()):
            warn_unknown_sql(self.session, "a database")
        return None


def _destination(session: Session, config: Value) -> tuple[str, ...]:
    """The tables that the settings of a query's job name."""
    texts = (*config.mentions, *session.assigned.get(config, ())) if isinstance(config, Unknown) else ()
    return tuple(filter(names_data, texts))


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
