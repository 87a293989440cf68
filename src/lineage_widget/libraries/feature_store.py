"""The clients of Databricks' feature store."""

from lineage_widget.languages.python.contents import known_texts, leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Model, Unknown, Value
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.pyspark.columns import columns_in, compose, interleave
from lineage_widget.libraries.pyspark.dataframe import DataFrame, as_relation
from lineage_widget.libraries.pyspark.relation import Relation
from lineage_widget.plan.expressions import Item, copies
from lineage_widget.plan.selectors import Star


class Feature(Model):
    """A `FeatureLookup` or `FeatureFunction`."""

    kind: str
    given: Call


class TrainingSet(Model):
    rows: Relation

    def method(self, name: str, call: Call) -> Value:
        return DataFrame(self.rows) if name == "load_df" else NOT_MODELLED


class FeatureStore(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        session, table = self.session, call.get(0, "name")
        if name in ("FeatureLookup", "FeatureFunction"):
            return Feature(name, call)
        if not path.endswith(f"Client().{name}"):
            return NOT_MODELLED
        if name == "read_table":
            return DataFrame.of(session, session.catalog.read_table(table))
        if name == "create_training_set":
            return TrainingSet(self._training_rows(call))
        if name not in ("create_table", "write_table"):
            return NOT_MODELLED
        if (rows := call.get(1 if name == "write_table" else 2, "df")) is not None:
            kind = "merge" if name == "write_table" else "save"
            session.steps.write(kind, as_relation(session, rows).op, session.catalog.table(table))
        return Unknown(name)

    def _training_rows(self, call: Call) -> Relation:
        rows = as_relation(self.session, call.get(0, "df"))
        for feature in leaves(call.get(1, "feature_lookups", "feature_spec")):
            if not isinstance(feature, Feature):
                why = "The features of a training set are known only when the code runs"
                rows = rows.extended(why, "create_training_set", feature)
            else:
                rows = (_look_up if feature.kind == "FeatureLookup" else _compute)(rows, feature.given)
        return rows.then(rows.frame.drop(*known_texts(call.get(3, "exclude_columns"))))


def _look_up(rows: Relation, given: Call) -> Relation:
    """The table's primary key is taken to have the names of the look-up's keys."""
    session, keys = rows.session, [given.get(1, "lookup_key"), given.kwargs.get("timestamp_lookup_key")]
    features = session.frame(session.catalog.read_table(given.get(0, "table_name")))
    wanted = given.get(-1, "feature_names", "feature_name")
    if names := known_texts(wanted):
        features = features.select(*copies(names))
    else:
        star = Star().without(*known_texts(list(filter(None, keys))))
        features = features.select(star if wanted is None else star.some())
    if isinstance(renamed := given.kwargs.get("rename_outputs"), dict):
        features = features.rename((session.texts.of(old), session.texts.of(new)) for old, new in renamed.items())
    elif names and isinstance(output := given.kwargs.get("output_name"), str):
        features = features.rename([(names[0], output)])
    keyed = rows.filter(columns_in(session, keys), "key")
    return keyed.then(keyed.frame.join(features, "left"), Relation.of(session, features.op))


def _compute(rows: Relation, given: Call) -> Relation:
    session, function = rows.session, given.get(0, "udf_name")
    inputs = interleave(columns_in(session, given.get(1, "input_bindings")))
    result = compose(session, [f"{session.texts.of(function)}(", *inputs, ")"])
    name = session.texts.of(given.get(2, "output_name") or function)
    return rows.then(rows.frame.with_columns([Item(name, rows.bind(result))]))
