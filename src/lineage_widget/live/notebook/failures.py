"""Which cells of an IPython session have failed, and on which line.

IPython 9 keeps that itself. An older one is watched from our import on, and of the time before tells its last error.
"""

import linecache
import re
import sys
from dataclasses import dataclass, field
from traceback import walk_tb
from types import FrameType, TracebackType
from typing import Any
from weakref import WeakKeyDictionary

_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass
class Failures:
    #: By a cell's number, the line of its statement that failed. 0 where that is unknown.
    lines: dict[int, int] = field(default_factory=dict)
    #: A cell below this number may have failed too.
    known_from: int = 0


_WATCHED: WeakKeyDictionary[Any, Failures] = WeakKeyDictionary()


def running_shell() -> Any:
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


def is_cell_frame(frame: FrameType, shell: Any) -> bool:
    return frame.f_globals is shell.user_global_ns and frame.f_code.co_name.startswith(("<module>", "<cell line"))


def runs_cell(frame: FrameType, shell: Any, number: int) -> bool:
    code = "".join(linecache.getlines(frame.f_code.co_filename))
    return bool(code.strip() == shell.history_manager.input_hist_parsed[number].strip())


def failures_in(shell: Any) -> Failures:
    if (errors := _own_record(shell)) is None:
        watch(shell)
        return _WATCHED[shell]
    found = Failures()
    for number, error in errors.items():
        said = _COLOUR.sub("", "\n".join(error.get("traceback") or ()))
        # The first frame is the cell's own statement, and any later one is in a function that it called.
        line = re.search(rf"Cell In ?\[{number}\], line (\d+)", said.rpartition("Traceback (most recent")[2])
        found.lines[number] = int(line[1]) if line else 0
    return found


def watch(shell: Any) -> None:
    """Start to note the failures of a shell that keeps no record of them."""
    if not getattr(shell, "history_manager", None) or _own_record(shell) is not None or shell in _WATCHED:
        return
    found = _WATCHED[shell] = _earlier_failures(shell)

    def note(result: Any) -> None:
        if result is not None and not result.success and result.info.store_history:
            place = _place(getattr(result.error_in_exec, "__traceback__", None), shell)
            found.lines[result.execution_count] = place[1] if place else 0

    shell.events.register("post_run_cell", note)


def _own_record(shell: Any) -> Any:
    return getattr(shell.history_manager, "exceptions", None)


def _earlier_failures(shell: Any) -> Failures:
    if getattr(sys, "last_value", None) is None:
        return Failures()
    count = len(shell.history_manager.input_hist_parsed)
    if place := _place(getattr(sys, "last_traceback", None), shell):
        numbers = [number for number in range(1, count) if runs_cell(place[0], shell, number)]
        if len(numbers) == 1:
            return Failures({numbers[0]: place[1]}, numbers[0])
    return Failures({}, count - 1)


def _place(traceback: TracebackType | None, shell: Any) -> tuple[FrameType, int] | None:
    return next((place for place in walk_tb(traceback) if is_cell_frame(place[0], shell)), None)
