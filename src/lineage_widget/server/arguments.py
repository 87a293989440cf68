"""An operation's arguments as a remote caller may give them: their schema, and their check."""

from collections.abc import Mapping
from typing import Any, Final

from lineage_widget.api.operations import Operation, Parameter
from lineage_widget.server.problems import invalid

#: Takes the place of a graph's path.
TEXT: Final = Parameter("text", "The newer version, as SQL, dbt models or a saved graph.")


def offered(operation: Operation) -> list[Parameter]:
    """The parameters that a caller may give."""
    return [TEXT if it.type == "graph" else it for it in operation.parameters if it.type != "folder"]


def schema_of(parameters: list[Parameter]) -> dict[str, Any]:
    """The JSON Schema of an operation's arguments."""
    properties = {
        it.name: ({"type": "integer", "minimum": 0} if it.type == "count" else {"type": "string"})
        | {"description": it.help}
        | ({"enum": list(it.choices)} if it.choices else {})
        for it in parameters
    }
    required = [it.name for it in parameters if it.required]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def whole_numbers(given: Mapping[str, Any]) -> dict[str, Any]:
    """To JSON Schema `2.0` is an integer, and some clients send every number so."""
    return {name: int(it) if isinstance(it, float) and it.is_integer() else it for name, it in given.items()}


def faults(parameters: list[Parameter], given: Mapping[str, Any]) -> dict[str, str]:
    errors = {}
    for it in parameters:
        value = given.get(it.name)
        if value is None:
            errors.update({it.name: f"`{it.name}` is missing. {it.help}"} if it.required else {})
        elif it.type == "count" and (type(value) is not int or value < 0):
            errors[it.name] = f"`{it.name}` must be a whole number from 0 up."
        elif it.type != "count" and not isinstance(value, str):
            errors[it.name] = f"`{it.name}` must be a string."
        elif it.choices and value not in it.choices:
            errors[it.name] = f"`{it.name}` must be one of: {', '.join(it.choices)}."
        elif it is not TEXT and len(str(value)) > 1000:
            errors[it.name] = f"`{it.name}` may have 1,000 characters."
    return errors


def checked(operation: Operation, given: Mapping[str, Any]) -> dict[str, Any]:
    parameters = offered(operation)
    names = [it.name for it in parameters]
    errors = faults(parameters, given)
    for name in given.keys() - names:
        is_local = any(it.name == name for it in operation.parameters)
        cause = "names a path on the server, which a request may not do" if is_local else "is no parameter"
        errors[name] = f"`{name}` {cause}. {operation.name} takes: {', '.join(names) or 'nothing'}."
    if errors:
        raise invalid(errors)
    return {name: value for name, value in given.items() if value is not None}
