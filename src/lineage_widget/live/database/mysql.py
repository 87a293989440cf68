"""The procedures, functions, triggers and events of MySQL and MariaDB."""

from lineage_widget.live.database.catalog import Ask, Catalog, Refused, Routine

SYSTEM_SCHEMAS = ("mysql", "performance_schema", "sys")
_ROUTINES = """
SELECT routine_schema, routine_name, routine_type FROM information_schema.routines
UNION ALL SELECT trigger_schema, trigger_name, 'TRIGGER' FROM information_schema.triggers
UNION ALL SELECT event_schema, event_name, 'EVENT' FROM information_schema.events
ORDER BY 3, 1, 2"""


def complete(catalog: Catalog, ask: Ask) -> None:
    for schema, name, kind in ask(_ROUTINES):
        if schema in catalog.schemas or (kind == "FUNCTION" and schema not in SYSTEM_SCHEMAS):
            spelt = ".".join("`" + part.replace("`", "``") + "`" for part in (schema, name))
            try:
                sql = ask(f"SHOW CREATE {kind} {spelt}")[0][3 if kind == "EVENT" else 2]
            except Refused:
                sql = None
            # The statement leaves out the schema, and another may have a routine of this name.
            sql = (sql or "").replace(f"{kind} `{name}`", f"{kind} {spelt}", 1)
            catalog.routines.append(Routine((schema, name), kind.lower(), sql))
