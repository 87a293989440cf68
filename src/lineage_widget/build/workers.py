"""Other processes that read files beside this one.

They are plain subprocesses that import only this module, so a notebook, a script without a `__main__` guard and any
start method all work. A worker that cannot start or dies costs nothing: its files go back on the pile.
"""

import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO

from msgspec import MsgspecError, Struct, msgpack

from lineage_widget.build.cache import code_version
from lineage_widget.build.collector import rare_collections
from lineage_widget.build.readings import Reading, Survey, Work, read, surveys
from lineage_widget.build.stores import opened

_START = "import sys; sys.path[:] = sys.argv[2:]; from lineage_widget.build.workers import serve; serve(sys.argv[1])"
#: Each takes some 70 MB, and binding is not shared out, so more would gain little.
MOST_WORKERS = 3
_LARGEST_BATCH = 100


class Batch(Struct, array_like=True):
    readings: list[Reading | None]
    #: Those that this worker has not sent yet.
    surveys: dict[str, Survey]


def spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores - 1, MOST_WORKERS)


def _send(stream: IO[bytes], data: bytes) -> None:
    stream.write(len(data).to_bytes(8, "big") + data)
    stream.flush()


def _receive(stream: IO[bytes]) -> bytes:
    size = int.from_bytes(stream.read(8), "big")
    data = stream.read(size)
    if not size or len(data) < size:
        raise EOFError
    return data


def serve(location: str) -> None:
    """A worker's life. It ends when the process that started it stops asking."""
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    sent: set[str] = set()
    with suppress(EOFError, BrokenPipeError), opened(Path(location)) as files, rare_collections():
        answers.write(code_version())
        answers.flush()
        while True:
            readings = [read(files, job) for job in msgpack.decode(_receive(requests), type=list[Work])]
            new = {key: survey for key, survey in surveys(files).items() if key not in sent}
            sent.update(new)
            _send(answers, msgpack.encode(Batch(readings, new)))


class Workers:
    """They take positions in `jobs` from the back of `pending`, and put what they read on `finished`.

    A batch of None means that its positions are on the pile again.
    """

    def __init__(self, location: Path, jobs: Sequence[Work], pending: "deque[int]") -> None:
        self._location, self._jobs, self._pending = location, jobs, pending
        self.finished: SimpleQueue[tuple[list[int], Batch | None]] = SimpleQueue()
        self._running: list[tuple[subprocess.Popen[bytes], threading.Thread]] = []

    def start(self, count: int) -> None:
        if not sys.executable or getattr(sys, "frozen", False):
            return
        # The current folder goes last, so that a user's `random.py` is not taken for Python's.
        path = [*filter(None, sys.path), os.curdir]
        with suppress(OSError, RuntimeError, ValueError, NotImplementedError):
            for _ in range(count):
                process = subprocess.Popen(
                    [sys.executable, "-c", _START, self._location, *path],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,  # Ctrl+C is for this process, which then stops them.
                )
                self._running.append((process, threading.Thread(target=self._feed, args=(process,), daemon=True)))
                self._running[-1][1].start()

    def stop(self) -> None:
        self._pending.clear()
        for process, _ in self._running:
            process.kill()
        for process, thread in self._running:
            if thread.is_alive():
                thread.join()
            with suppress(OSError), process:
                pass

    def _feed(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        if process.stdout.read(len(code_version())) != code_version():
            return
        while taken := self._take():
            batch = None
            try:
                _send(process.stdin, msgpack.encode([self._jobs[position] for position in taken]))
                batch = msgpack.decode(_receive(process.stdout), type=Batch)
            except (OSError, EOFError, MsgspecError, ValueError):
                return
            finally:
                self._pending.extend(() if batch else taken)
                self.finished.put((taken, batch))

    def _take(self) -> list[int]:
        """Batches shrink as the pile does, so that all finish together."""
        taken = []
        with suppress(IndexError):
            for _ in range(min(len(self._pending) // (2 * len(self._running) + 2) + 1, _LARGEST_BATCH)):
                taken.append(self._pending.pop())
        return taken
