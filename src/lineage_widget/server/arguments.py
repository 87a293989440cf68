"""An operation's arguments as a remote caller may give them: their schema, and their check."""

from collections.abc import Mapping
from typing import Any, Final

from lineage_widget.api.operations import Operation, Parameter
from lineage_widget.server.problems import invalid

#: Takes the place of a graph's path.
TEXT: Final = Parameter("text", "The newer version, as SQL, dbt models or a saved graph.")
_SCHEMAS: Final[dict[str, dict[str, Any]]] = {"count": {"type": "integer", "minimum": 0}, "flag": {"type": "boolean"}}


def remote_parameters(operation: Operation) -> list[Parameter]:
    """The parameters that a caller may give."""
    return [TEXT if given.type == "graph" else given for given in operation.parameters if given.type != "folder"]


def schema_of(parameters: list[Parameter]) -> dict[str, Any]:
    """The JSON Schema of an operation's arguments."""
    properties = {
        parameter.name: _SCHEMAS.get(parameter.type, {"type": "string"})
        | {"description": parameter.help}
        | ({"enum": list(parameter.choices)} if parameter.choices else {})
        for parameter in parameters
    }
    required = [parameter.name for parameter in parameters if parameter.required]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def whole_numbers(given: Mapping[str, Any]) -> dict[str, Any]:
    """To JSON Schema `2.0` is an integer, and some clients send every number so."""
    return {name: int(x) if isinstance(x, float) and x.is_integer() else x for name, x in given.items()}


def argument_errors(parameters: list[Parameter], given: Mapping[str, Any]) -> dict[str, str]:
    flaws = {parameter.name: _flaw(parameter, given.get(parameter.name)) for parameter in parameters}
    return {name: f"`{name}` {flaw}" for name, flaw in flaws.items() if flaw}


def _flaw(parameter: Parameter, value: object) -> str | None:
    if value is None:
        return f"is missing. {parameter.help}" if parameter.required else None
    if parameter.type == "count" and (type(value) is not int or value < 0):
        return "must be a whole number from 0 up."
    if parameter.type == "flag":
        return None if isinstance(value, bool) else "must be true or false."
    if parameter.type != "count" and not isinstance(value, str):
        return "must be a string."
    if parameter.choices and value not in parameter.choices:
        return f"must be one of: {', '.join(parameter.choices)}."
    return "may have 1,000 characters." if parameter is not TEXT and len(str(value)) > 1000 else None


def check_arguments(operation: Operation, given: Mapping[str, Any]) -> dict[str, Any]:
    parameters = remote_parameters(operation)
    names = [parameter.name for parameter in parameters]
    errors = argument_errors(parameters, given)
    for name in given.keys() - names:
        is_local = any(parameter.name == name for parameter in operation.parameters)
        cause = "names a path on the server, which a request may not do" if is_local else "is no parameter"
        errors[name] = f"`{name}` {cause}. {operation.name} takes: {', '.join(names) or 'nothing'}."
    if errors:
        raise invalid(errors)
    return {name: value for name, value in given.items() if value is not None}
