"""Check a weight file before it is loaded."""

import os
from pathlib import Path

from rocready.errors import InputError
from rocready.home import expanded
from rocready.journal.model import digest
from rocready.machine.packs.sources import checksum

_POINTER = b"version https://git-lfs"


def verify_weights(path: str | os.PathLike[str], sha256: str) -> Path:
    """Return the path if the file has this SHA-256, and raise `InputError` if not. It is read as a stream."""
    file = expanded(path)
    try:
        wanted = checksum(sha256)
    except InputError:
        raise InputError(f"{sha256[:80]!r} is no SHA-256 checksum, which has 64 hexadecimal digits") from None
    try:
        if file.exists() and not file.is_file():
            raise InputError(f"{file} is not a file")
        if (found := digest(file)) == wanted:
            return file
        refuse_pointer(file)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    raise InputError(f"{file} has the SHA-256 {found}, not {wanted}: it is cut off, damaged or another file")


def refuse_pointer(file: Path) -> None:
    with file.open("rb") as stream:
        if stream.read(len(_POINTER)) == _POINTER:
            raise InputError(f"{file} is a Git LFS pointer, not the weights: run `git lfs pull`")
