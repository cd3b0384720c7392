"""Runs as files. A saved run is what `--json` prints."""

import json
import os
import re
import secrets
from pathlib import Path

import msgspec

from rocready.errors import InputError
from rocready.files import read_within
from rocready.home import state_dir
from rocready.journal import write_atomically
from rocready.machine.text import decoded
from rocready.report import Finding, Progress
from rocready.report.as_json import to_json
from rocready.tuning.bench.results import FORMAT, Benchmark

MOST_BYTES = 64 << 20
_MAKE_ONE = "make one with `rocready bench -o FILE`"


def save_run(run: Benchmark, path: str | os.PathLike[str] | None = None) -> Path:
    """In a folder, by default rocready's own, the file is named after the time. Returns the file."""
    target = place_for(path)
    if target.is_dir():
        stem = re.sub("[^0-9T]", "", run.time[:19])
        target /= f"{stem}-{secrets.token_hex(2)}.json"
    try:
        write_atomically(target, f"{to_json(run)}\n".encode())
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error
    return target


def keep_run(run: Benchmark, path: str | os.PathLike[str] | None, progress: Progress) -> bool:
    """Save a run that has results. A failure becomes one of its findings, so that they are still shown."""
    try:
        if run.results:
            progress.notice(f"Saved as {save_run(run, path)}")
    except (InputError, OSError) as error:
        run.findings.append(Finding("not-saved", "error", f"The run was not saved: {error}"))
        return False
    return bool(run.results)


def place_for(path: str | os.PathLike[str] | None) -> Path:
    """The file or folder, once it is known that a run can go there. Only an older run is overwritten."""
    target = _folder() if path is None else Path(path)
    if path is None or os.fspath(path).endswith(("/", os.sep)):
        target.mkdir(parents=True, exist_ok=True)
    folder = target if target.is_dir() else target.parent
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {target}: {folder} is not a folder that you can write to")
    if target.exists() and not target.is_dir() and (not target.is_file() or target.stat().st_size):
        try:
            if not target.is_file():
                raise InputError("not a file")
            load_run(target)
        except InputError:
            raise InputError(f"{target} exists and is not a saved run: choose another name") from None
    return target


def saved_runs() -> list[Path]:
    """Those in rocready's own folder, oldest first."""
    return sorted(_folder().glob("*.json"), key=lambda path: (path.name[:15], path.stat().st_mtime_ns))


def load_run(path: str | os.PathLike[str]) -> Benchmark:
    """Lines of a job's log may stand before and after it."""
    data = read_within(path, MOST_BYTES)
    if not (text := decoded(data)).strip():
        raise InputError(f"{path} is empty: {_MAKE_ONE}")
    start = re.search(r'^[ \t]*(\{)\s{0,100}"', text, re.MULTILINE)
    try:
        document = json.JSONDecoder().raw_decode(text, start.start(1))[0] if start else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is cut off or damaged: it is not valid JSON") from error
    if type(document.get("format")) is not int or "results" not in document:
        raise InputError(f"{path} is not a saved run: {_MAKE_ONE}")
    if document["format"] > FORMAT:
        raise InputError(f"{path} was written by a newer rocready: upgrade to read it")
    try:
        return msgspec.convert(document, Benchmark)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{path} is not a valid run: {error}") from error


def _folder() -> Path:
    return state_dir() / "bench"
