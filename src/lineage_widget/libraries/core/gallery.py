"""All that one run draws, and the nodes that it becomes.

A saved chart is a node, and so is each of a few that have a title. All others share one node.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from lineage_widget.languages.python.contents import path_in
from lineage_widget.languages.python.texts import strip_serial_numbers
from lineage_widget.languages.python.unlisted import UNLISTED
from lineage_widget.languages.python.values import Unknown, Value
from lineage_widget.libraries.core.catalog import Catalog
from lineage_widget.libraries.core.steps import SHOWN_PLOT
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import Name
from lineage_widget.model.partial_text import PLACEHOLDER_PATTERN
from lineage_widget.model.spans import SourceSpan
from lineage_widget.plan.operators import Opaque, Scan, Union
from lineage_widget.plan.reach import Reach
from lineage_widget.plan.unit import Declaration

#: With more titles than this, a notebook explores, and its titles name no nodes.
MOST_TITLED = 5
_LISTED_TITLES = 12


@dataclass(frozen=True, eq=False)
class Layer:
    """The columns that one call draws."""

    op: int
    at: SourceSpan
    #: Whether all its columns have names, so that it can share a step with others.
    is_listed: bool = True


@dataclass(eq=False)
class Caption:
    """The titles of one picture, which code may set before or after it draws."""

    main: str = ""
    panels: dict[object, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.main or (next(iter(self.panels.values())) if len(self.panels) == 1 else "")


class Gallery:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._steps, self._texts = catalog, catalog.steps, catalog.texts
        #: What a library keeps between calls, such as its current figure. The interpreter joins it after a branch.
        self.state: dict[str, Value] = {}
        self._unsaved: dict[Layer, Caption] = {}

    def checkpoint(self) -> Callable[[], None]:
        state, unsaved = {**self.state}, {**self._unsaved}

        def undo() -> None:
            self.state, self._unsaved = state, unsaved

        return undo

    def show(self, layers: Iterable[Layer], caption: Caption) -> None:
        if self._steps.is_own:
            self._unsaved.update(dict.fromkeys(layers, caption))

    def withdraw(self, layers: Iterable[Layer]) -> None:
        for layer in layers:
            self._unsaved.pop(layer, None)

    def title(self, value: Value) -> str:
        """A title as one line. Empty where nothing of it is known."""
        text = " ".join(re.sub(r"</?\w[^<>]*>", " ", _readable(value)).split()) if isinstance(value, str) else ""
        return text if re.search(r"\w", re.sub(r"\{[^{}]*\}", "", text)) else ""

    def save(self, layers: Sequence[Layer], caption: Caption, path: Value) -> None:
        """A picture that only goes to a buffer stays unsaved."""
        if layers and (path_in(path) or (isinstance(path, Unknown) and "IO()" not in path.path)):
            text = UNLISTED.sub("{column}", self._texts.of(path))
            name = _readable(self._catalog.file(text).id.removeprefix("file:"))
            self._write(name, name.rpartition("/")[2], caption.title, layers, "save")
            self.withdraw(layers)

    def finish(self) -> None:
        """Of unsaved plots, only those of stored data count. One that is all gaps is worth no node of its own."""
        plan = self._steps.builder.plan
        reach = Reach(plan)
        kinds = {layer: {type(plan[op]) for op in reach.used([layer.op])} for layer in self._unsaved}
        titled = group_by_key((own.title, layer) for layer, own in self._unsaved.items() if Scan in kinds[layer])
        titles = [title for title, own in titled.items() if title and any(Opaque not in kinds[one] for one in own)]
        for title in titles if len(titled.keys() - {""}) <= MOST_TITLED else ():
            self._write(title, title, "", titled.pop(title), SHOWN_PLOT)
        if titled:
            notebook = self._steps.notebook.id.partition(":")[2]
            titles = [title for title in titled if title]
            more = f" and {len(titles) - _LISTED_TITLES} more" if titles[_LISTED_TITLES:] else ""
            about = "Plots that are shown and not saved" + (f": {'; '.join(titles[:_LISTED_TITLES])}" if titles else "")
            layers = [layer for own in titled.values() for layer in own]
            self._write(
                f"{notebook} plots", f"{notebook.rpartition('/')[2]} plots", f"{about}{more}.", layers, SHOWN_PLOT
            )

    def _write(self, name: str, label: str, about: str, layers: Sequence[Layer], kind: str) -> None:
        """The layers of one statement are one step."""
        builder, target = self._steps.builder, Name(f"chart:{name}")
        at = self._steps.at() if kind == "save" else layers[0].at
        builder.declarations.append(Declaration(target, "chart", label, description=about or None, at=at, local=True))
        steps = group_by_key(((layer.at, layer.is_listed or layer.op), layer.op) for layer in layers)
        for (place, _), ops in steps.items():
            op = builder.add(Union(tuple(ops), by_name=True, case_sensitive=True)) if ops[1:] else ops[0]
            self._steps.write(kind, op, target, at=place)


def _readable(text: str) -> str:
    """Nothing reads a chart by its name, so an unknown part of that is no gap: `plots/{region}.png`."""
    return re.sub(PLACEHOLDER_PATTERN, lambda found: found[0][1:], strip_serial_numbers(UNLISTED.sub("{column}", text)))
