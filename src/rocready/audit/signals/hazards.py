"""What ties code to NVIDIA, in files that have no branch for AMD."""

import re
from collections.abc import Iterator

from rocready.audit.index import OWN, Index
from rocready.audit.layout import File
from rocready.audit.signals.code import Code
from rocready.port.libraries import library_of
from rocready.report import Finding, Severity

_COUNTERPARTS = {
    "cublas": "(hip|roc)blas",
    "cudnn": "miopen",
    "cufft": "(hip|roc)fft",
    "cusparse": "(hip|roc)sparse",
    "cusolver": "(hip|roc)solver",
    "curand": "(hip|roc)rand",
    "nccl": "rccl",
    "cutensor": "hiptensor",
    "cutlass": "composable_kernel|ck_tile",
    "cute": "composable_kernel|ck_tile",
    "optix": "hiprt",
    "nvshmem": "rocshmem",
    "NvInfer": "migraphx",
}
_FILES_TRIED = 8


def read(index: Index, code: Code, *, has_amd_path: bool) -> list[Finding]:
    """Where the project has its own way to AMD, that way may never reach these lines, so they are notes."""
    severity: Severity = "note" if has_amd_path else "warning"
    amd = code.amd | code.python

    def unguarded(mark: str) -> list[File]:
        return [file for file in index.files(mark) if file.path not in amd]

    findings = list(_libraries(index, unguarded("cuda-library"), unguarded("nvidia-only-library"), severity))
    for mark, id, message, fix in (
        (
            "ptx",
            "inline-ptx",
            "inline PTX, which AMD's compiler rejects",
            "`rocready port` translates most PTX.",
        ),
        (
            "warp-32",
            "warp-32",
            "this assumes 32 lanes; Instinct cards have 64",
            "`rocready port` keeps warps of 32.",
        ),
        ("cuda-path", "cuda-path", "a hard-coded CUDA folder", "Take the folder from the environment."),
        ("nvidia-smi", "nvidia-smi", "this runs an NVIDIA tool", "Ask the framework, or run amd-smi."),
    ):
        findings += [hit.quoting(id, severity, message, fix) for hit in index.hits(mark, unguarded(mark), 3)]
    if not index.files("amd-provider"):
        message, fix = "ONNX Runtime is asked for CUDA alone", "Ask for MIGraphXExecutionProvider too."
        findings += [
            hit.quoting("cuda-provider", "warning", message, fix) for hit in index.hits("cuda-provider")
        ]
    fix = 'A ROCm PyTorch keeps torch.cuda and the device "cuda"; torch.version.hip tells it apart.'
    for hit in index.hits("invented-api", index.files("invented-api", OWN)):
        findings.append(hit.quoting("invented-api", "warning", "PyTorch has no such API", fix))
    return findings


def _libraries(index: Index, common: list[File], rare: list[File], severity: Severity) -> Iterator[Finding]:
    """One finding for each library that nothing in the project matches with AMD's."""
    holders = index.files("amd-library", OWN) if common or rare else []
    used = " ".join({hit.word.lower() for file in holders[:40] for hit in index.every("amd-library", file)})
    seen = set()
    for mark, files in (("cuda-library", common), ("nvidia-only-library", rare)):
        for hit in (hit for file in files[:_FILES_TRIED] for hit in index.every(mark, file)):
            header = re.split(r'[<"]', hit.word)[-1]
            library = library_of(header)
            twin = next((twin for name, twin in _COUNTERPARTS.items() if header.startswith(name)), None)
            if library and library.name not in seen and not (twin and re.search(twin, used)):
                seen.add(library.name)
                fix = library.instead or "`rocready port` maps it to AMD's library."
                yield hit.finding(
                    "cuda-library",
                    severity,
                    f"it uses {library.name}, and has no code for an AMD library in its place",
                    fix,
                )
