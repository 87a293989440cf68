"""What one dbt file must tell the others. A note rides on a declaration, and `reconcile` takes it off again."""

from hashlib import blake2b

from msgspec import Struct, convert, to_builtins
from msgspec.structs import replace

from lineage_widget.plan.unit import Declaration

_KEY = "dbt note"


class Note(Struct, frozen=True, omit_defaults=True):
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
    #: The model's own file says how it is stored.
    is_configured: bool = False
    #: The model, or a setting of it, reads a variable that the user has given.
    uses_params: bool = False
    #: Of a model's code.
    checksum: str = ""
    #: In a manifest, the code is compiled. In a model's file, nothing was left to a guess.
    is_exact: bool = False
    #: The tables that it depends on, and those that it names only in branches which were not taken.
    tables: tuple[str, ...] = ()
    untaken: tuple[str, ...] = ()


def noted(declaration: Declaration, note: Note) -> Declaration:
    return replace(declaration, properties={**declaration.properties, _KEY: to_builtins(note)})


def has_note(declaration: Declaration) -> bool:
    return _KEY in declaration.properties


def without_note(declaration: Declaration) -> tuple[Declaration, Note | None]:
    if not has_note(declaration):
        return declaration, None
    properties = dict(declaration.properties)
    note = convert(properties.pop(_KEY), Note)
    return replace(declaration, properties=properties), note


def checksum(code: str) -> str:
    return blake2b(" ".join(code.split()).encode(errors="replace"), digest_size=8).hexdigest()
