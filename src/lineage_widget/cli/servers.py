"""The commands that keep running: `serve` and `mcp`."""

import threading
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from lineage_widget.cli.output import remark, write
from lineage_widget.cli.settings import Settings
from lineage_widget.graph.errors import LineageError
from lineage_widget.rows import counted

if TYPE_CHECKING:
    from lineage_widget.server.live import Live

Port = Annotated[int, typer.Option("--port", min=0, max=65535, metavar="N", help="0 takes any free one.")]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")]
Host = Annotated[str, typer.Option("--host", metavar="ADDRESS", help="Any but a loopback address needs a token.")]
Token = Annotated[
    str | None,
    typer.Option("--token", metavar="TEXT", envvar="LINEAGE_WIDGET_TOKEN", help="A secret that requests must carry."),
]
Rate = Annotated[
    int, typer.Option("--rate-limit", min=0, metavar="N", help="Texts that a client may post a minute; 0 for any.")
]


def serve(
    _: typer.Context,
    settings: Settings,
    *,
    port: Port = 8765,
    no_browser: NoBrowser = False,
    host: Host = "127.0.0.1",
    token: Token = None,
    rate_limit: Rate = 600,
) -> None:
    """Serve the diagram, the HTTP API and MCP, following changes to the input."""
    _require_extra("serve")
    import webbrowser

    from lineage_widget.server.guards import Access
    from lineage_widget.server.running import address, listening, serve_http
    from lineage_widget.server.service import Service

    access = Access(host, token)
    with listening(access, port) as listener:
        live, url = _live(settings), address(listener)

        def ready() -> None:
            write(f"Serving {counted(len(live.current().graph.nodes), 'node')} at {url} (Ctrl-C stops it)\n")
            if not no_browser:  # A browser in the terminal would not return before it has the page.
                opened = url + (f"?token={quote(token, safe='')}" if token else "")
                threading.Thread(target=webbrowser.open, args=(opened,), daemon=True).start()

        serve_http(Service(live, rate_limit), access, listener, ready)


def mcp(_: typer.Context, settings: Settings) -> None:
    """Answer a language model's MCP client over standard input and output."""
    _require_extra("mcp")
    from lineage_widget.server.running import serve_stdio
    from lineage_widget.server.service import Service

    serve_stdio(Service(_live(settings), 0))


def _require_extra(command: str) -> None:
    if not all(map(find_spec, ("anyio", "mcp", "starlette", "uvicorn"))):
        raise LineageError(f'`{command}` needs the server extra: pip install "lineage-widget[server]"')


def _live(settings: Settings) -> "Live":
    """An input that is there but gives no graph yet is no reason to stop: text can be pasted, and files can change."""
    from lineage_widget.server.live import Live

    live = Live(lambda: settings.load(progress=False), [*settings.paths, *filter(None, [settings.config])])
    if problem := live.current().problem:
        if not problem.startswith("Found no lineage"):
            raise LineageError(problem)
        remark(problem)
    return live
