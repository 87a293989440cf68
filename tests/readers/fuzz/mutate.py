"""Seeded damage to text and to parsed JSON or YAML.

`LINEAGE_WIDGET_FUZZ=100` makes every run a hundred times as long, and `LINEAGE_WIDGET_FUZZ_SEED=7` makes it another run.
"""

import copy
import os
import random
import re
import signal
from contextlib import contextmanager

SCALE = float(os.environ.get("LINEAGE_WIDGET_FUZZ", "1"))
SEED = os.environ.get("LINEAGE_WIDGET_FUZZ_SEED", "0")

_TOKEN = re.compile(r"\w+|\s+|.", re.S)
_SIGNS = (
    *"()[]{}<>'\"`\\,;:.=#@$%*-+/|&!?\n\t ",
    *("/*", "*/", "--", "//", "{{", "}}", "{%", "%}", "${", '"""', "''", "[]", "{}", "()", ".."),
    *("0", "-1", "1e999", "9" * 30, "null", "é", "İ", "²", "\u00a0", "\u2028", "\U0001f600"),
)
_VALUES = (
    None,
    True,
    False,
    0,
    -1,
    1.5,
    10**30,
    "",
    " ",
    "x",
    "a.b",
    ".",
    "*",
    "{{",
    [],
    [None],
    ["x"],
    [[]],
    [{}],
    [1],
)
_VALUES += ({}, {"x": None}, {"name": 1}, {"x": {"y": []}})


def texts(samples, count, words=()):
    """`count` damaged copies of the sample texts. `words` are more things to put in, such as a language's keywords."""
    rng, split = random.Random(SEED), [_TOKEN.findall(sample) for sample in samples]
    for _ in range(round(count * SCALE)):
        tokens = list(rng.choice(split))
        for _ in range(rng.choice((1, 1, 2, 4))):
            _damage_tokens(tokens, rng, rng.choice(split), (*_SIGNS, *(f" {word} " for word in words)))
        yield "".join(tokens)


def documents(samples, count):
    """`count` damaged copies of parsed documents: a value of the wrong type, a missing key, a part in the wrong place."""
    rng = random.Random(SEED)
    for _ in range(round(count * SCALE)):
        holder = [copy.deepcopy(rng.choice(samples))]
        for _ in range(rng.choice((1, 1, 2, 3))):
            _damage_document(holder, rng)
        yield holder[0]


@contextmanager
def surviving(case, *expected, seconds=20):
    """Fail, and show the case, if the block hangs or raises anything but the `expected` exceptions."""

    def hang(*_):
        raise _Hang(f"still running after {seconds} s")

    if timed := hasattr(signal, "SIGALRM"):
        before = signal.signal(signal.SIGALRM, hang)
        signal.alarm(seconds)
    try:
        yield
    except expected:
        pass
    except (Exception, _Hang) as error:
        raise AssertionError(f"{type(error).__name__}: {error}\non this input:\n{case!r}") from error
    finally:
        if timed:
            signal.alarm(0)
            signal.signal(signal.SIGALRM, before)


class _Hang(BaseException):
    """No `except Exception` in the code under test can swallow it."""


def _damage_tokens(tokens, rng, other, signs):
    start = rng.randrange(len(tokens) + 1)
    end, there = start + rng.choice((1, 1, 2, 3, 8, 30)), rng.randrange(len(other) + 1)
    match rng.randrange(8):
        case 0:
            del tokens[start:]
        case 1 | 2:
            del tokens[start:end]
        case 3:
            tokens[start:start] = tokens[start:end] * rng.choice((1, 1, 1, 60))
        case 4:
            tokens.insert(start, rng.choice(signs))
        case 5:
            tokens[start : start + 1] = [rng.choice(signs)]
        case 6:
            tokens[start:start] = other[there : there + end - start]
        case 7:
            tokens[start:end] = other[there : there + end - start]


def _damage_document(holder, rng):
    places, stack = [], [holder]
    while stack:
        parent = stack.pop()
        for key in list(parent) if isinstance(parent, dict) else range(len(parent)):
            places.append((parent, key))
            if isinstance(parent[key], dict | list):
                stack.append(parent[key])
    (parent, key), (other, other_key) = rng.choice(places), rng.choice(places)
    match rng.randrange(6):
        case 0 if parent is not holder:
            del parent[key]
        case 1:
            parent[key] = copy.deepcopy(other[other_key])
        case 2 if isinstance(parent[key], str):
            tokens = _TOKEN.findall(parent[key])
            _damage_tokens(tokens, rng, list(tokens), _SIGNS)
            parent[key] = "".join(tokens)
        case 3:
            parent[key] = rng.choice(([parent[key]], {"x": parent[key]}))
        case _:
            parent[key] = copy.deepcopy(rng.choice(_VALUES))
