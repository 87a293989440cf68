"""`createDataFrame`: constants, unless the rows were collected from somewhere."""

from lineage_widget.languages.python.contents import is_known, leaves
from lineage_widget.languages.python.provenance import FIELDS, ROWS, column_of, ops_in
from lineage_widget.languages.python.values import Instance, Unknown, Value
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.steps import gap_cause
from lineage_widget.libraries.core.tables import Tabular
from lineage_widget.libraries.pyspark.columns import compose, interleave, literal
from lineage_widget.libraries.pyspark.dataframe import DataFrame
from lineage_widget.libraries.pyspark.rdd import Rdd
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.libraries.pyspark.schemas import field_names, row_class
from lineage_widget.model.partial_text import is_partial
from lineage_widget.plan.expressions import Expr, Item, copies
from lineage_widget.plan.operators import Project


def create_frame(session: Session, data: Value, schema: Value) -> DataFrame:
    names, steps = field_names(schema), session.steps
    if isinstance(data, Rdd) and data.record is not None:
        data = [data.record]
    if isinstance(data, Tabular | Rdd) or _are_whole_rows(data):
        given = Relation.of(session, ops_in(data)[0])
        if isinstance(schema, Unknown):
            return DataFrame(given.doubted("A schema that is not seen may rename the columns", "createDataFrame"))
        return DataFrame.of(session, (given.frame.rename_by_position(names) if names else given.frame).op)
    first = data[0] if isinstance(data, list | tuple) and data else None
    keys = first.attributes if isinstance(first, Instance) else first if isinstance(first, dict) else {}
    names = names or [key for key in keys if isinstance(key, str) and is_known(key) and FIELDS not in keys]
    ops, origin, rows = session.texts.ops_behind(data), session.texts.origin_behind(data), _listed_rows(data, names)
    why, subject = gap_cause(origin), origin or "createDataFrame"
    if names and not (origin and not ops) and (cells := _values_by_column(rows, names)):
        items = tuple(Item(name, _collected_column(session, values)) for name, values in cells.items())
        if any(item.expr.refs for item in items):
            source = steps.gap((), why, subject) if origin else None
            return DataFrame.of(session, session.builder.add(Project(source, items)))
    is_unseen = any(isinstance(value, Unknown) and value.path != "rdd" for value in (data, first))
    if not (ops or origin or is_unseen):
        constants = Relation.of_constants(session, names)
        if cells := _values_by_column(rows, names):
            session.control.note_listed(constants.op, cells)
        return DataFrame(constants, rows if names else ())
    if ops and not origin:
        why = "A DataFrame is made from rows that have passed through Python"
    frame = session.frame(steps.gap(ops, why, subject))
    op = frame.select(*copies(names)).op if names else frame.op
    if not ops and (cells := _values_by_column(rows, names)):
        session.control.note_listed(op, cells)
    return DataFrame(Relation.of(session, op), rows if origin and names and not ops else ())


def _are_whole_rows(data: Value) -> bool:
    """Whether it is what `collect()` gave, or a list of such rows."""
    rows = data if isinstance(data, list | tuple) else [data]
    return len(ops_in(data)) == 1 and all(column_of(row) == ROWS for row in rows)


def _values_by_column(rows: list[Instance], names: list[str]) -> dict[str, list[Value]]:
    """Each column's values, where every row is spelt out."""
    records = [row.attributes for row in rows]
    if not records or any(len(record) < len(names) for record in records):
        return {}
    if not all(name in record for record in records for name in names):  # A schema renames by position.
        records = [dict(zip(names, record.values(), strict=False)) for record in records]
    return {name: [record[name] for record in records] for name in names}


def _collected_column(session: Session, values: list[Value]) -> Expr:
    """A column of values, with the sources of those that were collected from rows."""
    cells = [literal(session, leaf) for leaf in leaves(values) if ops_in(leaf) or is_partial(leaf)]
    distinct = [*{(cell.expr.text, cell.expr.refs): cell for cell in cells if cell.expr.refs}.values()]
    choosing = dict.fromkeys(ref for value in values for ref in session.collected.conditions(value))
    return compose(session, interleave(distinct, " | ")).fed_by(choosing).expr


def _listed_rows(data: Value, names: list[str]) -> list[Instance]:
    """The rows that the code spells out, as it does for a table of settings to loop over."""
    kind, rows = row_class(names), []
    for row in data if isinstance(data, list | tuple) else ():
        values = row.attributes if isinstance(row, Instance) else row
        if not isinstance(values, dict | list | tuple) or (isinstance(values, dict) and FIELDS in values):
            return []
        rows.append(Instance(dict(values if isinstance(values, dict) else zip(names, values, strict=False)), kind))
    return rows
