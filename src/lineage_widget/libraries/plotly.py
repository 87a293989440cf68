"""plotly: `express`, `graph_objects`, and the functions that show or save a figure.

A trace is a plain dict, as plotly itself allows, and all the data in it is plotted.
"""

import re

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.provenance import keyword_fields
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Model, Unknown, Value
from lineage_widget.libraries.core.charts.chart import Chart
from lineage_widget.libraries.core.charts.plot import Plot
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.values import Columnar
from lineage_widget.libraries.core.session import LibraryModel, Session

#: Without `x` and `y`, these take their data as wide.
_WIDE = words("scatter line area bar histogram violin box strip ecdf funnel density_heatmap density_contour")
#: Without `dimensions`, these show all columns.
_ALL_COLUMNS = words("scatter_matrix parallel_coordinates parallel_categories imshow")
EXPRESS = (
    _WIDE
    | _ALL_COLUMNS
    | words(
        """timeline pie sunburst treemap icicle funnel_area scatter_3d line_3d scatter_ternary line_ternary
        scatter_polar line_polar bar_polar scatter_geo line_geo choropleth scatter_map line_map choropleth_map
        density_map scatter_mapbox line_mapbox choropleth_mapbox density_mapbox"""
    )
)
COLUMNS = words(
    """x y z a b c r theta x_start x_end base color symbol size text hover_name hover_data custom_data facet_row
    facet_col animation_frame animation_group line_group line_dash pattern_shape error_x error_x_minus error_y
    error_y_minus error_z error_z_minus lat lon locations names values parents ids path dimensions"""
)
_STYLING = words(
    """data_frame img title subtitle labels range_x range_y range_z range_r range_theta range_color nbins nbinsx nbinsy
    color_discrete_map color_discrete_sequence color_continuous_scale color_continuous_midpoint symbol_map size_max
    center zoom width height zmin zmax geojson"""
)
#: The columns that wide data gets once it is stacked.
_STACKED = ("variable", "value", "index")
_SAVING = ("write_html", "write_image", "write_json")
_ADDING = re.compile(r"(?:add|append)_\w+|update(?:_traces|_annotations)?|plotly_(?:restyle|update)")
_LABELS = ("annotations", "shapes", "ticktext", "text", "title", "title_text", "updatemenus", "sliders")


class Figure(Model):
    """A figure, or any part of one."""

    chart: Chart
    #: The attributes that lead to the part.
    path: tuple[str, ...] = ()

    def attribute(self, name: str) -> Value:
        return Figure(self.chart, (*self.path[:3], name))

    def item(self, key: Value) -> Value:
        return self.attribute(key) if isinstance(key, str) else self

    def each(self) -> Value:
        return self

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        return [self, other] if symbol == "+" else NOT_MODELLED

    def assign(self, key: Value, value: Value) -> None:
        self.method("update", Call([{key if isinstance(key, str) else "data": value}]))

    def add(self, given: Value) -> None:
        """Traces, other figures' traces, or a whole figure as a dict."""
        for other in leaves(given):
            if isinstance(other, Figure) and other.chart is not self.chart:
                self.chart.draw(other.chart.layers)
        plot = Plot(self.chart.session)
        for key, value in _entries(given):
            if key == "layout":
                self.lay_out(value)
            else:
                plot.show(value, key)
        self.chart.draw(plot.layers())

    def lay_out(self, layout: Value) -> None:
        """Of a layout, only what is written into the picture counts."""
        plot = Plot(self.chart.session)
        for own in layout if isinstance(layout, list) else [layout]:
            title = own.get("title", own.get("title_text")) if isinstance(own, dict) else None
            self.chart.name(title.get("text") if isinstance(title, dict) else title)
        for key, value in _entries(layout):
            plot.show(value if key in _LABELS or key.endswith("ticktext") else None, "label")
        self.chart.draw(plot.layers())

    def method(self, name: str, call: Call) -> Value:
        given = [*call.args, keyword_fields(call)]
        if name in _SAVING:
            self.chart.save(call.get(0, "file"))
        elif name == "update_layout" or self.path == ("layout",):
            self.lay_out(given)
        elif self.path == ("layout", "title"):
            self.lay_out([{"title": own} for own in given])
        elif "layout" in self.path or re.fullmatch(r"update_\w*(?:axes|scenes|geos|maps|mapboxes|polars)", name):
            self.lay_out([{"axis": own} for own in given])
        elif _ADDING.fullmatch(name):
            self.add(given)
        else:
            plot = Plot(self.chart.session)
            plot.unknown(name, given)
            self.chart.draw(plot.layers())
        return Unknown(name) if name in ("to_html", "to_image", "to_json") else self

    def passed_to(self, function: str, call: Call) -> Value:
        if function != "log_figure":
            return NOT_MODELLED
        self.chart.save(call.get(1, "artifact_file"))
        return None


def _entries(value: Value, key: str = "value", depth: int = 0) -> list[tuple[str, Value]]:
    """What nested dicts and lists hold, each under its nearest key. Layouts and labels stay whole."""
    if depth > 8 or key == "layout" or key in _LABELS:
        return [(key, value)]
    if isinstance(value, dict):
        pairs = ((own if isinstance(own, str) else key, part) for own, part in value.items())
        return [entry for own, part in pairs for entry in _entries(part, own, depth + 1)]
    if isinstance(value, list | tuple) and any(isinstance(part, dict | list) for part in value):
        return [entry for part in value for entry in _entries(part, key, depth + 1)]
    return [(key, value)]


def _express(session: Session, name: str, call: Call) -> Figure:
    data, given = call.get(0, "data_frame", "img"), dict(call.kwargs)
    if name in _WIDE:
        given = dict(zip(("x", "y"), call.args[1:], strict=False)) | given
    plot = Plot(session, data)
    if isinstance(hover := given.get("hover_data"), dict):  # A column is switched off, or comes with its own values.
        shown = ((key, own) for key, own in hover.items() if own is not False)
        given["hover_data"] = [key if isinstance(own, bool | str) else own for key, own in shown]
    x, y = given.get("x"), given.get("y")
    has_neither = x is None and y is None and not call.unlisted
    if name in _WIDE and (
        has_neither or any(session.operations.items(own) for own in (x, y) if not isinstance(own, str))
    ):
        given = {key: own for key, own in given.items() if not (isinstance(own, str) and own in _STACKED)}
    plot.read(Call([], given, unlisted=call.unlisted), COLUMNS, {"category_orders"}, _STYLING)
    plot.pick(call.args[3 if name in _WIDE else 1 :])
    if (name in _WIDE and has_neither) or (name in _ALL_COLUMNS and given.get("dimensions") is None):
        plot.show(data) if isinstance(data, Columnar) else plot.show_wide(numeric=False)
    if name == "imshow" or (name in ("scatter", "line", "area", "bar", "funnel") and (x is None or y is None)):
        plot.show_index(data)
    plot.show(given.get("title"), "title")
    figure = Figure(Chart.blank(session))
    figure.chart.name(given.get("title"))
    figure.chart.draw(plot.layers())
    return figure


class Plotly(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        is_express = path in (f"plotly.express.{name}", f"plotly_express.{name}")
        if is_express and name in EXPRESS:
            return _express(session, name, call)
        if is_express and name == "Constant":
            return []
        if name in ("Figure", "FigureWidget", "make_subplots"):
            figure = Figure(Chart.blank(session))
            parts = {
                "data": call.get(0, "data", "figure"),
                "layout": call.get(1, "layout"),
                "frames": call.get(2, "frames"),
            }
            figure.add(parts)
            figure.chart.name(call.kwargs.get("layout_title_text"))
            return figure
        if ".graph_obj" in path and name[0].isupper():
            first = call.get(0)
            return (first if isinstance(first, dict) else {"data": first} if first else {}) | keyword_fields(call)
        if name in (*_SAVING, "plot", "iplot", "show", "save_as"):
            given = call.get(0, "fig", "figure_or_data")
            figure = given if isinstance(given, Figure) else Figure(Chart.blank(session))
            figure.add(given)
            if name not in ("iplot", "show") and call.kwargs.get("output_type") != "div":
                figure.chart.save(call.get(-1 if name == "plot" else 1, "file", "filename"))
            return Unknown(name)
        if name.startswith("create_") or (is_express and name != "get_trendline_results"):
            figure, plot = Figure(Chart.blank(session)), Plot(session)
            if name in ("create_distplot", "create_annotated_heatmap", "create_table", "create_dendrogram"):
                plot.show(call.values())
            else:
                plot.unknown(name, call.values())
            figure.chart.draw(plot.layers())
            return figure
        return NOT_MODELLED

    def exports(self, module: str, name: str) -> bool | None:
        return ".graph_obj" in module and name in words(
            "Figure Layout Data Marker Scatter Bar Box Pie Histogram Heatmap"
        )
