"""Choose, read and write the files of `rocready hipify`."""

import contextlib
import os
import stat
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec

from rocready import journal
from rocready.errors import InputError
from rocready.files import read_within
from rocready.port.hipify.translation import Options, Translation
from rocready.port.project import MAX_FILE_BYTES
from rocready.port.source import Source
from rocready.report import Finding, Result

BACKUP_SUFFIX = ".prehip"


class Rename(msgspec.Struct, frozen=True):
    cuda: str
    hip: str
    count: int


class HipifiedFile(msgspec.Struct):
    path: str
    lines: int
    renamed: list[Rename]
    text: str
    """The translated file's bytes, decoded as UTF-8 with `surrogateescape`."""

    @property
    def data(self) -> bytes:
        return self.text.encode(errors="surrogateescape")


class HipifyResult(Result, kw_only=True):
    files: list[HipifiedFile]


def hipify(
    paths: Sequence[str | Path],
    options: Options | None = None,
    *,
    in_place: bool = False,
    output: str | Path | None = None,
    exclude_dirs: Collection[str | Path] = (),
    exclude_files: Collection[str | Path] = (),
) -> HipifyResult:
    """Translate `paths`, and write the result `in_place`, to the file `output`, or nowhere.

    In place, a file is translated as it is now, and first copied to `FILE.prehip` if there is none yet.
    Raises `InputError` before anything is written if a file cannot be used.
    """
    if in_place and output is not None:
        raise InputError("choose either -o or -inplace")
    findings, chosen = [], []
    for path in map(Path, paths):
        if reason := _passed_over(path, in_place, exclude_dirs, exclude_files):
            findings.append(Finding("skipped", "note", f"not translated: {reason}", path.as_posix()))
        else:
            chosen.append(path)
    if all(os.path.isdir(path) for path in paths):
        raise InputError("hipify takes files; `rocready port` takes a folder")
    if output is not None and len(chosen) > 1:
        raise InputError(f"-o takes one file, not {len(chosen)}: use -inplace for several")
    root = Path(os.path.commonpath([path.resolve().parent for path in chosen] or [Path.cwd()]))
    with journal.exclusive(root) if in_place and root.is_dir() else contextlib.nullcontext():
        files, changes = [], []
        for path in chosen:
            data = read_within(path, MAX_FILE_BYTES)
            try:
                source = Source(path.as_posix(), data)
            except UnicodeError:
                if len(chosen) == 1:
                    raise InputError(f"{path} is not a text file") from None
                findings.append(
                    Finding("binary-file", "warning", "not translated: not text", path.as_posix())
                )
                continue
            translation = Translation(source, options or Options())
            findings += translation.findings
            renamed = [Rename(*pair, count) for pair, count in sorted(translation.renamed.items())]
            text = translation.data.decode(errors="surrogateescape")
            files.append(HipifiedFile(source.path, len(source.lines()), renamed, text))
            if in_place:
                changes += [*_backup(path, data), journal.Change(path.absolute(), translation.data)]
        if in_place:
            journal.apply(changes, summary=f"hipify {len(files)} file(s) in {root}", root=root)
    if output is not None and files:
        _write(Path(output), chosen[0], files[0].data)
    return HipifyResult(findings=findings, files=files)


def _passed_over(
    path: Path, in_place: bool, folders: Collection[str | Path], files: Collection[str | Path]
) -> str | None:
    """A wildcard brings in folders and the backups of an earlier run."""
    real = Path(os.path.realpath(path))
    if os.path.isdir(path):
        return "it is a folder"
    if in_place and path.name.endswith(BACKUP_SUFFIX):
        return "it is a backup"
    if any(real == Path(os.path.realpath(each)) for each in files):
        return "it is excluded"
    if any(real.is_relative_to(os.path.realpath(each)) for each in folders):
        return "its folder is excluded"
    return None


def _backup(path: Path, data: bytes) -> list[journal.Change]:
    backup = path.absolute().with_name(path.name + BACKUP_SUFFIX)
    return (
        [] if os.path.lexists(backup) else [journal.Change(backup, data, stat.S_IMODE(path.stat().st_mode))]
    )


def _write(output: Path, source: Path, data: bytes) -> None:
    try:
        if output.exists() and output.samefile(source):
            change = journal.Change(output.absolute(), data)
            journal.apply([change], summary=f"hipify {source}", root=source.resolve().parent)
        else:
            output.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from None
