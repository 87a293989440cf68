"""Exposures, semantic models and metrics, from a manifest or from YAML.

A metric may stand in another file than its measures. It names them as `measure:revenue` and
`dimension:order__status`, and `reconcile` puts the semantic model that has them in their place.
"""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from lineage_widget.inputs.documents import Entry, listing, mapping, records, text_of, texts
from lineage_widget.model.names import Name
from lineage_widget.model.records import Column, NodeKind, place
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.operators import Opaque, Project, Scan
from lineage_widget.plan.unit import Declaration, Link, Write, warning_at
from lineage_widget.readers.dbt.describe import describe_resource
from lineage_widget.readers.dbt.doubts import saved_query_warning
from lineage_widget.readers.dbt.models import Models
from lineage_widget.readers.dbt.notes import Note, declare

_FILTER_CALL = re.compile(r"""\{\{\s*(Dimension|TimeDimension|Entity|Metric)\s*\(\s*['"](\w+)['"].*?\}\}""", re.DOTALL)
_AGGREGATES = {
    "count_distinct": "count(distinct {})",
    "average": "avg({})",
    "sum_boolean": "sum(case when {} then 1 else 0 end)",
    "percentile": "percentile({})",
}
_FORMULAS = ("derived", "expression")
_INPUTS = (
    "numerator", "denominator", "metric", "metrics", "input_metrics", "input_metric", "base_metric",
    "conversion_metric",
)  # fmt: skip
#: The fields that become properties.
_SHOWN = ("label", "type")
_EXPOSURE_KINDS: dict[str, NodeKind] = {"dashboard": "dashboard", "notebook": "notebook"}


class Semantics:
    def __init__(self, models: Models, note: Note) -> None:
        self.unit = models.unit
        self.script = models.script
        self.note = note

    def add_exposure(self, entry: Entry, tables: Iterable[str], at: SourceSpan) -> None:
        kind = _EXPOSURE_KINDS.get(text_of(entry, "type"), "app")
        url = text_of(entry, "url").partition("?")[0]  # It may carry a token, among its parameters or as its user.
        entry = {**entry, "url": "" if "@" in url else url}
        declaration = _describe(f"{kind}:{text_of(entry, 'name')}", kind, entry, at, ("type", "maturity", "url"))
        declare(self.unit, replace(declaration, label=text_of(entry, "label") or None, layer="consumer"), self.note)
        evidence = place(at.file or self.unit.file, at.line)
        self.unit.links += [Link(Name(table, exact=True), declaration.name, "reads", evidence, at) for table in tables]

    def add_saved_query(self, entry: Entry, at: SourceSpan) -> None:
        metrics = texts(entry, "query_params", "metrics")
        self.unit.warnings.append(saved_query_warning(text_of(entry, "name"), metrics, at))

    def add_semantic_model(self, entry: Entry, table: str, model: str, at: SourceSpan) -> None:
        """One node with a column for each entity, dimension and measure, and a node for each dimension."""
        name = text_of(entry, "name")
        node, source = f"model:{name}.{model}", self._scan(table)
        entities, dimensions, measures = (_by_name(entry.get(key)) for key in ("entities", "dimensions", "measures"))
        fields = {**entities, **dimensions, **measures}
        items = [self._item(key, text_of(field, "expr") or key, at, source) for key, field in fields.items()]
        keys = [key for key, entity in entities.items() if entity.get("type") in ("primary", "unique", "natural")]
        columns = tuple(
            Column(key, primary_key=field.get("type") == "primary", description=text_of(field, "description") or None)
            for key, field in fields.items()
        )
        names = [f"measure:{key}" for key in measures] + [f"entity:{key}" for key in keys]
        owners = (*keys, *texts(entry, "primary_entity"))
        names += [f"dimension:{owner}__{key}" for owner in owners for key in dimensions]
        declaration = replace(_describe(node, "model-object", entry, at), label=name, columns=columns)
        self._write(declaration, Project(source, tuple(items)), names)
        for key, field in dimensions.items():
            declaration = replace(_describe(f"dimension:{name}.{key}", "dimension", field, at), label=key)
            self._write(declaration, Project(self._scan(node), (Item(key, Expr(key, (Ref((key,)),), at)),)))
        for key, field in measures.items():
            if field.get("create_metric") is True and not entry.get("unique_id"):  # A manifest lists that metric too.
                self.add_metric({**field, "type": "simple", "type_params": {"measure": key}, "config": {}}, None, at)

    def add_metric(self, entry: Entry, table: str | None, at: SourceSpan) -> None:
        """`table` is what a metric aggregates where it has no measure, as before dbt 1.6 and from 1.12."""
        name, params = text_of(entry, "name"), {**entry, **mapping(entry, "type_params")}
        for part in ("conversion_type_params", "cumulative_type_params", "metric_aggregation_params"):
            params |= {key: value for key, value in mapping(params, part).items() if value}
        declaration = _describe(f"metric:{name}", "metric", entry, at)
        method = text_of(params.get("agg") or entry.get("calculation_method") or entry.get("type"))
        formula = text_of(params.get("expr") or entry.get("expression") or entry.get("sql"))
        inputs = [params.get(key) for key in ("measure", "base_measure", "conversion_measure")]
        filters = [entry.get("filter"), *(mapping(stated).get("filter") for stated in inputs)]
        source = None
        if measures := _names(inputs):
            refs = tuple(Ref((key,), "aggregate", "aggregated", self._scan(f"measure:{key}")) for key in measures)
            item = Item(name, Expr(" / ".join(reversed(measures)), refs, at, aggregate=True))
        elif table and method not in _FORMULAS and not any(map(params.get, _INPUTS)):
            source = self._scan(table)
            item = self._item(name, _AGGREGATES.get(method, f"{method}({{}})").format(formula or name), at, source)
            for rule in records(entry, "filters"):
                filters.append(" ".join(texts([rule.get(key) for key in ("field", "operator", "value")])))
        else:
            inputs = [stated for key in _INPUTS for stated in listing(params, key)]
            filters += [mapping(stated).get("filter") for stated in inputs]
            metrics = _names(inputs) + re.findall(r"""metric\(\s*['"](\w+)""", formula)
            scans = {metric: self._scan(f"metric:{metric}") for metric in dict.fromkeys(metrics)}
            refs = tuple(Ref((metric,), "derived", "derived", scan) for metric, scan in scans.items())
            refs = refs or (self._unknown(name, f"The metric '{name}' names no input that is known", at),)
            item = Item(name, Expr(formula or " / ".join(metrics), refs, at))
        filters = [rule for stated in filters for rule in listing(mapping(stated).get("where_filters", stated))]
        written = (text_of(mapping(rule).get("where_sql_template", rule)) for rule in filters)
        conditions = [self._condition(text, at, source) for text in written if text]
        self._write(declaration, Project(source, (item,), tuple(conditions)))

    def _scan(self, node: str) -> int:
        return self.unit.add(Scan(Name(node, exact=True)))

    def _item(self, name: str, formula: str, at: SourceSpan, source: int) -> Item:
        if "{{" not in formula and (item := self.script.expression(formula, at, source)):
            return replace(item, name=name)
        return Item(name, Expr(formula, (self._unknown(name, f"Cannot read the formula of '{name}'", at, source),), at))

    def _unknown(self, name: str, reason: str, at: SourceSpan, *inputs: int) -> Ref:
        gap = warning_at(at, "unreadable-statement", f"{reason}, so it is not traced.", name)
        return Ref((name,), "unknown", op=self.unit.add(Opaque(inputs, gap)))

    def _condition(self, text: str, at: SourceSpan, source: int | None) -> Condition:
        refs = []
        for kind, name in _FILTER_CALL.findall(text):
            node = f"{kind.lower().removeprefix('time')}:{name}"
            if not name.startswith("metric_time"):
                refs.append(Ref((name.rpartition("__")[2],), op=self._scan(node)))
        item = self.script.expression(text, at, source) if source is not None and "{{" not in text else None
        return Condition(item.expr if item else Expr(_FILTER_CALL.sub(r"\2", text), tuple(refs), at))

    def _write(self, declaration: Declaration, op: Project, names: Iterable[str] = ()) -> None:
        declare(self.unit, declaration, replace(self.note, names=tuple(names)))
        self.unit.writes.append(Write(declaration.kind, self.unit.add(op), declaration.name, "all", at=declaration.at))


def _describe(node: str, kind: NodeKind, entry: Entry, at: SourceSpan, keys: Iterable[str] = _SHOWN) -> Declaration:
    declaration = describe_resource(node, entry, at)
    more = {key: text for key in keys if (text := text_of(entry, key))}
    return replace(declaration, kind=kind, columns=(), properties=declaration.properties | more)


def _by_name(value: object) -> dict[str, Entry]:
    return {name: entry for entry in records(value) if (name := text_of(entry, "name"))}


def _names(inputs: Iterable[object]) -> list[str]:
    """Each input is a name, a mapping with one, or in old manifests a list with one."""
    return [name for stated in inputs for name in texts(stated.get("name") if isinstance(stated, dict) else stated)]
