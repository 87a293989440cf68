"""JSON in and out of HTTP."""

import json
from collections.abc import Mapping
from typing import Final, NoReturn

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from lineage_widget.server.problems import Refusal, invalid

#: The longest `sql` with every character escaped, beside the largest file.
MAX_BODY: Final = 8 << 20


async def json_body(request: Request) -> object:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY:
                raise invalid({"body": f"The body is larger than {MAX_BODY >> 20} MiB."}, "too-large")
    except ClientDisconnect:  # Nobody hears the answer, but any other exception is logged as the server's fault.
        raise Refusal(400, "malformed-json", "The body was cut short.") from None
    try:
        return json.loads(body, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, "malformed-json", f"The body is not valid JSON: {error}.") from None


def json_response(
    data: object, status: int = 200, headers: Mapping[str, str] | None = None, kind: str = "application/json"
) -> Response:
    try:
        content = msgspec.json.encode(data, enc_hook=str)
    except UnicodeError:  # Half a surrogate pair, which only an escape can carry.
        content = json.dumps(msgspec.to_builtins(data, enc_hook=str)).encode()
    return Response(content, status, headers, kind)


def problem_response(refusal: Refusal) -> Response:
    return json_response(refusal.problem, refusal.problem.status, refusal.headers, "application/problem+json")


def client_of(request: Request | None) -> str:
    return request.client.host if request and request.client else ""


def base_of(request: Request) -> str:
    return str(request.base_url).rstrip("/")


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no JSON value")
