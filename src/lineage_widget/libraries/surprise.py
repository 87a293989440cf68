"""Surprise's recommenders, which learn a rating from a user and an item."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.learning import matrix_of
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.estimators import Batches, Estimator
from lineage_widget.libraries.numpy import Array, take_positions

_ALGORITHMS = ("SVD", "KNN", "NMF", "SlopeOne", "CoClustering", "BaselineOnly", "NormalPredictor")


class Surprise(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session = self.session
        if name == "load_from_df":
            sheet = matrix_of(session, call.first)
            return Batches(session, *(Array.of(take_positions(sheet, key)) for key in (slice(2), 2)))
        if name == "train_test_split":
            return call.first, call.first
        if name == "cross_validate" and isinstance(algorithm := call.first, Estimator):
            algorithm.fit(Call([call.get(1, "data")]))
            return algorithm.result(name, Call())
        if name.startswith(_ALGORITHMS):
            return Estimator(session, name)
        return Unknown(name) if name == "Reader" else NOT_MODELLED
