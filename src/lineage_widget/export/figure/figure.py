"""The figure of an export: its cards under a title and over a caption, folded until it is about a page high."""

from collections.abc import Iterator, Sequence
from typing import Final

from lineage_widget.diagram.options import Theme
from lineage_widget.export.caveats import caveat, gaps_shown
from lineage_widget.export.export import Export
from lineage_widget.export.figure.cards import Content, Line, Link
from lineage_widget.export.figure.drawing import MARGIN, Picture, draw
from lineage_widget.export.figure.layout import lay_out
from lineage_widget.export.figure.overview import overview
from lineage_widget.export.figure.path import SIZES, Path
from lineage_widget.export.figure.text import PLAIN, WARNING, shortened
from lineage_widget.export.stamp import stamp_of
from lineage_widget.queries.folding import MOST_CARDS
from lineage_widget.queries.formula_text import one_line
from lineage_widget.queries.gaps import by_cause
from lineage_widget.queries.rows import count_phrase

WIDTH: Final = 900
#: The height of a page's text for a width of 1, as on A4 and Letter. A narrower figure still has a whole page.
_PAGE: Final = 1.38
_PAGE_WIDTH: Final = 640
#: How many pages high a figure may be before hops are folded away.
_TALLEST: Final = 1.6
_GAPS_TOLD: Final = 3


def figure(export: Export, theme: Theme) -> Picture:
    width, stamp, sankey = export.width or WIDTH, stamp_of(export), export.options.view == "sankey"
    page = _PAGE * max(width, _PAGE_WIDTH)
    first, gaps = caveat(*export.shown), list(_gap_lines(export))

    def drawn(content: Content) -> Picture:
        notes = " ".join(filter(None, [*content.notes, _limits(export)]))
        key = _key(content.links, sankey)
        foot = [Line(first, WARNING), *gaps, Line(f"{notes} {key}".strip(), PLAIN), Line(str(stamp), PLAIN)]
        title = content.title if export.title is None else export.title
        subject = f"Lineage of {export.focus}" if export.focus else content.title
        caption = " ".join(filter(None, [first, f"{subject}.", notes]))
        layout = lay_out(content, width - 2 * MARGIN, page, sankey=sankey)
        return draw(layout, width, title, [line for line in foot if line.text], caption, theme)

    if export.focus is None:
        return drawn(overview(export, stamp.project))
    path = Path(export, export.focus)
    with_all_hops = min(size for size in SIZES if size.cards == MOST_CARDS)
    for size in SIZES:
        picture = drawn(path.content(size))
        if picture.height <= page * (_TALLEST if size == with_all_hops else 1):
            break
    return picture


def _key(links: Sequence[Link], sankey: bool) -> str:
    if sankey:
        is_dashed = any(link.is_condition or link.is_guess for link in links)
        return "A dashed band only decides rows or values, is not certain, or runs backwards." * is_dashed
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
        for gap, *_ in causes[:_GAPS_TOLD]:
            file = f"{'/'.join(gap.file.split('/')[-2:])}: " if gap.file else ""
            yield Line(f"• {file}{shortened(one_line(gap.message), 180)}", WARNING)
        if rest := causes[_GAPS_TOLD:]:
            yield Line(f"• and {count_phrase(len(rest), 'more gap')}", WARNING)
