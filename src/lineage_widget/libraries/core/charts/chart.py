"""A picture that code draws on in place, and the one that calls without a picture of their own draw on."""

from collections.abc import Iterable, Sequence

from lineage_widget.languages.python.values import Call, Model, Place, Value
from lineage_widget.libraries.core.charts.plot import Plot
from lineage_widget.libraries.core.gallery import Caption, Layer
from lineage_widget.libraries.core.session import LibraryObject, Session


class _Content(Model):
    """Each layer with its panel. After a branch, it is what any arm has drawn."""

    panels: dict[Layer, object]

    def merge(self, values: Sequence[Value], forced: bool) -> "_Content":
        contents = (value for value in values if isinstance(value, _Content))
        return _Content({layer: panel for content in contents for layer, panel in content.panels.items()})


class Chart(LibraryObject):
    state: dict[str, Value]
    caption: Caption
    #: The panel that calls without one draw in.
    panel: object = None

    @staticmethod
    def blank(session: Session) -> "Chart":
        return Chart(session, {"content": _Content({})}, Caption())

    @property
    def _panels(self) -> dict[Layer, object]:
        options = self.session.python.state.branches.options(self.state["content"])
        return _Content({}).merge([option for _, option in options], True).panels

    @property
    def layers(self) -> list[Layer]:
        return list(self._panels)

    def _hold(self, panels: dict[Layer, object]) -> None:
        self.session.limits.spend(0, size=len(panels))
        self.session.python.state.branches.store(self.state, "content", _Content(panels))

    def draw(self, layers: Sequence[Layer], panel: object = None, *, is_shown: bool = True) -> None:
        """Layers that are not `is_shown` count only if the chart is saved."""
        if layers:
            self._hold(self._panels | dict.fromkeys(layers, panel))
            self.session.gallery.show(layers if is_shown else (), self.caption)

    def name(self, title: Value, panel: object = None) -> None:
        """Give a title to one panel, or to the whole."""
        if text := self.session.gallery.title(title):
            if panel is None:
                self.caption.main = text
            else:
                self.caption.panels[panel] = text

    def clear(self, panel: object = None) -> None:
        kept = {layer: own for layer, own in self._panels.items() if panel is not None and own is not panel}
        self._hold(kept)
        self.caption = self.caption if kept else Caption()

    def save(self, path: Value) -> None:
        self.session.gallery.save(self.layers, self.caption, path)

    def merge(self, values: Sequence[Value], forced: bool) -> Value:
        return any_of(self.session, (value for value in values if isinstance(value, Chart)))


def any_of(session: Session, charts: Iterable[Chart]) -> Chart:
    """One that has what any of them has. A single one stays itself."""
    first, *others = dict.fromkeys(charts)
    if not others:
        return first
    panels = {layer: panel for chart in (first, *others) for layer, panel in chart._panels.items()}
    return Chart(session, {"content": _Content(panels)}, first.caption, first.panel)


class _Current(Model):
    """The charts of which only a run tells which is the current one."""

    charts: tuple[Chart, ...]
    #: A notebook shows and closes its figures at the end of each cell.
    cell: Place
    is_shown: bool = False

    def merge(self, values: Sequence[Value], forced: bool) -> "_Current":
        known = [value for value in values if isinstance(value, _Current)]
        alive = [own for own in known if own.charts and not own.is_shown and own.cell == known[0].cell] or known
        charts = dict.fromkeys(chart for own in alive for chart in own.charts)
        return _Current(tuple(charts), alive[0].cell, alive[0].is_shown)


def running_cell(session: Session) -> Place:
    return session.python.state.stack[:2][-1].place


def _held(session: Session) -> _Current | None:
    options = [option for _, option in session.python.state.branches.options(session.gallery.state.get("current"))]
    return next((option.merge(options, True) for option in options if isinstance(option, _Current)), None)


def make_current(session: Session, *charts: Chart, is_shown: bool = False) -> None:
    current = _Current(charts, running_cell(session), is_shown)
    session.python.state.branches.store(session.gallery.state, "current", current)


def open_charts(session: Session, *, to_save: bool = False) -> tuple[Chart, ...]:
    """The current chart, if there is one. With some backends, a script can still save one that it has shown."""
    held, cell = _held(session), running_cell(session)
    is_open = held and not held.is_shown and held.cell == cell
    return held.charts if held and (is_open or (to_save and not cell.file.endswith(".ipynb"))) else ()


def new_chart(session: Session) -> Chart:
    make_current(session, chart := Chart.blank(session))
    return chart


def current_chart(session: Session) -> Chart:
    if not (charts := open_charts(session)):
        return new_chart(session)
    chart = any_of(session, charts)
    if charts[1:]:
        make_current(session, chart)
    return chart


def draw_unknown(session: Session, name: str, call: Call) -> None:
    """A library that is not modelled draws on the current chart, which is a gap if that is saved, or on given axes."""
    if isinstance(axes := call.kwargs.get("ax"), Model):
        axes.passed_to(name, call)
        return
    plot = Plot(session)
    plot.unknown(name, call.values())
    if layers := plot.layers():
        current_chart(session).draw(layers, is_shown=False)
