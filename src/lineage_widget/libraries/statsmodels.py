"""statsmodels and patsy. A model takes its data when it is made, from arrays or by a formula."""

import re

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.formulas import by_formula
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.frames.values import Cell, Columnar, arguments_of, holds_terms, sheet_of, term_of
from lineage_widget.libraries.core.learning import adjoined, learnt, matrix_of
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.core.terms import Term, function_of
from lineage_widget.libraries.estimators import Estimator, load_models, loaded
from lineage_widget.libraries.numpy import Array
from lineage_widget.libraries.pandas.objects import DataFrame, Series

_WITH_FEATURES = re.compile(
    r"OLS|WLS|GLS(?:AR)?|GLM|GLMGam|GEE|RLM|(?:MN|Conditional)?Logit|Probit|\w*Poisson|\w*NegativeBinomialP?|QuantReg"
    r"|MixedLM|OrderedModel|PHReg|BetaModel|RollingOLS|RecursiveLS"
)
#: They learn a series from its own past, and from any `exog`.
_OF_SERIES = re.compile(r"AR(?:I?MA|DL)?|AutoReg|SARIMAX|VAR(?:MAX)?|\w*Exp\w*Smoothing|Holt|ETSModel|Unobserved\w+")
_FORMULA_API = re.compile(r"\.formula\.api\.[a-z_]+$|\.from_formula$")
_JUDGING = re.compile(r"\.(?:stats|graphics|stattools)\.|\.(?:qqplot|adfuller|acf|pacf|ProbPlot)$")
_FORECASTING = ("predict", "forecast", "get_prediction", "get_forecast")


class Regression(Estimator):
    """Both the model and the results of its fit."""

    formula: str = ""

    def apply(self, features: Value) -> Value:
        if not self.formula:
            return features
        return DataFrame.of(by_formula(matrix_of(self.session, features), self.formula)[0])

    def attribute(self, name: str) -> Value:
        if name in ("fittedvalues", "resid", "resid_pearson", "resid_deviance", "resid_response"):
            return self._predict(name, None)
        return super().attribute(name)

    def _predict(self, name: str, features: Value) -> Value:
        if holds_terms(features):
            return Series.of(matrix_of(self.session, self.predict("predict", features)))
        term = learnt(self.session, self.fits(), f"{name}()")
        return Series.of(Sheet.empty(self.session).only("0", term))

    def method(self, name: str, call: Call) -> Value:
        if name.startswith("fit"):
            results = Regression(self.session, self.kind, formula=self.formula, seen=self.seen)
            results.train(*self.seen, [self.given.kwargs.get("weights")])
            for own in results.fits():
                own.titles.append(self.title)
            return results
        if name in _FORECASTING:
            result = self._predict(name, call.kwargs.get("exog", call.get(0)))
            return Cell(self.session, term_of(self.session, result)) if name.startswith("get_") else result
        return super().method(name, call)


class StatsModels(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session, first = self.session, call.first
        if name == "add_constant" and isinstance(first, Columnar):
            sheet = adjoined([first.sheet.only("const", Term("1.0", kind="number")), first.sheet])
            return (Array if isinstance(first, Array) else DataFrame).of(sheet)
        if _FORMULA_API.search(path) or name in ("dmatrices", "dmatrix"):
            return self._by_formula(path.removesuffix(".from_formula").rpartition(".")[2], call)
        label = call.get(0, "endog")
        if _WITH_FEATURES.fullmatch(name):
            return Regression(session, name, call, seen=(call.get(1, "exog"), label))
        if _OF_SERIES.fullmatch(name):
            features = call.kwargs.get("exog")
            return Regression(
                session, name, call, seen=(Array.of(Sheet.empty(session)) if features is None else features, label)
            )
        if name in ("load", "load_pickle") and ".datasets." not in path:
            return loaded(session, load_models(session, first))
        if _JUDGING.search(path):
            term = function_of(name, arguments_of(session, call), "aggregate", "aggregated")
            return Cell(session, term, name) if term.refs else Unknown(name)
        return NOT_MODELLED

    def _by_formula(self, name: str, call: Call) -> Value:
        session = self.session
        data = call.get(2 if name.lower() == "gee" else 1, "data")
        formula = session.texts.of(call.get(0, "formula", "formula_like"))
        features, labels = by_formula(
            matrix_of(session, data) if holds_terms(data) else sheet_of(session, data), formula
        )
        given, label = DataFrame.of(features), DataFrame.of(labels) if labels else None
        if name.startswith("dmatri"):
            return (label, given) if name == "dmatrices" else given
        return Regression(session, name, call, seen=(given, label), formula=formula)
