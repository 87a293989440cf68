"""`rollup` of metadata tables, against the recursive query that a database would run on them."""

import random
import sqlite3
from contextlib import closing

import duckdb
import pytest

import lineage_widget as lw
from tests.readers.tables.vendors import TABLES, fill, write


def rollup(lineage, **filters):
    return [(row.top_level, row.parent, row.child, row.level) for row in lineage.rollup(**filters)]


def test_rollup_and_its_filters(tmp_path):
    lineage = lw.load(write(tmp_path))
    dim, fact = "gold.dimsupplier", "gold.factspend"  # No job loads the fact table.
    whole = [
        (dim, None, dim, 1), (dim, dim, "silver.vendors", 2), (dim, "silver.vendors", "bronze.vendors", 3),
        (dim, "bronze.vendors", "erp.dbo.vendors", 4),
        (fact, None, fact, 1), (fact, fact, "bronze.rates", 2), (fact, fact, dim, 2), (fact, "bronze.rates", "api.rates", 3),
        (fact, dim, "silver.vendors", 3), (fact, "silver.vendors", "bronze.vendors", 4), (fact, "bronze.vendors", "erp.dbo.vendors", 5),
    ]  # fmt: skip
    assert rollup(lineage) == whole
    assert rollup(lineage, target="dimSupplier") == whole[:4]
    assert rollup(lineage, target="bronze.rates") == [("bronze.rates", None, "bronze.rates", 1), ("bronze.rates", "bronze.rates", "api.rates", 2)]  # fmt: skip
    assert rollup(lineage, source="api.rates") == [whole[4], whole[5], whole[7]]
    assert rollup(lineage, job="ingest") == [whole[3], whole[7], whole[10]]
    assert rollup(lineage, job="Model", target=dim) == whole[:3]
    with pytest.raises(lw.LineageError, match=r"No job 'Ingets'. Closest: Ingest"):
        lineage.rollup(job="Ingets")


def test_the_same_filters_slice_the_graph(tmp_path):
    lineage = lw.load(write(tmp_path / "in"))

    def sliced(**view):
        lineage.save(tmp_path / "slice.json", **view)
        return {(edge.target, edge.source) for edge in lw.load(tmp_path / "slice.json").edges()}

    def pairs(**filters):
        return {(row.parent, row.child) for row in lineage.rollup(**filters) if row.parent}

    assert sliced(jobs="Ingest") == pairs(job="Ingest")
    assert sliced(focus="dimSupplier", direction="upstream") == pairs(target="dimSupplier")
    assert sliced(focus="api.rates", direction="downstream") == pairs(source="api.rates")


def test_rollup_ends_on_cycles_and_never_lists_paths():
    def listed(pairs):
        return lw.from_tables([{"source": source, "target": target} for source, target in pairs])

    lineage = listed([("a", "gold.t"), ("b", "a"), ("a", "b"), ("a", "a")])
    assert [row[1:] for row in rollup(lineage)] == [
        (None, "gold.t", 1),
        ("gold.t", "a", 2),
        ("a", "b", 3),
        ("b", "a", 4),
    ]
    ladder = [(f"n{step + 1}{a}", f"n{step}{b}") for step in range(1200) for a in "xy" for b in "xy"]
    assert len(listed([*ladder, ("n0x", "gold.t"), ("n0y", "gold.t")]).rollup()) == len(ladder) + 3


#: The hierarchy as a database computes it from the tables, for targets that have a job.
REFEREE = """
WITH RECURSIVE loaded AS (
    SELECT t.TargetZone AS zone, t.TargetZone || '.' || t.TargetName AS made,
        CASE WHEN s.EntityId IS NULL THEN t.SourceZone || '.' || t.SourceName ELSE s.TargetZone || '.' || s.TargetName END AS used
    FROM TargetEntitySources AS m
    JOIN Entities AS t ON t.EntityId = m.TargetEntityId
    LEFT JOIN Entities AS s ON s.EntityId = m.SourceEntityId
    WHERE m.TargetEntityId IN (SELECT TargetEntityId FROM JobTargetEntities JOIN Jobs USING (JobId))
), tree (top, parent, child, depth) AS (
    SELECT made, CAST(NULL AS TEXT), made, 1 FROM loaded WHERE zone = 'gold'
    UNION
    SELECT top, made, used, depth + 1 FROM tree JOIN loaded ON made = child WHERE used <> made
)
SELECT DISTINCT * FROM tree ORDER BY top, depth, parent, child
"""


def random_tables(seed):
    choose = random.Random(seed)
    zones = ["bronze"] * 6 + ["silver"] * 7 + ["gold"] * 5 + ["reporting"] * 2
    mappings = [[n, choose.choice([None, 99, *range(n + 1)])] for n in range(20) for _ in range(choose.randrange(4))]
    return {
        "Entities": [
            TABLES["Entities"][0][:5],
            *([n, "src", f"s{n % 9}", zone, f"t{n}"] for n, zone in enumerate(zones)),
        ],
        "TargetEntitySources": [["TargetEntityId", "SourceEntityId"], [15, 2], *mappings],
        "Jobs": [["JobId", "JobName"], [0, "a"], [1, "b"]],
        "JobTargetEntities": [
            ["JobId", "TargetEntityId", "NotebookPath"],
            [0, 15, "x"],
            *([n % 2, n, "x"] for n in range(20)),
        ],
    }


@pytest.mark.parametrize(("connect", "seeds"), [(sqlite3.connect, range(25)), (duckdb.connect, range(25, 28))])
def test_rollup_equals_the_recursive_query(connect, seeds):
    for seed in seeds:
        with closing(fill(connect(":memory:"), random_tables(seed))) as connection:
            assert rollup(lw.from_tables(connection)) == connection.execute(REFEREE).fetchall(), seed
