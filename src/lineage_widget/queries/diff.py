"""What changed from one graph to another, and what that reaches.

Moving a statement, or changing the spacing or letter case of a formula outside its quotes, is no change.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from lineage_widget.model.graph import Graph
from lineage_widget.model.records import STAR, Column, Node
from lineage_widget.queries.idle import idle_notes
from lineage_widget.queries.impact import Effect, Hit, follow_changes
from lineage_widget.queries.lookup import Target
from lineage_widget.queries.rows import (
    Card,
    Rows,
    as_text,
    code_span,
    counted,
    field_text,
    filled_fields,
    first_notes,
    shortened,
)
from lineage_widget.queries.trace import value_edges

Change = Literal["added", "removed", "changed"]

_TOKEN = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|\w+|\S""")
_MARKDOWN_ROWS = 50


class NodeChange(Struct, frozen=True):
    """A node, or a column of a node that both graphs have."""

    change: Change
    node: str
    column: str | None = None
    detail: str | None = None


class EdgeChange(Struct, frozen=True):
    """An edge between nodes, or into a column of a node that both graphs have."""

    change: Change
    source: str
    source_column: str | None
    target: str
    target_column: str | None
    kind: str | None


class FormulaChange(Struct, frozen=True):
    """The formula of a column, or with no column, what decides the node's rows."""

    change: Change
    node: str
    column: str | None
    before: str | None
    after: str | None


class Diff(Card, frozen=True):
    """The changes between two graphs. It is false where there are none."""

    summary: str
    nodes: Rows[NodeChange]
    edges: Rows[EdgeChange]
    formulas: Rows[FormulaChange]
    #: What the changes reach. Each `path` starts at its cause.
    impact: Rows[Hit]

    def __bool__(self) -> bool:
        return bool(self.nodes or self.edges or self.formulas)

    def to_markdown(self) -> str:
        """A comment for a pull request. Names and SQL stand in code spans, so they stay text.

        >>> import lineage_widget as lw
        >>> old, new = (lw.from_sql(f"CREATE VIEW v AS SELECT a * {n} AS b FROM t") for n in (2, 3))
        >>> old.diff(new).to_markdown().splitlines()[-1]
        '| changed | `v` | `b` | `a * 2` | `a * 3` |'
        """
        parts = ["### Lineage changes", self.summary]
        for title in ("nodes", "edges", "formulas", "impact"):
            if rows := getattr(self, title):
                parts += [f"#### {title.capitalize()}", _markdown_table(rows)]
        parts += [f"- {code_span(shortened(note))}" for note in first_notes(self.impact)]
        return "\n\n".join(parts) + "\n"


def diff(graph: Graph, other: Graph) -> Diff:
    """The changes that turn `graph` into `other`."""
    shared = [node for node in other.nodes if node in graph.nodes]
    nodes = [NodeChange("added", node) for node in other.nodes if node not in graph.nodes]
    nodes += [NodeChange("removed", node) for node in graph.nodes if node not in other.nodes]
    nodes += [change for node in shared for change in _node_changes(graph.nodes[node], other.nodes[node])]
    edges = list(_edge_changes(graph, other, shared))
    formulas = [change for node in shared for change in _formula_changes(graph, other, node)]

    gone: list[tuple[Target, Effect]] = [(Target(c.node, c.column), "value") for c in nodes if c.change == "removed"]
    changed: list[tuple[Target, Effect]] = [
        (Target(node, column), "value" if column else "rows")
        for node, column in (
            *(
                (c.node, c.column)
                for c in nodes
                if c.column and c.change == "changed" and _is_retyped(graph, other, c.node, c.column)
            ),
            *((c.target, c.target_column) for c in edges),
            *((c.node, c.column) for c in formulas),
        )
        if node in graph.nodes and node in other.nodes
    ]
    hits: dict[tuple[str, str | None, str], Hit] = {}
    for hit in follow_changes(other, dict.fromkeys(changed)) + follow_changes(graph, gone):
        if hit.node in other.nodes:
            hits.setdefault((hit.node, hit.column, hit.effect), hit)
    counts = ((nodes, "node or column change"), (edges, "edge change"), (formulas, "formula change"))
    summary = ", ".join(counted(len(items), noun) for items, noun in counts if items)
    reached = counted(len({hit.node for hit in hits.values()}), "node")
    return Diff(
        f"{summary}; {reached} downstream affected." if summary else "No changes.",
        Rows(NodeChange, nodes),
        Rows(EdgeChange, edges),
        Rows(FormulaChange, formulas),
        Rows(Hit, hits.values(), idle_notes(other, (place for place, _ in gone))),
    )


def _node_changes(old: Node, new: Node) -> Iterator[NodeChange]:
    if detail := _differences(old, new, ("kind", "layer", "domain", "owner", "tags", "description")):
        yield NodeChange("changed", new.id, None, detail)
    was, now = (node.properties.get("status") or "none" for node in (old, new))
    if was != now:
        yield NodeChange("changed", new.id, None, f"status: {was} → {now}")
    before, after = ({column.name.lower(): column for column in node.columns} for node in (old, new))
    for key, column in (before | after).items():
        if key not in before or key not in after:
            yield NodeChange("added" if key in after else "removed", new.id, column.name)
        elif new.complete and _is_only_named(column) and not _is_only_named(before[key]):
            yield NodeChange("removed", new.id, column.name, "still named elsewhere")
        elif detail := _differences(before[key], column, ("type", "primary_key", "tags", "description")):
            yield NodeChange("changed", new.id, column.name, detail)


def _is_retyped(old: Graph, new: Graph, node: str, name: str) -> bool:
    before, after = old.column(node, name), new.column(node, name)
    return bool(before and after and _differences(before, after, ["type"]))


def _is_only_named(column: Column) -> bool:
    """Whether the column is listed only because a step or its documentation names it, and nothing gives it."""
    return column.type is None and column.transform is None


def _differences(old: Node | Column, new: Node | Column, fields: Iterable[str]) -> str:
    values = ((field, as_text(getattr(old, field)), as_text(getattr(new, field))) for field in fields)
    return "; ".join(f"{field}: {a or 'none'} → {b or 'none'}" for field, a, b in values if a.lower() != b.lower())


def _edge_changes(old: Graph, new: Graph, shared: Iterable[str]) -> Iterator[EdgeChange]:
    before, after = (dict.fromkeys((e.source, e.target, e.kind) for e in graph.edges) for graph in (old, new))
    for source, target, kind in before | after:
        if ((source, target, kind) in before) != ((source, target, kind) in after):
            yield EdgeChange(
                "added" if (source, target, kind) in after else "removed", source, None, target, None, kind
            )
    for node in shared:
        was, now = (
            {
                (edge.source, edge.source_column.lower(), edge.target_column.lower()): edge
                for edge in value_edges(graph, node, STAR, "upstream")
            }
            for graph in (old, new)
        )
        for key, edge in (was | now).items():
            if (key in was) != (key in now):
                change: Change = "added" if key in now else "removed"
                yield EdgeChange(change, edge.source, edge.source_column, node, edge.target_column, None)


def _formula_changes(old: Graph, new: Graph, node: str) -> Iterator[FormulaChange]:
    before, after = _formulas(old, node), _formulas(new, node)
    kinds = [sorted({bound.step.kind for bound in graph.steps_writing(node)}) for graph in (old, new)]
    if all(kinds) and kinds[0] != kinds[1]:
        for side, own in zip((before, after), kinds, strict=True):
            side.setdefault("", (None, []))[1].append(f"written by {', '.join(own)}")
    for key, (column, _) in (before | after).items():
        was, now = (side[key][1] if key in side else [] for side in (before, after))
        if was != now and set(map(_normal_tokens, was)) != set(map(_normal_tokens, now)):
            change: Change = "changed" if was and now else "added" if now else "removed"
            yield FormulaChange(change, node, column, "; ".join(was) or None, "; ".join(now) or None)


def _formulas(graph: Graph, node: str) -> dict[str, tuple[str | None, list[str]]]:
    """For each lower-cased column its spelling and formulas, and under the empty name what decides rows."""
    found: dict[str, tuple[str | None, list[str]]] = {}
    for bound in graph.steps_writing(node):
        texts: list[tuple[str | None, str | None]] = [(o.column, o.expression) for o in bound.outputs if o.node == node]
        stated = {column for column, text in texts if text}
        texts += [
            (e.target_column, e.expression) for e in bound.edges if e.target == node and e.target_column not in stated
        ]
        texts += [(None, text) for text in bound.step.filters]
        for clause, count in Counter(bound.step.clauses).items():
            texts.append((None, clause if count == 1 else f"{clause} ({count})"))
        # A GROUP BY key is in no predicate, but changes the rows all the same.
        words = {word for text in bound.step.filters for word in re.findall(r"\w+", text.lower())}
        texts += [(None, f"by {owner}.{name}") for owner, name in bound.row_columns if name.lower() not in words]
        for column, text in texts:
            if text and text not in (known := found.setdefault((column or "").lower(), (column, []))[1]):
                known.append(text)
    return found


def _normal_tokens(text: str) -> tuple[str, ...]:
    return tuple(token if token[0] in "'\"" else token.lower() for token in _TOKEN.findall(text))


def _markdown_table(rows: Rows[Any]) -> str:
    fields = [field for field in filled_fields(rows) if field not in ("parent", "depth")]
    lines = [[field.replace("_", " ") for field in fields], ["---"] * len(fields)]
    lines += [[_markdown_cell(row, field) for field in fields] for row in rows[:_MARKDOWN_ROWS]]
    more = f"\n\nAnd {len(rows) - _MARKDOWN_ROWS:,} more." if len(rows) > _MARKDOWN_ROWS else ""
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + more


def _markdown_cell(row: Struct, field: str) -> str:
    text = shortened(field_text(row, field)).strip()
    if not text or field in ("change", "kind", "effect", "ambiguous"):
        return text
    # An odd number of backslashes keeps a bar from ending the cell.
    return code_span(re.sub(r"(\\*)\|", lambda bar: bar[1] * 2 + r"\|", text))
