"""The ASGI application: its routes, behind the guard. It serves no file, only pages that it makes."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from lineage_widget.api.operations import Operation
from lineage_widget.api.query_methods import OPERATIONS
from lineage_widget.queries.rows import truncate
from lineage_widget.server.bodies import MAX_BODY, base_of, client_of, json_body, json_response, problem_response
from lineage_widget.server.documents import COMPLETE_HEADER, GAPS_HEADER, NOTES_HEADER, openapi, tool_definition
from lineage_widget.server.guards import Access, Guard
from lineage_widget.server.problems import Refusal, an_object
from lineage_widget.server.service import Service
from lineage_widget.server.tools import mcp_server
from lineage_widget.server.viewer import Viewer

#: Some proxies allow only 4 KB of headers.
_HEADER_BYTES = 3000


def application(service: Service, access: Access) -> ASGIApp:
    async def calculate(request: Request) -> Response:
        service.admit(client_of(request))
        return json_response(await service.calculate(await json_body(request), base_of(request)))

    viewer, operations = Viewer(service), OPERATIONS.values()
    mcp = StreamableHTTPSessionManager(
        mcp_server(service), json_response=True, stateless=True, max_request_body_size=MAX_BODY
    )
    routes = [
        Route("/", viewer.page),
        Route("/view/{kind}", viewer.answer, methods=["POST"]),
        Route("/openapi.json", partial(_document, openapi())),
        Route("/api/v1/calculate", calculate, methods=["POST"]),
        Route("/api/v1/tool", partial(_document, tool_definition())),
        *(Route(f"/api/v1/{op.name}", partial(_query, service, op), methods=["GET", "POST"]) for op in operations),
        # No answer comes unasked, so there is no stream to GET.
        Route("/mcp", StreamableHTTPASGIApp(mcp), methods=["POST"]),
    ]
    handlers = dict.fromkeys((Refusal, HTTPException, Exception), _problem)
    return Guard(Starlette(routes=routes, exception_handlers=handlers, lifespan=lambda _: mcp.run()), access)


async def _document(document: object, _: Request) -> Response:
    return json_response(document)


async def _query(service: Service, operation: Operation, request: Request) -> Response:
    counts = [parameter.name for parameter in operation.parameters if parameter.type == "count"]
    given: dict[str, Any] = dict(request.query_params)
    given |= {name: int(given[name]) for name in counts if re.fullmatch(r"[0-9]{1,100}", given.get(name, ""))}
    flags = [parameter.name for parameter in operation.parameters if parameter.type == "flag"]
    given |= {name: given[name].lower() == "true" for name in flags if given.get(name, "").lower() in ("true", "false")}
    if request.method == "POST":
        given |= an_object(await json_body(request))
    data, notes, gaps = await service.query(operation, given, client_of(request))
    # The body is a bare list, as the command prints it.
    headers = {} if gaps is None else {COMPLETE_HEADER: json.dumps(not gaps)}
    if gaps:
        brief = {**gaps[0], **{key: truncate(gaps[0][key] or "", 35) for key in ("message", "remedy", "file")}}
        headers[GAPS_HEADER] = _first_within(
            [*(gaps[:count] for count in (10, 5, 3, 2, 1)), [brief]], _HEADER_BYTES // 2
        )
    if notes:
        shorter = [[truncate(note, length) for note in notes] for length in (250, 120, 40, 20, 10)]
        headers[NOTES_HEADER] = _first_within(shorter, _HEADER_BYTES - len(headers.get(GAPS_HEADER, "")))
    return json_response(data, headers=headers)


def _first_within(choices: Sequence[object], size: int) -> str:
    texts = list(map(json.dumps, choices))
    return next((text for text in texts if len(text) <= size), texts[-1])


async def _problem(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        detail = f"{error.detail}. /openapi.json lists the routes."
        error = Refusal(error.status_code, error.detail.lower().replace(" ", "-"), detail, headers=error.headers)
    if not isinstance(error, Refusal):
        error = Refusal(500, "internal-error", f"The server failed ({type(error).__name__}). Please report this.")
    return problem_response(error)
