"""The part of a text that can name tables and files, for a gap of what was not read.

Nothing here parses, so it works on broken files too. In doubt a word stays: a missed table is worse than a false alarm.
"""

import html
import re
from collections.abc import Iterable

#: Keywords, types and settings that most files hold. They count only where a table is plainly meant.
_COMMON = frozenset(
    """all and any array as asc auto bigint binary bool boolean by case category char class code column columns command
    config connection content count create data database date datetime day decimal default delete desc description
    double else end error false field fields file files filter float format from full function group header id in index
    inner input insert int integer into is item items join key label left level limit line list load log main map max
    measure message min mode model month name none not null number object on options or order output package page
    parameter parameters path project properties property query report result results right row rows schema script
    select set settings size source sql state status step string sum table tables target task temp test text then time
    timestamp title tmp true type union update user using value values varchar variable version view when where with
    year""".split()  # noqa: SIM905
)
_PART = r"""[\[`"']?[\w$#{}-]+[\]`"']?"""
_NAME = rf"{_PART}(?:[./\\]{{1,2}}{_PART}){{0,9}}"
_AS_TABLE = re.compile(
    r"(?:\b(?:from|join|into|update|table|view|using|exists|copy|merge|resident|use|save|set|data)\s+"
    r"|\b(?:data|out)=|(?:table|tbl|ref|into|publish|schema)\w{0,20} ?\(\s*)"
    r"(?!\$?\{+(?:ctx\.)?ref\()"
    rf"({_NAME}(?:(?: +\w+){{0,2}} *,\s*{_NAME}){{0,20}})",
    re.IGNORECASE,
)
_AS_FILE = re.compile(r"\b\w+\.(?:csv|tsv|txt|dat|jsonl?|xml|xls[xm]?|parquet|avro|orc)\b", re.IGNORECASE)
_TABLE_KEY = re.compile(r"(?i)(?:table|view|rowset|entity|object|file|relation)s?[_ ]?(?:name|full_name)?$")
_PROSE_KEY = re.compile(r"(?i)description|comment|annotation|documentation|^\$schema|^xmlns|^xsi:")
_WORD = re.compile(r"\w+")
_JSON_TEXT = re.compile(r'"([^"\\\n]*(?:\\.[^"\\\n]*)*)"(\s*:)?')
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt]|(?=\"))|#\((?:lf|cr|tab)\)")
_XML_PART = re.compile(
    r"""<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<((?:[^<>"']|"[^"<]*"|'[^'<]*')*)>|([^<]+)""", re.DOTALL
)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_SETTING = re.compile(r"^[ \t-]*(?:([\w-]+)[ \t]*[:=](?=\s|$))?(.*)", re.MULTILINE)
_QUOTED = re.compile(
    r"""(?:(?<!\S)#|(?<!\S)//)[^\n]*|/\*.*?(?:\*/|\Z)|((?:\"\"\"|''').*?(?:\"\"\"|'''|\Z)|"(?:[^"\\]|\\.)*"?|`[^`]*`?|'[^'\n]*')""",
    re.DOTALL,
)
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#|//|--(?!\w)|REM\b|::).*", re.MULTILINE)


def in_text(text: str) -> str:
    """Each word, once. A common word or a single letter counts only where a table or file is plainly meant.

    >>> in_text("SELECT name, CAST(d AS date) FROM dbo.type JOIN orders")
    'cast dbo orders type'
    """
    plain = {word for word in _words(text) if len(word) > 1 and word not in _COMMON}
    return " ".join(sorted(plain | _words(" ".join(_AS_TABLE.findall(text) + _AS_FILE.findall(text)))))


def in_script(text: str) -> str:
    """For a language in which names stand bare, as in SQL or SAS."""
    return in_text(_COMMENT_LINE.sub("", text))


def in_quotes(code: str) -> str:
    """For a language in which names stand in quotes, as in Scala or R. What leads up to each tells its use.

    >>> in_quotes('val orders = spark.table("date") // "old"')
    'date'
    """
    texts = ((code[max(found.start() - 40, 0) : found.start()], found[1]) for found in _QUOTED.finditer(code))
    called = ((re.search(r"(?i)(?:table|tbl|ref|into|schema)\w*\([^()]*$", lead), text) for lead, text in texts if text)
    return in_settings(("table" if call else "", _unescaped(text)) for call, text in called)


def in_json(text: str, skipped: str = "(?!)") -> str:
    """The values, but for those under a key that fits `skipped`. A key with a dot may be a table's name too."""
    key, pairs = "", []
    for value, colon in _JSON_TEXT.findall(text):
        key = value if colon else key
        if not colon or "." in value:
            pairs.append((key, _unescaped(value)))
    return in_settings(pairs, skipped)


def in_yaml(text: str, skipped: str = "(?!)") -> str:
    """The values of `key: value` or `key = value` lines."""
    return in_settings(_SETTING.findall(_COMMENT_LINE.sub("", text)), skipped)


def in_xml(text: str) -> str:
    """The texts and the attributes' values. `<property name="table">` gives its text that key."""
    key, pairs = "", []
    for data, tag, between in _XML_PART.findall(text):
        if tag:
            attributes = {name: html.unescape(one or other) for name, one, other in _ATTRIBUTE.findall(tag)}
            element = tag.partition(" ")[0]
            key = attributes.get("name") or attributes.get("key") or element
            pairs += [(element if name.lower() == "name" else name, value) for name, value in attributes.items()]
        elif value := data or html.unescape(between).strip():
            pairs.append((key, value))
    return in_settings(pairs)


def in_settings(pairs: Iterable[tuple[str, str]], skipped: str = "(?!)") -> str:
    """The values of keys and values. Under a key such as `tableName`, any word counts."""
    kept = [(key, value) for key, value in set(pairs) if not (_PROSE_KEY.search(key) or re.fullmatch(skipped, key))]
    tables = _words(" ".join(value for key, value in kept if _TABLE_KEY.search(key[-40:]) and "\n" not in value))
    return " ".join(sorted(tables | _words(in_text("\n;".join(value for _, value in kept)))))


def in_any(text: str) -> str:
    """For a text whose start alone tells its kind."""
    start = text.lstrip()[:1]
    return in_xml(text) if start == "<" else in_json(text) if re.match(r'[\s\[]*\{\s*"', text) else in_text(text)


def in_bytes(data: bytes) -> str:
    """For a file that is binary or damaged: its longer runs of ASCII, in any UTF."""
    return in_any("\n".join(re.findall(r"[\t-\r -~]{8,}", data.replace(b"\0", b"").decode("latin_1"))))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _unescaped(text: str) -> str:
    """`\\n` may also start a part of a Windows path, so the text is kept as written too."""
    plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return text if plain == text else f"{plain}\n;{text}"
