"""Work on a loaded graph runs in a thread, which is stopped when nobody waits for its answer any more.

A process would be easier to stop, but would need a copy of the graph.
"""

import ctypes
import threading
from collections.abc import Callable
from typing import TypeVar

import anyio.to_thread

T = TypeVar("T")


class _Stopped(BaseException):
    """No `except Exception` in a query can swallow it."""


async def in_thread(work: Callable[[], T]) -> T:
    """The work's result. Cancelling this ends the work between two bytecodes, so it must change nothing shared.

    A graph's indexes are safe: each is built aside and then put in place by one assignment.
    """
    lock = threading.Lock()
    thread: int | None = None
    is_wanted = True

    def run() -> T:
        nonlocal thread
        try:
            with lock:
                if not is_wanted:
                    raise _Stopped
                thread = threading.get_ident()
            return work()
        finally:
            with lock:
                thread = None
                if not is_wanted:  # The thread goes back to a pool, and the next work in it must not be hit.
                    _raise_in(threading.get_ident(), None)

    try:
        return await anyio.to_thread.run_sync(run, abandon_on_cancel=True)
    finally:
        with lock:
            is_wanted = False
            if thread is not None:
                _raise_in(thread, ctypes.py_object(_Stopped))


def _raise_in(thread: int, exception: object) -> None:
    """Raise the exception in another thread. None withdraws one that has not been raised yet."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), exception)
