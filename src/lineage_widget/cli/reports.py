"""The commands that write files: `export` and `build`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lineage_widget.cli.output import printable, remark, write
from lineage_widget.cli.settings import Settings, mention_warnings
from lineage_widget.graph.errors import LineageError

if TYPE_CHECKING:
    from lineage_widget.lineage import Lineage

_VIEWER = "viewer.html"
_PRODUCER = "lineage-widget"


def _filter(flag: str) -> Any:
    return typer.Option(f"--{flag}", metavar="NAME", help=f"Only this {flag}; repeatable.")


def _choice(flag: str, choices: str, help: str) -> Any:
    return typer.Option(f"--{flag}", metavar=choices, help=help)


def export(
    _: typer.Context,
    settings: Settings,
    *,
    file: Annotated[str | None, typer.Argument(metavar="FILE", help="The file to write.")] = None,
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help="The same as FILE.")] = None,
    focus: Annotated[str | None, typer.Option("--focus", metavar="X", help="A node or node.column.")] = None,
    format: Annotated[str | None, typer.Option("--format", metavar="NAME", help="Default: by the suffix.")] = None,
    no_evidence: Annotated[bool, typer.Option("--no-evidence", help="Leave out all SQL text.")] = False,
    direction: Annotated[str, _choice("direction", "upstream|downstream|both", "Which way from the focus.")] = "both",
    depth: Annotated[int | None, typer.Option("--depth", metavar="N", help="How many hops from the focus.")] = None,
    view: Annotated[str, _choice("view", "graph|sankey", "The kind of diagram.")] = "graph",
    theme: Annotated[str, _choice("theme", "auto|light|dark", "The diagram's colours.")] = "auto",
    layers: Annotated[list[str] | None, _filter("layer")] = None,
    domains: Annotated[list[str] | None, _filter("domain")] = None,
    kinds: Annotated[list[str] | None, _filter("kind")] = None,
    tags: Annotated[list[str] | None, _filter("tag")] = None,
    jobs: Annotated[list[str] | None, _filter("job")] = None,
) -> None:
    """Save the graph or a slice of it as .html, .svg, .png, .mmd, .csv, .md, .json, .xml or .jsonl."""
    path = file or output
    if not path or (file and output):
        raise LineageError("Name one file to write, and the input with -i: `export lineage.html -i sql/`.")
    lineage = settings.load()
    lineage.save(
        path, focus=focus, format=format, evidence=not no_evidence,
        direction=direction, depth=depth, view=view, theme=theme,  # type: ignore[arg-type]
        layers=layers, domains=domains, kinds=kinds, tags=tags, jobs=jobs,
    )  # fmt: skip
    _report(settings, lineage, [Path(path)])


def build(
    _: typer.Context,
    settings: Settings,
    *,
    paths: Annotated[list[str] | None, typer.Argument(metavar="INPUT...", help="What to read. Default: .")] = None,
    output: Annotated[str, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")],
) -> None:
    """Write a stamped graph fragment for each kind of input, and a viewer.html beside them."""
    from lineage_widget.saving import check_writable, is_input, old_content, write_atomically
    from lineage_widget.view.options import ViewOptions
    from lineage_widget.writers.checksum import is_unedited
    from lineage_widget.writers.export import prepare
    from lineage_widget.writers.fragment import write_fragment
    from lineage_widget.writers.html import write_html
    from lineage_widget.writers.parts import parts_by_kind

    folder = Path(output).expanduser()
    loaded = Settings(paths).then(settings).load()
    lineage = _without_earlier_build(loaded, folder)
    graph, inputs = lineage._graph, lineage._inputs
    files = {
        folder / f"{kind}-graph.json": write_fragment(prepare(part, None, ViewOptions(), True, inputs.roots))
        for kind, part in parts_by_kind(graph).items()
    }
    files[folder / _VIEWER] = write_html(prepare(graph, None, ViewOptions(), True, inputs.roots))
    read = {Path(entry.location) for entry in inputs.entries}
    for file in files:
        if (found := loaded._paths.found_as(file)) and (
            read & set(map(Path, found)) or not is_unedited(old_content(file))
        ):
            raise is_input(file)
        check_writable(file)
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in files.items():
        write_atomically(file, content)
    _report(settings, lineage, list(files))
    for other in sorted(set(folder.glob("*-graph.json")) - files.keys()):
        if other.resolve() not in read:
            remark(printable(f"'{other}' is not from this build. Delete it if it is out of date."))


def _without_earlier_build(lineage: "Lineage", folder: Path) -> "Lineage":
    """Where the folder lies inside the input, reading it again would keep every table that was ever deleted."""
    from lineage_widget.lineage import Lineage

    inputs, target = lineage._inputs, folder.resolve()
    kept = tuple(
        entry
        for entry in inputs.entries
        if entry.unit.source.producer != _PRODUCER or Path(entry.location).parent != target
    )
    if not kept:
        raise LineageError(f"The input holds nothing but an earlier build in '{folder}'. Name what it was made from.")
    return lineage if len(kept) == len(inputs.entries) else Lineage(replace(inputs, entries=kept))


def _report(settings: Settings, lineage: "Lineage", files: list[Path]) -> None:
    if settings.as_json:
        write(json.dumps({"files": list(map(str, files))}, indent=2) + "\n")
    else:
        write("".join(f"Wrote {printable(str(file))}\n" for file in files))
    mention_warnings(lineage._graph)
