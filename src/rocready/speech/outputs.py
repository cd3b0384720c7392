"""Where audio goes: a file, which appears whole or not at all, or a pipe."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from rocready.errors import InputError
from rocready.home import expanded
from rocready.journal.files import write_atomically
from rocready.speech.encoding import FORMATS, Encoder, save

_SUFFIXES = {f".{name}": name for name in FORMATS} | {".ogg": "opus", ".raw": "pcm"}


@dataclass(frozen=True)
class Output:
    target: Path | IO[bytes]
    format: str

    @property
    def name(self) -> str:
        return str(self.target) if isinstance(self.target, Path) else "-"

    def write(self, chunks: Iterable[NDArray[np.float32]], rate: int, *, stream: bool) -> None:
        """With `stream`, a pipe or a device gets each chunk as it comes."""
        with (
            _blaming(self.target if isinstance(self.target, Path) else "the audio"),
            contextlib.ExitStack() as stack,
        ):
            if isinstance(self.target, Path) and not _special(self.target):
                write_atomically(self.target, stack.enter_context(self._spooled(chunks, rate)))
                return
            pipe = (
                stack.enter_context(self.target.open("wb")) if isinstance(self.target, Path) else self.target
            )
            if stream:
                encoder = Encoder(self.format, rate)
                for samples in chunks:
                    pipe.write(encoder.write(samples))
                    pipe.flush()
                pipe.write(encoder.close())
            else:
                shutil.copyfileobj(stack.enter_context(self._spooled(chunks, rate)), pipe)
            pipe.flush()

    def _spooled(self, chunks: Iterable[NDArray[np.float32]], rate: int) -> IO[bytes]:
        """The complete audio, in a file that has no name, so that a kill leaves nothing behind."""
        with _blaming(f"a temporary file in {tempfile.gettempdir()}"), contextlib.ExitStack() as unfinished:
            spool = unfinished.enter_context(tempfile.TemporaryFile())
            save(spool, chunks, self.format, rate)
            spool.seek(0)
            unfinished.pop_all()
        return spool


@contextlib.contextmanager
def _blaming(what: Path | str) -> Iterator[None]:
    """A reader that has left is not an error of ours, and the command ends quietly for it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {what}: {error.strerror}") from error


def output_at(target: str | os.PathLike[str] | IO[bytes], format: str | None = None) -> Output:
    """Raises InputError now for what would fail once the work is done. The name implies the format."""
    _check_format(format)
    if not isinstance(target, str | os.PathLike):
        return Output(target, format or "wav")
    path = expanded(target)
    if path.is_dir() or os.fspath(target).endswith(("/", os.sep)):
        raise InputError(f"{path} is a folder: name a file, such as {path / 'speech.wav'}")
    if _special(path):
        return Output(path, format or _SUFFIXES.get(path.suffix.lower(), "wav"))
    named = _SUFFIXES.get(path.suffix.lower())
    if not (chosen := format or named):
        raise InputError(
            f"cannot tell the format of {path}: end it in .{', .'.join(FORMATS)}, or give --format"
        )
    if named and named != chosen:
        raise InputError(f"the name {path} does not suit --format {chosen}")
    _check_folder(Path(os.path.realpath(path)).parent, path)
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    return Output(path, chosen)


def outputs_in(
    folder: str | os.PathLike[str], numbers: Iterable[int], format: str | None = None
) -> list[Output]:
    """A file for each number, with names that sort. The folder is made if it is not there."""
    _check_format(format)
    path, wanted = expanded(folder), list(numbers)
    if not path.is_dir() and (path.exists() or path.suffix.lower() in _SUFFIXES):
        raise InputError(f"a file of lines is spoken into a folder, and {path} names a file")
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {path}: {error.strerror}") from error
    width = max(4, len(str(max(wanted))))
    return [output_at(path / f"{number:0{width}}.{format or 'wav'}") for number in wanted]


def spare(outputs: Iterable[Output], source: Path) -> None:
    """Raises InputError if one of them would replace this input."""
    for output in outputs:
        if isinstance(output.target, Path) and output.target.is_file() and output.target.samefile(source):
            raise InputError(f"{output.target} is also an input, and would be overwritten: name another file")


def _check_format(format: str | None) -> None:
    if format not in (*FORMATS, None):
        raise InputError(f"unknown format {str(format)[:40]!r}: give {', '.join(FORMATS)}")


def _check_folder(folder: Path, path: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {folder}")
    with _blaming(path):
        tempfile.TemporaryFile(dir=folder).close()


def _special(path: Path) -> bool:
    """A device or a named pipe, which must be written to and not replaced."""
    return path.exists() and not path.is_file()
