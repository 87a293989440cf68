"""Power Query's library as the M evaluator is given it: each call goes to its handler, or else the general route."""

from collections.abc import Generator

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.params import with_booleans
from lineage_widget.languages.m.evaluate import Evaluator
from lineage_widget.languages.m.syntax import Node, parse_section
from lineage_widget.languages.m.values import (
    Builtin,
    Code,
    Function,
    Row,
    Scope,
    Source,
    Table,
    Value,
    derived_from,
    leaves,
)
from lineage_widget.languages.trampoline import Task
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.libraries.power_query import connectors, standard, tables
from lineage_widget.libraries.power_query.call import Call, NotUnderstood
from lineage_widget.libraries.power_query.sources import Location, Sources
from lineage_widget.model.spans import SourceSpan

FUNCTIONS = tables.FUNCTIONS | connectors.FUNCTIONS | standard.FUNCTIONS


class PowerQuery:
    """Reads the M of one file into `unit`."""

    def __init__(self, file: InputFile, unit: DefinitionBuilder) -> None:
        params = {key.lower(): value for key, value in with_booleans(file.settings.params).items()}
        self.evaluator = Evaluator(unit, params, self)
        self.sources = Sources(file, unit)
        self._file = file
        self._dataflows: dict[str, Scope] = {}

    def read(self, source: Location, at: SourceSpan) -> Table:
        return self.sources.read(source, at)

    def navigate(self, source: Location, key: Value) -> Task[Value]:
        """A dataflow's query is looked through to its own sources, where the input holds the dataflow."""
        source = self.sources.navigate(source, key) if isinstance(key, dict) else source
        queries = self._dataflow(source.catalog) if source.kind == "dataflow" else None
        if queries and source.table in queries.lazy:
            return {"Data": (yield self.evaluator.look_up(source.table, queries))}
        return source

    def _dataflow(self, key: str) -> Scope | None:
        item = self.sources.workspace.find(key, "Dataflow")
        if not item or item.folder is None:
            return None
        if (path := item.folder + "mashup.pq") not in self._dataflows:
            code = Code(self._file.other(path) or "", SourceSpan(1, 0, path))
            queries = {member.name: (member.body, code) for member in parse_section(code.text)[1]}
            self._dataflows[path] = self.evaluator.document(queries)
        return self._dataflows[path]

    def call(self, function: Value, arguments: list[Value], node: Node, code: Code) -> Task[Value]:
        name = function.name if isinstance(function, Builtin) else ""
        call = Call(self.evaluator, self.sources, name, arguments, node, code)
        if handler := FUNCTIONS.get(name) or connectors.handler_for(name):
            try:
                result = handler(call)
                # Run here, not by the trampoline, so that the handler's own exception can be caught.
                return (yield from result) if isinstance(result, Generator) else result
            except NotUnderstood:
                pass
        return (yield self._unknown_call(call, function))

    def _unknown_call(self, call: Call, function: Value) -> Task[Value]:
        """A function of a value is derived from all its arguments. One that makes a table keeps only their tables."""
        evaluator, at = self.evaluator, call.at
        arguments = [evaluator.read_sources(argument, at) for argument in call.arguments]
        data = [argument for argument in arguments if not isinstance(argument, Function)]
        item = Row(call.table()) if isinstance(call[0], Table | Source) else derived_from(data)
        results = []
        for argument in leaves(arguments):
            if isinstance(argument, Function):
                results.append((yield call.apply(argument, *[item] * len(argument.node.value))))
        inputs = [evaluator.check_defined(function, at), data, evaluator.read_sources(results, at)]
        result = derived_from(inputs, *standard.effect_of(call.name))
        return evaluator.as_table(result, at, call.name) if standard.makes_table(call.name) else result
