# SPDX-License-Identifier: MIT
"""Carry out one nvcc command: compile, list dependencies, link device code, link."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from . import BuildError, flags
from .device_link import archive_members, awaiting_device_link, objects_of
from .options import Options
from .rocm import TOOLKIT, Rocm, targets

_LANGUAGES = {".cu": "cu", ".c": "c", ".cc": "c++", ".cpp": "c++", ".cxx": "c++", ".C": "c++"}
_DEVICE_ONLY = ("ptx", "cubin", "fatbin")


class Steps:
    def __init__(self, options: Options, rocm: Rocm, scratch: Path) -> None:
        self.options = options
        self.rocm = rocm
        self.scratch = scratch
        self.host_compiler = find_host_compiler(options, rocm)

    def carry_out(self) -> None:
        phase = self.options.phase
        sources = [path for path in self.options.inputs if self._language(path)]
        if phase in ("link", "run", "lib", "dlink"):
            objects = [self._object(number, path) for number, path in enumerate(self.options.inputs)]
            {"lib": self._archive, "dlink": self._device_link}.get(phase, self._link)(objects)
        elif not sources:
            raise BuildError(f"-{phase} needs a source file")
        elif "o" in self.options.values and len(sources) > 1:
            raise BuildError(f"-{phase} with -o takes one source file")
        else:
            for source in sources:
                self._translate(source, phase)

    def _language(self, path: str) -> str | None:
        if re.search(r"\.(o|obj|a|lib|so(\.\d+)*)$", path):
            return None
        return self.options.values.get("x") or _LANGUAGES.get(Path(path).suffix)

    def _output(self, default: str) -> str:
        return os.path.join(self.options.values.get("odir", ""), self.options.values.get("o", default))

    def _translate(self, source: str, phase: str) -> None:
        if phase == "E":
            output = ["-o", self._output("")] if "o" in self.options.values else []
            self._run([*self._compiler(source, host_only=True), "-E", source, *output])
        elif phase in ("M", "MM"):
            self._list_dependencies(source, phase)
        elif phase in _DEVICE_ONLY:  # All three give a code object, which cuModuleLoad's stand-in loads.
            command = [*self._compiler(source), "--cuda-device-only", "-fno-gpu-rdc"]
            self._compile(command, source, self._output(f"{Path(source).stem}.{phase}"))
        else:
            self._compile(self._compiler(source), source, self._output(Path(source).stem + ".o"))

    def _object(self, number: int, path: str) -> str:
        if not self._language(path):
            return path
        output = str(self.scratch / f"{number}-{Path(path).stem}.o")
        self._run([*self._compiler(path), "-c", path, "-o", output])
        return output

    def _compiler(self, source: str, host_only: bool = False) -> list[str]:
        language, toolkit = self._language(source), flags.Toolkit(TOOLKIT)
        if language in ("c", "c++"):
            return [self.host_compiler, *flags.host_flags(self.options, self.rocm, toolkit, language)]
        command = [str(self.rocm.clang), "-include", str(TOOLKIT / "include/cuda_runtime.h")]
        command += flags.hip_flags(self.options, self.rocm, toolkit, targets())
        command += flags.utf16_flags(TOOLKIT, self.scratch)
        return self._without_gcc_flags(command) + (["--cuda-host-only"] if host_only else [])

    def _without_gcc_flags(self, command: list[str]) -> list[str]:
        """Leave out the host flags that only gcc knows, and say so."""
        if not any(re.match(r"-(?![WDIOg]|fPIC$)", flag) for flag in self.options.host):
            return command
        probe = subprocess.run([*command, "-###", "-c", os.devnull], capture_output=True, check=False)
        pattern = r"error: (?:unknown argument|unsupported option):? '([^']+)'"
        unknown = set(re.findall(pattern, os.fsdecode(probe.stderr))) & set(self.options.host)
        kept: list[str] = []
        for flag in command:
            if flag not in unknown:
                kept.append(flag)
                continue
            print(f"nvcc (hip_compat): leaving out {flag}, which clang does not know", file=sys.stderr)
            if kept[-1] == "-Xarch_host":
                kept.pop()
        return kept

    def _compile(self, command: list[str], source: str, output: str) -> None:
        values, switches = self.options.values, self.options.switches
        for kind in switches & {"MD", "MMD"}:
            command += [f"-{kind}", "-MF", values.get("MF", os.path.splitext(output)[0] + ".d")]
            command += ["-MT", values["MT"]] if "MT" in values else ["-MQ", output]
            command += ["-MP"] if "MP" in switches else []
        self._run([*command, "-c", source, "-o", output])

    def _list_dependencies(self, source: str, kind: str) -> None:
        """Write a rule in nvcc's layout, one file to a line, which CMake's FindCUDA relies on."""
        listing, values = self.scratch / "dependencies", self.options.values
        self._run(
            [*self._compiler(source, host_only=True), f"-{kind}", "-MT", "_", "-MF", str(listing), source]
        )
        if "dryrun" in self.options.switches:
            return
        files = re.findall(r"(?:\\[^\n]|[^\s\\])+", os.fsdecode(listing.read_bytes()))[1:]
        target = values.get("MT", os.path.join(values.get("odir", ""), Path(source).stem + ".o"))
        rule = f"{target} : " + " \\\n    ".join(files) + "\n"
        if "MP" in self.options.switches:
            rule += "".join(f"\n{file}:\n" for file in files[1:])
        destination = values.get("MF", values.get("o"))
        if destination:
            Path(destination).write_bytes(os.fsencode(rule))
        else:
            sys.stdout.buffer.write(os.fsencode(rule))

    def _archive(self, objects: list[str]) -> None:
        output = self._output("a.a")
        if os.path.exists(output) and "dryrun" not in self.options.switches:
            os.remove(output)
        self._run(["ar", "qcs", output, *objects])

    def _contents(self, objects: list[str]) -> list[bytes]:
        return objects_of(objects, self.options.lists["l"], self.options.lists["L"])

    def _link_device_code(self, contents: list[bytes]) -> list[str]:
        """An object with the linked device code of `contents`, if any of it is relocatable."""
        parts = []
        for number, data in enumerate(awaiting_device_link(contents)):
            parts.append(self.scratch / f"relocatable-{number}.o")
            parts[-1].write_bytes(data)
        if not parts:
            return []
        archive, linked = self.scratch / "device.a", self.scratch / "device.o"
        command = [str(self.rocm.clang), *flags.target_flags(self.rocm, targets()), "-fgpu-rdc", "--hip-link"]
        command += ["--no-offload-new-driver", "--emit-static-lib", *map(str, parts), "-o", str(archive)]
        self._run(command)
        if "dryrun" not in self.options.switches:
            # clang puts the host objects into the archive too, and the device code last.
            linked.write_bytes(list(archive_members(archive.read_bytes()))[-1])
        return [str(linked)]

    def _device_link(self, objects: list[str]) -> None:
        output = self._output("a_dlink.o")
        for path in objects:
            if not os.path.exists(path) and "dryrun" not in self.options.switches:
                raise BuildError(f"cannot open {path}")
        linked = self._link_device_code(self._contents(objects))
        if linked:
            self._run(["cp", *linked, output])
        else:
            self._run([self.host_compiler, "-x", "c", "-c", os.devnull, "-o", output])

    def _link(self, objects: list[str]) -> None:
        options, output = self.options, self._output("a.out")
        contents = self._contents(objects)
        device = [] if "nodlink" in options.switches else self._link_device_code(contents)
        command = [self.host_compiler, *options.host, "-o", output]
        command += [f"-{switch}" for switch in ("shared", "pg") if switch in options.switches]
        for folder in self.rocm.library_dirs:
            command += ["-Xlinker", "-rpath", "-Xlinker", str(folder)]
        # Code that clang compiled needs clang's OpenMP runtime, which also serves gcc's calls.
        openmp = ["-lomp"] if any(b"__kmpc_" in data for data in contents) else []
        libraries = ["-l" + name for name in options.lists["l"]]
        # As with nvcc, these follow the objects: Meson names libraries among them.
        passed = [word for flag in options.lists["Xlinker"] for word in ("-Xlinker", flag)]
        command += ["-Wl,--enable-new-dtags", "-Wl,--start-group", *objects, *device, *passed]
        command += [*openmp, *libraries]
        command += flags.library_flags(options, self.rocm, TOOLKIT)
        self._run([*command, "-lcudart", "-lpthread", "-ldl", "-Wl,--end-group"])
        if options.phase == "run":
            self._run([os.path.abspath(output), *options.lists["run-args"]])

    def _run(self, command: list[str]) -> None:
        if self.options.switches & {"v", "dryrun"}:
            print("#$", shlex.join(command), file=sys.stderr, flush=True)
        if "dryrun" not in self.options.switches:
            subprocess.run(command, check=True)


def find_host_compiler(options: Options, rocm: Rocm) -> str:
    """What `-ccbin` names if it is installed, else g++. A version pinned for nvcc's sake may not be."""
    named = options.values.get("ccbin", os.environ.get("NVCC_CCBIN", "")).strip('"')
    if os.path.isdir(named):
        named = os.path.join(named, "g++")
    # As for nvcc, a C driver stands for its C++ twin, which links the C++ library.
    for c_driver, cxx_driver in (("gcc", "g++"), ("cc", "c++"), ("clang", "clang++")):
        named = re.sub(rf"(?<![^/-]){c_driver}(?=(-[\d.]+)?$)", cxx_driver, named)
    return next(filter(None, map(shutil.which, (named, "g++", "c++"))), str(rocm.clang))
