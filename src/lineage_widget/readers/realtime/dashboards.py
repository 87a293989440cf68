"""A real-time dashboard, of Fabric or Azure Data Explorer: a `dashboard` with the columns of its tiles."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.languages.kql.names import Binding, Scope
from lineage_widget.languages.kql.script import KqlScript
from lineage_widget.languages.kql.tokens import Source, tokens_of
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.names import Name
from lineage_widget.model.records import STAR
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Alias, Filter, Project
from lineage_widget.plan.reach import tables_under
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Declaration, Unit, Write
from lineage_widget.platforms.fabric.items import item_of

_VARIABLES = ("variableName", "beginVariableName", "endVariableName")


class _Tile(NamedTuple):
    title: str
    rows: Frame
    at: SourceSpan


def read_dashboard(file: InputFile) -> Unit | None:
    document = parse_object(file.text)
    if "tiles" not in document or "dataSources" not in document:
        return None
    unit, item = DefinitionBuilder(file), item_of(file)
    label = item.name if item and item.type == "KQLDashboard" else document.text("title") or file.stem
    name = Name(f"dashboard:{label}", exact=True)
    unit.declarations.append(Declaration(name, "dashboard", label, at=SourceSpan(1), local=True))
    queries = _Queries(file, unit, document)
    tiles = [_Tile(tile.text("title"), *found) for tile in document.parts("tiles") for found in queries.rows(tile)]
    for tile in _apart(tiles):
        _name_the_rest(tile)
        unit.add_write(Write("visual", tile.rows.op, name, at=tile.at))
    for parameter in document.parts("parameters"):
        for rows, at in queries.rows(parameter.part("dataSource")):
            choices = Condition(Expr(parameter.text("variableName"), (Ref((STAR,)),), at), "key")
            unit.add_write(Write("slicer", rows.filter(choices).select().op, name, "none", at=at))
    return unit.build("kql-dashboard", platform="fabric")


class _Queries:
    """A query sees the dashboard's parameters and base queries as if `let` had named them."""

    def __init__(self, file: InputFile, unit: DefinitionBuilder, document: Object) -> None:
        self._unit, self._masks = unit, file.settings.masks
        self._queries = {query.text("id"): query for query in document.parts("queries")}
        self._sources = {source.text("id"): source for source in document.parts("dataSources")}
        self._scope = shared = Scope(unit.kql_databases, "")
        for parameter in document.parts("parameters"):
            shared.names.update((name, Binding((), shared, True)) for name in map(parameter.text, _VARIABLES) if name)
        for base in document.parts("baseQueries"):
            if query := self._queries.get(base.text("queryId")):
                shared.names[base.text("variableName")] = Binding(tokens_of(self._text(query)), self._scope_of(query))

    def _text(self, query: Object) -> Source:
        return Source(query.text("text") or query.text("query"), query.span(), is_flat=True)

    def _scope_of(self, query: Object) -> Scope:
        key = query.part("dataSource").text("dataSourceId") or query.text("dataSourceId")
        source, databases = self._sources.get(key, Object()), self._unit.kql_databases
        return Scope(
            databases, databases.choose(source.text("databaseArtifactId"), source.text("database")), self._scope.names
        )

    def rows(self, holder: Object) -> list[tuple[Frame, SourceSpan]]:
        """Those of a tile or a parameter. Older files have the query in it, and newer ones refer to it."""
        reference = holder.part("queryRef")
        if (base := self._scope.names.get(reference.text("variableName"))) and isinstance(base, Binding):
            return [(KqlScript(self._unit, base.scope).lowering.query(base.tokens, base.scope), holder.span())]
        query = self._queries.get(reference.text("queryId")) or holder.part("query") or holder
        return KqlScript(self._unit, self._scope_of(query), masks=self._masks).run(self._text(query), is_one_query=True)


def _apart(tiles: list[_Tile]) -> Iterator[_Tile]:
    """Where tiles compute different columns under one name, each gets its tile's title in front."""
    computed = [_computed(tile.rows) for tile in tiles]
    formulas: dict[str, set[object]] = defaultdict(set)
    for tile, own in zip(tiles, computed, strict=True):
        for name, expr in own.items():
            formulas[name.lower()].add(tile.title if expr.aggregate else expr.text)
    for tile, own in zip(tiles, computed, strict=True):
        shared = [name for name in own if len(formulas[name.lower()]) > 1 and tile.title]
        yield tile._replace(rows=tile.rows.rename((name, f"{tile.title}[{name}]") for name in shared))


def _name_the_rest(tile: _Tile) -> None:
    """A pivot's columns become one, called after the tile. As a `*` they would feed each tile's columns."""
    plan, pending = tile.rows.plan, {tile.rows.op}
    while pending:
        pending.remove(position := max(pending))
        if isinstance(op := plan[position], Project) and op.rest:
            items = Item(f"{tile.title}[...]", op.rest), Item(STAR, op.rest, hidden=True)
            plan[position] = replace(op, items=(*op.items, *items), rest=None)
        if not isinstance(op, Project) or any(isinstance(item, Star) for item in op.items):
            pending.update(tables_under(op))


def _computed(rows: Frame) -> dict[str, Expr]:
    """The columns that the last operators of a query list."""
    found: dict[str, Expr] = {}
    op = rows.plan[rows.op]
    while isinstance(op, Filter | Alias | Project) and op.input is not None:
        if isinstance(op, Project):
            first = op.items[0] if op.items else None
            is_extended = (
                isinstance(first, Star) and len(op.items) == 1 and first == Star().replacing(first.replacements)
            )
            items = first.replacements if isinstance(first, Star) and is_extended else op.items
            found = {item.name: item.expr for item in items if isinstance(item, Item)} | found
            if not is_extended:
                break
        op = rows.plan[op.input]
    return found
