"""Other systems' databases, as a connection's address shows them."""

import re

from lineage_widget.languages.python.values import Value
from lineage_widget.libraries.core.session import LibraryObject, Session
from lineage_widget.libraries.core.setup import OUTSIDE
from lineage_widget.model.names import Name

_DATABASE_IN_URL = re.compile(
    r"(?:database(?:name)?|initial catalog|dbname)=\{?([\w{}$-]+)|://[^/;]*/([\w{}$-]+)(?:$|[?;])", re.I
)
_DIALECTS = {
    "sqlserver": "tsql", "mssql": "tsql", "odbc": "tsql", "sqldw": "tsql", "postgres": "postgres", "mysql": "mysql",
    "psycopg": "postgres", "oracle": "oracle", "snowflake": "snowflake", "redshift": "redshift", "sqlite": "sqlite",
    "bigquery": "bigquery",
}  # fmt: skip
_STATEMENT = re.compile(r"(?:\s|--[^\n]*\n|\()*(select|with|insert|create|merge|update|delete|copy)\s", re.IGNORECASE)


def is_statement(value: Value) -> bool:
    return isinstance(value, str) and bool(_STATEMENT.match(value))


class Database(LibraryObject):
    #: Whatever is known of the connection: a URL, a connection string, a driver's name.
    address: str = ""
    #: The database's name, where it is stated apart from the address.
    stated_name: str = ""
    #: The rows of the last query that the code has sent through it.
    result: int | None = None
    #: The schema of a table that is named without one.
    schema: str = ""

    @property
    def name(self) -> str:
        found = _DATABASE_IN_URL.search(self.address)
        name = (found[1] or found[2]) if found else ""
        return self.stated_name or ("" if "$" in name else name.rstrip("}"))

    def table(self, name: Value, schema: Value = None) -> Name:
        if schema is None and self.schema and "." not in self.session.texts.of(name):
            schema = self.schema
        if schema is not None:
            name = f"{self.session.texts.of(schema)}.{self.session.texts.of(name)}"
        return self.session.catalog.outside_table(name, self.name)

    def run(self, text: str) -> int | None:
        """Read SQL that this database runs, and give the rows that it returns."""
        dialect = next((dialect for word, dialect in _DIALECTS.items() if word in self.address.lower()), None)
        script = self.session.catalog.new_script(dialect)
        script.context.server, script.context.server_schema = OUTSIDE + self.name.lower(), self.schema.lower()
        return self.session.sql.run(text, script)

    def read(self, text: str, schema: Value = None) -> int | None:
        """The rows of a query, or of the table that the text names."""
        if is_statement(text):
            return self.run(text)
        return None if " " in text.strip() else self.session.steps.read(self.table(text, schema))


def as_database(session: Session, connection: Value) -> Database:
    """Where a library takes a connection, it also takes its address."""
    return connection if isinstance(connection, Database) else Database(session, session.texts.of(connection))
