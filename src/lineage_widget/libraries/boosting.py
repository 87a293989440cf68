"""XGBoost, LightGBM and CatBoost: their estimators, and their own data sets and training functions."""

import re

from lineage_widget.languages.python.contents import known_texts, path_in
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.estimators import Dataset, Estimator, load_models
from lineage_widget.libraries.numpy import take_positions

_ESTIMATOR = re.compile(r"\w+(?:Classifier|Regressor|Ranker|Model)|CatBoost|Booster")


class Booster(Estimator):
    def taken(self, features: Sheet) -> Sheet:
        if not isinstance(ignored := self.given.kwargs.get("ignored_features"), list) or not ignored:
            return features
        if known_texts(ignored) or features.is_fixed:
            return features.drop(known_texts(ignored) or take_positions(features, ignored).columns)
        return features.doubted(features.all_names(), "Features are left out by their positions", "ignored_features")

    def method(self, name: str, call: Call) -> Value:
        if name in ("grid_search", "randomized_search"):
            self.fit(call.without_first())
            return Unknown(name)
        return super().method(name, call)


class Boosting(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session, library = self.session, path.partition(".")[0]
        if name.endswith("DMatrix") or name in ("Dataset", "Pool"):
            features, label = call.get(0, "data"), call.get(1, "label")
            if file := path_in(features):  # The label is one of its columns.
                features = label = Unknown(name, f"{path}()", (session.read_file(file),))
            return Dataset(session, features, label, call.kwargs.get("weight"))
        if name in ("train", "cv"):
            data = call.get(0 if library == "catboost" else 1, "dtrain", "train_set", "pool")
            booster = Booster(session, library)
            booster.fit(Call([data]))
            return booster if name == "train" else booster.result(name, Call())
        if _ESTIMATOR.fullmatch(name):
            booster = Booster(session, name, call)
            if saved := call.kwargs.get("model_file"):
                booster.hold(load_models(session, saved))
            return booster
        return Unknown(name) if name.startswith(("plot_", "to_graphviz", "create_tree")) else NOT_MODELLED
