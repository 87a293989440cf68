"""Write the widget's picture as SVG, with no browser."""

from msgspec.structs import replace

from lineage_widget.diagram.wire import Slice, View
from lineage_widget.export.export import Export
from lineage_widget.export.figure.drawing import Picture, draw
from lineage_widget.export.figure.graph import SliceGraph
from lineage_widget.export.figure.scene import scene_of
from lineage_widget.export.figure.scope import GROUP_ABOVE
from lineage_widget.export.scene import MOST_CARDS, drawn_slice, opening_view


def write_svg(export: Export) -> bytes:
    return saved_picture(export).svg.encode()


def saved_picture(export: Export) -> Picture:
    """Nobody can open a group in a file, but anyone can zoom, so it has cards for far more nodes than the widget."""
    return picture(drawn_slice(export), with_fixed_theme(opening_view(export)), MOST_CARDS)


def with_fixed_theme(view: View) -> View:
    """A file has no host to follow."""
    return replace(view, theme="light") if view.theme == "auto" else view


def picture(part: Slice, view: View, group_above: int = GROUP_ABOVE) -> Picture:
    scene = scene_of(SliceGraph(part), view, group_above)
    return draw(scene, sankey=view.view == "sankey", theme=view.theme)
