"""From the running kernel to Inputs."""

from lineage_widget.inputs.file import digest
from lineage_widget.inputs.originals import Originals
from lineage_widget.link.inputs import Entry, Inputs
from lineage_widget.live.notebook.frames import live_frames
from lineage_widget.live.notebook.history import cell_runs, shell_with_history
from lineage_widget.live.notebook.project import KernelProject
from lineage_widget.readers.notebooks.kernel import PATH, Kernel, read_kernel


def notebook_inputs() -> Inputs:
    shell = shell_with_history()
    variables = {name: value for name, value in dict(shell.user_ns).items() if isinstance(name, str)}
    # The shell keeps each cell's result under `_`, `_7` and the like.
    frames = live_frames({name: value for name, value in variables.items() if not name.startswith("_")})
    scalars = {name: value for name, value in variables.items() if type(value) in (str, int)}
    runs = cell_runs(shell)
    originals = Originals(held={(PATH, run.number): run.text.encode(errors="replace") for run in runs})
    unit = read_kernel(KernelProject(PATH), Kernel(runs, frames, scalars, frozenset(variables)))
    # Of two readings of this notebook, one counts.
    return Inputs((Entry(unit, digest(PATH.encode())),) if unit.writes else (), originals=(originals,))
