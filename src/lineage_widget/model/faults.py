"""The one report of a fault in our own code. It costs the piece of work that met it, and nothing else."""

from traceback import walk_tb

from lineage_widget.model.records import Diagnostic
from lineage_widget.model.spans import NOWHERE, SourceSpan

FAULT_CODE = "reader-failed"
_MOST_FRAMES = 40


def fault(error: BaseException, lost: str, at: SourceSpan = NOWHERE) -> Diagnostic:
    """The warning for an exception that nothing expected, where `lost` is a clause such as "This file is skipped".

    The traceback travels in the record, since a worker process has no log. It names modules and not paths, and the
    error's own text is left out, so that a user can paste it into a public report.
    """
    frames = [
        f"{frame.f_globals.get('__name__', '?')}:{line} in {frame.f_code.co_name}"
        for frame, line in walk_tb(error.__traceback__)
    ]
    message = (
        f"{lost}, because of a fault in lineage-widget ({type(error).__name__}), not in the input. "
        "Please report it, with this warning's traceback."
    )
    traceback = "\n".join(frames[-_MOST_FRAMES:])
    return Diagnostic(FAULT_CODE, message, at.file or None, at.line or None, at.cell or None, traceback=traceback)
