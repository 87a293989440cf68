"""Feature-engine, whose transformers give frames and change only their `variables`. Their modules tell what they do."""

import re

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Value
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.learning import matrix_of
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.core.terms import function_of
from lineage_widget.libraries.pandas import labels
from lineage_widget.libraries.pandas.labels import names_of
from lineage_widget.libraries.pandas.objects import DataFrame
from lineage_widget.libraries.sklearn.transformers import How, Transformer

_BY_MODULE: dict[str, How] = {
    **dict.fromkeys(words("imputation encoding discretisation outliers transformation scaling"), "own"),
    # What they were called before version 1.
    **dict.fromkeys(words("missing_data_imputers categorical_encoders discretisers outlier_removers"), "own"),
    "variable_transformers": "own",
    "selection": "picked",
}
_BY_CLASS: dict[How, re.Pattern[str]] = {
    "target": re.compile(r"(?:Mean|WoE|PRatio|WoERatio|DecisionTree)(?:Categorical)?(?:Encoder|Discretiser)"),
    "spread": re.compile(r"(?:OneHot|StringSimilarity)(?:Categorical)?Encoder"),
    "rows": re.compile(r"DropMissingData|OutlierTrimmer"),
}


class FrameTransformer(Transformer):
    def _variables(self) -> Value:
        return self.given.kwargs.get("variables")

    def apply(self, features: Value) -> Value:
        sheet = matrix_of(self.session, features)
        if self.kind == "DropFeatures":
            return DataFrame.of(labels.drop(sheet, names_of(sheet, self.given.get(0, "features_to_drop"))))
        if self.how == "rows":
            return DataFrame.of(sheet.decided_by([self._taken(sheet).across()], "predicate"))
        if self.kind == "AddMissingIndicator":
            marks = self._taken(sheet).map(lambda _, term: function_of("isna", [term]).typed("bool"))
            return DataFrame.of(sheet.beside(marks.affixed("", "_na")))
        if self.how == "unknown":  # Most of these add columns and keep the others.
            return DataFrame.of(sheet.beside(self._changed(self._taken(sheet))))
        return super().apply(features)

    def _taken(self, sheet: Sheet) -> Sheet:
        return sheet if self._variables() is None else labels.select(sheet, names_of(sheet, self._variables()))


class FeatureEngine(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        if "()" in path or not name[:1].isupper():
            return NOT_MODELLED
        how = _BY_MODULE.get(path.split(".")[1], "unknown")
        how = next((own for own, pattern in _BY_CLASS.items() if pattern.fullmatch(name)), how)
        if name.startswith("Ordinal") and call.get(0, "encoding_method") != "arbitrary":
            how = "target"
        if name == "SklearnTransformerWrapper" and isinstance(inner := call.get(0, "transformer"), Transformer):
            name, how = inner.kind, inner.how if inner.how in ("own", "spread", "across", "picked") else "unknown"
        given = Call(call.args, call.kwargs | {"cols": call.kwargs.get("variables")})
        has_columns = how != "picked" or given.kwargs["cols"] is not None
        return FrameTransformer(self.session, name, given, how=how, has_columns=has_columns, gives_frames=True)
