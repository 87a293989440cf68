"""Each page's code runs from top to bottom, in a folder that holds what it names."""

import json
from contextlib import ExitStack
from pathlib import Path

import pytest

import lineage_widget as lw
from lineage_widget.api import magic
from tests.manual import inputs
from tests.manual.pages import PAGES, blocks
from tests.manual.platforms import stand_ins
from tests.manual.shell import Shell


@pytest.fixture(scope="module")
def given():
    with stand_ins() as names:
        yield names | inputs.variables() | {"lw": lw, "lineage": lw.demo()}


def run_page(page, names, folder):
    inputs.prepare(folder, "\n".join(code for _, code, _ in blocks(page)))
    with ExitStack() as stack:
        shell = Shell(stack)
        for language, code, line in blocks(page):
            if language == "python" and not code.startswith("%pip"):
                exec(compile("\n" * (line - 1) + code, str(page), "exec"), names)
            elif language in ("python", "sh", "bash", ""):
                for command in code.splitlines():
                    shell.run(command)
            elif language == "console":
                for command in code.splitlines():
                    shell.run(command[2:] if command.startswith("$ ") else "")
            elif language == "yaml":
                Path("example.yml").write_text(code, encoding="utf-8")
                assert lw.load(inputs.DEMO / "gold", config="example.yml").nodes()
            elif language == "json":
                document = json.loads(code)
                assert "nodes" not in document or lw.load(document, strict=True).edges()
            elif language == "sql":
                first, _, rest = code.partition("\n")
                assert (
                    magic.lineage(first.removeprefix("%%lineage"), rest)
                    if first.startswith("%%")
                    else lw.from_sql(code)
                )
            else:
                assert language == "text", f"{page.name}, line {line}: nothing runs a block of {language}."


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_code_runs(page, given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page, dict(given), tmp_path)


@pytest.mark.parametrize(
    "code", ["python\nlineage.trace('nothing')", "sh\nlineage-widget nodes --no-such-flag", "sh\nls", "yaml\ntagz: {}"]
)
def test_wrong_code_is_noticed(code, given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.md").write_text(f"```{code}\n```\n")
    with pytest.raises((lw.LineageError, AssertionError, pytest.fail.Exception)):
        run_page(tmp_path / "page.md", dict(given), tmp_path)
