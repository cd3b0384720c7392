"""Read the report file that emulated programs append their faults to (see `runtime/report.cpp`)."""

import os
from pathlib import Path

from rocready.report import Finding

_FORMAT = b"1"
_FIELDS = 5
_LAUNCHED = b"launched"

_FIXES = {
    "device-pointer-on-host": "Copy the data to the host first, or allocate it as managed memory.",
    "no-code-for-target": "Build the program again, with this target in HIP_ARCH or --offload-arch.",
    "not-emulated": "Run this part on an AMD GPU.",
    "out-of-bounds": "Guard the access. Even where its value is not used, clang takes it that the index is "
    "in range, and can drop other code for that thread.",
    "time-limit": "If the kernel is only slow, raise --time-limit or give it less work.",
}


def read_faults(report: Path, root: Path | None = None) -> list[Finding]:
    """The distinct faults in `report`, oldest first. Paths inside `root` become relative to it."""
    faults = (_finding(record, root) for record in _records(report) if record[1] != _LAUNCHED)
    return list(dict.fromkeys(faults))


def launched_kernels(report: Path) -> bool:
    """Whether any program that wrote to `report` ran a kernel."""
    return any(record[1] == _LAUNCHED for record in _records(report))


def _records(report: Path) -> list[list[bytes]]:
    try:
        fields = report.read_bytes().split(b"\0")[:-1]
    except FileNotFoundError:
        return []
    records = (fields[start : start + _FIELDS] for start in range(0, len(fields) - _FIELDS + 1, _FIELDS))
    return [record for record in records if record[0] == _FORMAT]


def _finding(record: list[bytes], root: Path | None) -> Finding:
    _, kind, message, path, line = record
    name, text = kind.decode(errors="replace"), message.decode(errors="replace")
    return Finding(
        name,
        "error",
        text.replace(f"called from {root.resolve()}/", "called from ") if root else text,
        _shown(Path(os.fsdecode(path)), root) if path else None,
        int(line) or None if line.isdigit() else None,
        _FIXES.get(name),
    )


def _shown(path: Path, root: Path | None) -> str:
    if root and path.is_absolute() and path.resolve().is_relative_to(root.resolve()):
        path = path.resolve().relative_to(root.resolve())
    return path.as_posix()
