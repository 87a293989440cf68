"""The served page, and the answers to what its backend asks: of the served graph, or of a pasted one."""

import hashlib
import posixpath
from contextlib import suppress
from typing import Final

import msgspec
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from lineage_widget.diagram.answers import ANSWERS
from lineage_widget.diagram.options import ViewOptions
from lineage_widget.diagram.slice import slice_of
from lineage_widget.diagram.wire import CodeAsked, View, Wanted, WireWarning
from lineage_widget.export.html import page
from lineage_widget.export.scene import view_of
from lineage_widget.export.svg import export_of, saved_figure
from lineage_widget.inputs.originals import Originals
from lineage_widget.model.errors import LineageError
from lineage_widget.queries.lookup import find
from lineage_widget.reading.excerpts import excerpt
from lineage_widget.server.bodies import client_of, json_body, json_response
from lineage_widget.server.live import Snapshot
from lineage_widget.server.posted import Text, faults_of, from_files, from_typed
from lineage_widget.server.problems import Refusal, invalid
from lineage_widget.server.service import Service

_KEPT: Final = 8
#: The name that the text of the paste box goes by.
_TYPED: Final = "<text>"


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
        title = f"Lineage of {snapshot.roots[0].name}" if len(snapshot.roots) == 1 else "Lineage"
        data = state | {"view": view_of(None, ViewOptions()), "title": title}
        return HTMLResponse(page(data, script="served.js", title=title, connect=True))

    async def answer(self, request: Request) -> Response:
        kind = request.path_params["kind"]
        try:
            asked = msgspec.convert(await json_body(request), Asked)
        except msgspec.ValidationError as error:
            raise invalid({"body": f"{error}."}) from None
        if kind == "paste":
            self.service.admit(client_of(request))
            asked = Asked(await self._paste(asked))
        if kind not in ("version", "state", "paste", "code", "figure", *ANSWERS):
            raise Refusal(404, "not-found", "Nothing is at this address.")
        if asked.pasted is not None and asked.pasted not in self._pasted:
            raise Refusal(410, "forgotten", "The server no longer holds this pasted text. Paste it again.")
        snapshot = await self.service.snapshot() if asked.pasted is None else self._pasted[asked.pasted]
        return await self.service.in_thread("text", lambda: json_response(_result(kind, snapshot, asked)))

    async def _paste(self, asked: Asked) -> str:
        """Gives the key of the texts' graph. It is their digest, so that a page finds it again after a restart."""
        texts = [Text(posixpath.basename(name) or _TYPED, text) for name, text in asked.texts]
        originals = [Originals(held={(name, 0): text.encode(errors="replace")}) for name, text in texts]
        graph = await self.service.read(texts, from_typed if [name for name, _ in texts] == [_TYPED] else from_files)
        key = hashlib.sha256(ascii(texts).encode()).hexdigest()
        self._pasted.pop(key, None)
        self._pasted = dict([*self._pasted.items(), (key, Snapshot(graph, originals=originals))][-_KEPT:])
        return key


def _state(snapshot: Snapshot, asked: Asked) -> dict[str, object]:
    """The slice for some targets. Those that a changed file took away are not `found`."""
    targets = {}
    for name in asked.targets:
        with suppress(LineageError):
            targets[name] = find(snapshot.graph, name)
    faults = faults_of(snapshot.graph) if asked.pasted else []
    return {
        "slice": slice_of(snapshot.graph, list(targets.values()), asked.wanted),
        "found": {name: str(target) for name, target in targets.items()},
        "version": snapshot.version,
        "problem": snapshot.problem,
        "pasted": asked.pasted,
        "faults": [WireWarning(own.code, own.message, own.file, own.line) for own in faults],
    }


def _result(kind: str, snapshot: Snapshot, asked: Asked) -> object:
    if kind in ANSWERS:
        return ANSWERS[kind](snapshot.graph, snapshot.roots, asked.text)
    if kind == "figure":
        return saved_figure(export_of(snapshot.graph, asked.view, snapshot.roots)).svg
    if kind == "code":
        return excerpt(snapshot.graph, snapshot.originals, asked.place)
    return snapshot.version if kind == "version" else _state(snapshot, asked)
