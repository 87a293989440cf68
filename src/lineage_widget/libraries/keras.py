"""Keras, as far as a network is fitted to arrays."""

from lineage_widget.languages.python.values import NOT_MODELLED, Call, Value
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.estimators import Estimator, load_models, loaded, save_models
from lineage_widget.libraries.sklearn.transformers import FUNCTIONS, Transformer


class Network(Estimator):
    def method(self, name: str, call: Call) -> Value:
        """A fit gives its history, and not the network."""
        result = super().method("predict_outputs" if name == "predict" else name, call)
        return self.result("history", Call()) if name.startswith("fit") else result


class Keras(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session, first = self.session, call.first
        if name in ("Sequential", "Model"):
            return Network(session, name)
        if name == "load_model":
            return loaded(session, load_models(session, first))
        if name == "save_model" and isinstance(first, Estimator):
            save_models(session, first, session.texts.of(call.get(1, "filepath")))
            return None
        if name in FUNCTIONS or name == "pad_sequences":
            return Transformer(session, name, how="across" if name == "normalize" else "own").apply(first)
        return NOT_MODELLED
