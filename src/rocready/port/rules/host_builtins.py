"""A project's own version of an x86 intrinsic, such as `__rdtsc`, whose name clang has built in."""

import re
from collections.abc import Iterator

from rocready.port.rules.context import Context
from rocready.port.source import Source
from rocready.port.text import Edit

# gcc, nvcc's host compiler, knows these names only from a header, so a program may define them.
_BUILT_IN = re.compile(r"(__rdtsc|_m_prefetchw?|_mm_(?:clflush|[gs]etcsr|[lms]fence|pause|prefetch))\s*\(")
_HEAD = re.compile(r"\b(?:static|_*(?:force)?inline_*|\w*INLINE\w*)\b[^;{}=#]*[\s*]\Z")
_BODY = re.compile(r"\)\s*(?:noexcept\s*)?\{")
_LONGEST_HEAD = 200


def rename_own_definitions(source: Source, context: Context) -> Iterator[Edit]:
    """Give the function another name for clang, from its first declaration on."""
    if "_rdtsc" not in source.text and "_mm_" not in source.text and "_m_prefetch" not in source.text:
        return
    code, first, defined = source.code, dict[str, int](), set[str]()
    for match in _BUILT_IN.finditer(code):
        head = _HEAD.search(code, max(0, match.start() - _LONGEST_HEAD), match.start())
        if head:
            first.setdefault(match[1], code.rfind("\n", 0, head.start()) + 1)
            if _BODY.match(code, source.closing(match.end() - 1)):
                defined.add(match[1])
    for name in sorted(defined):
        rename, start = f"#define {name} hip_compat_own_{name.lstrip('_')}", first[name]
        if rename not in code and not any(each.start <= start < each.end for each in source.directives):
            yield Edit(start, start, f"#ifdef __HIP__\n{rename} // clang has this name built in.\n#endif\n")
