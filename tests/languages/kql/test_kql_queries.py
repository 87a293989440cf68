"""Each case is a query and its columns, as `name < inputs`. A `?` marks an input that only chooses among values."""

import random

import pytest

import lineage_widget as lw
from lineage_widget.languages.kql.tokens import Source, chunks
from lineage_widget.model.spans import SourceSpan
from tests.projects import column_edges, laid_out, left_on_disk, loaded, table_edges

TABLES = """
.create-merge table A (id:long, at:datetime, net:real, ['the bag']:dynamic)
.create tables B (id:long, net:real, name:string), B2 (key:long, name:string, Name:string)
.create-or-alter function with (folder = "x") Doubled(T:(net:real), by:real = 2) { T | extend twice = net * by }
.create-or-alter function Label(x:string) { let y = trim(" ", x); iff(isempty(y), "none", y) }
.create-or-alter function From(name:string) { table(name) | project id }
"""
CASES = {
    "A | where at > ago(1d) and net !in (1, 2) | project id, x = net * 2, net + id": "id<a.id x<a.net Column1<a.id,a.net",
    "B | extend x = net + 1, y = x * id | project-away n*, id": "x<b.net y<b.id,b.net",
    "B | project-rename label = name | project-keep label, i*": "label<b.name id<b.id",
    "B | project-reorder name | top 3 by net desc nulls last": "name<b.name id<b.id net<b.net",
    "A | project ['the bag'].a.b, k = ['the bag'][id], tostring(net)": "the bag_a_b<a.the bag k<a.id?,a.the bag net<a.net",
    "A | project x = case(id > 1, net, at has 'a' or at matches regex 'b', 1, 0)": "x<a.at?,a.id?,a.net",
    "A | summarize count(), count(), sum(net), make_set(id) by bin(at, 1h)": "at<a.at count_< count_1< sum_net<a.net set_id<a.id",
    "A | summarize sumif(net, id > 1), countif(id > 1), percentiles(net, 5, 99.5)": (
        "sumif_net<a.id?,a.net countif_<a.id? percentile_net_5<a.net percentile_net_99_5<a.net"
    ),
    "B | summarize hint.strategy=shuffle arg_max(net, *) by name": "name<b.name net<b.net id<b.id",
    "B | summarize (most, who) = arg_max(net, name), take_any(id)": "most<b.net who<b.name id<b.id",
    "A | project id, net | join kind=leftouter B on id": "id<a.id net<a.net id1<b.id net1<b.net name<b.name",
    "A | join (B) on id | join (B2 | project id = key) on $left.id == $right.id | project id2": "id2<b2.key",
    "B | lookup B2 on $left.id == $right.key | project-away Name": "id<b.id net<b.net name<b.name name1<b2.name",
    "A | join kind=rightanti B on id": "id<b.id net<b.net name<b.name",
    "Left | join Right on id | project id, id1": "id<left.id id1<right.id",
    "union withsource=t (A | project id), (B | project id, name)": "t< id<a.id,b.id name<b.name",
    "union B* | project name": "name<b.name,b2.name",
    "A | mv-expand with_itemindex=i x = ['the bag'].l to typeof(long) | project x, i": "x<a.the bag i<a.the bag",
    "A | project id, b = ['the bag'] | mv-apply e = b on (summarize s = sum(toint(e)))": "id<a.id b<a.the bag s<a.the bag",
    "B | parse kind=regex name with * 'x=' x:long ',' y | project x, y": "x<b.name y<b.name",
    "B | parse-kv name as (k:string) with (pair_delimiter=',') | distinct k, id": "k<b.name id<b.id",
    "A | make-series avg(net) default=0 on at from ago(1d) step 1h by id": "id<a.id avg_net<a.net at<a.at",
    "A | evaluate bag_unpack(['the bag']) | project id, colour": "id<a.id colour<a.the bag",
    "A | evaluate bag_unpack(['the bag'], 'p_') | project p_x": "p_x<a.the bag",
    "B | evaluate pivot(name, sum(net), id) | project id, red": "id<b.id red<b.name?,b.net",
    "B | top-nested 2 of name by sum(net)": "name<b.name aggregated_name<b.net",
    "B | partition by id (top 1 by net | project name)": "name<b.name",
    "B | scan declare (c:real) with (step s: id > 0 => c = s.c + net;) | project c": "c<b.id?,b.net",
    "B | invoke Doubled() | project twice, l = Label(name)": "twice<b.net l<b.name",
    "From('B')": "id<b.id",
    "let most = toscalar(B | summarize max(net)); let NET = 2;\n\nA | project x = net / most * NET": "x<a.net,b.net",
    "let NET = 2; A | project x = NET": "x<",
    "let f = (n:long) { B | where id == n }; let t = materialize(f(1)); t | count": "Count<",
    "A | project p = bag_pack('i', id, 'n', net) | project x = p.n, y = column_ifexists('z', 1)": "x<a.net y<",
    "datatable (k:long, v:string) [1, 'a'] | join (B) on $left.k == $right.id | project v, name": "v< name<b.name",
    "externaldata (x:int) [h@'https://h.example/c/f.csv?sig=1']": "x<file:https://h.example/c/f.csv.x",
    "cluster('c').database('Other').T | project x // from 'afar": "x<other.t.x",
}  # fmt: skip


def read(tmp_path, text):
    return lw.load(laid_out(tmp_path, {"tables.kql": TABLES, "q.kql": text}), cache=False)


@pytest.fixture(scope="module")
def queries(tmp_path_factory):
    return read(tmp_path_factory.mktemp("kql"), "\n\n".join(CASES))


@pytest.mark.parametrize(("number", "query"), list(enumerate(CASES, 1)))
def test_the_columns_of_a_query(queries, number, query):
    node = f"query:q.kql#{number}"
    inputs = {column.name: [] for column in next(own for own in queries.nodes() if own.id == node).columns}
    for edge in (edge for edge in queries.column_edges() if edge.target == node):
        inputs[edge.target_column].append(f"{edge.source}.{edge.source_column}" + "?" * (edge.role == "condition"))
    assert " ".join(f"{name}<{','.join(sorted(own))}" for name, own in inputs.items()) == CASES[query]
    assert not queries.warnings()


def test_a_table_in_a_condition_decides_rows(tmp_path):
    (step,) = read(tmp_path, "let ids = B | project id;\nA | where id in (ids) | project net").steps()
    assert (step.reads, set(step.filter_columns), step.line) == (("a", "b"), {"a.id", "b.id"}, 1)


def test_an_unknown_operator_keeps_the_edges_and_is_a_gap_of_its_own_query(tmp_path):
    lineage = read(tmp_path, "A | frobnicate x | project net\n\nB | project name")
    assert [(own.code, own.subject, own.line) for own in lineage.warnings()] == [("unsupported-kql", "frobnicate", 1)]
    assert ("a.net", "query:q.kql#1.net") in column_edges(lineage)
    assert [lineage.upstream(f"query:q.kql#{own}").complete for own in ("1.net", "2.name")] == [False, True]


def test_commands_fill_tables_by_position(tmp_path):
    lineage = read(
        tmp_path,
        """.create-merge table C (old:string)
.alter table C (x:long, y:real)
/* .set C <| B

*/
.create function Recent() { B }
.create-or-alter function Recent(days:int) { A | where at > ago(days * 1d) | project id, net }
.alter table C policy update
```
[{"IsEnabled": true, "Source": "A", "Query": "Recent(1)"}, {"IsEnabled": false, "Query": "B | project id, net"}]
```
.alter table C policy retention '{}'
.create async materialized-view with (backfill=true) M on table C { C | summarize sum(y) by x }
.set-or-replace D with (folder="f") <|
    let m = M;

    m | project z = sum_y;

print 1
.set-or-append C <| B2 | project key, 0.0
.create table C ingestion json mapping 'm' '[{"column":"x","Properties":{"Path":"$.o.k"}},' '{"column":"y","path":"$.v"}]'
.ingest into table C ('https://h.example/c/in.json') with (ingestionMappingReference='m')
.ingest inline into table C <|
1,O'Hare
.create external table E (z:real) kind=delta (h@'https://h.example/c/e;impersonate')
.export to csv (h@'https://h.example/out') <| D | union E
.show tables
""",
    )
    file, out = "file:https://h.example/c/", "file:https://h.example/out.z"
    assert column_edges(lineage) == {
        ("a.id", "recent.id"), ("a.net", "recent.net"), ("recent.id", "c.x"), ("recent.net", "c.y"), ("c.x", "m.x"),
        ("c.y", "m.sum_y"), ("m.sum_y", "d.z"), ("b2.key", "c.x"), (f"{file}in.json.o", "c.x"),
        (f"{file}in.json.v", "c.y"), (f"{file}e.z", "e.z"), ("d.z", out), ("e.z", out),
    }  # fmt: skip
    assert not lineage.warnings()


def test_a_broken_or_unknown_command_costs_only_itself(tmp_path):
    text = ".create function F() { A | where (id > 1\n.create function G() { B }\n.move extents all from table B2 to table Z"
    lineage = read(tmp_path, text)
    assert [(own.code, own.line) for own in lineage.warnings()] == [("invalid-kql", 1), ("unsupported-kql", 3)]
    assert table_edges(lineage) == {("a", "f"), ("b", "g")}
    assert (lineage.upstream("f").complete, lineage.upstream("g").complete) == (False, True)


def test_functions_that_call_themselves_end(tmp_path):
    lineage = read(tmp_path, ".create function F(T:(*)) { union F(T), F(T) }\n\nF(A)")
    assert [own.code for own in lineage.warnings()] == ["step-limit"]


def test_secrets_are_kept_nowhere(tmp_path, monkeypatch):
    text = """.create external table E (z:real) kind=delta (h@'https://h.example/c/e;k3yk3yk3y')
.set T <| let password = "pa55w0rdy"; E | extend a = strcat(z, h'h1dd3nly'), b = strcat(z, password)"""
    kept = left_on_disk(tmp_path, loaded(tmp_path, monkeypatch, {"a.kql": text}))
    assert "strcat" in kept
    assert not [secret for secret in ("k3yk3yk3y", "pa55w0rdy", "h1dd3nly") if secret in kept]


def test_a_blank_line_ends_a_query_unless_it_plainly_goes_on():
    found = chunks(Source("let a = 1;\n\nT\n\n| take 1\n\nU | where x in (1,\n\n2);\n\nV\n.show tables", SourceSpan(1)))
    assert [chunk.tokens[0].text for chunk in found] == ["let", "U", "V", "."]


def test_damaged_text_never_fails(tmp_path):
    chance, texts = random.Random(7), []
    commands = [".set T <| A", ".alter table A policy update '[{}]'", ".export to table A <| B", *TABLES.split("\n")]
    commands += [".ingest into table A ('x')", ".create external table E (a:int) kind=sql table=t ('c')"]
    words = " ".join([*CASES, *commands]).replace("(", " ( ").replace(")", " ) ").split()
    for text in [*CASES, *commands] * 8:
        own = text.replace("(", " ( ").replace(")", " ) ").split() or ["A"]
        at = chance.randrange(len(own))
        own[at : at + chance.choice((0, 1, 2, 99))] = chance.sample(words, chance.randrange(3))
        texts.append(" ".join(own))
    lineage = read(tmp_path, "\n.show tables\n\n".join(texts))
    assert not [own.traceback for own in lineage.warnings() if own.code == "reader-failed"]
    assert len(lineage.steps()) > len(texts) // 2
