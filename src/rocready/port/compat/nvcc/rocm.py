# SPDX-License-Identifier: MIT
"""Find ROCm, and say what a build needs in its environment."""

from __future__ import annotations

import glob
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import BuildError

TOOLKIT = Path(__file__).resolve().parent.parent
"""The `hip_compat` folder."""

ROOT_VARIABLES = ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDA_INSTALL_PATH", "CUDAToolkit_ROOT")
"""The usual names for the CUDA folder. `hip.mk` and `--hip-env` point them at `hip_compat`."""

AUTOCONF_ANSWERS = "autoconf.txt"
"""In the folder of a project that uses Autoconf: `NAME=VALUE` for each of its checks of a CUDA library."""


@dataclass(frozen=True)
class Rocm:
    root: Path
    clang: Path

    @property
    def include_dirs(self) -> list[Path]:
        # Naming /usr/include again would break the C++ library's #include_next.
        return [] if self.root == Path("/usr") else [self.root / "include"]

    @property
    def library_dirs(self) -> list[Path]:
        """The folders of the HIP runtime and of clang's OpenMP runtime, where the linker must be told."""
        folders = (self.root / "lib", self.root / "lib64", self.clang.resolve().parent.parent / "lib")
        return [
            folder
            for folder in folders
            if folder.parent != Path("/usr")
            and any((folder / name).exists() for name in ("libamdhip64.so", "libomp.so"))
        ]


def find_rocm() -> Rocm:
    for root in _roots():
        if (root / "include/hip/hip_runtime.h").is_file():
            clang = next(filter(None, map(shutil.which, _compilers(root))), None)
            if clang:
                return Rocm(root.absolute(), Path(clang))
    raise BuildError(
        "no HIP compiler found. Install ROCm and set ROCM_PATH to its folder, "
        'or fetch one with: eval "$(rocready toolchain --env)"'
    )


def targets() -> list[str]:
    """`HIP_ARCH`, else this machine's GPUs, else one target of each wavefront size."""
    named = re.findall(r"[^,; ]+", os.environ.get("HIP_ARCH", ""))
    return named or (["native"] if os.path.exists("/dev/kfd") else ["gfx942", "gfx1100"])


def search_paths(rocm: Rocm) -> dict[str, list[Path]]:
    """What to put in front of each search path, so that gcc and ld find the stand-ins by themselves."""
    includes = [TOOLKIT / "include", *rocm.include_dirs]
    return {
        "PATH": [TOOLKIT / "bin"],
        "C_INCLUDE_PATH": includes,
        "CPLUS_INCLUDE_PATH": includes,
        "LIBRARY_PATH": [TOOLKIT / "lib64", *rocm.library_dirs],
        "LD_RUN_PATH": rocm.library_dirs,
    }


def environment(rocm: Rocm) -> dict[str, str]:
    """The variables under which a CUDA build uses this folder."""
    variables = dict.fromkeys(("HIP_COMPAT", *ROOT_VARIABLES), str(TOOLKIT))
    variables["CUDACXX"] = str(TOOLKIT / "bin/nvcc")
    for name, folders in search_paths(rocm).items():
        parts = [*map(str, folders), *os.environ.get(name, "").split(os.pathsep)]
        variables[name] = os.pathsep.join(dict.fromkeys(filter(None, parts)))
    # A link with an -rpath of its own ignores LD_RUN_PATH, and then ld finds what a shared library needs only
    # here. ROCm goes last, so that it hides nothing.
    runtime = [str(folder) for folder in rocm.library_dirs if (folder / "libamdhip64.so").exists()]
    parts = [*os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep), *runtime]
    variables["LD_LIBRARY_PATH"] = os.pathsep.join(dict.fromkeys(filter(None, parts)))
    if (TOOLKIT / AUTOCONF_ANSWERS).is_file():
        variables.update(re.findall(r"(?m)^(ac_cv_\w+)=(\S+)", (TOOLKIT / AUTOCONF_ANSWERS).read_text()))
    return variables


def _roots() -> Iterator[Path]:
    yield from (Path(os.environ[name]) for name in ("ROCM_PATH", "HIP_PATH") if os.environ.get(name))
    hipcc = shutil.which("hipcc")
    if hipcc:
        yield Path(hipcc).resolve().parent.parent
    if shutil.which("rocm-sdk"):  # AMD's wheels
        yield Path(_output("rocm-sdk", "path", "--root"))
    yield Path("/opt/rocm")
    yield from map(Path, sorted(glob.glob("/opt/rocm-*"), key=_numbers, reverse=True))
    yield Path("/usr")


def _compilers(root: Path) -> Iterator[str]:
    yield os.environ.get("HIPCXX", "")
    yield from (str(root / folder / "clang++") for folder in ("llvm/bin", "lib/llvm/bin"))
    if (root / "bin/hipconfig").exists():  # Distributions keep clang elsewhere.
        yield os.path.join(_output(str(root / "bin/hipconfig"), "--hipclangpath"), "clang++")
    yield str(root / "bin/clang++")


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
