"""Graphs from posted text. The readers get the text alone, and no folder around it to look into."""

from collections.abc import Sequence
from typing import NamedTuple

from lineage_widget.link.inputs import join_inputs
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.model.records import Diagnostic, place
from lineage_widget.readers import registry as formats
from lineage_widget.reading.discover import Options, from_pasted
from lineage_widget.reading.linking import link_inputs


class Text(NamedTuple):
    name: str
    text: str


def from_sql(texts: Sequence[Text]) -> Graph:
    return link_inputs(join_inputs([from_pasted(text, name, formats.read_sql, Options()) for name, text in texts]))


def from_any(texts: Sequence[Text]) -> Graph:
    """The graph of texts in any format. Raises where there is nothing to draw."""
    graph = link_inputs(join_inputs([from_pasted(text, name, formats.read_text, Options()) for name, text in texts]))
    if not graph.nodes:
        causes = " ".join(map(warning_text, graph.warnings[:3])) or "Give SQL, dbt models or a SQLFlow model."
        raise LineageError(f"Found no lineage in the text. {causes}")
    return graph


def warning_text(warning: Diagnostic) -> str:
    is_pasted = (warning.file or "").startswith("<")
    where = place(None, warning.line).capitalize() if is_pasted else place(warning.file, warning.line)
    return f"{where}: {warning.message}" if where else warning.message
