"""Finds the candidate in a model's reply."""

import re
from collections.abc import Sequence

_C_LANGUAGES = ("", "c", "cpp", "c++", "cc", "h", "c99", "c11", "openmp", "mpi")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|//[^\n]*", re.DOTALL)
_CODE_START = re.compile(
    r"^[ \t]*(#\s*(include|define|pragma|if)|/\*|//|(static|typedef|void|int64_t)\s)", re.MULTILINE
)


def extract_code(reply: str, entry_points: Sequence[str]) -> str:
    """The last block that defines the entry points, with earlier parts if the file was given in parts; or ""."""
    answer = _without_reasoning(reply.replace("\r\n", "\n"))
    blocks = _fenced_blocks(answer)
    defined = [{name for name in entry_points if _defines(code, name)} for _, code in blocks]
    if not any(defined):
        return _unfenced(answer, entry_points)
    complete = [index for index, names in enumerate(defined) if len(names) == len(entry_points)]
    last = complete[-1] if complete else max(index for index, names in enumerate(defined) if names)
    parts, have = [blocks[last][1]], set(defined[last])
    for (language, code), names in zip(blocks[:last][::-1], defined[:last][::-1], strict=True):
        if names & have or (len(have) == len(entry_points) and "#include" in parts[0]):
            break
        if names or (language in _C_LANGUAGES and _is_file_part(code)):
            parts.insert(0, code)
            have |= names
    return "\n".join(parts)


def _without_reasoning(reply: str) -> str:
    """Reasoning holds drafts. Some servers drop its opening tag, and a cut-off reply lacks the closing one."""
    after_reasoning = re.split(r"</(?:think|thinking|thought|reasoning)>", reply)[-1]
    return re.split(r"(?m)^\s*<(?:think|thinking|thought|reasoning)>", after_reasoning)[0]


def _fenced_blocks(text: str) -> list[tuple[str, str]]:
    from markdown_it import MarkdownIt

    # Models glue fences to the prose before them and to the last line of code.
    text = re.sub(r"(?m)^([^`\n]*[^`\s>*-])[ \t]*(```[\w+]*)[ \t]*$", r"\1\n\2", text)
    # With HTML on, a fence just after a tag such as <answer> would not be seen.
    tokens = MarkdownIt("commonmark", {"html": False}).parse(text)
    return [
        (re.split(r"[\s:]", token.info.strip().lower())[0], token.content) for token in tokens if token.type == "fence"
    ]


def _defines(code: str, name: str) -> bool:
    """Not a call, a prototype, a comment, or an outline whose body is `...`."""
    definition = rf"\w[\s)]*\b{name}\s*\([^;{{}}]*\)\s*\{{(?!\s*(\.\.\.|…))"
    return re.search(definition, _COMMENT.sub(" ", code)) is not None


def _is_file_part(code: str) -> bool:
    return _CODE_START.search(code) is not None and not _defines(code, "main")


def _unfenced(text: str, entry_points: Sequence[str]) -> str:
    """Chat windows copy code without its fence, and some models write none."""
    start = _CODE_START.search(text)
    ends = list(re.finditer(r"(?m)(\}[ \t;]*(/[/*].*)?|^[ \t]*#\s*(endif|pragma).*)$", text))
    code = text[start.start() : ends[-1].end()] + "\n" if start and ends else ""
    return code if any(_defines(code, name) for name in entry_points) else ""
