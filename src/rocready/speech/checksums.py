"""Read a SHA256SUMS file, and check large files without reading them again while they stay the same."""

import contextlib
import os
import posixpath
import re
from pathlib import Path

from rocready.errors import InputError
from rocready.home import cache_dir
from rocready.journal.files import write_atomically
from rocready.journal.model import digest
from rocready.machine.text import decoded
from rocready.tuning.models import verify_weights

# A smaller file could be hashed and then changed within one tick of the file system's clock.
REMEMBERED_FROM = 16 << 20

_SUM = "(?P<sum>[0-9a-fA-F]{64})"
_LINES = (re.compile(rf"\\?{_SUM}\s+\*?(?P<name>.+)"), re.compile(rf"SHA2?-?256 ?\((?P<name>.+)\) ?= {_SUM}"))


def read_sums(path: Path) -> dict[str, str]:
    """The checksum for each name, from the output of `sha256sum`, with or without `--tag`."""
    sums: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, decoded(path.read_bytes()).split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        if not (found := _LINES[0].fullmatch(line) or _LINES[1].fullmatch(line)):
            raise InputError(
                f"{path}, line {number}: expected a SHA-256 and a file name, as sha256sum writes"
            )
        name, value = posixpath.normpath(found["name"].replace("\\", "/")), found["sum"].lower()
        if sums.setdefault(name, value) != value:
            raise InputError(f"{path}, line {number}: a second, different checksum for {name}")
    return sums


def verify(path: Path, sha256: str) -> None:
    """Raises InputError unless the file has this checksum."""
    if remembered(path) != sha256:
        before = _stamp(path)
        verify_weights(path, sha256)
        if _stamp(path) == before:
            remember(path, sha256)


def checksum_of(path: Path) -> str:
    if not (sha256 := remembered(path)):
        remember(path, sha256 := digest(path))
    return sha256


def remembered(path: Path) -> str | None:
    """The checksum, if the file has not been touched since it was hashed."""
    with contextlib.suppress(OSError, ValueError):
        stamp, sha256 = _record(path).read_text("ascii").split()
        return sha256 if stamp == _stamp(path) else None
    return None


def remember(path: Path, sha256: str) -> None:
    with contextlib.suppress(OSError):  # The cache may be read-only.
        if path.stat().st_size >= REMEMBERED_FROM:
            _record(path).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(_record(path), f"{_stamp(path)} {sha256}\n".encode())


def _stamp(path: Path) -> str:
    """With the time of the last change of status, which a program cannot set back."""
    status = path.stat()
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _record(path: Path) -> Path:
    return cache_dir() / "speech" / "checksums-1" / digest(os.fsencode(path.resolve()))
