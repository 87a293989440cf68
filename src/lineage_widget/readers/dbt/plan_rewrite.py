"""Take the names that rendering made up out of a model's plan, and put in what they stand for.

`dbt_ref.orders` becomes the model `orders`, `jinja_money()` an unknown input, and `dbtcolumns0x` a table's `*`.
"""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from lineage_widget.languages.jinja.to_sql import STAND_IN
from lineage_widget.model.names import Name
from lineage_widget.model.records import STAR
from lineage_widget.plan.expressions import Expr, Item, Ref
from lineage_widget.plan.operators import Alias, Filter, Opaque, Operator, Project, Scan, Union
from lineage_widget.plan.rewrite import map_exprs
from lineage_widget.plan.selectors import Star
from lineage_widget.plan.unit import UnitBuilder
from lineage_widget.readers.dbt.context import REF_SCHEMA
from lineage_widget.readers.dbt.database import OTHER_COLUMNS, Listings

_OURS = re.compile(rf"\b{REF_SCHEMA}\.|{OTHER_COLUMNS.pattern}", re.IGNORECASE)
OUR_SCHEMAS = re.compile(rf"^(?:(?:{REF_SCHEMA}|__target_database__|__target_schema__)\.)+")
#: A variable that dbt declares before an incremental model on BigQuery.
_VARIABLE = "_dbt_max_partition"
#: SQL without any of these needs only its names made final.
_HAS_OUR_NAMES = re.compile(rf"{_OURS.pattern}|jinja_|{_VARIABLE}", re.IGNORECASE)


class PlanRewriter:
    """Make one before the SQL is read, since operators can only refer to earlier ones.

    Each of dbt's tables gets one Scan, so that a manifest can later give it another name.
    """

    def __init__(self, unit: UnitBuilder, tables: Iterable[str], listings: Listings) -> None:
        self.plan = unit.plan
        self.listings = listings
        names = dict.fromkeys(filter(None, (*tables, *listings.tables)))
        self.scans = {table: unit.add(Scan(Name(table, exact=True))) for table in names}
        self._unknown = Ref(("jinja",), "unknown", op=unit.add(Opaque()))
        #: For each listed table, the columns that its stand-in column means.
        self._rests = [
            unit.add(Project(self.scans[table], (Star().without(*names.values()),))) if table else None
            for table, names in zip(listings.tables, listings.singled, strict=True)
        ]
        self._looked_for = {name for names in listings.singled for name in names}
        #: The listed tables that give each operator its columns.
        self._listed: dict[int, frozenset[int]] = {}

    def rewrite(self, first: int, sql: str, *, hides_ctes: bool) -> None:
        """Rewrite the operators from `first` on, which were read from `sql`.

        With `hides_ctes` some SQL is missing, so a bare name that dbt did not give is a CTE of the missing part.
        """
        has_our_names = self.listings or _HAS_OUR_NAMES.search(sql)
        for position in range(first, len(self.plan)):
            op = self.plan[position]
            if isinstance(op, Scan):
                self.plan[position] = self._scan(op, hides_ctes=hides_ctes)
            elif has_our_names:
                self.plan[position] = map_exprs(self._track_listed(position, op), self._expr)

    def _scan(self, scan: Scan, *, hides_ctes: bool) -> Operator:
        written = scan.table.written or scan.table.id
        table = OUR_SCHEMAS.sub("", written)
        if table in self.scans and scan.is_read and scan.otherwise is None:
            return Alias(self.scans[table], tuple(written.split(".")))
        is_cte = hides_ctes and written.isidentifier() and not written.startswith("__")
        return Opaque() if is_cte or table.startswith("jinja_") or "__jinja_" in table else scan

    def _track_listed(self, position: int, op: Operator) -> Operator:
        if isinstance(op, Project):
            return self._project(position, op)
        if isinstance(op, Alias | Filter) and op.input in self._listed:
            self._listed[position] = self._listed[op.input]
        elif isinstance(op, Union) and all(branch in self._listed for branch in op.inputs):
            # A macro that stacks different tables lines their columns up by name.
            listed = {self._listed[branch] for branch in op.inputs}
            self._listed[position] = frozenset().union(*listed)
            return replace(op, by_name=True) if len(listed) > 1 else op
        return op

    def _project(self, position: int, op: Project) -> Project:
        items: list[Item | Star] = []
        rests = [op.rest] if op.rest else []
        listed: set[int] = set()
        for item in op.items:
            if isinstance(item, Star):
                items.append(replace(item, qualifier=()) if STAND_IN.search(".".join(item.qualifier)) else item)
                listed.update(self._listed.get(-1 if op.input is None else op.input, ()))
            elif name := OTHER_COLUMNS.search(item.name):
                stars = self._stars(item, (item.name[: name.start()], item.name[name.end() :]))
                items += stars.values()
                listed.update(number for number, _ in stars)
            elif STAND_IN.search(item.name) or (item.name.startswith("_col") and STAND_IN.search(item.expr.text)):
                rests.append(item.expr)  # We cannot tell how many columns it makes, or their names.
            else:
                items.append(item)
        if listed:
            self._listed[position] = frozenset(listed)
        refs = tuple(replace(ref, start=0, end=0) for rest in rests for ref in rest.refs)
        rest = Expr(", ".join(expr.text for expr in rests), refs, rests[0].at) if rests[1:] else next(iter(rests), None)
        return replace(op, items=tuple(items), rest=rest)

    def _stars(self, item: Item, affixes: tuple[str, str]) -> dict[tuple[int, tuple[str, ...]], Star]:
        stars = {}
        others = tuple(replace(ref, start=0, end=0) for ref in item.expr.refs if self._listed_table(ref) is None)
        beside = self._expr(replace(item.expr, refs=others)) if others else None
        for ref in item.expr.refs:
            if (number := self._listed_table(ref)) is not None:
                like = self.scans.get(self.listings.tables[number])
                star = Star(ref.parts[:-1]).without(*self.listings.singled[number].values()).named_in(like)
                stars[number, star.qualifier] = star.mapped(ref.effect, beside).affixed(*affixes)
        return stars

    def _listed_table(self, ref: Ref) -> int | None:
        match = OTHER_COLUMNS.fullmatch(ref.parts[-1]) if ref.parts else None
        return int(match[1]) if match and int(match[1]) < len(self._rests) else None

    def _expr(self, expr: Expr) -> Expr:
        if not (self._looked_for or _HAS_OUR_NAMES.search(expr.text)):
            return expr

        def plain(text: str) -> str:
            return _OURS.sub(lambda ours: STAR if ours[1] else "", text)

        refs = [
            replace(self._ref(ref), start=len(plain(expr.text[: ref.start])), end=len(plain(expr.text[: ref.end])))
            for ref in expr.refs
            if ".".join(ref.parts).lower() != _VARIABLE
        ]
        if not refs and re.search(r"\bjinja_\w+\(\)", expr.text):  # With no inputs, it would pass for a constant.
            refs = [self._unknown]
        fields = tuple(replace(item, expr=self._expr(item.expr)) for item in expr.fields)
        return replace(expr, text=plain(expr.text), refs=tuple(refs), fields=fields)

    def _ref(self, ref: Ref) -> Ref:
        if ref.parts and STAND_IN.search(ref.parts[-1]):
            return self._unknown
        if (number := self._listed_table(ref)) is None:
            if any(map(OTHER_COLUMNS.search, ref.parts)):  # Made from each listed column's name, as `{{ c }}_rank`.
                return self._unknown
            return replace(ref, optional=True) if ref.parts and ref.parts[-1].lower() in self._looked_for else ref
        rest = self._rests[number]
        return replace(ref, parts=(*ref.parts[:-1], STAR)) if rest is None else replace(ref, parts=(STAR,), op=rest)
