"""Mapping data flows. In each case, `s` and `r` are tables, and `x` is the stream that goes to the table `t`."""

import pytest

from tests.readers.data_factory.factory import (
    activity,
    codes,
    columns,
    dw,
    edges,
    erp,
    expression,
    lake,
    load,
    pipeline,
    reference,
    resource,
)  # fmt: skip

SOURCES = """source(output(id as integer, a as string, {b c} as decimal(9,2) '#.00'), allowSchemaDrift: true) ~> s
source(output(id as integer, n as (p as string, q as string[])[])) ~> r
source(allowSchemaDrift: true) ~> u
"""


def flow(script, name="f", kind="MappingDataFlow", **more):
    sources = [{"name": table, "dataset": erp(table)} for table in "sru"]
    settings = {"sources": sources, "sinks": [{"name": "t", "dataset": dw("t")}], "scriptLines": script.split("\n")}
    return resource("dataflow", name, type=kind, typeProperties=settings | more)


def facts(lineage):
    return {
        fact.replace("erp.dbo.", "").replace("dw.dbo.t.", "").replace(" > ", ">").replace(" ? ", "?")
        for fact in columns(lineage)
    }


#: `s.a>z` says that a value feeds the column `z`, and `s.a?z` that it only chooses.
CASES = {
    "s select(mapColumn(z = a, {b c}, e = {})) ~> x": "s.a>z, s.b c>b c",
    "s derive(a = iif(id > 1, upper(a), 'x') /* id */, k = :l * 2, l := {b c}) ~> d\nd select(mapColumn(a, k)) ~> x": "s.id?a, s.a>a, s.b c>k",
    "s, r join(s@id == r@id, joinType:'left') ~> j\nj select(mapColumn(one = s@id, two = r@id)) ~> x": "s.id>one, r.id>two",
    "s, r lookup(s@id == r@id, multiple: false) ~> x": "s.id>id, s.a>a, s.b c>b c, r.n>n",
    "r, s exists(s@id == r@id, negate:true) ~> x": "r.id>id, r.n>n",
    "s, u join(s@id == u@id) ~> j\nj select(mapColumn(a, v = u@id, w = byName('w', 'u'))) ~> x": "s.a>a, u.id>v, u.w>w",
    "s aggregate(groupBy(k = lower(a)), m = sumIf(id > 0, {b c}), n = count()) ~> x": "s.a>k, s.id?m, s.b c>m",
    "s aggregate(groupBy(id), each(match(name != 'id' && type == 'string'), $$ + '_1' = first($$))) ~> x": "s.id>id, s.a>a_1",
    "s select(mapColumn(each(match(startsWith(name, 'b')), replace($$, ' ', '_') = $$))) ~> x": "s.b c>b_c",
    "s, r join(true()) ~> j\nj select(mapColumn(each(match(origin == 'r')))) ~> x": "r.id>id, r.n>n",
    "u aggregate(groupBy(k), each(match(name != 'k'), $$ = first($$))) ~> x": "u.k>k, u.*>*",
    "u derive(each(match(true()), $$ = trim($$)), z = y) ~> x": "u.*>*, u.y>z",
    "s derive(h = sha2(256, columns()), g = toString(byName('late'))) ~> d\nd select(mapColumn(h, g)) ~> x": "s.id>h, s.a>h, s.b c>h, s.late>g",
    "s window(over(a), desc(id, true), w = lag({b c}, 1)) ~> d\nd select(mapColumn(w)) ~> x": "s.a?w, s.id?w, s.b c>w",
    "r rank(asc(id, true), output(k as long)) ~> d\nd keyGenerate(output(sk as long), startAt: 1L) ~> e\ne select(mapColumn(k, sk)) ~> x": "r.id?k",
    "s pivot(groupBy(id), pivotBy(a, ['p', 'q']), n = sum({b c}), columnNaming: '$V_$N') ~> x": "s.id>id, s.a?p_n, s.a?q_n, s.b c>p_n, s.b c>q_n",
    "s unpivot(output(k as string, v as string), ungroupBy(id)) ~> x": "s.id>id, s.a>v, s.b c>v",
    "s, r union(byName: true) ~> x": "s.id>id, r.id>id, s.a>a, s.b c>b c, r.n>n",
    "s select(mapColumn(a)) ~> d\nr select(mapColumn(id)) ~> e\nd, e union(byName: false) ~> x": "s.a>a, r.id>a",
    "r split(id > 1, disjoint: false) ~> p@(big, small)\np@big select(mapColumn(k = p@big@id)) ~> x": "r.id>k",
    "r foldDown(unroll(n), mapColumn(id, p = n.p)) ~> x": "r.id>id, r.n>p",
    "s derive(o = @(one = a, two = id)) ~> d\nd select(mapColumn(z = o.two)) ~> x": "s.id>z",
    "s parse(j = a ? (k as string)[], format: 'json') ~> d\nd cast(output(id as long)) ~> e\ne select(mapColumn(j.k, id)) ~> x": "s.a>k, s.id>id",
    "r derive(z = c#lookup(id).a) ~> d\nd select(mapColumn(z)) ~> x\ns sink(keys:['id'], store: 'cache') ~> c": "s.a>z, s.id?z, r.id?z",
    "r assert(expectTrue(id > 0, false, 'k')) ~> d\nd sort(asc(id, true)) ~> e\ne alterRow(upsertIf(true())) ~> x": "r.id>id, r.n>n",
    "s call(mapColumn(a), output(body as (k as string)), headers: ['key' -> 'hunter2']) ~> d\nd select(mapColumn(body)) ~> x": "s.a>body",
}  # fmt: skip


@pytest.mark.parametrize("script", CASES)
def test_transformation(script):
    lineage = load(flow(f"{SOURCES}{script}\nx sink(allowSchemaDrift: true) ~> t"))
    assert (facts(lineage), codes(lineage)) == (set(CASES[script].split(", ")), [])


def test_a_formula_shows_those_before_it_and_filters_decide_rows():
    script = "s derive(k = id * 2) ~> d\nd filter(a == 'x') ~> e\ne aggregate(m = sum(k)) ~> x\nx sink() ~> t"
    lineage = load(flow(SOURCES + script))
    (edge,) = (edge for edge in lineage.column_edges() if edge.target_column == "m")
    assert ("id * 2" in edge.expression, edge.transform) == (True, "aggregate")
    assert [step.filter_columns for step in lineage.steps() if step.container == "job:f"] == [("erp.dbo.s.a",)]


@pytest.mark.parametrize("broken", ["r teleport(id) ~> y", "r derive(k = (id +) ~> y", "gone select() ~> y"])
def test_what_is_not_understood_costs_only_its_own_columns(broken):
    lineage = load(flow(f"{SOURCES}{broken}\ns, y join(true()) ~> x\nx sink(mapColumn(a, k)) ~> t"))
    assert (codes(lineage), "s.a>a" in facts(lineage)) == (["unsupported-activity"], True)
    assert not lineage.upstream("dw.dbo.t.k").complete


def test_a_pipeline_gives_parameters_to_the_script_and_to_its_datasets():
    script = """parameters{ t as string ('unused'), keys as string[] (['k']), c as string }
source(query: ("SELECT k, v FROM {$t}"), format: 'query') ~> s
s derive(h = md5(byNames($keys)), z = $c) ~> x
x sink(mapColumn(h, z), postSQLs: ['INSERT log (h) SELECT h FROM out']) ~> t"""
    given = {"t": expression("'@{pipeline().parameters.t}'"), "c": "upper(v)"}
    call = reference("f", "DataFlow", **given) | {"datasetParameters": {"t": {"t": "out"}}}
    lineage = load(flow(script) | pipeline("p", activity("ExecuteDataFlow", dataflow=call), t="real"))
    assert columns(lineage) == {
        "erp.dbo.real.k > dw.dbo.out.h",
        "erp.dbo.real.v > dw.dbo.out.z",
        "dw.dbo.out.h > dw.dbo.log.h",
    }
    assert (edges(lineage, contains=True), codes(lineage)) == ({"job:p -> job:f"}, [])


def test_inline_datasets_wildcards_and_file_names():
    script = """source(format: 'delta', fileSystem: 'raw', folderPath: (concat('d/', 'e'))) ~> s
source(wildcardPaths: ['in/*.csv']) ~> r
s sink(partitionFileNames: ['one.csv']) ~> t
r sink(store: 'synapse', databaseType: 'spark', format: 'table', database: 'db', tableName: 'w') ~> w"""
    sources = [
        {"name": "s", "linkedService": reference("Lake", "LinkedService")},
        {"name": "r", "dataset": lake("unused")},
    ]
    lineage = load(flow(script, sources=sources, sinks=[{"name": "t", "dataset": lake("out")}, {"name": "w"}]))
    assert edges(lineage) == {"lake/raw/d/e -> lake/raw/out/one.csv", "lake/raw/in/*.csv -> db.w"}


def test_a_flowlet_is_read_where_it_is_used():
    inner = "input(output(k as string), order: 0) ~> i\ni derive(z = upper(k)) ~> d\nd output(mapColumn(z)) ~> o"
    outer = SOURCES + "s compose(mapColumn(k = a), composition: 'tidy') ~> c@(o)\nc@o sink() ~> t"
    lineage = load(flow(inner, "tidy", "Flowlet") | flow(outer))
    assert (facts(lineage), codes(lineage)) == ({"s.a>z"}, [])
    assert codes(load(flow(outer))) == ["unsupported-activity"]


def test_power_query_is_a_gap():
    assert codes(load(flow("section Section1;", kind="WranglingDataFlow"))) == ["unsupported-item"]
