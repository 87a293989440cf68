"""M's operators, on all values but tables."""

from dataclasses import replace

from lineage_widget.languages.m.values import Unknown, Value, as_text, derived_from

#: The longest text or list that is kept. Doubling one in each step would fill any memory.
LONGEST = 1 << 18


def apply_operator(sign: str, operands: list[Value]) -> Value:
    left, right = operands[0], operands[-1]
    if sign == "&":
        if isinstance(left, dict) and isinstance(right, dict):
            return left | right
        if isinstance(left, list) and isinstance(right, list) and len(left) + len(right) < LONGEST:
            return left + right
        return concatenate(operands)
    if sign in ("=", "<>") and _are_scalars(operands):
        return (left == right) == (sign == "=")
    if sign in ("and", "or", "not") and all(isinstance(operand, bool) for operand in operands):
        return not left if sign == "not" else (left and right) if sign == "and" else (left or right)
    if sign == "??" and not isinstance(left, Unknown):
        return right if left is None else left
    return derived_from(operands)


def concatenate(pieces: list[Value], separator: str = "") -> Value:
    """A text, or where a piece is not known, an Unknown that holds the partial text."""
    texts = [as_text(piece) for piece in pieces]
    if sum(map(len, texts)) + len(separator) * len(texts) > LONGEST:
        return derived_from(pieces)
    text = separator.join(texts)
    return text if _are_scalars(pieces) else replace(derived_from(pieces), text=text)


def _are_scalars(values: list[Value]) -> bool:
    return all(isinstance(value, str | int | float | None) for value in values)
