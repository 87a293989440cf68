"""`eventstream.json`: a `job` with a step for each destination, which the sources feed through the operators."""

from graphlib import CycleError, TopologicalSorter

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.languages.kql.definitions import mapped_columns
from lineage_widget.libraries.data_factory.settings import texts_in
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.gaps import Unread
from lineage_widget.model.names import Name, table_id
from lineage_widget.model.records import STAR
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Expr, Item, Ref, copies
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Alias, Align, Scan
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Declaration, Unit, Write
from lineage_widget.platforms.fabric.onelake import table_in, workspace_of
from lineage_widget.readers.realtime.scripts import item_label
from lineage_widget.readers.realtime.stream_operators import OPERATORS, Node, sql_outputs

_PARTS = ("sources", "streams", "operators", "destinations")


def read_eventstream(file: InputFile) -> Unit | None:
    document = parse_object(file.text)
    return _Eventstream(file).read(document) if any(part in document for part in _PARTS) else None


def _inputs(entry: Object) -> list[str]:
    return [own.text("name") for own in entry.parts("inputNodes")]


class _Eventstream:
    def __init__(self, file: InputFile) -> None:
        self.file, self.unit, self.label = file, DefinitionBuilder(file), item_label(file)
        self.job = Name(f"job:{self.label}", exact=True)
        #: By node. A SQL operator has other rows for each node that follows it.
        self.rows: dict[str | tuple[str, str], Frame] = {}
        #: By node, the inputs of the joins whose columns it still has side by side.
        self.joined: dict[str, dict[str, Frame]] = {}

    def read(self, document: Object) -> Unit:
        job = Declaration(self.job, "job", self.label, properties={"type": "Eventstream"}, at=SourceSpan(1), local=True)
        self.unit.declarations.append(job)
        for source in document.parts("sources"):
            self.rows[source.text("name")] = self._source(source)
        nodes = {entry.text("name"): entry for part in _PARTS[1:3] for entry in document.parts(part)}
        try:
            order = list(TopologicalSorter({name: _inputs(entry) for name, entry in nodes.items()}).static_order())
        except CycleError as error:
            raise Unreadable(
                "invalid-json", "The eventstream's nodes feed each other, so it was skipped.", 1
            ) from error
        for name in (name for name in order if name in nodes):
            self.rows[name] = self._operator(nodes[name])
        for destination in document.parts("destinations"):
            self._destination(destination)
        return self.unit.build("eventstream", platform="fabric")

    def _scan(self, name: Name, entry: Object) -> Frame:
        return self.unit.frame(Scan(self.unit.use_name(name, entry.span())))

    def _endpoint(self, entry: Object) -> Name:
        """An export names a hub only by its connection's GUID, so it goes by the name that the eventstream gives it."""
        topic = entry.part("properties").text("topic")
        return Name(
            f"file:kafka://{topic}" if topic else f"file:eventstream://{self.label}/{entry.text('name')}", exact=True
        )

    def _source(self, source: Object) -> Frame:
        settings = source.part("properties")
        names = [own for own in map(table_id, settings.text("tableName").split(",")) if own]
        if not source.text("type").endswith("CDC") or not names:
            return self._scan(self._endpoint(source), source)
        # A change event has the row as it was and as it is.
        row = Expr("payload", (Ref((STAR,), "derived"),), source.span())
        whole = Expr(row.text, row.refs, row.at, fields=(Item(STAR, Expr(STAR, (Ref((STAR,)),), row.at)),))
        payload = Expr(row.text, row.refs, row.at, fields=(Item("before", whole), Item("after", whole)))
        first, *others = (self._scan(Name(name, exact=True), source) for name in names)
        rows = first.union(*others, by_name=True) if others else first
        return rows.select(Item("schema", Expr("schema", at=row.at)), Item("payload", payload))

    def _given(self, entry: Object) -> dict[str, Frame]:
        own = entry.text("name").lower()
        given = {name: rows for name in _inputs(entry) if (rows := self.rows.get((name, own)) or self.rows.get(name))}
        message = f"Nothing in the eventstream feeds {entry.text('name')!r}."
        return given or {"": self.unit.gap("missing-item", message, entry.span(), entry.text("name"))}

    def _operator(self, entry: Object) -> Frame:
        kind, given = entry.text("type"), self._given(entry)
        sides = {side: rows for name in given for side, rows in self.joined.get(name, {}).items()}
        if kind in ("Join", "Filter") or kind.endswith("Stream"):
            sides = self.joined[entry.text("name")] = sides | given if kind == "Join" else sides
        node = Node(entry, given, sides)
        if kind.endswith("Stream"):
            return OPERATORS["Union"](node) if len(given) > 1 else node.rows
        if kind in OPERATORS:
            return OPERATORS[kind](node)
        if kind == "SQL" and (outputs := list(sql_outputs(entry.part("properties").text("query")))):
            found = {(entry.text("name"), name.lower()): self._select(text, given, entry) for name, text in outputs}
            self.rows.update(found.items())
            return next(iter(found.values()))
        return self._in_doubt(node.rows, "unsupported-activity", f"The operator {kind} is not understood", entry, kind)

    def _select(self, text: str, given: dict[str, Frame], entry: Object) -> Frame:
        plan, first = self.unit.plan, len(self.unit.plan)
        rows = self.unit.read_rows(text, "tsql", lambda name: name, entry.span(), self.job)
        known = {name.lower(): own for name, own in (*self.rows.items(), *given.items()) if isinstance(name, str)}
        for at, op in enumerate(plan[first:], first):
            if isinstance(op, Scan) and op.otherwise is None:
                plan[at] = Alias(known.get(op.table.id, next(iter(given.values()))).op, (op.table.id,))
        return rows

    def _in_doubt(self, rows: Frame, code: str, why: str, entry: Object, subject: str) -> Frame:
        gap = self.unit.gap(code, f"{why}, so the columns may have other inputs.", entry.span(), subject, (rows.op,))
        return rows.select(Star().mapped("copy", Expr("", (Ref((STAR,), op=gap.op),), entry.span())))

    def _destination(self, entry: Object) -> None:
        settings, kind, at = entry.part("properties"), entry.text("type"), entry.span()
        rows, table = OPERATORS["Union"](Node(entry, self._given(entry), {})), settings.text("tableName")
        if kind in ("Eventhouse", "KustoDatabase", "KQLDatabase"):
            databases = self.unit.kql_databases
            database = databases.choose(settings.text("itemId"), settings.text("databaseName"))
            if not table:
                message = f"The destination {entry.text('name')!r} names no table, so what it fills is missing."
                self.unit.warn(
                    "missing-item",
                    message,
                    at,
                    entry.text("name"),
                    unread=Unread.of(texts_in(entry), within=[database]),
                )
                return
            target, mapping = databases.table(database, table, at), settings.text("mappingRuleName")
            if items := mapped_columns(databases.mapping(database, table, mapping), at):
                rows = rows.select(*items)
            elif mapping:
                rows = self._in_doubt(
                    rows, "missing-item", f"No input defines the ingestion mapping {mapping}", entry, mapping
                )
            rows = rows.then(Align(rows.op, self.unit.add(Scan(target, is_read=False)), by_name=True, at=at))
        elif kind == "Lakehouse" and settings.text("deltaTable"):
            store = workspace_of(self.file).store(settings.text("itemId"))
            target = self.unit.use_name(table_in(store, settings.text("schema"), settings.text("deltaTable")), at)
            seen = [
                own.text("name")
                for schema in entry.parts("inputSchemas")
                for own in schema.part("schema").parts("columns")
            ]
            rows = rows.with_columns(copies(dict.fromkeys(filter(None, seen))))
        else:
            target = self.unit.use_name(self._endpoint(entry), at)
        self.unit.add_write(Write("stream", rows.op, target, container=self.job, at=at))
