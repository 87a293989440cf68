"""The data sets that come with scikit-learn and seaborn. Each is a table such as `sklearn.datasets.iris`."""

import re

from lineage_widget.languages.python.contents import is_known
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Instance, Unknown, Value
from lineage_widget.libraries.core.frames.sheet import Sheet
from lineage_widget.libraries.core.session import LibraryModel
from lineage_widget.libraries.numpy import as_array
from lineage_widget.libraries.pandas.objects import DataFrame
from lineage_widget.model.names import Name

_LOADER = re.compile(r"sklearn\.datasets\.(?:load|fetch)_(?!files|svmlight|sample_image)(\w+)")
_TARGET = "target"


class SampleData(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        given = call.get(0, "name", "data_id")
        if name == "load_dataset" and isinstance(given, str) and is_known(given):
            return self._read(f"seaborn.datasets.{given}")
        if not (found := _LOADER.fullmatch(path)):
            return NOT_MODELLED
        is_named = name == "fetch_openml" and is_known(given)
        frame = self._read(f"sklearn.datasets.{given if is_named else found[1]}")
        data, target = frame.run("drop", columns=_TARGET), frame.item(_TARGET)
        names = data.attribute("columns") if isinstance(data, DataFrame) else Unknown()
        if not call.kwargs.get("as_frame", name == "fetch_openml"):
            data, target = as_array(data), as_array(target)
        if call.kwargs.get("return_X_y"):
            return data, target
        return Instance({"data": data, "images": data, _TARGET: target, "frame": frame, "feature_names": names})

    def _read(self, table: str) -> DataFrame:
        return DataFrame.of(Sheet.of(self.session, self.session.steps.read(Name(table.lower(), exact=True))))
