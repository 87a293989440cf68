"""Spark needs `file:` before a local path, which plain Python names without it."""

import pytest

import lineage_widget as lw
from tests.projects import laid_out


@pytest.mark.parametrize("scheme", ["file:", "file://", "FILE://localhost"])
def test_a_local_file_is_one_node_with_or_without_its_scheme(tmp_path, scheme):
    files = {
        "a.py": "import pandas as pd\npd.read_csv('/in/a.csv')[['x']].to_parquet('/local/b.parquet')",
        "b.py": f"spark.read.parquet('{scheme}/local/b.parquet').select('x').write.saveAsTable('t')",
    }
    hops = lw.load(laid_out(tmp_path, files), cache=False).upstream("t.x")
    assert [hop.node for hop in hops] == ["file:/local/b.parquet", "file:/in/a.csv"]
