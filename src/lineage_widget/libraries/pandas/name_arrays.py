"""numpy's functions where they are given names of columns. An array of names behaves as `df.columns` does."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Value
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.pandas.labels import Labels

_AS_METHODS = {"setdiff1d": "difference", "intersect1d": "intersection", "union1d": "union", "isin": "isin"}


class NameArrays(LibraryModel):
    def _labels(self, value: Value) -> Labels | None:
        if isinstance(value, Labels):
            return None if value.is_mask else value
        if isinstance(value, list | tuple) and value and all(isinstance(name, str) for name in value):
            return Labels.of(self.session, [*value], value)
        return None

    def _joined(self, parts: list[Value]) -> Value:
        found = [self._labels([part] if isinstance(part, str) else part) for part in parts]
        if not found or None in found:
            return NOT_MODELLED
        names = [name for own in filter(None, found) for name in own.labels]
        return Labels.of(
            self.session, names, next(filter(self.session.python.state.branches.is_uncertain, found), None)
        )

    def call(self, path: str, name: str, call: Call) -> Value:
        first, second = call.first, call.get(1, "ar2", "values", "obj", "test_elements")
        if name in ("concatenate", "hstack"):
            return self._joined([*first]) if isinstance(first, list | tuple) else NOT_MODELLED
        if name == "append":
            return self._joined([first, second])
        if (names := self._labels(first)) is None:
            return NOT_MODELLED
        if name == "delete":
            return names.method(name, Call([second]))
        if name not in _AS_METHODS:
            return names.method("sort_values" if name in ("sort", "unique") else "copy", Call())
        if (others := self._labels([second] if isinstance(second, str) else second)) is None:
            return NOT_MODELLED
        found = names.method(_AS_METHODS[name], Call([others]))
        return self.session.operations.unary("~", found) if call.kwargs.get("invert") is True else found
