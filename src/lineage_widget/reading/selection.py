"""Which files of a folder or zip are its input: not those in hidden folders, nor those that git ignores."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from lineage_widget.inputs.config import FILE_NAMES
from lineage_widget.inputs.file import Unreadable, decode
from lineage_widget.inputs.patterns import GITIGNORE, IgnoreRule, ignoring_rule, parse_rules
from lineage_widget.inputs.stores import Store, folder_of, folders_of
from lineage_widget.readers import registry


class Selected(NamedTuple):
    #: The files to read, sorted.
    paths: list[str]
    #: Each file that git ignores. Data files are among the `paths` too, for their headers.
    ignored: dict[str, IgnoreRule]


class _Folder(NamedTuple):
    #: The rules that decide for the folder's entries.
    rules: tuple[IgnoreRule, ...] = ()
    repository: str | None = None
    #: The rule that ignores it, or a folder above it.
    ignored_by: IgnoreRule | None = None
    is_hidden: bool = False
    #: It is in an ignored copy of a project, whose data files are as stale as its code.
    is_copy: bool = False


class SelectedFiles:
    """A store as readers see it: `paths` and `ignored` follow the selection, and any other file can be asked for."""

    def __init__(self, store: Store) -> None:
        self.store, self.selection, self.dependencies = store, Selection(store), store.dependencies
        self.exists, self.read, self.under = store.exists, store.read, store.under
        self.read_end = store.read_end
        #: For each file that a reader has read, the digests of what it was given.
        self.digests: dict[str, set[str]] = {}
        self.above, self.holder, self.within = store.above, store.holder, store.within

    @cached_property
    def selected(self) -> Selected:
        """Lazy, so that loading one named file does not list its whole folder."""
        return self.selection.select(self.store.all_paths(self.selection))

    @cached_property
    def paths(self) -> Sequence[str]:
        return self.selected.paths

    @cached_property
    def ignored(self) -> Sequence[str]:
        return list(self.selected.ignored)


class Selection:
    """Applies the hidden-folder and ignore rules. The user named the input's top, so no outer rule ignores it all."""

    def __init__(self, files: Store, is_named: Callable[[str], bool] = lambda name: False) -> None:
        """`is_named` tells the folders that a glob spells out, by their own name."""
        self._files, self._is_named = files, is_named
        #: The hidden folders that were passed over.
        self.hidden: set[str] = set()
        self.unreadable: dict[str, Unreadable] = {}
        self._tracked = cache(files.tracked)
        #: The folders that tools generate for the project in a folder, if there is one.
        self.generated = cache(lambda folder: tuple(registry.generated_folders(files, folder)))
        above = [folder for folder in files.above("") if folder.startswith("../")]
        repository = None if files.is_repository("") else next(filter(files.is_repository, above), None)
        self._above = above[: above.index(repository) + 1] if repository else []
        #: The way from the repository's top to the input's.
        self._input_prefix = files.within("", repository) if repository else ""
        self._folders: dict[str, _Folder] = {}
        self._folders[files.top] = self._enter(files.top, _Folder(self._outer_rules(), repository))

    def enters(self, folder: str) -> bool:
        """Whether anything under the folder may be wanted."""
        if not self._folder(folder).is_hidden:
            return True
        self.hidden.add(_hidden_part(folder, self._files.top))
        return any(generated.startswith(self._input_prefix + folder) for generated in self._generated_around(folder))

    def ignores(self, folder: str) -> bool:
        """Whether git ignores a folder that was entered."""
        return self._folders.get(folder, _Folder()).ignored_by is not None

    def select(self, paths: Iterable[str]) -> Selected:
        found = Selected([], {})
        for path in paths:
            prefix = folder_of(path)
            folder, name = self._folder(prefix), path[len(prefix) :]
            if folder.is_hidden:
                self.hidden.add(_hidden_part(prefix, self._files.top))
                continue
            rule = folder.ignored_by
            # Beside wanted files, a config and the files that only describe them, such as `.platform`, stay.
            if not rule and folder.rules and _may_be_ignored(name):
                rule = ignoring_rule(folder.rules, self._input_prefix + path)
            if rule and not self._is_tracked(path, folder):
                found.ignored[path] = rule
                if folder.is_copy or not registry.is_data(name):
                    continue
            found.paths.append(path)
        return found

    def may_be_tracked(self, path: str, rule: IgnoreRule) -> bool:
        """Whether a pattern such as `*.sql` picked the file out, and no index says if it is committed all the same."""
        folder = self._folder(folder_of(path))
        is_unknown = folder.repository is None or self._tracked(folder.repository) is None
        return is_unknown and not folder.ignored_by and not rule.covers(self._input_prefix + folder_of(path))

    def _is_tracked(self, path: str, folder: _Folder) -> bool:
        if folder.repository is None:
            return False
        return self._files.within(path, folder.repository).lower() in (self._tracked(folder.repository) or ())

    def _folder(self, prefix: str) -> _Folder:
        if prefix not in self._folders:
            for outer, inner in pairwise(reversed(folders_of(prefix, self._files.top))):
                if inner not in self._folders:
                    self._folders[inner] = self._classify(inner, self._folders[outer])
        return self._folders[prefix]

    def _classify(self, prefix: str, outer: _Folder) -> _Folder:
        name = prefix[:-1].rpartition("/")[2]
        is_named = self._is_named(name)
        is_hidden = outer.is_hidden or (registry.is_hidden_folder(name) and not is_named)
        rule = outer.ignored_by or ignoring_rule(outer.rules, self._input_prefix + prefix)
        if (is_hidden or rule) and self._input_prefix + prefix in self._generated_around(prefix):
            return _Folder()
        if is_hidden:
            return _Folder(is_hidden=True)
        if is_named:
            rules = () if rule else _without_covering(outer.rules, self._input_prefix + prefix)
            return self._enter(prefix, _Folder(rules, outer.repository))
        if rule:
            is_copy = outer.is_copy or registry.is_project(self._files, prefix)
            return _Folder((), outer.repository, rule, is_copy=is_copy)
        return self._enter(prefix, outer)

    def _enter(self, prefix: str, outer: _Folder) -> _Folder:
        """A folder that is read: its own rules follow the outer ones, unless it is a repository of its own."""
        if self._files.is_repository(prefix):
            outer = _Folder((), prefix)
        rules = (*outer.rules, *self._rules_in(prefix))
        if rules and (self._input_prefix + prefix).startswith(tuple(self._generated_around(prefix))):
            rules = ()
        return outer._replace(rules=rules)

    def _generated_around(self, prefix: str) -> list[str]:
        """What tools generate for the projects around a folder (dbt's `target/`), from the repository's top."""
        known = ((above, self._folders.get(above)) for above in folders_of(prefix) if above != prefix)
        read = [above for above, folder in known if folder and not (folder.is_hidden or folder.ignored_by)]
        return [self._from_top(above) + name for above in (*read, *self._above) for name in self.generated(above)]

    def _from_top(self, folder: str) -> str:
        if folder.startswith("../"):
            return self._input_prefix.removesuffix(self._files.within("", folder))
        return self._input_prefix + folder

    def _outer_rules(self) -> tuple[IgnoreRule, ...]:
        """The rules of the folders above the input. Where they ignore the input's own folder, none counts."""
        rules: list[IgnoreRule] = []
        for folder, inner in pairwise([*reversed(self._above), ""]):
            rules += self._rules_in(folder)
            if ignoring_rule(rules, self._from_top(inner)):
                return ()
        return _without_covering(rules, self._input_prefix)

    def _rules_in(self, prefix: str) -> Sequence[IgnoreRule]:
        file = prefix + GITIGNORE
        if self._files.is_export or not self._files.exists(file):
            return []
        try:
            return parse_rules(decode(self._files.read(file)), file, self._from_top(prefix))
        except Unreadable as error:
            self.unreadable[file] = error
            return []


def _may_be_ignored(name: str) -> bool:
    return name.lower() not in FILE_NAMES and not registry.is_description(name) and registry.may_open(name)


def _without_covering(rules: Iterable[IgnoreRule], folder: str) -> tuple[IgnoreRule, ...]:
    return tuple(rule for rule in rules if not rule.covers(folder))


def _hidden_part(folder: str, top: str) -> str:
    """The path up to its first hidden folder."""
    start = f"/{folder}".index("/.", len(top))
    return folder[: folder.index("/", start) + 1]
