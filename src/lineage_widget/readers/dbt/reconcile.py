"""Make one account of what a project's files, its manifest and its catalog each say, before names are resolved.

Each model is kept once, under its manifest's relation. Its file gives the lineage, unless the file is unchanged and
dbt's compiled code knows something that we could not work out. Code that was compiled with other variables does not.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from lineage_widget.model.names import Name
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.operators import Opaque, Operator, Scan
from lineage_widget.plan.unit import Declaration, Unit, Write
from lineage_widget.readers.dbt.namesakes import Namesakes
from lineage_widget.readers.dbt.notes import Note, has_note, without_note

_MANIFEST, _CATALOG, _YAML = "dbt-manifest", "dbt-catalog", "dbt-yaml"
#: What a metric calls the parts of a semantic model.
_PARTS = ("measure:", "entity:", "dimension:")
_ScansOf = Callable[[Unit], Mapping[int, Scan]]
_Renamed = Callable[[Unit, Mapping[int, Scan], Mapping[int, Write]], Unit]


@dataclass(eq=False)
class _Claim:
    """One noted declaration, and what becomes of it."""

    unit: int
    format: str
    declaration: Declaration
    note: Note
    #: The node's id.
    id: str
    #: `described` keeps the declaration, but not the steps and edges that came with it.
    fate: Literal["kept", "described", "dropped"] = "kept"


def _renamed(unit: Unit, scans: Mapping[int, Operator], writes: Mapping[int, Write]) -> Unit:
    plan = tuple(scans.get(position, op) for position, op in enumerate(unit.plan)) if scans else unit.plan
    return replace(unit, plan=plan, writes=tuple(writes.values()))


def reconciled(units: Sequence[Unit], scans_of: _ScansOf, renamed: _Renamed = _renamed) -> list[Unit]:
    """The same Units in the same order, without their notes. The two functions spare decoding a cached plan."""
    if not any(has_note(one) for unit in units for one in unit.declarations):
        return list(units)
    return _Projects(units, scans_of, renamed).units()


class _Projects:
    def __init__(self, units: Sequence[Unit], scans_of: _ScansOf, renamed: _Renamed) -> None:
        self._renamed = renamed
        self._units = units
        self._scans_of = scans_of
        self.by_unit: dict[int, list[_Claim]] = defaultdict(list)
        for index, unit in enumerate(units):
            for declaration, note in map(without_note, unit.declarations):
                if note:
                    claim = _Claim(index, unit.source.format, declaration, note, declaration.name.id)
                    self.by_unit[index].append(claim)
        claims = [claim for own in self.by_unit.values() for claim in own]
        self.listed = [claim for claim in claims if claim.format == _MANIFEST]
        self.written = [claim for claim in claims if claim.format not in (_MANIFEST, _CATALOG)]
        self.catalogued = [claim for claim in claims if claim.format == _CATALOG]
        self.warnings: dict[int, list[Diagnostic]] = defaultdict(list)
        #: The first manifest that has each package, and what each manifest has under each name.
        self.manifest_of: dict[str, int] = {}
        self.in_manifest: dict[tuple[int, str], _Claim] = {}
        #: What other names mean where no manifest says: a model's latest version, a measure, another project's model.
        self.meanings: dict[str, str] = {}
        #: The nodes that the project's own files make, and those among them that their manifest does not speak for.
        self.made: dict[str, _Claim] = {}
        self.newer: set[str] = set()
        #: The manifests' entries that give their node's lineage.
        self.standing: dict[str, _Claim] = {}
        #: The files that are just as their manifest has them.
        self.confirmed: set[_Claim] = set()
        self.disabled: set[str] = set()
        self.namesakes = Namesakes(())
        self.yaml_files = {unit.source.file for unit in units if unit.source.format == _YAML}

    def units(self) -> list[Unit]:
        self._index_manifests()
        self._identify()
        self._part_namesakes()
        self._choose_files()
        self._choose_manifests()
        self._index_meanings()
        self._describe()
        self._place_catalogs()
        self._drop_outlived_columns()
        self._identify_sources()
        self.disabled = {claim.id for claim in (*self.written, *self.listed) if claim.note.is_disabled}
        self.disabled -= self.made.keys() | self.standing.keys()
        return [self._unit(index) if index in self.by_unit else unit for index, unit in enumerate(self._units)]

    def _index_manifests(self) -> None:
        for claim in self.listed:  # A project's own manifest beats one that has it as a package.
            self.manifest_of.setdefault(claim.note.project, claim.unit)
        for claim in self.listed:
            for package in (claim.note.package, ""):
                self.manifest_of.setdefault(package, claim.unit)
            for name in claim.note.names:
                self.in_manifest.setdefault((claim.unit, name), claim)

    def _listing(self, note: Note, name: str) -> _Claim | None:
        """What the manifest of a file's project has under a name."""
        return self.in_manifest.get((self.manifest_of.get(note.project, -1), name))

    def _identify(self) -> None:
        versions = {(claim.note.package, file): claim.id for claim in self.written for file in claim.note.files}
        for claim in self.written:
            if claim.format == "dbt":
                claim.id = versions.get((claim.note.package, claim.id), claim.id)
            if listed := self._listing(claim.note, claim.id):
                claim.id = listed.id

    def _part_namesakes(self) -> None:
        unlisted = [claim for claim in self.written if not self._listing(claim.note, claim.declaration.name.id)]
        self.namesakes = Namesakes((claim.id, claim.note) for claim in unlisted if claim.declaration.declares)
        for claim in unlisted:
            name, claim.id = claim.id, self.namesakes.meant(claim.id, replace(claim.note, packages={}))
            ids = [node for _, node in self.namesakes.ids.get(name, ())]
            if claim.note.checksum and claim.id in ids[1:] and claim.id != ids[0]:
                message = (
                    f"Another project has a model '{name}' too, so they are '{ids[0]}' and '{claim.id}'. Code outside "
                    "dbt may mean either. To say where each is stored, add their manifests."
                )
                self.warnings[claim.unit].append(
                    Diagnostic("duplicate-model", message, None, claim.declaration.at.line)
                )

    def _choose_files(self) -> None:
        switched_off = {
            (one.note.project, one.id) for one in self.written if one.note.is_disabled and not one.declaration.declares
        }
        steered = {(one.note.project, one.id) for one in self.written if one.note.uses_params}
        makers = [claim for claim in self.written if claim.declaration.declares]
        for claim in sorted(makers, key=lambda one: one.note.package != one.note.project):  # A project beats a package.
            if (claim.note.project, claim.id) in switched_off:
                claim.note = replace(claim.note, is_disabled=True)
            if (claim.note.project, claim.id) in steered:
                claim.note = replace(claim.note, uses_params=True)
            first = claim if claim.note.is_disabled else self.made.setdefault(claim.id, claim)
            if claim.note.is_disabled or (first is not claim and claim.note.package != claim.note.project):
                claim.fate = "dropped"

    def _choose_manifests(self) -> None:
        disabled = {claim.id: claim for claim in self.written if claim.note.is_disabled and claim.note.checksum}
        written = {claim.id for claim in self.written}
        needed = self._needed() if disabled else set()
        for listed in self.listed:
            own = self.made.get(listed.id) or disabled.get(listed.id)
            is_foreign = own is not None and _has_other_variables(listed.note, own.note)
            if own and own.note.is_disabled and listed.id in needed and not own.note.uses_params:
                is_foreign = False
            is_same = own is not None and own.note.checksum == listed.note.checksum and not is_foreign
            if listed.note.is_disabled:
                listed.fate = "dropped"
                if own and is_same and listed.unit == self.manifest_of.get(own.note.project):
                    own.fate = "dropped"
                    self.made.pop(own.id, None)
            elif listed.declaration.at.file in self.yaml_files and listed.id not in written:  # It was taken out since.
                listed.fate = "dropped"
            elif not listed.declaration.declares:
                continue
            elif listed.id in self.standing and self.standing[listed.id].unit != listed.unit:
                listed.fate = "described"
            elif own is None or (is_same and self._knows_more(listed, own)):
                self.standing.setdefault(listed.id, listed)
                if own and own.fate == "kept":
                    own.fate = "described"
            else:
                listed.fate = "described" if own.fate == "kept" else "dropped"
                if is_foreign and listed.unit != self.manifest_of.get(own.note.project, listed.unit):
                    continue  # The project's own manifest decides.
                if is_foreign or (own.note.checksum and not is_same):
                    self.newer.add(own.id)
                elif is_same:  # dbt has said which branches count.
                    self.confirmed.add(own)

    def _needed(self) -> set[str]:
        """What the models of the projects that built the manifests depend on, near or far."""
        parents = {one.id: one.note.tables for one in self.listed}
        waiting = [table for one in self.listed if one.note.package == one.note.project for table in one.note.tables]
        needed = set()
        while waiting:
            if (table := waiting.pop()) not in needed:
                needed.add(table)
                waiting += parents.get(table, ())
        return needed

    def _knows_more(self, listed: _Claim, own: _Claim) -> bool:
        tables = {found.id if (found := self._listing(own.note, name)) else name for name in own.note.tables}
        differs = own.note.is_disabled or not tables >= set(listed.note.tables)
        return differs or (listed.note.is_exact and (not own.note.is_exact or tables != set(listed.note.tables)))

    def _index_meanings(self) -> None:
        for claim in (*self.written, *self.listed):
            for name in () if claim.fate == "dropped" or claim.note.is_disabled else claim.note.names:
                if name not in self.made:
                    self.meanings.setdefault(name, claim.id)

    def _describe(self) -> None:
        """Documentation only adds to a node that something makes, and the project's own is newer than a manifest's."""
        owners = {one.id: one.declaration.owner for one in (*self.listed, *self.written) if one.id.startswith("group:")}
        documented = set()
        for claim in self.written:
            if not claim.declaration.declares:
                maker = self.made.get(claim.id)
                is_other = maker is not None and maker.note.project not in ("", claim.note.project)
                claim.fate = "kept" if (maker or claim.id in self.standing) and not is_other else "dropped"
                if maker and claim.fate == "kept":
                    _configure(maker, claim.declaration)
            if claim.format == _YAML and claim.fate != "dropped":
                documented.add(claim.id)
        makers = (one for one in (*self.written, *self.listed) if one.declaration.declares and one.fate != "dropped")
        models = {claim.id for claim in makers if claim.declaration.layer is None}
        for claim in (*self.written, *self.listed):
            one = claim.declaration
            if claim.id.startswith("group:"):
                claim.fate = "dropped"
            if claim.format == _MANIFEST and claim.id in documented:
                one = replace(one, columns=(), description=None, owner=None, tags=())
            if claim.format == _MANIFEST and claim.id in self.made and self.made[claim.id].fate != "dropped":
                one = replace(one, declares=False, tags=() if claim.id in self.newer else one.tags)
            if one.layer == "source" and claim.id in models:  # A source that points at a model.
                one = replace(one, layer=None, declares=False)
            claim.declaration = replace(one, owner=one.owner or owners.get(f"group:{claim.note.group}"))

    def _place_catalogs(self) -> None:
        by_key = {claim.note.unique_id: claim.id for claim in reversed(self.listed) if claim.fate != "dropped"}
        known = self.made.keys() | self.standing.keys()
        for claim in self.catalogued:
            name = claim.note.names[0]
            if claim.id not in known:
                claim.id = by_key.get(claim.note.unique_id) or (name if name in self.made else claim.id)
            if claim.id in self.newer or (known and claim.id not in known):
                claim.fate = "dropped"
            elif claim.id in known:
                # Beside a project alone, nothing says whether the catalog is as new as the model.
                is_current = claim.note.unique_id in by_key or claim.note.unique_id.startswith("source.")
                claim.declaration = replace(claim.declaration, declares=False, complete=is_current)

    def _drop_outlived_columns(self) -> None:
        """Documentation adds no column to a table whose columns a catalog or a seed lists."""
        claims = [claim for claim in (*self.catalogued, *self.listed, *self.written) if claim.fate != "dropped"]
        whole = {claim.id: claim.declaration.columns for claim in claims if claim.declaration.complete}
        for claim in claims:
            if claim.id in whole and claim.declaration.columns is not whole[claim.id]:
                names = {column.name.lower() for column in whole[claim.id]}
                columns = tuple(column for column in claim.declaration.columns if column.name.lower() in names)
                claim.declaration = replace(claim.declaration, columns=columns)

    def _identify_sources(self) -> None:
        """A source is the table that it points at, where only it does so."""
        sources = [
            claim for claim in self.made.values() if claim.note.relation and claim.id == claim.declaration.name.id
        ]
        counts = Counter(claim.note.relation for claim in sources)
        others = _tables_by_ending(self._units) if sources else {}
        for claim in sources:
            relation = claim.note.relation
            if counts[relation] > 1 or relation in self.made or relation in self.standing:
                continue
            near = sorted(others.get(relation, ()))
            fits = [table for table in near if table.partition(".")[0] in claim.note.databases]
            claim.declaration = replace(claim.declaration, same_as=(fits[0] if len(fits) == 1 else relation,))
            if near and len(fits) != 1 and relation not in near:
                message = (
                    f"The source '{claim.id}' may be {' or '.join(map(repr, fits or near))}, but its database is not "
                    "known, so it stays a node of its own. State its `database`, or give what that needs in params=."
                )
                self.warnings[claim.unit].append(Diagnostic("unlinked-name", message, None, claim.declaration.at.line))

    def _unit(self, index: int) -> Unit:
        unit, claims = self._units[index], self.by_unit[index]
        is_manifest = unit.source.format == _MANIFEST
        own = {claim.declaration.name.id: claim for claim in claims if claim.declaration.declares or is_manifest}

        def meant(name: Name) -> Name:
            if not name.exact or (is_manifest and name.id in own):
                return name
            listed = None if is_manifest else self._listing(claims[0].note, name.id)
            stated = name.id if name.id in self.namesakes.ids else self.meanings.get(name.id, name.id)
            node = listed.id if listed else self.namesakes.meant(stated, claims[0].note)
            return name if node == name.id else Name(node, exact=True)

        gone = {name for name, claim in own.items() if claim.fate != "kept"}
        gone -= {claim.declaration.name.id for claim in claims if claim.fate == "kept" and claim.declaration.declares}
        files = {own[name].declaration.at.file or None for name in gone}

        def is_gone(write: Write, part: Unit) -> bool:
            """A model's hooks go with it."""
            if write.target and write.target.id in gone:
                return True
            if not is_manifest:
                return unit.source.format == "dbt" and len(gone) == len(own) > 0
            is_hook = part is unit and not (write.target and ":" in write.target.id)
            return is_hook and (write.at.file in files or write.at.file in self.yaml_files)

        def settled(part: Unit) -> Unit:
            scans = self._scans_of(part) if part.writes else {}
            writes = {
                position: self._write(write, scans, own.get(write.target.id) if write.target else None, meant)
                for position, write in enumerate(part.writes)
                if not is_gone(write, part)
            }
            changes = dict(self._changes(index, scans, meant)) if writes else {}
            warnings = tuple(one for one in part.warnings if one.file not in files or (writes and not is_manifest))
            return replace(self._changed(part, changes, writes), warnings=warnings)

        parts, whole = tuple(map(settled, unit.parts)), settled(unit)
        return replace(
            whole,
            declarations=(*(one for one in unit.declarations if not has_note(one)), *_declarations(claims)),
            links=tuple(replace(one, source=meant(one.source)) for one in unit.links if one.target.id not in gone),
            warnings=(*whole.warnings, *self.warnings[index]),
            parts=tuple(part for part in parts if part.writes or part.warnings or part.declarations),
        )

    def _changed(self, unit: Unit, changes: Mapping[int, Operator], writes: Mapping[int, Write]) -> Unit:
        if not writes:
            return replace(unit, plan=(), writes=())
        if not changes and tuple(writes.values()) == unit.writes:
            return unit
        scans = {position: op for position, op in changes.items() if isinstance(op, Scan)}
        if len(scans) == len(changes) and all(write.idle == unit.writes[at].idle for at, write in writes.items()):
            return self._renamed(unit, scans, writes)
        return _renamed(unit, changes, writes)  # More than names has changed, so the plan is looked at anew.

    def _write(
        self, write: Write, scans: Mapping[int, Scan], claim: _Claim | None, meant: Callable[[Name], Name]
    ) -> Write:
        if claim is None:  # A hook may write to any `ref`.
            return replace(write, target=meant(write.target)) if write.target else write

        def counts(op: Scan | None) -> bool:
            """A branch that was not taken counts, unless its table is disabled or a manifest has ruled it out."""
            if op is None or op.table.id not in claim.note.untaken:
                return True
            return claim not in self.confirmed and meant(op.table).id not in self.disabled

        idle = tuple(position for position in write.idle if counts(scans.get(position)))
        return replace(write, target=Name(claim.id, exact=True), idle=idle)

    def _changes(
        self, index: int, scans: Mapping[int, Scan], meant: Callable[[Name], Name]
    ) -> Iterator[tuple[int, Operator]]:
        for position, op in scans.items():
            if (name := meant(op.table)) is not op.table:
                yield position, replace(op, table=name)
            elif op.table.id.startswith(_PARTS):
                message = f"A metric uses the {op.table.id.replace(':', ' ')}, which no semantic model has."
                self.warnings[index].append(Diagnostic("undeclared-node", message))
                yield position, Opaque()


def _has_other_variables(listed: Note, own: Note) -> bool:
    """A manifest keeps no variables. They may differ if another project built it, or the user has given some."""
    return own.uses_params or own.project not in ("", listed.project)


def _tables_by_ending(units: Sequence[Unit]) -> dict[str, set[str]]:
    """The tables that code outside dbt makes, by their `schema.table`."""
    tables = defaultdict(set)
    for unit in units:
        if not unit.source.format.startswith("dbt"):
            declared = (one.name for one in unit.declarations if one.declares)
            for name in (*declared, *(write.target for write in unit.writes if write.target)):
                if ":" not in name.id and len(parts := name.id.lower().split(".")) in (2, 3):
                    tables[".".join(parts[-2:])].add(".".join(parts))
    return tables


def _configure(model: _Claim, documented: Declaration) -> None:
    """How a model is stored: its own file beats its YAML, which beats `dbt_project.yml`."""
    if (materialized := documented.properties.get("materialized")) and not model.note.is_configured:
        properties = {**model.declaration.properties, "materialized": materialized}
        model.declaration = replace(model.declaration, kind=documented.kind, properties=properties)


def _declarations(claims: Sequence[_Claim]) -> Iterator[Declaration]:
    for claim in claims:
        if claim.fate != "dropped":
            yield replace(claim.declaration, name=Name(claim.id, exact=True))
