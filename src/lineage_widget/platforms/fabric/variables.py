"""Variable libraries, and the references to them: `$(/**/Library/Variable)`."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lineage_widget.inputs.file import InputFile
from lineage_widget.model.partial_text import placeholder
from lineage_widget.platforms.fabric.items import STORES, Item, is_guid, object_at

_REFERENCE = re.compile(r"\$\(/\*\*/([^/()]+)/([^/()]+)(?:/(\w+))?\)")


class Variables(NamedTuple):
    """The libraries as one file sees them. Names ignore letter case."""

    file: InputFile
    #: `Workspace.find`.
    find: Callable[..., Item | None]
    #: They override the variables of their names.
    params: Mapping[str, Any] = {}

    def library(self, name: str) -> dict[str, Any]:
        """Each variable's value, by its name in lower case."""
        item = self.find(name, "VariableLibrary")
        if item is None or item.folder is None:
            return {}
        order = object_at(self.file, f"{item.folder}settings.json").get("valueSetsOrder")
        sets = [f"{item.folder}valueSets/{own}.json" for own in (order if isinstance(order, list) else ())]
        entries = object_at(self.file, f"{item.folder}variables.json").parts("variables")
        entries = [*entries, *(own for path in sets for own in object_at(self.file, path).parts("variableOverrides"))]
        values: dict[str, list[Any]] = {}
        for entry in entries:
            values.setdefault(entry.text("name").lower(), []).append(entry.get("value"))
        return {key: max(own, key=self._worth) for key, own in values.items()}

    def _worth(self, value: Any) -> tuple[bool, bool]:
        """No export says which set is active. The default holds unless it is blank, or misses the input's store."""
        key = value.get("itemId") if isinstance(value, dict) else value
        is_store = isinstance(key, str) and is_guid(key) and self.find(key, *STORES) is not None
        return is_store, key not in (None, "")

    def value(self, library: str, variable: str) -> Any:
        """None for one that no input gives."""
        given = {key.lower(): value for key, value in self.params.items()}.get(variable.lower())
        value = self.library(library).get(variable.lower()) if given is None else given
        return None if value == "" else value

    def referred(self, reference: str) -> Any:
        """A third part picks a field of an item's reference: `$(/**/Library/Lake/itemId)`."""
        if not (found := _REFERENCE.search(reference)):
            return None
        value = self.value(found[1], found[2])
        return value.get(found[3]) if found[3] and isinstance(value, dict) else value

    def filled(self, text: str) -> str:
        """With each reference's value, or else a placeholder. A reference to an item gives the item's GUID."""

        def fill(found: re.Match[str]) -> str:
            value = self.referred(found[0])
            value = value.get("itemId") if isinstance(value, dict) else value
            return placeholder(variable_name(found[0])) if value is None else str(value)

        return _REFERENCE.sub(fill, text)


def variable_name(reference: str) -> str:
    return found[2] if (found := _REFERENCE.search(reference)) else "value"
