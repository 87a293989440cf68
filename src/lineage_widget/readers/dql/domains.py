"""A domain is no node. It is the `domain` of its members, which also show its owner and description."""

import posixpath
from collections.abc import Iterable

from msgspec.structs import replace

from lineage_widget.plan.unit import Declaration
from lineage_widget.readers.dql.fields import first_text, texts


class Domains:
    def __init__(self, declared: Iterable[tuple[Declaration, str]]) -> None:
        """A domain goes by its `id` if it has one, and holds its primary terms and the files below its `domain.dql`."""
        self._by_name: dict[str, Declaration] = {}
        self._by_folder: dict[str, Declaration] = {}
        self._by_term: dict[str, Declaration] = {}
        for stated, location in declared:
            domain = replace(stated, domain=first_text(stated.properties, "id") or stated.label)
            for name in texts([domain.domain, domain.label]):
                self._by_name.setdefault(name.lower(), domain)
            if posixpath.basename(location).lower() == "domain.dql":
                self._by_folder.setdefault(posixpath.dirname(location), domain)
            for term in texts(domain.properties, "primaryTerms"):
                self._by_term.setdefault(f"term:{term}".lower(), domain)

    def apply_to(self, member: Declaration, location: str) -> Declaration:
        domain = self._by_name.get(member.domain.lower()) if member.domain else self._enclosing(member, location)
        if domain is None or member.kind == "file":
            return member
        facts = {"owner": domain.owner, "description": domain.description, **domain.properties}
        facts |= dict.fromkeys(("id", "primaryTerms"))
        properties = {f"domain{key[0].upper()}{key[1:]}": value for key, value in facts.items() if value}
        return replace(member, domain=domain.domain, properties={**member.properties, **properties})

    def _enclosing(self, member: Declaration, location: str) -> Declaration | None:
        while location := location.rpartition("/")[0]:
            if location in self._by_folder:
                return self._by_folder[location]
        return self._by_term.get(f"{member.kind}:{member.label}".lower())
