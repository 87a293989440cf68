"""Spark's connectors to other systems: the table, query or topic that their options name, and the SQL that they run.

They are told by their options, since the format is often a variable and has many spellings.
"""

import json
import re
from contextlib import suppress

from lineage_widget.languages.python.values import Unknown, Value
from lineage_widget.libraries.core.catalog import name_parts
from lineage_widget.libraries.core.connections import Database, is_statement
from lineage_widget.libraries.kusto import kusto_table, run_kql
from lineage_widget.libraries.pyspark.options import Options, is_file_format
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import is_partial, placeholder
from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.plan.operators import Align, Scan


def _mongo(name: str) -> tuple[str, ...]:
    return name, *(f"spark.mongodb.{side}{name}" for side in ("", "read.", "write.", "input.", "output."))


_TABLE = ("dbtable", "table", "kustotable", "spark.cosmos.container", "es.resource", *_mongo("collection"))
_DATABASE = (
    "databasename",
    "sfdatabase",
    "keyspace",
    "kustodatabase",
    "spark.cosmos.database",
    "project",
    *_mongo("database"),
)
_SCHEMA = ("sfschema", "dataset", "search_path")
_MONGO_URI = (*_mongo("uri"), *_mongo("connection.uri"))
_TOPICS = ("subscribe", "topic", "subscribepattern", "topics", "streamname", "topicid")
_BEFORE = ("sessioninitstatement", "preactions")
_UNDERSTOOD = frozenset(
    {*_TABLE, *_DATABASE, *_SCHEMA, *_MONGO_URI, *_TOPICS, *_BEFORE}
    | {"assign", "column_mapping", "columnmap", "filter", "kustoquery", "path", "postactions", "preparequery", "query"}
)
_DATABASES = re.compile(
    "jdbc|snowflake|redshift|sqldw|sqlserver|postgresql|mysql|mariadb|oracle|teradata|bigquery|kusto|cosmos|mongo|cassandra"
)
#: They take a table's name, or a query, where others take a path.
_NAMED_BY_PATH = re.compile(r"bigquery|(?:.*\.)?(?:es|elasticsearch|opensearch)(?:\..*)?")
_COLLECTION_IN_URI = re.compile(r"://[^/]*/([^.?]+)(?:\.([^?]+))?")
_MAPPED = re.compile(r"""("[^"]*"|[^\s,()]+)\s*->\s*("[^"]*"|[^\s,()]+)""")


class Connector:
    def __init__(self, given: Options, path: Value = None) -> None:
        self.given = given
        self.session = given.session
        self.kind = given.format
        is_table = path is not None and _NAMED_BY_PATH.fullmatch(self.kind)
        self.table = self.session.texts.of(path) if is_table else given.option(*_TABLE)
        in_uri = _COLLECTION_IN_URI.search(given.option(*_MONGO_URI))
        self.table = self.table or (in_uri and in_uri[2]) or ""
        name = given.option(*_DATABASE) or (in_uri[1] if in_uri else "")
        self.database = Database(
            self.session, f"{self.kind} {given.option('url')}", name, schema=given.option(*_SCHEMA)
        )
        #: False where the rows lie in files.
        self.applies = bool(is_table) or (
            path is None and bool(self.table or self._query or self._topics() or _DATABASES.search(self.kind))
        )

    @property
    def _query(self) -> str:
        return self.given.option("query", "kustoquery")

    @property
    def is_unknown(self) -> bool:
        """Whether the format is another system's, of which no option that we know names a table."""
        return not (self.applies or is_file_format(self.kind) or is_partial(self.kind))

    def with_doubts(self, rows: Relation) -> Relation:
        is_outside = self.applies or not (is_file_format(self.kind) or is_partial(self.kind))
        for why, subject in self.given.doubts(_UNDERSTOOD, is_outside=is_outside):
            rows = rows.doubted(why, subject)
        return rows

    def read(self) -> Relation:
        session, before = self.session, self._statements(*_BEFORE)
        if "kusto" in self.kind or self.given.option("kustoquery"):
            return Relation.of(session, run_kql(session, self.database.name, self._query or self.table))
        if query := self._select():
            rows = Relation.of(session, self.database.run(";\n".join([*before, query])))
        else:
            self._run(before)
            first, *others = (session.frame(session.steps.read(name)) for name in self._names())
            rows = Relation.of(session, (first.union(*others, by_name=True) if others else first).op)
        self._run(self._statements("postactions"))
        return rows.where(self.given.options.get("filter"))

    def target(self) -> Name:
        return self._names()[0]

    def before_write(self, rows: Relation, *, appends: bool) -> Relation:
        """Run what comes first, and give the rows under the names of the columns that they fill."""
        session, given = self.session, self.given
        self._run(self._statements(*_BEFORE))
        if mapping := given.option("columnmap"):
            if is_partial(mapping) or not (pairs := _MAPPED.findall(mapping)):
                return rows.unknown("The option 'columnmap' is known only when the code runs", "option columnmap")
            named = ((name_parts(old)[-1], name_parts(new)[-1]) for old, new in pairs)
            return rows.select(*(Item(new, Expr(old, (Ref((old,)),), session.steps.here())) for old, new in named))
        is_by_name = given.option("column_mapping", "include_column_list").lower() in ("name", "true")
        if appends and not is_by_name and re.search("snowflake|redshift", self.kind):
            shape = session.builder.add(Scan(self.target(), is_read=False))
            return rows.then(rows.frame.then(Align(rows.op, shape, at=session.steps.at())))
        return rows

    def after_write(self) -> None:
        self._run(self._statements("postactions"))

    def _statements(self, *options: str) -> list[str]:
        """Redshift's connector puts the table's name for `%s`."""
        texts = filter(None, map(self.given.option, options))
        return [text.replace("%s", self.table) if "redshift" in self.kind else text for text in texts]

    def _run(self, statements: list[str]) -> None:
        for text in statements:
            self.database.run(text)

    def _select(self) -> str:
        """The SQL that gives the rows, unless they are a table's."""
        query, table, prefix = self._query, self.table.strip(), self.given.option("preparequery").strip()
        if not query and is_statement(table) and not table.startswith("("):
            query = table
        elif not query and (prefix or self._is_prepared(table) or table.startswith("(") or " JOIN " in table.upper()):
            query = f"SELECT * FROM {table}"
        if not prefix:
            return query
        if prefix[:4].upper() == "WITH":
            return f"{prefix}\nSELECT * FROM ({query}) AS prepared"
        return f"{prefix[1:-1] if prefix[0] + prefix[-1] == '()' else prefix};\n{query}"

    def _is_prepared(self, table: str) -> bool:
        """Whether the session's first statements may make it as a temporary table."""
        return table.lower() in re.findall(r"[\w#]+", self.given.option(*_BEFORE).lower())

    def _names(self) -> list[Name]:
        if topics := None if self.table else self._topics():
            return list(map(self.session.catalog.file, topics))
        if self.given.option("kustotable"):
            return [kusto_table(self.session, self.database.name, self.table)]
        table = self.table.replace(":", ".") if "bigquery" in self.kind else self.table
        return [self.database.table(table or Unknown("dbtable"))]

    def _topics(self) -> list[str]:
        given, kind = self.given, self.kind
        topics = [topic.strip() for topic in given.option(*_TOPICS).split(",") if topic.strip()]
        with suppress(ValueError, TypeError, RecursionError):
            topics = topics or [*map(str, json.loads(given.option("assign")))]
        if topics or kind in ("kafka", "kinesis", "pulsar", "pubsub"):
            return [f"{kind or 'kafka'}://{topic}" for topic in topics or [placeholder("topic")]]
        if "eventhubs" in kind:
            hub = re.search(r"EntityPath=([^;]+)", given.option("eventhubs.connectionstring"), re.IGNORECASE)
            name = given.option("eventhubs.name", "eventhubs.eventhubname") or (hub and hub[1])
            return [f"eventhubs://{name or placeholder('event_hub')}"]
        return []


def name_at(given: Options, path: Value) -> Name:
    """Iceberg takes a table's name for a path."""
    is_table = given.format == "iceberg" and isinstance(path, str) and "/" not in path
    return given.session.catalog.table(path) if is_table else given.session.catalog.file(path)
