"""`catalog.json`: all columns of each relation that exists, with their types."""

from collections.abc import Mapping
from typing import Any

from lineage_widget.inputs.documents import mapping, records, text_of, texts
from lineage_widget.model.names import Name, table_id
from lineage_widget.model.records import Column
from lineage_widget.plan.unit import Declaration, Unit, UnitBuilder
from lineage_widget.readers.dbt.notes import Note, declare


def read_catalog(document: Mapping[str, Any], path: str) -> Unit:
    unit = UnitBuilder(path)
    for key, entry in {**mapping(document, "nodes"), **mapping(document, "sources")}.items():
        about = mapping(entry, "metadata")
        if not (table := table_id(".".join(texts([about.get(part) for part in ("database", "schema", "name")])))):
            continue
        stated = records(entry, "columns")
        stated.sort(key=lambda column: column["index"] if isinstance(column.get("index"), int | float) else 0)
        named = {str(column["name"]): column for column in stated if text_of(column, "name")}
        columns = tuple(
            Column(name, text_of(column, "type") or None, description=text_of(column, "comment") or None)
            for name, column in named.items()
            if "." not in name or name.partition(".")[0] not in named  # BigQuery lists the fields of structs too.
        )
        declaration = Declaration(
            Name(table, exact=True),
            "view" if "view" in text_of(about, "type").lower() else "table",
            columns=columns,
            complete=bool(columns),
            description=text_of(about, "comment") or None,
        )
        name_in_dbt = ("." if key.startswith("source.") else "_").join(key.lower().split(".")[2:])
        declare(unit, declaration, Note(names=(name_in_dbt,), unique_id=key))
    return unit.build("dbt-catalog")
