"""The commands that make files: `export`, `build`, and `gaps --fix`."""

import json
import sys
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lineage_widget.cli.output import configure, printable, printable_lines, remark, write
from lineage_widget.cli.settings import PRINTING_OPTIONS, Settings, command, mention_warnings
from lineage_widget.cli.usage import Argument, flag, option
from lineage_widget.inputs.file import decode
from lineage_widget.model.errors import LineageError
from lineage_widget.queries.gaps import all_causes, ranked_causes
from lineage_widget.queries.trace_notes import trace_with_notes
from lineage_widget.runtime.saving import check_writable, old_content, overwrite_error, write_atomically

if TYPE_CHECKING:
    from lineage_widget.api.lineage import Lineage

_PRODUCER = "lineage-widget"


@command(
    Argument("file", "FILE", "The file to write."),
    option("--output -o", "FILE", "The same as FILE."),
    option("--focus", "X", "A node or node.column."),
    option("--format", "NAME", "Default: by the suffix."),
    flag("--no-evidence", "Leave out all SQL text."),
    option("--direction", "upstream|downstream|both", "Which way from the focus.", default="both"),
    option("--depth", "N", "How many hops from the focus.", type=int),
    option("--view", "graph|sankey", "The kind of diagram.", default="graph"),
    option("--theme", "auto|light|dark", "The diagram's colours.", default="auto"),
    option("--width", "PIXELS", "A figure's width. Default: 900.", type=int),
    option("--title", "TEXT", "A figure's title."),
    option("--color-by", "TAG", "Mark where this tag's data goes."),
    *(
        option(f"--{name} {name}s", "NAME", f"Only this {name}; repeatable.", multiple=True)
        for name in ("layer", "domain", "kind", "tag", "job")
    ),
    *PRINTING_OPTIONS,
)
def export(settings: Settings, file: str | None, output: str | None, no_evidence: bool, **options: Any) -> None:
    """Save the graph or a slice of it as .html, .svg, .png, .pdf, .xlsx, .mmd, .csv, .md, .json, .xml or .jsonl."""
    path = file or output
    if not path or (file and output):
        raise LineageError("Name one file to write, and the input with -i: `export lineage.html -i sql/`.")
    lineage = settings.load()
    lineage.save(path, evidence=not no_evidence, **options)
    _report(settings, lineage, [Path(path)])


@command(
    Argument("paths", "INPUT...", "What to read. Default: .", nargs=-1),
    option("--output -o", "DIR", "The folder to write to.", required=True),
    *PRINTING_OPTIONS,
)
def build(settings: Settings, paths: tuple[str, ...], output: str) -> None:
    """Write a stamped graph fragment for each kind of input, and a viewer.html beside them."""
    from lineage_widget.exchange.checksum import is_unedited
    from lineage_widget.export.parts import parts_by_kind

    folder = Path(output).expanduser()
    loaded = settings._replace(inputs=(*paths, *settings.inputs)).load()
    lineage = _without_earlier_build(loaded, folder)
    parts = {folder / f"{kind}-graph.json": part for kind, part in parts_by_kind(lineage._graph).items()}
    parts[folder / "viewer.html"] = lineage._graph
    files = {file: lineage._writer(file, None, {"focus": None, "evidence": True})(part) for file, part in parts.items()}
    read = {Path(entry.location) for entry in lineage._inputs.entries}
    for file in files:
        found = set(map(Path, loaded._paths.found_as(file)))
        if found and (found & read or not is_unedited(old_content(file))):
            raise overwrite_error(file)
        check_writable(file)
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in files.items():
        write_atomically(file, content)
    _report(settings, lineage, list(files))
    for other in sorted(set(folder.glob("*-graph.json")) - files.keys()):
        if other.resolve() not in read:
            remark(printable(f"'{other}' is not from this build. Delete it if it is out of date."))


def print_proposal(settings: Settings, lineage: "Lineage", x: str | None) -> None:
    from lineage_widget.export.proposal import proposed_config

    causes = all_causes(lineage._graph)
    if x is not None:
        causes = ranked_causes(lineage._graph, trace_with_notes(lineage._graph, x, "upstream")._touching)
    configure(sys.stdout, encoding="utf-8", errors="backslashreplace")
    # A tab means something in the user's YAML, and does nothing in a terminal.
    write("\t".join(map(printable_lines, proposed_config(causes, _config_text(settings, lineage)).split("\t"))))


def _config_text(settings: Settings, lineage: "Lineage") -> str:
    """The text of the `lineage.yml` that applies to the first input, which may be a zip."""
    first = Path(settings.paths[0]).expanduser().resolve()
    files = sorted(map(Path, filter(None, lineage._inputs.config_files)))
    own = [file for file in files if first in file.parents or file.parent == first.parent]
    file = next(iter(own or (files if settings.config or len(settings.paths) == 1 else ())), None)
    if file is None:
        return ""
    if file.is_file():
        return decode(file.read_bytes())
    with zipfile.ZipFile(outer := next(parent for parent in file.parents if parent.is_file())) as archive:
        return decode(archive.read(file.relative_to(outer).as_posix()))


def _without_earlier_build(lineage: "Lineage", folder: Path) -> "Lineage":
    """The lineage without the folder's own fragments, which would keep every table that was ever deleted."""
    from lineage_widget.api.lineage import Lineage

    inputs, target = lineage._inputs, folder.resolve()
    kept = tuple(e for e in inputs.entries if e.unit.source.producer != _PRODUCER or Path(e.location).parent != target)
    if not kept:
        raise LineageError(f"The input holds nothing but an earlier build in '{folder}'. Name what it was made from.")
    return lineage if len(kept) == len(inputs.entries) else Lineage(replace(inputs, entries=kept))


def _report(settings: Settings, lineage: "Lineage", files: list[Path]) -> None:
    if settings.as_json:
        write(json.dumps({"files": list(map(str, files))}, indent=2) + "\n")
    else:
        write("".join(f"Wrote {printable(str(file))}\n" for file in files))
    mention_warnings(lineage._graph)
