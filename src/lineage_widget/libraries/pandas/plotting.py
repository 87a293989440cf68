"""`.plot`, `.hist`, `.boxplot` and `pandas.plotting`, which draw with matplotlib."""

from collections.abc import Sequence

from lineage_widget.languages.python.values import Call, Model, Value
from lineage_widget.libraries.core.charts.plot import Plot
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.sheet import Key
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.matplotlib import axes_for
from lineage_widget.libraries.pandas.objects import DataFrame, Labelled, Record, Series, handles

#: The functions of `pandas.plotting`. Each shows all the columns that it is given.
FUNCTIONS = words(
    """scatter_matrix andrews_curves parallel_coordinates radviz lag_plot autocorrelation_plot bootstrap_plot table
    boxplot hist_frame hist_series"""
)
_COLUMNS = words("x y by column C cols class_column")
#: They name a column or give a colour or size.
_COLUMNS_OR_STYLES = words("c s color xerr yerr")
_VALUES = words("weights labels label title xticks yticks colors explode table")
_STYLING = words("ax bins xlim ylim range figsize layout vmin vmax norm cmap colormap style secondary_y")
#: These kinds have no axis for the index.
_WITHOUT_INDEX = words("hist box boxplot kde density scatter hexbin")


class Plotter(Model):
    """`frame.plot`, which is called or asked for a kind."""

    frame: Labelled
    #: The keys of the groups that are drawn apart.
    groups: Sequence[Key] = ()

    def method(self, name: str, call: Call) -> Value:
        frame, session = self.frame, self.frame.session
        is_frame = isinstance(frame, DataFrame)
        if name in ("__call__", "plot"):
            order: tuple[str, ...] = ("x", "y", "kind") if is_frame else ("kind", "ax")
        else:
            order = ("by",) if name in ("hist", "box") else ("x", "y", "s", "c") if is_frame else ()
        given = dict(zip(order, call.args, strict=False)) | call.kwargs
        kind = frame.session.texts.of(given.pop("kind", name))
        is_new = (is_frame and name != "boxplot") or bool(given.get("subplots")) or given.get("by") is not None
        axes = axes_for(session, given.get("ax"), is_new=is_new)
        axes.chart.name(given.get("title"), axes.panel)
        return axes.draw(self._plot(kind, Call([], given, unlisted=call.unlisted)))

    def _plot(self, kind: str, call: Call) -> Plot:
        frame, given = self.frame, call.kwargs
        plot = Plot(frame.session, frame if isinstance(frame, DataFrame) else None)
        plot.read(call, _COLUMNS - {"x", "y"}, (), _COLUMNS | _COLUMNS_OR_STYLES | _VALUES | _STYLING)
        for key in ("x", "y") if plot.frame else ():
            is_position = isinstance(given.get(key), int) and str(given[key]) not in frame.sheet.columns
            column = (
                frame.session.operations.subscript(frame.attribute("iloc"), (slice(None), given[key]))
                if is_position
                else given.get(key)
            )
            plot.pick(column, key)
        for key, value in given.items():
            is_name = key in ("s", "xerr", "yerr") or (key == "c" and _has_colour_map(given)) or plot.has_column(value)
            if key in _COLUMNS_OR_STYLES and isinstance(value, str) and is_name:
                plot.pick(value, key)
            elif key in _COLUMNS_OR_STYLES or key in _VALUES:
                plot.show(value, key)
        is_map = "geometry" in frame.sheet.columns or ("column" in given and kind in ("__call__", "plot", "geo"))
        if is_map:
            plot.pick("geometry" if frame.sheet.may_have("geometry") else None)
        elif not plot.frame:
            plot.show(frame)
        elif all(given.get(key) is None for key in ("y", "column", "cols")):
            plot.show_wide(numeric=kind != "table", without=given.get("x"))
        if not is_map and given.get("x") is None and kind not in _WITHOUT_INDEX and given.get("use_index") is not False:
            plot.show_index(frame)
        for name, term in self.groups:
            plot.add(name or "", term, "group")
        return plot


def _has_colour_map(given: dict[str, Value]) -> bool:
    return not given.keys().isdisjoint(("cmap", "colormap", "colorbar"))


@handles(".plot", DataFrame, Series, Record)
def _plotter(frame: Labelled, name: str, call: Call) -> Value:
    return Plotter(frame)


@handles("plot hist boxplot", DataFrame, Series, Record)
def draw(frame: Labelled, name: str, call: Call, groups: Sequence[Key] = ()) -> Value:
    if name != "plot":
        order = ("column", "by", "ax") if isinstance(frame, DataFrame) else ("by", "ax")
        call = Call([], dict(zip(order, call.args, strict=False)) | call.kwargs, unlisted=call.unlisted)
    return Plotter(frame, groups).method(name, call)


def call_function(session: Session, name: str, call: Call) -> Value:
    at = int(name == "table")
    data = call.get(at, "frame", "data", "series")
    given = {key: value for key, value in call.kwargs.items() if value is not data}
    if name in ("andrews_curves", "parallel_coordinates", "radviz") and call.args[1:]:
        given["class_column"] = call.args[1]
    if name == "table" and call.args:
        given["ax"] = call.args[0]
    frame = data if isinstance(data, Labelled) else session.call_library("pandas.DataFrame", data)
    axes = axes_for(session, given.get("ax"), is_new=name in ("scatter_matrix", "hist_frame", "bootstrap_plot"))
    if not isinstance(frame, Labelled):
        return axes
    return Plotter(frame).method("table" if name == "table" else "boxplot", Call([], given | {"ax": axes}))
