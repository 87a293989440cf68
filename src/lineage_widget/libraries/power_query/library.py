"""Power Query's library as the M evaluator is given it: each call goes to its handler, or else the general route."""

from collections.abc import Generator
from contextlib import suppress

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.params import with_booleans
from lineage_widget.languages.m.evaluate import Evaluator
from lineage_widget.languages.m.syntax import Code, Node, parse_section
from lineage_widget.languages.m.values import Builtin, Function, Row, Scope, Table, Value, derived_from, leaves
from lineage_widget.languages.trampoline import Task, finish, gather
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.libraries.power_query import connectors, standard, tables
from lineage_widget.libraries.power_query.call import Call, NotUnderstood
from lineage_widget.libraries.power_query.sources import Location, Sources
from lineage_widget.model.spans import SourceSpan

FUNCTIONS = tables.FUNCTIONS | connectors.FUNCTIONS | standard.FUNCTIONS
_COUNTING = frozenset(
    """List.Sum List.Average List.Count List.NonNullCount List.Product List.StandardDeviation List.Median
    List.Percentile Table.RowCount Table.ApproximateRowCount""".split()  # noqa: SIM905
)
_PICKING = frozenset({"List.Min", "List.Max", "List.Mode"})
_ABOUT_TABLES = frozenset(
    """ColumnNames ColumnCount ColumnsOfType HasColumns IsEmpty IsDistinct Contains ContainsAll ContainsAny RowCount
    ApproximateRowCount ToRows ToRecords ToList ToColumns FirstValue MatchesAllRows MatchesAnyRows PositionOf
    Keys TransformRows""".split()  # noqa: SIM905
)


class PowerQuery(Sources):
    """Reads the M of one file into `unit`. `queries` see each other by name."""

    def __init__(self, file: InputFile, unit: DefinitionBuilder, queries: dict[str, tuple[Node, Code]]) -> None:
        super().__init__(file, unit)
        params = {key.lower(): value for key, value in with_booleans(file.settings.params).items()}
        self.evaluator = Evaluator(unit, params, self)
        self._queries = Scope(Code("", SourceSpan()), lazy=queries)
        self._dataflows: dict[str, Scope] = {}

    def query(self, name: Value) -> Value:
        return finish(self.evaluator.look_up(name, self._queries)) if isinstance(name, str) else None

    def evaluate(self, node: Node | None, code: Code) -> Value:
        return finish(self.evaluator.evaluate(node, Scope(code, self._queries))) if node else None

    def navigate(self, source: Location, key: Value) -> Task[Value]:
        """A dataflow's query is looked through to its own sources, where the input holds the dataflow."""
        source = self.descend(source, key) if isinstance(key, dict) else source
        item = self.workspace.find(source.catalog, "Dataflow") if source.kind == "dataflow" else None
        if not item or item.folder is None:
            return source
        if (path := item.folder + "mashup.pq") not in self._dataflows:
            code = Code(self.file.other(path) or "", SourceSpan(1, 0, path))
            queries = {member.name: (member.body, code) for member in parse_section(code.text)[1]}
            self._dataflows[path] = Scope(code, lazy=queries)
        if source.table not in self._dataflows[path].lazy:
            return source
        return {"Data": (yield self.evaluator.look_up(source.table, self._dataflows[path]))}

    def call(self, function: Value, arguments: list[Value], node: Node, code: Code) -> Task[Value]:
        name = function.name if isinstance(function, Builtin) else ""
        call = Call(self.evaluator, self, name, arguments, node, code)
        if handler := FUNCTIONS.get(name) or connectors.handler_for(name):
            with suppress(NotUnderstood):
                result = handler(call)
                # Run here, not by the trampoline, so that the handler's own exception can be caught.
                return (yield from result) if isinstance(result, Generator) else result
        return (yield self._unknown_call(call, function))

    def _unknown_call(self, call: Call, function: Value) -> Task[Value]:
        """A function of a value is derived from all its arguments. One that makes a table keeps only their tables."""
        evaluator, at = self.evaluator, call.at
        arguments = [evaluator.read_sources(argument, at) for argument in call.arguments]
        data = [argument for argument in arguments if not isinstance(argument, Function)]
        item = Row(call.table()) if isinstance(call[0], Table | Location) else derived_from(data)
        callbacks = (leaf for leaf in leaves(arguments) if isinstance(leaf, Function))
        results = yield gather(call.apply(callback, *[item] * len(callback.node.value)) for callback in callbacks)
        inputs = [evaluator.check_defined(function, at), data, evaluator.read_sources(results, at)]
        if call.name in _COUNTING or call.name in _PICKING:
            return derived_from(inputs, "aggregate", "raw" if call.name in _PICKING else "aggregated")
        is_table_verb = call.name.startswith("Table.") and call.name.removeprefix("Table.") not in _ABOUT_TABLES
        makes_table = is_table_verb or call.name in ("#table", "Record.ToTable")
        return evaluator.as_table(derived_from(inputs), at, call.name) if makes_table else derived_from(inputs)
