"""What feeds a measure, and each column of a calculated table. See `feeds` for the notation."""

import pytest

import lineage_widget as lw
from tests.readers.powerbi.models import feeds

MODEL = """table A
\tcolumn k
\tcolumn v
\tmeasure m = 1
table B
\tcolumn id
\tcolumn w
table C
\tcolumn k
\tcolumn d
\t\tdataType: dateTime
table Open
function Pick = (t : TABLE, c : ANYREF EXPR) => SELECTCOLUMNS(t, "x", c)
"""
KV, IW = 'SELECTCOLUMNS(A, "x", [k], "y", [v])', 'SELECTCOLUMNS(B, "y", [id], "x", [w])'
TABLES = {
    f"UNION({KV}, {IW})": {"[x]": "A.k B.id", "[y]": "A.v B.w"},
    "UNION(A, B, C)": {"A[k]": "A.k B.id C.k", "[v]": "A.v B.w C.d"},
    "DISTINCT(UNION(VALUES(A[v]), ALL(B[id])))": {"[v]": "A.v B.id"},
    f'VAR p = {KV} VAR q = ROW("n", 0, "o", SUM(B[w])) RETURN UNION(p, q, {{(1, MAX(C[d]))}})': {"[x]": "A.k", "[y]": "A.v B.w C.d"},
    "VAR p = VAR q = B RETURN q VAR r = A RETURN UNION(r, p)": {"[k]": "A.k B.id"},
    f"SELECTCOLUMNS(UNION({KV}, {IW}), \"x\", [y])": {"[x]": "A.v B.w"},
    'UNION(SELECTCOLUMNS(A, "x", [k]), SELECTCOLUMNS(B, "y", [id]), SELECTCOLUMNS(C, "x", [d]))': {"[x]": "A.k B.id C.d"},
    f"EXCEPT({KV}, {IW})": {"[x]": "A.k", "[y]": "A.v"},
    "INTERSECT(VALUES(A[k]), VALUES(B[id]))": {"A[k]": "A.k B.id"},
    'UNION(SELECTCOLUMNS(A, A[v], "x", A[k]), B)': {"[v]": "A.v B.id", "A[x]": "A.k B.w"},
    'ADDCOLUMNS(SUMMARIZE(A, B[id]), "x", CALCULATE(SUM(A[v]), C[k] = 1))': {"B[id]": "B.id", "[x]": "?C.k A.v"},
    'SUMMARIZE(A, ROLLUP(A[k]), "x", [m])': {"A[k]": "A.k", "[x]": "A.m"},
    'SUMMARIZECOLUMNS(ROLLUPADDISSUBTOTAL(A[k], "t"), FILTER(B, [w] > 0), "x", [m])': {"[k]": "A.k", "[t]": "A.k", "[x]": "A.m"},
    f'GROUPBY({KV}, [x], "s", SUMX(CURRENTGROUP(), [y]))': {"[x]": "A.k", "[s]": "A.v"},
    "CROSSJOIN(A, C)": {"A[k]": "A.k", "C[k]": "C.k"},
    'GENERATE(B, ROW("x", [w] + 1, "y", 2))': {"[x]": "B.w", "[y]": "", "B[id]": "B.id"},
    "GENERATE(A, GENERATESERIES(1, [v]))": {"[Value]": "A.v"},
    f'NATURALLEFTOUTERJOIN({KV}, SELECTCOLUMNS(B, "x", [id], "z", [w]))': {"[x]": "A.k", "[z]": "B.w"},
    "TREATAS(VALUES(A[k]), B[id])": {"B[id]": "A.k"},
    'UNION(DATATABLE("x", STRING, "y", INTEGER, {{"a", 1}}), B)': {"[x]": "B.id", "[y]": "B.w"},
    '{("a", NAMEOF(A[v]), 0), ("b", NAMEOF(B[w]), 1)}': {"[Value1]": "", "[Value2]": "A.v B.w"},
    "TOPN(3, CALCULATETABLE(A, B[w] = 1), [v], DESC)": {"A[k]": "A.k"},
    'ADDCOLUMNS(CALENDARAUTO(), "y", YEAR([Date]))': {"[y]": "C.d"},
    "Pick(B, B[w])": {"[x]": "B.w"},
    "FILTER(Open, [z] > 0)": {"[z]": "Open.z"},
    # Gaps.
    'ADDCOLUMNS(SUBSTITUTEWITHINDEX(A, "i", B, B[w], ASC), "x", SUM(A[v]))': {"[i]": "B.w !", "[x]": "A.v"},
    "UNION(A, Open)": {"[k]": "A.k !"},
    "VALUES(A[k])": {"A[k]": "A.k", "[gone]": "!"},
}  # fmt: skip
MEASURES = {
    "IF(MAX(A[k]) > 0, SUM(A[v]), [m])": "?A.k A.m A.v",
    "SWITCH(TRUE(), [m] > 1, SUM(A[v]), MAX(A[k]) = 1, 0, SUM(B[w]))": "?A.k ?A.m A.v B.w",
    "CALCULATE([m], FILTER(ALL(B), [w] > 0), USERELATIONSHIP(A[k], B[id]))": "?A.k ?B.id ?B.w A.m",
    "SUMX(FILTER(A, [k] > 0 && [v] > 0), [v])": "?A.k A.v",
    "LOOKUPVALUE(B[w], B[id], MAX(A[k]), MAX(A[v]))": "?A.k ?B.id A.v B.w",
    "VAR c = [m] > 0 VAR idle = SUM(B[w]) RETURN IF(c, SUM(A[v]))": "?A.m A.v",
    "TOTALYTD([m], C[d])": "?C.d A.m",
    "COUNTROWS(VALUES(A[k]))": "A.k",
    "CALCULATE([m], OFFSET(-1, ALL(C), ORDERBY([d])))": "?C.d A.m",
    "[m] + [nowhere]": "A.m !",
    'EXTERNALMEASURE("x", INTEGER, "source")': "!",
}


@pytest.mark.parametrize(("formula", "expected"), TABLES.items())
def test_calculated_tables(formula, expected):
    columns = "".join(f"\tcolumn c{at}\n\t\tsourceColumn: {source}\n" for at, source in enumerate(expected))
    lineage = lw.from_text(f"{MODEL}table T\n{columns}\tpartition T = calculated\n\t\tsource = {formula}\n")
    assert {source: feeds(lineage, "T", f"c{at}") for at, source in enumerate(expected)} == expected
    assert "untraced-columns" not in {warning.code for warning in lineage.warnings()}


@pytest.mark.parametrize(("formula", "expected"), MEASURES.items())
def test_measures(formula, expected):
    lineage = lw.from_text(f"{MODEL}table T\n\tmeasure x = {formula}\n\tmeasure y = [m]\n")
    assert (feeds(lineage, "T", "x"), feeds(lineage, "T", "y")) == (expected, "A.m")


def test_format_strings_kpis_roles_and_calculation_items_are_uses():
    lineage = lw.from_text(
        f"{MODEL}table T\n\tmeasure x = [m]\n\t\tformatStringDefinition = MAX(B[w])\n"
        "\t\tkpi\n\t\t\ttargetExpression = SUM(A[v])\n"
        "table G\n\tcalculationGroup\n\t\tcalculationItem ytd = CALCULATE(SELECTEDMEASURE(), DATESYTD(C[d]))\n"
        "role R\n\ttablePermission A = [k] IN VALUES(B[id])\n"
    )
    assert (feeds(lineage, "T", "x"), feeds(lineage, "T", "_x Goal")) == ("?B.w A.m", "A.v")
    for column, table in (("B.id", "A"), ("C.d", "G")):
        hits = {hit.node for hit in lineage.impact(f"model:model.{column}")}
        assert f"model:model.{table}" in hits
