"""A lineage.yml in a subfolder applies to its folder."""

import json
import pickle
import shutil

import pytest

import lineage_widget as lw


def ctas(target, source, columns="x"):
    return f"CREATE TABLE {target} AS SELECT {columns} FROM {source};"


def edges(lineage):
    return sorted((edge.source, edge.target) for edge in lineage.edges())


def field(lineage, name):
    return {node.id: getattr(node, name) for node in lineage.nodes() if getattr(node, name)}


def warnings(lineage):
    return [(warning.code, warning.file, warning.line) for warning in lineage.warnings()]


SIBLINGS = {
    "lineage.yml": "params: {env: dev, db: main}\ntags: {all: '*'}\nowners: {platform: '*'}",
    "top.sql": ctas("${env}.top", "${db}.src"),
    "a/lineage.yml": "params: {env: a}\ntags: {pii: '*.email'}\nowners: {team-a: '*'}\ndomains: {crm: /models/}",
    "a/models/m.sql": ctas("${env}.out", "${db}.people", "email"),
    "a/deep/lineage.yaml": "params: {db: deep}\nowners: {team-deep: '*'}",
    "a/deep/models/m.sql": ctas("${env}.inner", "${db}.people", "email"),
    "b/lineage.yml": "params: {env: b}\nowners: {team-b: '*'}\ndomains: {ads: models/}",
    "b/models/m.sql": ctas("${env}.out", "leads", "email") + ctas("b.copy", "a.out") + ctas("b.more", "dev.top"),
}


@pytest.mark.parametrize("way", ["folder", "zip", "zip of one folder", "glob", "warm", "pickled"])
def test_the_nearest_config_wins_and_siblings_stay_apart(folder, tmp_path, way):
    root = folder(SIBLINGS)
    given = {
        "zip": lambda: shutil.make_archive(str(tmp_path / "z"), "zip", root),
        "zip of one folder": lambda: shutil.make_archive(str(tmp_path / "z"), "zip", tmp_path, "in"),
        "glob": lambda: root / "**/*.sql",
    }.get(way, lambda: root)()
    lineage = lw.load(given)
    if way == "warm":
        lineage = lw.load(given)
    elif way == "pickled":
        lineage = pickle.loads(pickle.dumps(lineage))
    assert field(lineage, "owner") == {
        "dev.top": "platform", "main.src": "platform", "a.out": "team-a", "main.people": "team-a",
        "a.inner": "team-deep", "deep.people": "team-deep",
        "b.out": "team-b", "b.copy": "team-b", "b.more": "team-b", "leads": "team-b",
    }  # fmt: skip
    assert field(lineage, "domain") == {"a.out": "crm", "b.out": "ads", "b.copy": "ads", "b.more": "ads"}
    assert set(field(lineage, "tags").values()) == {("all",)}
    tagged = {node.id for node in lineage.nodes() for column in node.columns if "pii" in column.tags}
    assert tagged == {"a.out", "main.people", "a.inner", "deep.people"}


def test_the_call_beats_every_file(folder):
    root = folder({"a/lineage.yml": "params: {env: a}\ndialects: {'*': tsql}", "a/m.sql": ctas("${env}.t", "s")})
    lineage = lw.load(root, params={"env": "call"}, dialect="duckdb")
    assert (edges(lineage), [source.dialect for source in lineage.sources()]) == ([("s", "call.t")], ["duckdb"])


def test_dialects_masks_and_ignored_files_are_inherited(folder):
    view = "CREATE VIEW {} AS SELECT one(x) AS a, two(x) AS b FROM s"
    lineage = lw.load(folder({
        "lineage.yml": "dialects: {'*': spark}\nmasks: one\nignore: {files: '*.bak.sql'}",
        "a/lineage.yml": "dialects: {/old/: tsql}\nmasks: two\nignore: {files: /scratch/}",
        "a/old/v.sql": view.format("v"), "a/w.sql": view.format("w"), "old/u.sql": view.format("u"),
        "a/scratch/x.sql": ctas("no", "s"), "a/x.bak.sql": ctas("no", "s"), "scratch/x.sql": ctas("yes", "s"),
    }))  # fmt: skip
    dialects = {source.file: source.dialect for source in lineage.sources()}
    assert dialects == {"a/old/v.sql": "tsql", "a/w.sql": "spark", "old/u.sql": "spark", "scratch/x.sql": "spark"}
    masked = {f"{edge.target}.{edge.target_column}" for edge in lineage.column_edges() if edge.exposure == "masked"}
    assert masked == {"u.a", "v.a", "v.b", "w.a", "w.b"}


def test_a_changed_or_removed_config_shows_in_a_warm_load(folder):
    root = folder({"a/m.sql": ctas("${env}.t", "s"), "lineage.yml": "params: {env: top}"})
    for env in ("one", "two"):
        folder({"a/lineage.yml": f"params: {{env: {env}}}"})
        assert edges(lw.load(root)) == [("s", f"{env}.t")]
    (root / "a/lineage.yml").unlink()
    assert edges(lw.load(root)) == [("s", "top.t")]


def test_an_alias_holds_for_its_folders_files(folder):
    files = {f"{name}/m.sql": ctas(f"{name}_out", "orders") for name in "abc"}
    files |= {f"{name}/lineage.yml": f"aliases: {{orders: {name}.sales}}" for name in "ab"}
    assert edges(lw.load(folder(files))) == [("a.sales", "a_out"), ("b.sales", "b_out"), ("orders", "c_out")]


def test_readers_elsewhere_follow_the_alias_of_the_only_folder_that_makes_a_table(folder):
    files = {"a/lineage.yml": "aliases: {old: new}", "a/m.sql": ctas("old", "s"), "b/m.sql": ctas("report", "old")}
    assert edges(lw.load(folder(files))) == [("new", "report"), ("s", "new")]
    assert edges(lw.load(folder({"b/own.sql": ctas("old", "t")}))) == [("old", "report"), ("s", "new"), ("t", "old")]


def test_ignored_nodes_and_warnings_stay_in_other_folders(folder):
    lineage = lw.load(folder({
        "a/lineage.yml": "ignore: {nodes: 'tmp_*', warnings: unresolved-parameter}",
        "a/m.sql": ctas("tmp_a", "${p}.s") + ctas("a_out", "tmp_b"),
        "b/m.sql": ctas("tmp_b", "${q}.s"),
    }))  # fmt: skip
    assert [target for _, target in edges(lineage)] == ["tmp_b"]
    assert "tmp_a" not in field(lineage, "id")
    assert warnings(lineage) == [("unresolved-parameter", "b/m.sql", 1)]


def test_terms_define_their_own_folders_nodes(folder):
    files = {f"{name}/m.sql": ctas(f"{name}.sales", "s", "net") for name in "abc"}
    files |= {"a/lineage.yml": "terms: {Revenue: {owner: ann, defines: sales.net}}", "b/lineage.yml": "terms: {Deal: sales}"}  # fmt: skip
    lineage = lw.load(folder(files))
    assert [(edge.source, edge.target, edge.evidence) for edge in lineage.edges() if edge.kind == "defines"] == [
        ("term:Deal", "b.sales", "b/lineage.yml, line 1"),
        ("term:Revenue", "a.sales", "a/lineage.yml, line 1: net"),
    ]
    assert (field(lineage, "owner"), warnings(lineage)) == ({"term:Revenue": "ann"}, [])


def test_edits_name_their_own_folders_nodes(folder):
    files = {f"{name}/m.sql": ctas(f"{name}.stg", f"{name}.raw") + ctas(f"{name}.out", f"{name}.stg") for name in "ab"}
    files["lineage.yml"] = "edits: {nodes: {a.out: {label: Outer}}}"
    files["a/lineage.yml"] = """edits:
  hide: ['st*']
  add: [[out, b.raw], [out, 'dashboard:Board'], [b.raw, b.out]]
  nodes:
    out: {label: Inner}
    b.out: {label: Not mine}
"""
    lineage = lw.load(folder(files))
    assert edges(lineage) == [
        ("a.out", "b.raw"), ("a.out", "dashboard:Board"), ("a.raw", "a.out"), ("b.raw", "b.stg"), ("b.stg", "b.out"),
    ]  # fmt: skip
    assert (lineage.info("a.out").name, lineage.info("b.out").name) == ("Inner", "out")
    assert warnings(lineage) == [("unused-edit", "a/lineage.yml", 3), ("unused-edit", "a/lineage.yml", 6)]


def test_a_rule_for_another_folders_node_says_so(folder):
    files = {"a/m.sql": ctas("t", "s"), "b/m.sql": ctas("u", "v"), "b/lineage.yml": "tags:\n  pii: t.x"}
    lineage = lw.load(folder(files | {"conf/lineage.yml": "tags: {pii: '*.x'}"}))
    assert warnings(lineage) == [("unused-rule", "b/lineage.yml", 2), ("unused-rule", "conf/lineage.yml", 1)]
    assert "in b/ make or read" in lineage.warnings()[0].message


def test_config_takes_the_place_of_the_top_file_alone(folder):
    root = folder({
        "lineage.yml": "tags: {top: '*'}", "a/lineage.yml": "tags: {inner: t}", "a/m.sql": ctas("t", "s"),
        "conf/lineage.yml": "tags: {given: s}",
    })  # fmt: skip
    for config in ({"tags": {"given": "s"}}, root / "conf/lineage.yml"):
        lineage = lw.load(root, config=config)
        assert field(lineage, "tags") == {"s": ("given",), "t": ("inner",)}
    assert warnings(lineage) == []


def test_a_config_that_two_inputs_reach_counts_once(folder):
    root = folder({"a/lineage.yml": "edits: {hide: t}", "a/m.sql": ctas("t", "s") + ctas("u", "t")})
    for lineage in (lw.load(root), lw.load(root, root / "a"), lw.load(root / "a") | lw.load(root)):
        assert (edges(lineage), warnings(lineage)) == ([("s", "u")], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 1\ntagz: {}", "a/b/lineage.yml, line 2: unknown key 'tagz'"),
        ("tags: {}\nnonsense: 1", "a/b/lineage.yml, line 2: unknown key 'nonsense'"),
        ("tags:\n  pii: *.email", "a/b/lineage.yml, line 2: .* in quotes"),
        ("dialects:\n  x/: nosuch", "a/b/lineage.yml, line 2: .*nosuch"),
    ],
)
def test_a_mistake_names_the_nested_file(folder, text, message):
    with pytest.raises(lw.LineageError, match=message):
        lw.load(folder({"a/b/lineage.yml": text, "x.sql": ctas("t", "s")}))


def test_configs_of_ignored_hidden_and_vendored_folders_are_not_read(folder):
    broken = ("scratch/", ".old/", "build/", "p/dbt_packages/x/", "p/vendor/y/", "p/target/", "p/a/skip/")
    lineage = lw.load(folder({
        **{f"{one}lineage.yml": "tags: [" for one in broken},
        "lineage.yml": "ignore: {files: scratch/}", ".gitignore": "build/", "build/data.csv": "a,b\n1,2",
        "p/dbt_project.yml": "name: p\npackages-install-path: vendor", "p/models/m.sql": "SELECT x FROM s",
        "p/lineage.yml": "ignore: {files: /a/skip/}\ntags: {mine: m}",
    }))  # fmt: skip
    assert (field(lineage, "tags"), warnings(lineage)) == ({"m": ("mine",)}, [])


def test_another_tools_lineage_yml_does_not_break_the_load(folder):
    lineage = lw.load(folder({
        "dbt_project.yml": "name: p", "models/m.sql": "SELECT x FROM s",
        "models/lineage.yml": "version: 2\nmodels:\n  - {name: m, description: Mine}",
        "ingest/lineage.yaml": "version: 1\nsource: {type: mysql}\nsink: {type: rest}",
    }))  # fmt: skip
    assert field(lineage, "description") == {"m": "Mine"}
    assert warnings(lineage) == [("unknown-format", "ingest/lineage.yaml", 2)]


def test_a_model_that_its_manifest_speaks_for_stays_in_its_folder(folder):
    code = "SELECT {{ run_query('SELECT 1').columns[0].values()[0] }} FROM raw.people"
    model = {
        "resource_type": "model", "name": "m", "package_name": "p", "schema": "gold", "raw_code": code,
        "original_file_path": "models/hr/m.sql", "compiled_code": "SELECT ssn FROM raw.people",
    }  # fmt: skip
    metadata = {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "project_name": "p"}
    lineage = lw.load(folder({
        "dbt_project.yml": "name: p", "models/hr/m.sql": code,
        "models/hr/lineage.yml": "tags: {pii: people.ssn}\ndomains: {hr: /m.sql}",
        "target/manifest.json": json.dumps({"metadata": metadata, "nodes": {"model.p.m": model}}),
    }))  # fmt: skip
    assert ("gold.m", "ssn") in {(row.node, row.column) for row in lineage.tagged("pii")}
    assert field(lineage, "domain") == {"gold.m": "hr"}
