"""Power Query's library as the M evaluator is given it: each call goes to its handler, or else the general route."""

from collections.abc import Generator
from contextlib import suppress

from lineage_widget.inputs.file import InputFile
from lineage_widget.inputs.params import with_booleans
from lineage_widget.languages.m.evaluate import Evaluator
from lineage_widget.languages.m.syntax import Code, Node, parse_section
from lineage_widget.languages.m.values import Builtin, Scope, Value
from lineage_widget.languages.trampoline import Task, finish
from lineage_widget.libraries.embedded import DefinitionBuilder
from lineage_widget.libraries.power_query import building, columns, connectors, general, joins, rows, standard
from lineage_widget.libraries.power_query.call import Call, NotUnderstood
from lineage_widget.libraries.power_query.sources import Location, Sources, chosen_by
from lineage_widget.model.spans import SourceSpan

FUNCTIONS = {
    name: handler
    for module in (columns, rows, joins, building, connectors, standard)
    for name, handler in module.FUNCTIONS.items()
}


class PowerQuery(Sources):
    """Reads the M of one file into `unit`. `queries` see each other by name."""

    def __init__(self, file: InputFile, unit: DefinitionBuilder, queries: dict[str, tuple[Node, Code]]) -> None:
        super().__init__(file, unit)
        params = {key.lower(): value for key, value in with_booleans(file.settings.params).items()}
        self._queries = Scope(Code("", SourceSpan()), lazy=queries)
        self.evaluator = Evaluator(unit, params, self, self._queries)
        self._dataflows: dict[str, Scope] = {}

    def query(self, name: Value) -> Value:
        return finish(self.evaluator.look_up(name, self._queries)) if isinstance(name, str) else None

    def evaluate(self, node: Node | None, code: Code) -> Value:
        return finish(self.evaluator.evaluate(node, Scope(code, self._queries))) if node else None

    def navigate(self, source: Location, key: Value) -> Task[Value]:
        """A dataflow's query is looked through to its own sources, where the input holds the dataflow."""
        source = self.descend(source, key) if isinstance(key, dict) else source
        source = chosen_by(source, self.evaluator.read_sources(key, SourceSpan()))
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
        if isinstance(function, Location):
            return (yield connectors.call_source(call, function))
        if handler := FUNCTIONS.get(name) or connectors.handler_for(name):
            with suppress(NotUnderstood):
                result = handler(call)
                # Run here, not by the trampoline, so that the handler's own exception can be caught.
                result = (yield from result) if isinstance(result, Generator) else result
                return (yield general.with_other_arguments(call, result))
        return (yield general.unknown_call(call, function))
