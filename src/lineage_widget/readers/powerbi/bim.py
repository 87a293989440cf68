"""`model.bim`: a whole semantic model as one JSON document."""

from lineage_widget.inputs.json_documents import Object
from lineage_widget.model.spans import SourceSpan
from lineage_widget.readers.powerbi.model import (
    Field,
    Formula,
    Model,
    ModelTable,
    Partition,
    Relationship,
    connection,
    provider,
)


def read_bim(document: Object, path: str) -> Model:
    body, model = document.part("model"), Model()
    model.tables = [_table(table, path) for table in body.parts("tables") if table.text("name")]
    for key, formulas in (("expressions", model.expressions), ("functions", model.functions)):
        formulas.update({one.text("name"): formula for one in body.parts(key) if (formula := _formula(one, path))})
    for one in body.parts("dataSources"):
        details = one.part("connectionDetails")
        server, database = map(details.part("address").text, ("server", "database"))
        at = _at(one, path)
        formula = connection(details.text("protocol"), server, database, at)
        if formula := formula or provider(one.text("connectionString"), at):
            model.expressions[one.text("name")] = formula
    for one in body.parts("relationships"):
        many, other = ((one.text(f"{side}Table"), one.text(f"{side}Column")) for side in ("from", "to"))
        if many[0] and other[0]:
            model.relationships.append(Relationship(many, other, _at(one, path), one.get("isActive") is not False))
    return model


def _table(source: Object, path: str) -> ModelTable:
    table = ModelTable(source.text("name"), _at(source, path), source.text("description"))
    items = source.part("calculationGroup").parts("calculationItems")
    groups = {"column": source.parts("columns"), "measure": source.parts("measures"), "calculation item": items}
    for kind, members in groups.items():
        for one in members:
            if one.text("name") and one.text("type") != "rowNumber":
                details = one.text("dataType"), one.get("isKey") is True, one.text("description")
                column, formula = one.text("sourceColumn"), _formula(one, path)
                table.fields.append(Field(one.text("name"), kind, _at(one, path), column, formula, *details))
    for one in (partition.part("source") for partition in source.parts("partitions")):
        formula = _formula(one, path) or _formula(one, path, "query")
        kind = one.text("type").lower() or ("entity" if "entityName" in one else "query" if "query" in one else "m")
        names = one.text("schemaName"), one.text("entityName"), one.text("expressionSource") or one.text("dataSource")
        table.partitions.append(Partition(kind, _at(one, path), formula, *names))
    if formula := _formula(source.part("refreshPolicy"), path, "sourceExpression"):
        table.partitions.append(Partition("m", formula.at, formula))
    for hierarchy in source.parts("hierarchies"):
        for level in hierarchy.parts("levels"):
            table.levels[hierarchy.text("name").lower(), level.text("name").lower()] = level.text("column")
    return table


def _at(source: Object, path: str) -> SourceSpan:
    return SourceSpan(source.line, 0, path)


def _formula(source: Object, path: str, key: str = "expression") -> Formula | None:
    text = source.text(key).strip()
    return Formula(text, _at(source, path), has_lines=False) if text else None
