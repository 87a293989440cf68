"""Commands for a shell, from a cell, a magic, a subprocess or an operator. Each that may move data is a gap."""

import posixpath
import re

from lineage_widget.languages.python.contents import leaves
from lineage_widget.languages.python.values import NOT_MODELLED, Call, Unknown, Value
from lineage_widget.libraries import data_signs, harmless
from lineage_widget.libraries.core.session import LibraryModel, Session
from lineage_widget.libraries.core.steps import CALL_CODE
from lineage_widget.libraries.external_sql import scan_for_sql
from lineage_widget.model.gaps import Extent, Unread

_STARTS = ("run", "call", "check_call", "check_output", "Popen", "getoutput", "getstatusoutput", "system", "popen")
_QUOTED = re.compile(r"""\\\n|"[^"]*"|'[^']*'|(?<!\S)#[^\n]*|\$?\{[^{}]*\}|\d?>&\d""")
_SEPARATOR = re.compile(r"[\n;|&()`]+")
#: What may stand in front of a program.
_PRELUDE = re.compile(r"\w+=\S*|sudo|time|nohup|if|then|else|elif|fi|do|done|while|!|%%?(?:sh|bash)|-\S*|\$")
#: Programs with subcommands, as far as they only look or set up.
_LOOKS = re.compile(
    r"\S+(?: (?:s3|fs|dfs|storage|-m))? "
    r"-?(?:ls|du|rm|mkdir|mb|cat|head|auth|config|configure|login|pip|venv|-?version|V)\b"
)
_REDIRECT = re.compile(r">\s*(\S+)")


def run_command(session: Session, command: Value) -> None:
    """`command` is a text, or a list of words."""
    texts = session.texts
    if scan_for_sql(session, "a shell", command, session.host.written):
        return
    is_listed = isinstance(command, list | tuple)
    text = " ".join(map(texts.of, leaves(command)))
    session.limits.spend(len(text) // 50)
    if programs := data_programs(re.sub(r"[\n;|&()]", " ", text) if is_listed else text):
        # A command may hold a password, so only its program is named.
        message = f"The program {programs[0]!r} is not followed, so what it reads or writes is missing."
        session.steps.warn(CALL_CODE, message, programs[0], extent=Extent(), unread=Unread.of(text))


def data_programs(script: str) -> list[str]:
    """The programs in a script that may move data.

    >>> data_programs("cd in && ls | wc -l; sudo gsutil cp a gs://b\\ngsutil ls gs://b\\nhead -9 a.csv > b.csv")
    ['gsutil', 'head']
    """
    found = []
    for command in _SEPARATOR.split(_QUOTED.sub(_stand_in, script)):
        words = command.split()
        while words and _PRELUDE.fullmatch(words[0]):
            words.pop(0)
        if words and words[0] != "for":
            program = posixpath.basename(words[0])
            only_manages = program in harmless.TOOLS and harmless.TRANSFERS.isdisjoint(words)
            is_harmless = program in harmless.PROGRAMS or only_manages or _LOOKS.match(" ".join(words))
            if not is_harmless or any(map(data_signs.DATA_PATH.search, _REDIRECT.findall(command))):
                found.append(program if re.fullmatch(r"[\w.+-]{1,40}", program) and program != "_" else "a command")
    return found


def _stand_in(found: re.Match[str]) -> str:
    """Quotes and placeholders hide separators. A quoted path keeps its suffix."""
    if found[0][0] in "\"'":
        return re.sub(r"[^\w./-]", "_", found[0][1:-1])
    return "_" if found[0][-1] == "}" and found[0][0] != "#" else " "


class Subprocess(LibraryModel):
    def call(self, path: str, name: str, call: Call) -> Value:
        if name not in _STARTS or "()" in path:
            return NOT_MODELLED
        run_command(self.session, call.get(0, "args", "cmd", "command"))
        if sent := call.kwargs.get("input"):
            scan_for_sql(self.session, "a shell", sent, {})
            if rows := self.session.texts.ops_behind(sent):
                self.session.steps.escape(rows, "Rows go to a subprocess", "subprocess")
        return Unknown(name, f"{path}()", origin=path.partition(".")[0])
