"""seaborn: functions that draw on axes, those that make a grid of their own, and `seaborn.objects`."""

from msgspec.structs import replace

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Function, Unknown, Value
from lineage_widget.libraries.core.charts.chart import make_current
from lineage_widget.libraries.core.charts.plot import Plot, as_frame
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.values import Columnar
from lineage_widget.libraries.core.gallery import Caption, Layer
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject, Session
from lineage_widget.libraries.matplotlib import Artist, Grid, axes_for

ON_AXES = words(
    """scatterplot lineplot histplot kdeplot ecdfplot rugplot distplot stripplot swarmplot boxplot violinplot boxenplot
    lvplot pointplot barplot countplot regplot residplot heatmap"""
)
ON_GRIDS = words("relplot displot catplot factorplot lmplot jointplot pairplot clustermap FacetGrid PairGrid JointGrid")
COLUMNS = words("""x y hue size style units weights row col vars x_vars y_vars x_partial y_partial a data2""")
#: They are given values, and never the name of a column.
VALUES = words(
    """annot mask label labels xticklabels yticklabels row_colors col_colors c s color scatter_kws line_kws hist_kws
    plot_kws joint_kws"""
)
_ORDERING = words("order hue_order row_order col_order size_order style_order row_linkage col_linkage")
_STYLING = VALUES | words(
    """data ax palette cmap bins binrange binwidth vmin vmax center hue_norm size_norm sizes xlim ylim clip markers
    dashes levels height aspect col_wrap alpha linewidth figsize"""
)
_MATRICES = ("heatmap", "clustermap")
_PAIRS = ("pairplot", "PairGrid")


def _with_keywords(name: str, call: Call) -> Call:
    """Before version 0.12, `x` and `y` came first, and `data` later."""
    first, given = call.get(0), dict(call.kwargs)
    if name == "FacetGrid":
        order = ["data", "row", "col", "hue"]
    elif name in (*_PAIRS, *_MATRICES):
        order = ["data", "hue" if name in _PAIRS else "vmin"]
    elif (
        "data" in given
        or isinstance(first, str)
        or call.args[1:]
        or (isinstance(first, Columnar) and "y" in given and first.is_flat)
    ):
        order = [
            "x",
            "y",
            "data" if name in ("regplot", "residplot", "lmplot", "jointplot", "JointGrid") else "hue",
            "data",
        ]
        order = ["x", "bins"] if name == "distplot" else order
    else:
        order = ["data"]
    given = dict(zip(order, call.args, strict=False)) | given
    # Before version 0.9, `size` was the height of a grid.
    return _of_keywords(
        call, {key: own for key, own in given.items() if key != "size" or not isinstance(own, int | float)}
    )


def _of_keywords(call: Call, keywords: dict[str, Value]) -> Call:
    return Call([], keywords, call.is_unsure, call.unlisted)


def _plot(session: Session, name: str, call: Call) -> Plot:
    given = call.kwargs
    plot = Plot(session, data := given.get("data"))
    plot.read(call, COLUMNS, _ORDERING, _STYLING)
    plot.show({key: value for key, value in given.items() if key in VALUES and key != "mask"})
    chosen = ("vars", "x_vars", "y_vars") if name in _PAIRS else ("x", "y", "a")
    if name != "FacetGrid" and not call.unlisted and all(given.get(key) is None for key in chosen):
        if isinstance(data, Columnar) and data.is_flat:
            plot.show(data)
        else:
            plot.show_wide(numeric=name not in _MATRICES)
        if name in (*_MATRICES, "lineplot", "scatterplot", "relplot") or (
            name == "barplot" and getattr(data, "is_flat", False)
        ):
            plot.show_index(data)
    return plot


class Facets(LibraryObject):
    """A figure with panels for the parts of one frame."""

    figure: Artist
    data: Columnar | None

    def attribute(self, name: str) -> Value:
        return Grid(self.figure.chart, (), {}) if name in ("axes", "axes_dict") else self._axes().attribute(name)

    def _axes(self) -> Artist:
        return Artist(self.figure.chart, self)

    def method(self, name: str, call: Call) -> Value:
        if name in ("map", "map_dataframe"):
            self._map(call, by_name=name == "map_dataframe")
        elif name.startswith(("map_", "plot", "add_legend", "despine", "refline")):
            plot = Plot(self.session, self.data)  # They draw the columns that the grid was made for.
            plot.read(call, {"hue", "weights"}, _ORDERING, _STYLING | {"x", "y", "legend_data"})
            self._axes().draw(plot)
        elif name in ("pipe", "apply"):
            self.session.invoke(call.first, self, *call.args[1:])
        else:
            self._axes().method(name, call)
        return self

    def _map(self, call: Call, *, by_name: bool) -> None:
        session, function, names = self.session, call.get(0, "func"), call.args[1:]
        if isinstance(function, Function) and self.data:
            make_current(session, self.figure.chart)
            columns = [session.operations.subscript(self.data, name) for name in names if not by_name]
            given = Call(names, call.kwargs | {"data": self.data}) if by_name else Call(columns, call.kwargs)
            session.python.calls.call(function, given)
            return
        plot = Plot(session, self.data)
        plot.pick(names)
        plot.read(call, COLUMNS, _ORDERING, _STYLING)
        self._axes().draw(plot)


class Declared(LibraryObject):
    """`seaborn.objects.Plot`. Each method gives a new one."""

    data: Columnar | None
    layers: tuple[Layer, ...] = ()
    title: str = ""

    def method(self, name: str, call: Call) -> Value:
        session, given = self.session, call.kwargs
        if name == "save":
            session.gallery.save(self.layers, Caption(self.title), call.get(0, "loc"))
        elif name == "on" and isinstance(target := call.first, Artist):
            target.chart.draw(self.layers, target.panel)
        elif name in ("Plot", "add", "facet", "pair", "label"):
            plot = Plot(session, given.get("data", self.data))
            for key, value in given.items() if name != "label" else ():
                if key not in ("data", "orient", "legend", "label", "order", "wrap", "cross"):
                    plot.pick(value, key)
            plot.pick([] if name in ("add", "label") else call.args)
            title = session.gallery.title(given.get("title")) or self.title
            made = replace(self, layers=(*self.layers, *plot.layers()), title=title)
            session.gallery.show(made.layers, Caption(title))
            return made
        return self


class Seaborn(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        if path == "seaborn.objects.Plot":
            has_data = (
                "data" not in call.kwargs
                and not isinstance(call.get(0), str)
                and not getattr(call.get(0), "is_flat", False)
            )
            data = as_frame(session, call.get(0) if has_data else call.kwargs.get("data"))
            return Declared(session, data).method(name, call.without_first() if has_data else call)
        if name in ON_AXES or name in ON_GRIDS:
            call = _with_keywords(name, call)
            plot = _plot(session, name, call)
            axes = axes_for(session, call.kwargs.get("ax") if name in ON_AXES else None, is_new=name in ON_GRIDS)
            axes.draw(plot)
            return axes if name in ON_AXES else Facets(session, Artist(axes.chart), plot.frame)
        if name.endswith(("plot", "map")) and name != "palplot":
            return axes_for(session, call.kwargs.get("ax")).passed_to(name, call)
        return Unknown(name) if name.endswith("palette") else NOT_MODELLED

    def exports(self, module: str, name: str) -> bool | None:
        return name in ON_AXES or name in ON_GRIDS
