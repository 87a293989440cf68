"""Write the figure as SVG, as PDF, or as PNG at twice its size so that it stays sharp on a slide."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import asdict

from lineage_widget.diagram.local import LocalPaths
from lineage_widget.diagram.options import ViewOptions
from lineage_widget.diagram.wire import View
from lineage_widget.export.export import Export, fragments_of, prepare
from lineage_widget.export.figure.drawing import SANS, Picture
from lineage_widget.export.figure.figure import figure
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph

_MOST_PIXELS = 50_000_000
_LETTER = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><text y="9" font-family="{}">{}</text></svg>'


def saved_figure(export: Export) -> Picture:
    """A file has no host whose theme it could follow."""
    return figure(export, "dark" if export.options.theme == "dark" else "light")


def export_of(graph: Graph, view: View, roots: Sequence[Path]) -> Export:
    """What a figure of the view shows: its selection, or else its focus."""
    focus, options = view.selected or view.focus, ViewOptions.of(asdict(view))
    paths = LocalPaths(graph.nodes, roots)
    texts = (*graph.nodes, *(warning.message for warning in graph.warnings))
    if focus or options.filters or options.color_by or any(paths.text(text) != text for text in texts):
        return prepare(graph, focus, options, True, roots)
    # There is nothing to cut or hide, and a copy of a large graph would have to find its parts and gaps anew.
    return Export(graph, None, options, roots, fragments=fragments_of(graph))


def write_svg(export: Export) -> bytes:
    return saved_figure(export).svg.encode()


def write_png(export: Export) -> bytes:
    try:
        from resvg_py import svg_to_bytes
    except ImportError:
        raise LineageError("PNG needs resvg: run `pip install resvg-py`, or save an .svg.") from None
    _check_font("PNG", lambda svg: svg_to_bytes(svg_string=svg))
    drawn = saved_figure(export)
    scale = min(2, (_MOST_PIXELS / (drawn.width * drawn.height)) ** 0.5)
    return bytes(svg_to_bytes(svg_string=drawn.svg, width=round(drawn.width * scale)))


def write_pdf(export: Export) -> bytes:
    try:
        from svg2pdf_py import FontDatabase, svg_to_pdf
    except ImportError:
        raise LineageError("PDF needs svg2pdf: run `pip install svg2pdf-py`, or save an .svg.") from None
    fonts = FontDatabase.system()
    _check_font("PDF", lambda svg: svg_to_pdf(svg, fonts))
    return bytes(svg_to_pdf(saved_figure(export).svg, fonts))


def _check_font(format: str, render: Callable[[str], object]) -> None:
    """Without a font, a renderer leaves out all text and says nothing."""
    if render(_LETTER.format(SANS, "M")) == render(_LETTER.format(SANS, "")):
        raise LineageError(
            f"{format} needs a font, and this machine has none. Install Liberation Sans, or save an .svg."
        )
