"""Teradata's abbreviations written out, and its LOCKING modifiers left out, wherever they stand."""

from sqlglot.tokenizer_core import Token, TokenType

_SHORT = {
    "INS": "INSERT", "UPD": "UPDATE", "DEL": "DELETE", "CT": "CREATE TABLE", "CV": "CREATE VIEW", "RV": "REPLACE VIEW",
    "CM": "CREATE MACRO",
}  # fmt: skip
_BEFORE_STATEMENT = ("", ";", "THEN", "ELSE", "BEGIN", "DO", "LOOP", "EXPLAIN")
_SEVERITIES = ("ACCESS", "READ", "SHARE", "WRITE", "EXCLUSIVE", "EXCL", "CHECKSUM", "COMMITTED")
#: `LOCKING TABLE db.t FOR LOAD COMMITTED` has this many words.
_LONGEST_LOCK = 8


def written_out(tokens: list[Token]) -> list[Token]:
    words = [token.text.upper() if token.end - token.start < len(token.text) else '"' for token in tokens] + ["", ""]
    kept: list[Token] = []
    at, before, earlier = 0, "", ""
    while at < len(tokens):
        word, token = words[at], tokens[at]
        if size := _lock_size(words, at):
            at += size
            continue
        opens = before in _BEFORE_STATEMENT or (before, earlier) == ("(", "AS")
        is_short = word in _SHORT and opens and words[at + 1] not in (".", "=", ",", ")", "END", "ELSE", "WHEN")
        for text in _SHORT[word].split() if is_short else ():
            kind = TokenType.__members__.get(text, TokenType.VAR)
            kept.append(Token(kind, text, token.line, token.col, token.start, token.end))
        kept += [] if is_short else [token]
        at, before, earlier = at + 1, word, before
    return kept


def _lock_size(words: list[str], at: int) -> int:
    for end in range(at + 2, min(at + _LONGEST_LOCK, len(words))) if words[at] in ("LOCK", "LOCKING") else ():
        is_after_name = words[at + 1] in ("TABLE", "VIEW", "DATABASE") and end > at + 2 and words[end - 1] != "."
        if words[end] in _SEVERITIES and (words[end - 1] in ("FOR", "IN", "LOAD", "ROW") or is_after_name):
            while words[end + 1] in ("MODE", "NOWAIT", "OVERRIDE"):
                end += 1
            return end + 1 - at
    return 0
