"""Measures, calculated columns and calculated tables as steps that write to their model table."""

import re

from lineage_widget.languages.dax.evaluate import Evaluator
from lineage_widget.languages.dax.values import Flaw, Inputs, Table, Use, as_conditions, derived
from lineage_widget.languages.m.syntax import Code
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.records import STAR
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Project, Scan
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Write
from lineage_widget.platforms.fabric.items import Item as FabricItem
from lineage_widget.platforms.fabric.onelake import model_table
from lineage_widget.readers.powerbi.model import Field, Model, is_automatic

_SOURCE = re.compile(r"(?:'((?:[^']|'')*)'|([^\[]*))\[(.*)\]", re.DOTALL)


class Calculations:
    def __init__(self, unit: DefinitionBuilder, model: Model, item: FabricItem) -> None:
        self.unit, self.model, self.item = unit, model, item
        #: By a table's lower-cased name, and whether it counts as read.
        self.scans: dict[tuple[str, bool], int] = {}
        self._gaps: dict[tuple[Flaw, str], int] = {}

    def scan(self, table: str, home: str = "") -> int:
        """A formula uses its own table's columns without reading the table, as an UPDATE does."""
        table = self.model.spelling(table)
        key = table.lower(), table.lower() != home.lower()
        if key not in self.scans:
            self.scans[key] = self.unit.add(Scan(model_table(self.item, table), key[1]))
        return self.scans[key]

    def expr(self, text: str, inputs: Inputs, label: str, at: SourceSpan, home: str = "") -> Expr:
        """`label` says in a warning whose formula it is."""
        refs = []
        for one in inputs:
            if isinstance(one, Flaw):
                refs.append(Ref((STAR,), "derived", op=self._gap(one, label, at)))
            elif not is_automatic(one.table):
                parts = (one.column,) if one.column else ()
                refs.append(Ref(parts, one.effect, one.exposure, self.scan(one.table, home), role=one.role))
        aggregates = any(isinstance(one, Use) and one.effect == "aggregate" and one.role == "value" for one in inputs)
        counts = any(isinstance(one, Use) and one.effect == "aggregate" and not one.column for one in inputs)
        return Expr(text, tuple(refs), at, aggregates or counts)

    def _gap(self, flaw: Flaw, label: str, at: SourceSpan) -> int:
        if (flaw, label) not in self._gaps:
            message = f"The DAX of {label} {flaw.cause}, so it may lack inputs."
            self._gaps[flaw, label] = self.unit.gap(flaw.code, message, at, flaw.subject or label).op
        return self._gaps[flaw, label]

    def add_field(self, table: str, field: Field) -> None:
        if not (formula := field.formula):
            return
        reader = Evaluator(formula.text, self.model.schema, table, has_row=field.kind == "column")
        inputs = reader.value()
        if field.format:  # It chooses how the value shows.
            inputs += as_conditions(derived(Evaluator(field.format.text, self.model.schema, table).value()))
        own = table, field.name.lower()
        inputs = tuple(one for one in inputs if isinstance(one, Flaw) or (one.table, one.column.lower()) != own)
        item = Item(field.name, self.expr(reader.formula.text, inputs, f"{table}[{field.name}]", formula.at, table))
        kind = "calculated_column" if field.kind == "column" else field.kind.replace(" ", "_")
        self._write(kind, table, Project(None, (item,)), field.at)

    def add_table(self, table: str, formula: Code) -> None:
        """Each column takes the one of the formula's result that its `sourceColumn` names."""
        reader, label = Evaluator(formula.text, self.model.schema), f"the table {table}"
        result, stored = reader.table(), self.model.stored_columns(table)
        columns = [(own.name, _inputs_of_column(own.source or own.name, result)) for own in stored]
        items: list[Item | Star] = []
        if not stored:  # Only the engine lists the columns, so a model written by hand has none.
            columns = [(own.name, own.inputs) for own in result.columns]
            items += [Star(op=self.scan(name)) for name in result.unlisted]
        for name, inputs in columns:
            only = inputs[0] if len(inputs) == 1 else None
            is_copy = isinstance(only, Use) and only.effect == "copy"
            text = f"{only[0]}[{only[1]}]" if only and is_copy else reader.formula.text
            items.append(Item(name, self.expr(text, inputs, label, formula.at, table)))
        rows, rest = (
            self.expr(reader.formula.text, own, label, formula.at, table) for own in (result.rows, result.rest)
        )
        project = Project(
            None, tuple(items), (Condition(rows, "key"),), rest=rest if rest.refs and not stored else None
        )
        self._write("calculated_table", table, project, formula.at)

    def add_role(self, table: str, formula: Code) -> None:
        """A role's filter decides which rows of the table its members see."""
        reader = Evaluator(formula.text, self.model.schema, table := self.model.spelling(table), has_row=True)
        condition = Condition(self.expr(reader.formula.text, reader.value(), f"a role on {table}", formula.at, table))
        op = self.unit.add(Project(None, (), (condition,)))
        self.unit.writes.append(Write("role", op, model_table(self.item, table), "none", at=formula.at))

    def add_group(self, table: str, items: list[Field], at: SourceSpan) -> None:
        """A report uses a calculation group by the rows of its table, each of which stands for one item."""
        uses = tuple(Use(table, item.name) for item in items)
        op = self.unit.add(Project(None, (), (Condition(self.expr(table, uses, table, at, table), "key"),)))
        self.unit.writes.append(Write("calculation_group", op, model_table(self.item, table), "none", at=at))

    def _write(self, kind: str, table: str, project: Project, at: SourceSpan) -> None:
        self.unit.writes.append(Write(kind, self.unit.add(project), model_table(self.item, table), at=at))


def _inputs_of_column(source: str, result: Table) -> Inputs:
    match = _SOURCE.fullmatch(source)
    table, name = (
        ((match[1] or "").replace("''", "'") or match[2], match[3].replace("]]", "]")) if match else ("", source)
    )
    if found := result.find(name, table) or result.find(name):
        return found.inputs
    owners = [own for own in result.unlisted if own.lower() == table.lower()] or list(result.unlisted)
    if len(owners) == 1:
        return (Use(owners[0], name),)
    return result.rest or (Flaw("unknown-column", name, f"is not seen to give the column [{name}]"),)
