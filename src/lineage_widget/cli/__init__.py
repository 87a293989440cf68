"""The command line. Exit codes: 0 fine, 1 a verdict such as STALE, 2 a wrong call or no usable input."""

import sys
import traceback
from collections.abc import Sequence

from lineage_widget.cli.commands import build_app
from lineage_widget.cli.output import configure, remark
from lineage_widget.model.errors import LineageError
from lineage_widget.runtime.import_guard import guard_whole_process


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. Without `arguments`, this is the program itself and takes the process's own."""
    if arguments is None:
        guard_whole_process()
    for stream in (sys.stdout, sys.stderr):
        configure(stream, errors="backslashreplace")
    try:
        # On Windows, click would otherwise expand `-i "models/*.sql"` into arguments that no option takes.
        build_app().main(arguments, prog_name="lineage-widget", windows_expand_args=False)
    except (LineageError, OSError) as error:
        remark(f"Error: {error}")
        sys.exit(2)
    except Exception:  # Python's own exit code, 1, would read as a verdict.
        remark(f"{traceback.format_exc()}This is a fault in lineage-widget. Please report it.")
        sys.exit(2)
