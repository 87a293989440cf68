"""Pick a writer by suffix or name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lineage_widget.diagram.options import ViewOptions, check_width, choose
from lineage_widget.exchange.fragment.writer import write_fragment
from lineage_widget.exchange.openlineage.writer import write_openlineage
from lineage_widget.exchange.sqlflow.writer import write_sqlflow
from lineage_widget.export.csv import write_csv
from lineage_widget.export.export import Export, prepare
from lineage_widget.export.html import write_html
from lineage_widget.export.markdown import write_markdown
from lineage_widget.export.mermaid import write_mermaid
from lineage_widget.export.svg import write_pdf, write_png, write_svg
from lineage_widget.export.workbook.writer import write_workbook
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph


class Writer(NamedTuple):
    #: The suffixes that pick it when no format is named.
    suffixes: tuple[str, ...]
    write: Callable[[Export], bytes]


_JSON_LINES = (".jsonl", ".ndjson")
WRITERS: Mapping[str, Writer] = {
    "fragment": Writer((".json",), lambda export: write_fragment(export.graph, export.roots)),
    "html": Writer((".html", ".htm"), write_html),
    "svg": Writer((".svg",), write_svg),
    "png": Writer((".png",), write_png),
    "pdf": Writer((".pdf",), write_pdf),
    "mermaid": Writer((".mmd", ".mermaid"), write_mermaid),
    "csv": Writer((".csv",), write_csv),
    "workbook": Writer((".xlsx",), write_workbook),
    "markdown": Writer((".md",), write_markdown),
    "sqlflow": Writer((".xml",), lambda export: write_sqlflow(export.graph, as_xml=export.suffix == ".xml")),
    "openlineage": Writer(
        _JSON_LINES, lambda export: write_openlineage(export.graph, as_lines=export.suffix in _JSON_LINES)
    ),
}


def writer_for(
    file: Path,
    format: str | None,
    focus: str | None,
    evidence: bool,
    options: ViewOptions,
    roots: Sequence[Path],
    width: int | None,
    title: str | None,
) -> Callable[[Graph], bytes]:
    """The function that turns a graph into the content of the file."""
    suffix = file.suffix.lower()
    by_suffix = {known: name for name, writer in WRITERS.items() for known in writer.suffixes}
    if format is None and suffix not in by_suffix:
        raise LineageError(f"Cannot tell a format from '{file.name}'. End it in one of: {', '.join(by_suffix)}.")
    writer = WRITERS[by_suffix[suffix] if format is None else choose("format", format, list(WRITERS))]
    width = check_width(width)
    if not isinstance(title, str | None):
        raise LineageError(f"title must be a text, not {title!r}.")
    return lambda graph: writer.write(
        replace(prepare(graph, focus, options, evidence, roots), suffix=suffix, width=width, title=title)
    )
