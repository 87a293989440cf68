"""The columns that one plotting call shows. Each keeps the name that it has in the data."""

from collections.abc import Container, Iterable

from lineage_widget.languages.python.contents import SCALARS, leaves
from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import Call, Unknown, Value
from lineage_widget.libraries.core.frames.sheet import Sheet, gap_term
from lineage_widget.libraries.core.frames.values import Cell, Columnar, sheet_of, term_of
from lineage_widget.libraries.core.gallery import Layer
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.tables import Tabular
from lineage_widget.libraries.core.terms import EACH, Term, either
from lineage_widget.model.records import STAR

#: What a column is called before the code names it.
_NAMELESS = ("0", "value", STAR, "")


def holds_data(session: Session, value: Value) -> bool:
    """Whether any part of it may come from rows."""
    if any(isinstance(leaf, Cell | Tabular) for leaf in leaves(value)):
        return True
    is_named = isinstance(value, Unknown) and value.origin == value.label  # A name that is defined elsewhere.
    return bool(session.texts.ops_behind(value) or (session.texts.origin_behind(value) and not is_named))


def as_frame(session: Session, data: Value) -> Columnar | None:
    """A plot's data, of whatever library, as something whose columns can be taken by name."""
    if not (holds_data(session, data) or (isinstance(data, Unknown) and data.origin)):
        return None
    frame = session.call_library("pandas.DataFrame", data)
    return frame if isinstance(frame, Columnar) else None


class Plot:
    def __init__(self, session: Session, data: Value = None) -> None:
        self.session = session
        self.frame = as_frame(session, data)
        self._columns: dict[str, list[Term]] = {}
        #: Those with columns that cannot be listed.
        self._sheets: list[Sheet] = []
        self._deciding: list[Term] = []

    def add(self, name: str, term: Term, channel: str = "value") -> None:
        if UNLISTED.fullmatch(name):
            sheet = Sheet.empty(self.session).with_columns([(name, term)])
            self._sheets.append(sheet.decided_by([Term("", rows=term.rows)]))
        elif term.refs or term.is_aggregate:
            self._columns.setdefault(_name_for(term, channel) if name in _NAMELESS else name, []).append(term)

    def show(self, value: Value, channel: str = "value") -> None:
        """Values that are given as they are. A frame shows all its columns."""
        if isinstance(value, dict):
            for key, part in value.items():
                self.show(part, key if isinstance(key, str) and key.isidentifier() else channel)
            return
        for leaf in (leaf for leaf in leaves(value) if holds_data(self.session, leaf)):
            if isinstance(leaf, Tabular):
                self.show_all(sheet_of(self.session, leaf), channel)
            else:
                self.add(leaf.name if isinstance(leaf, Cell) else "", term_of(self.session, leaf), channel)

    def show_all(self, sheet: Sheet, channel: str = "value", *, numeric: bool = False) -> None:
        """`numeric` leaves out the columns that are known to hold text."""
        if numeric:
            sheet = sheet.drop(name for name, term in sheet.columns.items() if term.kind in ("text", "category"))
        if sheet.rest:
            self._sheets.append(sheet)
        for name in () if sheet.rest else sheet.columns:
            self.add(name, sheet.across([name]).using(*filter(None, [sheet.doubts.get(name)])), channel)

    def show_index(self, value: Value) -> None:
        sheet = value.sheet if isinstance(value, Columnar) else None
        for at, key in enumerate(sheet.keys if sheet else ()):
            assert sheet
            self.add(key.name or "", sheet.key(at), "index")

    def show_wide(self, *, numeric: bool = True, without: Value = None) -> None:
        """All the columns of its data."""
        if self.frame:
            names = (name for name in leaves(without) if isinstance(name, str))
            self.show_all(self.frame.sheet.drop(names), numeric=numeric)

    def pick(self, value: Value, channel: str = "value") -> None:
        """An argument that names columns of the data, or gives values in their place."""
        frame, operations = self.frame, self.session.operations
        is_names = not isinstance(value, str | Tabular) and (items := operations.items(value)) is not None
        for part in (leaf for leaf in leaves(items if is_names else value) if leaf is not None):
            is_name = isinstance(part, SCALARS) or not holds_data(self.session, part)
            if not (frame and is_name):
                self.show(part, channel)
            elif part in (levels := [key.name for key in frame.sheet.keys]):
                self.add(str(part), frame.sheet.key(levels.index(part)))
            elif not isinstance(part, bool | float):
                self.show(operations.subscript(frame, part), channel)

    def has_column(self, name: Value) -> bool:
        """Whether the data is known to have it, for an argument that may as well be a colour or a format."""
        sheet = self.frame.sheet if self.frame else None
        return bool(sheet and isinstance(name, str) and (name in sheet.columns or name in self.session.traces.asked))

    def decide(self, value: Value) -> None:
        """Values that only choose or order what is shown."""
        if self.session.texts.ops_behind(value):
            self._deciding.append(term_of(self.session, value))

    def decide_by(self, terms: Iterable[Term]) -> None:
        self._deciding += terms

    def unknown(self, what: str, value: Value) -> None:
        """Something that is given data and may show any of it."""
        if ops := self.session.texts.ops_behind(value):
            flat = all(leaf.is_flat for leaf in leaves(value) if isinstance(leaf, Columnar))
            inputs = [term_of(self.session, leaf) for leaf in leaves(value) if holds_data(self.session, leaf)]
            why = f"What {what!r} plots is not understood"
            self.add("", gap_term(self.session, why, what, *inputs, ops=() if flat else ops), what)

    def read(self, call: Call, columns: Container[str], ordering: Container[str], styling: Container[str]) -> None:
        """The keywords of a call, by what each does. Any other that is given data is a gap."""
        for keyword, value in call.kwargs.items():
            if keyword in columns:
                self.pick(value, keyword)
            elif keyword in ordering:
                self.decide(value)
            elif keyword not in styling:
                self.unknown(keyword, value)
        if call.unlisted:
            self.unknown("**", [self.frame, *call.unlisted])

    def layers(self) -> list[Layer]:
        session, sheets = self.session, self._sheets
        if self._columns:
            columns = ((name, either(terms)) for name, terms in self._columns.items())
            sheets = [Sheet.empty(session).with_columns(columns), *sheets]
        decided = (sheet.decided_by(self._deciding) if self._deciding else sheet for sheet in sheets)
        return [Layer(sheet.frame().op, session.steps.at(), not sheet.rest) for sheet in decided]


def _name_for(term: Term, channel: str) -> str:
    """That of the one column which it comes from, or else what it is to the plot."""
    named = [ref for ref in term.refs if ref.parts and ref.parts not in (EACH, (STAR,))]
    names = {ref.parts[-1] for ref in named if ref.role == "value"}
    return names.pop() if len(names) == 1 else channel
