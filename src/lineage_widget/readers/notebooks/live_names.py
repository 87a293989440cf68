"""A variable's live value settles the name of a table or file, where the code leaves that open.

The value is the one of now, so it counts only for a variable that is assigned once. Any other value stays out of the
graph: it may come from the data, or be a secret.
"""

import ast
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from lineage_widget.languages.python.provenance import PLACEHOLDER
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.values import Scope
from lineage_widget.libraries.core.session import Session
from lineage_widget.plan.unit import Unit
from lineage_widget.secrets.names import is_secret_property
from lineage_widget.secrets.text import Scrubber

#: What a name or a path is made of. An address with a user or a query is not among them.
_NAME = re.compile(r"(?:\w+://)?[\w ./\\:=~-]{1,300}")
_ASKS_SECRET = re.compile(r"getpass|secret|keyring|credential", re.IGNORECASE)


class LiveNames:
    def __init__(self, values: Mapping[str, str | int], statements: Sequence[ast.stmt]) -> None:
        nodes = (node for statement in statements for node in ast.walk(statement))
        stores = Counter(node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load))
        self._values = {name: value for name, value in values.items() if stores[name] == 1 and _is_name(name, value)}
        #: For each variable whose value the code does not show, the texts that stand for it.
        self._guesses: dict[str, set[str]] = {}
        self._chosen: set[str] = set()

    def after(self, statement: ast.stmt, session: Session, scope: Scope) -> None:
        """Call once a statement at the top of a cell has run."""
        match statement:
            case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)) if name in self._values:
                value, live = scope.variables.get(name), self._values[name]
            case _:
                return
        if name in self._chosen:
            scope.variables[name] = live
            scope.defaults.discard(name)
        elif value != live and not session.texts.ops_behind(value) and not _asks_secret(statement):
            options = (option for _, option in session.python.state.branches.options(value))
            self._guesses[name] = {strip_serial_numbers(session.texts.of(option)).lower() for option in options}

    def choose(self, unit: Unit) -> bool:
        """Take those that are part of a name in a first reading. False if there are none."""
        ids = "\n".join({name.id.lower() for name in unit.names("read", "written")})

        def is_in_name(text: str) -> bool:
            parts = [found[0] for found in PLACEHOLDER.finditer(text)] or [text.strip("./")]
            return bool(parts[0]) and all(part in ids for part in parts)

        self._chosen = {name for name, texts in self._guesses.items() if any(map(is_in_name, texts))}
        return bool(self._chosen)


def _is_name(variable: str, value: str | int) -> bool:
    text = str(value) if isinstance(value, str) or abs(value) < 10**20 else ""
    return bool(_NAME.fullmatch(text)) and not is_secret_property(variable) and Scrubber().hide(text, "prose") == text


def _asks_secret(statement: ast.stmt) -> bool:
    code = ast.unparse(statement)
    return bool(_ASKS_SECRET.search(code)) or any(map(is_secret_property, re.findall(r"\w+", code)))
