"""Posted text is read in a process of its own, which can be stopped whatever it is doing."""

import pickle
import subprocess
import sys
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

import anyio
import anyio.to_thread

from lineage_widget.model.errors import LineageError
from lineage_widget.runtime.process import receive, send, start
from lineage_widget.server.posted import Text, from_sql
from lineage_widget.server.problems import invalid

T = TypeVar("T")
SECONDS = 20.0
_WORKERS = 4
_BYTES = 4 << 30


class _Worker:
    """A child process, which ends with `stop` or when nothing refers to this object any more."""

    def __init__(self) -> None:
        self.process = start(_serve)
        self.stop = weakref.finalize(self, _end, self.process)

    async def call(self, function: Callable[..., Any], *arguments: Any) -> tuple[Any, Exception | None]:
        def exchange() -> Any:
            assert self.process.stdin and self.process.stdout
            send(self.process.stdin, pickle.dumps((function, arguments)))
            return pickle.loads(receive(self.process.stdout))

        try:
            return await anyio.to_thread.run_sync(exchange, abandon_on_cancel=True)  # type: ignore[no-any-return]
        except BaseException:
            self.stop()
            raise


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


class Isolation:
    def __init__(self, seconds: float = SECONDS) -> None:
        self.seconds = seconds
        self._idle: list[_Worker] = []
        self._turns = anyio.Semaphore(_WORKERS)

    async def run(self, field: str, function: Callable[..., T], *arguments: Any) -> T:
        """The function's result. A failure is a 422 on the field that held the text."""
        async with self._turns:
            try:
                return await self._in_worker(function, arguments)
            except LineageError as error:
                raise invalid({field: str(error)}) from None
            except TimeoutError:
                cause = f"took more than {self.seconds:g} seconds"
            except (MemoryError, RecursionError, EOFError, BrokenPipeError):
                cause = "ran out of memory"
        message = f"Reading the text {cause}, and was stopped. Look for a runaway template or query, or send less."
        raise invalid({field: message}, "runaway")

    async def _in_worker(self, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        self._idle = [worker for worker in self._idle if worker.process.poll() is None]
        if self._idle:
            worker = self._idle.pop()
        else:
            # On a busy machine a worker is slow to start, which is not the text's fault.
            await (worker := _Worker()).call(from_sql, [Text("<sql>", "SELECT a FROM b")])
        result: T
        with anyio.fail_after(self.seconds):
            result, error = await worker.call(_call_with_limits, self.seconds, function, arguments)
        self._idle.append(worker)
        if error:
            raise error
        return result


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    while True:
        function, arguments = pickle.loads(receive(requests))
        try:
            answer = pickle.dumps((function(*arguments), None))
        except Exception as error:
            answer = pickle.dumps((None, error))
        send(answers, answer)


def _call_with_limits(seconds: float, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    if sys.platform != "win32":
        import resource

        # The limit on time ends a worker whose server was killed.
        limits = {resource.RLIMIT_AS: _BYTES, resource.RLIMIT_CPU: int(time.process_time() + 2 * seconds + 5)}
        for kind, most in (limits | {resource.RLIMIT_CORE: 0}).items():
            with suppress(ValueError, OSError):
                resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    return function(*arguments)
