"""Columns and tables whose names only the code gives."""

import lineage_widget as lw
from tests.projects import laid_out


def origins(tmp_path, files, column):
    found = lw.load(laid_out(tmp_path, files), cache=False).origins(column)
    return [(row.node, row.column) for row in found], found.complete


def test_labels_given_to_a_file_without_a_header_are_its_own(tmp_path):
    code = "import pandas as pd\nd = pd.read_csv('/a.csv', header=None)\nd.columns = ['x', 'y']\nd.to_parquet('/b')"
    assert origins(tmp_path, {"n.py": code}, "file:/b.y") == ([("file:/a.csv", "y")], True)


def test_a_constant_is_followed_through_fifty_imports(tmp_path):
    files = {f"m{at}.py": f"from m{at + 1} import NAME" for at in range(50)} | {"m50.py": "NAME = 'orders'"}
    files["job.py"] = "from m0 import NAME\nspark.table(NAME).select('id').write.saveAsTable('t')"
    assert origins(tmp_path, files, "t.id") == ([("orders", "id")], True)
