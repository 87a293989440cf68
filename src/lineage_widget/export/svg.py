"""Write the widget's picture as SVG, or as PNG at twice its size so that it stays sharp on a slide."""

from msgspec.structs import replace

from lineage_widget.diagram.wire import Slice, View
from lineage_widget.export.caveats import caveat
from lineage_widget.export.export import Export
from lineage_widget.export.figure.drawing import Picture, draw
from lineage_widget.export.figure.graph import SliceGraph
from lineage_widget.export.figure.scene import scene_of
from lineage_widget.export.figure.scope import GROUP_ABOVE
from lineage_widget.export.scene import MOST_CARDS, drawn_slice, opening_view
from lineage_widget.model.errors import LineageError

_MOST_PIXELS = 50_000_000
_LETTER = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><text y="9" font-family="{}">{}</text></svg>'
#: The renderer's own idea of `sans-serif` is Arial, which Linux seldom has.
_FAMILIES = ("Arial", "Liberation Sans", "Noto Sans", "Open Sans", "DejaVu Sans", "FreeSans", "Ubuntu", "Cantarell")


def write_svg(export: Export) -> bytes:
    return saved_picture(export).svg.encode()


def saved_picture(export: Export) -> Picture:
    """Nobody can open a group in a file, but anyone can zoom, so it has cards for far more nodes than the widget."""
    return picture(drawn_slice(export), with_fixed_theme(opening_view(export)), MOST_CARDS, caveat(*export.shown))


def with_fixed_theme(view: View) -> View:
    """A file has no host to follow."""
    return replace(view, theme="light") if view.theme == "auto" else view


def picture(part: Slice, view: View, group_above: int = GROUP_ABOVE, first: str = "", last: str = "") -> Picture:
    """`first` is a warning above the picture, and `last` follows its caption."""
    scene = scene_of(SliceGraph(part), view, group_above)
    return draw(scene, sankey=view.view == "sankey", theme=view.theme, first=first, last=last)


def write_png(export: Export) -> bytes:
    try:
        from resvg_py import svg_to_bytes
    except ImportError:
        raise LineageError("PNG needs resvg: run `pip install resvg-py`, or save an .svg.") from None

    def is_installed(family: str) -> bool:
        letter, blank = (svg_to_bytes(svg_string=_LETTER.format(family, text)) for text in ("M", ""))
        return letter != blank

    family = next(filter(is_installed, _FAMILIES), None)
    if family is None:
        raise LineageError("PNG needs a font, and this machine has none. Install Liberation Sans, or save an .svg.")
    drawn = saved_picture(export)
    scale = min(2, (_MOST_PIXELS / (drawn.width * drawn.height)) ** 0.5)
    return bytes(svg_to_bytes(svg_string=drawn.svg, width=round(drawn.width * scale), sans_serif_family=family))
