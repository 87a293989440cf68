"""An export as the front end's own records, which a page starts from."""

import sys
from dataclasses import asdict

from msgspec.structs import replace

from lineage_widget.diagram.options import FILTERS, ViewOptions
from lineage_widget.diagram.slice import slice_of
from lineage_widget.diagram.wire import Slice, View
from lineage_widget.export.export import Export
from lineage_widget.queries.lookup import Target


def view_of(focus: Target | None, options: ViewOptions) -> View:
    name = None if focus is None else str(focus)
    return View(focus=name, selected=name, height=None, **asdict(options))


def opening_view(export: Export) -> View:
    """The view that shows all of an export. Its filters are applied already, and may have cut paths from the focus."""
    view = view_of(export.focus, export.options)
    return replace(view, focus=None, **dict.fromkeys(FILTERS, ())) if export.options.filters else view


def whole_slice(export: Export) -> Slice:
    part = slice_of(export.graph, budget=sys.maxsize, work=0)
    if not export.carried:
        return part
    ids = [node.id for node in part.outline.nodes]
    edges = (
        replace(edge, carries=carries)
        for edge in part.outline.edges
        for carries in export.carried.get((ids[edge.source], ids[edge.target], edge.kind), [edge.carries])
    )
    return replace(part, outline=replace(part.outline, edges=tuple(dict.fromkeys(edges))))
