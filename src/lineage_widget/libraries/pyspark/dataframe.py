"""A DataFrame as the code holds it: which transformation, action or helper object each of its methods is."""

from collections.abc import Sequence

from msgspec.structs import replace

from lineage_widget.languages.python.contents import is_known, leaves
from lineage_widget.languages.python.provenance import ops_in
from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Instance, Method, Model, Unknown, Value
from lineage_widget.libraries import data_signs
from lineage_widget.libraries.core.catalog import name_parts
from lineage_widget.libraries.core.patterns import can_select_columns
from lineage_widget.libraries.core.session import Session
from lineage_widget.libraries.core.stars import column_names
from lineage_widget.libraries.core.tables import Table
from lineage_widget.libraries.pyspark.columns import (
    Column,
    column,
    column_named,
    columns_in,
    compose,
    interleave,
    unfollowed_column,
)
from lineage_widget.libraries.pyspark.functions import apply_function
from lineage_widget.libraries.pyspark.merge import Merge
from lineage_widget.libraries.pyspark.rdd import Rdd, run_on_each
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.libraries.pyspark.schemas import Field, Schema, field_names
from lineage_widget.libraries.pyspark.transformations import COMBINATIONS, TRANSFORMATIONS, key_columns
from lineage_widget.libraries.pyspark.writer import Writer
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Expr, Item, Ref, copies
from lineage_widget.plan.selectors import Star

VIEW_METHODS = (
    "createOrReplaceTempView", "createTempView", "createGlobalTempView", "createOrReplaceGlobalTempView",
    "registerTempTable",
)  # fmt: skip
#: They change how Spark runs, and no column.
UNCHANGED = frozenset(
    """cache persist unpersist checkpoint localCheckpoint coalesce repartition repartitionByRange repartitionById hint
    withWatermark observe withMetadata sortWithinPartitions stat""".split()  # noqa: SIM905
)
_COLLECTING = ("collect", "first", "head", "take", "tail", "toLocalIterator")
_SHOWN = ("show", "display", "toJSON", "plot", *_COLLECTING)
#: Each gives numbers that are computed from the columns which its first arguments name.
_STATISTICS = {"approxQuantile": 1, "corr": 2, "cov": 2}
#: They tell of the DataFrame, and give none of its data.
DESCRIBING = ("isEmpty", "isLocal", "printSchema", "explain", "inputFiles", "sameSemantics", "semanticHash")
#: The same, as attributes.
DESCRIPTIONS = ("isStreaming", "is_cached", "storageLevel", "executionInfo")
_NA_METHODS = {"drop": "dropna", "fill": "fillna", "replace": "replace"}


class DataFrame(Model):
    relation: Relation
    #: Its rows, where the code lists them.
    rows: Sequence[Value] = ()

    @staticmethod
    def of(session: Session, op: int | None) -> "DataFrame":
        return DataFrame(Relation.of(session, op))

    @property
    def ops(self) -> tuple[int, ...]:
        return (self.relation.op,)

    def attribute(self, name: str) -> Value:
        session, op = self.relation.session, self.relation.op
        if name in ("write", "writeStream", "na", "stat"):
            return self.method(name, Call())
        if name == "columns":
            return [*column_names(session, op)]
        if name == "dtypes":
            return [(column, Unknown("type")) for column in column_names(session, op)]
        if name == "schema":
            return Schema([*map(Field, column_names(session, op))])
        if name == "sparkSession":
            return Unknown("spark", "spark", is_named=True)
        if name == "rdd":
            return Rdd(self.relation)
        if name in DESCRIPTIONS or name in ("_jdf", "_sc", "_session"):
            return Unknown(name, "spark" if name in ("_jdf", "_session") else "")
        return column_named(session, name, op)

    def item(self, key: Value) -> Value:
        session, op = self.relation.session, self.relation.op
        if isinstance(key, Column | list | tuple):
            return self.method("filter" if isinstance(key, Column) else "select", Call([key]))
        if isinstance(key, int) and "" not in (names := session.columns.names(op)) and 0 <= key < len(names):
            key = names[key]
        if isinstance(key, str) and is_known(UNLISTED.sub("", key)):
            return column_named(session, key, op)
        return column(session, key if isinstance(key, str | Unknown) else Unknown("column"))

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        return (self is other) == (symbol in ("is", "==")) if symbol in ("is", "is not", "==", "!=") else NOT_MODELLED

    def without_column(self, name: str) -> Model:
        return DataFrame(self.relation.select(Star().without(name))) if is_known(name) else self

    def merge(self, values: Sequence[Value], forced: bool) -> Value:
        """DataFrames from the same reads, or one from those and more, become their union."""
        first, *others = relations = [value.relation for value in values if isinstance(value, DataFrame)]
        roots = sorted((relation.roots for relation in relations), key=len)
        if not (forced or (len(relations) == len(values) and all(roots[0] <= other for other in roots))):
            return NOT_MODELLED
        union = first.frame.union(*(other.frame for other in others), by_name=True)
        return DataFrame(replace(first.then(union, *others), parents=(first,)))

    def method(self, name: str, call: Call) -> Value:
        relation, session = self.relation, self.relation.session
        if name in UNCHANGED:
            return self
        if name in TRANSFORMATIONS:
            result = TRANSFORMATIONS[name](relation, call)
            return self if result is relation else DataFrame(result)
        if name in COMBINATIONS:
            return DataFrame(COMBINATIONS[name](relation, as_relation(session, call.get(0, "other")), call))
        match name:
            case "transform":
                keywords = {key: value for key, value in call.kwargs.items() if key != "func"}
                return session.python.calls.call(call.get(0, "func"), Call([self, *call.args[1:]], keywords))
            case "randomSplit":
                return [self for _ in leaves(call.get(0, "weights"))]
            case "groupBy" | "groupby" | "rollup" | "cube" | "groupingSets":
                return GroupedData(relation, key_columns(relation, call.args[name == "groupingSets" :]))
            case "agg":
                return GroupedData(relation, []).method(name, call)
            case "na":
                return Instance({short: Method(self, long) for short, long in _NA_METHODS.items()})
            case "scalar" | "exists":
                ref = Ref((STAR,) if name == "scalar" else (), "derived", "derived", relation.op)
                return Column(session, Expr("(subquery)", (ref,), session.steps.here()))
            case "metadataColumn":
                return column(session, call.get(0, "colName"))
            case "colRegex":
                if can_select_columns(pattern := session.texts.of(call.get(0, "colName")).strip("`")):
                    return replace(column_named(session, STAR), pattern=f"^(?:{pattern})$")
                return column(session, Unknown("pattern"))
            case "toPandas" | "pandas_api" | "toArrow":
                kind = "pyarrow.table" if name == "toArrow" else "pandas.DataFrame"
                return session.call_library(kind, Table(session, relation.frame))
            case "write" | "writeTo" | "writeStream":
                batch = DataFrame.of(session, relation.op) if name == "writeStream" else None
                return Writer(session, {"name": call.get(0, "table")} if name == "writeTo" else {}, relation.op, batch)
            case "mergeInto":
                table, condition = session.texts.of(call.get(0, "table")), call.get(1, "condition")
                return Merge.start(session.catalog.table(table), name_parts(table)[-1], relation, condition)
        return self._run_action(name, call)

    def _run_action(self, name: str, call: Call) -> Value:
        relation, session = self.relation, self.relation.session
        if name in VIEW_METHODS:
            session.catalog.create_view(call.get(0, "name"), relation.op)
        elif self.rows and name in ("collect", "toLocalIterator", "first"):
            return self.rows[0] if name == "first" else list(self.rows)
        elif name in _SHOWN:
            session.steps.show(relation.op)
            is_row = name == "first" or (name == "head" and not call.values())
            if name in _COLLECTING and (known := session.control.rows(relation.op)):
                return known.first() if is_row else known
            taken = session.collected.taken(relation.op, name, is_row=is_row)
            return Unknown(name, ops=self.ops) if name == "toJSON" else taken
        elif name == "count":
            return session.collected.count(relation.op)
        elif name in _STATISTICS:
            given = interleave(columns_in(session, call.values()[: _STATISTICS[name]]))
            number = compose(session, [f"{name}(", *given, ")"], "aggregate", "aggregated")
            return Unknown(name, ops=(relation.select(Item(name, relation.condition(number))).op,), column=name)
        elif name in ("foreach", "foreachPartition"):
            run_on_each(relation, call.get(0, "f"), f"DataFrame.{name}")
        elif name not in DESCRIBING:
            return DataFrame(unmodelled_rows(relation, "DataFrame", name, call))
        return Unknown(name)


class GroupedData(Model):
    relation: Relation
    keys: Sequence[Column]
    pivot: Column | None = None
    #: The pivot's values, each of which names a column.
    labels: Value = None

    @property
    def ops(self) -> tuple[int, ...]:
        return (self.relation.op,)

    def method(self, name: str, call: Call) -> Value:
        if name == "cogroup":
            return replace(self, relation=unmodelled_rows(self.relation, "GroupedData", name, call))
        if name != "pivot":
            return DataFrame(self._aggregate(name, call))
        pivot = column(self.relation.session, call.get(0, "pivot_col"))
        return replace(self, pivot=pivot, labels=call.get(1, "values"))

    def _aggregate(self, method: str, call: Call) -> Relation:
        rows, session = self.relation, self.relation.session
        if method == "count":
            values = [replace(apply_function(session, "count", Call([STAR])), names=("count",))]
        elif method in ("sum", "avg", "mean", "min", "max") and call.args:
            values = [self._shorthand(method, name) for name in leaves(call.args)]
        elif method in ("sum", "avg", "mean", "min", "max"):
            why = f"{method}() without names takes each column that holds numbers"
            values = [replace(unfollowed_column(session, f"{method}(*)", why, f"GroupedData.{method}"), names=(STAR,))]
        elif method == "agg" and isinstance(given := call.get(0), dict):
            values = [apply_function(session, session.texts.of(how), Call([name])) for name, how in given.items()]
        elif method == "agg":
            values = columns_in(session, call.args)
        else:
            return unmodelled_rows(rows, "GroupedData", method, call)
        items, rest = rows.items(self.keys), None
        if not self.pivot:
            items += rows.items(values)
        elif isinstance(self.labels, list | tuple) and is_known(self.labels):
            for label in self.labels:
                names = [f"{label}_{value.name}" for value in values] if values[1:] else [str(label)]
                items += map(Item, names, map(rows.bind, values))
        else:
            rest = rows.bind(compose(session, interleave(values), "copy", "raw"))
        keys = [*self.keys, self.pivot] if self.pivot else self.keys
        return rows.then(rows.frame.group(map(rows.condition, keys), *items, rest=rest))

    def _shorthand(self, function: str, name: Value) -> Column:
        """`sum("o.amount")` is called `sum(amount)`, without its DataFrame's alias."""
        session = self.relation.session
        result = apply_function(session, function, Call([name]))
        alias, _, own = session.texts.of(name).partition(".")
        is_aliased = own and alias.lower() in self.relation.aliases
        return replace(result, names=(apply_function(session, function, Call([own])).name,)) if is_aliased else result


def unmodelled_rows(rows: Relation, owner: str, method: str, call: Call) -> Relation:
    """The one route for a method that is not modelled. It has the columns of the schema that it is given, if any."""
    why, subject = f"The {owner} method {method!r} is not understood", f"{owner}.{method}"
    if data_signs.stores(method, connects=False):
        rows.session.steps.escape([rows.op], why, subject)
    result = rows.unknown(why, subject, call.values())
    names = field_names(call.get(1, "schema", "outputStructType")) if "In" in method else []
    return result.select(*copies(names)) if names else result


def as_relation(session: Session, value: Value) -> Relation:
    """Whatever the code uses as a DataFrame."""
    if isinstance(value, DataFrame):
        return value.relation
    if isinstance(value, Model) and len(value.ops) == 1 and not isinstance(value, Rdd):
        return Relation.of(session, value.ops[0])
    made_by = value.path.removesuffix("()").lstrip(".") if isinstance(value, Unknown) else ""
    source = f"{made_by!r}, which is not understood" if made_by else "code that cannot be followed"
    return Relation.of(session, session.steps.gap(ops_in(value), f"A DataFrame comes from {source}", made_by or None))
