"""The suffixes under which SQL is saved."""

from typing import Final

#: These hold nothing but SQL. Each has the dialect that it hints at, if any.
SQL_SUFFIXES: Final[dict[str, str | None]] = {
    **dict.fromkeys((".sql", ".ddl")),
    **dict.fromkeys((".hql", ".hiveql"), "hive"),
    **dict.fromkeys((".tsql", ".mssql"), "tsql"),
    **dict.fromkeys((".pgsql", ".psql", ".plpgsql"), "postgres"),
    **dict.fromkeys((".plsql", ".pkb", ".pks"), "oracle"),
    **dict.fromkeys((".bteq", ".btq"), "teradata"),
    ".mysql": "mysql",
    ".snowsql": "snowflake",
    ".bqsql": "bigquery",
    ".sparksql": "spark",
}
#: Other programs use these too, so the text must show a statement.
SHARED_SUFFIXES: Final[dict[str, str | None]] = {
    **dict.fromkeys((".dml", ".prc", ".proc", ".sp", ".sproc", ".fnc", ".func", ".udf", ".trg", ".trigger")),
    **dict.fromkeys((".vw", ".viw", ".view", ".mv", ".mvw", ".tab", ".tbl", ".table", ".qry", ".query")),
    **dict.fromkeys((".db2", ".ssql", ".dsql", ".isql", ".ksql", ".impala", ".vsql")),
    **dict.fromkeys((".pls", ".plb", ".pck", ".pkg", ".pkh", ".bdy", ".spc", ".tps", ".tpb", ".typ", ".ora"), "oracle"),
    **dict.fromkeys((".hive", ".q"), "hive"),
    ".bq": "bigquery",
    ".presto": "presto",
    ".trino": "trino",
    ".athena": "athena",
}
SUFFIX_DIALECTS: Final = {suffix: name for suffix, name in (SQL_SUFFIXES | SHARED_SUFFIXES).items() if name}
