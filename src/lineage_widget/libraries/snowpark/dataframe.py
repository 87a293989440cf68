"""Frames, tables, groups and writers. What is not spelled out here is PySpark's method in snake case."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from lineage_widget.languages.python.contents import known_texts, leaves
from lineage_widget.languages.python.values import Call, Model, Native, Unknown, Value
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Columnar, Stream
from lineage_widget.libraries.pyspark.columns import Column, camel_case, column, columns_in, literal
from lineage_widget.libraries.pyspark.dataframe import DataFrame, GroupedData, as_relation
from lineage_widget.libraries.pyspark.functions import apply_function
from lineage_widget.libraries.pyspark.merge import Merge, assign_columns
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.libraries.snowpark.functions import Clause, flattened, unquoted
from lineage_widget.libraries.snowpark.warehouse import Warehouse
from lineage_widget.model.names import Name
from lineage_widget.plan.operators import Join
from lineage_widget.plan.selectors import Star

#: PySpark's names, where they are no mere change of case.
SPELLINGS = {
    "to_df": "toDF", "minus": "subtract", "except_": "subtract", "union_all_by_name": "unionByName",
    "unionAllByName": "unionByName", "cache_result": "cache", "collect_nowait": "collect",
    "rename": "withColumnRenamed", "group_by_grouping_sets": "groupBy",
}  # fmt: skip
#: The keywords of the first arguments, where PySpark has others.
_KEYWORDS = {
    "withColumn": ("col_name", "col"),
    "withColumns": ("col_names", "values"),
    "withColumnRenamed": ("col_or_mapper existing", "new_column new"),
    "join": ("right", "on using_columns", "how join_type"),
    "crossJoin": ("right",),
    "naturalJoin": ("right", "how"),
    "unpivot": ("value_column", "name_column", "column_list"),
    "pivot": ("pivot_col", "values"),
    "filter": ("expr",),
    "where": ("expr",),
}
_CONVERSIONS = {
    **dict.fromkeys(("toPandas", "toSnowparkPandas", "toPandasBatches"), "pandas.DataFrame"),
    **dict.fromkeys(("toArrow", "toArrowBatches"), "pyarrow.table"),
    "toPolars": "polars.DataFrame",
}
_TEMPORARY = ("temp", "temporary")


class Frame(DataFrame, kw_only=True):
    warehouse: Warehouse
    #: For what `session.table` gives, which can be changed.
    table: Name | None = None

    def like(self, value: Value) -> Value:
        """What PySpark's model gives, as Snowpark's own."""
        if isinstance(value, GroupedData):
            return Groups(value, self)
        if isinstance(value, list) and all(isinstance(own, DataFrame) for own in value):
            return [*map(self.like, value)]
        return self.then(value.relation) if type(value) is DataFrame else value

    def then(self, rows: Relation) -> "Frame":
        return Frame(rows, warehouse=self.warehouse)

    def attribute(self, name: str) -> Value:
        if name == "session":
            return self.relation.session.call_library("snowflake.snowpark.context.get_active_session")
        return Writer(self) if name == "write" else super().attribute(name)

    def item(self, key: Value) -> Value:
        return self.like(super().item(unquoted(key)))

    def without_column(self, name: str) -> Model:
        return self.then(as_relation(self.relation.session, super().without_column(name)))

    def merge(self, values: Sequence[Value], forced: bool) -> Value:
        return self.like(super().merge(values, forced))

    def method(self, name: str, call: Call) -> Value:
        rows, session, name = self.relation, self.relation.session, SPELLINGS.get(name) or camel_case(name)
        keywords = [own.split() for own in _KEYWORDS.get(name, ())]
        args = [*(call.get(at, *own) for at, own in enumerate(keywords)), *call.args[len(keywords) :]]
        call = Call([*map(unquoted, args)], call.kwargs, call.is_unsure, call.unlisted)
        first = call.first
        if name in _CONVERSIONS:
            return self._convert(name)
        if name in ("update", "delete", "merge") and self.table:
            return self._change(self.table, name, call)
        match name:
            case "col":
                return self.item(first)
            case "withColumns":
                pairs = zip(session.operations.iterate(first), session.operations.iterate(args[1]), strict=False)
                call = Call([dict(pairs) if isinstance(first, list | tuple) else first])
            case "withColumnRenamed":
                names = first if isinstance(first, dict) else {_name_of(first): call.get(1)}
                name, call = "withColumnsRenamed", Call([{_name_of(old): unquoted(new) for old, new in names.items()}])
            case "join" | "crossJoin" if {"lsuffix", "rsuffix"} & call.kwargs.keys():
                return self._join_with_suffixes(name, call)
            case "naturalJoin":
                other = as_relation(session, first)
                return self.then(rows.then(rows.frame.then(Join(rows.op, other.op, natural=True)), other))
            case "unpivot":
                return self._unpivot(*call.args[:3])
            case "pivot":
                return self._pivot(call)
            case "flatten" | "joinTableFunction" if name == "flatten" or isinstance(first, Column):
                made = flattened(session, first) if name == "flatten" else column(session, first)
                return self.then(rows.select(Star(), *rows.items([made])))
            case "joinTableFunction" if isinstance(first, str) and first.lower() == "flatten":
                return self.method("flatten", Call([call.get(1, "input")]))
            case "joinTableFunction":
                return self.then(rows.extended("A table function adds columns", "join_table_function"))
            case "agg":
                return Groups(GroupedData(rows, []), self).method(name, call)
            case "createOrReplaceTempView" | "createTempView":
                self.warehouse.keep(first, rows.op)
                return None
            case "createOrReplaceView" | "createOrReplaceDynamicTable":
                kind = "VIEW" if name.endswith("View") else "TABLE"
                target = ".".join(self.warehouse.parts(call.get(0, "name")))
                self.warehouse.queries.run(f"CREATE OR REPLACE {kind} {target} AS SELECT * FROM _rows", {"_rows": self})
                return None
            case "copyIntoTable":
                given = call.kwargs.get("transformations")
                rows = as_relation(session, super().method("select", Call([given]))) if given else rows
                rows = rows.then(rows.frame.rename_by_position(known_texts(call.kwargs.get("target_columns"))))
                self.warehouse.save(first, rows, "append")
                return None
        return self.like(super().method(name, call))

    def _convert(self, name: str) -> Value:
        """Snowflake hands out names in upper case."""
        session = self.relation.session
        sheet = Sheet.of(session, self.relation.op)
        rows = Columnar.of(sheet.rename({own: own.upper() for own in sheet.columns if own.isidentifier()}))
        result = session.call_library(_CONVERSIONS[name], rows)
        return Stream(result, self) if name.endswith("Batches") else result

    def _join_with_suffixes(self, name: str, call: Call) -> Value:
        session = self.relation.session
        sides, keys = (self.relation, as_relation(session, call.first)), known_texts(call.get(1))
        joined = as_relation(session, super().method(name, Call(call.args)))
        if call.get(2) in ("semi", "anti", "leftsemi", "leftanti", "left_semi", "left_anti"):
            return self.then(joined)
        stars = []
        for own, other, key in zip(sides, sides[::-1], ("lsuffix", "rsuffix"), strict=True):
            shared = other.select(Star().without(*keys)).op
            stars.append(
                Star(op=own.op).without(*keys).suffixed_if_in(shared, session.texts.of(call.kwargs.get(key, "")))
            )
        return self.then(joined.select(*joined.items(columns_in(session, [*keys])), *stars))

    def _unpivot(self, value: Value, label: Value, stacked: Value) -> Value:
        rows, session = self.relation, self.relation.session
        made = as_relation(session, super().method("unpivot", Call([[], stacked, label, value])))
        kept = Star().without(*(own.name for own in columns_in(session, stacked)))
        return self.then(rows.select(kept, Star(op=made.op)))

    def _pivot(self, call: Call) -> Value:
        """It groups by all the columns that it neither spreads nor aggregates."""
        rows, session = self.relation, self.relation.session

        def aggregate(name: str, given: Call) -> Value:
            used = [own for value in (call.first, given.values()) for own in columns_in(session, value)]
            gone = {ref.parts[-1] for own in used for ref in own.expr.refs if ref.parts}
            keys = as_relation(session, self.method("drop", Call([*sorted(gone)]))).op
            groups = Groups(GroupedData(rows, [DataFrame.of(session, keys).attribute("*")]), self)  # type: ignore[list-item]
            return groups.method("pivot", call).method(name, given)  # type: ignore[union-attr]

        return _Pivot(aggregate, self)

    def _change(self, table: Name, name: str, call: Call) -> Value:
        session, target = self.relation.session, self.relation
        if name == "merge":
            source = as_relation(session, call.get(0, "source"))
            matched = target.then(target.frame.join(source.frame), source).where(call.get(1, "join_expr"))
            merge = Merge(table, target, source, matched, [matched.select().frame])
            for clause in leaves(call.get(2, "clauses")):
                if isinstance(clause, Clause):
                    action = camel_case(f"{clause.name}_{clause.action}")
                    merge.method(action, Call([clause.condition, _assignments(self, clause.values)]))
                else:
                    merge.method("clause", Call())
            return merge.method("execute", Call())
        at = int(name == "update")
        if (other := call.get(at + 1, "source")) is not None:
            source = as_relation(session, other)
            target = target.then(target.frame.join(source.frame), source)
        rows = target.where(call.get(at, "condition"))
        if name == "update":
            session.steps.write(name, assign_columns(rows, _assignments(self, call.get(0, "assignments"))).op, table)
        else:
            session.steps.write(name, rows.op, table, "none")
        return Unknown(name)


def _name_of(value: Value) -> Value:
    return value.name if isinstance(value, Column) else unquoted(value)


def _assignments(frame: Frame, values: Value) -> Value:
    """A text is a value here, where PySpark takes it as SQL. A list fills the table's columns in their order."""
    session = frame.relation.session
    if isinstance(values, list | tuple) and (names := session.columns.in_order(frame.relation.op)):
        values = dict(zip(names, values, strict=False))
    if not isinstance(values, dict):
        return values
    return {unquoted(name): literal(session, value) for name, value in values.items()}


class _Pivot(Model):
    aggregate: Callable[[str, Call], Value]
    frame: Frame

    @property
    def ops(self) -> tuple[int, ...]:
        return self.frame.ops

    def method(self, name: str, call: Call) -> Value:
        return self.aggregate(name, call)


class Groups(Model):
    groups: GroupedData
    frame: Frame

    @property
    def ops(self) -> tuple[int, ...]:
        return self.groups.ops

    def method(self, name: str, call: Call) -> Value:
        session = self.groups.relation.session

        def each(how: Value, given: Value) -> list[Value]:
            return [apply_function(session, session.texts.of(how), Call([own])) for own in leaves(given)]

        if name in ("function", "builtin"):
            return Native(lambda given: self.method("agg", Call(each(call.first, given.args))))
        if name == "median":
            name, call = "agg", Call(each(name, call.args))
        elif name == "agg" and not isinstance(call.first, dict):
            given = call.args if not isinstance(call.first, list) else call.first
            is_pair = len(given) == 2 and all(isinstance(own, str) for own in given)
            pairs = [tuple(given)] if is_pair else given
            call = Call([each(own[1], own[0]) if isinstance(own, tuple) and len(own) == 2 else own for own in pairs])
        return self.frame.like(self.groups.method(camel_case(name), call))


class Writer(Model):
    frame: Frame
    mode: Value = None

    def method(self, name: str, call: Call) -> Value:
        rows, warehouse, given, name = self.frame.relation, self.frame.warehouse, call.kwargs, camel_case(name)
        session = rows.session
        if name in ("mode", "option", "options", "format", "partitionBy"):
            return replace(self, mode=call.first) if name == "mode" else self
        if name == "saveAsTable":
            is_temporary = given.get("table_type") in _TEMPORARY or given.get("create_temp_table") is True
            warehouse.save(call.get(0, "table_name"), rows, given.get("mode") or self.mode, is_temporary=is_temporary)
        elif name == "insertInto":
            warehouse.save(call.get(0, "table_name"), rows, "append", by_name=False)
        elif name in ("copyIntoLocation", "save", "csv", "json", "parquet"):
            session.steps.write("save", rows.op, session.catalog.file(call.get(0, "location")), "all")
        else:
            session.steps.escape(
                [rows.op], f"The writer's method {name!r} is not understood", f"DataFrameWriter.{name}"
            )
        return Unknown(name)
