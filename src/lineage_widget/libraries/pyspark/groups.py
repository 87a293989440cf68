"""`groupBy`, with its pivots and aggregates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lineage_widget.languages.python.values import Call, Value, is_known, leaves
from lineage_widget.libraries.pyspark.columns import Column, columns_in, compose, separated
from lineage_widget.libraries.pyspark.functions import apply_function
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Item


@dataclass(frozen=True, eq=False)
class Grouping:
    relation: Relation
    keys: Sequence[Column]
    pivot: Column | None = None
    #: The pivot's values, each of which names a column.
    labels: Value = None

    def aggregate(self, method: str, call: Call) -> Relation:
        rows, session = self.relation, self.relation.session
        if method == "count":
            values = [replace(apply_function(session, "count", Call([STAR])), names=("count",))]
        elif method in ("sum", "avg", "mean", "min", "max") and call.args:
            values = [self._shorthand(method, name) for name in leaves(call.args)]
        elif method == "agg" and isinstance(given := call.get(0), dict):
            values = [apply_function(session, session.texts.of(how), Call([name])) for name, how in given.items()]
        elif method == "agg":
            values = columns_in(session, call.args)
        else:
            return rows.unknown(f"The method {method!r} of a group is not understood", call.values())
        items, rest = rows.items(self.keys), None
        if not self.pivot:
            items += rows.items(values)
        elif isinstance(self.labels, list | tuple) and is_known(self.labels):
            for label in self.labels:
                names = [f"{label}_{value.name}" for value in values] if values[1:] else [str(label)]
                items += map(Item, names, map(rows.bind, values))
        else:
            rest = rows.bind(compose(session, separated(values), "copy", "raw"))
        keys = [*self.keys, self.pivot] if self.pivot else self.keys
        return rows.then(rows.frame.group(map(rows.condition, keys), *items, rest=rest))

    def _shorthand(self, function: str, name: Value) -> Column:
        """`sum("o.amount")` is called `sum(amount)`, without its DataFrame's alias."""
        session = self.relation.session
        result = apply_function(session, function, Call([name]))
        alias, _, own = session.texts.of(name).partition(".")
        is_aliased = own and alias.lower() in self.relation.aliases
        return replace(result, names=(apply_function(session, function, Call([own])).name,)) if is_aliased else result
