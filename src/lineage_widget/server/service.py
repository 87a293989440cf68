"""What HTTP and MCP both offer: `calculate`, and each operation on the served graph.

No caller can name a path on this machine. An operation's folder is the served one, and its other graph posted text.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, Final, TypeVar

import anyio
import anyio.to_thread

from lineage_widget import operations
from lineage_widget.graph.errors import LineageError
from lineage_widget.graph.graph import Graph
from lineage_widget.operations import Operation, Parameter
from lineage_widget.rows import Rows, as_data, first_notes
from lineage_widget.server import contract, stoppable
from lineage_widget.server.calculate import calculate
from lineage_widget.server.isolation import SECONDS, Isolation
from lineage_widget.server.live import Live, Snapshot
from lineage_widget.server.posted import Text, from_any
from lineage_widget.server.problems import Refusal, invalid

T = TypeVar("T")
_MINUTE: Final = 60
_TEXT: Final = Parameter("text", "The newer version, as SQL, dbt models or a saved graph.")


class Service:
    """`rate` is how many texts one client may post in a minute. Zero is no limit."""

    def __init__(self, live: Live, rate: int, seconds: float = SECONDS) -> None:
        self.live = live
        self._rate = rate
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
        question = contract.checked(body)
        field = "file" if question.filename is not None and not question.sql else "sql"
        return await self._isolation.run(field, calculate, question, base)

    async def read(self, texts: list[Text]) -> Graph:
        if (size := sum(len(one.text) for one in texts)) > 2 * contract.MAX_FILE:
            raise invalid({"text": f"The text has {size:,} characters, and may have {2 * contract.MAX_FILE:,}."})
        return await self._isolation.run("text", from_any, texts)

    async def query(self, operation: Operation, given: Mapping[str, Any], client: str) -> tuple[Any, list[str]]:
        """The answer as plain data, the same as the command's `--json`, and its first notes."""
        arguments = _checked(operation, whole_numbers(given))
        snapshot = await self.snapshot()
        for parameter in operation.parameters:
            if parameter.type == "graph":
                self.admit(client)
                arguments[parameter.name] = await self.read([Text("<text>", arguments.pop(_TEXT.name))])
            elif parameter.type == "folder" and parameter.required and snapshot.roots:
                arguments[parameter.name] = str(snapshot.roots[0])
        field = next((parameter.name for parameter in offered(operation)), "query")
        if snapshot.problem and not snapshot.graph.nodes:
            raise Refusal(409, "no-graph", snapshot.problem)

        def answer() -> tuple[Any, list[str]]:
            found = operations.run(snapshot.graph, operation.name, arguments)
            return as_data(found), first_notes(found) if isinstance(found, Rows) else []

        return await self.in_thread(field, answer)

    async def snapshot(self) -> Snapshot:
        return await anyio.to_thread.run_sync(self.live.current, abandon_on_cancel=True)

    async def in_thread(self, field: str, work: Callable[[], T]) -> T:
        """Work on a loaded graph, while other requests go on."""
        try:
            with anyio.fail_after(self._isolation.seconds):
                return await stoppable.in_thread(work)
        except LineageError as error:
            raise invalid({field: str(error)}) from None
        except TimeoutError:
            message = (
                f"The query took more than {self._isolation.seconds:g} seconds, and was stopped. Ask a narrower one."
            )
            raise invalid({field: message}, "runaway") from None


def offered(operation: Operation) -> list[Parameter]:
    """The parameters that a caller may give."""
    return [_TEXT if it.type == "graph" else it for it in operation.parameters if it.type != "folder"]


def schema_of(parameters: list[Parameter]) -> dict[str, Any]:
    """The JSON Schema of an operation's arguments."""
    properties = {
        it.name: ({"type": "integer", "minimum": 0} if it.type == "count" else {"type": "string"})
        | {"description": it.help}
        | ({"enum": list(it.choices)} if it.choices else {})
        for it in parameters
    }
    required = [it.name for it in parameters if it.required]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def whole_numbers(given: Mapping[str, Any]) -> dict[str, Any]:
    """To JSON Schema `2.0` is an integer, and some clients send every number so."""
    return {name: int(it) if isinstance(it, float) and it.is_integer() else it for name, it in given.items()}


def faults(parameters: list[Parameter], given: Mapping[str, Any]) -> dict[str, str]:
    errors = {}
    for it in parameters:
        value = given.get(it.name)
        if value is None:
            errors.update({it.name: f"`{it.name}` is missing. {it.help}"} if it.required else {})
        elif it.type == "count" and (type(value) is not int or value < 0):
            errors[it.name] = f"`{it.name}` must be a whole number from 0 up."
        elif it.type != "count" and not isinstance(value, str):
            errors[it.name] = f"`{it.name}` must be a string."
        elif it.choices and value not in it.choices:
            errors[it.name] = f"`{it.name}` must be one of: {', '.join(it.choices)}."
        elif it is not _TEXT and len(str(value)) > 1000:
            errors[it.name] = f"`{it.name}` may have 1,000 characters."
    return errors


def _checked(operation: Operation, given: Mapping[str, Any]) -> dict[str, Any]:
    parameters = offered(operation)
    names = [it.name for it in parameters]
    errors = faults(parameters, given)
    for name in given.keys() - names:
        is_local = any(it.name == name for it in operation.parameters)
        cause = "names a path on the server, which a request may not do" if is_local else "is no parameter"
        errors[name] = f"`{name}` {cause}. {operation.name} takes: {', '.join(names) or 'nothing'}."
    if errors:
        raise invalid(errors)
    return dict(given)
