"""Every copy of rocBLAS on a machine, and the targets that each has kernels for."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rocready.machine.host import Host, inside
from rocready.machine.probes import software
from rocready.machine.probes.linking import hip_runtime_needed
from rocready.machine.snapshot import Rocblas, Rocm, Snapshot, Torch

BINARY = re.compile(r"librocblas\.so[.\d]*|rocblas\.dll", re.IGNORECASE)
_RUNTIME = re.compile(r"amdhip64(_\d+)?\.dll")


def probe(host: Host, found: Snapshot, python_host: Host) -> None:
    torch = found.python.torch if found.python else None
    own = list(in_pytorch(python_host, torch)) if torch and torch.build == "rocm" else []
    others = find_rocblas(host, found.rocm)
    system = [copy for copy in others if copy.host in ("ROCm", "HIP SDK")]
    if (searched := found.library_path.get("librocblas")) and not own:
        first = [copy for copy in others if posixpath.dirname(copy.binary) == searched]
        system = first or list(rocblas_in(host, searched, "other"))
        others += [] if first else system
    for copy in (own or system)[:1]:
        copy.loaded = True
        if moved := host.folder("ROCBLAS_TENSILE_LIBPATH"):
            copy.targets, copy.misplaced = kernel_targets(host, moved), None
            copy.kernels = moved if host.exists(moved) else None
    found.rocblas = own + others
    wanted = {gpu.gfx for gpu in found.gpus}
    for copy in others:
        copy.vulkan = copy.host == "Ollama" and _ollama_uses_vulkan(host)
        if copy.binary.lower().endswith(".dll") and wanted.intersection(copy.targets):
            from rocready.binaries import examine

            contents = examine(Path(host.local(copy.binary)))
            copy.binary_targets = None if contents.damaged else contents.targets or None


def mark_loaded(host: Host, found: Snapshot) -> None:
    """Put the copy that was seen in PyTorch's process in place of the one that was expected."""
    run = found.python.run if found.python else None
    seen = [path for path in (run.libraries if run else []) if BINARY.fullmatch(posixpath.basename(path))]
    if not seen or any(copy.loaded and copy.binary in seen for copy in found.rocblas):
        return
    if all(copy.binary != seen[0] for copy in found.rocblas):
        found.rocblas += rocblas_in(host, posixpath.dirname(seen[0]), "other")
    for copy in found.rocblas:
        copy.loaded = copy.binary == seen[0]


def find_rocblas(host: Host | None = None, rocm: Iterable[Rocm] | None = None) -> list[Rocblas]:
    """The copies that belong to ROCm, the HIP SDK, Ollama and LM Studio. `in_pytorch` finds PyTorch's."""
    host = host or Host()
    copies: list[Rocblas] = []
    for each in software.installations(host) if rocm is None else rocm:
        for folder in software.library_folders(host, each.path):
            copies += rocblas_in(host, folder, "HIP SDK" if host.windows else "ROCm", each.version)
    for name, folder in _programs(host):
        version = re.search(r"rocm_v(\d+)_(\d+)", folder)
        copies += rocblas_in(host, folder, name, f"{version[1]}.{version[2]}" if version else None)
    unique: dict[str, Rocblas] = {}
    for copy in copies:
        unique.setdefault(copy.binary, copy)
    return list(unique.values())


def in_pytorch(host: Host, torch: Torch) -> Iterator[Rocblas]:
    site = posixpath.dirname(torch.path)
    for folder in [f"{torch.path}/lib", *host.glob(site, "_rocm_sdk_libraries*/[lb]i[bn]")]:
        yield from rocblas_in(host, folder, "PyTorch", torch.hip)


def rocblas_in(host: Host, folder: str, owner: str, sdk: str | None = None) -> Iterator[Rocblas]:
    """The copy whose binary is in `folder`, if there is one."""
    names = host.names(folder)
    binary = next(filter(BINARY.fullmatch, names), None)
    if binary is None:
        return
    copy = Rocblas(host=owner, binary=host.real(f"{folder}/{binary}"), sdk=sdk)
    # Debian has the version between the two names.
    folders = [f"{folder}/rocblas/library", *host.glob(folder, "rocblas/[0-9]*/library")]
    copy.kernels = next(filter(host.exists, folders), None)
    copy.targets = kernel_targets(host, copy.kernels) if copy.kernels else []
    if not copy.targets:
        near = (
            f"{folder}/rocblas",
            f"{folder}/library",
            f"{folders[0]}/library",
            f"{folder}/rocblas/rocblas/library",
        )
        copy.misplaced = next((place for place in near if kernel_targets(host, place)), None)
    if host.exists(f"{folder}/hipblaslt/library"):
        copy.hipblaslt_targets = kernel_targets(host, f"{folder}/hipblaslt/library")
    if binary.lower().endswith(".dll"):
        copy.runtime_needed = hip_runtime_needed(host.local(copy.binary))
        neighbours = (f"{folder}/{name}" for name in names if name in ("ggml-hip.dll", "hipblas.dll"))
        needed = filter(None, (hip_runtime_needed(host.local(path)) for path in neighbours))
        beside = list(filter(_RUNTIME.fullmatch, names))
        copy.runtime_of_host = next(needed, beside[0] if len(beside) == 1 else None)
    yield copy


def kernel_targets(host: Host, folder: str) -> list[str]:
    """The targets that have an index file in a kernel folder, or in a subfolder named after them."""
    from rocready.binaries.tensile import index_target

    names = host.names(folder)
    names += [name for sub in names if sub.startswith("gfx") for name in host.names(f"{folder}/{sub}")]
    return sorted(set(filter(None, map(index_target, names))))


def _ollama_uses_vulkan(host: Host) -> bool:
    """A service has the variables of its unit, where the last setting holds, and not those of this shell."""
    units = [f"{folder}/systemd/system/ollama.service" for folder in ("/usr/lib", "/etc")]
    units += sorted(host.glob("/etc/systemd/system/ollama.service.d", "*.conf"))
    text = "" if host.windows else "\n".join(map(host.text, units)).strip()
    values = re.findall(r"^[ \t]*Environment *=.*\bOLLAMA_VULKAN=\"?(\w*)", text, re.MULTILINE)
    value = "".join(values[-1:]) if text else host.environment.get("OLLAMA_VULKAN", "")
    return value.lower() in ("1", "true")


def _programs(host: Host) -> Iterator[tuple[str, str]]:
    """Their folders move between versions, so each place is searched a few levels down."""
    if host.windows:
        ollama = [f"{host.folder('LOCALAPPDATA')}/Programs/Ollama"]
    else:
        ollama = ["/usr/local/lib/ollama", "/usr/lib/ollama", "/usr/share/ollama/lib"]
    if (program := host.which("ollama")) and not any(inside(program, place) for place in ollama):
        folder = posixpath.dirname(host.real(program))
        ollama.append(f"{folder if host.windows else posixpath.dirname(folder)}/lib/ollama")
    for place in filter(host.exists, ollama):
        for pattern in (".", "rocm*", "lib/ollama", "lib/ollama/rocm*"):
            yield from (("Ollama", host.real(folder)) for folder in host.glob(place, pattern))
    if home := host.folder("USERPROFILE" if host.windows else "HOME"):
        for place in (".lmstudio", ".cache/lm-studio"):
            for vendor in host.glob(home, f"{place}/extensions/backends/vendor/*rocm*"):
                yield from (("LM Studio", folder) for folder in (vendor, f"{vendor}/bin"))
