"""Whether each rocBLAS and hipBLASLt has kernels for this GPU."""

import posixpath
from collections.abc import Iterator

from rocready import catalog
from rocready.machine.checks import advice, view
from rocready.machine.checks.facts import older, short_of
from rocready.machine.checks.registry import EVERYWHERE, WINDOWS, Fault, check
from rocready.machine.fixes import Fix, SetVariable, ollama_vulkan
from rocready.machine.snapshot import Gpu, Rocblas, Snapshot
from rocready.report import Severity

_MOVED = "ROCBLAS_TENSILE_LIBPATH"


def _severity(s: Snapshot, copy: Rocblas) -> Severity:
    """A copy that only some other program loads does not make the machine broken."""
    if copy.loaded:
        return view.unless_it_works(s)
    return "error" if copy.host in ("Ollama", "LM Studio") and not view.rocm_torch(s) else "warning"


def _in_use(s: Snapshot) -> list[Rocblas]:
    """Without older SDKs, and without a program's other runners once one of them serves the GPU."""
    served = {copy.host for copy in s.rocblas if copy.targets and not view.lacking(s, copy.targets)}
    return [copy for copy in s.rocblas if copy.loaded or copy.host not in served]


def _owner(copy: Rocblas) -> str:
    return (
        "The rocBLAS in use"
        if copy.host == "other"
        else f"The rocBLAS of {'the ' * (copy.host == 'HIP SDK')}{copy.host}"
    )


def _pack(gpu: Gpu, copy: Rocblas) -> str | None:
    major = {"amdhip64.dll": "5", "amdhip64_6.dll": "6", "amdhip64_7.dll": "7"}.get(
        copy.runtime_of_host or "", ""
    )
    packs = [each for each in catalog.rocblas_packs(gpu.gfx, copy.sdk) if each.hip_sdk.startswith(major)]
    if not gpu.gfx or not packs:
        return None
    if len({each.hip_sdk for each in packs}) > 1:
        return f"the community pack for {gpu.gfx} and the HIP SDK that {copy.host} was built with"
    return f'the community pack "{packs[0].archive}"'


def _remedy(s: Snapshot, gpu: Gpu, copy: Rocblas) -> Fix:
    """A native build, else an override that is known to work, else a pack."""
    if copy.loaded and _MOVED in s.environment:
        return advice.unset(s, _MOVED)
    if copy.host == "PyTorch":
        return advice.right_torch(s, gpu)
    product = "ROCm" if copy.host in ("other", "HIP SDK") else copy.host
    native = f"Use a release of {product} that is built for {gpu.gfx}"
    if override := advice.known_override(s, gpu, copy.targets):
        return Fix(f"{native}, or set this for it:", (override,), safe=copy.loaded)
    windows = view.system_of(s) == "windows"
    how = f": {ollama_vulkan(gpu.integrated, windows=windows)}" * (copy.host == "Ollama")
    if copy.host in ("Ollama", "LM Studio"):
        native += f", or its Vulkan backend{how}"
    if windows and (pack := _pack(gpu, copy)):
        swap = f"replace its rocblas.dll and its library folder with {pack}"
        return Fix(f"{native}. Or {swap}; `rocready libs list` says where that is.")
    if copy.host in ("Ollama", "LM Studio"):
        return Fix(f"{native}.")
    return Fix(f"{native}; `rocready gpus {gpu.gfx}` lists them.")


@check("kernels", "pack-mismatch", WINDOWS, "rocblas")
def pack_wrong_sdk(s: Snapshot) -> Iterator[Fault]:
    """A rocblas.dll was built for another HIP SDK than the program around it."""
    for copy in s.rocblas:
        if copy.runtime_needed and copy.runtime_of_host and copy.runtime_needed != copy.runtime_of_host:
            pack = next(filter(None, (_pack(gpu, copy) for gpu in view.wanted(s))), "the original files")
            evidence = [
                f"{copy.binary} needs {copy.runtime_needed}",
                f"{copy.host} uses {copy.runtime_of_host}",
            ]
            fix = Fix(f"Replace it and its library folder with {pack}.")
            yield Fault(
                _severity(s, copy), f"{_owner(copy)} is from a pack for another HIP SDK.", evidence, fix
            )


@check("kernels", "pack-mismatch", WINDOWS, "rocblas", "gpus")
def pack_half_installed(s: Snapshot) -> Iterator[Fault]:
    """A pack's kernel folder was copied, but not its rocblas.dll."""
    for copy in s.rocblas:
        for gpu in view.lacking(s, copy.binary_targets) if copy.binary_targets else []:
            if gpu.gfx in copy.targets:
                evidence = [
                    f"{copy.kernels} has {gpu.gfx}",
                    f"{copy.binary} has {', '.join(copy.binary_targets or [])}",
                ]
                fix = Fix(f"Copy rocblas.dll from the same pack over {copy.binary}.")
                yield Fault(
                    _severity(s, copy),
                    f"{_owner(copy)} has a pack's kernels, but not its rocblas.dll.",
                    evidence,
                    fix,
                )


@check("kernels", "tensile", EVERYWHERE, "rocblas")
def rocblas_kernels_misplaced(s: Snapshot) -> Iterator[Fault]:
    """rocBLAS's kernel files lie one folder too high or too deep."""
    for copy in s.rocblas:
        if copy.misplaced:
            right = f"{posixpath.dirname(copy.binary)}/rocblas/library"
            fix = Fix(f"Move the files to {right}.")
            yield Fault(
                _severity(s, copy),
                f"{_owner(copy)} cannot find its kernel files.",
                [f"they are in {copy.misplaced}"],
                fix,
            )


@check("kernels", "tensile", EVERYWHERE, "rocblas", "gpus", "rocm")
def rocblas_kernels_missing(s: Snapshot) -> Iterator[Fault]:
    """A rocBLAS has no kernels for this GPU."""
    for copy in _in_use(s):
        # Before ROCm 5.2 one index served every target.
        if copy.misplaced or (not copy.targets and copy.kernels and older(copy.sdk, "5.2")):
            continue
        if not copy.loaded and copy.host in ("ROCm", "HIP SDK") and not view.rocm_torch(s):
            continue
        for gpu in view.lacking(s, copy.targets):
            evidence = [f"{'loaded: ' * copy.loaded}{copy.binary}"]
            evidence.append(
                f"{copy.kernels} has {', '.join(copy.targets) or 'none'}"
                if copy.kernels
                else "it has no kernel folder"
            )
            message = f"{_owner(copy)} has no kernels for the {view.label(gpu)}."
            if copy.vulkan:
                fix = Fix("With a model loaded, `ollama ps` shows whether it is on the GPU.")
                yield Fault("note", f"{message} Ollama is set to use Vulkan instead.", evidence, fix)
            else:
                yield Fault(_severity(s, copy), message, evidence, _remedy(s, gpu, copy))


@check("kernels", "hipblaslt", EVERYWHERE, "python", "rocblas", "gpus")
def hipblaslt_unsupported(s: Snapshot) -> Iterator[Fault]:
    """PyTorch will call hipBLASLt, which has no kernels for this GPU."""
    torch, copy, run = view.rocm_torch(s), view.loaded_rocblas(s), view.run_of(s)
    prefer = s.environment.get("TORCH_BLAS_PREFER_HIPBLASLT")
    if not torch or prefer == "0":
        return
    failed = bool(run and "hipblaslt" in run.detail.lower())
    no_fallback = torch.version.startswith("2.5.") and short_of(
        "torch with hipblaslt fallback", torch.version
    )
    built = copy.hipblaslt_targets if copy else None
    gpus = view.lacking(s, built or [each.gfx for each in catalog.targets() if each.hipblaslt])
    if failed or (gpus and (prefer == "1" or no_fallback)):
        summary = "Upgrade PyTorch, or have it use rocBLAS:"
        fix = Fix(summary, (SetVariable("TORCH_BLAS_PREFER_HIPBLASLT", "0"),), safe=True)
        evidence = [f"torch {torch.version}", *([run.detail] if run and failed else [])]
        evidence += [view.setting(s, "TORCH_BLAS_PREFER_HIPBLASLT")] if prefer is not None else []
        message = f"PyTorch prefers hipBLASLt, which has no kernels for the {view.label(*gpus)}."
        yield Fault("error" if failed else "warning", message, evidence, fix)
