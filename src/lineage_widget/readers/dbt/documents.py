"""Take values out of YAML and JSON that may have any shape."""

from typing import Any


def parsed_yaml(text: str) -> tuple[dict[Any, Any], str | None]:
    """The top mapping, or else why there is none."""
    from lineage_widget.inputs.bounded_yaml import InvalidYaml, yaml_document  # Plain SQL never needs YAML.

    try:
        return mapping(yaml_document(text)), None
    except InvalidYaml as error:
        return {}, f"{error}{f' on line {error.line}' if error.line else ''}"


def mapping(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def listing(value: object) -> list[Any]:
    """A list, where one value may stand for a list of one."""
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def records(value: object) -> list[dict[Any, Any]]:
    """The mappings in a list, or among a mapping's values."""
    return [item for item in (value.values() if isinstance(value, dict) else listing(value)) if isinstance(item, dict)]


def text_of(value: object) -> str:
    return str(value).strip() if isinstance(value, str | int | float) else ""


def texts(value: object) -> list[str]:
    return [text for item in listing(value) if (text := text_of(item)) and text.isprintable()]
