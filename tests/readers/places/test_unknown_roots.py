"""A data source of unknown location finds its files however the code that writes them spells the place."""

import pytest

import lineage_widget as lw
from tests.projects import laid_out
from tests.readers.places.test_deployment_tokens import EXTERNAL, sources, writer


def table_at(path):
    create = f"spark.sql(\"CREATE TABLE dw.budget (amount INT) USING parquet LOCATION '{path}'\")\n"
    return create + "spark.table('erp.budget').select('amount').write.insertInto('dw.budget')"


@pytest.mark.parametrize("account", ["acme", "${account}"])
@pytest.mark.parametrize("code", [writer, table_at])
def test_a_folder_or_a_table_there_is_a_marked_guess(tmp_path, account, code):
    path = f"abfss://lake@{account}.dfs.core.windows.net/raw/budget/"
    lineage = lw.load(laid_out(tmp_path, {"t.sql": EXTERNAL.format("$(Root)"), "w.py": code(path)}))
    assert "erp.budget" in sources(lineage)
    assert all((node.kind == "file") == node.id.startswith("file:") for node in lineage.nodes())
    assert "guessed-name" in {gap.code for gap in lineage.origins("ext.budget.amount").gaps}
