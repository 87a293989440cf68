"""PySpark. `model.py` is the way in; `DataFrame` turns calls into the transformations of a `Relation`."""
