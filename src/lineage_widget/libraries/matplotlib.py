"""matplotlib: pyplot's current figure, figures and their axes. seaborn and pandas draw on these."""

import re
from math import prod

from lineage_widget.languages.python.contents import leaves, path_in
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Model, Native, Place, Unknown, Value
from lineage_widget.libraries.core.charts.chart import (
    Chart,
    current_chart,
    make_current,
    new_chart,
    open_charts,
    running_cell,
)
from lineage_widget.libraries.core.charts.plot import Plot, holds_data
from lineage_widget.libraries.core.frames.functions import reduced, words
from lineage_widget.libraries.core.frames.values import Cell, Columnar, term_of
from lineage_widget.libraries.core.session import LibraryModel, Session
from lineage_widget.libraries.core.terms import function_of

#: Each argument that holds data shows in the picture.
DRAWING = words(
    """plot plot_date scatter step stairs stem bar barh bar3d broken_barh grouped_bar hist hist2d hexbin ecdf pie
    boxplot bxp violinplot violin errorbar eventplot fill fill_between fill_betweenx stackplot loglog semilogx semilogy
    polar hlines vlines axhline axvline axline axhspan axvspan imshow matshow figimage spy pcolor pcolormesh pcolorfast
    contour contourf tricontour tricontourf tripcolor triplot quiver barbs streamplot arrow acorr xcorr psd csd cohere
    specgram angle_spectrum magnitude_spectrum phase_spectrum plot_surface plot_wireframe plot_trisurf plot3D scatter3D
    contour3D voxels table text figtext text2D annotate bar_label clabel legend figlegend add_patch add_line
    add_collection add_collection3d add_artist set_data set_xdata set_ydata set_offsets set_array set_text set_label
    pie_label add_image"""
)
#: They show what they are given as words beside the plot.
_LABELLING = re.compile(r"(?:set_|sup)?(?:title|[xyz]label|[xyz]?ticklabels|[xyz]?ticks|thetagrids|rgrids)")
_STYLING = re.compile(
    r"(?:set|get|invert|autoscale|autofmt|tick|locator|minorticks|align|subplots|rc)(?:_\w+)?|[xyzc]lim|[xy]scale|axis"
    r"|grid|margins|colorbar|setp|tight_layout|ticklabel_format|view_init|box|update|use|context|pause|remove"
)
#: With `data=`, a text under one of these keywords names a column.
_NAMING = words(
    """x y z y1 y2 x1 x2 height width bottom left s weights xerr yerr labels explode where xmin xmax ymin ymax C X Y Z U
    V positions dataset"""
)
#: These name one only if the data has it.
_COLOURS = words("c color colors edgecolor edgecolors facecolor facecolors linewidths")
_LAYOUT = words("data bins range extent vmin vmax norm levels ax transform bbox arrowprops fontsize rotation zorder")
_FORMAT = re.compile(r"(?:C\d|[bgrcmykw])?(?:--|-\.|[-:.,ov^<>1-48spP*hH+xXDd|_]){0,2}[bgrcmykw]?")
_NEW_AXES = words(
    "subplot add_subplot add_axes axes subplot2grid inset_axes twinx twiny secondary_xaxis secondary_yaxis"
)
_MOST_AXES = 100


class Artist(Model):
    """A figure, one of its axes, or anything on them. All draw on the same chart."""

    chart: Chart
    #: What tells its axes from others. None for the figure.
    panel: object = None

    def new_axes(self) -> "Artist":
        self.chart.panel = object()
        return Artist(self.chart, self.chart.panel)

    def attribute(self, name: str) -> Value:
        if name in ("figure", "fig"):
            return Artist(self.chart)
        if name == "axes" and self.panel is None:
            return Grid(self.chart, (), {})
        is_method = name in DRAWING or name == "savefig" or _LABELLING.fullmatch(name)
        return Native(lambda call: self.method(name, call)) if is_method else self

    def item(self, key: Value) -> Value:
        return self

    def each(self) -> Value:
        return self

    def draw(self, plot: Plot) -> "Artist":
        self.chart.draw(plot.layers(), self.panel)
        return self

    def method(self, name: str, call: Call) -> Value:
        chart, session = self.chart, self.chart.session
        if name in ("savefig", "print_figure", "print_png"):
            chart.save(call.get(0, "fname", "filename"))
            return None
        if name in ("clear", "clf", "cla"):
            chart.clear(None if name == "clf" else self.panel)
            return None
        if name in _NEW_AXES:
            return self.new_axes()
        if name in ("subplots", "subfigures", "subplot_mosaic"):
            return _subplots(chart, call) if name != "subplot_mosaic" else Grid(chart, (), {})
        if name in ("get_figure", "gca", "get_axes"):
            return current_axes(chart) if name == "gca" else self.attribute(name.removeprefix("get_"))
        if name == "set":
            for key in filter(_LABELLING.fullmatch, call.kwargs):
                self.method(key, Call([call.kwargs[key]]))
            return self
        if name.endswith("title"):
            chart.name(call.first, None if name == "suptitle" else self.panel)
        if name in DRAWING or _LABELLING.fullmatch(name):
            self.draw(_plot(session, name, call))
            return _counts(session, call, self) if name == "hist" else self
        if not _STYLING.fullmatch(name):
            self.passed_to(name, call)
        # A size or a position is a number, and no part of the picture.
        return Unknown(name) if re.fullmatch(r"get_(?:[xy]\w{0,4}|height|width|text)|[xy]lim", name) else self

    def passed_to(self, function: str, call: Call) -> Value:
        """Another library draws on it, or stores it."""
        if function == "log_figure":
            self.chart.save(call.get(1, "artifact_file"))
            return None
        if self.panel is not None or function not in ("print", "display"):
            plot = Plot(self.chart.session)
            plot.unknown(function, call.values())
            self.draw(plot)
        return NOT_MODELLED


class Grid(Model):
    """An array of axes."""

    chart: Chart
    #: Empty where it is not known.
    shape: tuple[int, ...]
    #: By position, for all views of the array.
    cells: dict[Value, Artist]
    start: int = 0

    def items(self) -> list[Value] | None:
        return [self.item(at) for at in range(self.shape[0])] if self.shape else None

    def each(self) -> Value:
        return Artist(self.chart, object())

    def item(self, key: Value) -> Value:
        if isinstance(key, tuple):
            inner = self.item(key[0]) if key else self
            return inner.item(key[1:]) if isinstance(inner, Grid) and key[1:] else inner
        if isinstance(key, slice):
            return Grid(self.chart, (), {})
        if not (self.shape and isinstance(key, int)):
            return self.each()
        at = self.start + key % self.shape[0] * prod(self.shape[1:])
        if self.shape[1:]:
            return Grid(self.chart, self.shape[1:], self.cells, at)
        return self.cells.setdefault(at, Artist(self.chart, object()))

    def attribute(self, name: str) -> Value:
        if name == "flat":
            return Grid(self.chart, (prod(self.shape),) if self.shape else (), self.cells, self.start)
        return Grid(self.chart, self.shape[::-1], {}) if name == "T" else Artist(self.chart, object()).attribute(name)

    def method(self, name: str, call: Call) -> Value:
        if name in ("flatten", "ravel", "reshape", "tolist", "values"):
            return self.attribute("flat")
        return Artist(self.chart, object()).method(name, call)

    def passed_to(self, function: str, call: Call) -> Value:
        if function in ("array", "asarray", "ravel", "atleast_1d", "atleast_2d", "list"):
            return self.attribute("flat") if function == "ravel" else self
        return Artist(self.chart, object()).passed_to(function, call)


def current_axes(chart: Chart) -> Artist:
    return Artist(chart).new_axes() if chart.panel is None else Artist(chart, chart.panel)


def axes_for(session: Session, given: Value, *, is_new: bool = False) -> Artist:
    """Where a call with `ax=` draws. Without it, that is the current axes, or those of a new figure."""
    for leaf in leaves(given):
        if isinstance(leaf, Artist | Grid):
            return leaf if isinstance(leaf, Artist) else Artist(leaf.chart, object())
    return current_axes(new_chart(session) if is_new and given is None else current_chart(session))


def _subplots(chart: Chart, call: Call) -> Value:
    sizes = call.get(0, "nrows", default=1), call.get(1, "ncols", default=1)
    known = [size for size in sizes if isinstance(size, int) and size > 0]
    if len(known) < 2 or prod(known) > _MOST_AXES:
        return Grid(chart, (), {})
    shape = tuple(size for size in known if size > 1 or call.kwargs.get("squeeze") is False)
    if not shape:
        return Artist(chart).new_axes()
    grid = Grid(chart, shape, {})
    grid.cells[prod(shape) - 1] = Artist(chart).new_axes()
    return grid


def _plot(session: Session, name: str, call: Call) -> Plot:
    plot = Plot(session, call.kwargs.get("data"))
    channels = ("x", "y") if name in DRAWING and call.args[1:] else ()
    for at, value in enumerate(call.args):
        channel = channels[at] if channels[at:] else "value" if name in DRAWING and not at else "label"
        is_format = at > 0 and isinstance(value, str) and _FORMAT.fullmatch(value) and not plot.has_column(value)
        is_name = isinstance(value, str | Unknown) and not (is_format and (at > 1 or value not in ("x", "y")))
        (plot.pick if is_name and not (name == "hist" and at) else plot.show)(value, channel)
    for keyword, value in call.kwargs.items():
        is_colour = keyword in _COLOURS and (plot.has_column(value) or (keyword == "c" and _is_no_colour(value)))
        if (keyword in _NAMING and isinstance(value, str)) or is_colour:
            plot.pick(value, keyword)
        elif keyword not in _LAYOUT:
            plot.show(value, keyword)
    lines = [value for value in call.args if not isinstance(value, str)]
    if name in ("plot", "loglog", "semilogx", "semilogy") and len(lines) == 1:  # Its index gives the x values.
        plot.show_index(lines[0])
    if call.unlisted:
        plot.show([*call.unlisted])
    return plot


def _is_no_colour(value: Value) -> bool:
    names = r"#\w+|tab:\w+|C\d|\w|\w*(?:red|green|blue|black|white|gr[ae]y|orange|purple|yellow|pink|brown|cyan|navy)"
    return isinstance(value, str) and not re.fullmatch(names, value)


def _counts(session: Session, call: Call, bars: Artist) -> Value:
    """`hist` also gives its counts and the edges of its bins."""
    if not isinstance(values := call.get(0, "x"), Columnar):
        return bars
    counts = Cell(session, reduced("histogram", values.term))
    return counts, counts, bars


class Pages(Model):
    """`PdfPages`: one file for many figures."""

    session: Session
    path: Value

    def method(self, name: str, call: Call) -> Value:
        if name == "savefig":
            given = call.get(0, "figure")
            for chart in [given.chart] if isinstance(given, Artist) else open_charts(self.session, to_save=True):
                chart.save(self.path)
        return self

    def text(self) -> str:
        return path_in(self.path)


class Matplotlib(LibraryModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        #: By their number and the cell that makes them.
        self._numbered: dict[tuple[Value, Place], Chart] = {}

    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        if name == "PdfPages":
            return Pages(session, call.get(0, "filename"))
        if name == "Figure":
            return Artist(Chart.blank(session))
        if name in ("Axes3D", "FigureCanvasAgg", "FigureCanvas", "GridSpec", "make_axes_locatable", "inset_axes"):
            return next((value for value in call.values() if isinstance(value, Artist)), NOT_MODELLED)
        if name == "FuncAnimation" and isinstance(figure := call.get(0, "fig"), Artist):
            session.invoke(call.get(1, "func"), Unknown("frame"))
            return _Animation(figure.chart)
        is_pyplot = path.removesuffix(f".{name}") in ("matplotlib.pyplot", "matplotlib.pylab", "pylab")
        if is_pyplot and (result := self._pyplot(name, call)) is not NOT_MODELLED:
            return result
        if session.texts.ops_behind(call.values()):  # Colours and shapes are computed from their arguments.
            terms = (term_of(session, value) for value in call.values() if holds_data(session, value))
            return Cell(session, function_of(name.removesuffix("()"), terms))
        return NOT_MODELLED

    def exports(self, module: str, name: str) -> bool | None:
        is_own = name in DRAWING or name in _NEW_AXES or name in words("figure subplots savefig show close clf title")
        return is_own and module.endswith(("pyplot", "pylab"))

    def _pyplot(self, name: str, call: Call) -> Value:
        session, first = self.session, call.get(0, "num", "fig", "ax")
        match name:
            case "figure":
                return Artist(self._figure(first))
            case "subplots" | "subplot_mosaic":
                figure = Artist(self._figure(call.kwargs.get("num")))
                return figure, figure.method(name, call)
            case "sca" if isinstance(first, Artist):
                make_current(session, first.chart)
                first.chart.panel = first.panel
            case "show":
                self._numbered.clear()
                make_current(session, *open_charts(session, to_save=True), is_shown=True)
            case "close":
                self._close(first)
            case "savefig":
                for chart in open_charts(session, to_save=True):
                    Artist(chart).method(name, call)
            case "gcf":
                return Artist(current_chart(session))
            case "matshow" | "imsave":
                axes = current_axes(new_chart(session) if name == "matshow" else Chart.blank(session))
                axes.method("imshow", call if name == "matshow" else Call([call.get(1, "arr")]))
                return axes if name == "matshow" else axes.method("savefig", call)
            case _ if name[0].isupper() or name in ("get_cmap", "imread", "colormaps"):
                return NOT_MODELLED
            case _ if _STYLING.fullmatch(name):
                return Unknown(name)
            case _:
                return current_axes(current_chart(session)).method(name, call)
        return None

    def _figure(self, number: Value) -> Chart:
        session = self.session
        chart = number.chart if isinstance(number, Artist) else Chart.blank(session)
        if isinstance(number, int | str):
            chart = self._numbered.setdefault((number, running_cell(session)), chart)
        make_current(session, chart)
        return chart

    def _close(self, which: Value) -> None:
        current = open_charts(self.session, to_save=True)
        numbered = [chart for key, chart in self._numbered.items() if key[0] == which]
        closed = [which.chart] if isinstance(which, Artist) else numbered or current
        self._numbered = {key: own for key, own in self._numbered.items() if own not in closed and which != "all"}
        make_current(self.session, *(chart for chart in open_charts(self.session) if chart not in closed))


class _Animation(Model):
    chart: Chart

    def method(self, name: str, call: Call) -> Value:
        if name == "save":
            self.chart.save(call.get(0, "filename"))
        return Unknown(name)
