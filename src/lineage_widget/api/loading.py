"""The ways to make a Lineage."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from lineage_widget.api.lineage import Lineage
from lineage_widget.link.inputs import Inputs, join_inputs
from lineage_widget.model.errors import LineageError
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.records import Diagnostic, Direction, place
from lineage_widget.model.warning_codes import UNSUPPORTED_CODE
from lineage_widget.plan.unit import Unit
from lineage_widget.queries.rows import count_phrase
from lineage_widget.readers import registry as formats
from lineage_widget.reading.discover import discover, from_pasted, options
from lineage_widget.reading.schema import schema_inputs
from lineage_widget.runtime.cache import Cache
from lineage_widget.runtime.garbage_collection import rare_collections
from lineage_widget.runtime.saving import InputPaths

_SHOWN = 10
_DATABASE_SUFFIXES = (".db", ".db3", ".ddb", ".duckdb", ".sqlite", ".sqlite3")


def load(
    *inputs: str | os.PathLike[str] | Mapping[str, Any] | Sequence[Any],
    dialect: str | None = None,
    schema: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
    config: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    cache: bool = True,
    strict: bool = False,
    progress: bool | None = None,
) -> Lineage:
    """Read files, folders, globs, zips or parsed JSON into one graph. With no input, read the current folder.

    A SQLite or DuckDB file is read only where it is named.
    Formats and SQL dialects are detected. `schema` lists the columns of tables that no input declares, `params`
    gives values to variables, and `config` takes the place of a `lineage.yml` beside the input. What cannot be read
    becomes a warning, or with `strict` an error. With `cache`, only what has changed since an earlier load is read
    again. `progress` forces the progress bar on or off.

    >>> import lineage_widget as lw
    >>> lineage = lw.load({"nodes": [{"id": "gold.dbo.sales", "type": "gold"}], "edges": []})
    >>> [node.layer for node in lineage.nodes()]
    ['gold']
    """
    settings = replace(options(dialect, params, config), open_named=_database_file)
    config_files = [str(settings.config_file.resolve())] if settings.config_file else []
    declared = replace(schema_inputs(schema), files=InputPaths(frozenset(config_files)))
    given = inputs or (".",)
    with Cache(cache) as stored, rare_collections():
        found = join_inputs([discover(source, replace(settings, cache=stored, progress=progress)) for source in given])
    names = [f"'{x}'" if isinstance(x, str | os.PathLike) else f"the {type(x).__name__}" for x in given]
    lineage = _lineage_of(found, declared, ", ".join(names[:_SHOWN]) if inputs else "the current folder")
    if strict and (warnings := lineage._graph.warnings):
        raise LineageError(f"{count_phrase(len(warnings), 'warning')} with strict=True:{_list_warnings(warnings)}")
    return lineage


def from_sql(
    text: str,
    *,
    dialect: str | None = None,
    schema: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
) -> Lineage:
    """Read SQL text, or dbt models that each follow a `-- model: name` line.

    >>> import lineage_widget as lw
    >>> lineage = lw.from_sql("CREATE VIEW v AS SELECT * FROM db.t", schema={"db.t": ["a", "b"]})
    >>> [edge.target_column for edge in lineage.column_edges()]
    ['a', 'b']
    """
    found = from_pasted(text, "<sql>", formats.read_sql, options(dialect, params))
    return _lineage_of(found, schema_inputs(schema), "the text")


def from_text(text: str, *, dialect: str | None = None) -> Lineage:
    """Read pasted text in any format that `load` reads.

    >>> import lineage_widget as lw
    >>> [node.id for node in lw.from_text("INSERT INTO b SELECT x FROM a").nodes()]
    ['a', 'b']
    """
    return _lineage_of(from_pasted(text, "<text>", formats.read_text, options(dialect, None)), Inputs(), "the text")


def from_tables(tables: Any, *, schema: str | Mapping[str, Any] | None = None) -> Lineage:
    """Read metadata tables: Entities and TargetEntitySources, and any jobs, watermarks, classifications and tags.

    `tables` maps their names to DataFrames (pandas, polars, Spark) or files. It may also be a database connection
    (DB-API or SQLAlchemy), a path, or one frame of sources and targets. `schema` names the database schema that
    holds the tables; as a mapping, it lists columns as it does for `load`.

    >>> import lineage_widget as lw
    >>> lineage = lw.from_tables([{"source": "silver.vendors", "target": "gold.suppliers"}])
    >>> [(edge.source, edge.target) for edge in lineage.edges()]
    [('silver.vendors', 'gold.suppliers')]
    """
    from lineage_widget.reading.tables import table_inputs

    name, columns = (schema, None) if isinstance(schema, str) else (None, schema)
    hint = " Give Entities and TargetEntitySources, or a table with the columns source and target."
    return _lineage_of(table_inputs(tables, name), schema_inputs(columns), "the tables", hint)


def from_spark(
    spark: Any,
    *,
    focus: str | None = None,
    direction: Direction = "both",
    depth: int | None = None,
    catalogs: str | Sequence[str] | None = None,
    since: int | timedelta | date | str | None = None,
    lineage_schema: str = "system.access",
) -> Lineage:
    """Read a Spark session's tables and views, and what Unity Catalog recorded in `lineage_schema`.

    With a `focus`, read only what lies within `depth` hops of that table in `direction`. `since` is a number of days
    or the first day to look at, and 90 days by default. Spark removes the repeats, so only distinct edges come back.

    >>> import lineage_widget as lw
    >>> lineage = lw.from_spark(spark, focus="gold.sales", direction="upstream")
    >>> lineage.upstream("gold.sales")[0].node.endswith("silver.orders")
    True
    """
    from lineage_widget.live.spark.read import spark_inputs

    found = spark_inputs(spark, focus, direction, depth, catalogs, since, lineage_schema)
    return _lineage_of(found, Inputs(), "this Spark session", " It has no tables, and no lineage in that time.")


def from_database(connection: Any, *, schemas: str | Sequence[str] | None = None) -> Lineage:
    """Read a database's tables, views and routines from its catalog. No row is read, and nothing is changed.

    `connection` is one of sqlite3 or DuckDB, or a SQLAlchemy Engine or Connection. Without `schemas`, all are read.

    >>> import sqlite3
    >>> import lineage_widget as lw
    >>> connection = sqlite3.connect(":memory:")
    >>> _ = connection.executescript("CREATE TABLE orders (amount); CREATE VIEW paid AS SELECT * FROM orders")
    >>> [(hop.node, hop.column) for hop in lw.from_database(connection).upstream("paid.amount")]
    [('orders', 'amount')]
    >>> connection.close()
    """
    from lineage_widget.live.database.read import database_inputs

    return _lineage_of(database_inputs(connection, schemas), Inputs(), "the database", " It has no tables or views.")


def from_notebook() -> Lineage:
    """Read the cells that have run in this kernel, in that order, and the frames that its variables hold.

    The variable `df` is the node `frame:df`, with its real columns and types. No value is read, and no lazy frame is
    computed. Cells that failed are left out.

    >>> import lineage_widget as lw
    >>> lw.from_notebook()
    Traceback (most recent call last):
    lineage_widget.model.errors.LineageError: No notebook is running here, so there is no history of cells. \
Save the code and read its file instead: lw.load('my-script.py').
    """
    from lineage_widget.live.notebook.read import notebook_inputs

    hint = " No variable holds a frame, and no cell that has run reads or writes a table."
    return _lineage_of(notebook_inputs(), Inputs(), "this notebook", hint)


def from_fabric(
    workspace: str | Sequence[str] | None = None, *, token: Any = None, endpoint: str | None = None
) -> Lineage:
    """Download and read the items of a Fabric workspace, or of a list of them, by name or id. Nothing is changed there.

    In a Fabric notebook, the workspace and the token are the notebook's own. Elsewhere `token` is an access token
    or an Azure credential. `endpoint` is the API's base address with its version; the token goes nowhere else.

    >>> import lineage_widget as lw
    >>> [hop.node for hop in lw.from_fabric().upstream("gold.sales")]
    ['gold.orders', 'bronze.orders']
    """
    from lineage_widget.live.fabric.read import fabric_inputs

    found = fabric_inputs(workspace, token, endpoint)
    return _lineage_of(found, Inputs(), "the workspace", " It has no tables, and no items that read or write any.")


def demo() -> Lineage:
    """A small web shop's data platform, from its source systems to its reports.

    >>> import lineage_widget as lw
    >>> "shop.orders" in {hop.node for hop in lw.demo().upstream("fct_sales.amount_eur")}
    True
    """
    return load(Path(__file__).parents[1] / "demo_project", cache=False)


def _database_file(path: Path, masks: Sequence[str]) -> Unit | None:
    if path.suffix.lower() not in _DATABASE_SUFFIXES:
        return None
    from lineage_widget.live.database.files import read_database_file

    return read_database_file(path, masks)


def _lineage_of(found: Inputs, declared: Inputs, what: str, hint: str = "") -> Lineage:
    lineage = Lineage(found | declared)
    graph = lineage._graph
    read = {source.format for source in graph.sources} - {formats.UNREADABLE}
    # A fragment may truly say that there is nothing, or hold only its producer's warnings.
    if not read or not (graph.nodes or "fragment" in read):
        hint = hint or " It holds no SQL, notebook, dbt model, graph fragment or other input that names a table."
        causes = _list_warnings([warning for warning in graph.warnings if warning.code != UNSUPPORTED_CODE])
        causes += _list_formats([warning for warning in graph.warnings if warning.code == UNSUPPORTED_CODE])
        if found.skipped:
            causes += "\nThese were skipped. To read one, name it with a path or glob:"
            causes += "".join(f"\n  {cause}" for cause in found.skipped[:_SHOWN])
        raise LineageError(f"Found no lineage in {what}.{causes or hint}", is_empty_input=True)
    return lineage


def _list_formats(warnings: Sequence[Diagnostic]) -> str:
    """A line for each format that was recognised, the most frequent first."""
    by_format = group_by_key((warning.subject or warning.message, warning) for warning in warnings)
    lines = (
        f"\n  {format} ({len(own):,}, such as {own[0].file}): {own[0].remedy or own[0].message}"
        for format, own in sorted(by_format.items(), key=lambda pair: -len(pair[1]))
    )
    return f"\nThese were recognised, but their formats are not read [{UNSUPPORTED_CODE}]:{''.join(lines)}" * bool(
        warnings
    )


def _list_warnings(warnings: Sequence[Diagnostic]) -> str:
    lines = [f"\n  {place(w.file, w.line)}: {w.message} [{w.code}]" for w in warnings[:_SHOWN]]
    return "".join(lines) + (f"\n  and {len(warnings) - _SHOWN} more" if len(warnings) > _SHOWN else "")
