"""What a project's `config.yaml` or `config.py` says, and the Jinja macros in its `macros` folder."""

import ast
import re
from contextlib import suppress
from typing import Any, NamedTuple

from lineage_widget.inputs.bounded_yaml import InvalidYaml, yaml_document
from lineage_widget.inputs.documents import mapping, text_of
from lineage_widget.inputs.file import InputFile
from lineage_widget.model.partial_text import placeholder
from lineage_widget.platforms.platform import text_at

_CONFIGS = ("config.yaml", "config.yml", "config.py")
_UNSET = "__unset__"
_SIGN = re.compile(r"model_defaults|gateways|sqlmesh")
_ENVIRONMENT = re.compile(r"""\{\{\s*(?:\w+\(\s*['"](\w+)['"]\s*(?:,\s*(?:\w+\s*=\s*)?['"]([^'"]*)['"])?)?.*?\}\}""")


class Config(NamedTuple):
    #: None where the input holds no configuration.
    folder: str | None = None
    dialect: str = ""
    #: The catalog of a name that states none.
    catalog: str = ""
    kind: str = ""
    variables: dict[str, Any] = {}  # noqa: RUF012
    #: The files that define Jinja macros.
    jinja: tuple[str, ...] = ()


def config_of(file: InputFile) -> Config:
    folders = sorted({found[0] for name in _CONFIGS if (found := file.nearest(name))}, key=_depth, reverse=True)
    return next((config for folder in folders if (config := file.shared(_read, folder)).folder is not None), Config())


def _depth(folder: str) -> int:
    return folder.count("/") - 2 * folder.count("../")


def _read(file: InputFile, folder: str) -> Config:
    texts = {name: text for name in _CONFIGS if _SIGN.search(text := text_at(file, folder + name))}
    if not texts:
        return Config()
    settings: dict[str, Any] = {}
    for name, text in texts.items():
        with suppress(InvalidYaml, SyntaxError, ValueError, RecursionError):
            settings |= _python_settings(text) if name.endswith(".py") else _yaml_settings(text)
    gateways = mapping(settings, "gateways")
    chosen = text_of(settings, "default_gateway")
    chosen = chosen if chosen in gateways else next(iter(gateways), "")
    gateway = mapping(gateways.get(chosen))
    variables = {
        **({"gateway": chosen} if chosen else {}),
        **mapping(settings, "variables"),
        **mapping(gateway, "variables"),
    }
    connection = mapping(gateway, "connection")
    catalog = next(filter(None, (text_of(connection, key) for key in ("catalog", "project", "database"))), "")
    catalog = catalog.rpartition("/")[2].partition(".")[0] or str(next(iter(mapping(connection, "catalogs")), ""))
    dialect = text_of(gateway, "model_defaults", "dialect") or text_of(settings, "model_defaults", "dialect")
    jinja = (text_at(file, path) for path in file.under(f"{folder}macros/") if path.endswith((".sql", ".jinja")))
    kind = text_of(settings, "model_defaults", "kind")
    return Config(
        folder,
        dialect,
        "" if _UNSET in catalog else catalog.lower(),
        kind,
        {str(key).lower(): _with_placeholders(own) for key, own in variables.items()},
        tuple(jinja),
    )


def _yaml_settings(text: str) -> dict[str, Any]:
    """`{{ env_var('A', 'b') }}` is its default. Without one it is a mark, since YAML would trip over a placeholder."""
    return mapping(yaml_document(_ENVIRONMENT.sub(lambda own: own[2] or f"{_UNSET}{own[1] or 'value'}{_UNSET}", text)))


def _with_placeholders(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_with_placeholders, value))
    return (
        re.sub(f"{_UNSET}(.*?){_UNSET}", lambda own: placeholder(own[1].lower()), value)
        if isinstance(value, str)
        else value
    )


def _python_settings(text: str) -> dict[str, Any]:
    """The keywords of the first `Config(...)`, as far as literals give them."""
    tree = ast.parse(text)
    assigned = {
        target.id: node.value
        for node in tree.body
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name)
    }

    def value(node: ast.expr | None) -> Any:
        match node:
            case ast.Constant():
                return node.value
            case ast.Name() if node.id in assigned:
                given = assigned.pop(node.id)
                assigned[node.id] = ast.Constant(found := value(given))
                return found
            case ast.List() | ast.Tuple():
                return list(map(value, node.elts))
            case ast.Dict():
                pairs = ((value(key), value(own)) for key, own in zip(node.keys, node.values, strict=True))
                return {key: own for key, own in pairs if isinstance(key, str) and own is not None}
            case ast.Call(func=ast.Attribute(attr="getenv" | "get"), args=[_, default]):
                return value(default)
            case ast.Call(args=[]) if node.keywords:
                return {own.arg: found for own in node.keywords if (found := value(own.value)) is not None}
        return None

    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return mapping(value(next((call for call in calls if ast.unparse(call.func).rpartition(".")[2] == "Config"), None)))
