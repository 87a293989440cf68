"""A work queue, and other processes that work through it beside this one.

They are plain subprocesses that import only what they need, so a notebook, a script without a `__main__` guard and
any start method all work. A worker that cannot start or dies costs nothing: its jobs are left to the caller.
"""

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any, Generic, TypeVar

from msgspec import MsgspecError, msgpack

from lineage_widget.runtime.cache import code_version
from lineage_widget.runtime.garbage_collection import rare_collections
from lineage_widget.runtime.process import receive, send, start

K = TypeVar("K")
#: Each takes some 70 MB, and linking is not shared out, so more would gain little.
MOST_WORKERS = 3
_LARGEST_BATCH = 100
#: A worker idles until its thread here gets a turn, for which Python's own default is 5 ms.
_SWITCH_SECONDS = 0.0003


def spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores - 1, MOST_WORKERS)


def serve(requests: IO[bytes], answers: IO[bytes], module: str, argument: str) -> None:
    """A worker's main loop. It ends when the process that started it stops asking.

    The module's `service(argument)` is a context manager that gives a function from encoded jobs to their answers.
    """
    with import_module(module).service(argument) as work, rare_collections():
        answers.write(code_version())
        answers.flush()
        while True:
            send(answers, msgpack.encode(work(receive(requests))))


class WorkQueue(Generic[K]):
    """Use it in a `with` block, at whose end no worker is left. It is true while any key has not been taken."""

    def __init__(self, module: str, argument: str, job_of: Callable[[K], object], answers: Any) -> None:
        """`job_of` runs in other threads. `answers` is the type of a list of answers."""
        self._service, self._job_of = (module, argument), job_of
        self._answers = msgpack.Decoder(answers)
        self.pending: deque[K] = deque()
        self._untaken = 0
        self._finished: SimpleQueue[tuple[K, Any]] = SimpleQueue()
        self._running: list[tuple[subprocess.Popen[bytes], threading.Thread]] = []
        self._has_work = threading.Event()
        self._old_switch_interval: float | None = None
        self._is_over = False

    def __enter__(self) -> "WorkQueue[K]":
        return self

    def __exit__(self, *error: object) -> None:
        self._is_over = True
        self._has_work.set()
        for process, _ in self._running:
            process.kill()
        for process, thread in self._running:
            if thread.is_alive():
                thread.join()
            with suppress(OSError), process:
                pass
        if self._old_switch_interval:
            sys.setswitchinterval(self._old_switch_interval)

    def __bool__(self) -> bool:
        return self._untaken > 0

    def add(self, keys: Iterable[K]) -> None:
        for key in keys:
            self._untaken += 1
            self.pending.append(key)
        if self._running:
            self._has_work.set()

    def take(self) -> tuple[K, Any]:
        """A key with a worker's answer, or with None for a job that is the caller's to do."""
        self._untaken -= 1
        if self._finished.empty():
            with suppress(IndexError):
                return self.pending.popleft(), None
        return self._finished.get()

    def start(self) -> None:
        """Start a worker for each spare core, unless that has been tried."""
        if self._old_switch_interval or not sys.executable or getattr(sys, "frozen", False):
            return
        # Two loads at once must not leave the short switch interval behind.
        self._old_switch_interval = sys.getswitchinterval() if sys.getswitchinterval() > 2 * _SWITCH_SECONDS else 0.005
        sys.setswitchinterval(_SWITCH_SECONDS)
        with suppress(OSError, RuntimeError, ValueError, NotImplementedError):
            for _ in range(spare_cores()):
                process = start(serve, *self._service)
                self._running.append((process, threading.Thread(target=self._feed, args=(process,), daemon=True)))
                self._running[-1][1].start()

    def _feed(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        if process.stdout.read(len(code_version())) != code_version():
            return
        while keys := self._take_batch():
            answers = [None] * len(keys)
            try:
                send(process.stdin, msgpack.encode([self._job_of(key) for key in keys]))
                answers = self._answers.decode(receive(process.stdout))
            except (OSError, EOFError, MsgspecError, ValueError):
                return
            finally:
                for pair in zip(keys, answers, strict=True):
                    self._finished.put(pair)

    def _take_batch(self) -> list[K]:
        """Keys from the back of the queue. Batches shrink as the queue does, so that all finish together."""
        keys: list[K] = []
        while not keys:
            self._has_work.clear()
            if self._is_over:
                return []
            with suppress(IndexError):
                for _ in range(min(len(self.pending) // (len(self._running) + 2) + 1, _LARGEST_BATCH)):
                    keys.append(self.pending.pop())
            if not keys:
                # With several workers, one can clear the signal that was meant for another.
                self._has_work.wait(0.05)
        return keys
