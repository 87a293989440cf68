"""The MCP server: `data_lineage_explorer`, and one tool for each operation."""

import json
from functools import partial
from typing import Any, Final

from mcp import types
from mcp.server import Server, ServerRequestContext

from lineage_widget import __version__
from lineage_widget.api.operations import Operation, Parameter
from lineage_widget.api.query_methods import OPERATIONS
from lineage_widget.server import contract
from lineage_widget.server.arguments import argument_errors, remote_parameters, schema_of, whole_numbers
from lineage_widget.server.bodies import base_of, client_of
from lineage_widget.server.documents import inline_schema
from lineage_widget.server.problems import Refusal, invalid
from lineage_widget.server.service import Service

_INSTRUCTIONS: Final = (
    "Table and column lineage of the user's data project. Start with `explain`, which tells in a few lines where a "
    "table or column comes from and how it is computed. `search` finds its name, and `summary` describes the project. "
    "`impact` says what a change reaches, and with `final` only the reports, models and final tables. `upstream` lists "
    "every hop, and `path` those between two places. An answer whose `complete` is false may be "
    "wrong or short because of its `gaps`: say so. The tool `gaps` lists all that could not be traced, with remedies. "
    f"`{contract.TOOL}` reads SQL that you pass to it, and not the project."
)
#: Answers are cut to a size that a language model can take in.
ROWS: Final = 50
MAX_ROWS: Final = 500
MAX_CHARACTERS: Final = 40_000
_GAPS: Final = 5
_TEXT: Final = 600
_DEEPEST: Final = 12
_PAGING: Final = [
    Parameter("limit", f"The most rows in a list: {ROWS} unless given, {MAX_ROWS} at most.", "count", required=False),
    Parameter("offset", "How many rows to skip, where the answer is one list.", "count", required=False),
]


def _queries() -> dict[str, Operation]:
    return {name.replace("-", "_"): operation for name, operation in OPERATIONS.items()}


def listed_tools() -> list[types.Tool]:
    harmless = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
    tool = partial(types.Tool, annotations=harmless)
    given, result = map(inline_schema, (contract.DataLineageExplorerInput, contract.DataLineageExplorerResult))
    tools = [tool(name=contract.TOOL, description=contract.SUMMARY, input_schema=given, output_schema=result)]
    for name, query in _queries().items():
        schema = schema_of(remote_parameters(query) + _PAGING)
        tools.append(tool(name=name, description=query.help, input_schema=schema))
    return tools


def mcp_server(service: Service) -> Server[Any]:
    tools, queries = listed_tools(), _queries()

    async def listing(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        arguments, request = whole_numbers(call.arguments or {}), context.request
        try:
            if call.name == contract.TOOL:
                service.admit(client_of(request))
                whole = await service.calculate(arguments, base_of(request) if request else None)
                answer, cuts = limit_size(whole, MAX_ROWS)
                answer["warnings"] += cuts
            elif call.name in queries:
                answer = await _page(service, queries[call.name], arguments, client_of(request))
            else:
                raise invalid({"name": f"No tool '{call.name}'. Choose from: {', '.join((contract.TOOL, *queries))}."})
        except Refusal as refusal:
            return types.CallToolResult(content=[types.TextContent(text=str(refusal)[:2000])], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=compact(answer))], structured_content=answer)

    return Server(
        "lineage-widget", version=__version__, instructions=_INSTRUCTIONS, on_list_tools=listing, on_call_tool=call_tool
    )


async def _page(service: Service, operation: Operation, arguments: dict[str, Any], client: str) -> dict[str, Any]:
    if errors := argument_errors(_PAGING, arguments):
        raise invalid(errors)
    limit, offset = min(arguments.pop("limit", None) or ROWS, MAX_ROWS), arguments.pop("offset", None) or 0
    data, notes, gaps = await service.query(operation, arguments, client)
    problem = (await service.snapshot()).problem
    more: dict[str, Any] = {"stale": f"The latest change could not be loaded. {problem}"[:1000]} if problem else {}
    more |= {"notes": notes} if notes else {}
    if isinstance(data, list):
        # The lists inside a row are not cut down to a small page's length.
        answer, cuts = limit_size({"rows": data[offset : offset + limit]}, max(limit, ROWS))
        end = offset + len(answer["rows"])
        more |= {"total": len(data)} | ({"next_offset": end} if end < len(data) else {})
    else:
        answer, cuts = limit_size(data, limit)
    first: dict[str, Any] = {}
    if gaps is not None and "complete" not in answer:
        told, gap_cuts = limit_size({"lineage_gaps" if "gaps" in answer else "gaps": gaps}, _GAPS)
        first, cuts = {"complete": not gaps, **told}, [*gap_cuts, *cuts]
    return {**first, **answer, **more, **({"cut": cuts[:20]} if cuts else {})}


def limit_size(data: Any, rows: int) -> tuple[Any, list[str]]:
    """The data with at most `rows` items in any list, or fewer if that is too long, and a line for each cut."""
    while True:
        cuts: dict[str, str] = {}
        short = _cut(data, rows, "", cuts)
        if rows <= 1 or len(compact(short)) <= MAX_CHARACTERS:
            return short, list(cuts.values())
        rows = rows * 2 // 3


def compact(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=str)


def _cut(value: Any, rows: int, path: str, cuts: dict[str, str], depth: int = 0) -> Any:
    if isinstance(value, dict | list) and depth > _DEEPEST:
        value = compact(value)
    if isinstance(value, dict):
        # A record has a few dozen fields at most; a user's properties may have any number.
        if len(value) > (most := max(rows, 30)):
            cuts.setdefault(path, f"{path} is cut to {most:,} of {len(value):,} keys.")
        return {key: _cut(value[key], rows, f"{path}.{key}".lstrip("."), cuts, depth + 1) for key in list(value)[:most]}
    if isinstance(value, list):
        if len(value) > rows:
            cuts.setdefault(path, f"{path} is cut to the first {rows:,} of {len(value):,}.")
        return [_cut(item, rows, f"{path}[]", cuts, depth + 1) for item in value[:rows]]
    if isinstance(value, str) and len(value) > _TEXT:
        cuts.setdefault(path, f"{path} is cut to {_TEXT} characters.")
        return value[: _TEXT - 1] + "…"
    return value if isinstance(value, str | int | float | None) else str(value)
