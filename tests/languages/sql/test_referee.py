"""DuckDB referees generated queries: an input column that changes the result is a value edge or decides rows."""

import random

import duckdb
import pytest

import lineage_widget as lw

TABLES = {"a": ["k", "p", "q"], "b": ["k", "r", "s"], "c": ["j", "t", "u"]}


class Queries:
    """Each method gives SQL and the names of its columns. All values are integers, and every result is determined."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0
        self.ctes = []

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def value(self, columns, subqueries=True):
        x, y, z = (self.random.choice(columns) for _ in range(3))
        forms = [x, x, f"{x} + {y}", f"coalesce({x}, {y})", f"CASE WHEN {x} > 1 THEN {y} ELSE 0 END"]
        forms += [f"{{'m': {x}, 'n': {y}}}.n", f"list_sum(list_transform([{x}, 1], lambda e: e * {z}))"]
        if subqueries:
            forms += [f"(SELECT max(i.t) FROM c i WHERE i.j = {x})", f"({x} IN (SELECT i.r FROM b i))::INT"]
            forms += [f"sum({x}) OVER (PARTITION BY {y})", f"rank() OVER (PARTITION BY {x} ORDER BY {y})"]
        return self.random.choice(forms)

    def source(self, depth):
        if depth == 0 or self.random.random() < 0.25:
            return self.random.choice(list(TABLES.items()))
        sql, columns = self.query(depth - 1)
        if self.random.random() < 0.5:
            return f"({sql})", columns
        name = self.name("cte")
        self.ctes.append(f"{name} AS ({sql})")
        return name, columns

    def tables(self, depth):
        (sql, names), alias = self.source(depth), self.name("t")
        sql, columns = f"{sql} {alias}", [f"{alias}.{name}" for name in names]
        if self.random.random() < 0.5:
            (other, other_names), other_alias = self.source(depth), self.name("t")
            others = [f"{other_alias}.{name}" for name in other_names]
            kind = self.random.choice(["", "LEFT", "FULL", "SEMI", "ANTI"])
            on = (
                "USING (k)"
                if "k" in names and "k" in other_names
                else f"ON {self.random.choice(columns)} = {self.random.choice(others)}"
            )
            sql += f" {kind} JOIN {other} {other_alias} {on}"
            columns += [] if kind in ("SEMI", "ANTI") else others
        if self.random.random() < 0.4:
            x = self.random.choice(columns)
            sql += self.random.choice([f" WHERE {x} > 0", f" WHERE EXISTS (SELECT i.q FROM a i WHERE i.p = {x})"])
        return sql, columns

    def select(self, depth, width):
        tables, columns = self.tables(depth)
        names = [self.name("v") for _ in range(width)]
        form = self.random.choice(["plain", "plain", "distinct", "grouped", "qualified", "lateral"])
        values, tail = [self.value(columns) for _ in names], ""
        if form == "grouped":
            values = [self.random.choice(columns), *(f"sum({self.value(columns, False)})" for _ in names[1:])]
            tail = self.random.choice([" GROUP BY 1", " GROUP BY ALL", f" GROUP BY 1, {self.random.choice(columns)}"])
        elif form == "qualified":
            tail = f" QUALIFY rank() OVER (ORDER BY {self.random.choice(columns)}) < 4"
        elif form == "lateral":
            values = [self.value(columns, False), *(f"{names[0]} + {self.random.choice(columns)}" for _ in names[1:])]
        items = ", ".join(f"{value} AS {name}" for value, name in zip(values, names, strict=True))
        return f"SELECT {'DISTINCT ' * (form == 'distinct')}{items} FROM {tables}{tail}", names

    def query(self, depth):
        sql, names = self.select(depth, 3)
        form = self.random.choice(["plain", "plain", "set", "star", "unpivot", "pivot", "by name"])
        x, y, z = names
        if form == "set":
            operator = self.random.choice(["UNION ALL", "UNION", "EXCEPT", "INTERSECT"])
            return f"({sql}) {operator} ({self.select(depth, 3)[0]})", names
        if form == "by name":
            return f"({sql}) UNION ALL BY NAME (SELECT u AS {z}, t AS {x} FROM c)", names
        if form == "star":
            return f"SELECT * EXCLUDE ({x}) REPLACE ({x} + 1 AS {y}) FROM ({sql})", [y, z]
        if form == "unpivot":
            value = self.name("v")
            return f"SELECT {x}, {value} FROM ({sql}) UNPIVOT ({value} FOR label IN ({y}, {z}))", [x, value]
        if form == "pivot":
            one, two = self.name("v"), self.name("v")
            return f"SELECT {one}, {two} FROM ({sql}) PIVOT (sum({z}) FOR {y} IN (1 AS {one}, 2 AS {two}))", [one, two]
        return sql, names


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection


def result(database, sql, data):
    tables = [
        f"{name} ({', '.join(TABLES[name])}) AS (VALUES {', '.join(map(str, zip(*data[name].values(), strict=True)))})"
        for name in TABLES
    ]
    rows = database.execute(f"WITH {', '.join(tables)} FROM ({sql})").fetchall()
    return [sorted(column, key=str) for column in zip(*rows, strict=True)]


@pytest.mark.parametrize("seed", range(40))
def test_whatever_changes_the_result_is_reported(database, seed):
    queries = Queries(seed)
    sql, names = queries.query(depth=1 + seed % 2)
    sql = f"WITH {', '.join(queries.ctes)} {sql}" if queries.ctes else sql
    lineage = lw.from_sql(f"CREATE TABLE out AS {sql}", dialect="duckdb", schema=TABLES)
    assert not lineage.warnings()
    feeds = {(edge.source, edge.source_column, edge.target_column) for edge in lineage.column_edges()}
    (block,) = lineage._graph.bound_steps

    def numbers():
        return [queries.random.randrange(4) for _ in range(6)]

    data = {table: {column: numbers() for column in columns} for table, columns in TABLES.items()}
    before = result(database, sql, data)
    for table, columns in TABLES.items():
        for column in columns:
            if (table, column) not in block.row_columns:
                after = result(database, sql, {**data, table: {**data[table], column: numbers()}})
                assert [len(values) for values in before] == [len(values) for values in after], (table, column, sql)
                changed = {name for name, old, new in zip(names, before, after, strict=False) if old != new}
                assert {(table, column, name) for name in changed} <= feeds, sql
