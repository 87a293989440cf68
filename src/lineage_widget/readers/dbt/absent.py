"""The warnings for resources that dbt would not build: switched off, disabled outright, or in no loaded project."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from lineage_widget.model.gaps import Setting, whole_nodes
from lineage_widget.model.groups import group_by_key
from lineage_widget.model.names import is_table
from lineage_widget.model.records import Diagnostic
from lineage_widget.plan.doubts import listing
from lineage_widget.plan.unit import warning_at
from lineage_widget.readers.dbt.claims import Claim


def switch_warnings(claims: Iterable[Claim]) -> Iterator[tuple[Claim, Diagnostic]]:
    """One for each variable, with the claim in whose file it stands."""
    for name, own in group_by_key((name, claim) for claim in claims for name in claim.note.switches).items():
        ids, first = [claim.id for claim in own], own[0]
        message = (
            f"'{name}' is not set, which switches off {_counted(own)}. "
            "Each is read as if it were on, and has the status `disabled`."
        )
        setting, extent = Setting("params", name, first.note.switches[name]), whole_nodes(ids, ids)
        yield first, warning_at(first.declaration.at, "switched-off", message, name, setting=setting, extent=extent)


def left_out_warning(claims: Sequence[Claim]) -> Diagnostic:
    names = listing(sorted(claim.id for claim in claims))
    message = f"The project or `params` disables {_counted(claims)}, left out of the graph: {names}."
    return warning_at(claims[0].declaration.at, "disabled-models", message)


def missing_warning(user: Claim, table: str, disabled: Mapping[str, Claim], parents: Iterable[str]) -> Diagnostic:
    """For a `ref` to a model that is not in the graph. `parents` are the tables that a disabled one would read."""
    at, extent = user.declaration.at, whole_nodes([table], parents)
    if table in disabled:
        message = f"'{user.id}' refers to '{table}', which is disabled, so what feeds that is not traced."
        remedy = f"Enable '{table}', in the project or by its variables in `params`."
        return warning_at(at, "missing-model", message, table, remedy=remedy, extent=extent)
    package = user.note.packages.get(table)
    message = (
        f"'{user.id}' refers to the model '{table}', which no loaded project has, so what feeds that is not traced."
    )
    remedy = f"Run `dbt deps`, or load the project {f'{package!r}' if package else 'or folder that has it'} too."
    return warning_at(at, "missing-model", message, table, cause=package or "ref", remedy=remedy, extent=extent)


def _counted(claims: Iterable[Claim]) -> str:
    """Such as `3 models and 1 source`."""
    kinds = group_by_key((_kind(claim), claim) for claim in claims)
    return " and ".join(f"{len(own):,} {kind}{'s' * (len(own) > 1)}" for kind, own in sorted(kinds.items()))


def _kind(claim: Claim) -> str:
    if not is_table(claim.id):
        return "other resource"
    is_source = claim.note.relation or claim.declaration.layer == "source"
    return "source" if is_source else "seed" if claim.format == "dbt-seed" else "model"
