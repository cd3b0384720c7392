"""The official model: where it is published, and the files of it that are needed."""

import functools
from pathlib import Path

import msgspec

from rocready.catalog.tables import Record


class File(msgspec.Struct, frozen=True):
    size: int
    sha256: str


class Release(Record, frozen=True, kw_only=True):
    repository: str
    revisions: dict[str, str]
    """For each hub. Where that is a branch, the checksums alone pin the content."""
    files: dict[str, File]
    """The small ones first, so that a wrong mirror shows at once."""


@functools.cache
def official() -> Release:
    return msgspec.json.decode(Path(__file__).with_name("release.json").read_bytes(), type=Release)
