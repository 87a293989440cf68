"""Training loops that are written by hand, in PyTorch or TensorFlow.

Tensors are not followed. Code that hands a table's values to the library and then takes a step of descent has fitted a
model, whose features and label are a guess and so a gap.
"""

import re

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Instance, Unknown, Value
from lineage_widget.libraries.core.frames.sheet import Sheet, gap_term
from lineage_widget.libraries.core.frames.values import Columnar
from lineage_widget.libraries.core.learning import holds_data, matrix_of, training
from lineage_widget.libraries.core.models import Title
from lineage_widget.libraries.core.session import LibraryModel, Session
from lineage_widget.libraries.estimators import Batches
from lineage_widget.model.records import STAR

_DESCENT = re.compile(r"torch\.optim\.\w+\(\)\.step|.*\.(?:backward|apply_gradients|minimize|gradient)")
#: A layer's size may come from a table, but none of its values do.
_LAYERS = re.compile(r"\.(?:layers|nn|optim)\.\w+$")
_MOST_FED = 20


def _is_one_column(sheet: Sheet) -> bool:
    return len(sheet.columns) == 1 and STAR not in sheet.columns and not sheet.rest


class TrainingLoops(LibraryModel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        #: What the library has been handed so far.
        self._fed: list[Value] = []
        #: The library that has taken a step.
        self._library = ""
        #: One model stands for all the loops of a file.
        self._is_made = False

    def call(self, path: str, name: str, call: Call) -> Value:
        if not _LAYERS.search(path):
            self._feed(call.values())
        if _DESCENT.fullmatch(path):
            self._library = self._library or ("PyTorch" if path.startswith("torch") else "TensorFlow")
        if self._library and self._fed and not self._is_made:
            self._make()
        if name == "from_tensor_slices" and self.session.texts.ops_behind(given := call.first):
            return Batches(self.session, *(given[:3] if isinstance(given, tuple) else [given]))
        return NOT_MODELLED

    def _feed(self, given: Value, depth: int = 0) -> None:
        """An object of the user's class, such as a data set, hands over what it holds."""
        for value in leaves(given) if not self._is_made and len(self._fed) < _MOST_FED else ():
            if isinstance(value, Instance) and value.of and not depth:
                self._feed(value.attributes, depth + 1)
            elif isinstance(value, Columnar | Unknown) and value.ops and holds_data(self.session, value):
                self._fed.append(value)

    def _make(self) -> None:
        session, self._is_made = self.session, True
        given = [value for value in self._fed if isinstance(value, Columnar)] or self._fed
        sheets = [matrix_of(session, value) for value in given]
        features = next((sheet for sheet in sheets if not _is_one_column(sheet)), sheets[0])
        others = (sheet for sheet in sheets if sheet.across().sources != features.across().sources)
        label = next(filter(_is_one_column, others), None)
        why = f"A training loop of {self._library} is not followed"
        effect = "the first table that it is given is taken for its features, and the first column for its label"
        gap = gap_term(session, why, self._library, effect=effect, remedy="Check the model's features by hand.")
        made = training(features.map(lambda _, term: term.using(gap)), label)
        session.models.add(self._library, [Title()], [made])
