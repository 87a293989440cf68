"""Keras, as far as a network is fitted to arrays."""

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Model, Unknown, Value
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.estimators import Batches, Estimator, load_models, save_models
from lineage_widget.libraries.sklearn.transformers import FUNCTIONS, Transformer


class Network(Estimator):
    def method(self, name: str, call: Call) -> Value:
        """A fit gives its history, and not the network."""
        result = super().method("predict_outputs" if name == "predict" else name, call)
        if not name.startswith("fit"):
            return result
        for checkpoint in (own for own in leaves(call.kwargs.get("callbacks")) if isinstance(own, Checkpoint)):
            save_models(self.session, self, checkpoint.path)
        return self.result("history", Call())


class Checkpoint(Model):
    path: str


class Tokenizer(Transformer):
    def method(self, name: str, call: Call) -> Value:
        return self.apply(call.first) if name.startswith("texts_to_") else Unknown(name)

    def attribute(self, name: str) -> Value:
        return Unknown(name)


class Keras(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session, first = self.session, call.first
        if name in ("Sequential", "Model"):
            return Network(session, name)
        if name == "ModelCheckpoint":
            return Checkpoint(session.texts.of(call.get(0, "filepath")))
        if name == "Tokenizer":
            return Tokenizer(session, name)
        if name == "load_model":
            return Network(session, "model", state={"fit": [*load_models(session, first)]})
        if name == "save_model" and isinstance(first, Estimator):
            save_models(session, first, session.texts.of(call.get(1, "filepath")))
            return None
        if name in ("flow", "TimeseriesGenerator", "timeseries_dataset_from_array"):
            return Batches(session, first, call.get(1, "y", "targets"))
        if name == "fit" and path.endswith("ImageDataGenerator().fit"):  # It only measures the pictures.
            return None
        if name in FUNCTIONS or name == "pad_sequences":
            return Transformer(session, name, how="across" if name == "normalize" else "own").apply(first)
        return NOT_MODELLED
