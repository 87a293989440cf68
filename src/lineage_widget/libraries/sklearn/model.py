"""Which of scikit-learn's objects and functions each qualified name is. Classes are told by rule from their modules."""

import re
from functools import cached_property

from lineage_widget.languages.python.values import (
    NOT_MODELLED,
    Call,
    Class,
    ClassModel,
    Instance,
    Model,
    Native,
    Unknown,
    Value,
)
from lineage_widget.libraries.core.frames.functions import words
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Cell, Stream, arguments_of, holds_terms
from lineage_widget.libraries.core.learning import matrix_of
from lineage_widget.libraries.core.session import LibraryModel, LibraryObject, Session
from lineage_widget.libraries.core.terms import Term, function_of
from lineage_widget.libraries.estimators import FEATURE_KEYWORDS, LABEL_KEYWORDS, Estimator
from lineage_widget.libraries.numpy import Array, Vector
from lineage_widget.libraries.sklearn import composing
from lineage_widget.libraries.sklearn.composing import Ensemble, OwnTransformer, Pipeline, Selector, as_estimator
from lineage_widget.libraries.sklearn.transformers import FUNCTIONS, Transformer, how_of, resampled

_SPLITTER = re.compile(r"\w*(?:Fold|Split|Leave\w+Out)")
_LEARNER = re.compile(r"\w*(?:Classifier|Regress(?:or|ion)|SearchCV|SV[CR]|NB|Ridge|Lasso|ElasticNet|KMeans)")
_BASES = re.compile(r"BaseEstimator|\w+Mixin")
#: They judge or draw a model or its results.
_JUDGING = words("metrics inspection calibration_curve class_weight plot_tree export_graphviz export_text chi2")
_JUDGING_NAME = re.compile(r"\w+Display|f_(?:classif|regression)|mutual_info_\w+|plot_\w+")
_VALIDATING = words("cross_val_score cross_validate cross_val_predict learning_curve validation_curve")
_UNSUPERVISED = re.compile(r"\.(?:cluster|mixture|covariance)\.|IsolationForest|OneClass|Outlier|NearestNeighbors")
_NO_ESTIMATORS = re.compile(r"\.(?:utils|exceptions|kernels|datasets)\.|Parameter(?:Grid|Sampler)|Tree$")
_UNCHANGING = words("check_array column_or_1d as_float_array")


class Splitter(LibraryObject):
    def method(self, name: str, call: Call) -> Value:
        """Each fold is a pair of positions of rows, and one stands for all."""
        if name != "split":
            return Unknown(name)
        positions = (Vector.of(Sheet.empty(self.session).only("0", Term(part))) for part in ("train", "test"))
        return Stream(tuple(positions), Model())


class _Inherited(ClassModel):
    """What a user's class gets from `BaseEstimator` and the mixins."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def member(self, owner: Instance | Class, name: str) -> Value:
        if not isinstance(owner, Instance):
            return NOT_MODELLED
        if name == "fit_transform":
            own = OwnTransformer(self.session, name, instance=owner)
            return Native(lambda call: own.learn(call.get(0, *FEATURE_KEYWORDS), call.get(1, *LABEL_KEYWORDS)))
        return Native(lambda _: owner) if name in ("set_params", "set_output") else NOT_MODELLED


class ScikitLearn(LibraryModel):
    gives_frames = False

    @cached_property
    def _base(self) -> Class:
        return Class("BaseEstimator", model=_Inherited(self.session))

    def exports(self, module: str, name: str) -> bool | None:
        if module.endswith(".metrics"):
            return bool(re.search(r"_(?:score|error|matrix|report|curve|loss)$", name))
        is_own = bool(how_of(name) or _LEARNER.fullmatch(name) or name.endswith("Pipeline"))
        return is_own or name in (*_VALIDATING, *FUNCTIONS, "train_test_split") or bool(_SPLITTER.fullmatch(name))

    def value(self, path: str) -> Value:
        return self._base if _BASES.fullmatch(path.rpartition(".")[2]) else NOT_MODELLED

    def call(self, path: str, name: str, call: Call) -> Value:
        session, parts = self.session, path.split(".")
        if not _JUDGING.isdisjoint(parts) or any(map(_JUDGING_NAME.fullmatch, parts)):
            return judged(session, name, call) if "pairwise" not in parts else self._mixed(name, call)
        if "()" in path:
            return NOT_MODELLED
        if (found := self._function(name, call)) is not NOT_MODELLED:
            return found
        made = self._composite(name, call) or (self._construct(path, name, call) if name[:1].isupper() else None)
        if isinstance(made, Estimator) and self.gives_frames:
            made.set({"transform": "pandas"})
        return made or NOT_MODELLED

    def _mixed(self, name: str, call: Call) -> Value:
        sheet = matrix_of(self.session, call.first)
        return Array.of(sheet.only("*", function_of(name, arguments_of(self.session, call))))

    def _function(self, name: str, call: Call) -> Value:
        session, first = self.session, call.first
        if name == "train_test_split":
            return resampled([part for part in call.args for _ in range(2)], call.kwargs.get("stratify"))
        if name in ("shuffle", "resample"):
            parts = resampled(call.args, call.kwargs.get("stratify"))
            return parts[0] if len(parts) == 1 else parts
        if name in _VALIDATING:
            return self._validate(name, call)
        if name in FUNCTIONS:
            return Transformer(session, name, how=FUNCTIONS[name]).apply(first)
        if name == "clone":
            return first.clone() if isinstance(first, Estimator) else first
        if name == "set_config":
            self.gives_frames |= call.kwargs.get("transform_output") in ("pandas", "polars")
            return None
        if name == "make_column_selector":
            return Selector(session, call)
        if name == "check_X_y":
            return call.args[:2]
        return first if name in _UNCHANGING else NOT_MODELLED

    def _validate(self, name: str, call: Call) -> Value:
        """It fits copies, which go by the name of the estimator that it is given."""
        given = as_estimator(self.session, call.get(0, "estimator"), is_last=True)
        copy, features = given.clone(), call.get(1, "X")
        copy.title = given.title
        copy.fit(Call([features, call.get(2, "y")]))
        if name == "cross_val_predict":
            return copy.predict(self.session.texts.of(call.kwargs.get("method", "predict")), features)
        return copy.result(name, Call())

    def _composite(self, name: str, call: Call) -> Estimator | None:
        session, given = self.session, call.args if name.startswith("make_") else call.first
        if name in ("Pipeline", "make_pipeline"):
            steps = composing.named_steps(session, call.kwargs.get("steps", given), ends_in_learner=True)
            return Pipeline(session, "Pipeline", parts=steps)
        if name in ("ColumnTransformer", "make_column_transformer"):
            return composing.column_transformer(
                session, "ColumnTransformer", call.kwargs.get("transformers", given), call
            )
        if name in ("FeatureUnion", "make_union"):
            return composing.feature_union(session, "FeatureUnion", call.kwargs.get("transformer_list", given), call)
        return None

    def _construct(self, path: str, name: str, call: Call) -> Model | None:
        session = self.session
        if _SPLITTER.fullmatch(name):
            return Splitter(session)
        if how := None if _LEARNER.fullmatch(name) else how_of(path):
            has_columns = path.startswith("category_encoders")
            gives_frames = has_columns and call.kwargs.get("return_df") is not False
            return Transformer(session, name, call, how=how, has_columns=has_columns, gives_frames=gives_frames)
        if _NO_ESTIMATORS.search(path):
            return None
        if members := composing.members_of(session, call):
            return Ensemble(session, name, call, parts=members)
        return Estimator(session, name, call, is_unsupervised=bool(_UNSUPERVISED.search(path)))


def judged(session: Session, name: str, call: Call) -> Value:
    """A measure of some columns, which holds none of their values."""
    if not holds_terms(call.values()):
        return Unknown(name)
    return Cell(session, function_of(name, arguments_of(session, call), "aggregate", "aggregated"), name)
