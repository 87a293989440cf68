"""The cells that an IPython shell has run, as they were typed, and how far each came."""

import re
import sys
from traceback import walk_stack
from typing import Any

from lineage_widget.inputs.text import tidy
from lineage_widget.live.notebook.failures import failures_in, is_cell_frame, running_shell, runs_cell
from lineage_widget.model.errors import LineageError
from lineage_widget.readers.notebooks.kernel import CellRun
from lineage_widget.readers.notebooks.syntax import parse_cell

_HELP = re.compile(r"^[ \t]*(?:\?\??[\w.%*]+|[\w.%*]+\?\??)[ \t]*$", re.MULTILINE)
_QUESTION = re.compile(r"^%lineage\b|\bfrom_notebook\(")
_RESET = re.compile(r"^%reset(?:[ \t]+-[\w-]+)*[ \t]*$", re.MULTILINE)


def shell_with_history() -> Any:
    shell = running_shell()
    history = getattr(getattr(shell, "history_manager", None), "input_hist_raw", None)
    if history and any(history):
        return shell
    if shell is not None:
        cause, file = "This kernel keeps no history of its cells", "'my-notebook.ipynb'"
    elif getattr(sys.modules.get("marimo"), "running_in_notebook", bool)():
        cause, file = "marimo gives no history of its cells", "__file__"
    else:
        cause, file = "No notebook is running here, so there is no history of cells", "'my-script.py'"
    raise LineageError(f"{cause}. Save the code and read its file instead: lw.load({file}).")


def cell_runs(shell: Any) -> list[CellRun]:
    """Those since the last `%reset`, which also clears the shell's record of failures."""
    failures, texts = failures_in(shell), list(shell.history_manager.input_hist_raw)
    frames = [place for place in walk_stack(sys._getframe()) if is_cell_frame(place[0], shell)]
    running = next((line for frame, line in frames if runs_cell(frame, shell, len(texts) - 1)), None)
    runs: list[CellRun] = []
    for number, typed in enumerate(texts):
        text, has_failed = _as_code(typed, shell), number in failures.lines
        line = failures.lines.get(number, running if number == len(texts) - 1 else None)
        if has_failed and (own := _failed_question(text, line)):
            has_failed, line = False, own
        if line is not None and (not line or text.startswith("%%")):  # A cell magic counts the lines anew.
            line = sys.maxsize
        if not has_failed and _RESET.search(text):
            runs.clear()
        runs.append(CellRun(text, number, line, has_failed, may_have_failed=number < failures.known_from))
    return runs


def _failed_question(text: str, line: int | None) -> int | None:
    """The line on which the cell asked for lineage, if it failed only there, as for a mistyped column.

    The shell gives no line for the mistaken use of a magic.
    """
    lines = dict(enumerate(text.split("\n"), 1))
    suspects = [line] if line else [number for number, code in lines.items() if code.lstrip().startswith("%")]
    return suspects[0] if len(suspects) == 1 and _QUESTION.search(lines.get(suspects[0], "")) else None


def _as_code(typed: str, shell: Any) -> str:
    """Without pasted prompts and requests for help, and with the `%` that a line such as `cd data` may leave out."""
    lines = tidy(typed).splitlines(keepends=True)
    for clean in shell.input_transformer_manager.cleanup_transforms:
        lines = clean(lines)
    text = _HELP.sub("", "".join(lines))
    is_magic = len(lines) == 1 and text.strip() and shell.find_line_magic(text.split()[0])
    return f"%{text}" if is_magic and isinstance(parse_cell(text), SyntaxError) else text
