"""The SQLite database in which the engine keeps a model's definition, as the document that `model.bim` would be."""

from collections import defaultdict
from contextlib import closing
from typing import Any

_TABLES = (
    "Table", "Column", "Measure", "KPI", "Partition", "Relationship", "Expression", "Function", "Hierarchy", "Level",
    "TablePermission", "CalculationItem", "FormatStringDefinition", "RefreshPolicy",
)  # fmt: skip
_DATA_TYPES = {2: "string", 6: "int64", 8: "double", 9: "dateTime", 10: "decimal", 11: "boolean", 17: "binary"}
_SOURCES = {1: "query", 2: "calculated", 3: "none", 4: "m", 5: "entity", 6: "policyRange", 7: "calculationGroup"}
_ROW_NUMBER = 3
#: Among a table's `SystemFlags`: it is an index that the engine keeps.
_INTERNAL = 1

#: A column that an older version lacks is None.
_Row = defaultdict[str, Any]


def read_definition(data: bytes) -> dict[str, Any]:
    import apsw  # It comes with pbixray. Python's own module opens bytes only from 3.11 on.

    with closing(apsw.Connection(":memory:")) as database:
        database.deserialize("main", data)
        return _as_bim(_rows_of(database))


def _rows_of(database: Any) -> dict[str, list[_Row]]:
    """Only stored tables are read, since a view could run without end."""
    stored = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE rootpage > 0")}
    found: dict[str, list[_Row]] = {table: [] for table in _TABLES}
    for table in stored.intersection(_TABLES):
        names = [column[1] for column in database.execute(f"PRAGMA table_info([{table}])")]
        rows = database.execute(f"SELECT [{'], ['.join(names)}] FROM [{table}]")
        found[table] = [defaultdict(lambda: None, zip(names, row, strict=True)) for row in rows]
    return found


def _as_bim(rows: dict[str, list[_Row]]) -> dict[str, Any]:
    groups: dict[tuple[str, str], dict[object, list[_Row]]] = {}

    def having(table: str, key: str, value: object) -> list[_Row]:
        if (table, key) not in groups:
            groups[table, key] = defaultdict(list)
            for row in rows[table]:
                groups[table, key][row[key]].append(row)
        return groups[table, key][value] if value else []

    def one(table: str, number: object) -> _Row:
        return next(iter(having(table, "ID", number)), defaultdict(lambda: None))

    def name_of(row: _Row) -> object:
        return row["Name"] or row["ExplicitName"] or row["InferredName"]

    def field(row: _Row) -> dict[str, object]:
        types = (_DATA_TYPES.get(row[key]) for key in ("ExplicitDataType", "InferredDataType"))
        kpi = one("KPI", row["KPIID"])
        return {
            "name": name_of(row),
            "expression": row["Expression"],
            "description": row["Description"],
            "sourceColumn": row["SourceColumn"],
            "dataType": next(filter(None, types), None),
            "isKey": bool(row["IsKey"]),
            "formatStringDefinition": {
                "expression": one("FormatStringDefinition", row["FormatStringDefinitionID"])["Expression"]
            },
            "kpi": {f"{part.lower()}Expression": kpi[f"{part}Expression"] for part in ("Target", "Status", "Trend")},
        }

    def source(row: _Row) -> dict[str, object]:
        kind = _SOURCES.get(row["Type"] or row["BindingType"], "other")
        text = {"entityName" if kind == "entity" else "expression": row["QueryDefinition"]}
        origin = one("Expression", row["ExpressionSourceID"])["Name"]
        return {"type": kind, "schemaName": row["SchemaName"], "expressionSource": origin, **text}

    def hierarchy(row: _Row) -> dict[str, object]:
        levels = (
            (level["Name"], one("Column", level["ColumnID"])) for level in having("Level", "HierarchyID", row["ID"])
        )
        return {"name": row["Name"], "levels": [{"name": name, "column": name_of(column)} for name, column in levels]}

    def table(row: _Row) -> dict[str, object]:
        columns, measures, partitions, hierarchies = (
            having(kind, "TableID", row["ID"]) for kind in ("Column", "Measure", "Partition", "Hierarchy")
        )
        items = having("CalculationItem", "CalculationGroupID", row["CalculationGroupID"])
        return {
            "name": row["Name"],
            "description": row["Description"],
            "columns": [field(own) for own in columns if _ROW_NUMBER not in (own["Type"], own["BindingType"])],
            "measures": list(map(field, measures)),
            "partitions": [{"source": source(own)} for own in partitions],
            "hierarchies": list(map(hierarchy, hierarchies)),
            "calculationGroup": {"calculationItems": list(map(field, items))},
            "refreshPolicy": {"sourceExpression": one("RefreshPolicy", row["RefreshPolicyID"])["SourceExpression"]},
        }

    def relationship(row: _Row) -> dict[str, object]:
        ends = ((side, kind) for side in ("From", "To") for kind in ("Table", "Column"))
        named = {side.lower() + kind: name_of(one(kind, row[f"{side}{kind}ID"])) for side, kind in ends}
        return {**named, "isActive": bool(row["IsActive"])}

    rules = ((one("Table", row["TableID"])["Name"], row["FilterExpression"]) for row in rows["TablePermission"])
    model = {
        "tables": [table(row) for row in rows["Table"] if not (row["SystemFlags"] or 0) & _INTERNAL],
        "relationships": list(map(relationship, rows["Relationship"])),
        "expressions": list(map(field, rows["Expression"])),
        "functions": list(map(field, rows["Function"])),
        "roles": [{"tablePermissions": [{"name": name, "filterExpression": rule} for name, rule in rules]}],
    }
    return {"model": model}
