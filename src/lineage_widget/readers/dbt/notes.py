"""What one dbt file must tell the others. `reconcile` reads the notes of all files together."""

from hashlib import blake2b

from msgspec import Struct

from lineage_widget.plan.payload import Payload
from lineage_widget.plan.unit import Declaration, UnitBuilder


class Note(Struct, frozen=True, omit_defaults=True):
    """What dbt knows of one resource (a model, seed, source, metric or group) beyond its Declaration."""

    #: The package that holds it, and the project that it is built in.
    package: str = ""
    project: str = ""
    #: That project's folder, which tells two projects of one name apart.
    root: str = ""
    #: The package or project that a `ref` names in front of a model, by the model's name.
    packages: dict[str, str] = {}
    #: Other names that mean it: for a manifest's relation, what `ref` or `source` calls it.
    names: tuple[str, ...] = ()
    #: For a version of a model: the names that its file may have.
    files: tuple[str, ...] = ()
    #: For a source: where the warehouse keeps it.
    relation: str = ""
    #: For a source whose database depends on the target: those that it may be.
    databases: tuple[str, ...] = ()
    unique_id: str = ""
    group: str = ""
    is_disabled: bool = False
    #: For one that is disabled: the unset variables that would switch it on, with their values. It was read with them.
    switches: dict[str, str | bool | None] = {}
    #: Its own file has already weighed what the YAML files say about that.
    is_settled: bool = False
    #: The model's own file says how it is stored.
    is_configured: bool = False
    #: The model, or a setting of it, reads a variable that the user has given.
    uses_params: bool = False
    #: The checksum of the model's source.
    checksum: str = ""
    #: In a manifest, the code is compiled. In a model's file, nothing was left to a guess.
    is_exact: bool = False
    #: The tables that it depends on, and those that it names only in branches which were not taken.
    tables: tuple[str, ...] = ()
    untaken: tuple[str, ...] = ()

    @property
    def is_left_out(self) -> bool:
        return self.is_disabled and not self.switches

    @property
    def is_installed(self) -> bool:
        """Whether it comes from a package, and not from the project itself."""
        return self.package != self.project


class Notes(Payload, frozen=True):
    #: By the position of the declaration that each is about. What a model's own SQL declares has none.
    by_position: dict[int, Note]


def declare(unit: UnitBuilder, declaration: Declaration, note: Note) -> None:
    if not isinstance(unit.payload, Notes):
        unit.payload = Notes({})
    unit.payload.by_position[len(unit.declarations)] = note
    unit.declarations.append(declaration)


def checksum(code: str) -> str:
    return blake2b(" ".join(code.split()).encode(errors="replace"), digest_size=8).hexdigest()
