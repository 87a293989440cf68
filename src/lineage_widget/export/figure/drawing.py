"""Draw a scene as SVG. It uses plain attributes, so that office programs show it as browsers do."""

import re
from collections import defaultdict
from html import escape
from math import log2
from typing import Final, NamedTuple

from lineage_widget.diagram.options import Theme
from lineage_widget.diagram.theme import COLOURS, FONT, KIND_ICONS, LAYER_NAMES, MARK_ICONS, TRANSFORM_ICONS
from lineage_widget.export.figure.card import ROW, ROW_X, SIZES, TITLE_X, Row, row_top
from lineage_widget.export.figure.layout import Layout, Placed, Route, lay_out, route_paths
from lineage_widget.export.figure.sankey import BAR, Flow, bar_labels, flow_of
from lineage_widget.export.figure.scene import Scene
from lineage_widget.export.figure.text import fit_text, text_width
from lineage_widget.queries.rows import count_phrase

_TOP: Final = 52
_BOTTOM: Final = 24
_FOOT: Final = 32
_CROWDED: Final = 150
_ICONS: Final = TRANSFORM_ICONS | {"rows": MARK_ICONS["rows"]}
_MARK_NAMES: Final = {"rows": "decides rows", "star": "all columns", "unknown": "no formula known"}
_DASHES: Final = {"rows": "4 3.5", "guess": "0.1 4.5", "relationship": "7 3 1.5 3"}
_MEANINGS: Final = ("defines", "composes", "contains")
#: XML has no way to write these.
_UNWRITABLE: Final = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Picture(NamedTuple):
    svg: str
    width: int
    height: int
    #: What it shows, in a few words.
    caption: str


def draw(scene: Scene, *, sankey: bool, theme: Theme, first: str = "", last: str = "") -> Picture:
    """With the theme `auto`, the picture follows the page around it, and only a browser can show it."""
    pen = _Pen(theme)
    flow = flow_of(scene) if sankey else None
    layout = flow.layout if flow else lay_out(scene)
    caption = f"{_caption(scene)}; {last}" if last else _caption(scene)
    legend = _legend(scene, flow)
    widths = [text_width(words, 12) + (31 if icon else 12) for icon, words in legend]
    key_at = round(text_width(caption, 12)) + 38
    width = max(layout.width, key_at + round(sum(widths)), round(text_width(first, 13) * 1.1) + 28)
    floor = _TOP + layout.height + _BOTTOM
    height = floor + _FOOT

    pen.add("rect", width=width, height=height, fill=pen.colour("page"))
    _lanes(pen, layout, width, floor)
    pen.open(transform=f"translate(0 {_TOP})")
    if flow:
        _flow(pen, flow, scene)
    else:
        for route in sorted(layout.routes, key=lambda route: ("dim", "plain", "lit").index(route.wire.state)):
            _wire(pen, route, len(layout.routes) > _CROWDED)
        for placed in layout.cards:
            _card(pen, placed)
        _jobs(pen, layout.routes)
    pen.close()
    pen.add("path", d=f"M0 {floor + 0.5}h{width}", stroke=pen.colour("rule"))
    pen.text(caption, 14, floor + 21, 12, "text")
    for at, (icon, words) in enumerate(legend):
        x = round(key_at + sum(widths[:at]))
        if icon:
            pen.glyph(icon, x, floor + 9, "muted")
        pen.text(words, x + (19 if icon else 0), floor + 21, 12, "muted")

    top = -_FOOT if first else 0
    if first:
        pen.add("rect", y=top, width=width, height=_FOOT, fill=pen.colour("warn", 0.12))
        pen.text(first, 14, top + 21, 13, "warn", font_weight=600)
        height, caption = height + _FOOT, f"{first} {caption}"
    if variables := ";".join(f"{name}:{colour}" for name, colour in pen.after_dark.items()):
        pen.add("style", f"@media (prefers-color-scheme:dark){{svg{{{variables}}}}}")

    size = f'width="{width}" height="{height}" viewBox="0 {top} {width} {height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" font-family="{escape(FONT)}">'
    return Picture("\n".join([head, _title(caption), *pen.parts, "</svg>\n"]), width, height, caption)


class _Pen:
    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self.parts: list[str] = []
        self.after_dark: dict[str, str] = {}

    def colour(self, name: str, share: float = 1) -> str:
        """A colour of the theme, or a share of it on the page's."""
        light, dark = (_mix_colours(own, page, share) for own, page in zip(COLOURS[name], COLOURS["page"], strict=True))
        if self.theme != "auto":
            return dark if self.theme == "dark" else light
        variable = f"--{name}{round(share * 100)}"
        self.after_dark[variable] = dark
        return f"var({variable},{light})"

    def add(self, tag: str, inside: str = "", /, **attributes: object) -> None:
        self.parts.append(f"<{tag}{_attributes(attributes)}" + (f">{inside}</{tag}>" if inside else "/>"))

    def open(self, title: str = "", **attributes: object) -> None:
        self.parts.append(f"<g{_attributes(attributes)}>{title and _title(title)}")

    def close(self) -> None:
        self.parts.append("</g>")

    def text(self, text: str, x: float, y: float, size: float, colour: str, **more: object) -> None:
        self.add("text", _escape(text), x=x, y=y, font_size=size, fill=self.colour(colour), **more)

    def glyph(self, icon: str, x: float, y: float, colour: str, scale: float = 1) -> None:
        place = f"translate({x:g} {y:g})" + (f" scale({scale})" if scale != 1 else "")
        stroke = {"stroke_width": 1.4, "stroke_linecap": "round", "stroke_linejoin": "round"}
        self.add("path", d=icon, transform=place, fill="none", stroke=self.colour(colour), **stroke)


def _mix_colours(colour: str, ground: str, share: float) -> str:
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(ground[1:]), strict=True)
    return "#" + bytes(round(a * share + b * (1 - share)) for a, b in pairs).hex()


def _attributes(values: dict[str, object]) -> str:
    return "".join(f' {name.replace("_", "-")}="{value}"' for name, value in values.items() if value is not None)


def _escape(text: str) -> str:
    return escape(_UNWRITABLE.sub(" ", text), quote=False)


def _title(text: str) -> str:
    return f"<title>{_escape(text)}</title>"


def _caption(scene: Scene) -> str:
    if not scene.cards:
        return "Nothing to show"
    groups = [card.group for card in scene.cards if card.group]
    nodes = [*(card.node for card in scene.cards if card.node), *(node for group in groups for node in group.members)]
    noun = "table" if all(node.outline.kind in ("table", "view") for node in nodes) else "node"
    size = count_phrase(len(nodes) + sum(group.left_out for group in groups), noun)
    return f"Lineage of {fit_text(str(scene.lit.start), 420, 12)}: {size}" if scene.lit else f"Lineage of {size}"


def _legend(scene: Scene, flow: Flow | None) -> list[tuple[str | None, str]]:
    if flow:
        return [(None, f"{count_phrase(flow.undrawn, 'edge')} within a column not drawn")] if flow.undrawn else []
    rows = [row for card in scene.cards for row in card.rows]
    marks = {row.mark for row in rows}
    entries = [(icon, _MARK_NAMES.get(mark, mark), mark in marks) for mark, icon in _ICONS.items()]
    entries += [
        (MARK_ICONS["key"], "key", any(row.key for row in rows)),
        (MARK_ICONS["tag"], "tagged", any(row.tags for row in rows)),
        ("M2 8h.1M6 8h.1M10 8h.1M14 8h.1", "a guess", any(wire.kind == "guess" for wire in scene.wires)),
    ]
    return [(icon, words) for icon, words, used in entries if used]


def _lanes(pen: _Pen, layout: Layout, width: int, height: int) -> None:
    for lane in layout.lanes:
        reach = width - lane.x if lane is layout.lanes[-1] else lane.width
        pen.add("rect", x=lane.x, width=reach, height=height, fill=pen.colour(lane.layer, 0.045))
        pen.add("circle", cx=lane.inner + 4.5, cy=21, r=4.5, fill=pen.colour(lane.layer))
        name = LAYER_NAMES[lane.layer]
        pen.text(name, lane.inner + 16, 25.5, 13, "text", font_weight=600)
        pen.text(f"{lane.size:,}", round(lane.inner + 23 + text_width(name, 13, True)), 25.5, 12, "muted")


def _wire(pen: _Pen, route: Route, crowded: bool) -> None:
    wire, (line, head) = route.wire, route_paths(route)
    share = (0.3 if crowded else 0.5) if wire.state == "dim" else 0.75 if crowded else 1
    colour = pen.colour("accent") if wire.state == "lit" else pen.colour("edge", share)
    width, opacity = {"rows": 1.4, "guess": 2.4}.get(wire.kind, 1.9 if wire.state == "lit" else 1.25), None
    if wire.edges and (wire.source.group or wire.target.group):
        # A wire between groups is as heavy as the edges that it stands for.
        weight = log2(len(wire.edges))
        width = round(1 + max(0, weight - 2) * 0.4, 2)
        least = 0.22 if wire.source.group and wire.target.group else 0.7
        opacity = round(min(1, least + max(0, weight - 1.5) * 0.16), 2)
    pen.add(
        "path", d=line, fill="none", stroke=colour, stroke_width=width, stroke_opacity=opacity,
        stroke_dasharray="10 3" if wire.kind in _MEANINGS else _DASHES.get(wire.kind),
        stroke_linecap="round" if wire.kind == "guess" else None,
    )  # fmt: skip
    # Groups in one column feed each other both ways, and their arrowheads would seem to come from the next lane.
    if wire.kind != "relationship" and not (route.loop and wire.target.group):
        pen.add("path", d=head, fill=colour)


def _card(pen: _Pen, placed: Placed) -> None:
    card, x, y, width, height = placed
    dim, selected = card.state == "dim", card.state == "selected"
    box = {"height": height, "rx": 8, "fill": pen.colour("card"), "stroke_width": 2 if selected else None}
    box["stroke"] = pen.colour("accent") if selected else pen.colour("border", 0.7 if dim else 1)
    pen.open(card.id if card.node else "", transform=f"translate({x} {y})")
    if card.group:
        pen.add("rect", x=5, y=4, width=width - 10, **box)
    pen.add("rect", width=width, **box)
    pen.open(opacity=0.72 if dim else None)
    pen.glyph(card.icon, 11, 9, card.layer)
    room, ink = width - TITLE_X - 9, "muted" if dim else "text"
    pen.text(fit_text(card.title, room, SIZES["title"], True), TITLE_X, 21.5, SIZES["title"], ink, font_weight=600)
    pen.text(fit_text(card.subtitle, room, SIZES["subtitle"]), TITLE_X, 36, SIZES["subtitle"], "muted")
    for index, row in enumerate(card.rows):
        _row(pen, row, row_top(index), width, ink)
    if card.foot:
        left, top = (ROW_X, row_top(len(card.rows)) - 1) if card.rows else (TITLE_X, row_top(0) - 4)
        pen.text(card.foot, left, top + 14.5, SIZES["action"], "muted")
    pen.close()
    for side, hidden in enumerate(card.hidden):
        if hidden:
            label = f"+{'1k' if hidden > 999 else hidden}"
            half = round(text_width(label, 11, True) / 2 + 5)
            middle = width + half - 10 if side else 10 - half
            colours = {"fill": pen.colour("card"), "stroke": pen.colour("border")}
            pen.add("rect", x=middle - half, y=-7, width=half * 2, height=18, rx=9, **colours)
            pen.text(label, middle, 6, 11, "muted", font_weight=600, text_anchor="middle")
    pen.close()


def _row(pen: _Pen, row: Row, y: int, width: int, ink: str) -> None:
    if ground := {"selected": "accent", "lit": "lit", "rows": "well"}.get(row.state):
        pen.add("rect", x=4, y=y, width=width - 8, height=ROW - 2, rx=5, fill=pen.colour(ground))
    name = fit_text(row.name, width - 2 * ROW_X - row.marks_width + 1, SIZES["row"])
    pen.text(name, ROW_X, y + 16.5, SIZES["row"], "on-accent" if row.state == "selected" else ink)
    icons = (row.mark and _ICONS[row.mark], row.key and MARK_ICONS["key"], row.tags and MARK_ICONS["tag"])
    colour = {"selected": "on-accent", "plain": "muted"}.get(row.state, "accent")
    for index, icon in enumerate(filter(None, icons)):
        pen.glyph(str(icon), width - 25 - index * 18, y + 4, colour)


def _jobs(pen: _Pen, routes: list[Route]) -> None:
    """One mark for each piece of code, on the wires into each card that it writes."""
    into: dict[str, list[Route]] = defaultdict(list)
    for route in routes:
        wire = route.wire
        if not route.loop and wire.source.node and wire.target.node and any(edge.job for edge in wire.edges):
            into[wire.target.id].append(route)
    for own in into.values():
        (before, _), (x, y) = own[0].points[-2:]
        x += -21 if before < x else 21
        edges = (edge for route in own for edge in route.wire.edges)
        jobs = dict.fromkeys(edge.job for edge in edges if edge.job and edge.job is not edge.target)
        for index, job in enumerate(list(jobs)[:3]):
            pen.open(job.outline.name, transform=f"translate({x} {y + index * 21})")
            pen.add("circle", r=9.5, fill=pen.colour("card"), stroke=pen.colour("border"))
            pen.glyph(KIND_ICONS[job.outline.kind], -5.76, -5.76, "muted", 0.72)
            pen.close()


def _flow(pen: _Pen, flow: Flow, scene: Scene) -> None:
    for wire, outline, backward in flow.bands:
        fill = pen.colour("accent" if wire.state == "lit" else wire.source.layer)
        if backward or wire.kind in ("rows", "guess"):
            dashed = {"stroke": pen.colour("edge"), "stroke_dasharray": _DASHES["rows"]}
            pen.add("path", d=outline, fill=fill, fill_opacity=0.06, **dashed)
        else:
            pen.add("path", d=outline, fill=fill, fill_opacity={"dim": 0.09, "lit": 0.2, "plain": 0.24}[wire.state])
    for (card, x, y, width, height), name in zip(flow.layout.cards, flow.names, strict=True):
        selected = scene.lit and scene.lit.start == (card.id, name)
        title, subtitle = bar_labels(card, name)
        opacity = 0.6 if card.state == "dim" else None
        pen.open(card.id if card.node else "", transform=f"translate({x} {y})", opacity=opacity)
        pen.add("rect", width=BAR, height=height, rx=2.5, fill=pen.colour("accent" if selected else card.layer))
        pen.text(fit_text(title, width - BAR, 13, True), BAR + 6, height / 2 - 2, 13, "text", font_weight=600)
        pen.text(fit_text(subtitle, width - BAR, 11.5), BAR + 6, height / 2 + 12, 11.5, "muted")
        pen.close()
