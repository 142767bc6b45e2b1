"""Whether C code is only a copy of other code."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""(?P<comment>/\*.*?(?:\*/|\Z)|//[^\n]*)|"(?:\\.|[^"\\\n]){0,1000}"|'(?:\\.|[^'\\\n]){1,8}'|\w+"""
    r"|\+\+|--|&&|\|\||[^\s\w]|\n",
    re.DOTALL,
)
Tokens = tuple[str, ...]


def is_copy(code: str, given: str) -> bool:
    """True if every definition in `code` is one of `given`'s, under the same directives.

    Comments, white space, includes, the order of the definitions and a `main` make no difference.
    """
    (directives, definitions), (given_directives, given_definitions) = _parts(code), _parts(given)
    return bool(definitions) and definitions <= given_definitions and directives == given_directives


def lines_kept(code: str, given: str) -> tuple[int, int]:
    """How many of the lines of `code` are in `given` too, and how many there are. Lone braces do not count."""
    lines, known = [line for line in _lines(code) if len(line) > 1], set(_lines(given))
    return sum(line in known for line in lines), len(lines)


def _lines(code: str) -> Iterator[Tokens]:
    line: list[str] = []
    for match in _TOKEN.finditer(re.sub(r"\\[ \t]*\n", "", code) + "\n"):
        if match[0] == "\n":
            yield tuple(line)
            line = []
        elif not match["comment"]:
            line.append(match[0])


def _parts(code: str) -> tuple[list[Tokens], set[Tokens]]:
    """The directives outside any definition, in order, and the definitions."""
    directives: list[Tokens] = []
    definitions: set[Tokens] = set()
    current: list[str] = []
    depth = 0
    for line in _lines(code):
        if line[:1] == ("#",):
            if current:
                current += line
            elif line[1:2] != ("include",):
                directives.append(line)
            continue
        for token in line:
            current.append(token)
            depth += (token == "{") - (token == "}")
            if depth <= 0 and token in ("}", ";"):
                definitions.add(tuple(current))
                current, depth = [], 0
    definitions.add(tuple(current))
    return directives, {one for one in definitions if len(one) > 1 and one[:3] != ("int", "main", "(")}
