"""Nodes and pipelines. Those that a project registers are run once its code has ended, each node after its inputs."""

import posixpath
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from msgspec.structs import replace

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Function, Method, Model, Unknown, Value
from lineage_widget.libraries.core.catalog import Deferred
from lineage_widget.libraries.core.session import LibraryModel, Session
from lineage_widget.libraries.core.steps import GAP_CODE
from lineage_widget.libraries.kedro.configuration import Configuration
from lineage_widget.libraries.kedro.datasets import Datasets
from lineage_widget.model.gaps import Extent, Unread
from lineage_widget.model.spans import SourceSpan


class Node(Model):
    function: Value
    #: A name, a list of names, or a mapping from the function's arguments or results to names.
    inputs: Value
    outputs: Value
    at: SourceSpan

    def renamed(self, rename: Callable[[str], str]) -> "Node":
        def change(names: Value) -> Value:
            if isinstance(names, dict):
                return {key: change(name) for key, name in names.items()}
            if isinstance(names, list | tuple):
                return [*map(change, names)]
            return rename(names) if isinstance(names, str) else names

        return replace(self, inputs=change(self.inputs), outputs=change(self.outputs))

    def method(self, name: str, call: Call) -> Value:
        return self if name == "tag" else NOT_MODELLED


def _names(given: Value) -> list[str]:
    """A transcoded dataset is one dataset."""
    return [name.partition("@")[0] for name in leaves(given) if isinstance(name, str)]


class Pipeline(Model):
    kedro: "Kedro"
    nodes: list[Node]

    def attribute(self, name: str) -> Value:
        return [*self.nodes] if name == "nodes" else Method(self, name)

    def binary(self, symbol: str, other: Value, reflected: bool) -> Value:
        return self.kedro.combine([self, other]) if symbol in ("+", "|", "-", "&") else NOT_MODELLED

    def passed_to(self, function: str, call: Call) -> Value:
        return self.kedro.combine(call.values()) if function == "sum" else NOT_MODELLED

    def method(self, name: str, call: Call) -> Value:
        """A part of a pipeline runs the same nodes as the whole, which is mostly registered too."""
        is_part = name.startswith(("only_", "from_", "to_nodes", "to_outputs", "filter", "tag"))
        return self if is_part else Unknown(name)


def _mapping(given: Value, prefix: str = "") -> dict[str, str]:
    """The datasets that keep or change their names in a modular pipeline."""

    def spelled(name: str) -> str:
        return name if name == "parameters" else prefix + name.removeprefix(prefix)

    pairs = given.items() if isinstance(given, dict) else ((name, name) for name in leaves(given))
    return {spelled(old): spelled(new) for old, new in pairs if isinstance(old, str) and isinstance(new, str)}


def _in_order(nodes: Sequence[Node]) -> list[Node]:
    """Nodes in a cycle, which Kedro would refuse, come last."""
    pending, ordered = list(nodes), list[Node]()
    while pending:
        awaited = {name for node in pending for name in _names(node.outputs)}
        ready = [node for node in pending if awaited.isdisjoint(_names(node.inputs))] or pending
        ordered += ready
        pending = [node for node in pending if node not in ready]
    return ordered


class Catalog(Model):
    """The `catalog` of a notebook."""

    datasets: Datasets

    def method(self, name: str, call: Call) -> Value:
        label = self.datasets.session.texts.of(call.first)
        if name == "save":
            self.datasets.save(label, call.get(1, "data"))
        return self.datasets.load(label) if name == "load" else None


class Kedro(LibraryModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        #: The pipelines that are no part of another.
        self._whole: list[Pipeline] = []
        self._is_due = False

    @cached_property
    def _datasets(self) -> Datasets:
        return Datasets(Configuration(self.session, self.session.builder.file))

    def guess_member(self, owner: Unknown, name: str) -> Value:
        is_catalog = owner.label == "catalog" and self._datasets.configuration.root is not None
        return Method(Catalog(self._datasets), name) if is_catalog else NOT_MODELLED

    def call(self, path: str, name: str, call: Call) -> Value:
        if name in ("node", "Node"):
            given = (call.get(at, key) for at, key in enumerate(("func", "inputs", "outputs")))
            return Node(next(given), next(given), next(given), self.session.steps.here())
        if name in ("pipeline", "Pipeline"):
            return self._make(call)
        return self._find_pipelines() if name == "find_pipelines" else Unknown(name)

    def combine(self, given: Value) -> Pipeline:
        parts, nodes = list(leaves(given)), list[Node]()
        for part in parts:
            nodes += part.nodes if isinstance(part, Pipeline) else [part] if isinstance(part, Node) else []
            if isinstance(part, Unknown):
                self._warn(f"A pipeline's part {part.label!r} cannot be followed", part.label)
        self.session.limits.spend(len(nodes) // 10)
        made = Pipeline(self, list(dict.fromkeys(nodes)))
        self._whole = [*(own for own in self._whole if own not in parts), made]
        if self.session.steps.is_own and not self._is_due:
            self._is_due = True
            self.session.catalog.defer(self._schedule)
        return made

    def _make(self, call: Call) -> Pipeline:
        given, made = call.kwargs, self.combine(call.get(0, "nodes", "pipe"))
        names = (
            _mapping(given.get("inputs"))
            | _mapping(given.get("outputs"))
            | _mapping(given.get("parameters"), "params:")
        )
        space = given.get("namespace") if given.get("prefix_datasets_with_namespace") is not False else None
        prefix = "" if space is None else f"{self.session.texts.of(space)}."

        def rename(name: str) -> str:
            base, at, form = name.partition("@")
            if name in names or base in names:
                return names.get(name) or names[base] + at + form
            if name.startswith("params:"):
                return f"params:{prefix}{name.removeprefix('params:')}"
            return name if name == "parameters" else prefix + name

        if names or prefix:
            made.nodes = [node.renamed(rename) for node in made.nodes]
        return made

    def _find_pipelines(self) -> Value:
        """What `create_pipeline` gives in the package's module `pipeline`, and in each package under `pipelines`."""
        session, found = self.session, dict[Value, Value]()
        folder = posixpath.join(posixpath.dirname(session.host.running_file), "")
        modules = {"__default__": "pipeline"}
        for path in session.host.project.paths("**/pipelines/*/__init__.py"):
            if (name := path.split("/")[-2]) and path == f"{folder}pipelines/{name}/__init__.py":
                modules[name] = f"pipelines.{name}"
        for name, dotted in modules.items():
            module = session.python.state.importer(dotted, 1)
            if module and (create := module.attributes.get("create_pipeline")):
                found[name] = session.invoke(create)
        return {"__default__": self.combine([])} | found

    def _schedule(self) -> None:
        session = self.session
        register = session.python.state.stack[0].scope.get("register_pipelines")
        pipelines: Value = session.invoke(register) if isinstance(register, Function) else [*self._whole]
        nodes = {_identity(node): node for node in self.combine(pipelines).nodes}
        if nodes and self._datasets.configuration.root is None:
            message = "No conf/base lies around this Kedro pipeline, so what its datasets stand for is missing."
            names = Unread.of(" ".join(name for node in nodes.values() for name in _names([node.inputs, node.outputs])))
            remedy = "Load the project's folder."
            session.steps.warn(GAP_CODE, message, "Kedro catalog", extent=Extent(), unread=names, remedy=remedy)
        session.limits.spend(len(nodes) ** 2 // 1000)
        for node in _in_order([*nodes.values()]):
            session.catalog.deferred.append(Deferred(partial(self._run, node), node.at, is_own=True, view=""))

    def _run(self, node: Node) -> None:
        session, datasets, inputs, outputs = self.session, self._datasets, node.inputs, node.outputs
        if not all(isinstance(name, str | None) for name in leaves([inputs, outputs])):
            self._warn("A node's datasets are known only when the code runs", "node")

        def load(name: Value) -> Value:
            return datasets.load(name) if isinstance(name, str) else Unknown("dataset", origin="kedro")

        if isinstance(inputs, dict):
            call = Call([], {str(key): load(name) for key, name in inputs.items()})
        else:
            call = Call([load(name) for name in leaves(inputs) if name is not None])
        result = session.python.calls.call(node.function, call)
        places = enumerate(outputs) if isinstance(outputs, list | tuple) else ()
        for key, name in outputs.items() if isinstance(outputs, dict) else places:
            if isinstance(name, str):
                part = partial(session.python.calls.subscript, key=key)
                datasets.save(name, session.python.state.branches.distribute(part, [result]))
        if isinstance(outputs, str):
            datasets.save(outputs, result)

    def _warn(self, why: str, subject: str) -> None:
        self.session.steps.warn(GAP_CODE, f"{why}, so what it reads and writes is missing.", subject)


def _identity(node: Node) -> object:
    """Each call of `create_pipeline` makes its nodes anew."""
    return node.at, *(
        tuple(name for name in leaves(own) if isinstance(name, str)) for own in (node.inputs, node.outputs)
    )
