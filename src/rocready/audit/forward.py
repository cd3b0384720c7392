"""The way forward: the install line, the swaps, or the port."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

from rocready.audit.cards import SYSTEM
from rocready.audit.index import quote
from rocready.audit.repository import Repository, without_password
from rocready.audit.results import Reach, Step
from rocready.audit.signals.requirements import CUDA_TORCH, way
from rocready.audit.verdict import Evidence, Judgement
from rocready.catalog import Target, best_torch_build
from rocready.port.builds.command import operand

_OTHER_WAYS = {
    "JAX": "Install JAX's ROCm plugin in place of its CUDA one.",
    "TensorFlow": "Install AMD's TensorFlow build.",
    "ONNX Runtime": "Install onnxruntime-migraphx, and ask for MIGraphXExecutionProvider.",
    "OpenCL": "Install the card's OpenCL driver, and take the project's OpenCL back end.",
    "Vulkan": "Install the card's Vulkan driver, and take the project's Vulkan back end.",
    "WebGPU": "Install the card's Vulkan driver, which WebGPU runs on.",
    "ggml": "Build its ggml with -DGGML_HIP=ON or -DGGML_VULKAN=ON.",
    "Kokkos": "Build Kokkos with -DKokkos_ENABLE_HIP=ON.",
    "SYCL": "Build it with a SYCL compiler that has an AMD back end, such as AdaptiveCpp.",
    "a C++ portability layer": "Build its portability layer with the HIP back end.",
    "OpenMP offload": "Build it with amdclang or amdflang, -fopenmp and --offload-arch.",
    "KernelAbstractions": "Add AMDGPU.jl to the environment.",
}


def steps(
    repository: Repository,
    evidence: Evidence,
    judgement: Judgement,
    targets: Sequence[Target],
    reach: Reach | None,
) -> list[Step]:
    if judgement.verdict == "no-gpu":
        return [Step("Nothing to do for AMD: install it as its docs say.")]
    backends = evidence.backends.files
    found = list(_torch(targets)) if "PyTorch" in backends or "Triton" in backends else []
    if judgement.own_path and evidence.build.ported:
        found += _clone(repository)
        command = ["rocready", "verify", _checkout(repository)]
        command += ["--arch", ",".join(target.gfx for target in targets)]
        found.append(Step("Run its usual build with USE_HIP=1, or try that in a copy.", shlex.join(command)))
    elif judgement.own_path and evidence.build.amd:
        found.append(_own_build(evidence, targets))
    elif judgement.verdict != "cuda-only":
        found += [Step(_OTHER_WAYS[name]) for name in backends if name in _OTHER_WAYS][:2]
    if route := evidence.requirements.amd_route:
        found.append(Step(f"The project has its own install for ROCm in {quote(route)}."))
    else:
        found += _swaps(evidence)
    if reach:
        found += [step for step in _clone(repository) if step not in found]
        found.append(_port(repository, reach, targets, needed=judgement.verdict != "portable"))
    elif judgement.verdict == "cuda-only" and evidence.code.cuda:
        found.append(
            Step("Its CUDA code is not C++, which is what `port` takes: it needs a back end for AMD.")
        )
    return found or [Step("Install it as its docs say.")]


def _torch(targets: Sequence[Target]) -> Iterator[Step]:
    served: dict[str, list[str]] = {}
    for target in targets:
        if channel := best_torch_build(target.gfx, SYSTEM):
            words = ["pip", "install", "--index-url", channel.index, *channel.requirements(target.gfx)]
            served.setdefault(shlex.join(words), []).append(target.gfx)
    for command, names in served.items():
        yield Step(f"Install PyTorch for {', '.join(names)} first.", command)


def _own_build(evidence: Evidence, targets: Sequence[Target]) -> Step:
    build, archs = evidence.build, shlex.quote(";".join(target.gfx for target in targets))
    summary = f"Build it for AMD, as {quote(build.amd[0].path)} provides."
    if build.extension_at_root:
        return Step(summary, f"PYTORCH_ROCM_ARCH={archs} pip install --no-build-isolation .")
    if build.switch:
        return Step(
            summary,
            f"cmake -B build -D{build.switch}=ON -DCMAKE_HIP_ARCHITECTURES={archs} && cmake --build build",
        )
    return Step(summary)


def _swaps(evidence: Evidence) -> Iterator[Step]:
    required = [each for each in evidence.requirements.cuda if each.required]
    alike: dict[tuple[str, str | None], list[str]] = {}
    for each in required:
        if each.name == CUDA_TORCH:
            yield Step(f"Take the CUDA index and the +cu versions out of {quote(each.path)}.")
        elif each.status != "drop":
            alike.setdefault((way(each), each.swap), []).append(each.name)
    for (advice, swap), names in alike.items():
        yield Step(
            f"{', '.join(names)}: {advice}", shlex.join(["pip", "install", *swap.split()]) if swap else None
        )
    if dropped := [each.name for each in required if each.status == "drop"]:
        yield Step(f"Leave out {', '.join(dropped)}.")


def _port(repository: Repository, reach: Reach, targets: Sequence[Target], *, needed: bool) -> Step:
    if reach.method == "translated":
        extent = f"`port` translates {reach.handled} of its {reach.files} CUDA files with no error"
    else:
        extent = f"{reach.handled} of its {reach.files} CUDA files use no library that `port` lacks"
    source = _checkout(repository)
    # The port goes beside the source, and `.` or a link does not name that place.
    plain = repository.folder is None or os.path.basename(source) == repository.folder.name
    output = f"{source if plain else repository.folder}-amd"
    archs = ",".join(target.gfx for target in targets)
    command = shlex.join(["rocready", "port", source, "-o", output, "--arch", archs])
    return Step(f"Port {'it' if needed else 'its CUDA code, if you need that'}: {extent}.", command)


def _checkout(repository: Repository) -> str:
    """Its folder as the user wrote it, or else the one that `_clone` makes."""
    name = repository.location.name.rstrip("/") or "/"
    if not repository.folder:
        last = re.split(r"[/:]", (repository.location.url or name).rstrip("/").removesuffix("/.git"))[-1]
        bare = not repository.location.url and not last.endswith(".git")
        name = last.removesuffix(".git") + "-checkout" * bare
    return operand(name)


def _clone(repository: Repository) -> list[Step]:
    if repository.folder:
        return []
    origin = without_password(repository.location.url or operand(repository.location.name))
    return [
        Step("Get its source.", shlex.join(["git", "clone", "--recursive", origin, _checkout(repository)]))
    ]
