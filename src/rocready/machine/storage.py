"""Snapshots as files: one to a file, or many as `srun` and `pdsh` print them."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from rocready.errors import InputError
from rocready.files import read_within
from rocready.machine.snapshot import FORMAT, PROBES, Snapshot
from rocready.machine.text import decoded

MOST_BYTES = 64 << 20
_LABELLED = re.compile(r"\s*([\w.@-]{1,255}): ?(.*)")
_START = re.compile(r'\{\s*"')
_MAKE_ONE = "make one with `rocready doctor --save-snapshot FILE`"


def load_snapshot(path: str | os.PathLike[str]) -> Snapshot:
    """The snapshot that `doctor --save-snapshot` wrote to `path`."""
    snapshots = load_snapshots(path)
    if len(snapshots) > 1:
        raise InputError(f"{os.fspath(path)} holds {len(snapshots)} snapshots, and one is needed")
    return snapshots[0]


def load_snapshots(*paths: str | os.PathLike[str]) -> list[Snapshot]:
    """All in these files, in these folders' `*.json`, or for `-` on standard input. Each is given a label."""
    files: list[Path] = []
    for path in map(Path, paths):
        inside = sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path} holds no .json file: {_MAKE_ONE}")
        files += inside
    by_stem = len({path.stem for path in files}) == len(files)
    texts = ((path, decoded(read_within(path, MOST_BYTES, stdin=True))) for path in files)
    return [each for path, text in texts for each in _parse(text, path, path.stem if by_stem else str(path))]


def snapshot_text(snapshot: Snapshot, *, one_line: bool = False) -> str:
    """As it is saved: without personal details, and in ASCII."""
    from rocready.machine.privacy import anonymous

    return json.dumps(msgspec.to_builtins(anonymous(snapshot)), indent=None if one_line else 2) + "\n"


def save_snapshot(snapshot: Snapshot, path: str | os.PathLike[str]) -> Path:
    """Write it without personal details. In a folder, the file is named after this host. Returns the file."""
    import platform

    from rocready.journal import write_atomically

    target = Path(path)
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        target.mkdir(parents=True, exist_ok=True)
        target /= f"{platform.node() or 'snapshot'}.json"
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is not a file: use - for standard output")
    if target.exists() and target.stat().st_size:
        with target.open("rb") as file:
            if not re.match(r'\{\s*"format": \d+,\s*"label"', decoded(file.read(200))):
                raise InputError(f"{target} exists and is not a snapshot: choose another name")
    try:
        write_atomically(target, snapshot_text(snapshot).encode())
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error
    return target


def _parse(text: str, path: Path, name: str) -> list[Snapshot]:
    if '"format"' not in text:
        return [_from_listing(text, path, name)]
    # Each node's lines are joined again: they come mixed with those of others, and long ones in pieces.
    streams: dict[str | None, list[str]] = {}
    for line in text.split("\n"):
        match = _LABELLED.fullmatch(line)
        streams.setdefault(match[1] if match else None, []).append(match[2] if match else line)
    labelled = any(label and '"format"' in "".join(lines) for label, lines in streams.items())
    snapshots = []
    for label, lines in streams.items():
        try:
            found = list(_documents("".join(lines), f"{path} ({label})" if label else str(path)))
        except InputError as error:
            if not label:
                raise
            found = [_silent(str(error))]
        if not found and labelled and label and label not in ("srun", "slurmstepd", "clush"):
            found = [_silent(f"it sent no snapshot: {lines[-1][:200]}")]
            label = lines[0].partition(":")[0][:80] if label.startswith("pdsh@") else label
        for number, snapshot in enumerate(found, 1):
            snapshot.label = (label or name) + f"#{number}" * (len(found) > 1)
        snapshots += found
    if not snapshots:
        raise InputError(f"{path} is not a snapshot: {_MAKE_ONE}")
    # pdsh reports a node that failed twice: in the node's name and in its own.
    return list({snapshot.label: snapshot for snapshot in reversed(snapshots)}.values())[::-1]


def _documents(text: str, source: str) -> Iterator[Snapshot]:
    position = 0
    while start := _START.search(text, position):
        try:
            document, position = json.JSONDecoder().raw_decode(text, start.start())
            version = document.get("format")
            if not isinstance(document.get("system"), dict):
                raise InputError(f"{source} is not a snapshot: {_MAKE_ONE}")
            if type(version) is not int:
                raise InputError(f"{source} is not a snapshot: its format is {version!r:.40}, not {FORMAT}")
            if version > FORMAT:
                raise InputError(f"{source} was written by a newer rocready: upgrade to read it")
            yield msgspec.convert(document, Snapshot)
        except msgspec.ValidationError as error:
            raise InputError(f"{source} is not a valid snapshot: {error}") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{source} is cut off or damaged: it is not valid JSON") from error


def _silent(reason: str) -> Snapshot:
    return Snapshot(unchecked=dict.fromkeys(PROBES, reason))


def _from_listing(text: str, path: Path, name: str) -> Snapshot:
    """What rocminfo or a like tool printed says which GPUs there are, and no more."""
    from rocready.machine.listings import parse_gpus

    snapshot = _silent("the file lists only the GPUs")
    snapshot.label, snapshot.gpus = name, parse_gpus(text)
    if not snapshot.gpus:
        raise InputError(f"{path} is {'' if text.strip() else 'empty, and so '}not a snapshot: {_MAKE_ONE}")
    del snapshot.unchecked["gpus"]
    return snapshot
