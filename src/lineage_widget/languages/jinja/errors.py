"""Tell the errors that a template causes from faults in our own code, and word the former."""

import re
import sys
from itertools import takewhile
from traceback import walk_tb

from jinja2 import Template, TemplateError, TemplateSyntaxError

from lineage_widget.languages.budget import BudgetExceeded
from lineage_widget.languages.jinja.repair import UNRENDERED
from lineage_widget.languages.jinja.unknown import GAP

#: After these, taking out one line would not help.
LIMIT_ERRORS = (BudgetExceeded, RecursionError, MemoryError)
#: The packages that carry out what a template says. Its own compiled code has no name.
_ON_ITS_BEHALF = {"", "jinja2", "markupsafe", *sys.stdlib_module_names}


def is_template_error(error: Exception) -> bool:
    """Whether the template is to blame, as for `1 / 0`, `{}.pop('a')` or an argument of the wrong type.

    Any other exception that our own code raises is our fault, even in a function that the template has called. A
    `TypeError` or `ValueError` counts as a wrong argument only if it arose in that function's own module.
    """
    if isinstance(error, (TemplateError, *LIMIT_ERRORS)):
        return True
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    if not any(module.partition(".")[0] in ("", "jinja2") for module in modules):
        return False
    ours = list(takewhile(lambda module: module.partition(".")[0] not in _ON_ITS_BEHALF, reversed(modules)))
    called = {module for module in ours if not module.startswith(f"{__package__}.")}  # The sandbox only passes it on.
    return not ours or (isinstance(error, TypeError | ValueError) and len(called) <= 1)


def cause_of(error: Exception) -> str:
    """A template's error as a clause for a warning."""
    if isinstance(error, RecursionError):
        return "it calls itself without end"
    default = "it loops or grows without end" if isinstance(error, BudgetExceeded) else type(error).__name__
    text = getattr(error, "message", None) or str(error) or default
    return " ".join(re.sub(GAP, UNRENDERED, text).split()).rstrip(".")[:200]


def line_of(error: Exception, template: Template | None) -> int:
    """The template's line on which the error arose. There is no template where it could not be compiled."""
    if template is None:
        return error.lineno if isinstance(error, TemplateSyntaxError) else 1
    frames = walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_globals.get("__jinja_template__") is template]
    return template.get_corresponding_lineno(lines[-1]) if lines else 1
