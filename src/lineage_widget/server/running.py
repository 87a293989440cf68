"""Run the servers until they are stopped."""

import errno
import os
import socket
from contextlib import suppress

import anyio
import uvicorn
from mcp.server.stdio import stdio_server

from lineage_widget.model.errors import LineageError
from lineage_widget.server.app import application
from lineage_widget.server.guards import Access
from lineage_widget.server.service import Service
from lineage_widget.server.tools import mcp_server


def listening(access: Access, port: int) -> socket.socket:
    """A socket that already takes connections, so that a browser may be sent to it at once."""
    family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
    try:
        listener = socket.create_server((access.host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"Port {port} is in use. Choose another with --port, or any free one with --port 0."
            raise LineageError(message) from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise LineageError(f"Cannot listen on {access.host}, port {port}: {cause}.") from None
    # asyncio sets this only on sockets that name their protocol. Without it, each body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def http_server(service: Service, access: Access) -> uvicorn.Server:
    # With no proxy headers, a client cannot pose as another to get round its rate.
    config = uvicorn.Config(
        application(service, access), log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=2
    )
    return uvicorn.Server(config)


def serve_stdio(service: Service) -> None:
    async def run() -> None:
        server = mcp_server(service)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    with suppress(KeyboardInterrupt):
        anyio.run(run)
