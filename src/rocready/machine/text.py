"""Make sense of what programs print and people save."""

import codecs
import re

_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-B])")


def encoding_of(data: bytes) -> str:
    """UTF-8, unless the start shows PowerShell's UTF-16 or UTF-32."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if data[1:4:2] == b"\0\0":
        return "utf-16-le"
    return "utf-16-be" if data[0:3:2] == b"\0\0" else "utf-8-sig"


def decoded(data: bytes) -> str:
    """Plain text with `\\n` line ends, without colour codes."""
    return re.sub("\r+\n?", "\n", _ESCAPES.sub("", data.decode(encoding_of(data), "replace")))


def integer(text: object, base: int = 10) -> int | None:
    try:
        value = int(str(text).strip()[:40], base)
    except ValueError:
        return None
    return value if 0 <= value < 2**63 else None


def last_lines(text: str, count: int = 3) -> str:
    """The end of a program's output on one line, where it usually says what went wrong."""
    lines = [" ".join(line.split())[:300] for line in text[-20_000:].split("\n") if line.strip()]
    return " | ".join(lines[-count:])
