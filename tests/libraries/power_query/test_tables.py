"""What the cases of Power Query's table functions cannot say."""

import pytest

from tests.readers.powerbi.models import load_query

KINDS = ["Inner", "LeftOuter", "RightOuter", "FullOuter", "LeftAnti", "RightAnti", "LeftSemi", "RightSemi"]


def clauses(query):
    (step,) = load_query(query, "x").steps()
    return step.clauses


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("", ("LEFT JOIN B",)),
        (", JoinKind.LeftAnti", ("ANTI JOIN B",)),
        (", JoinKind.Inner", ()),
        (", 3", ("FULL JOIN B",)),
    ],
)
def test_a_merge_states_its_kind(kind, expected):
    assert clauses(f'Table.NestedJoin(A, "id", B, "id", "b"{kind})') == expected


def test_each_kind_of_each_join_is_told_from_the_others():
    for names in ('NestedJoin(A, "id", B, "k", "b"', 'Join(A, "id", B, "k"'):
        found = {clauses(f"Table.{fuzzy}{names}, JoinKind.{kind})") for kind in KINDS for fuzzy in ("", "Fuzzy")}
        assert len(found) == 2 * len(KINDS)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            'NestedJoin(A, "id", B, "k", "b", JoinKind.RightOuter)',
            'NestedJoin(A, "id", B, "k", "b", JoinKind.RightAnti)',
        ),
        ('AddJoinColumn(A, "id", B, "k", "b")', 'NestedJoin(A, "id", B, "k", "b", JoinKind.Inner)'),
        ('FuzzyJoin(A, "id", B, "k", 0, [Threshold = 0.8])', 'FuzzyJoin(A, "id", B, "k", 0, [Threshold = 0.5])'),
    ],
)
def test_diff_sees_the_kind(before, after):
    changes = load_query(f"Table.{before}", "x").diff(load_query(f"Table.{after}", "x"))
    assert [(change.node, change.change) for change in changes.formulas] == [("model:model.T", "changed")]
