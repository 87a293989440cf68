"""Measures, calculated columns and calculated tables as steps that write to their model table."""

import re
from collections.abc import Iterable

from lineage_widget.languages.dax import Analysis, Use, analyze_dax
from lineage_widget.languages.m.syntax import Code
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Project, Scan
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import UnitBuilder, Write
from lineage_widget.platforms.fabric.items import Item as FabricItem
from lineage_widget.platforms.fabric.onelake import model_table
from lineage_widget.readers.powerbi.model import Field, Model, is_automatic

_SOURCE = re.compile(r"(?:'((?:[^']|'')*)'|([^\[]*))\[(.*)\]", re.DOTALL)


class Calculations:
    def __init__(self, unit: UnitBuilder, model: Model, item: FabricItem) -> None:
        self.unit, self.model, self.item = unit, model, item
        #: By a table's lower-cased name, and whether it counts as read.
        self.scans: dict[tuple[str, bool], int] = {}

    def scan(self, table: str, home: str = "") -> int:
        """A formula uses its own table's columns without reading the table, as an UPDATE does."""
        table = self.model.spelling(table)
        key = table.lower(), table.lower() != home.lower()
        if key not in self.scans:
            self.scans[key] = self.unit.add(Scan(model_table(self.item, table), key[1]))
        return self.scans[key]

    def _analyze(self, label: str, formula: Code, home: str, *, has_row: bool = False) -> Analysis:
        analysis = analyze_dax(formula.text, self.model.schema, home, has_row=has_row)
        if not analysis.is_balanced:
            message = f"The brackets in the DAX of {label} do not match. Its references are kept."
            self.unit.warn("invalid-dax", message, formula.at, subject=label)
        if names := ", ".join(f"[{name}]" for name in dict.fromkeys(analysis.unknown)):
            cause = f"{label} refers to {names}, which is no one measure or column of the model"
            self.unit.warn("unknown-column", f"{cause}, so it lacks that input.", formula.at, analysis.unknown[0])
        return analysis

    def refs(self, uses: Iterable[Use], home: str = "") -> tuple[Ref, ...]:
        return tuple(
            Ref((use.column,) if use.column else (), use.effect, use.exposure, self.scan(use.table, home))
            for use in uses
            if not is_automatic(use.table)
        )

    def add_field(self, table: str, field: Field) -> None:
        if not (formula := field.formula):
            return
        analysis = self._analyze(f"{table}[{field.name}]", formula, table, has_row=field.kind == "column")
        uses = [use for use in analysis.uses_of() if (use.table, use.column.lower()) != (table, field.name.lower())]
        item = Item(field.name, Expr(analysis.text, self.refs(uses, table), formula.at, analysis.aggregates))
        kind = "calculated_column" if field.kind == "column" else field.kind.replace(" ", "_")
        self._write(kind, table, Project(None, (item,)), field.at, analysis)

    def add_table(self, table: str, formula: Code) -> None:
        """Each column takes what its `sourceColumn` names. All else that the formula refers to decides rows."""
        analysis = self._analyze(f"the table {table}", formula, "")
        sources = {column.name: column.source or f"[{column.name}]" for column in self.model.stored_columns(table)}
        rows = analysis.uses_of(skip_named=True)
        items: list[Item | Star] = []
        if not sources:  # Only the engine lists the columns, so a model written by hand has none.
            sources = {use.column: f"'{use.table}'[{use.column}]" for use in rows if use.column}
            if not analysis.functions & {"SUMMARIZE", "SUMMARIZECOLUMNS", "VALUES", "DISTINCT"}:
                sources = {}
                if "SELECTCOLUMNS" not in analysis.functions:
                    items += [Star(op=self.scan(use.table)) for use in rows if not use.column][:1]
            sources |= {name: f"[{name}]" for name in analysis.named.values()}
        for name, source in sources.items():
            uses = self._uses_of_column(source, analysis, rows)
            is_copy = len(uses) == 1 and uses[0].effect == "copy"
            text = f"{uses[0].table}[{uses[0].column}]" if is_copy else analysis.text
            items.append(Item(name, Expr(text, self.refs(uses, table), formula.at)))
        deciders = [use for use in analysis.uses_of() if not use.column] + rows
        conditions = (Condition(Expr(analysis.text, self.refs(deciders, table), formula.at), "key"),)
        self._write("calculated_table", table, Project(None, tuple(items), conditions), formula.at, analysis)

    def _uses_of_column(self, source: str, analysis: Analysis, rows: list[Use]) -> list[Use]:
        match = _SOURCE.fullmatch(source)
        table, column = ((match[1] or "").replace("''", "'") or match[2], match[3]) if match else ("", source)
        key = column.lower()
        if f"[{key}]" in analysis.named:
            return analysis.uses_of(f"[{key}]")
        tables = dict.fromkeys(use.table for use in rows if use.column.lower() in ("", key))
        owners = [owner for owner in tables if key in self.model.fields.get(owner.lower(), ())]
        if table:
            owners = [self.model.spelling(table), *(owners if "UNION" in analysis.functions else ())]
        if (owners and not analysis.functions & {"CALENDAR", "GENERATESERIES"}) or table:
            return [Use(owner, column, "copy", "raw") for owner in dict.fromkeys(owners)]
        return [use for use in rows if use.column]

    def _write(self, kind: str, table: str, project: Project, at: SourceSpan, analysis: Analysis) -> None:
        partial = bool(analysis.unknown) or not analysis.is_balanced
        target = model_table(self.item, table)
        self.unit.writes.append(Write(kind, self.unit.add(project), target, at=at, partial=partial))
