"""`model.bim`: a whole semantic model as one JSON document."""

from functools import partial

from lineage_widget.inputs.json_documents import Object
from lineage_widget.languages.m.syntax import Code
from lineage_widget.readers.powerbi.model import Field, Model, ModelTable, Partition, Relationship, kpi_fields


def read_bim(document: Object, path: str, model: Model | None = None) -> Model:
    """`model` is one to add to."""
    body, model = document.part("model"), model or Model()
    for table in (table for table in body.parts("tables") if table.text("name")):
        _add_table(model, table, path)
    for key, formulas in (("expressions", model.expressions), ("functions", model.functions)):
        formulas |= {entry.text("name"): formula for entry in body.parts(key) if (formula := _formula(entry, path))}
    for entry in body.parts("dataSources"):
        details = entry.part("connectionDetails")
        address = details.text("protocol"), *map(details.part("address").text, ("server", "database"))
        model.add_data_source(entry.text("name"), address, entry.text("connectionString"), entry.span(path))
    for entry in body.parts("relationships"):
        many, other = ((entry.text(f"{side}Table"), entry.text(f"{side}Column")) for side in ("from", "to"))
        if many[0] and other[0]:
            model.relationships.append(Relationship(many, other, entry.span(path), entry.get("isActive") is not False))
    for entry in (entry for role in body.parts("roles") for entry in role.parts("tablePermissions")):
        if rule := _formula(entry, path, "filterExpression"):
            model.roles.append((entry.text("name"), rule))
    return model


def _add_table(model: Model, source: Object, path: str) -> None:
    table = ModelTable(source.text("name"), source.span(path), source.text("description"), [], [])
    items = source.part("calculationGroup").parts("calculationItems")
    groups = {"column": source.parts("columns"), "measure": source.parts("measures"), "calculation item": items}
    for kind, members in groups.items():
        for entry in members:
            if entry.text("name") and entry.text("type") != "rowNumber":
                details = entry.text("dataType"), entry.get("isKey") is True, entry.text("description")
                column, formula = entry.text("sourceColumn"), _formula(entry, path)
                shown = _formula(entry.part("formatStringDefinition"), path)
                field = Field(entry.text("name"), kind, entry.span(path), column, formula, *details, shown)
                table.fields.extend([field, *kpi_fields(field, partial(_formula, entry.part("kpi"), path))])
    for entry in (partition.part("source") for partition in source.parts("partitions")):
        formula = _formula(entry, path) or _formula(entry, path, "query")
        implied = "entity" if "entityName" in entry else "query" if "query" in entry else "m"
        kind, origin = entry.text("type").lower() or implied, entry.text("expressionSource") or entry.text("dataSource")
        names = entry.text("schemaName"), entry.text("entityName"), origin
        table.partitions.append(Partition(kind, entry.span(path), formula, *names))
    if formula := _formula(source.part("refreshPolicy"), path, "sourceExpression"):
        table.partitions.append(Partition("m", formula.at, formula))
    for hierarchy in source.parts("hierarchies"):
        for level in hierarchy.parts("levels"):
            key = table.name.lower(), hierarchy.text("name").lower(), level.text("name").lower()
            model.levels[key] = level.text("column")
    model.tables.append(table)


def _formula(source: Object, path: str, key: str = "expression") -> Code | None:
    text = source.text(key).strip()
    return Code(text, source.span(path), has_lines=False) if text else None
