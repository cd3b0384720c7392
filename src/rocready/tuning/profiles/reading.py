"""Open files and folders of any known format, and count once what a profiler wrote down twice."""

import gzip
import os
import re
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from rocready.errors import InputError
from rocready.report import Finding
from rocready.tuning.profiles import rocpd
from rocready.tuning.profiles.csv_files import read_csv
from rocready.tuning.profiles.json_files import read_json
from rocready.tuning.profiles.recording import Kind, NoProfile, Recording, Span, Tally, Unreadable
from rocready.tuning.profiles.tables import saved_encoding

MOST_BYTES = 2 << 30
MOST_FILES = 2000

_SUFFIXES = re.compile(r"(?i)\.(csv|tsv|json|db)(\.gz)?$")
_KIND_IN_NAME = re.compile(
    r"(?:(?:^|[._])(?:(?:hip|hsa|marker|rccl|rocdecode|rocjpeg)(?:_api|_domain)?|kernel|memory_copy|copy|domain"
    r"|memory_allocation|scratch_memory)_(?:trace|stats)|(?:^|_)(?:counter_collection|results)|\.stats)+$"
)
_PASS = re.compile(r"(?:pmc|pass)_(\d+)")
_HOUR = 3600 * 10**9
_CONVERT = {
    ".pftrace": "a Perfetto trace: record with --output-format csv, json or rocpd",
    ".otf2": "an OTF2 trace: record with --output-format csv, json or rocpd",
    ".nsys-rep": "a report of NVIDIA's Nsight Systems",
    ".xlsx": "a workbook: save it as CSV",
    ".xls": "a workbook: save it as CSV",
    ".ods": "a workbook: save it as CSV",
    ".zip": "an archive: unpack it and give the folder",
    ".tar": "an archive: unpack it and give the folder",
    ".tgz": "an archive: unpack it and give the folder",
}


@dataclass
class Profile:
    """Everything that was read."""

    files: dict[str, str] = field(default_factory=dict)
    """The format of each."""
    runs: list[list[Span]] = field(default_factory=list)
    """Spans that share a clock and a stretch of time."""
    tallies: list[Tally] = field(default_factory=list)
    counters: dict[tuple[str, str], list[float]] = field(default_factory=lambda: defaultdict(list))
    untimed: bool = False
    wavefront: int | None = None
    findings: list[Finding] = field(default_factory=list)

    def spans(self, kind: Kind) -> Iterator[Span]:
        return (span for run in self.runs for span in run if span.kind == kind)


def read_profile(paths: Sequence[Path]) -> Profile:
    profile = Profile()
    recordings: dict[Path, Recording] = {}
    passed_over = []
    files = {file.resolve(): (file, path) for path in paths for file in _files(path)}
    for file, named in files.values():
        try:
            recordings[file] = _read_file(file)
        except NoProfile as cause:
            passed_over.append(f"{file} {cause}")
            if file == named and "agent_info" not in file.name:
                profile.findings.append(
                    Finding("profile-skipped", "warning", f"This file {cause}.", str(file))
                )
        except Unreadable as cause:
            if len(files) == 1:
                raise InputError(f"{file} {cause}") from None
            passed_over.insert(0, f"{file} {cause}")
            message = f"This file {cause}. The totals leave it out."
            profile.findings.append(Finding("profile-damaged", "error", message, str(file)))
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror or error}") from None
    if not recordings:
        raise InputError(passed_over[0] if passed_over else f"no CSV, JSON or rocpd file in {paths[0]}")
    _merge(recordings, profile)
    return profile


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        if not path.exists():
            raise InputError(f"{path} does not exist. To profile a command, put it after --")
        return [path]
    if (path / "pmc_perf.csv").is_file():  # rocprof-compute's sum of the passes that lie beside it.
        return [path / "pmc_perf.csv"]
    found: list[Path] = []
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += filter(Path.is_file, (Path(folder, n) for n in names if _SUFFIXES.search(n) and n[0] != "."))
        if len(found) > MOST_FILES:
            raise InputError(f"{path} has more than {MOST_FILES} data files: give the folder of one run")
    return sorted(found)


def _read_file(path: Path) -> Recording:
    if what := _CONVERT.get(Path(path.name.lower().removesuffix(".gz")).suffix):
        raise NoProfile(f"is {what}")
    with path.open("rb") as file:
        head = file.peek(16)
        if head.startswith(rocpd.MAGIC) and path.is_file():
            return rocpd.read_rocpd(path)
        too_large = Unreadable(
            f"is larger than the limit of {MOST_BYTES >> 30} GiB: record a shorter stretch"
        )
        if path.stat().st_size > MOST_BYTES:
            raise too_large
        stream = gzip.GzipFile(fileobj=file) if head.startswith(b"\x1f\x8b") else file
        blocks: list[bytes] = []
        try:
            while block := stream.read(1 << 24):
                if not blocks and block.count(b"\0\0\0\0", 0, 4096) and not block.startswith(rocpd.MAGIC):
                    raise NoProfile("is a binary file, and no profile. To profile a program, put it after --")
                blocks.append(block)
                if len(blocks) << 24 > MOST_BYTES:
                    raise too_large
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise Unreadable(f"is cut off or damaged: {error}") from None
    data = b"".join(blocks)
    del blocks
    if data.startswith(rocpd.MAGIC):
        with tempfile.TemporaryDirectory(prefix="rocready-") as scratch:
            Path(scratch, "db").write_bytes(data)
            return rocpd.read_rocpd(Path(scratch, "db"))
    start = data[:4096].decode(saved_encoding(data), errors="replace").lstrip()
    if not start and len(data) <= 4096:
        raise Unreadable("is empty: the profiler writes its files only when the program ends normally")
    return read_json(data) if start.startswith(("{", "[")) else read_csv(data, path.name.lower())


def _merge(recordings: dict[Path, Recording], profile: Profile) -> None:
    """For each process and kind, take the most detailed file. Later counter passes repeat the first."""
    first_pass = min(filter(None, map(_pass, recordings)), default=0)
    taken: set[object] = set()
    pieces: list[tuple[str, list[Span]]] = []
    by_detail = sorted(
        recordings.items(), key=lambda pair: (pair[1].untimed, not pair[1].spans, bool(pair[1].counters))
    )
    for path, recording in by_detail:
        process = str(path.parent / _KIND_IN_NAME.sub("", _SUFFIXES.sub("", path.name)))
        profile.files[str(path)] = recording.format
        profile.findings += (msgspec.structs.replace(each, path=str(path)) for each in recording.findings)
        profile.wavefront = profile.wavefront or recording.wavefront
        for key, values in recording.counters.items():
            profile.counters[key] += values
        if _pass(path) > first_pass:
            continue
        kinds = {each.kind for each in recording.spans} | {each.kind for each in recording.tallies}
        new = {kind for kind in kinds if (process, kind) not in taken}
        taken |= {(process, kind) for kind in new - {"other"}}
        spans = [span for span in recording.spans if span.kind in new]
        content = (len(spans), *((span.name, span.start, span.end) for span in spans[:1] + spans[-1:]))
        if spans and content not in taken:  # A copy under another name.
            taken.add(content)
            pieces.append((process, spans))
        profile.tallies += (each for each in recording.tallies if each.kind in new)
        profile.untimed |= recording.untimed and "kernel" in new
    profile.runs = _runs(pieces)


def _pass(path: Path) -> int:
    return max((int(found[1]) for part in path.parts[-3:-1] if (found := _PASS.fullmatch(part))), default=0)


def _runs(pieces: list[tuple[str, list[Span]]]) -> list[list[Span]]:
    """Files belong to one run if they overlap in time, or come from one process within the hour."""
    runs: list[list[Span]] = []
    processes: set[str] = set()
    reached = 0
    for process, spans in sorted(pieces, key=lambda piece: min(span.start for span in piece[1])):
        gap = min(span.start for span in spans) - reached
        if not runs or gap > (_HOUR if process in processes else 0):
            runs.append([])
            processes = set()
        runs[-1] += spans
        processes.add(process)
        reached = max(reached, max(span.end for span in spans))
    return [sorted(run, key=lambda span: span.start) for run in runs]
