"""Read a file that the user names, up to a limit."""

import os
import sys

from rocready.errors import InputError


def read_within(path: str | os.PathLike[str], limit: int, *, name: str = "", stdin: bool = False) -> bytes:
    """Reads no more than the limit, whatever the file is. With `stdin`, `-` is the standard input.

    `name` is what a message calls the file, in place of its path.
    """
    name = name or os.fspath(path)
    try:
        if stdin and os.fspath(path) == "-":
            data = sys.stdin.buffer.read(limit + 1) if sys.stdin else b""
        else:
            with open(path, "rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    if len(data) > limit:
        size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
        raise InputError(f"{name} is larger than the limit of {size}")
    return data
