"""Tokens that a release fills in are unknown parts, and a path under an unknown root links by a marked guess."""

import pytest

import lineage_widget as lw
from lineage_widget.queries.route import guessed_names
from tests.projects import laid_out, table_edges
from tests.readers.data_factory import factory

TOKENS = ["%ROOT%", "#{ROOT}#", "__ROOT__", "<ROOT>", "$(ROOT)"]
LAKE = "abfss://lake@acme.dfs.core.windows.net"
EXTERNAL = """CREATE EXTERNAL DATA SOURCE store WITH (TYPE = HADOOP, LOCATION = '{}');
GO
CREATE EXTERNAL TABLE ext.budget (amount INT) WITH (LOCATION = '/raw/budget/', DATA_SOURCE = store, FILE_FORMAT = f);
GO"""


def writer(path, source="erp.budget"):
    return f"spark.table('{source}').select('amount').write.parquet('{path}')"


@pytest.fixture
def load(tmp_path):
    return lambda files, **options: lw.load(laid_out(tmp_path, files), **options)


def sources(lineage):
    return {row.node for row in lineage.upstream("ext.budget") if not row.node.startswith("file:")}


@pytest.mark.parametrize("root", [*TOKENS, "abfss://<box>@<account>.dfs.core.windows.net"])
def test_an_unknown_root_is_the_only_storage_where_the_rest_is_written(load, root):
    lineage = load({"t.sql": EXTERNAL.format(root), "w.py": writer(f"{LAKE}/raw/budget/b.parquet")})
    assert sources(lineage) == {"erp.budget"}
    assert [gap.code for gap in lineage.origins("ext.budget.amount").gaps] == ["guessed-name"]
    assert guessed_names(lineage._graph)


def test_a_param_settles_the_root(load):
    files = {"t.sql": EXTERNAL.format("%ROOT%"), "w.py": writer(f"{LAKE}/raw/budget/b.parquet")}
    lineage = load(files, params={"ROOT": LAKE})
    assert (sources(lineage), list(lineage.warnings())) == ({"erp.budget"}, [])


@pytest.mark.parametrize(("home", "found"), [("", set()), ("a/", {"erp.a"})])
def test_of_two_storages_only_that_of_its_own_project_is_taken(load, home, found):
    files = {f"{key}/w.py": writer(f"s3://{key}/raw/budget/b.parquet", f"erp.{key}") for key in "ab"}
    assert sources(load(files | {f"{home}t.sql": EXTERNAL.format("%ROOT%")})) == found


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_in_a_tables_name(load, token):
    files = {"v.sql": f"CREATE VIEW dbo.v AS SELECT a FROM [{token}].s.t WHERE a LIKE '%ROOT%.x'\nGO"}
    assert table_edges(load(files, params={"root": "prod"})) == {("prod.s.t", "dbo.v")}
    assert [warning.code for warning in load(files).warnings()] == ["unresolved-parameter"]


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_in_a_linked_service(load, token):
    files = factory.pipeline("p", factory.copy(factory.erp("a"), factory.lake("out")))
    files |= factory.service("Lake", "AzureBlobFS", url=f"https://{token}.dfs.core.windows.net")
    assert "${root}" in factory.edges(factory.load(files)).pop().lower()


def test_a_guess_that_a_param_would_confirm_is_dotted(load):
    files = {"a.sql": "CREATE TABLE prod.s.t (a INT)", "b.sql": "CREATE VIEW v AS SELECT a FROM ${env}.s.t"}
    assert list(guessed_names(load(files)._graph)) == [("prod.s.t", "v")]
