"""Compare `rocready hipify` with hipify-perl on the conformance programs and Debian's CUDA samples."""

import argparse
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import samples_corpus

from rocready.errors import InputError
from rocready.home import cache_dir
from rocready.port.hipify import hipify
from rocready.port.source import Source
from rocready.process import run
from rocready.toolchain import Toolchain, ensure_toolchain

CONFORMANCE = Path(__file__).resolve().parents[1] / "src/rocready/conformance/programs"


def code_lines(path: Path) -> list[list[str]]:
    """The tokens of each line, without comments, strings and #include lines."""
    lines = Source(path.name, path.read_bytes()).code.split("\n")
    tokens = (re.findall(r"\w+|\S", line) for line in lines if not re.match(r"\s*#\s*include", line))
    return [line for line in tokens if line]


def first_error(toolchain: Toolchain, tree: Path, unit: str) -> str:
    """Why a unit's gfx942 code, or a host file, does not compile; nothing if it does."""
    if unit.endswith(".cu"):
        mode = ["-xhip", f"--rocm-path={toolchain.root}", "--offload-arch=gfx942", "--cuda-device-only", "-c"]
    else:
        mode = ["-xc" if unit.endswith(".c") else "-xc++", "-D__HIP_PLATFORM_AMD__", "-fsyntax-only"]
    folders = [
        f"-I{each}" for each in (*samples_corpus.include_folders(tree, unit), toolchain.root / "include")
    ]
    command = [str(toolchain.clang), *mode, *folders, "-w", "-Wfatal-errors", "-o", "out", unit]
    done = run(command, cwd=tree, env=toolchain.environment([]))
    return "" if done.ok else next(iter(re.findall(r"error: (.*)", done.text)), done.text)


def compare(toolchain: Toolchain, name: str, root: Path, units: list[str]) -> bool:
    files = sorted(
        {file.relative_to(root) for unit in units for file in samples_corpus.closure(root, unit)[0]}
    )
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        originals = {file: code_lines(root / file) for file in files}
        for file in files:
            for tree in (ours, theirs):
                (tree / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / file, theirs / file)
            hipify([root / file], output=ours / file)
        done = run(["perl", toolchain.root / "bin/hipify-perl", "-inplace", *files], cwd=theirs)
        if not done.ok:
            raise InputError(f"hipify-perl failed: {done.text[-500:]}")
        changed, same, differences = 0, 0, Counter[str]()
        for file in files:
            for old, our, their in zip(
                originals[file], code_lines(ours / file), code_lines(theirs / file), strict=True
            ):
                changed += their != old
                same += their != old and their == our
                if their != our:
                    only = [" ".join(sorted(set(a) - set(b))) for a, b in ((our, their), (their, our))]
                    differences["{} | {}".format(*only)] += 1
        errors = {unit: [first_error(toolchain, tree, unit) for tree in (ours, theirs)] for unit in units}
    print(f"{name}: of {changed} code lines that hipify-perl changes in {len(files)} files, {same} are alike")
    for difference, count in differences.most_common(15):
        print(f"  {count:4} lines differ, ours | theirs: {difference}")
    compiled = [sum(not pair[side] for pair in errors.values()) for side in (0, 1)]
    print(f"  of {len(units)} units, ours compiles for {compiled[0]}, hipify-perl's for {compiled[1]}")
    for unit, (our_error, their_error) in errors.items():
        if our_error:
            print(f"  {'both fail' if their_error else 'ONLY OURS FAILS'}: {unit}: {our_error[:100]}")
    sys.stdout.flush()
    return all(their_error or not our_error for our_error, their_error in errors.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--every", type=int, default=1, metavar="N", help="take every Nth unit of the samples"
    )
    arguments = parser.parse_args()
    toolchain = ensure_toolchain()
    work = cache_dir() / "benchmarks/cuda-samples"
    work.mkdir(parents=True, exist_ok=True)
    root, version = samples_corpus.fetch(work)
    units = [entry.path for entry in samples_corpus.entries(version) if not entry.left_out]
    results = [
        compare(toolchain, f"samples {version}", root.resolve(), units[:: arguments.every]),
        compare(toolchain, "conformance", CONFORMANCE, sorted(p.name for p in CONFORMANCE.glob("*.cu"))),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        sys.exit(str(error))
