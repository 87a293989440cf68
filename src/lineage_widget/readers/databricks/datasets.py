"""The datasets of an AI/BI dashboard as rows, with their calculated columns, and the expressions over them."""

import json
import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.sql.script import Script
from lineage_widget.languages.sql.templates import with_placeholders
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.gaps import Unread
from lineage_widget.model.records import STAR
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Item, Ref
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.operators import Alias, Opaque, Project, Union
from lineage_widget.plan.selectors import Star
from lineage_widget.platforms.databricks.parameters import with_known_markers
from lineage_widget.platforms.databricks.resources import Deployment

#: A parameter that the parser would not take: the end of a range, as `:days.min`, or one that is called `:from`.
_ODD_PARAMETER = re.compile(
    r"(?<![\w`)\]:]):(?:(?:(\w+)|`([^`]+)`)\.(?:min|max)|(from|to|when|where|select|in|on|by|order|group))\b", re.I
)
#: The window of a calculated measure, which is no SQL.
_WINDOW = re.compile(r"\bAGGREGATE\s+OVER\s*\(((?:[^()]|\([^()]*\))*)\)", re.IGNORECASE)
_QUOTED = re.compile(r"`((?:[^`]|``)+)`")
_NAME = re.compile(rf"{_QUOTED.pattern}|'[^']*'|(\w+)")
#: A filter asks with it which of its values the other filters leave. No dataset has such a column.
ASSOCIATION = "associative_filter_predicate_group"


def names_in(expression: str) -> set[str]:
    """In lower case, all words that may be columns."""
    return {(quoted.replace("``", "`") or bare).lower() for quoted, bare in _NAME.findall(expression)}


class Datasets:
    def __init__(self, file: InputFile, unit: DefinitionBuilder, document: Object, deployment: Deployment) -> None:
        self._file, self._unit, self._deployment = file, unit, deployment
        self._expressions = self._script()
        self._graphs = document.parts("relationshipGraphs")
        entries = {entry.text("name"): entry for entry in document.parts("datasets")}
        self.labels = {key: entry.text("displayName") or key for key, entry in entries.items()}
        self.places = {key: entry.span() for key, entry in entries.items()}
        self._names: dict[str, list[str]] = {}
        self.rows = {key: self._read(entry, self.labels[key]) for key, entry in entries.items()}
        self.used: set[str] = set()

    def columns(self, name: str) -> list[str]:
        """Those of a dataset whose query lists them all. Otherwise none."""
        return self._names.get(name, [])

    def _script(self) -> Script:
        return Script(self._unit, "databricks", self._file.settings.params, masks=self._file.settings.masks)

    def _read(self, dataset: Object, label: str) -> Frame:
        unit, at, script = self._unit, dataset.span(), self._script()
        context, mark = script.context, unit.mark()
        context.catalog = (self._deployment.catalog or dataset.text("catalog")).lower()
        context.schema = (self._deployment.schema or dataset.text("schema")).lower()
        context.routine_files = unit.sql_files
        for parameter in dataset.parts("parameters"):
            for default in parameter.part("defaultSelection", "values").parts("values")[:1]:
                unit.note_variable(parameter.text("keyword"), default.text("value"))
                if default.text("value"):
                    context.settings[parameter.text("keyword").lower()] = default.text("value")
        text = _ODD_PARAMETER.sub(r":`\1\2\3`", _sql_of(dataset))
        text = with_placeholders(with_known_markers(text), context.params, unit)
        op = script.run(text, lines=[at.line], capture=True)
        # What it reads is the widgets' to show, and a statement that failed has left its tables in such a write.
        tables = tuple(write.op for write in unit.writes[mark.writes :] if not write.target)
        unit.writes[mark.writes :] = [write for write in unit.writes[mark.writes :] if write.target]
        if op is not None:
            self._names[dataset.text("name")] = [] if dataset.parts("columns") else _listed_names(Frame(unit.plan, op))
            rows = unit.frame(Alias(_with_spark_names(Frame(unit.plan, op)).op, via=label))
        elif len(unit.warnings) > mark.warnings and unit.warnings[-1].code == "unreadable-statement":
            rows = unit.frame(Opaque(tables, unit.warnings.pop()))
        else:
            message = f"The dataset {label!r} has no query whose rows are known."
            rows = unit.gap("dynamic-sql", message, at, label, tables, unread=Unread.of(text, may_write=False))
        return self._with_calculations(rows, dataset.parts("columns"))

    def _with_calculations(self, rows: Frame, entries: Iterable[Object]) -> Frame:
        """One may use another, in whichever order they are listed."""
        pending = {
            name.lower(): (name, text, entry.span(), names_in(text) - {name.lower()})
            for entry in entries
            if (name := entry.text("displayName") or entry.text("name")) and (text := formula_of(entry))
        }
        while pending:
            ready = [key for key, (*_, uses) in pending.items() if uses.isdisjoint(pending)] or list(pending)
            calculations = [pending.pop(key) for key in ready]
            rows = rows.with_columns([Item(name, self.expr(text, at, rows)) for name, text, at, _ in calculations])
        return rows

    def expr(self, text: str, at: SourceSpan, rows: Frame) -> Expr:
        keys = [name for window in _WINDOW.findall(text) for name in _QUOTED.findall(window)]
        item = self._expressions.expression(_WINDOW.sub("", text).replace("(`*`)", "(*)"), at, rows.op)
        if item:
            conditions = (Ref((key,), "derived", role="condition") for key in keys)
            return replace(item.expr, refs=(*item.expr.refs, *conditions))
        message = "The expression of this field is not valid SQL, so it may lack inputs."
        gap = self._unit.gap("unreadable-statement", message, at, "field of a dashboard")
        quoted = (Ref((name,), "derived") for name in _QUOTED.findall(text))
        return Expr(text, (*quoted, Ref((STAR,), "derived", op=gap.op)), at)

    def rows_for(self, name: str, expressions: Sequence[str], at: SourceSpan) -> Frame:
        """The rows of a widget's query. One that names no dataset takes those that are related to each other."""
        if name in self.rows:
            self.used.add(name)
            return self.rows[name]
        for graph in () if name else self._graphs:
            if rows := self._related(graph, set().union(*map(names_in, expressions))):
                return rows
        message = f"A widget uses the dataset {name!r}, which the dashboard does not have."
        return self._unit.gap("missing-item", message, at, name, remedy="Add the dataset, or take the widget out.")

    def _related(self, graph: Object, words: set[str]) -> Frame | None:
        own = [*graph.parts("dimensions"), *graph.parts("measures")]
        own = [entry for entry in own if entry.text("name").lower() in words]
        words = words.union(*(names_in(formula_of(entry)) for entry in own))
        sources = {source.text("name"): source.text("datasetName") for source in graph.parts("sources")}
        sources = {alias: key for alias, key in sources.items() if alias.lower() in words and key in self.rows}
        if not sources:
            return None
        self.used.update(sources.values())
        rows, *others = (self._unit.frame(Alias(self.rows[key].op, (alias,))) for alias, key in sources.items())
        for other in others:
            rows = rows.join(other, "left")
        for link in graph.parts("relationships"):
            if link.text("on") and {link.text("from"), link.text("to")} <= sources.keys():
                rows = rows.filter(Condition(self.expr(link.text("on"), link.span(), rows)))
        if own:  # Beside the sources, which keep their names.
            items = [Item(entry.text("name"), self.expr(formula_of(entry), entry.span(), rows)) for entry in own]
            rows = rows.join(rows.select(*items))
        return rows


def _with_spark_names(rows: Frame) -> Frame:
    """A widget knows a column that has no alias by the name that Spark gives it: `COUNT(*)` is `count(1)`."""
    items = (item for item in _select_list(rows) if isinstance(item, Item))
    names = [(item.name, name) for item in items if (name := _spark_name(item)) != item.name]
    return rows.rename(names) if names else rows


def _spark_name(item: Item) -> str:
    if not re.fullmatch(r"_col\d+", item.name):
        return item.name
    return re.sub(r"\b[^\W\d]\w*\.", "", item.expr.text.replace("`", "")).replace("(*)", "(1)")


def _select_list(rows: Frame) -> Sequence[Item | Star]:
    last = rows.plan[rows.op]
    while isinstance(last, Union) and last.inputs and not last.by_name:
        last = rows.plan[last.inputs[0]]
    return last.items if isinstance(last, Project) else ()


def _listed_names(rows: Frame) -> list[str]:
    names = [_spark_name(item) for item in _select_list(rows) if isinstance(item, Item)]
    return names if len(names) == len(_select_list(rows)) else []


def formula_of(entry: Object) -> str:
    return entry.text("expression") or entry.text("expr")


def _sql_of(dataset: Object) -> str:
    """A dataset is a query, the name of a table or metric view, or a metric view of its own."""
    if config := dataset.part("config"):
        body = json.dumps(config, ensure_ascii=False).replace("$$", "$\\u0024")
        return f"CREATE TEMPORARY VIEW dataset WITH METRICS LANGUAGE YAML AS $${body}$$; SELECT * FROM dataset"
    if asset := dataset.text("asset_name") or dataset.text("assetName"):
        parts = (part if not re.search(r"[-\s]", part) or "`" in asset else f"`{part}`" for part in asset.split("."))
        return f"SELECT * FROM {'.'.join(parts)}"
    lines = dataset.get("queryLines")
    if isinstance(lines, list) and any(str(line).endswith(("\n", "\r")) for line in lines):
        return "".join(map(str, lines))  # Lines that are written by hand may lack their ends.
    return dataset.text("queryLines") or dataset.text("query")
