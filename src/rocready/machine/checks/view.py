"""What the runtime will make of a snapshot: which GPUs it sees, and as which targets."""

import re
from collections.abc import Iterable

from rocready import catalog
from rocready.machine.identity import gpu_of
from rocready.machine.snapshot import DeviceFile, Gpu, Rocblas, Snapshot, Torch, TorchRun
from rocready.report import Severity

OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
_HIP_SELECTORS = ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
# The device ids of the chips before Polaris that the catalogue does not list.
_OLD_IDS = (range(0x1304, 0x131E), range(0x3000, 0x6A00), range(0x7100, 0x7300), range(0x9400, 0x9A00))


def system_of(s: Snapshot) -> catalog.System:
    return "windows" if s.system.platform == "windows" else "wsl2" if s.system.platform == "wsl2" else "linux"


def present(s: Snapshot) -> list[Gpu]:
    """The compute nodes, and the cards that have none."""
    with_node = {gpu.device_id for gpu in s.gpus}
    return s.gpus + [gpu_of(adapter) for adapter in s.amd_adapters if adapter.device_id not in with_node]


def has_rocm(gpu: Gpu, system: catalog.System) -> bool | None:
    """Whether AMD builds ROCm for this GPU on this system. `None`: the catalogue does not know the GPU."""
    if gpu.gfx is None:
        return False if any(gpu.device_id in ids for ids in _OLD_IDS) else None
    if catalog.target_record(gpu.gfx) is None:
        return False if re.fullmatch(r"gfx([678]..|90.|101.)", gpu.gfx) else None
    return catalog.support(gpu.gfx, system).level != "unsupported"


def device(s: Snapshot, path: str) -> DeviceFile | None:
    return next((each for each in s.devices if each.path == path), None)


def reachable(s: Snapshot) -> list[Gpu]:
    """The runtime leaves out a GPU whose render node is missing, and numbers the others from 0."""
    return [gpu for gpu in s.gpus if device(s, f"/dev/dri/renderD{gpu.render_minor}")] or s.gpus


def selectors(s: Snapshot) -> list[str]:
    """The variables that choose GPUs, in the order in which they apply."""
    first = ["ROCR_VISIBLE_DEVICES"] * ("ROCR_VISIBLE_DEVICES" in s.environment and system_of(s) != "windows")
    return first + [name for name in _HIP_SELECTORS if name in s.environment][:1]


def select(s: Snapshot, name: str, gpus: list[Gpu]) -> list[Gpu] | None:
    """The variable's list ends at the first entry that names no GPU. `None`: it names them by UUID.

    HIP on Linux passes over a repeated number, and takes none with a space or a leading zero.
    """
    literal = name in _HIP_SELECTORS and system_of(s) != "windows"
    chosen: list[int] = []
    for entry in s.environment[name].split(","):
        if entry.strip().upper().startswith("GPU-"):
            return None
        if not re.fullmatch("0|[1-9][0-9]{0,3}" if literal else r"\s*[0-9]{1,4}\s*", entry):
            break
        if int(entry) >= len(gpus) or (int(entry) in chosen and not literal):
            break
        chosen.append(int(entry))
    return [gpus[index] for index in dict.fromkeys(chosen)]


def visible(s: Snapshot) -> list[Gpu] | None:
    gpus: list[Gpu] | None = reachable(s)
    for name in selectors(s):
        gpus = select(s, name, gpus) if gpus is not None else None
    return gpus


def wanted(s: Snapshot) -> list[Gpu]:
    """The GPUs that the user means to compute on: an integrated one only if it is alone or chosen."""
    gpus = visible(s) or present(s)
    usable = [gpu for gpu in gpus if has_rocm(gpu, system_of(s)) is not False] or gpus
    return [gpu for gpu in usable if not gpu.integrated] or usable


def override_for(s: Snapshot, gpu: Gpu) -> str | None:
    """The name of the override that applies to this GPU."""
    names = () if system_of(s) == "windows" else (f"{OVERRIDE}_{gpu.node}", OVERRIDE)
    return next((name for name in names if name in s.environment), None)


def claimed(s: Snapshot, gpu: Gpu) -> str | None:
    """The target that programs are told."""
    name = override_for(s, gpu)
    return (name and catalog.gfx_from_dotted(s.environment[name])) or gpu.gfx


def lacking(s: Snapshot, built: Iterable[str]) -> list[Gpu]:
    """One wanted GPU for each target that `built` has no code for."""
    targets = list(built)
    gpus = {claimed(s, gpu): gpu for gpu in reversed(wanted(s))}
    return [gpu for gfx, gpu in gpus.items() if gfx and not holds(targets, gfx)]


def holds(built: Iterable[str], gfx: str) -> bool:
    """Generic code, such as that for `gfx10-3-generic`, runs on a whole family."""
    families = (name.removesuffix("-generic").replace("-", "") for name in built if name.endswith("-generic"))
    return gfx in built or any(family in (gfx[:-1], gfx[:-2]) for family in families)


def torch_of(s: Snapshot) -> Torch | None:
    return s.python.torch if s.python else None


def rocm_torch(s: Snapshot) -> Torch | None:
    torch = torch_of(s)
    return torch if torch and torch.build == "rocm" else None


def run_of(s: Snapshot) -> TorchRun | None:
    return s.python.run if s.python and rocm_torch(s) else None


def loaded_rocblas(s: Snapshot) -> Rocblas | None:
    return next((copy for copy in s.rocblas if copy.loaded), None)


def built_targets(s: Snapshot) -> list[str] | None:
    """What the software in use has code for, as far as it is known."""
    run, torch, rocblas = run_of(s), rocm_torch(s), loaded_rocblas(s)
    return (run and run.targets) or (torch and torch.kernel_packs) or (rocblas and rocblas.targets) or None


def rocm_version(s: Snapshot) -> str | None:
    """Of PyTorch's own ROCm, else of the default installation."""
    torch = rocm_torch(s)
    if torch and torch.bundles_runtime:
        return torch.version.partition("+rocm")[2].removeprefix("sdk") or torch.hip
    return next((rocm.version for rocm in s.rocm if rocm.default), None)


def works(s: Snapshot) -> bool:
    """PyTorch computed the right answer on a GPU, which counts for more than any table."""
    run = run_of(s)
    return bool(run and run.outcome == "ok" and run.devices)


def fails(s: Snapshot) -> bool:
    run = run_of(s)
    return not works(s) and bool(run or s.runtime_error)


def suspect(s: Snapshot) -> Severity:
    """For what some machines live with: it is the cause once something is seen to fail."""
    return "error" if fails(s) else "warning"


def unless_it_works(s: Snapshot) -> Severity:
    return "warning" if works(s) else "error"


def label(*gpus: Gpu) -> str:
    return (
        ", ".join(dict.fromkeys(f"{gpu.name} ({gpu.gfx})" if gpu.gfx else gpu.name for gpu in gpus)) or "GPU"
    )


def setting(s: Snapshot, name: str) -> str:
    place = f", set in {s.set_in[name]}" if name in s.set_in else ""
    return f"{name}={s.environment[name] or '(empty)'}{place}"


def logged(s: Snapshot, pattern: str) -> list[str]:
    """At most three different kernel messages."""
    lines = (line for line in s.driver.log or [] if re.search(pattern, line, re.IGNORECASE))
    return [f"kernel log: {line}" for line in dict.fromkeys(lines)][:3]
