"""Compare what a program printed with what it should print."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocready.errors import InputError
from rocready.files import read_within
from rocready.port.text import TextFile

MAX_EXPECTED_BYTES = 256 * 2**20
_NUMBER = re.compile(r"((?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\d.]\d))")
_SHOWN = 200


@dataclass(frozen=True)
class Difference:
    """The first lines that differ. A side that has ended is None."""

    line: int
    """In the output that was found."""
    wanted: str | None
    found: str | None

    def describe(self, wanted_label: str, found_label: str) -> str:
        width = max(len(wanted_label), len(found_label)) + 1
        pairs = zip(self.wanted or "", self.found or "", strict=False)
        start = max(0, next((index for index, (a, b) in enumerate(pairs) if a != b), 0) - _SHOWN // 2)
        return "".join(
            f"\n    {label + ':':{width}} {_excerpt(text, start)}"
            for label, text in ((wanted_label, self.wanted), (found_label, self.found))
        )


class Comparison:
    """Line ends, spaces at the end of a line and empty lines at the very end never count."""

    def __init__(self, tolerance: float = 0, ignore: Sequence[str] = ()) -> None:
        """`tolerance` is for numbers with a point or an exponent: absolute up to 1, relative above.

        Lines in which a pattern of `ignore` is found are left out on both sides.
        """
        if not 0 <= tolerance < math.inf:
            raise InputError(f"a tolerance is a number from 0 up, not {tolerance}")
        self.tolerance = tolerance
        try:
            self.ignore = [re.compile(pattern) for pattern in ignore]
        except re.error as error:
            raise InputError(f"{error.pattern!r} is no regular expression: {error}") from None

    def first_difference(self, wanted: str, found: str) -> Difference | None:
        ended = (found.rstrip().count("\n") + 1 + bool(found.strip()), None)
        for (_, one), (line, other) in itertools.zip_longest(
            self.lines(wanted), self.lines(found), fillvalue=ended
        ):
            if one is None or other is None or not self._same(one, other):
                return Difference(line, one, other)
        return None

    def lines(self, text: str) -> list[tuple[int, str | None]]:
        """The lines that count, with their numbers."""
        kept: list[tuple[int, str | None]] = list(self._not_ignored(text))
        while kept and not kept[-1][1]:
            kept.pop()
        return kept

    def _not_ignored(self, text: str) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(map(str.rstrip, re.split(r"\r*\n|\r", text)), 1):
            if not any(pattern.search(line) for pattern in self.ignore):
                yield number, line

    def _same(self, one: str, other: str) -> bool:
        if one == other or not self.tolerance:
            return one == other
        ours, theirs = _NUMBER.split(one), _NUMBER.split(other)
        # A sign or a digit more moves the padding of a column.
        words = [[part.split() for part in parts[::2]] for parts in (ours, theirs)]
        return words[0] == words[1] and all(map(self._close, ours[1::2], theirs[1::2]))

    def _close(self, one: str, other: str) -> bool:
        if not re.search("[.eE]", one + other):  # Counts and checksums are exact.
            return one == other
        return math.isclose(float(one), float(other), rel_tol=self.tolerance, abs_tol=self.tolerance)


def read_expected(path: Path) -> str:
    """The text of a file of expected output, also if a Windows shell saved it as UTF-16."""
    return decode(read_within(path, MAX_EXPECTED_BYTES, name=f"the expected output {path}"))


def decode(output: bytes) -> str:
    try:
        return TextFile("", output).text
    except UnicodeError:
        return output.decode(errors="surrogateescape")


def _excerpt(text: str | None, start: int) -> str:
    if text is None:
        return "(the output has ended)"
    # A no-break space from a web page would look like the space that it differs from.
    shown = text[start : start + _SHOWN].replace("\xa0", "\\xa0")
    return "..." * bool(start) + shown + "..." * (len(text) > start + _SHOWN)
