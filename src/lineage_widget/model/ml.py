"""How a node says that it is an ML model, and which of its columns are labels."""

from typing import Final

from lineage_widget.model.records import Column

PREFIX: Final = "ml-model:"
#: The column that every feature and label feeds.
PREDICTION: Final = "prediction"
#: A fitted model's property: its class.
ESTIMATOR: Final = "estimator"
#: A model's property: the path under which a run of an experiment tracker holds it.
ARTIFACT: Final = "artifact"
#: A saved pipeline's property: the columns that it takes of a frame.
INPUTS: Final = "inputs"
#: A column's property, which only a label has: its name. The column's own is longer where a feature has that too.
LABEL: Final = "mlLabel"


def label_column(column: str, label: str) -> Column:
    return Column(column, properties={LABEL: label})
