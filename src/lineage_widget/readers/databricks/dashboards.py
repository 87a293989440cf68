"""An AI/BI dashboard: a `dashboard` with a column for each field that it shows, and a step for each widget."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lineage_widget.inputs.file import InputFile, Unreadable
from lineage_widget.inputs.json_documents import Object, parse, parse_object
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.model.gaps import Extent, Unread
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Item
from lineage_widget.plan.operators import Project
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import Declaration, Unit, Write
from lineage_widget.platforms.databricks.bundle import bundles_of, is_in_bundle
from lineage_widget.platforms.databricks.resources import Deployment
from lineage_widget.readers.databricks.datasets import ASSOCIATION, Datasets, formula_of
from lineage_widget.readers.databricks.legacy_dashboards import from_legacy

_SUFFIX = re.compile(r"(?:\.lvdash)?\.json$", re.IGNORECASE)


class _Query(NamedTuple):
    """What one widget asks of one dataset."""

    widget: Object
    query: Object
    #: The expression of each field, by its name.
    fields: dict[str, str]

    @property
    def dataset(self) -> str:
        return self.query.text("datasetName")

    @property
    def title(self) -> str:
        frame = self.widget.part("spec", "frame")
        return frame.text("title") or frame.part("title").text("value") or self.widget.text("name")


def read_dashboard_file(file: InputFile) -> Unit | None:
    """A dashboard as the UI exports it, or as the API gives it, with its definition in a string."""
    is_certain = file.name.lower().endswith(".lvdash.json")
    found = parse_object(file.text) if is_certain else parse(file.text)
    if not isinstance(found, Object):
        return None
    document = found.part("serialized_dashboard") or found
    if text := found.text("serialized_dashboard"):
        document = parse_object(text, found.line)
    if not (is_certain or (document.parts("datasets") and "pages" in document)):
        return None
    resources = bundles_of(file).resources if is_in_bundle(file) else []
    deployed = [own for _, _, own in resources if isinstance(own, Deployment) and own.path == file.path]
    name = found.text("display_name") or ("dashboard" if file.pasted else _SUFFIX.sub("", file.name))
    unit = DefinitionBuilder(file)
    for deployment in deployed or [Deployment(name)]:
        _add_dashboard(file, unit, document, deployment)
    return unit.build("databricks-dashboard", "databricks", "databricks")


def read_legacy_file(file: InputFile) -> Unit | None:
    """A legacy SQL dashboard or query, as the UI exports it or as the API gives it."""
    found = parse(file.text) if file.name.lower().endswith(".json") else parse_object(file.text)
    if not isinstance(found, Object):
        return None
    name, document = from_legacy(found)
    if not document.parts("datasets") and file.name.lower().endswith(".json"):
        return None
    unit = DefinitionBuilder(file)
    _add_dashboard(file, unit, document, Deployment(name or file.stem))
    return unit.build("databricks-dashboard", "databricks", "databricks")


def add_inline_dashboard(file: InputFile, unit: DefinitionBuilder, deployment: Deployment, at: SourceSpan) -> None:
    try:
        _add_dashboard(file, unit, parse_object(deployment.text, at.line or 1), deployment)
    except Unreadable as error:
        message, unread = f"The dashboard {deployment.name!r}: {error}", Unread.of(deployment.text, may_write=False)
        unit.warn(error.code, message, at, deployment.name, extent=Extent(), unread=unread)


def _add_dashboard(file: InputFile, unit: DefinitionBuilder, document: Object, deployment: Deployment) -> None:
    name = Name(f"dashboard:{deployment.name}", exact=True)
    unit.declarations.append(Declaration(name, "dashboard", deployment.name, at=SourceSpan(document.line), local=True))
    datasets, queries = Datasets(file, unit, document, deployment), list(_queries(document))
    for own in queries:
        if not own.fields:  # Listed, its columns stay apart from their namesakes in other datasets.
            own.fields.update({field: f"`{field.replace('`', '``')}`" for field in datasets.columns(own.dataset)})
    columns = _column_names(queries, datasets.labels)
    for own in queries:
        at, query = own.widget.span(), own.query
        picks = [text for entry in query.parts("filters") if (text := formula_of(entry))]
        orders = [text for entry in query.parts("orders") if (text := formula_of(entry))]
        rows = datasets.rows_for(own.dataset, [*own.fields.values(), *picks, *orders], at)
        items = [
            Item(columns[field, own.dataset, text], datasets.expr(text, at, rows)) for field, text in own.fields.items()
        ]
        conditions = [Condition(datasets.expr(text, at, rows)) for text in picks]
        conditions += [Condition(datasets.expr(text, at, rows), "key") for text in orders]
        is_filter = own.widget.part("spec").text("widgetType").startswith("filter")
        if is_filter or not query.get("disaggregated"):
            conditions += [Condition(item.expr, "key") for item in items if not _aggregates(item)]
        op = unit.add(Project(rows.op, tuple(items) or (Star().without(*columns.values()),), tuple(conditions)))
        unit.add_write(Write("slicer" if is_filter else "visual", op, name, at=at))
    for key, rows in datasets.rows.items():
        if key not in datasets.used:  # No widget shows it, but the dashboard still runs it.
            unit.add_write(Write("dataset", rows.select().op, name, "none", at=datasets.places[key]))


def _aggregates(item: Item) -> bool:
    return item.expr.aggregate or item.expr.text.upper().startswith("MEASURE(")


def _queries(document: Object) -> Iterator[_Query]:
    for cell in (cell for page in document.parts("pages") for cell in page.parts("layout")):
        widget = cell.part("widget")
        for query in filter(None, (entry.part("query") for entry in widget.parts("queries"))):
            texts = ((field.text("name"), formula_of(field)) for field in query.parts("fields"))
            fields = {name or text: text or f"`{name}`" for name, text in texts if name or text}
            fields = {name: text for name, text in fields.items() if ASSOCIATION not in text}
            if fields or not (query.parts("fields") or query.parts("parameters")):
                yield _Query(widget, query, fields)


def _column_names(queries: list[_Query], labels: dict[str, str]) -> dict[tuple[str, str, str], str]:
    """By field, dataset and expression. Fields that differ get their dataset in front, or else their widget's title.

    So do all, beside a widget whose columns cannot be listed: any of those may be a namesake.
    """
    is_open = not all(own.fields for own in queries)
    titles = {(field, own.dataset, text): own.title for own in reversed(queries) for field, text in own.fields.items()}
    names: dict[tuple[str, str, str], str] = {}
    for namesakes in group_by_key((key[0].lower(), key) for key in reversed(titles)).values():
        meanings = {key: (key[1], re.sub(r"[`\s]", "", key[2].lower())) for key in namesakes}
        distinct = list(dict.fromkeys(meanings.values()))
        owners = [labels.get(dataset, dataset) for dataset, _ in distinct]
        if len({owner.lower() for owner in owners}) < len(owners):
            owners = [next(titles[key] for key in namesakes if meanings[key] == meaning) for meaning in distinct]
        if len({owner.lower() for owner in owners}) < len(owners):
            owners = [f"{owner} {number}" for number, owner in enumerate(owners, 1)]
        for key, meaning in meanings.items():
            names[key] = f"{owners[distinct.index(meaning)]}[{key[0]}]" if distinct[1:] or is_open else key[0]
    return names
