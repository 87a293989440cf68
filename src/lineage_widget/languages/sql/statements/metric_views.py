"""Databricks metric views, whose body is YAML: a source, joins, a filter, dimensions and measures."""

import re
from typing import Any

from lineage_widget.inputs.bounded_yaml import InvalidYaml, yaml_document
from lineage_widget.languages.sql.statement import Statement
from lineage_widget.languages.sql.syntax.span import TokenSpan, UnreadableSql
from lineage_widget.plan.operators import Alias, Project


def _entries(holder: dict[Any, Any], *keys: str) -> list[dict[Any, Any]]:
    lists = (holder.get(key) for key in keys)
    return [entry for found in lists if isinstance(found, list) for entry in found if isinstance(entry, dict)]


def _select_item(field: dict[Any, Any]) -> str:
    """`source.*` has no name."""
    alias = "AS `{}`".format(str(field["name"]).replace("`", "``")) if "name" in field else ""
    return f"{field.get('expr') or ''}\n{alias}"


def metric_view(statement: Statement, body: TokenSpan) -> int:
    """The view's dimensions and measures as columns."""
    try:
        view = yaml_document(body.value())
    except InvalidYaml as error:
        raise UnreadableSql(f"its YAML is not valid ({error})", body.at) from None

    def sql(text: object) -> TokenSpan:
        if not isinstance(text, str) or not text.strip():
            raise UnreadableSql("its YAML lacks a source or an expr", body.at)
        return statement.context.tokens_of(text, body.at)

    def rows(entry: dict[Any, Any], name: str) -> int:
        source = sql(entry.get("source"))
        op = statement.query(source) if source.is_query() else statement.scan(statement.take_name(source))
        return statement.add(Alias(op, (name,)))

    view = view if isinstance(view, dict) else {}
    source = rows(view, "source")
    joins = [("source", join) for join in _entries(view, "joins")]  # Each with the name of its parent.
    for _, join in joins:
        nested = [child for child in _entries(join, "joins") if not any(child is known for _, known in joins)]
        joins += [(str(join.get("name")), child) for child in nested]
    # A bare name is the source's; a joined table's columns need its name in front.
    joined = tuple(rows(join, str(join.get("name"))) for _, join in joins)
    # YAML takes a bare `on` for `true`.
    conditions = [*filter(None, (*(join.get("on", join.get(True)) for _, join in joins), view.get("filter")))]
    for parent, join in joins:
        conditions += [f"`{parent}`.`{key}` = `{join.get('name')}`.`{key}`" for key in join.get("using") or ()]
    names = "|".join(re.escape(str(join.get("name"))) for _, join in joins)

    def flat(text: str) -> str:
        """`buyer.land.name` is the `name` of the join `land`."""
        return re.sub(rf"(?i)\b(?:{names})\.(?=(?:{names})\.)", "", text) if names else text

    ops = [statement.add(Project(source, (), outer=joined))]
    for condition in conditions:
        kept = statement.query("SELECT * WHERE", sql(flat(str(condition))), input=source, outer=joined)
        ops.append(statement.add(Project(kept, ())))
    # An expression may use the dimensions and measures before it.
    fields = ", ".join(map(_select_item, _entries(view, "dimensions", "fields", "measures")))
    return statement.unite(*ops, statement.query("SELECT", sql(flat(fields)), input=source, outer=joined))
