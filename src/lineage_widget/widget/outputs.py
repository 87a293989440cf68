"""Keep a widget alive for as long as a notebook's output shows it, and no longer.

ipywidgets holds every open widget for good, and IPython every result. Here the outputs hold the widget instead. Once
the last is gone, only the user's own references do, and it closes when those go too.
"""

import gc
import weakref
from typing import Any, NamedTuple

import ipywidgets  # type: ignore[import-untyped]
from IPython.core.getipython import get_ipython
from ipywidgets.widgets import widget as widget_module  # type: ignore[import-untyped]

from lineage_widget.widget.widget import LineageWidget

_UNDERSCORES = ("_", "__", "___")


class _Output(NamedTuple):
    widget: LineageWidget
    #: IPython's record of the run that displayed it, or None in a callback.
    run: Any
    #: The cell whose next run clears this output. None where only the browser can tell that it is gone.
    cell: str | None


_outputs: weakref.WeakKeyDictionary[Any, list[_Output]] = weakref.WeakKeyDictionary()


def hold_weakly(widget: LineageWidget) -> None:
    """Under IPython, let neither ipywidgets nor the widget's own channel keep it alive."""
    if get_ipython() is not None and widget.comm is not None:
        weak = weakref.proxy(widget)
        _open_widgets()[widget.model_id] = weak
        widget.comm.on_msg(lambda message: weak._handle_msg(message))


def hold_while_shown(widget: LineageWidget) -> None:
    """Note that the widget is being displayed."""
    shell = get_ipython()
    if shell is None:
        return
    if shell not in _outputs:
        shell.events.register("post_run_cell", lambda run: _free_stale_outputs(shell, run))
    run = shell.displayhook.exec_result
    _outputs.setdefault(shell, []).append(_Output(widget, run, run and _cell(widget, run)))
    if run is None:  # No cell's end follows a callback.
        _free(shell, [output for output in _outputs[shell] if output.widget is not widget and _is_removed(output)])


def _cell(widget: LineageWidget, run: Any) -> str | None:
    # Two cells may have the same code, but an output with no channel loses nothing by that.
    if widget.comm is None:
        return _cell_key(run)
    # An Output widget may stand in any cell.
    is_captured = any(isinstance(other, ipywidgets.Output) and other.msg_id for other in list(_open_widgets().values()))
    return None if is_captured else getattr(run.info, "cell_id", None)


def _cell_key(run: Any) -> str:
    return str(getattr(run.info, "cell_id", None) or run.info.raw_cell)


def _is_removed(output: _Output) -> bool:
    return output.cell is None and (output.widget._views == 0 or output.widget.comm is None)


def _free_stale_outputs(shell: Any, run: Any) -> None:
    if run:
        earlier = (output for output in _outputs[shell] if output.run is not run)
        _free(shell, [output for output in earlier if output.cell == _cell_key(run) or _is_removed(output)])


def _free(shell: Any, gone: list[_Output]) -> None:
    if gone:
        _release(shell, gone)
        gone.clear()
        gc.collect()  # A widget refers to itself, and Python seldom looks at objects as old as a graph.


def _release(shell: Any, gone: list[_Output]) -> None:
    released = set(map(id, gone))
    _outputs[shell] = [output for output in _outputs[shell] if id(output) not in released]
    for output in gone:
        # The result is the widget, or a Lineage that showed itself.
        if output.run and getattr(output.run.result, "_graph", None) is output.widget._graph:
            _forget(shell, output.run)


def _forget(shell: Any, run: Any) -> None:
    """Take a run's result out of `Out`, `_7` and `_`, unless an output that is still there has it too."""
    result, history = run.result, shell.history_manager.output_hist
    if history.get(run.execution_count) is result:
        del history[run.execution_count]
    spaces = shell.user_ns, shell.user_ns_hidden
    for space in spaces:
        if space.get(f"_{run.execution_count}") is result:
            del space[f"_{run.execution_count}"]
    if not any(shown is result for shown in history.values()):
        for space in (*spaces, vars(shell.displayhook)):
            space.update({name: "" for name in _UNDERSCORES if space.get(name) is result})


def _open_widgets() -> Any:
    """ipywidgets 7 keeps them on the class."""
    return widget_module._instances if hasattr(widget_module, "_instances") else ipywidgets.Widget.widgets
