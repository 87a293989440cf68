"""What PostgreSQL's catalog has beyond the inspector: search paths, partitions, functions, triggers and rules."""

from lineage_widget.live.database.catalog import Ask, Catalog, Routine
from lineage_widget.model.names import DottedName

_RELATIONS = """
SELECT n.nspname, c.relname, c.relkind IN ('v', 'm'), pg_catalog.pg_get_partkeydef(c.oid)
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm')"""
_CHILDREN = """
SELECT cn.nspname, c.relname, pn.nspname, p.relname, c.relispartition
FROM pg_catalog.pg_inherits i
JOIN pg_catalog.pg_class c ON c.oid = i.inhrelid JOIN pg_catalog.pg_namespace cn ON cn.oid = c.relnamespace
JOIN pg_catalog.pg_class p ON p.oid = i.inhparent JOIN pg_catalog.pg_namespace pn ON pn.oid = p.relnamespace
WHERE c.relkind IN ('r', 'p', 'f') ORDER BY 1, 2"""
#: Not those of extensions. Each comes with its triggers, which say what its NEW and OLD are.
_FUNCTIONS = """
SELECT n.nspname, p.proname, p.prokind = 'p', l.lanname, p.proconfig, pg_catalog.pg_get_functiondef(p.oid),
  ARRAY(SELECT pg_catalog.pg_get_triggerdef(t.oid) FROM pg_catalog.pg_trigger t WHERE t.tgfoid = p.oid ORDER BY 1)
FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
JOIN pg_catalog.pg_language l ON l.oid = p.prolang
WHERE p.prokind IN ('f', 'p') AND l.lanname NOT IN ('c', 'internal')
  AND n.nspname NOT IN ('pg_catalog', 'information_schema')
  AND NOT EXISTS (SELECT 1 FROM pg_catalog.pg_depend d WHERE d.objid = p.oid AND d.deptype = 'e')
ORDER BY p.oid"""
_RULES = "SELECT schemaname, rulename, definition FROM pg_catalog.pg_rules ORDER BY 1, 2"


def complete(catalog: Catalog, ask: Ask) -> None:
    # It writes a view's query out anew, with a schema before each name that this session's path would not find.
    ((catalog.name, path),) = ask("SELECT current_database(), CAST(current_schemas(true) AS text[])")
    catalog.path, catalog.looks_beside = tuple(path), False
    for schema, name, is_view, partition_key in ask(_RELATIONS):
        if (relation := catalog.relations.get((schema, name))) is None:
            catalog.outside[schema, name] = is_view and schema not in ("pg_catalog", "information_schema")
        elif partition_key:
            relation.properties["partitioned_by"] = partition_key
    for schema, name, parent_schema, parent, is_partition in ask(_CHILDREN):
        if is_partition:
            catalog.partitions[schema, name] = parent_schema, parent
        else:
            catalog.heirs.append(((schema, name), (parent_schema, parent)))
    for schema, name, is_procedure, language, settings, sql, triggers in ask(_FUNCTIONS):
        paths = [own.partition("=")[2] for own in settings or () if own.startswith("search_path=")]
        own_path = tuple(part for text in paths for entry in text.split(",") for part in DottedName.parse(entry))
        kind, foreign = "procedure" if is_procedure else "function", "" if language in ("sql", "plpgsql") else language
        catalog.routines.append(Routine((schema, name), kind, ";\n".join([sql, *triggers]), own_path, foreign))
    catalog.routines += (Routine((schema, name), "rule", sql) for schema, name, sql in ask(_RULES))
