"""The figure of an export: its cards under a title and over a caption, folded until it is about a page high."""

from collections.abc import Iterator, Sequence
from typing import Final

from lineage_widget.diagram.options import Theme
from lineage_widget.export.caveats import caveat, gaps_shown
from lineage_widget.export.export import Export
from lineage_widget.export.figure.cards import Content, Line, Link
from lineage_widget.export.figure.drawing import MARGIN, Picture, draw
from lineage_widget.export.figure.layout import Layout, lay_out
from lineage_widget.export.figure.overview import overview
from lineage_widget.export.figure.path import SIZES, Path
from lineage_widget.export.figure.text import PLAIN, WARNING, shortened
from lineage_widget.export.stamp import stamp_of
from lineage_widget.queries.folding import MOST_CARDS
from lineage_widget.queries.formula_text import one_line
from lineage_widget.queries.gaps import by_cause
from lineage_widget.queries.rows import count_phrase

WIDTH: Final = 900
#: The height of a page's cards, for a width of 1. Hops are folded away only from a figure of twice that.
_PAGE: Final = 1.3
_GAPS_TOLD: Final = 3


def figure(export: Export, theme: Theme) -> Picture:
    width, stamp = export.width or WIDTH, stamp_of(export)
    content, layout = _fitted(export, width, stamp.project)
    first = caveat(*export.shown)
    notes = " ".join(filter(None, [*content.notes, _limits(export)]))
    key = "" if export.options.view == "sankey" else _key(content.links)
    foot = [Line(first, WARNING), *_gap_lines(export), Line(f"{notes} {key}".strip(), PLAIN), Line(str(stamp), PLAIN)]
    title = content.title if export.title is None else export.title
    subject = f"Lineage of {export.focus}" if export.focus else content.title
    caption = " ".join(filter(None, [first, f"{subject}.", notes]))
    return draw(layout, width, title, [line for line in foot if line.text], caption, theme)


def _fitted(export: Export, width: int, project: str) -> tuple[Content, Layout]:
    page = _PAGE * max(width, 700)

    def placed(content: Content) -> tuple[Content, Layout]:
        return content, lay_out(content, width - 2 * MARGIN, page, sankey=export.options.view == "sankey")

    if export.focus is None:
        return placed(overview(export, project))
    path = Path(export, export.focus)
    for size in SIZES:
        content, layout = placed(path.content(size))
        keeps_hops = size == [own for own in SIZES if own.cards == MOST_CARDS][-1]
        if layout.height <= page * (1.6 if keeps_hops else 1):
            break
    return content, layout


def _key(links: Sequence[Link]) -> str:
    dashed = ["A dashed link decides rows or values, and passes none on."] * any(link.is_condition for link in links)
    return " ".join(dashed + ["A dotted link is not certain."] * any(link.is_guess for link in links))


def _limits(export: Export) -> str:
    options = export.options
    limits = [f"{name} {', '.join(chosen)}" for name, chosen in options.filters.items()]
    limits += [f"to depth {options.depth}"] * (export.focus is not None and options.depth is not None)
    return f"Only {'; '.join(limits)}." if limits else ""


def _gap_lines(export: Export) -> Iterator[Line]:
    """A whole project has too many to list, and its cards count them."""
    causes = list(by_cause(gaps_shown(*export.shown)).values())
    if export.focus or len(causes) <= _GAPS_TOLD:
        yield from (Line(f"• {shortened(one_line(own[0].message), 200)}", WARNING) for own in causes[:_GAPS_TOLD])
        if rest := causes[_GAPS_TOLD:]:
            yield Line(f"• and {count_phrase(len(rest), 'more gap')}", WARNING)
