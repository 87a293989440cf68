"""SQL over frames in memory, which it knows by registered names or by the variables that hold them."""

import re
from collections.abc import Mapping

from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.values import Either, Model, Unknown, Value
from lineage_widget.languages.sql.context import Temp
from lineage_widget.libraries.core.frames.values import sheet_of
from lineage_widget.libraries.core.session import Session

_TABLE = re.compile(r"(?:\b(?:from|join|using|pivot|unpivot|summarize|copy)\s|,)\s*\"?(\w+)\b(?![.(])", re.IGNORECASE)


class FrameQueries:
    def __init__(self, session: Session, dialect: str, *, sees_variables: bool = True) -> None:
        self.session = session
        self.script = session.catalog.new_script(dialect)
        self.sees_variables = sees_variables
        #: The tables that statements have stored, which no variable hides.
        self._stored: set[str] = set()

    @property
    def views(self) -> dict[str, Temp]:
        return self.script.context.locals.temps

    def register(self, name: str, value: Value) -> None:
        ops = ops_in(value)
        is_frame = isinstance(value, Model) and len(ops) == 1
        self.views[name.lower()] = Temp(name, ops[0] if is_frame else sheet_of(self.session, value).frame().op)

    def run(self, text: str, given: Mapping[str, Value] | None = None) -> int | None:
        """The rows that the last statement gives. The `given` frames and variables are views for this text alone."""
        scope, writes = self.session.python.state.scope, self.session.builder.writes
        frames = dict(given or {})
        for word in _TABLE.findall(text) if self.sees_variables else ():
            is_free = word.lower() not in self.views and word.lower() not in self._stored
            if is_free and isinstance(value := scope.get(word), Model | Unknown | Either) and ops_in(value):
                frames.setdefault(word, value)
        hidden, first = {name.lower(): self.views.get(name.lower()) for name in frames}, len(writes)
        for name, value in frames.items():
            self.register(name, value)
        own = {name: self.views[name] for name in hidden}
        op = self.session.sql.run(text, self.script)
        self._stored.update(write.target.id for write in writes[first:] if write.target)
        for name, earlier in hidden.items():
            if self.views.get(name) == own[name]:
                del self.views[name]
                self.views.update({name: earlier} if earlier else {})
        return op
