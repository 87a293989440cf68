"""One copy, of a pipeline or of a copy job: its two ends, and the mapping between their columns."""

import re
from dataclasses import dataclass

from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.sql.templates import COMMENT
from lineage_widget.model.locations import file_id
from lineage_widget.model.names import DottedName, Name
from lineage_widget.model.records import NodeKind, place
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.plan.operators import Opaque, Project, Scan
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Declaration, Link, Write
from lineage_widget.platforms.fabric import items
from lineage_widget.platforms.fabric.embedded import Places
from lineage_widget.platforms.fabric.onelake import location_in
from lineage_widget.readers.fabric.warehouse import procedure_in

#: By a word in the type of a source.
_DIALECTS = {
    "oracle": "oracle", "postgre": "postgres", "mysql": "mysql", "mariadb": "mysql", "snowflake": "snowflake",
    "bigquery": "bigquery", "redshift": "redshift", "databricks": "databricks", "teradata": "teradata",
    "sql": "tsql", "warehouse": "tsql", "lakehouse": "tsql",
}  # fmt: skip
_QUERIES = ("sqlReaderQuery", "oracleReaderQuery", "query")
_TABLES = ("table", "tableName", "objectApiName", "entityName", "collection", "collectionName", "objectName")
_DOTTED = r"(?:\[[^\[\]]*\]|[\w.])+"
_BARE_CALL = re.compile(r"\s*(?:\[[^\]]*\]|\w+)\.[\w\[]|\s*[\w\[\]]+[\s;]*$")
#: Comments and texts are matched only to be passed over.
_EXEC = re.compile(
    rf"{COMMENT}|'[^']*'|\bexec(?:ute)?\s+(?:@\w+\s*=\s*)?(?!as\b|(?:sys\.)?sp_executesql)({_DOTTED})",
    re.I | re.S,
)


@dataclass(frozen=True)
class Side:
    """The source or sink of an activity."""

    #: What the activity says about it: a query, wildcards.
    own: Object
    #: The dataset's `typeProperties`, and the connection's settings.
    dataset: Object
    connection: Object
    #: The connection's GUID, which is all that an export says about an outside system.
    outside: str = ""
    #: The types of all three, in lower case.
    types: str = ""

    @property
    def dialect(self) -> str | None:
        return next((dialect for word, dialect in _DIALECTS.items() if word in self.types), None)


def pipeline_side(own: Object, dataset: Object) -> Side:
    connection = dataset.part("linkedService") or dataset.part("connectionSettings")
    types = f"{own.text('type')} {dataset.text('type')}".lower()
    outside = dataset.part("externalReferences").text("connection")
    return Side(own, dataset.part("typeProperties"), connection, outside, types)


class Copier:
    def __init__(self, places: Places, job: Name) -> None:
        self.places, self.unit, self.job = places, places.unit, job

    def copy(self, source: Side, sink: Side, translator: Object, at: SourceSpan) -> None:
        op = self.rows(source, at)
        op = self.unit.add(Opaque()) if op is None else op
        partial = isinstance(self.unit.plan[op], Opaque)
        added = (one.text("name") for one in source.own.parts("additionalColumns"))
        if constants := tuple(Item(name, Expr("additional column", at=at)) for name in added if name):
            op = self.unit.add(Project(op, (Star().replacing(constants),)))
        if mapped := _mapped(translator, op, at):
            op = self.unit.add(Project(None, mapped))
        if script := sink.own.text("preCopyScript"):
            self.run(script, sink, at)
        if procedure := sink.own.text("sqlWriterStoredProcedureName"):
            self.call(procedure, sink, at)
        target = self.name(sink, at)
        is_whole = not mapped or sink.own.text("tableActionOption").startswith("Overwrite")
        self.unit.writes.append(
            Write("copy", op, target, "all" if is_whole else "some", container=self.job, at=at, partial=partial)
        )

    def rows(self, side: Side, at: SourceSpan) -> int | None:
        """The operator of what a source gives."""
        if query := next(filter(None, map(side.own.text, _QUERIES)), ""):
            return self.run(query, side, at)
        if procedure := side.own.text("sqlReaderStoredProcedureName"):
            self.call(procedure, side, at)
            return None
        return self.unit.add(Scan(self.name(side, at)))

    def run(self, text: str, side: Side, at: SourceSpan) -> int | None:
        def settle(name: Name) -> Name:
            if store := self.store(side):
                return self.places.workspace.settled_tsql(name, store)
            return self._outside(side, name.id.split("."))

        if _BARE_CALL.match(text):  # T-SQL runs a procedure that stands first in a batch.
            text = f"EXEC {text}"
        for procedure in filter(None, _EXEC.findall(text)):
            self.call(procedure, side, at)
        return self.places.query(text, side.dialect, settle, at, self.job)

    def call(self, procedure: str, side: Side, at: SourceSpan) -> None:
        parts, store = list(DottedName.parse(procedure)), self.store(side)
        if parts:
            name = Name(f"procedure:{'.'.join(parts)}", exact=True)
            self.starts(procedure_in(store, parts) if store and store.folder is not None else name, "procedure", at)

    def starts(self, name: Name, kind: NodeKind, at: SourceSpan) -> None:
        """The job runs other code, which may not be among the inputs."""
        if "${" in name.id:
            self.places.noted(name, at)
            return
        self.unit.declarations.append(Declaration(name, kind, declares=False))
        self.unit.links.append(Link(self.job, name, "contains", place(self.unit.file, at.line), at))

    def store(self, side: Side) -> items.Item | None:
        """The Fabric item that a side is connected to."""
        properties = side.connection.part("properties") or side.connection
        kind = items.CONNECTED.get(properties.text("type"))
        if not kind:
            return None
        key, label = properties.part("typeProperties").text("artifactId"), side.connection.text("name")
        label = "" if items.is_guid(label.replace("_", "-")) else label
        found = (self.places.workspace.find(one, *items.STORES) for one in (key, key[-36:], label))
        is_named = label and (items.is_guid(key) or "${" in key or not key)
        return next(filter(None, found), None) or items.Item(kind, label if is_named else key or kind)

    def name(self, side: Side, at: SourceSpan) -> Name:
        dataset, store = side.dataset, self.store(side)
        table = next(filter(None, map(dataset.text, _TABLES)), "")
        if table:
            schema = dataset.text("schema") or dataset.text("dataset")
            parts = [schema, table] if schema else list(DottedName.parse(table)) or [table]
            name = (
                self.places.table(store, "", "".join(parts[-2:-1]), parts[-1]) if store else self._outside(side, parts)
            )
            return self.places.noted(name, at)
        location, wildcards = dataset.part("location"), side.own.part("storeSettings")
        folder = wildcards.text("wildcardFolderPath") or location.text("folderPath")
        pieces = [*map(location.text, ("container", "fileSystem", "bucketName", "relativeUrl")), folder]
        pieces += [wildcards.text("wildcardFileName") or location.text("fileName")]
        pieces += [dataset.text("relativeUrl"), dataset.text("path"), dataset.text("listName")]
        path = "/".join(filter(None, (piece.partition("?")[0].strip("/") for piece in pieces)))
        if store:
            return self.places.noted(location_in(store, f"Files/{path}"), at)
        server = side.connection.part("typeProperties")
        address = (server.text("containerUri") or server.text("url")).partition("?")[0].rstrip("/")
        if location.text("container"):
            address = address.removesuffix("/" + location.text("container"))
        if not address and not path:
            address = f"connection/{side.outside}"
        return self.places.noted(Name(file_id("/".join(filter(None, (address, path)))), exact=True), at)

    def _outside(self, side: Side, parts: list[str]) -> Name:
        """A table of another system is never completed to one in the workspace, where its copy often has its name."""
        database = side.dataset.text("database") or side.connection.part("typeProperties").text("database")
        if len(parts) > 2 or not database:
            return Name(".".join(parts).lower(), exact=True)
        return self.places.table(None, database, "".join(parts[:-1]), parts[-1])


def _mapped(translator: Object, op: int, at: SourceSpan) -> tuple[Item, ...]:
    def column(end: Object) -> str:
        path = re.findall(r"\['([^']*)'\]|\.(\w+)", end.text("path"))
        ordinal = end.text("ordinal")
        return end.text("name") or ("".join(path[0]) if path else ordinal and f"Column{ordinal}")

    pairs = [
        (column(one.part("source")), column(one.part("sink") or one.part("destination")))
        for one in translator.parts("mappings")
    ]
    older = translator.part("columnMappings")
    pairs += [(name, older.text(name)) for name in older]
    return tuple(Item(new, Expr(old, (Ref((old,), op=op),), at)) for old, new in pairs if old and new)
