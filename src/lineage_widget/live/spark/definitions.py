"""A catalog's tables as declarations, and its views through the SQL engine."""

from collections import Counter
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from lineage_widget.languages.sql.script import Script
from lineage_widget.live.spark.catalog import Table
from lineage_widget.live.spark.session import quoted
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Scan
from lineage_widget.plan.unit import Declaration, Unit, UnitBuilder
from lineage_widget.readers.unity.events import CATALOG_FORMAT, SESSION_CATALOG, path_id, table_key

_DIALECT = "databricks"


def view_reads(view: Table) -> set[str]:
    """The ids of the tables and files that a view's query names."""
    unit = UnitBuilder("")
    _define(unit, view)
    return {op.table.id for op in unit.plan if isinstance(op, Scan) and op.is_read}


def catalog_unit(tables: Sequence[Table], defined: Collection[str], warnings: Sequence[Diagnostic]) -> Unit:
    """`defined` has the ids of the views whose queries belong in the graph."""
    unit = UnitBuilder("<catalog>")
    locations = Counter(table.location for table in tables)
    for table in tables:
        same_as = [f"{SESSION_CATALOG}.{table.id}"] if table.parts[0] == SESSION_CATALOG else []
        if table.location and locations[table.location] == 1:  # Tables that show one folder stay apart.
            same_as.append(path_id(table.location))
        declaration = Declaration(
            Name(table.id, exact=True),
            "view" if table.is_view else "table",
            columns=tuple(table.columns),
            complete=bool(table.columns),
            owner=table.owner or None,
            description=table.comment or None,
            at=SourceSpan(file=_file(table)) if table.query else SourceSpan(),
            same_as=tuple(same_as),
        )
        unit.declarations.append(declaration)
        if table.id in defined:
            _define(unit, table)
    unit.warnings += warnings
    return replace(unit.build(CATALOG_FORMAT, _DIALECT), role="catalog")


def _file(view: Table) -> str:
    return f"<view {view.id}>"


def _define(unit: UnitBuilder, view: Table) -> None:
    if not view.query:
        return
    first_op, mark = len(unit.plan), unit.mark()
    script = Script(unit, _DIALECT)
    catalog, *namespace = (part.lower() for part in view.home)
    script.context.catalog = ".".join(namespace[-2:-1]) if catalog == SESSION_CATALOG else catalog
    script.context.schema = ".".join(namespace[-1:] if catalog == SESSION_CATALOG else namespace)
    names = ", ".join(quoted([column.name]) for column in view.columns)
    query = view.query
    if view.outputs:  # Spark picks them by name, whatever a `*` has gained since the view was made.
        query = f"SELECT {', '.join(quoted([name]) for name in view.outputs)} FROM ({query}\n)"
    script.run(f"CREATE VIEW made {names and f'({names})'} AS {query}", file=_file(view))
    script.finish()
    made = Name(view.id, exact=True)
    unit.writes[mark.writes :] = [replace(write, target=made) for write in unit.writes[mark.writes :]]
    declared = unit.declarations[mark.declarations :]
    unit.declarations[mark.declarations :] = [node for node in declared if node.kind == "file"]
    for position in range(first_op, len(unit.plan)):
        if isinstance(op := unit.plan[position], Scan) and is_table(op.table.id):
            unit.plan[position] = replace(op, table=Name(table_key(op.table.id), exact=True))
