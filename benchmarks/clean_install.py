"""Install rocready into clean environments, from a wheel and from a git URL, and port and run a program.

    python benchmarks/clean_install.py [PYTHON...]

Each PYTHON is an interpreter to try; the default is this one. Both routes install the last commit. The
commands get a new home folder, so the first one fetches a compiler as it would for a new user. Exits with 1
if a step fails, and refuses to run as root, who would hide a file that users may not read or write.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
NO_PYTORCH = "import importlib.util as u; assert not u.find_spec('torch'), 'PyTorch was installed'"


def call(*words: str | Path, cwd: Path) -> str:
    done = subprocess.run(words, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def try_route(python: str, route: str, clone: Path, work: Path) -> str:
    call(python, "-m", "venv", "venv", cwd=work)
    pip, rocready = work / "venv/bin/pip", work / "venv/bin/rocready"
    if route == "wheel":
        call(pip, "wheel", "--no-deps", "--wheel-dir", "dist", clone, cwd=work)
        call(pip, "install", *work.glob("dist/*.whl"), cwd=work)
    else:
        call(pip, "install", f"git+{clone.as_uri()}", cwd=work)
    call(work / "venv/bin/python", "-c", NO_PYTORCH, cwd=work)
    size = sum(path.lstat().st_size for path in (work / "venv").rglob("*"))

    shutil.copytree(clone / "examples/primes", work / "primes")
    run = ("--run", "./primes", "--expect", "primes/expected.txt")
    ported = call(rocready, "port", "primes", "-o", "ported", "--arch", "gfx942,gfx1100", *run, cwd=work)
    if ported.count("output as expected") != 2:
        sys.exit(f"the port did not run as expected:\n{ported}")
    program = clone / "src/rocready/conformance/programs/warp-scan-up.cu"
    shutil.copy(program, work)
    if call(rocready, "emulate", program.name, cwd=work) != program.with_suffix(".expected").read_text():
        sys.exit(f"{program.name} printed something else on the emulator")
    # This one needs the package's own copy of a program, and its NumPy on the emulator's side.
    call(rocready, "conformance", "--emulate", "--arch", "gfx942", "lib-cufft", cwd=work)
    return f"{size / 2**20:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pythons", nargs="*", metavar="PYTHON", default=[sys.executable])
    pythons = [shutil.which(name) or parser.error(f"no {name}") for name in parser.parse_args().pythons]
    if os.geteuid() == 0:
        parser.error("run this as an ordinary user")
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch)
        call("git", "clone", "--quiet", CHECKOUT, "clone", cwd=top)
        for name in [name for name in os.environ if name.startswith(("PYTHON", "XDG_", "ROCREADY_"))]:
            del os.environ[name]
        os.environ["HOME"] = str(top / "home")
        for number, python in enumerate(pythons):
            version = call(python, "--version", cwd=top).strip()
            for route in ("wheel", "git"):
                (work := top / f"{number}-{route}").mkdir()
                start = time.monotonic()
                size = try_route(os.path.abspath(python), route, top / "clone", work)
                seconds = time.monotonic() - start
                print(
                    f"{version}, {route}: ported and emulated; no PyTorch; {size}; {seconds:.0f} s",
                    flush=True,
                )


if __name__ == "__main__":
    main()
