"""What a card says, and how large that makes it. Lengths are pixels at 100%."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Final, Literal, NamedTuple

from lineage_widget.diagram.theme import KIND_ICONS, LAYER_NAMES, MARK_ICONS
from lineage_widget.diagram.wire import OutlineNode, WireColumn
from lineage_widget.export.figure.graph import Node, SliceGraph
from lineage_widget.export.figure.path import Path
from lineage_widget.export.figure.scope import Group
from lineage_widget.export.figure.text import text_width
from lineage_widget.model.records import STAR, Layer, Transform
from lineage_widget.queries.rows import count_phrase

HEADER: Final = 44
ROW: Final = 26
FOOTER: Final = 22
#: Where an edge between whole nodes meets a card, from its top.
PORT: Final = 26
TITLE_X: Final = 33
ROW_X: Final = 12
SIZES: Final = {"title": 13.5, "subtitle": 11.5, "row": 13, "action": 12}
_MIN_WIDTH: Final = 132
_MAX_WIDTH: Final = 236

Mark = Transform | Literal["rows"]
_State = Literal["selected", "lit", "plain", "dim"]


class Row(NamedTuple):
    name: str
    key: bool
    tags: tuple[str, ...]
    mark: Mark | None
    state: Literal["selected", "lit", "rows", "plain"]

    @property
    def marks_width(self) -> int:
        """The room that the row's icons take from its name."""
        return (18 if self.mark else 0) + (18 if self.key else 0) + (16 if self.tags else 0)

    @property
    def width(self) -> float:
        return ROW_X * 2 + text_width(self.name, SIZES["row"]) + self.marks_width


@dataclass(eq=False)
class Card:
    id: str
    layer: Layer
    icon: str
    title: str
    subtitle: str
    state: _State
    width: int
    height: int
    #: Its height before it was selected. A layout places cards by this.
    rest_height: int
    #: The height, from its top, that should line up with its neighbours'.
    anchor: int = PORT
    node: Node | None = None
    group: Group | None = None
    rows: tuple[Row, ...] = ()
    #: The line at its foot, such as "5 more".
    foot: str | None = None
    #: How many upstream and downstream neighbours are out of the picture.
    hidden: tuple[int, ...] = (0, 0)

    def port(self, column: str | None) -> int:
        """Where an edge meets the card: at its column's row if that is listed."""
        rows = (at for at, row in enumerate(self.rows) if column is not None and row.name.lower() == column.lower())
        return next((_middle(at) for at in rows), PORT)


def row_top(index: int) -> int:
    return HEADER + index * ROW


def qualifier(node: OutlineNode) -> str:
    """What stands before a node's name in its id, or else its kind."""
    rest = re.sub(r"^[a-z_]+:", "", node.id)
    before = rest[: -len(node.name)] if rest.lower().endswith(node.name.lower()) else ""
    if node.kind in ("table", "view", "file", "model-object") and re.search(r".[./]\Z", before):
        return before[:-1].removesuffix(":/")
    return re.sub(r"[-_]", " ", node.kind.replace("ml-", "ML-"))


def short_qualifier(node: OutlineNode) -> str:
    """A long one loses a default schema, and then its outer parts, since the innermost says most."""
    text = qualifier(node)
    if node.kind != "file" and text_width(text, SIZES["subtitle"]) > 130:
        text = re.sub(r"\.(dbo|public|default|main)\Z", "", text, flags=re.IGNORECASE)
    parts = re.split(r"(?<=[./])(?=[^./])", text)
    tails = ["".join(parts), *("…" + "".join(parts[at:]) for at in range(1, len(parts)))]
    return next((tail for tail in tails if text_width(tail, SIZES["subtitle"]) <= 130), tails[-1])


def node_card(graph: SliceGraph, node: Node, lit: Path | None, preview: int, listed: int, roomy: bool) -> Card:
    """The card lists `listed` columns, is placed as if it listed `preview`, and if `roomy` is wide enough for all."""
    every = _rows_of(graph, node, lit)
    on_path = [row for row in every if row.state != "plain"]
    keys_first = sorted(every, key=lambda row: not row.key)

    def listing(count: int) -> list[Row]:
        # "1 more" would take as much room as the column itself.
        chosen = {*on_path, *keys_first[: len(every) if count and len(every) == count + 1 else count]}
        return [row for row in every if row in chosen]

    at_rest, rows = listing(preview), listing(listed)
    total = max(len(every), node.outline.column_count)

    def foot(shown: list[Row]) -> str | None:
        if len(shown) >= total:
            return count_phrase(total, "column") if len(shown) > len(at_rest) else None
        return f"{total - len(shown):,} more" if shown else count_phrase(total, "column")

    title, subtitle = node.outline.name, " · ".join([short_qualifier(node.outline), *node.outline.tags[:2]])
    widths = [*(min(row.width, 200) for row in every if roomy), *(row.width for row in (on_path if roomy else rows))]
    first = next((at for at, row in enumerate(at_rest) if row.state in ("lit", "selected")), 0)
    state: _State = "selected" if lit and lit.start.node == node.id else _state(lit, [node])
    size = _width(title, subtitle, widths), _height(len(rows), foot(rows)), _height(len(at_rest), foot(at_rest))
    card = Card(node.id, node.outline.layer, KIND_ICONS[node.outline.kind], title, subtitle, state, *size)
    return replace(card, anchor=_middle(first) if on_path else PORT, node=node, rows=tuple(rows), foot=foot(rows))


def group_card(group: Group, lit: Path | None) -> Card:
    tables = all(node.outline.kind in ("table", "view") for node in group.members)
    title = group.domain or LAYER_NAMES[group.layer]
    subtitle = count_phrase(len(group.members) + group.left_out, "table" if tables else "item")
    state, size = _state(lit, group.members), (_width(f"{title}    ", subtitle, ()), _height(0), _height(0))
    return Card(group.id, group.layer, MARK_ICONS["group"], title, subtitle, state, *size, group=group)


def _state(lit: Path | None, nodes: list[Node]) -> _State:
    if lit is None:
        return "plain"
    return "lit" if any(node.id in lit.nodes for node in nodes) else "dim"


def _middle(index: int) -> int:
    return row_top(index) + ROW // 2 - 1


def _height(rows: int, foot: str | None = None) -> int:
    return row_top(rows) + (FOOTER if foot else 0) + (-2 if foot and not rows else 3)


def _width(title: str, subtitle: str, rows: Iterable[float]) -> int:
    text = max(text_width(title, SIZES["title"], True), min(text_width(subtitle, SIZES["subtitle"]), 130))
    return min(_MAX_WIDTH, math.ceil(max(_MIN_WIDTH, TITLE_X + 10 + text, *rows)))


def _rows_of(graph: SliceGraph, node: Node, lit: Path | None) -> list[Row]:
    """The node's listed columns, then those that only the path knows of."""
    values = lit.columns.get(node.id, {}) if lit else {}
    deciding = [link.column for link in lit.row_links if link.source == node.id] if lit else []
    columns: dict[str, WireColumn] = {}
    real = (column for column in node.columns if not column.documented_only)
    for column in (*real, *map(WireColumn, (*values.values(), *deciding))):
        columns.setdefault(column.name.lower(), column)
    selected = (lit.start.column or "").lower() if lit and lit.start.node == node.id else None
    rows = []
    for lower, column in columns.items():
        row = Row(column.name, column.primary_key, column.tags, column.transform, "plain")
        if lower == selected or lower in values:
            written = row.mark or next((formula.transform for _, formula in graph.formulas(node.id, row.name)), None)
            row = row._replace(state="selected" if lower == selected else "lit", mark=written)
        elif any(name.lower() == lower for name in deciding):
            row = row._replace(state="rows", mark="rows")
        rows.append(row._replace(mark="direct") if row.mark == "star" and row.name != STAR else row)
    return rows
