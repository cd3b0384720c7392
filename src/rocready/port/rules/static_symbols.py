"""A `static` device variable that the host uses too, in a project with relocatable device code.

clang renames such a variable when it first meets a use by the host. GPU code further up has been emitted by
then, under the old name, and the device link fails.
"""

import re
from collections.abc import Iterator

from rocready.port.rules.context import Context
from rocready.port.source import Source
from rocready.port.text import Edit

_DECLARATION = re.compile(
    r"^[ \t]*(?P<head>(?:\w+[ \t]+){0,3}__(?:constant|device)__\s)(?P<rest>[^;(){}#=]{1,500})(?=[;={])",
    re.MULTILINE,
)
_NAME = re.compile(r"(\w+)\s*(?:\[[^\]]*\]\s*)*(?:,|\Z)")
_END = re.compile(r";[ \t]*(?=\r?\n)|;")


def use_on_host_first(source: Source, context: Context) -> Iterator[Edit]:
    if "static" not in source.text or ("__constant__" not in source.text and "__device__" not in source.text):
        return
    for match in _DECLARATION.finditer(source.code) if context.relocatable else ():
        end = source.find_outside_brackets(_END, match.end(), len(source.code))
        if (
            not re.search(r"\bstatic\b", match[0])
            or "operator" in match[0]
            or source.function_at(match.end())
        ):
            continue
        if not end or not source.code.startswith(("\n", "\r\n"), end.end()):
            continue
        names = _NAME.findall(re.sub(r"<.*>", " ", match["rest"]))
        uses = "".join(
            f"static inline const volatile void *hip_compat_use_{name}() {{ return &{name}; }}\n"
            for name in names
            if f"hip_compat_use_{name}(" not in source.code and name in context.host_symbols
        )
        if uses:
            guard = "#ifdef __CLANG_RDC__ // clang has to meet a use by the host before any by the GPU."
            yield Edit(end.end(), end.end(), f"\n{guard}\n{uses}#endif")
