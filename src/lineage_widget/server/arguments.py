"""An operation's arguments as a remote caller may give them: their schema, and their check."""

from collections.abc import Mapping
from typing import Any, Final

from lineage_widget.api.operations import Operation, Parameter
from lineage_widget.server.problems import invalid

#: Takes the place of a graph's path.
TEXT: Final = Parameter("text", "The newer version, as SQL, dbt models or a saved graph.")


def remote_parameters(operation: Operation) -> list[Parameter]:
    """The parameters that a caller may give."""
    return [
        TEXT if parameter.type == "graph" else parameter
        for parameter in operation.parameters
        if parameter.type != "folder"
    ]


def schema_of(parameters: list[Parameter]) -> dict[str, Any]:
    """The JSON Schema of an operation's arguments."""
    properties = {
        parameter.name: ({"type": "integer", "minimum": 0} if parameter.type == "count" else {"type": "string"})
        | {"description": parameter.help}
        | ({"enum": list(parameter.choices)} if parameter.choices else {})
        for parameter in parameters
    }
    required = [parameter.name for parameter in parameters if parameter.required]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def whole_numbers(given: Mapping[str, Any]) -> dict[str, Any]:
    """To JSON Schema `2.0` is an integer, and some clients send every number so."""
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value for name, value in given.items()
    }


def argument_errors(parameters: list[Parameter], given: Mapping[str, Any]) -> dict[str, str]:
    errors = {}
    for parameter in parameters:
        value = given.get(parameter.name)
        if value is None:
            errors.update(
                {parameter.name: f"`{parameter.name}` is missing. {parameter.help}"} if parameter.required else {}
            )
        elif parameter.type == "count" and (type(value) is not int or value < 0):
            errors[parameter.name] = f"`{parameter.name}` must be a whole number from 0 up."
        elif parameter.type != "count" and not isinstance(value, str):
            errors[parameter.name] = f"`{parameter.name}` must be a string."
        elif parameter.choices and value not in parameter.choices:
            errors[parameter.name] = f"`{parameter.name}` must be one of: {', '.join(parameter.choices)}."
        elif parameter is not TEXT and len(str(value)) > 1000:
            errors[parameter.name] = f"`{parameter.name}` may have 1,000 characters."
    return errors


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
