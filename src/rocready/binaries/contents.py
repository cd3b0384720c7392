"""What kind of binary a file is, and which GPUs it holds code for."""

import contextlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rocready.binaries import bundles, code_objects, containers, imports, kpacks
from rocready.binaries.region import Malformed, Region
from rocready.binaries.target_ids import TargetId, gfx_names, parse
from rocready.errors import InputError

Kind = Literal["linked", "object", "archive", "code-object", "bundle", "kpack", "other"]

# Windows images cut section names to eight characters.
_AMD_SECTIONS = (".hip_fatbin", ".hip_fat", ".llvm.offloading")
_NVIDIA_SECTIONS = (".nv_fatbin", ".nv_fatb", "__nv_relfatbin", "__nv_rel")
_NVIDIA_FATBIN_MAGIC = b"\x50\xed\x55\xba"
_ELF_KINDS: dict[int, Kind] = {
    containers.ET_REL: "object",
    containers.ET_EXEC: "linked",
    containers.ET_DYN: "linked",
}
_EMBEDDED_MAGICS = (bundles.PLAIN_MAGIC, bundles.COMPRESSED_MAGIC, code_objects.MAGIC)
_MOST_FALSE_STARTS = 1000

MAGICS = (
    containers.ELF_MAGIC,
    containers.PE_MAGIC,
    containers.COFF_MAGIC,
    containers.ARCHIVE_MAGIC,
    *bundles.MAGICS,
    kpacks.MAGIC,
    _NVIDIA_FATBIN_MAGIC,
)
"""How every file starts that is not of the kind `other`, thin archives aside."""


@dataclass
class Contents:
    kind: Kind = "other"
    """`linked` is a host program or library; `code-object`, `bundle` and `kpack` are device code."""
    targets: list[str] = field(default_factory=list)
    """Sorted gfx names, without feature suffixes."""
    nvidia: bool = False
    damaged: bool = False
    """Part of the file is cut off or cannot be understood, so `targets` may lack some."""
    units: Counter[frozenset[TargetId]] = field(default_factory=Counter, compare=False)
    """How many source files were compiled for each set of targets."""
    embedded: set[TargetId] = field(default_factory=set, compare=False)
    """Code that lies in a program's data, for it to load by itself. It is not in `targets`."""
    needs: list[str] = field(default_factory=list, compare=False)
    """The libraries that a linked file names."""
    soname: str | None = field(default=None, compare=False)
    kpack: kpacks.Reference | None = field(default=None, compare=False)
    """Where its device code was moved to."""
    packed: dict[str, set[TargetId]] = field(default_factory=dict, compare=False)
    """What a kpack file holds for each library."""

    @property
    def linked(self) -> bool:
        return self.kind == "linked"

    @property
    def ids(self) -> set[TargetId]:
        return {each for unit in self.units for each in unit}


def gpu_targets(path: Path) -> list[str]:
    """The AMD targets that the file holds code for; none for a file of any other kind."""
    return examine(path).targets


def examine(path: Path, *, embedded: bool = False) -> Contents:
    """Read `path` without running anything. Only a file that cannot be opened is an error.

    `embedded` also searches the whole of a program that has no section of GPU code.
    """
    try:
        with _opened(path) as file:
            return examine_region(file, path.parent, embedded=embedded)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def examine_region(file: Region, folder: Path | None = None, *, embedded: bool = False) -> Contents:
    """`folder` is where the members of a thin archive are looked for."""
    found = Contents()
    if folder and file.starts_with(containers.THIN_ARCHIVE_MAGIC):
        _read_thin_archive(file, folder, found)
    elif file.starts_with(containers.ARCHIVE_MAGIC):
        _read_archive(file, found)
    else:
        found.kind = _read(file, found)
    if embedded and found.linked and not (found.units or found.kpack or found.nvidia or found.damaged):
        found.embedded = set(_embedded(file))
    found.targets = gfx_names(found.ids)
    return found


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Region]:
    if path.stat().st_size == 0 or not path.is_file():  # Opening a pipe would wait for ever.
        yield Region.of(b"")
        return
    with path.open("rb") as file:
        yield Region.of(file)


def _read_archive(file: Region, found: Contents) -> None:
    found.kind = "archive"
    try:
        for member in containers.archive_members(file):
            _read(member, found)
    except Malformed:
        found.damaged = True


def _read_thin_archive(file: Region, folder: Path, found: Contents) -> None:
    found.kind = "archive"
    try:
        for name in dict.fromkeys(containers.thin_archive_names(file)):
            with _opened(folder / os.fsdecode(name)) as member:
                _read(member, found)
    except (Malformed, OSError, ValueError):  # ValueError: a NUL in the name.
        found.damaged = True


def _read(file: Region, found: Contents) -> Kind:
    """Add the GPU code of one file or archive member to `found`."""
    kind: Kind = "other"
    try:
        if file.starts_with(containers.ELF_MAGIC):
            header = containers.elf_header(file)
            if header.machine == containers.EM_AMDGPU:
                kind = "code-object"
                _add([code_objects.code_object_target(file)], found)
            elif header.machine == containers.EM_CUDA:
                kind, found.nvidia = "code-object", True
            elif header.type in _ELF_KINDS:
                kind = _ELF_KINDS[header.type]
                sections = _read_sections(containers.elf_sections(file), file.size, found)
                found.needs, found.soname = imports.elf_names(sections)
        elif file.starts_with((containers.PE_MAGIC, containers.COFF_MAGIC)):
            kind = "linked" if containers.coff_start(file) else "object"
            _read_sections(containers.coff_sections(file), file.size, found)
            found.needs = list(imports.pe_names(file))
        elif file.starts_with(bundles.MAGICS):
            kind = "bundle"
            _add_bundles(file, found)
        elif file.starts_with(kpacks.MAGIC):
            kind = "kpack"
            found.packed = kpacks.libraries(file)
            _add((each for ids in found.packed.values() for each in ids), found)
        elif file.starts_with(_NVIDIA_FATBIN_MAGIC):
            kind, found.nvidia = "bundle", True
    except Malformed:
        found.damaged |= kind != "other"
    return kind


def _read_sections(
    sections: Iterable[tuple[str, Region]], file_size: int, found: Contents
) -> dict[str, Region]:
    """Return the sections that describe linking."""
    unread, linking, relocatable = file_size, {}, set()
    for name, data in sections:
        if name in _AMD_SECTIONS:
            unread -= data.size
            if unread < 0:  # Overlapping sections, which could have the same bytes read without end.
                raise Malformed
            _add_bundles(data, found)
        elif name.startswith(bundles.PLAIN_MAGIC.decode()):  # An -fgpu-rdc object: one section per target.
            relocatable.add(parse(name))
        elif name in _NVIDIA_SECTIONS:
            found.nvidia = True
        elif name in (".dynamic", ".dynstr", *kpacks.SECTIONS):
            linking[name] = data
    _add(relocatable, found)
    for name in linking.keys() & kpacks.SECTIONS:
        found.kpack = kpacks.reference(linking[name])
    return linking


def _add_bundles(data: Region, found: Contents) -> None:
    # An offload binary does not say which of the others come from the same source.
    together: set[TargetId | None] | None = set() if data.starts_with(bundles.OFFLOAD_BINARY_MAGIC) else None
    for ids in bundles.target_ids(data):
        found.nvidia |= any("nvptx" in each or each.startswith("sm_") for each in ids)
        if together is None:
            _add(map(parse, ids), found)
        else:
            together.update(map(parse, ids))
    _add(together or (), found)


def _add(ids: Iterable[TargetId | None], found: Contents) -> None:
    if unit := frozenset(filter(None, ids)):
        found.units[unit] += 1


def _embedded(file: Region) -> Iterator[TargetId]:
    offset, false_starts = file.find(_EMBEDDED_MAGICS, 1), 0
    while offset is not None and false_starts < _MOST_FALSE_STARTS:
        rest, size = file.part(offset), 0
        try:
            if rest.starts_with(code_objects.MAGIC):
                if containers.elf_header(rest).machine != containers.EM_AMDGPU:
                    raise Malformed
                yield code_objects.code_object_target(rest)
                [size] = rest.unpack("<40xQ", 0)  # The section table comes last.
            else:
                ids, size = bundles.first_container(rest)
                yield from filter(None, map(parse, ids))
        except Malformed:
            size = 0
        false_starts += size < 256
        offset = file.find(_EMBEDDED_MAGICS, offset + max(size, 4))
