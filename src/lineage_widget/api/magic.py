"""The `%lineage` and `%%lineage` magics, which `%load_ext lineage_widget` adds."""

import re
import shlex
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic_arguments import MagicArgumentParser

from lineage_widget.api.lineage import Lineage
from lineage_widget.api.loading import from_notebook, from_sql
from lineage_widget.model.errors import LineageError
from lineage_widget.widget.widget import LineageWidget

_VARIABLE = re.compile(r"([^.\[]+)(?:\.(.+)|\[(.+)\])?")


def lineage(line: str, cell: str | None = None) -> LineageWidget:
    """Draw where a frame of this notebook comes from, or the lineage of the SQL in a cell, which is never run.

    %lineage [FOCUS] [--mode auto|widget|html|static]
    %%lineage [FOCUS] [--dialect NAME] [--mode auto|widget|html|static]

    For example, to see where a column comes from:

        %lineage df.margin

        %%lineage sales.gross --dialect tsql
        SELECT amount * 2 AS gross INTO sales FROM orders
    """
    parser = MagicArgumentParser(prog="%lineage" if cell is None else "%%lineage")  # type: ignore[no-untyped-call]
    parser.add_argument("focus", nargs="?")
    parser.add_argument("--mode", default="auto")
    if cell is not None:
        parser.add_argument("--dialect")
    try:
        given = parser.parse_args(shlex.split(line))
        if cell is not None:
            return from_sql(cell, dialect=given.dialect).show(given.focus, mode=given.mode)
        found = from_notebook()
        return found.show(given.focus and _variable_first(found, given.focus), mode=given.mode)
    except (LineageError, ValueError) as error:
        # IPython prints this one as a line, with no traceback.
        raise UsageError(str(error)) from None


def _variable_first(found: Lineage, focus: str) -> str:
    """`orders.total` and `orders["total"]` mean the variable, also where it was read from a table of that name."""
    frames = {node.name: node.id for node in found.nodes() if node.kind == "frame"}
    if (named := _VARIABLE.fullmatch(focus)) and named[1] in frames:
        return ".".join(filter(None, (frames[named[1]], named[2], named[3])))
    return focus


def load_ipython_extension(ipython: Any) -> None:
    ipython.register_magic_function(lineage, "line_cell")
