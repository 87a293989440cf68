"""Prophet, which learns the column `y` from the dates in `ds` and from the regressors that are added to it."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Value
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.learning import matrix_of, predicted
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.estimators import Estimator
from lineage_widget.libraries.pandas.objects import DataFrame
from lineage_widget.model.records import STAR


class Forecaster(Estimator):
    inputs: tuple[str, ...] = ("ds",)

    def method(self, name: str, call: Call) -> Value:
        session = self.session
        if name.startswith("add_"):
            self.inputs += (session.texts.of(call.first),) if name == "add_regressor" else ()
            return self
        if name == "make_future_dataframe":
            return DataFrame.of(Sheet.empty(session).only("ds", matrix_of(session, self.seen[0]).column("ds")))
        if name not in ("fit", "predict"):
            return super().method(name, call)
        sheet = matrix_of(session, self.seen[0] if call.first is None else call.first)
        features = sheet.select(self.inputs)
        if name == "fit":
            return super().method(name, Call([DataFrame.of(features), DataFrame.of(sheet.select(["y"]))]))
        term = predicted(self.fits(), name, features)
        return DataFrame.of(sheet.select(["ds"]).with_columns([("yhat", term), (STAR, term)]))


class Prophet(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        return Forecaster(self.session, name) if name == "Prophet" else NOT_MODELLED
