"""Draw a figure as SVG. It uses plain attributes, so that office programs show it as browsers do."""

import re
from collections.abc import Sequence
from html import escape
from itertools import pairwise
from math import ceil, copysign, log2
from typing import Final, NamedTuple

from lineage_widget.diagram.options import Theme
from lineage_widget.diagram.theme import COLOURS, LAYER_NAMES
from lineage_widget.export.figure.cards import PADDING, Card, Line, Link
from lineage_widget.export.figure.layout import BAR, Box, Layout, Point
from lineage_widget.export.figure.text import BADGE, TAG, TITLE, Style

MARGIN: Final = 16
#: Office programs try only the first name, so it is one that nearly every system has a match for.
SANS: Final = "Arial, Liberation Sans, Helvetica, Noto Sans, Open Sans, DejaVu Sans, sans-serif"
_MONO: Final = "Consolas, Menlo, DejaVu Sans Mono, Liberation Mono, Noto Sans Mono, Courier New, monospace"
_HEAD: Final = 7
#: XML has no way to write these.
_UNWRITABLE: Final = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Picture(NamedTuple):
    svg: str
    width: int
    height: int
    #: What it shows, in a few words.
    caption: str


def draw(layout: Layout, width: int, title: str, foot: Sequence[Line], caption: str, theme: Theme) -> Picture:
    """With the theme `auto`, the picture follows the page around it, and only a browser can show it."""
    pen = _Pen(theme)
    top = pen.paragraphs([Line(title, TITLE)], MARGIN - 4, width) + 12 if title else MARGIN
    pen.parts.append(f'<g transform="translate({MARGIN} {top})">')
    is_path = any(card.is_focus for card in layout.boxes)
    for link, route in layout.routes.items():
        if any(layout.bars.values()):
            _band(pen, link, route, layout)
        else:
            _wire(pen, link, route, layout.is_down, is_path)
    for card, box in layout.boxes.items():
        _card(pen, card, box, layout)
    pen.parts.append("</g>")
    height = pen.paragraphs(foot, top + ceil(layout.height) + 16, width) + MARGIN - 4
    if variables := ";".join(f"{name}:{colour}" for name, colour in pen.after_dark.items()):
        pen.add("style", f"@media (prefers-color-scheme:dark){{svg{{{variables}}}}}")
    size = f'width="{width}" height="{height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" role="img"'
    start = f'{head} font-family="{SANS}">', f"<title>{_escape(caption)}</title>", f'<rect {size} fill="{pen.page}"/>'
    return Picture("\n".join([*start, *pen.parts, "</svg>\n"]), width, height, caption)


class _Pen:
    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self.parts: list[str] = []
        self.after_dark: dict[str, str] = {}
        self.page = self.colour("page")

    def colour(self, name: str, share: float = 1, ground: str = "page") -> str:
        """A colour of the theme, or a share of it on another."""
        light, dark = (_mix_colours(own, base, share) for own, base in zip(COLOURS[name], COLOURS[ground], strict=True))
        if self.theme != "auto":
            return dark if self.theme == "dark" else light
        variable = f"--{name}{round(share * 100)}"
        self.after_dark[variable] = dark
        return f"var({variable},{light})"

    def add(self, tag: str, inside: str = "", /, **attributes: object) -> None:
        given = ((name.replace("_", "-"), value) for name, value in attributes.items() if value is not None)
        written = "".join(f' {name}="{round(it, 1) if isinstance(it, float) else it}"' for name, it in given)
        self.parts.append(f"<{tag}{written}" + (f">{inside}</{tag}>" if inside else "/>"))

    def text(self, text: str, x: float, y: float, style: Style, **more: object) -> None:
        face = {"bold": {"font_weight": "bold"}, "mono": {"font_family": _MONO}}.get(style.face, {})
        self.add(
            "text", _escape(text), x=x, y=y, font_size=style.size, **{"fill": self.colour(style.colour), **more, **face}
        )

    def paragraphs(self, lines: Sequence[Line], y: int, width: int) -> int:
        """Write across the figure, and give the height at which that ends."""
        for text, style, _ in lines:
            for part in style.wrap(text, width - 2 * MARGIN):
                y += style.leading + 1
                self.text(part, MARGIN, y - 4, style)
        return y


def _mix_colours(colour: str, ground: str, share: float) -> str:
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(ground[1:]), strict=True)
    return "#" + bytes(round(a * share + b * (1 - share)) for a, b in pairs).hex()


def _escape(text: str) -> str:
    return escape(_UNWRITABLE.sub(" ", text), quote=False)


def _spelt(*points: Point) -> str:
    return " ".join(f"{round(x, 1):g} {round(y, 1):g}" for x, y in points)


def _moved(point: Point, along: float, across: float, is_down: bool) -> Point:
    return (point[0] + across, point[1] + along) if is_down else (point[0] + along, point[1] + across)


def _curve(points: Sequence[Point], is_down: bool) -> str:
    """Path data without its first letter. It leaves and meets each point in the direction of flow."""
    data = _spelt(points[0])
    for start, end in pairwise(points):
        half = (end[is_down] - start[is_down]) / 2
        bend = _moved(start, half, 0, is_down), _moved(end, -half, 0, is_down)
        data += f"L{_spelt(end)}" if start[not is_down] == end[not is_down] else f"C{_spelt(*bend, end)}"
    return data


def _wire(pen: _Pen, link: Link, route: Sequence[Point], is_down: bool, is_path: bool) -> None:
    colour = pen.colour("warn") if link.is_guess else pen.colour("accent") if is_path else pen.colour("muted", 0.75)
    points, tip = list(dict.fromkeys(route)), route[-1]
    if link.target.layer:
        points[-1] = base = _moved(tip, copysign(_HEAD, route[0][is_down] - tip[is_down]), 0, is_down)
        corners = (_moved(base, 0, side, is_down) for side in (-4, 4))
        pen.add("path", d=f"M{_spelt(tip, *corners)}z", fill=colour)
    width = 1.5 if is_path else min(3.2, 1 + log2(link.weight) * 0.3)
    dashes = "2 3" if link.is_guess else "6 3" if link.is_condition else None
    pen.add(
        "path", d=f"M{_curve(points, is_down)}", fill="none", stroke=colour, stroke_width=width, stroke_dasharray=dashes
    )


def _band(pen: _Pen, link: Link, route: Sequence[Point], layout: Layout) -> None:
    half, is_down = max(0.6, link.weight * layout.unit / 2 - 0.5), layout.is_down
    there, back = ([_moved(point, 0, side, is_down) for point in route] for side in (-half, half))
    is_plain = route[0][is_down] < route[-1][is_down] and not link.is_guess and not link.is_condition
    outline = {} if is_plain else {"stroke": pen.colour("edge"), "stroke_dasharray": "4 3", "stroke_width": 0.6}
    data = f"M{_curve(there, is_down)}L{_curve(back[::-1], is_down)}z"
    pen.add(
        "path",
        d=data,
        fill=pen.colour(link.source.layer or "edge"),
        fill_opacity="0.06" if outline else "0.22" if half > 2 else "0.5",
        **outline,
    )


def _card(pen: _Pen, card: Card, box: Box, layout: Layout) -> None:
    x, y, width, height = box
    pen.parts.append("<g>")
    if not card.layer:
        pen.add("rect", **box._asdict(), rx=9, fill=pen.page, stroke=pen.colour("border"))
    elif length := layout.bars[card]:
        across = (x + (width - length) / 2, y, length, BAR)
        bar = across if layout.is_down else (x - 2, y + (height - length) / 2, BAR + 2, length)
        pen.add(
            "rect",
            **dict(zip(Box._fields, bar, strict=True)),
            rx=2,
            fill=pen.colour("accent" if card.is_focus else card.layer),
        )
        x, y = (x, y + BAR) if layout.is_down else (x + 3, y)
    else:
        is_tagged = any(line.style == TAG for line in card.lines)
        stroke = pen.colour("tag" if is_tagged else "accent" if card.is_focus else "edge")
        look = {"rx": 7, "fill": pen.colour(card.layer, 0.06), "stroke": stroke}
        if card.is_pile:
            pen.add("rect", **box._replace(x=x + 3, y=y + 3)._asdict(), **look)
        pen.add("rect", **box._asdict(), **look, stroke_width=2.2 if card.is_focus else 1.5 if is_tagged else 0.8)
    lines, badge, _ = card.written(width)
    for text, style, baseline in lines:
        if layout.bars[card] and layout.is_down:
            pen.text(text, x + width / 2, y + baseline, style, text_anchor="middle")
        else:
            pen.text(text, x + PADDING, y + baseline, style)
    if card.layer and not layout.bars[card]:
        ink = pen.colour(card.layer, 0.8, "text")
        pen.text(LAYER_NAMES[card.layer], x + width - PADDING, y + badge, BADGE, fill=ink, text_anchor="end")
    pen.parts.append("</g>")
