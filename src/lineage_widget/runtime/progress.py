"""A progress bar for long loads: in a notebook or on a terminal, and silent when piped."""

import sys
import time
from html import escape
from typing import Any

#: A load that is over sooner shows no bar unless asked to.
_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_WIDTH = 24


class Progress:
    """`wanted` is True, False, or None for "where someone is watching, and only if it takes long"."""

    def __init__(self, label: str, total: int, wanted: bool | None) -> None:
        self._label, self._total = label, total
        self._notebook = "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")
        is_watched = self._notebook or bool(sys.stderr and sys.stderr.isatty())
        self._wanted = is_watched if wanted is None else wanted
        self._next = time.monotonic() + (0 if wanted else _QUIET_SECONDS)
        #: The notebook's display handle, or the length of the terminal's line.
        self._shown: Any = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *error: object) -> None:
        if self._shown and self._notebook:
            self._shown.update({"text/plain": ""}, raw=True)
        elif self._shown:
            print("\r" + " " * self._shown + "\r", end="", file=sys.stderr, flush=True)

    def show(self, done: int) -> None:
        if not self._wanted or time.monotonic() < self._next:
            return
        self._next = time.monotonic() + _REDRAW_SECONDS
        count = f"{done:,} of {self._total:,}"
        if not self._notebook:
            filled = _WIDTH * done // max(self._total, 1)
            line = f"{self._label} [{'#' * filled:{_WIDTH}}] {count}"
            print("\r" + line, end="", file=sys.stderr, flush=True)
            self._shown = len(line)
            return
        html = f'<label>{escape(self._label)} <progress value="{done}" max="{self._total}"></progress> {count}</label>'
        bundle = {"text/html": html, "text/plain": f"{self._label} {count}"}
        if self._shown:
            self._shown.update(bundle, raw=True)
        else:
            self._shown = sys.modules["IPython"].display.display(bundle, raw=True, display_id=True)
