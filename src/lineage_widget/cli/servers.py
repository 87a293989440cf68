"""The commands that keep running: `serve` and `mcp`."""

import threading
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from lineage_widget.cli.output import remark, write
from lineage_widget.cli.settings import OPTIONS, Settings, command
from lineage_widget.cli.usage import flag, option
from lineage_widget.model.errors import LineageError
from lineage_widget.queries.rows import count_phrase

if TYPE_CHECKING:
    from lineage_widget.server.live import Live


@command(
    option("--port", "N", "0 takes any free one.", type=click.IntRange(0, 65535), default=8765),
    flag("--no-browser", "Do not open the page."),
    option("--host", "ADDRESS", "Any but a loopback address needs a token.", default="127.0.0.1"),
    option("--token", "TEXT", "A secret that requests must carry.", envvar="LINEAGE_WIDGET_TOKEN", show_envvar=True),
    option(
        "--rate-limit", "N", "Texts that a client may post a minute; 0 for any.", type=click.IntRange(0), default=600
    ),
    *OPTIONS,
)
def serve(settings: Settings, port: int, no_browser: bool, host: str, token: str | None, rate_limit: int) -> None:
    """Serve the diagram, the HTTP API and MCP, following changes to the input."""
    _require_extra("serve")
    import webbrowser

    from lineage_widget.server.guards import Access
    from lineage_widget.server.running import address, http_server, listening
    from lineage_widget.server.service import Service

    access = Access(host, token)
    with listening(access, port) as listener:
        live, url = _live(settings), address(listener)
        server = http_server(Service(live, rate_limit), access)
        with suppress(KeyboardInterrupt):
            write(f"Serving {count_phrase(len(live.current().graph.nodes), 'node')} at {url} (Ctrl-C stops it)\n")
            if not no_browser:  # A browser in the terminal would not return before it has the page.
                opened = url + (f"?token={quote(token, safe='')}" if token else "")
                threading.Thread(target=webbrowser.open, args=(opened,), daemon=True).start()
            server.run([listener])


@command(*OPTIONS)
def mcp(settings: Settings) -> None:
    """Answer a language model's MCP client over standard input and output."""
    _require_extra("mcp")
    from lineage_widget.server.running import serve_stdio
    from lineage_widget.server.service import Service

    serve_stdio(Service(_live(settings), 0))


def _require_extra(name: str) -> None:
    try:
        for module in ("anyio", "mcp.server", "starlette", "uvicorn"):
            import_module(module)
    except ImportError:
        message = f'`{name}` needs the MCP library, which brings the rest: pip install "mcp>=2.3,<3"'
        raise LineageError(message) from None


def _live(settings: Settings) -> "Live":
    """An input that is there but gives no graph yet is no reason to stop: text can be pasted, and files can change."""
    from lineage_widget.server.live import Live

    live = Live(lambda: settings.load(progress=False), [*settings.paths, *filter(None, [settings.config])])
    snapshot = live.current()
    if snapshot.problem:
        if not snapshot.is_empty_input:
            raise LineageError(snapshot.problem)
        remark(snapshot.problem)
    return live
