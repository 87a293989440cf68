"""SciPy, as far as it changes columns on their way to a model. Its sparse matrices are arrays to us."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.values import Cell, elementwise, holds_terms, term_of
from lineage_widget.libraries.core.learning import adjoined, matrix_of
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.core.terms import function_of
from lineage_widget.libraries.numpy import Array

_ELEMENTWISE = words("zscore rankdata winsorize boxcox yeojohnson boxcox1p inv_boxcox inv_boxcox1p expit logit")


class SciPy(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        if name in ("KDTree", "cKDTree") and session.texts.ops_behind(call.first):  # Its answers come from its points.
            return Cell(session, function_of(name, [term_of(session, call.first)]))
        if not holds_terms(call.values()):
            return NOT_MODELLED
        if name in _ELEMENTWISE:
            result = elementwise(session, call.values(), lambda parts: function_of(name, parts).typed("number"))
            finds_power = name in ("boxcox", "yeojohnson") and ".stats." in path and call.get(1, "lmbda") is None
            return (result, Unknown("lmbda")) if finds_power else result
        if not path.startswith("scipy.sparse."):
            return NOT_MODELLED
        if name in ("hstack", "vstack"):
            parts = [matrix_of(session, part) for part in session.operations.iterate(call.first)]
            return Array.of(adjoined(parts, unites=name == "vstack"))
        return Array.of(matrix_of(session, call.first)) if name.endswith(("_matrix", "_array")) else NOT_MODELLED
