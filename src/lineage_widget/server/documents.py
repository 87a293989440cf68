"""What the server says about itself: its OpenAPI document, and the definition of its tool."""

from typing import Any

import msgspec

from lineage_widget import __version__
from lineage_widget.api.operations import Operation
from lineage_widget.api.query_methods import OPERATIONS
from lineage_widget.server import contract
from lineage_widget.server.arguments import remote_parameters, schema_of
from lineage_widget.server.calculate import METHOD
from lineage_widget.server.problems import Problem

NOTES_HEADER = "Lineage-Notes"
COMPLETE_HEADER = "Lineage-Complete"
GAPS_HEADER = "Lineage-Gaps"
_HEADERS = {
    COMPLETE_HEADER: "For an answer that follows lineage: `true`, or `false` where a gap may make it wrong or short.",
    GAPS_HEADER: "A JSON list of the costliest gaps that touch the answer, if any does.",
    NOTES_HEADER: "A JSON list of the answer's first notes, if it has any.",
}
_Json = dict[str, Any]
_PROBLEMS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "The Host or Origin header does not name this server.",
    409: "No graph is loaded.",
    422: "Invalid input; `errors` names the fields.",
    429: "Too many requests; see Retry-After.",
}


def inline_schema(kind: type) -> _Json:
    """A type's JSON Schema, with an object and no reference at its top, as MCP wants it."""
    schema = msgspec.json.schema(kind)
    return {**schema["$defs"].pop(kind.__name__), "$defs": schema["$defs"]}


def tool_definition() -> _Json:
    return {
        "id": contract.TOOL,
        "name": "lineage-widget",
        "version": __version__,
        "description": contract.SUMMARY,
        "methodology": METHOD,
        "inputSchema": inline_schema(contract.DataLineageExplorerInput),
        "outputSchema": inline_schema(contract.DataLineageExplorerResult),
        "examples": [{"title": "Where does revenue come from?", "input": contract.EXAMPLE}],
    }


def openapi() -> _Json:
    kinds = (contract.DataLineageExplorerInput, contract.DataLineageExplorerResult, Problem)
    template = "#/components/schemas/{name}"
    (given, result, problem), schemas = msgspec.json.schema_components(kinds, ref_template=template)

    def answers(schema: _Json, *statuses: int) -> _Json:
        content = {"application/problem+json": {"schema": problem}}
        problems = {str(status): {"description": _PROBLEMS[status], "content": content} for status in statuses}
        return {"200": {"description": "The answer.", "content": {"application/json": {"schema": schema}}}, **problems}

    def body(schema: _Json, **more: object) -> _Json:
        return {"required": True, "content": {"application/json": {"schema": schema, **more}}}

    def routes(operation: Operation) -> _Json:
        schema = schema_of(remote_parameters(operation))
        shared: _Json = {"summary": operation.help, "responses": answers({"type": ["array", "object"]}, *_PROBLEMS)}
        shared["responses"]["200"]["headers"] = {
            name: {"description": text, "schema": {"type": "string"}} for name, text in _HEADERS.items()
        }
        parameters = [
            {"name": name, "in": "query", "required": name in schema["required"], "schema": own}
            for name, own in schema["properties"].items()
        ]
        return {
            "get": {"operationId": operation.name, **shared, "parameters": parameters},
            "post": {"operationId": f"post-{operation.name}", **shared, "requestBody": body(schema)},
        }

    calculate = {
        "operationId": "calculate",
        "summary": contract.SUMMARY,
        "description": " ".join(METHOD),
        "x-mcp-tool": contract.TOOL,
        "requestBody": body(given, example=contract.EXAMPLE),
        "responses": answers(result, 400, 401, 403, 422, 429),
    }
    tool = {"operationId": "getToolDefinition", "summary": "The tool's inputs, output and examples."}
    return {
        "openapi": "3.1.1",
        "info": {"title": "lineage-widget", "version": __version__, "description": "MCP is at /mcp."},
        "servers": [{"url": "/"}],
        "security": [{}, {"token": []}],
        "paths": {
            "/api/v1/calculate": {"post": calculate},
            "/api/v1/tool": {"get": {**tool, "responses": answers({"type": "object"}, 401, 403)}},
            **{f"/api/v1/{name}": routes(operation) for name, operation in OPERATIONS.items()},
        },
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
