"""Fitted transforms: which columns each class gives, and which inputs feed them."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, combinations_with_replacement
from math import comb
from typing import Literal

from lineage_widget.languages.python.values import Call, Unknown, Value
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.sheet import Sheet, gap_term
from lineage_widget.libraries.core.frames.values import Columnar, Stream, term_of
from lineage_widget.libraries.core.learning import matrix_of, settled
from lineage_widget.libraries.core.terms import Term, compose, function_of, listed
from lineage_widget.libraries.estimators import FEATURE_KEYWORDS, LABEL_KEYWORDS, Estimator
from lineage_widget.libraries.numpy import Array, Vector
from lineage_widget.libraries.pandas import labels
from lineage_widget.libraries.pandas.columns import of_types
from lineage_widget.libraries.pandas.labels import Labels, names_of
from lineage_widget.libraries.pandas.objects import DataFrame
from lineage_widget.model.records import STAR
from lineage_widget.plan.relations import is_family

#: `own`: each column from itself. `spread`: each becomes a family. `target`: each from itself and the label.
#: `across`: each from all. `mixed`: new columns from all. `picked`: some stay. `rows`: only the rows change.
How = Literal["own", "spread", "target", "across", "mixed", "picked", "rows", "function", "unknown"]
_CLASSES: dict[How, str] = {
    "own": """StandardScaler MinMaxScaler MaxAbsScaler RobustScaler PowerTransformer QuantileTransformer Binarizer
        OrdinalEncoder LabelEncoder SimpleImputer Imputer TfidfTransformer CountEncoder DictVectorizer
        MissingIndicator""",
    "spread": """OneHotEncoder LabelBinarizer MultiLabelBinarizer KBinsDiscretizer SplineTransformer CountVectorizer
        TfidfVectorizer HashingVectorizer BinaryEncoder BaseNEncoder GrayEncoder HelmertEncoder SumEncoder
        PolynomialEncoder BackwardDifferenceEncoder RankHotEncoder""",
    "target": """TargetEncoder LeaveOneOutEncoder CatBoostEncoder WOEEncoder JamesSteinEncoder MEstimateEncoder
        GLMMEncoder QuantileEncoder SummaryEncoder""",
    "across": "Normalizer KNNImputer IterativeImputer",
    "mixed": """PCA TruncatedSVD PolynomialFeatures FeatureHasher HashingEncoder FeatureAgglomeration
        RandomTreesEmbedding BernoulliRBM NeighborhoodComponentsAnalysis KNeighborsTransformer UMAP""",
    "function": "FunctionTransformer",
}
_BY_CLASS = {name: how for how, names in _CLASSES.items() for name in names.split()}
_BY_MODULE: dict[str, How] = {
    **dict.fromkeys(words("decomposition manifold random_projection kernel_approximation"), "mixed"),
    **dict.fromkeys(words("over_sampling under_sampling combine"), "rows"),
    **dict.fromkeys(words("preprocessing impute feature_extraction category_encoders"), "unknown"),
    "feature_selection": "picked",
}
#: The functions that do the same as a class.
FUNCTIONS: dict[str, How] = {
    **dict.fromkeys(words("scale minmax_scale maxabs_scale robust_scale power_transform quantile_transform"), "own"),
    "binarize": "own",
    "label_binarize": "spread",
    "to_categorical": "spread",
    "normalize": "across",
}
#: More components than this are not listed one by one.
_MOST_COMPONENTS = 10
_MOST_PRODUCTS = 30


def how_of(path: str) -> How | None:
    """What the class with this qualified name does, if it is a transformer."""
    *modules, name = path.split(".")
    return _BY_CLASS.get(name) or next((_BY_MODULE[own] for own in modules if own in _BY_MODULE), None)


class Transformer(Estimator):
    how: How = "own"
    #: Whether it changes only the columns in its argument `cols`, as those of category_encoders do.
    has_columns: bool = False
    #: What it last gave while it was fitted.
    output: Sheet | None = None

    @property
    def predicts(self) -> bool:
        return False

    def learn(self, features: Value, label: Value) -> Value:
        self.seen = features, label
        result = self.apply(features)
        self.output = result.sheet if isinstance(result, Columnar) else None
        return result

    def transform(self, features: Value) -> Value:
        return self.apply(features)

    def apply(self, features: Value) -> Value:
        if self.how == "rows":
            return features
        if self.how == "function":
            function, more = self.given.get(0, "func"), self.given.kwargs.get("kw_args")
            call = Call([features], more if isinstance(more, dict) else {})
            return features if function is None else self.session.python.calls.call(function, call)
        session, given = self.session, matrix_of(self.session, features)
        if self.has_columns:
            sheet = self._some(given)
        elif self.how == "own":  # Each of a list of pipelines mostly starts by scaling the same columns.
            sheet = session.traces.remembered((given, self.kind, session.steps.here()), lambda: self._changed(given))
        else:
            sheet = self._changed(given)
        if self.gives_frames:
            return DataFrame.of(sheet)
        is_flat = features.is_flat if isinstance(features, Columnar) else not isinstance(features, Stream)
        stays_flat = is_flat and self.how in ("own", "target") and sheet.is_fixed and len(sheet.columns) == 1
        return (Vector if stays_flat else Array).of(sheet.but(keys=()))

    def _some(self, sheet: Sheet) -> Sheet:
        """Without `cols` it takes the columns of texts, and their types are not known."""
        if (columns := self.given.kwargs.get("cols")) is None:
            if len(sheet.all_names()) == 1 or self.how == "own":
                return self._changed(sheet)
            taken = of_types(sheet, ["object", "category"])
        else:
            taken = labels.select(sheet, names_of(sheet, columns))
        changed = self._changed(taken)
        kept = sheet.drop(name for name in taken.all_names() if name not in changed.columns)
        return kept.beside(changed)

    def _changed(self, sheet: Sheet) -> Sheet:
        session, kind = self.session, self.kind
        if self.how == "picked":
            remedy = "Name the columns that it keeps."
            return sheet.doubted(sheet.all_names(), f"{kind} picks columns by their values", kind, remedy=remedy)
        label = [replace(term_of(session, self.seen[1]), rows=())]
        if self.how == "unknown":
            why = f"The transformer {kind} is not understood"
            return sheet.only(STAR, gap_term(session, why, kind, sheet.across()))
        if self.how == "mixed":
            if kind == "PolynomialFeatures" and (products := self._products(sheet)):
                return products
            is_supervised = kind == "NeighborhoodComponentsAnalysis"
            return self._components(sheet, function_of(kind, [settled(sheet).across(), *label * is_supervised]))
        if self.how == "across":
            whole = sheet.across().called("...")
            return sheet.map(lambda _, term: function_of(kind, [term, whole]).typed("number"))
        more = label if self.how == "target" else []
        result = sheet.map(lambda _, term: function_of(kind, [term, *more]).typed("number"))
        if self.how != "spread" or self.given.kwargs.get("encode") == "ordinal":
            return result
        sure = (name for name in result.columns if name not in result.doubts and name != STAR and not is_family(name))
        return result.rename({name: f"{name}_{STAR}" for name in sure})

    def _products(self, sheet: Sheet) -> Sheet | None:
        """The columns `1`, `a`, `a^2`, `a b` and so on, where they are few."""
        given, names = self.given, list(sheet.columns)
        degree = given.get(0, "degree", default=2)
        if not (sheet.is_fixed and isinstance(degree, int) and 0 <= degree <= _MOST_COMPONENTS):
            return None
        if comb(len(names) + degree, degree) > _MOST_PRODUCTS:
            return None
        choose = combinations if given.kwargs.get("interaction_only") else combinations_with_replacement
        powers = range(given.kwargs.get("include_bias") is False, degree + 1)
        columns = (
            (
                " ".join(name if count == 1 else f"{name}^{count}" for name, count in Counter(own).items()) or "1",
                compose(listed(map(sheet.column, own), " * ") or ["1"]).typed("number"),
            )
            for power in powers
            for own in choose(names, power)
        )
        return sheet.bare().with_columns(columns)

    def _components(self, sheet: Sheet, term: Term) -> Sheet:
        stem, count = self.kind.lower(), self.given.kwargs.get("n_components", 2 if self.kind == "TSNE" else None)
        count = self.given.get(0, default=count) if self.kind != "PolynomialFeatures" else None
        is_listed = isinstance(count, int) and 0 < count <= _MOST_COMPONENTS
        ends = range(count) if isinstance(count, int) and is_listed else [STAR]
        return sheet.bare().with_columns((f"{stem}{end}", term.typed("number")) for end in ends)

    def names_out(self) -> Value:
        if self.output is None or self.kind.endswith("Vectorizer"):
            return Labels.of(self.session, [STAR])
        names: list[Value] = [*self.output.all_names()]
        if self.output.doubts:
            self.session.python.state.branches.mark_uncertain(names)
        return Labels.of(self.session, names)

    def method(self, name: str, call: Call) -> Value:
        if name.startswith("get_feature_names"):
            return self.names_out()
        if name == "inverse_transform" and self.how in ("own", "function") and isinstance(call.first, Columnar):
            restored = call.first.sheet.map(lambda _, term: function_of(name, [term])).but(keys=())
            return (Vector if call.first.is_flat else Array).of(restored)
        if name == "inverse_transform":
            given = matrix_of(self.session, call.first)
            return Array.of(given.only(STAR, function_of(name, [given.across()])))
        if name in ("fit_resample", "fit_sample"):
            return resampled([call.get(0, *FEATURE_KEYWORDS), label := call.get(1, *LABEL_KEYWORDS)], label)
        return self.attribute("support_") if name == "get_support" else super().method(name, call)

    def attribute(self, name: str) -> Value:
        if name == "categories_" and self.how == "spread" and self.output and not self.output.rest:
            return [Labels.of(self.session, [family]) for family in self.output.columns]
        if name != "support_" or not isinstance(features := self.seen[0], Columnar):
            return super().attribute(name)
        return Labels.of(self.session, [Unknown(name) for _ in features.sheet.all_names()], is_mask=True)


def resampled(parts: list[Value], key: Value) -> list[Value]:
    """Copies with some of the rows, which the values of `key` may decide."""

    def copy(part: Value) -> Value:
        if not isinstance(part, Columnar):
            return part
        term = term_of(part.session, key)
        return part.of(part.sheet.decided_by([term]) if term.refs else part.sheet)

    return list(map(copy, parts))
