"""Who may talk to the server. A web page elsewhere must not reach it, by its own requests or by a rebound name."""

import hashlib
import ipaddress
import re
import secrets
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineage_widget.model.errors import LineageError
from lineage_widget.server.bodies import problem_response
from lineage_widget.server.locked import locked_page
from lineage_widget.server.problems import Refusal

TOKEN_VARIABLE = "LINEAGE_WIDGET_TOKEN"
_HOST = re.compile(r"(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", re.ASCII)
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@dataclass(frozen=True)
class Access:
    """The address to bind to, and the token that requests must carry."""

    host: str = "127.0.0.1"
    token: str | None = None

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise LineageError(
                f"Serving on '{self.host}' reaches other machines, so it needs --token or {TOKEN_VARIABLE}."
            )
        if self.token and not re.fullmatch(r"[!-~]+", self.token):
            raise LineageError("The token must be ASCII, without spaces.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app = app
        self.access = access
        # A cookie goes to every port of a host, so it has a name of its own and does not hold the token itself.
        digest = hashlib.sha256(f"cookie {access.token}".encode()).hexdigest()
        self._cookie, self._pass = f"lineage-widget-{secrets.token_hex(4)}", digest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "http":
            try:
                answer = self._check(Request(scope))
            except Refusal as refusal:
                answer = problem_response(refusal)
            await (answer or self.app)(scope, receive, with_headers)
        elif scope["type"] == "lifespan":
            await self.app(scope, receive, send)

    def _check(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        named = _HOST.fullmatch(host)
        # Elsewhere we cannot know our own names, and the token keeps a rebound one out.
        if not named or (is_loopback(self.access.host) and not is_loopback(named[1] or named[2])):
            raise Refusal(403, "wrong-host", "The Host header does not name this server. Use localhost or 127.0.0.1.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise Refusal(403, "wrong-origin", "Pages from another origin may not call this server.")
        if not self.access.token:
            return None
        is_page = request.scope["path"] == "/"
        if is_page and _same(request.query_params.get("token", ""), self.access.token):
            return self._with_cookie(RedirectResponse("./", 303))
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(token.strip(), self.access.token):
            return self._with_cookie(Response(status_code=204)) if is_page and request.method == "POST" else None
        if _same(request.cookies.get(self._cookie, ""), self._pass):
            return None
        if is_page and "text/html" in request.headers.get("accept", ""):
            return locked_page()
        detail = "Send the token as `Authorization: Bearer TOKEN`, or open /?token=TOKEN in a browser."
        raise Refusal(401, "no-token", detail, headers={"WWW-Authenticate": "Bearer"})

    def _with_cookie(self, response: Response) -> Response:
        response.set_cookie(self._cookie, self._pass, httponly=True, samesite="lax")
        return response


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
