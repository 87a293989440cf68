"""Find the input's factories. One that is there both in Git form and as templates counts once."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from lineage_widget.inputs.file import InputFile, Unreadable, decode
from lineage_widget.inputs.json_documents import Object, parse_object
from lineage_widget.languages.sql.project import in_natural_order
from lineage_widget.model.partial_text import is_partial
from lineage_widget.model.spans import SourceSpan
from lineage_widget.platforms.data_factory.resources import Kind, Resource, home_of, resource_in
from lineage_widget.platforms.data_factory.templates import HOLDS_FACTORY, TEMPLATE_SIGN, resources_in

_SIGN = re.compile(r'"(?:typeProperties|linkedServiceName|activities|globalParameters|jobProperties)"\s*:')
#: The kinds that nothing here looks into. Only their names count, to tell a template's copies of them.
_CODE_FOLDER = re.compile(r"(?i)(?:^|/)(notebook|sqlscript)/([^/]+)\.json$")
_TEMPLATE_FOLDER = re.compile(r"(?i)(?:linkedTemplates|PartialArmTemplates)/$")
_MOVES_DATA = ("pipeline", "dataflow", "notebook", "sqlscript")


@dataclass
class Factory:
    #: Its folder, as a prefix.
    home: str
    #: By kind and lower-cased name, since the service ignores letter case.
    resources: dict[tuple[Kind, str], Resource] = field(default_factory=dict)
    #: Resources of other folders, for the kinds of which this one has none.
    borrowed: dict[tuple[Kind, str], Resource] = field(default_factory=dict)

    def add(self, resource: Resource) -> None:
        self.resources.setdefault((resource.kind, resource.name.lower()), resource)

    def find(self, kind: Kind, reference: Object) -> Resource | None:
        key = kind, reference.text("referenceName").lower()
        return self.resources.get(key) or self.borrowed.get(key)

    def all(self, *kinds: Kind) -> list[Resource]:
        return [resource for resource in self.resources.values() if resource.kind in kinds]


def find_factories(file: InputFile, paths: list[str]) -> list[Factory]:
    saved: dict[str, Factory] = {}
    published: dict[str, Factory] = {}
    # Of several versions of one template, the latest counts.
    for path in sorted(paths, key=in_natural_order, reverse=True):
        for name, resource in _resources_at(file, path):
            home = home_of(path) if name is None else _TEMPLATE_FOLDER.sub("", path[: path.rfind("/") + 1])
            if name is not None:
                published.setdefault(home if is_partial(name) else name.lower(), Factory(home)).add(resource)
                continue
            # Files that were saved by hand may hold one name twice, and neither must be lost.
            factory = saved.setdefault(home, Factory(home))
            if (key := (resource.kind, resource.name.lower())) in factory.resources:
                other = factory.resources.pop(key)
                factory.resources[other.kind, other.key] = other
            factory.add(resource)
    factories = list(saved.values())
    for template in published.values():
        names = {key for key in template.resources if key[0] in _MOVES_DATA}
        source = max(saved.values(), key=lambda factory: len(names & factory.resources.keys()), default=None)
        if source and 2 * len(names & source.resources.keys()) >= max(len(names), 1):
            source.resources = template.resources | source.resources
        else:
            factories.append(template)
    for factory in factories:
        _borrow(factory, factories)
    return sorted(factories, key=lambda factory: factory.home)


def _borrow(factory: Factory, factories: list[Factory]) -> None:
    """Where datasets lie in another folder than their pipelines, the nearest of each name is meant."""
    own = {kind for kind, _ in factory.resources}
    for other in sorted(factories, key=lambda other: posixpath.commonprefix([other.home, factory.home]).count("/")):
        factory.borrowed |= {key: found for key, found in other.resources.items() if key[0] not in own}


def _resources_at(file: InputFile, path: str) -> Iterator[tuple[str | None, Resource]]:
    """Each with the name of its factory, if a template holds it."""
    if code := _CODE_FOLDER.search(path):
        kind: Kind = "notebook" if code[1].lower() == "notebook" else "sqlscript"
        yield None, Resource(kind, code[2], Object(), SourceSpan(1, 0, path))
        return
    with suppress(Unreadable):  # The file's own reader reports it.
        head = decode(file.other_start(path))
        if TEMPLATE_SIGN.search(head):
            if HOLDS_FACTORY.search(text := file.other(path) or ""):
                yield from resources_in(file, path, parse_object(text))
        elif _SIGN.search(head):
            text = file.other(path) or ""
            if resource := resource_in(path, text, parse_object(text)):
                yield None, resource


def job_names(factories: list[Factory]) -> dict[str, str]:
    """By its key, the id of each pipeline and data flow. Namesakes get their folder in front, or else their file."""
    jobs = [resource for factory in factories for resource in factory.all("pipeline", "dataflow")]
    choices = {job.key: (job.name, posixpath.join(posixpath.dirname(job.at.file), job.name), job.key) for job in jobs}
    counts = Counter(name.lower() for names in choices.values() for name in set(names))
    return {key: "job:" + next((n for n in names if counts[n.lower()] == 1), key) for key, names in choices.items()}
