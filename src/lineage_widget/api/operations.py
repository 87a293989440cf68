"""A query as the command line, HTTP and MCP see it. All of it is read from the method that declares the query."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, get_args

from lineage_widget.model.records import Direction
from lineage_widget.queries.rows import Card, Rows

Answer = Rows[Any] | Card
#: A `folder` or a `graph` names something on this machine, which a server must not accept from its clients.
ParameterType = Literal["text", "count", "flag", "folder", "graph"]

#: By a parameter's annotation as written, without `| None`.
_TYPES: Mapping[str, ParameterType] = {
    "str": "text",
    "Direction": "text",
    "int": "count",
    "bool": "flag",
    "str | os.PathLike[str]": "folder",
    "QueryMethods": "graph",
}
#: The help for the parameters that many queries share.
_HELP = {
    "x": "A node or node.column: an id, a name or a dotted ending, in any letter case.",
    "depth": "The most hops to follow.",
    "direction": "Which way to go.",
    "folder": "The folder that the fragments were made from.",
}


class Parameter(NamedTuple):
    name: str
    help: str
    type: ParameterType = "text"
    required: bool = True
    default: object = None
    choices: tuple[str, ...] = ()


class Operation(NamedTuple):
    name: str
    help: str
    #: Takes a Lineage, and the parameters by name.
    method: Callable[..., Answer]
    parameters: tuple[Parameter, ...]

    @classmethod
    def of(cls, method: Callable[..., Answer], help: str, parameter_help: Mapping[str, str]) -> "Operation":
        parameters = []
        for name, given in list(inspect.signature(method).parameters.items())[1:]:
            annotation, required = given.annotation.removesuffix(" | None"), given.default is given.empty
            choices = get_args(Direction) if annotation == "Direction" else ()
            own_help, default = {**_HELP, **parameter_help}.get(name), None if required else given.default
            if not own_help or annotation not in _TYPES:
                raise TypeError(f"The query {method.__name__} needs help for {name}, and one of the types {[*_TYPES]}.")
            parameters.append(Parameter(name, own_help, _TYPES[annotation], required, default, choices))
        return cls(method.__name__.replace("_", "-"), help, method, tuple(parameters))
