"""A domain is no node. It is the `domain` of its members, which also show its owner and description."""

import posixpath

from msgspec.structs import replace

from lineage_widget.plan.unit import Declaration
from lineage_widget.readers.dql.names import text, texts


class Domains:
    def __init__(self) -> None:
        self._by_name: dict[str, Declaration] = {}
        self._by_folder: dict[str, Declaration] = {}
        self._by_term: dict[str, Declaration] = {}

    def add(self, domain: Declaration, location: str) -> None:
        """A domain goes by its `id` if it has one, and holds its primary terms and the files below its `domain.dql`."""
        domain = replace(domain, domain=text(domain.properties.get("id"), domain.label))
        for name in texts([domain.domain, domain.label]):
            self._by_name.setdefault(name.lower(), domain)
        folder, name = posixpath.split(location)
        if name.lower() == "domain.dql":
            self._by_folder.setdefault(folder, domain)
        for term in texts(domain.properties.get("primaryTerms")):
            self._by_term.setdefault(f"term:{term}".lower(), domain)

    def apply_to(self, member: Declaration, location: str) -> Declaration:
        domain = self._by_name.get(member.domain.lower()) if member.domain else self._enclosing(member, location)
        if domain is None:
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
