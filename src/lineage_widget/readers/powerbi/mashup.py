"""`DataMashup`, where older Power BI files keep their queries apart from the model."""

import io
import re

from lineage_widget.inputs.file import decode
from lineage_widget.inputs.unreadable import check_size
from lineage_widget.inputs.zips import Zip
from lineage_widget.languages.m.syntax import Code, parse_section
from lineage_widget.model.spans import SourceSpan
from lineage_widget.readers.powerbi.model import Model

_HEAD = re.compile(r'(?:#"(?:[^"]|"")*"|[^=])*=')
_WHOLE_QUERY = re.compile(r"SELECT \* FROM \[(.*)\]", re.DOTALL)


def section_in(data: bytes) -> str:
    """The M of all queries. It lies in a zip, after four bytes of version and four of length."""
    package = Zip(io.BytesIO(data[8 : 8 + int.from_bytes(data[4:8], "little")]), "zip of its queries")
    path = next((path for path in package.members if path.lower().endswith(".m")), None)
    if path is None:
        return ""
    check_size("queries.pq", package.members[path].file_size)
    return decode(package.read(path))


def add_queries(model: Model, section: str, at: SourceSpan) -> None:
    """A partition of such a file says `SELECT * FROM [query]`, or holds the SQL that its table's query folds to."""
    texts = {
        member.name: section[head.end() : member.end].rstrip(";")
        for member in parse_section(section)[1]
        if member.name and (head := _HEAD.match(section, member.start, member.end))
    }
    model.expressions |= {name: Code(text, at, has_lines=False) for name, text in texts.items()}
    for table in model.tables:
        for position, partition in enumerate(table.partitions):
            if partition.kind == "query" and partition.formula:
                whole = _WHOLE_QUERY.fullmatch(partition.formula.text)
                name = whole[1].replace("]]", "]") if whole else table.name
                name = name if name in texts else table.name  # It may still have the name from before a renaming.
                if name in texts:
                    table.partitions[position] = partition._replace(kind="m", formula=model.expressions[name])
                elif whole:  # It is no table of a database.
                    table.partitions[position] = partition._replace(kind="lost query")
