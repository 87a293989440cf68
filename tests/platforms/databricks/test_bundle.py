"""Which files a bundle's globs take in."""

import pytest

import lineage_widget as lw


@pytest.mark.parametrize(
    ("glob", "jobs"), [("resources/*.yml", {"job:top"}), ("resources/**/*.yml", {"job:top", "job:deep"})]
)
def test_only_two_stars_cross_folders(tmp_path, glob, jobs):
    bundle = tmp_path / "shop [eu]"
    (bundle / "resources" / "old").mkdir(parents=True)
    (bundle / "databricks.yml").write_text(f"bundle: {{name: b}}\ninclude: ['{glob}']")
    for name, folder in (("top", "resources"), ("deep", "resources/old")):
        (bundle / folder / "job.yml").write_text(f"resources:\n  jobs:\n    {name}: {{tasks: []}}")
    assert {node.id for node in lw.load(tmp_path).nodes()} == jobs
