"""What HTTP and MCP both offer: `calculate`, and each operation on the served graph.

No caller can name a path on this machine. An operation's folder is the served one, and its other graph posted text.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, Final, NamedTuple, TypeVar

import anyio
import anyio.to_thread

from lineage_widget.api.operations import Operation
from lineage_widget.api.query_methods import QueryMethods
from lineage_widget.model.errors import LineageError
from lineage_widget.model.graph import Graph
from lineage_widget.queries.rows import Rows, as_data, first_notes, gaps_of
from lineage_widget.server import contract, stoppable
from lineage_widget.server.arguments import TEXT, check_arguments, remote_parameters, whole_numbers
from lineage_widget.server.calculate import calculate
from lineage_widget.server.isolation import SECONDS, Isolation
from lineage_widget.server.live import Live, Snapshot
from lineage_widget.server.posted import Text, from_any
from lineage_widget.server.problems import Refusal, invalid

T = TypeVar("T")
_MINUTE: Final = 60


class Reply(NamedTuple):
    #: The same as the command's `--json`.
    data: Any
    notes: list[str]
    #: None unless the answer follows lineage.
    gaps: list[dict[str, Any]] | None


class Service:
    """`rate` is how many texts one client may post in a minute. Zero is no limit."""

    def __init__(self, live: Live, rate: int, seconds: float = SECONDS) -> None:
        self.live = live
        self._rate = rate
        self._seconds = seconds
        self._isolation = Isolation(seconds)
        self._posts: dict[str, deque[float]] = {}

    def admit(self, client: str) -> None:
        """Count one posted text, or raise a 429."""
        if not self._rate:
            return
        now = time.monotonic()
        self._posts = {who: times for who, times in self._posts.items() if now - times[-1] < _MINUTE}
        times = self._posts.setdefault(client, deque(maxlen=self._rate))
        if len(times) == self._rate and now - times[0] < _MINUTE:
            wait = math.ceil(times[0] + _MINUTE - now)
            detail = f"The limit is {self._rate:,} a minute. Try again in {wait} seconds."
            raise Refusal(429, "rate-limited", detail, headers={"Retry-After": str(wait)})
        times.append(now)

    async def calculate(self, body: object, base: str | None) -> dict[str, Any]:
        question = contract.check_question(body)
        field = "file" if question.filename is not None and not question.sql else "sql"
        return await self._isolation.run(field, calculate, question, base)

    async def read(self, texts: list[Text], reader: Callable[[list[Text]], Graph] = from_any) -> Graph:
        if (size := sum(len(posted.text) for posted in texts)) > 2 * contract.MAX_FILE:
            raise invalid({"text": f"The text has {size:,} characters, and may have {2 * contract.MAX_FILE:,}."})
        return await self._isolation.run("text", reader, texts)

    async def query(self, operation: Operation, given: Mapping[str, Any], client: str) -> Reply:
        arguments = check_arguments(operation, whole_numbers(given))
        snapshot = await self.snapshot()
        for parameter in operation.parameters:
            if parameter.type == "graph":
                self.admit(client)
                arguments[parameter.name] = QueryMethods(await self.read([Text("<text>", arguments.pop(TEXT.name))]))
            elif parameter.type == "folder" and parameter.required:
                arguments[parameter.name] = next(iter(snapshot.roots), None)
        field = next((parameter.name for parameter in remote_parameters(operation)), "query")
        if snapshot.problem and not snapshot.graph.nodes:
            raise Refusal(409, "no-graph", snapshot.problem)
        if None in arguments.values():
            raise invalid({field: f"{operation.name} needs a folder, and the served input has none."})

        def answer() -> Reply:
            found = operation.method(QueryMethods(snapshot.graph), **arguments)
            return Reply(as_data(found), first_notes(found) if isinstance(found, Rows) else [], as_data(gaps_of(found)))

        return await self.in_thread(field, answer)

    async def snapshot(self) -> Snapshot:
        return await anyio.to_thread.run_sync(self.live.current, abandon_on_cancel=True)

    async def in_thread(self, field: str, work: Callable[[], T]) -> T:
        """Work on a loaded graph, while other requests go on."""
        try:
            with anyio.fail_after(self._seconds):
                return await stoppable.in_thread(work)
        except LineageError as error:
            raise invalid({field: str(error)}) from None
        except TimeoutError:
            message = f"The query took more than {self._seconds:g} seconds, and was stopped. Ask a narrower one."
            raise invalid({field: message}, "runaway") from None
