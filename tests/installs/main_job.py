"""What a user does first. It runs in a fresh environment, in an empty folder, with nothing but the package installed."""

import json
import shutil
import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

import lineage_widget as lw

NOTEBOOK = 'spark.table("gold.totals").selectExpr("total * 2 AS doubled").write.saveAsTable("gold.report")'
FILES = {
    "sql/load.sql": "CREATE TABLE raw.orders (id INT, cents INT, status TEXT);\n"
    "CREATE TABLE silver.orders AS SELECT id, cents / 100 AS amount FROM raw.orders WHERE status = 'paid';\n"
    "CREATE VIEW gold.totals AS SELECT total FROM revenue;",
    "dbt/dbt_project.yml": "name: shop",
    "dbt/models/sources.yml": "sources: [{name: silver, tables: [{name: orders}]}]",
    "dbt/models/revenue.sql": "select sum(amount) as total from {{ source('silver', 'orders') }}",
    "report.ipynb": json.dumps({"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": NOTEBOOK}]}),
    "meta/Lineage.csv": "source;target\ngold.report;gold.board\n",
}
PATH = [("gold.totals", "total"), ("revenue", "total"), ("silver.orders", "amount"), ("raw.orders", "cents")]
NUMBER = "gold.report.doubled"


def command(*arguments):
    return subprocess.run(["lineage-widget", *arguments], capture_output=True, text=True)


def main():
    assert shutil.which("node") is None and sys.prefix in lw.__file__
    for name, text in FILES.items():
        Path("project", name).parent.mkdir(parents=True, exist_ok=True)
        Path("project", name).write_text(text)
    for _ in ("cold", "warm"):
        lineage = lw.load("project", strict=True)
        assert [(hop.node, hop.column) for hop in lineage.upstream(NUMBER)] == PATH
    assert "gold.board" in {hit.node for hit in lineage.impact("raw.orders.status")}
    assert lw.demo().warnings() == []

    shell = InteractiveShell.instance(user_ns={"lineage": lineage})
    with capture_output() as shown:
        shell.run_cell(f"w = lineage.show({NUMBER!r}); display(w)").raise_error()
    kinds = {kind for output in shown.outputs for kind in output.data}
    assert {"application/vnd.jupyter.widget-view+json", "text/html"} <= kinds, kinds
    widget = shell.user_ns["w"]
    widget.set_state({"selected": "raw.orders.cents"})
    assert widget.selected == "raw.orders.cents" and len(widget.get_state()["_esm"]) > 50_000

    for name in ("a.html", "a.svg", "a.mmd", "a.csv", "a.md", "a.xml", "a.jsonl", "a-graph.json"):
        lineage.save(name, focus=NUMBER)
        assert "cents" in Path(name).read_text(encoding="utf-8"), name
    assert [(hop.node, hop.column) for hop in lw.load("a-graph.json").upstream(NUMBER)] == PATH

    rows = json.loads(command("upstream", NUMBER, "-i", "project", "--json").stdout)
    assert [(row["node"], row["column"]) for row in rows] == PATH
    assert "raw.orders.cents" in command("-i", "project", "trace", NUMBER).stdout
    for arguments in (
        ["--help"],
        ["export", "--help"],
        ["lineage", "trace", "--help"],
        ["build", "project", "-o", "out"],
    ):
        assert (done := command(*arguments)).returncode == 0, done.stderr
    for arguments in (["trace"], ["info", "nothing", "-i", "project"]):
        assert (done := command(*arguments)).returncode == 2 and "Traceback" not in done.stderr, done.stderr

    versions = {name: version(name) for name in ("ipywidgets", "sqlglot")}
    is_compiled = not find_spec("sqlglot.parser").origin.endswith(".py")
    print(json.dumps(versions | {"python": f"3.{sys.version_info[1]}", "compiled": is_compiled}))


if __name__ == "__main__":
    main()
