"""Make one account of what a project's files, its manifest and its catalog each say, before names are resolved.

Each model is kept once, under its manifest's relation. `precedence.py` says whether file or manifest gives its lineage.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby

from msgspec.structs import replace

from lineage_widget.model.gaps import Extent, Site, whole_nodes
from lineage_widget.model.names import Name, is_table
from lineage_widget.model.records import DISABLED, Diagnostic
from lineage_widget.model.traversal import breadth_first
from lineage_widget.plan.combine import Units
from lineage_widget.plan.operators import Opaque, Operator, Scan
from lineage_widget.plan.unit import Unit, Write
from lineage_widget.readers.dbt.absent import left_out_warning, missing_warning, switch_warnings
from lineage_widget.readers.dbt.claims import Claim
from lineage_widget.readers.dbt.namesakes import Namesakes
from lineage_widget.readers.dbt.notes import Note, Notes
from lineage_widget.readers.dbt.precedence import Fact, Fate, Outcome, outcome_for

_MANIFEST, _CATALOG, _YAML = "dbt-manifest", "dbt-catalog", "dbt-yaml"
#: What a metric calls the parts of a semantic model.
_PARTS = ("measure:", "entity:", "dimension:")


def combine(units: Units) -> list[Unit | None]:
    projects = _Projects(units)
    projects.index_manifests()
    projects.assign_ids()
    projects.separate_namesakes()
    projects.choose_files()
    projects.choose_manifests()
    projects.keep_switched_off()
    projects.index_meanings()
    projects.merge_documentation()
    projects.place_catalogs()
    projects.drop_outlived_columns()
    projects.identify_sources(units)
    projects.report_absent(units)
    result: list[Unit | None] = []
    for _, group in groupby(enumerate(units), lambda pair: units.origins[pair[0]].location):
        (index, whole), *parts = group
        file = [whole, *(part for _, part in parts)]
        result += projects.rewrite(index, *file) if index in projects.by_unit else file
    return result


class _Projects:
    def __init__(self, units: Units) -> None:
        #: The claims of each Unit that has notes, by the position of their declarations.
        self.by_unit: dict[int, dict[int, Claim]] = defaultdict(dict)
        for index, unit in enumerate(units):
            for position, note in (unit.payload_of(Notes) or Notes({})).by_position.items():
                node = unit.declarations[position]
                self.by_unit[index][position] = Claim(index, unit.source.format, node, note, node.name.id)
        claims = [claim for own in self.by_unit.values() for claim in own.values()]
        self.listed = [claim for claim in claims if claim.format == _MANIFEST]
        self.written = [claim for claim in claims if claim.format not in (_MANIFEST, _CATALOG)]
        self.catalogued = [claim for claim in claims if claim.format == _CATALOG]
        self.warnings: dict[int, list[Diagnostic]] = defaultdict(list)
        #: The first manifest that has each package, and what each manifest has under each name.
        self.manifest_of: dict[str, int] = {}
        self.in_manifest: dict[tuple[int, str], Claim] = {}
        #: What other names mean where no manifest says: a model's latest version, a measure, another project's model.
        self.meanings: dict[str, str] = {}
        #: The nodes that the project's own files make, and those among them that their manifest does not speak for.
        self.made: dict[str, Claim] = {}
        self.newer: set[str] = set()
        #: The manifests' entries that give their node's lineage.
        self.standing: dict[str, Claim] = {}
        #: The files that are just as their manifest has them.
        self.confirmed: set[Claim] = set()
        self.disabled: set[str] = set()
        self.namesakes = Namesakes(())
        self.yaml_files = {unit.source.file for unit in units if unit.source.format == _YAML}

    def index_manifests(self) -> None:
        for claim in self.listed:  # A project's own manifest beats one that has it as a package.
            self.manifest_of.setdefault(claim.note.project, claim.unit)
        for claim in self.listed:
            for package in (claim.note.package, ""):
                self.manifest_of.setdefault(package, claim.unit)
            for name in claim.note.names:
                self.in_manifest.setdefault((claim.unit, name), claim)

    def _warn(self, claim: Claim, code: str, message: str, subject: str, extent: Extent | None = None) -> None:
        line = claim.declaration.at.line
        self.warnings[claim.unit].append(Diagnostic(code, message, None, line, subject=subject, extent=extent))

    def _manifest_entry(self, note: Note, name: str) -> Claim | None:
        """What the manifest of a file's project has under a name."""
        return self.in_manifest.get((self.manifest_of.get(note.project, -1), name))

    def assign_ids(self) -> None:
        versions = {(claim.note.package, file): claim.id for claim in self.written for file in claim.note.files}
        for claim in self.written:
            if claim.format == "dbt":
                claim.id = versions.get((claim.note.package, claim.id), claim.id)
            if listed := self._manifest_entry(claim.note, claim.id):
                claim.id = listed.id

    def separate_namesakes(self) -> None:
        unlisted = [claim for claim in self.written if not self._manifest_entry(claim.note, claim.declaration.name.id)]
        self.namesakes = Namesakes((claim.id, claim.note) for claim in unlisted if claim.declares)
        for claim in unlisted:
            name, claim.id = claim.id, self.namesakes.meant(claim.id, replace(claim.note, packages={}))
            ids = [node for _, node in self.namesakes.ids.get(name, ())]
            if claim.note.checksum and claim.id in ids[1:] and claim.id != ids[0]:
                message = (
                    f"Another project has a model '{name}' too, so they are '{ids[0]}' and '{claim.id}'. Code outside "
                    "dbt may mean either. To say where each is stored, add their manifests."
                )
                self._warn(claim, "duplicate-model", message, name, whole_nodes((), ids))

    def choose_files(self) -> None:
        documentation = (claim for claim in self.written if not claim.declares)
        off = {(claim.note.project, claim.id): claim.note for claim in documentation if claim.note.is_disabled}
        steered = {(claim.note.project, claim.id) for claim in self.written if claim.note.uses_params}
        makers = (claim for claim in self.written if claim.declares)
        for claim in sorted(makers, key=lambda claim: claim.note.is_installed):  # A project beats a package.
            key = claim.note.project, claim.id
            own = off[key] if key in off and not claim.note.is_settled else claim.note
            claim.note = replace(
                claim.note, is_disabled=own.is_disabled, switches=own.switches, uses_params=key in steered
            )
            if own.is_disabled or (self.made.setdefault(claim.id, claim) is not claim and claim.note.is_installed):
                claim.fate = "dropped"

    def choose_manifests(self) -> None:
        disabled = {claim.id: claim for claim in self.written if claim.note.is_disabled and claim.note.checksum}
        written = {claim.id for claim in self.written}
        # What the models of the projects that built the manifests depend on, near or far.
        parents = {claim.id: claim.note.tables for claim in self.listed}
        built = (claim for claim in self.listed if not (claim.note.is_installed or claim.note.is_disabled))
        direct = (table for claim in built for table in claim.note.tables)
        needed = set(breadth_first(direct, lambda table: parents.get(table, ())))
        for listed in self.listed:
            own = self.made.get(listed.id) or disabled.get(listed.id)
            outcome = self._outcome(listed, own, written, needed)
            beside_file: Fate = "described" if own and own.fate == "kept" else "dropped"
            listed.fate = beside_file if outcome.manifest == "beside_file" else outcome.manifest
            if listed.fate == "kept" and listed.declares:
                self.standing.setdefault(listed.id, listed)
            if own and outcome.file == "dropped":
                own.fate = "dropped"
                self.made.pop(own.id, None)
            elif own and outcome.file == "described" and own.fate == "kept":
                own.fate = "described"
            elif own and outcome.file == "newer":
                self.newer.add(own.id)
            elif own and outcome.file == "confirmed":
                self.confirmed.add(own)
        self.disabled = {claim.id for claim in (*self.written, *self.listed) if claim.note.is_disabled}
        self.disabled -= self.made.keys() | self.standing.keys()

    def keep_switched_off(self) -> None:
        """What only unset variables disable is kept after all, unless something enabled has its id."""
        written = [claim for claim in self.written if claim.declares]
        has_file = {claim.id for claim in written}
        listed = [claim for claim in self.listed if claim.id not in has_file]
        for claim in (*sorted(written, key=lambda claim: claim.note.is_installed), *listed):
            if claim.note.switches and claim.id not in self.made and claim.id not in self.standing:
                (self.standing if claim.format == _MANIFEST else self.made)[claim.id] = claim
                properties = {**claim.declaration.properties, "status": DISABLED}
                claim.fate, claim.declaration = "kept", replace(claim.declaration, properties=properties)

    def report_absent(self, units: Units) -> None:
        present = self.standing | self.made
        for claim, warning in switch_warnings(claim for claim in present.values() if claim.is_switched_off):
            self.warnings[claim.unit].append(warning)
        makers = (claim for claim in (*self.listed, *self.written) if claim.declares and is_table(claim.id))
        disabled = {claim.id: claim for claim in makers if claim.id in self.disabled and claim.id not in present}
        if left_out := list(disabled.values()):
            self.warnings[left_out[0].unit].append(left_out_warning(left_out))
        outside = cache(lambda: _last_parts(units))
        reported = set()
        users = (claim for claim in present.values() if claim.fate == "kept" and claim.note.project)
        for user in sorted(users, key=lambda claim: claim.is_switched_off):
            for name in user.note.tables:
                table = name if user.format == _MANIFEST else self._meant(name, user.note)
                is_missing = table in disabled or ("." not in name and table not in present and table not in outside())
                if is_missing and is_table(table) and table not in reported:
                    reported.add(table)
                    if user.is_switched_off:  # No enabled model needs it, so their untaken branches make no edge.
                        self.disabled.add(table)
                    own = disabled[table].note if table in disabled else Note()
                    parents = (self._meant(parent, own) for parent in own.tables)
                    self.warnings[user.unit].append(missing_warning(user, table, disabled, parents))

    def _meant(self, name: str, note: Note, *, is_listed: bool = False) -> str:
        """The id that a name has in the file of this note."""
        if listed := None if is_listed else self._manifest_entry(note, name):
            return listed.id
        return self.namesakes.meant(name if name in self.namesakes.ids else self.meanings.get(name, name), note)

    def _outcome(self, listed: Claim, own: Claim | None, written: set[str], needed: set[str]) -> Outcome:
        """`own` is the file that makes the model, and `written` has the id of all that the projects' files name."""
        facts: dict[Fact, object] = {
            "disabled": listed.note.is_disabled,
            "removed": listed.declaration.at.file in self.yaml_files and listed.id not in written,
            "no_node": not listed.declares,
            "listed_before": self.standing.get(listed.id, listed).unit != listed.unit,
            "no_file": own is None,
        }
        if own:
            # A manifest keeps no variables. A model that is off by default, but that it needs, was switched on.
            is_switched_on = own.note.is_disabled and listed.id in needed
            is_foreign = own.note.project not in ("", listed.note.project) and not is_switched_on
            has_other_variables = own.note.uses_params or is_foreign
            is_same_code = own.note.checksum == listed.note.checksum
            facts |= {
                "unchanged": is_same_code and not has_other_variables,
                "edited": own.note.checksum and not is_same_code,
                "other_variables": has_other_variables,
                "knows_more": self._knows_more(listed, own),
                "own_manifest": self.manifest_of.get(own.note.project) == listed.unit,
                "other_manifest": self.manifest_of.get(own.note.project, listed.unit) != listed.unit,
            }
        return outcome_for(facts)

    def _knows_more(self, listed: Claim, own: Claim) -> bool:
        tables = {found.id if (found := self._manifest_entry(own.note, name)) else name for name in own.note.tables}
        differs = own.note.is_disabled or not tables >= set(listed.note.tables)
        return differs or (listed.note.is_exact and (not own.note.is_exact or tables != set(listed.note.tables)))

    def index_meanings(self) -> None:
        for claim in (*self.written, *self.listed):
            for name in () if claim.fate == "dropped" or claim.note.is_left_out else claim.note.names:
                if name not in self.made:
                    self.meanings.setdefault(name, claim.id)

    def merge_documentation(self) -> None:
        """Documentation only adds to a node that something makes, and the project's own is newer than a manifest's."""
        claims = (*self.listed, *self.written)
        owners = {claim.id: claim.declaration.owner for claim in claims if claim.id.startswith("group:")}
        for claim in self.written:
            if not claim.declares:
                maker = self.made.get(claim.id)
                is_other = maker is not None and maker.note.project not in ("", claim.note.project)
                claim.fate = "kept" if (maker or claim.id in self.standing) and not is_other else "dropped"
                if maker and claim.fate == "kept":
                    maker.apply_yaml_config(claim.declaration)
        documented = {claim.id for claim in self.written if claim.format == _YAML and claim.fate != "dropped"}
        makers = (claim for claim in claims if claim.declares and claim.fate != "dropped")
        models = {claim.id for claim in makers if claim.declaration.layer is None}
        for claim in (*self.written, *self.listed):
            node = claim.declaration
            if claim.id.startswith("group:"):
                claim.fate = "dropped"
            if claim.format == _MANIFEST and claim.id in documented:
                node = replace(node, columns=(), description=None, owner=None, tags=())
            if claim.format == _MANIFEST and claim.id in self.made and self.made[claim.id].fate != "dropped":
                node = replace(node, declares=False, tags=() if claim.id in self.newer else node.tags)
            if node.layer == "source" and claim.id in models:  # A source that points at a model.
                node = replace(node, layer=None, declares=False)
            if claim.note.group:
                node = replace(node, properties={**node.properties, "group": claim.note.group})
            claim.declaration = replace(node, owner=node.owner or owners.get(f"group:{claim.note.group}"))

    def place_catalogs(self) -> None:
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

    def drop_outlived_columns(self) -> None:
        """Documentation adds no column to a table whose columns a catalog or a seed lists."""
        claims = [claim for claim in (*self.catalogued, *self.listed, *self.written) if claim.fate != "dropped"]
        whole = {claim.id: claim.declaration.columns for claim in claims if claim.declaration.complete}
        for claim in claims:
            if claim.id in whole and claim.declaration.columns is not whole[claim.id]:
                names = {column.name.lower() for column in whole[claim.id]}
                columns = tuple(column for column in claim.declaration.columns if column.name.lower() in names)
                claim.declaration = replace(claim.declaration, columns=columns)

    def identify_sources(self, units: Units) -> None:
        """A source is the table that it points at, where only it does so."""
        sources = [own for own in self.made.values() if own.note.relation and own.id == own.declaration.name.id]
        counts = Counter(claim.note.relation for claim in sources)
        others = _tables_by_ending(units) if sources else {}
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
                self._warn(claim, "unlinked-name", message, claim.id)

    def rewrite(self, index: int, unit: Unit, *parts: Unit) -> list[Unit | None]:
        """A file's Unit and its parts with final names, and without what came with the claims that are not kept."""
        claims = list(self.by_unit[index].values())
        is_manifest = unit.source.format == _MANIFEST
        own = {claim.declaration.name.id: claim for claim in claims if claim.declares or is_manifest}

        def meant(name: Name) -> Name:
            if not name.exact or (is_manifest and name.id in own):
                return name
            node = self._meant(name.id, claims[0].note, is_listed=is_manifest)
            return name if node == name.id else Name(node, exact=True)

        def rename_sites(sites: tuple[Site, ...]) -> tuple[Site, ...]:
            ids = (own[site.node].id if site.node in own else meant(Name(site.node, exact=True)).id for site in sites)
            return tuple(replace(site, node=node) for site, node in zip(sites, ids, strict=True))

        def rename_extent(warning: Diagnostic) -> Diagnostic:
            if not (extent := warning.extent):
                return warning
            extent = replace(extent, targets=rename_sites(extent.targets), sources=rename_sites(extent.sources))
            return replace(warning, extent=extent)

        gone = {name for name, claim in own.items() if claim.fate != "kept"}
        gone -= {claim.declaration.name.id for claim in claims if claim.fate == "kept" and claim.declares}
        files = {own[name].declaration.at.file or None for name in gone}

        def is_gone(write: Write, part: Unit) -> bool:
            """A model's hooks go with it."""
            if write.target and write.target.id in gone:
                return True
            if not is_manifest:
                return unit.source.format == "dbt" and len(gone) == len(own) > 0
            is_hook = part is unit and (not write.target or is_table(write.target.id))
            return is_hook and (write.at.file in files or write.at.file in self.yaml_files)

        def rename_write(write: Write, scans: Mapping[int, Scan]) -> Write:
            if not write.target or not (claim := own.get(write.target.id)):  # A hook may write to any `ref`.
                return replace(write, target=write.target and meant(write.target))
            # A branch that was not taken counts, unless its table is disabled or a manifest has ruled it out.
            untaken = [op for op in write.idle if op in scans and scans[op].table.id in claim.note.untaken]
            ruled_out = {op for op in untaken if claim in self.confirmed or meant(scans[op].table).id in self.disabled}
            idle = tuple(op for op in write.idle if op not in ruled_out)
            return replace(write, target=Name(claim.id, exact=True), idle=idle)

        def rename_scans(scans: Mapping[int, Scan]) -> Iterator[tuple[int, Operator]]:
            for position, op in scans.items():
                if (name := meant(op.table)) is not op.table:
                    yield position, replace(op, table=name)
                elif name.id.startswith(_PARTS):
                    message = f"A metric uses the {name.id.replace(':', ' ')}, which no semantic model has."
                    yield position, Opaque(gap=Diagnostic("undeclared-node", message, subject=name.id))

        def rewrite(part: Unit) -> Unit:
            scans, numbered = part.outline.scans, enumerate(part.writes)
            writes = {position: rename_write(write, scans) for position, write in numbered if not is_gone(write, part)}
            keeps_all = writes and not is_manifest
            kept = tuple(warning for warning in part.warnings if keeps_all or warning.file not in files)
            part = part.rewrite(dict(rename_scans(scans)), writes) if writes else replace(part, plan=(), writes=())
            return replace(part, warnings=tuple(map(rename_extent, kept)))

        rest, whole = list(map(rewrite, parts)), rewrite(unit)
        nodes = [node for position, node in enumerate(unit.declarations) if position not in self.by_unit[index]]
        nodes += [claim.final_declaration() for claim in claims if claim.fate != "dropped"]
        links = tuple(replace(link, source=meant(link.source)) for link in unit.links if link.target.id not in gone)
        whole = replace(whole.add_warnings(*self.warnings[index]), declarations=tuple(nodes), links=links)
        return [whole, *(part if part.writes or part.warnings or part.declarations else None for part in rest)]


def _last_parts(units: Sequence[Unit]) -> set[str]:
    """Of the names of the tables that code outside dbt makes."""
    others = (unit for unit in units if not unit.source.format.startswith("dbt"))
    return {name.id.lower().rpartition(".")[2] for unit in others for name in unit.names("declared", "written")}


def _tables_by_ending(units: Sequence[Unit]) -> dict[str, set[str]]:
    """The tables that code outside dbt makes, by their `schema.table`."""
    tables = defaultdict(set)
    for unit in units:
        if not unit.source.format.startswith("dbt"):
            for name in unit.names("declared", "written"):
                if is_table(name.id) and len(parts := name.id.lower().split(".")) in (2, 3):
                    tables[".".join(parts[-2:])].add(".".join(parts))
    return tables
