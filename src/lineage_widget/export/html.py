"""Write the whole app as one page that asks for nothing. Its data is plain JSON, for anyone to check."""

import base64
import hashlib
import re
from html import escape
from pathlib import Path

import msgspec
from msgspec.structs import replace

from lineage_widget.diagram.answers import freshness
from lineage_widget.diagram.folds import page_work, with_folds
from lineage_widget.diagram.local import LocalPaths
from lineage_widget.diagram.wire import Slice, View
from lineage_widget.export.export import Export
from lineage_widget.export.scene import opening_view, whole_slice
from lineage_widget.export.stamp import stamp_of
from lineage_widget.export.svg import saved_figure

_STATIC = Path(__file__).parents[1] / "widget" / "static"


class Heading(msgspec.Struct, frozen=True):
    title: str
    #: The project, its commit and the date.
    stamp: str


class PageData(msgspec.Struct, frozen=True, omit_defaults=True):
    slice: Slice
    view: View
    #: The page is a cell's output, so a kernel is near that can show more.
    in_notebook: bool = False
    #: For a saved slice, the sentence that names its focus and filters.
    note: str | None = None
    #: The figure of the view as SVG, since only Python draws one.
    figure: str | None = None
    #: A saved page has one, and a cell's output none.
    heading: Heading | None = None


def write_html(export: Export) -> bytes:
    part, note = folded_slice(export), slice_note(export)
    # A verdict lists changed files from anywhere in the project, which a slice must not give away.
    if note is None:
        verdicts = tuple(map(LocalPaths(()).record, freshness(export.graph, export.roots)))
        part = replace(part, outline=replace(part.outline, freshness=verdicts))
    stamp = stamp_of(export)
    heading = Heading(export.title or _title(export, stamp.project), str(stamp))
    data = PageData(part, opening_view(export), note=note, figure=saved_figure(export).svg, heading=heading)
    return page(data, title=heading.title).encode()


def folded_slice(export: Export) -> Slice:
    """All of an export, so that a browser needs to ask for nothing."""
    return with_folds(
        export.graph, whole_slice(export), [export.focus] if export.focus else [], page_work(export.graph)
    )


def _title(export: Export, project: str) -> str:
    if export.focus is None:
        return f"Lineage of {project}" if project else "Lineage"
    name = ".".join(filter(None, [export.graph.nodes[export.focus.node].name, export.focus.column]))
    titles = {"upstream": f"Where {name} comes from", "downstream": f"What {name} feeds"}
    return titles.get(export.options.direction, f"Lineage of {name}")


def slice_note(export: Export) -> str | None:
    """The sentence that keeps a reader from taking a slice for all that a change would reach."""
    options = export.options
    limits = [f"{name} {', '.join(chosen)}" for name, chosen in options.filters.items()]
    if export.focus:
        way = "the path of" if options.direction == "both" else f"what is {options.direction} of"
        depth = "" if options.depth is None else f", to depth {options.depth}"
        limits.insert(0, f"{way} {export.focus}{depth}")
    if not limits:
        return None
    return f"This report holds only {'; '.join(limits)}. Inputs, filters and impact outside that are not shown."


def page(data: object, *, script: str = "page.js", title: str = "Lineage", connect: bool = False) -> str:
    """A page around one of the bundles in `static/`. Only with `connect` may it ask its own server for anything."""
    text = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    body = f"""<noscript>This lineage diagram needs JavaScript.</noscript>
<script type="application/json" id="lineage-data">{text}</script>"""
    return document(title, body, (_STATIC / script).read_text(encoding="utf-8"), connect=connect)


def document(title: str, body: str, script: str, *, connect: bool) -> str:
    """A page that may run this one script, and loads nothing."""
    # Inside a script element these would end it, or keep it from ending.
    code = re.sub(r"<(?=/script|!--)", r"\\x3c", script, flags=re.IGNORECASE)
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    policy = f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:"
    policy += "; connect-src 'self'" if connect else ""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
</head>
<body>
{body}
<script>{code}</script>
</body>
</html>
"""
