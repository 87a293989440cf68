"""The served page, and the answers to what its backend asks: of the served graph, or of a pasted one."""

import posixpath
import secrets
from contextlib import suppress
from typing import Final

import msgspec
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from lineage_widget.diagram.answers import ANSWERS
from lineage_widget.diagram.options import ViewOptions
from lineage_widget.diagram.slice import slice_of
from lineage_widget.diagram.wire import CodeAsked, View, Wanted
from lineage_widget.export.html import page
from lineage_widget.export.scene import view_of
from lineage_widget.export.svg import export_of, saved_figure
from lineage_widget.inputs.originals import Originals
from lineage_widget.model.errors import LineageError
from lineage_widget.queries.lookup import find
from lineage_widget.reading.excerpts import excerpt
from lineage_widget.server.bodies import client_of, json_body, json_response
from lineage_widget.server.live import Snapshot
from lineage_widget.server.posted import Text
from lineage_widget.server.problems import Refusal, invalid
from lineage_widget.server.service import Service

_KEPT: Final = 8


class Asked(msgspec.Struct, frozen=True):
    #: The key of a pasted graph.
    pasted: str | None = None
    targets: tuple[str, ...] = ()
    wanted: Wanted = Wanted()
    text: str = ""
    place: CodeAsked = CodeAsked("", "")
    view: View = view_of(None, ViewOptions())
    #: The name and text of what was pasted or dropped.
    texts: tuple[tuple[str, str], ...] = ()


class Viewer:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._pasted: dict[str, Snapshot] = {}

    async def page(self, _: Request) -> Response:
        snapshot = await self.service.snapshot()
        state = await self.service.in_thread("page", lambda: _state(snapshot, Asked()))
        return HTMLResponse(page(state | {"view": view_of(None, ViewOptions())}, script="served.js", connect=True))

    async def answer(self, request: Request) -> Response:
        kind = request.path_params["kind"]
        try:
            asked = msgspec.convert(await json_body(request), Asked)
        except msgspec.ValidationError as error:
            raise invalid({"body": f"{error}."}) from None
        if kind == "paste":
            self.service.admit(client_of(request))
            texts = [Text(posixpath.basename(name) or "<text>", text) for name, text in asked.texts]
            originals = [Originals(held={(name, 0): text.encode(errors="replace")}) for name, text in texts]
            key, snapshot = secrets.token_urlsafe(12), Snapshot(await self.service.read(texts), originals=originals)
            self._pasted = dict([*self._pasted.items(), (key, snapshot)][-_KEPT:])
            asked = Asked(key)
        if kind not in ("version", "state", "paste", "code", "figure", *ANSWERS):
            raise Refusal(404, "not-found", "Nothing is at this address.")
        if asked.pasted is not None and asked.pasted not in self._pasted:
            raise Refusal(410, "forgotten", "The server no longer holds this pasted text. Paste it again.")
        snapshot = await self.service.snapshot() if asked.pasted is None else self._pasted[asked.pasted]
        return await self.service.in_thread("text", lambda: json_response(_result(kind, snapshot, asked)))


def _state(snapshot: Snapshot, asked: Asked) -> dict[str, object]:
    """The slice for some targets. Those that a changed file took away are `gone`."""
    targets = {}
    for name in asked.targets:
        with suppress(LineageError):
            targets[name] = find(snapshot.graph, name)
    return {
        "slice": slice_of(snapshot.graph, list(targets.values()), asked.wanted),
        "gone": [name for name in asked.targets if name not in targets],
        "version": snapshot.version,
        "problem": snapshot.problem,
        "pasted": asked.pasted,
    }


def _result(kind: str, snapshot: Snapshot, asked: Asked) -> object:
    if kind in ANSWERS:
        return ANSWERS[kind](snapshot.graph, snapshot.roots, asked.text)
    if kind == "figure":
        return saved_figure(export_of(snapshot.graph, asked.view, snapshot.roots)).svg
    if kind == "code":
        return excerpt(snapshot.graph, snapshot.originals, asked.place)
    return snapshot.version if kind == "version" else _state(snapshot, asked)
