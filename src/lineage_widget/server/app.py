"""The ASGI application: its routes, behind the guard. It serves no file, only pages that it makes."""

import json
import re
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
from lineage_widget.server.documents import NOTES_HEADER, openapi, tool_definition
from lineage_widget.server.guards import Access, Guard
from lineage_widget.server.problems import Refusal, an_object
from lineage_widget.server.service import Service
from lineage_widget.server.tools import mcp_server
from lineage_widget.server.viewer import Viewer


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
    if request.method == "POST":
        given |= an_object(await json_body(request))
    data, notes = await service.query(operation, given, client_of(request))
    # The body is a bare list, as the command prints it. Some proxies allow only 4 KB of headers.
    texts = (json.dumps([truncate(note, length) for note in notes]) for length in (250, 120, 40, 20))
    told = next(text for text in texts if len(text) <= 3000)
    return json_response(data, headers={NOTES_HEADER: told} if notes else None)


async def _problem(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        detail = f"{error.detail}. /openapi.json lists the routes."
        error = Refusal(error.status_code, error.detail.lower().replace(" ", "-"), detail, headers=error.headers)
    if not isinstance(error, Refusal):
        error = Refusal(500, "internal-error", f"The server failed ({type(error).__name__}). Please report this.")
    return problem_response(error)
