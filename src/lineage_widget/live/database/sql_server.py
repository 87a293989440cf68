"""The procedures, functions, triggers and synonyms of SQL Server, Azure SQL and Fabric's warehouses."""

from lineage_widget.live.database.catalog import Ask, Catalog, Relation, Routine

_ROLES = "owner accessadmin securityadmin ddladmin backupoperator datareader datawriter denydatareader denydatawriter"
SYSTEM_SCHEMAS = ("sys", "guest", "queryinsights", *(f"db_{role}" for role in _ROLES.split()))
_KINDS = {"P": "procedure", "TR": "trigger"}
#: The definition is NULL where it is encrypted, or the user lacks VIEW DEFINITION.
_MODULES = """
SELECT SCHEMA_NAME(o.schema_id), o.name, RTRIM(o.type), m.definition
FROM sys.objects o LEFT JOIN sys.sql_modules m ON m.object_id = o.object_id
WHERE o.type IN ('P', 'TR', 'FN', 'IF', 'TF') AND o.is_ms_shipped = 0 ORDER BY 3, 1, 2"""


def complete(catalog: Catalog, ask: Ask) -> None:
    ((catalog.name,),) = ask("SELECT DB_NAME()")
    for schema, name, type, sql in ask(_MODULES):
        catalog.routines.append(Routine((schema, name), _KINDS.get(type, "function"), sql or ""))
    for schema, name, target in ask("SELECT SCHEMA_NAME(schema_id), name, base_object_name FROM sys.synonyms"):
        if schema in catalog.schemas:
            catalog.relations[schema, name] = Relation(True, sql=f"SELECT * FROM {target}")
