"""Small CUDA projects for tests."""

import os
import subprocess
import textwrap
from pathlib import Path

from rocready.conformance.cases import PROGRAMS
from rocready.port import port

CONFORMANCE = PROGRAMS
KERNEL = "__global__ void fill(int *p) { p[threadIdx.x] = 1; }\n"
PROGRAM = KERNEL + "int main() { fill<<<1, 1>>>(nullptr); }\n"


def write(root, files):
    """Make `files` under `root`. Text is dedented; bytes are written as they are."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return root


def snapshot(root):
    """Every path under `root` with its bytes and mode, or its link target."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in folders + files):
            name = path.relative_to(root).as_posix()
            if path.is_symlink():
                found[name] = os.readlink(path)
            else:
                found[name] = (path.read_bytes() if path.is_file() else None, path.stat().st_mode)
    return found


def port_files(tmp_path, files, *, check=False, archs="gfx942"):
    """Port a project of `files` to `tmp_path/out`."""
    return port(write(tmp_path / "src", files), output=tmp_path / "out", check=check, archs=archs)


def found(result, kind):
    return [(each.severity, each.path, each.line) for each in result.findings if each.id == kind]


def shell(command, cwd, **env):
    """Run a command that must succeed, and return its stdout."""
    done = subprocess.run(
        command,
        shell=True,
        cwd=cwd,
        env={**os.environ, **env},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout
