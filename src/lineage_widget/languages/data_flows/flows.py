"""Lower a whole data flow to a Plan. Its host says what its sources, sinks and flowlets stand for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, Protocol

from lineage_widget.languages.budget import Budget
from lineage_widget.languages.data_flows.constants import constant
from lineage_widget.languages.data_flows.expressions import Scope, names_in_rules
from lineage_widget.languages.data_flows.streams import Field, Stream
from lineage_widget.languages.data_flows.syntax import Node, Transformation, parse_expression, parse_script
from lineage_widget.languages.data_flows.transformations import TRANSFORMATIONS, Step, filtered, mapped, with_columns
from lineage_widget.languages.pipelines.values import Unknown, is_known
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.expressions import Condition, Expr, Item, copies
from lineage_widget.plan.frame import Frame
from lineage_widget.plan.selectors import Star
from lineage_widget.secrets import HIDDEN
from lineage_widget.secrets.names import holds_secrets


class Host(Protocol):
    """In each method, `name` is the transformation's, and `options` are its settings with their values."""

    script: str
    #: The values that the caller gives the parameters: expressions as text, or values of JSON.
    arguments: Mapping[str, Any]
    #: The user's, by lower-cased name. They beat a default.
    params: Mapping[str, Any]

    def span(self, first: int, last: int) -> SourceSpan:
        """Where these lines of the script stand, counted from 0."""

    def read(self, name: str, options: Mapping[str, Any], at: SourceSpan) -> Frame: ...

    def write(self, name: str, options: Mapping[str, Any], stream: Stream, at: SourceSpan) -> None: ...

    def flowlet(self, name: str, options: Mapping[str, Any]) -> "Host | None": ...

    def gap(self, what: str, at: SourceSpan, inputs: Sequence[int] = (), text: str = "") -> Frame:
        """Rows that are not understood. `text` is a part of the script that may name tables."""


class Flow:
    """`run` raises `BudgetExceeded`."""

    def __init__(self, host: Host, budget: Budget, inputs: Sequence[Stream] = ()) -> None:
        """`inputs` are those of a flowlet."""
        self.host, self.budget, self.inputs = host, budget, inputs
        self.script = parse_script(host.script)
        self.streams: dict[str, Stream] = {}
        self.caches: dict[str, tuple[Stream, tuple[str, ...]]] = {}
        self.names: dict[str, Any] = {}
        self.formulas: dict[str, Node] = {}
        budget.spend(size=10 * len(host.script))
        for parameter in self.script.parameters:
            self._set_parameter(parameter)

    def _set_parameter(self, declared: Node) -> None:
        name, given = declared.name, self.host.arguments.get(declared.name)
        node = parse_expression(given) if isinstance(given, str) and not isinstance(given, Unknown) else None
        if node:
            self.formulas[name] = node
        elif given is None and (given := self.host.params.get(name.lower())) is None:
            node = next(iter(declared.parts), None)
        value = constant(node, {}, self.budget) if node else Unknown.named(name) if given is None else given
        self.names[f"${name}"] = Unknown(HIDDEN) if holds_secrets(name) else value

    def run(self) -> dict[str, Stream]:
        """Gives each stream by its name."""
        for own in _in_order(self.script.transformations):
            lines = (self.host.script.count("\n", 0, position) for position in (own.start, own.end))
            at = self.host.span(*lines)
            inputs = [self.streams.get(name) or Stream(self.host.gap(f"the stream {name}", at)) for name in own.inputs]
            self.budget.spend(10 + sum(len(s.fields) + len(s.upstream) for s in inputs), len(self.host.script) // 10)
            for name, stream in self._transform(own, inputs, at).items():
                self.streams[name] = stream.named(name)
        return self.streams

    def _scope(self, stream: Stream, at: SourceSpan) -> Scope:
        def gap(what: str) -> int:
            return self.host.gap(what, at).op

        return Scope(stream, self.host.script, at, self.names, self.formulas, self.caches, gap, self.budget)

    def _transform(self, own: Transformation, inputs: list[Stream], at: SourceSpan) -> dict[str, Stream]:
        settings = (node for node in own.arguments if node.kind == "option")
        options = {node.name: constant(node.parts[0], self.names, self.budget) for node in settings}
        if own.kind == "source":
            return {own.name: self._source(own, self.host.read(own.name, options, at), options, at)}
        if own.kind == "input" and isinstance(order := options.get("order", 0), int) and order < len(self.inputs):
            return {own.name: self.inputs[order]}
        if own.kind == "compose" and (host := self.host.flowlet(own.name, options)):
            maps = [node.parts for node in own.calls("mapColumn")]
            given = [mapped(self._scope(s, at), maps[n]) if maps[n:] else s for n, s in enumerate(inputs)]
            made = Flow(host, self.budget, given).run()
            return {f"{own.name}@{name}": made[name] for name in own.outputs if name in made}
        if inputs and own.kind in (*TRANSFORMATIONS, "split", "sink"):
            scope = self._scope(inputs[0], at)
            if inputs[0].is_open:
                scope.stream = inputs[0].listing(names_in_rules(scope, own.arguments))
            step = Step(own, scope, inputs)
            if own.kind == "split":  # Rows that meet an earlier condition do not reach a later branch.
                tests, is_each = step.plain, options.get("disjoint") is True
                chosen = (tests[n : n + 1] or tests if is_each else tests[: n + 1] for n in range(len(own.outputs)))
                return {f"{own.name}@{name}": filtered(scope, next(chosen)) for name in own.outputs}
            if own.kind != "sink":
                return {own.name: TRANSFORMATIONS[own.kind](step)}
            self._sink(step, options)
            return {}
        what = f"the transformation {own.name!r} ({own.kind or 'its syntax'})"
        ops, text = [stream.rows.op for stream in inputs], self.host.script[own.start : own.end]
        unknown = Stream(self.host.gap(what, at, ops, text))
        self.host.write(own.name, {}, unknown, at)  # Its host knows whether it is a sink.
        return dict.fromkeys([own.name, *(f"{own.name}@{name}" for name in own.outputs)], unknown)

    def _source(self, own: Transformation, rows: Frame, options: Mapping[str, Any], at: SourceSpan) -> Stream:
        listed = {node.name.lower(): node for node in own.listed("output") if node.kind == "typed"}
        file_column = options.get("rowUrlColumn")
        fields = tuple(Field(node.name, node.name, node.detail, ()) for node in listed.values())
        stream = Stream(rows, fields, not fields or options.get("allowSchemaDrift") is not False, not fields)
        if fields:
            names = [field.name for field in fields if field.name != file_column]
            items = (Item(item.name, Expr(item.name, item.expr.refs, at)) for item in copies(names))
            stream = replace(stream, rows=rows.select(*items, *([Star().without(*names)] if stream.drifts else [])))
        if file_column and isinstance(file_column, str):
            stream = with_columns(stream, [(Item(file_column, Expr("file name", at=at)), "string")])
        return stream

    def _sink(self, step: Step, options: Mapping[str, Any]) -> None:
        own, scope = step.own, step.scope
        stream = (mapped(scope, own.listed("mapColumn")) if own.calls("mapColumn") else scope.stream).as_written()
        taken = [node.name for node in own.listed("input")]
        if taken and options.get("allowSchemaDrift") is False and not own.calls("mapColumn"):
            kept = (name for name in taken if stream.is_open or stream.find(name))
            stream = stream.projected((item, "") for item in copies(kept))
        listed = options.get("keys")
        keys = (
            tuple(key for key in listed if isinstance(key, str) and is_known(key)) if isinstance(listed, list) else ()
        )
        if options.get("store") == "cache":
            self.caches[own.name] = stream, keys
        elif keys := tuple(key for key in keys if stream.is_open or stream.find(key)):
            stream = replace(stream, rows=stream.rows.filter(*(Condition(item.expr, "key") for item in copies(keys))))
        self.host.write(own.name, options, stream, scope.at)


def _in_order(transformations: Sequence[Transformation]) -> Sequence[Transformation]:
    """Each after the streams and caches that it uses."""
    positions = {own.name: position for position, own in enumerate(transformations)}
    order: TopologicalSorter[int] = TopologicalSorter()
    for position, own in enumerate(transformations):
        cached = (node.name for argument in own.arguments for node in argument.walk() if node.kind == "cached")
        used = (name.partition("@")[0] for name in (*own.inputs, *cached))
        order.add(position, *(positions[name] for name in used if name in positions))
    with suppress(CycleError):
        return [transformations[position] for position in order.static_order()]
    return transformations
