"""Read the text to speak from a file or a pipe: as one text, or as one text on each line."""

import os

from rocready.errors import InputError
from rocready.files import read_within
from rocready.machine.text import decoded
from rocready.speech.text import check_text

MOST_BYTES = 16 << 20


def read_text(path: str | os.PathLike[str]) -> str:
    """UTF-8, or UTF-16 as Windows saves it. `-` is the standard input."""
    name = _name(path)
    text = decoded(read_within(os.path.expanduser(path), MOST_BYTES, name=name, stdin=True))
    for number, line in enumerate(text.split("\n"), 1):
        if "\ufffd" in line or "\0" in line:
            raise InputError(f"{name}, line {number}: this is not UTF-8 text; save the file as UTF-8")
    return text


def read_lines(path: str | os.PathLike[str]) -> dict[int, str]:
    """Each line that is not blank, by its number. Raises InputError if one cannot be spoken."""
    numbered = enumerate(map(str.strip, read_text(path).split("\n")), 1)
    lines = {number: line for number, line in numbered if line}
    if not lines:
        raise InputError(f"{_name(path)} is empty")
    for number, line in lines.items():
        try:
            check_text(line)
        except InputError as error:
            raise InputError(f"{_name(path)}, line {number}: {error}") from None
    return lines


def _name(path: str | os.PathLike[str]) -> str:
    return "the standard input" if os.fspath(path) == "-" else os.fspath(path)
