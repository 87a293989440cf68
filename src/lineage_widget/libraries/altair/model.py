"""Charts, and the layers, concatenations, facets and repeats that are made of them. Each method gives a new chart."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Model, Unknown, Value
from lineage_widget.libraries.altair.fields import Part, choosing_fields, settings_of, shown_fields
from lineage_widget.libraries.altair.transforms import columns, sheet_for, transform, value_of
from lineage_widget.libraries.core.charts.plot import Plot
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Columnar
from lineage_widget.libraries.core.gallery import Caption, Layer
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject

_COMPOUND = ("layer", "hconcat", "vconcat", "concat", "LayerChart", "HConcatChart", "VConcatChart", "ConcatChart")


class Spec(LibraryObject):
    data: Sheet | None = None
    channels: Mapping[str, Value] = {}
    transforms: tuple[tuple[str, Call], ...] = ()
    #: The charts that it is made of. They inherit its data, transforms and channels.
    parts: "tuple[Spec, ...]" = ()
    repeated: Mapping[str, Value] = {}
    title: str = ""
    has_mark: bool = False
    layers: tuple[Layer, ...] = ()

    def but(self, *, replaces: bool = True, **changes: Any) -> "Spec":
        """A chart that is made from this one, and mostly is shown in its place."""
        made, gallery = replace(self, **changes), self.session.gallery
        made.layers = tuple(made._draw(Spec(self.session), None))
        for earlier in (self, *made.parts) if replaces else ():
            gallery.withdraw(earlier.layers)
        gallery.show(made.layers, Caption(made.title))
        return made

    def _draw(self, outer: "Spec", sheet: Sheet | None) -> Iterator[Layer]:
        self.session.limits.spend()
        sheet = self.data or sheet
        waiting = (*outer.transforms, *self.transforms)
        for name, call in waiting:
            sheet = sheet and transform(sheet, name, call)
        # Parts that all have the same data hand it up, and so the transforms of the whole apply to it.
        whole = replace(
            self,
            channels={**outer.channels, **self.channels},
            repeated={**outer.repeated, **self.repeated},
            transforms=() if sheet else waiting,
        )
        for part in self.parts:
            yield from part._draw(whole, sheet)
        if sheet and self.has_mark:
            yield from whole._plot(sheet).layers()

    def _plot(self, sheet: Sheet) -> Plot:
        plot = Plot(self.session)
        for channel, value in self.channels.items():
            if channel == "all":
                plot.show_all(sheet)
            elif channel == "**":
                plot.unknown(channel, Unknown(ops=(sheet.frame().op,)))
            for field in shown_fields(value, self.repeated):
                name = "count" if field.name is None else field.name if isinstance(field.name, str) else channel
                plot.add(name, value_of(sheet, field), channel)
            plot.decide_by(columns(sheet, [*choosing_fields(value)]))
        return plot

    def attribute(self, name: str) -> Value:
        return Part(name, Call()) if name in ("encoding", "mark") else super().attribute(name)

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        if symbol in ("+", "|", "&") and isinstance(other, Spec):
            parts = (other, self) if reflected else (self, other)
            return Spec(self.session).but(
                parts=parts, title=(parts[0].title or parts[1].title) if symbol == "+" else ""
            )
        return NOT_MODELLED

    def method(self, name: str, call: Call) -> Value:
        session, given = self.session, call.kwargs
        if name == "save":
            session.gallery.save(self.layers, Caption(self.title), call.get(0, "fp"))
            return None
        if name.startswith("mark_"):
            tooltip = given.get("tooltip")
            shows_all = "data" in leaves(
                [settings_of(tooltip), tooltip.call.args if isinstance(tooltip, Part) else None]
            )
            return self.but(has_mark=True, channels={**self.channels, **({"all": None} if shows_all else {})})
        if name == "encode":
            return self._encode(call)
        if name.startswith("transform_"):
            return self.but(transforms=(*self.transforms, (name.removeprefix("transform_"), call)))
        if name == "facet":
            facets = {f"facet {key}": call.get(at, key) for at, key in enumerate(("facet", "row", "column"))}
            return self._with_properties(given).but(channels={**self.channels, **facets})
        if name == "repeat":
            lists = {key: call.get(at, key) for at, key in enumerate(("repeat", "row", "column", "layer"))}
            return self.but(repeated={key: session.operations.iterate(own) for key, own in lists.items() if own})
        if name == "properties":
            return self._with_properties(given)
        return Unknown(name) if name.startswith("to_") else self

    def _encode(self, call: Call) -> "Spec":
        placed = (part for value in call.args for part in (value if isinstance(value, list) else [value]))
        channels: dict[str, list[Value]] = {}
        for part in placed:
            channels.setdefault(part.name.lower() if isinstance(part, Part) else "value", []).append(part)
        new: dict[str, Value] = {**channels, **{key.lower(): value for key, value in call.kwargs.items()}}
        new |= {"**": None} if call.unlisted else {}
        # One that is given other fields may well have been shown with its own.
        return self.but(channels={**self.channels, **new}, replaces=self.channels.keys().isdisjoint(new))

    def _with_properties(self, given: Mapping[str, Value]) -> "Spec":
        title, changes = given.get("title"), dict[str, Any]()
        title = title.call.get(0, "text") if isinstance(title, Part) else settings_of(title).get("text", title)
        if text := self.session.gallery.title(next(leaves(title), None)):
            changes["title"] = text
        if "data" in given:
            changes["data"] = sheet_for(self.session, given["data"])
        return self.but(**changes) if changes else self

    def passed_to(self, function: str, call: Call) -> Value:
        return self.method("save", Call([call.get(1, "fp")])) if function == "save" else NOT_MODELLED


class FramePlots(Model):
    """The `plot` of a polars frame or series, whose methods take channels."""

    rows: Value
    chart: Spec

    def method(self, name: str, call: Call) -> Value:
        channels: dict[str, Value] = dict(zip(("x", "y", "color", "size"), call.args, strict=False)) | call.kwargs
        if isinstance(self.rows, Columnar) and self.rows.is_flat:
            channels["all"] = None
        return self.chart.but(has_mark=True, channels=channels)


class Altair(LibraryModel):
    def value(self, path: str) -> Value:
        return Part("datum", Call()) if path in ("altair.datum", "altair.expr.datum") else NOT_MODELLED

    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        if name == "Chart":
            return Spec(session)._with_properties({"data": call.get(0)} | call.kwargs)
        if name == "FramePlots":
            return FramePlots(call.first, Spec(session, sheet_for(session, call.first)))
        if name in _COMPOUND:
            parts = tuple(part for part in leaves(call.values()) if isinstance(part, Spec))
            return Spec(session).but(parts=parts)._with_properties(call.kwargs)
        if name == "when":
            return Part(
                "condition",
                Call([Part("expr", Call([*call.args, *map(_field, sorted(call.kwargs.keys() - {"empty"}))]))]),
            )
        return Part(name if ".expr." not in path else "expr", call)


def _field(name: str) -> Part:
    return Part("field", Call([name]))
