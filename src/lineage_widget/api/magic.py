"""The `%%lineage` cell magic, which `%load_ext lineage_widget` adds."""

import shlex
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic_arguments import MagicArgumentParser

from lineage_widget.api.loading import from_sql
from lineage_widget.model.errors import LineageError
from lineage_widget.widget.widget import LineageWidget


def lineage(line: str, cell: str) -> LineageWidget:
    """Draw the lineage of the SQL in this cell. The SQL is read, never run.

    %%lineage [FOCUS] [--dialect NAME] [--mode auto|widget|html|static]

    For example, to see where the column `gross` comes from:

        %%lineage sales.gross --dialect tsql
        SELECT amount * 2 AS gross INTO sales FROM orders
    """
    parser = MagicArgumentParser(prog="%%lineage")  # type: ignore[no-untyped-call]
    parser.add_argument("focus", nargs="?")
    parser.add_argument("--dialect")
    parser.add_argument("--mode", default="auto")
    try:
        given = parser.parse_args(shlex.split(line))
        return from_sql(cell, dialect=given.dialect).show(given.focus, mode=given.mode)
    except (LineageError, ValueError) as error:
        # IPython prints this one as a line, with no traceback.
        raise UsageError(str(error)) from None


def load_ipython_extension(ipython: Any) -> None:
    ipython.register_magic_function(lineage, "cell")
