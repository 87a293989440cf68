"""`groupBy`, with its pivots and aggregates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lineage_widget.languages.python.values import Call, Model, Value, is_known, leaves
from lineage_widget.libraries.pyspark.columns import Column, column, columns_in, compose, listed
from lineage_widget.libraries.pyspark.frames import Frame
from lineage_widget.libraries.pyspark.functions import function
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Item
from lineage_widget.plan.operators import Filter, Project


@dataclass(frozen=True, eq=False)
class Groups(Model):
    """What `groupBy` gives, with any pivot."""

    frame: Frame
    keys: Sequence[Column]
    pivot: Column | None = None
    labels: Value = None

    def _short(self, how: str, name: Value) -> Column:
        """`sum("o.amount")` is called `sum(amount)`, without its DataFrame's alias."""
        session = self.frame.session
        result: Column = function(session, how, Call([name]))
        alias, _, own = session.texts.of(name).partition(".")
        is_aliased = own and alias.lower() in self.frame.aliases
        return replace(result, names=(function(session, how, Call([own])).name,)) if is_aliased else result

    def method(self, name: str, call: Call) -> Value:
        frame, session = self.frame, self.frame.session
        if name == "pivot":
            return replace(self, pivot=column(session, call.get(0, "pivot_col")), labels=call.get(1, "values"))
        if name == "count":
            values = [replace(function(session, "count", Call([STAR])), names=("count",))]
        elif name in ("sum", "avg", "mean", "min", "max") and call.args:
            values = [self._short(name, one) for one in leaves(call.args)]
        elif name == "agg" and isinstance(call.get(0), dict):
            values = [function(session, session.texts.of(how), Call([key])) for key, how in call.get(0).items()]
        elif name == "agg":
            values = columns_in(session, call.args)
        else:
            return frame.unknown(f"The method {name!r} of a group is not understood", call.values())
        items, rest = frame.items(self.keys), None
        if not self.pivot:
            items += frame.items(values)
        elif isinstance(self.labels, list | tuple) and is_known(self.labels):
            for label in self.labels:
                items += [Item(f"{label}_{one.name}" if values[1:] else str(label), frame.bound(one)) for one in values]
        else:
            rest = frame.bound(compose(session, listed(values), "copy", "raw"))
        keys = frame.conditions([*self.keys, *([self.pivot] if self.pivot else [])], "key")
        return frame.then(Project(frame.then(Filter(frame.op, keys)).op, tuple(items), rest=rest))
