"""What the import contracts cannot see: knowledge that general code holds in its own names and texts."""

import ast
import re
from functools import cache
from pathlib import Path

import lineage_widget

PACKAGE = Path(lineage_widget.__file__).parent
SPECIFICS = (
    "pandas|polars|pydantic|boto|airflow|dbutils|dbt(?!able)|dql|openlineage|sqlflow|unity|power.?bi|lakehouse|onelake"
)
#: These are also the names of SQL's dialects, and words of their syntax.
DIALECTS = "spark|databricks|fabric|synapse|duckdb|delta"


@cache
def words_of(file):
    """The names and texts of a file's code. Comments and docstrings may give any example."""
    nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    fields = ("id", "attr", "name", "arg", "module", "value")
    words = (getattr(node, field, None) for node in nodes if node not in docstrings for field in fields)
    return {word for word in words if isinstance(word, str)}


def files_spelling(pattern, *folders):
    files = (file for folder in folders for file in (PACKAGE / folder).rglob("*.py"))
    search = re.compile(pattern, re.IGNORECASE).search
    return {file.relative_to(PACKAGE).as_posix() for file in files if any(map(search, words_of(file)))}


def test_the_core_names_no_library_format_or_platform():
    assert "readers/registry.py" in files_spelling(SPECIFICS, "readers")
    assert not files_spelling(SPECIFICS, "languages", "link", "plan")
    assert all(file.startswith("languages/sql/") for file in files_spelling(DIALECTS, "languages", "link", "plan"))


def test_only_languages_with_that_syntax_spell_a_placeholder_themselves():
    assert files_spelling(r"\$\\?\{", ".") == {
        "model/partial_text.py",
        "languages/scala.py",
        "languages/sql/syntax/placeholders.py",
        "libraries/kedro/configuration.py",
        "libraries/stdlib/text.py",
        "platforms/databricks/unread_parts.py",
        "platforms/databricks/settings.py",
    }


def test_nothing_that_makes_lineage_reads_a_clock():
    clocks = r"^(?:thread_time|process_time|perf_counter|monotonic)"
    assert "runtime/progress.py" in files_spelling(clocks, "runtime")
    assert not files_spelling(clocks, "languages", "libraries", "platforms", "readers", "exchange", "link", "plan")
