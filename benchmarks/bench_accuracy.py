"""Whether `rocready bench` can be believed, on the GPU of this machine.

python benchmarks/bench_accuracy.py FOLDER [--repeats 2] [--size full] [WORKLOAD...]

1. Its matrix rates and bandwidth against a plain PyTorch loop, timed by the wall clock: once after the
   first run, and in a run of its own between the rounds.
2. Runs in fresh processes against each other: `compare` should find no change.
3. A run with every step made 10% longer against each of those: `compare` should find it.

The runs are kept in FOLDER, and those that are already there are not made again.
"""

import argparse
import itertools
import json
import subprocess
import sys
import time
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import median

import torch

from rocready.report import Progress
from rocready.tuning.bench.comparing import compare
from rocready.tuning.bench.running import bench
from rocready.tuning.bench.storage import load_run, save_run
from rocready.tuning.bench.workloads import Workload, workloads_named

PLANTED = 0.1
PRODUCTS = {"matmul fp32": torch.float32, "matmul bf16": torch.bfloat16, "matmul fp16": torch.float16}
COMPARED = (*PRODUCTS, "bandwidth copy")


def wall_seconds(step, seconds) -> float:
    """For one call, over so many seconds of them."""
    step()
    torch.cuda.synchronize()
    calls, began = 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        for _ in range(50):
            step()
        torch.cuda.synchronize()
        calls += 50
    return (time.perf_counter() - began) / calls


def direct(label: str, seconds: float = 6) -> float:
    if label == "bandwidth copy":
        source, target = (torch.randn(1 << 28, device="cuda") for _ in range(2))
        return 2 * source.nbytes / 1e9 / wall_seconds(partial(target.copy_, source), seconds)
    a, b = (torch.randn(8192, 8192, device="cuda", dtype=PRODUCTS[label]) for _ in range(2))
    return 2 * 8192**3 / 1e12 / wall_seconds(partial(torch.matmul, a, b), seconds)


class Interleaved(Progress):
    """Runs the plain loop after each round of each case, so that both meet a card that is equally hot."""

    def __init__(self):
        self.rates = {label: [] for label in (*COMPARED, "bandwidth triad")}

    def step(self, task, done, total):
        label = list(self.rates)[(done - 1) % len(self.rates)]
        if done and label in COMPARED:
            self.rates[label].append(direct(label, 1.5))


def interleaved() -> None:
    loops = Interleaved()
    run = bench(["matmul", "bandwidth"], precisions=["fp32", "bf16", "fp16"], progress=loops)
    for each in (each for each in run.results if each.label in COMPARED):
        rates = loops.rates[each.label]
        print(
            f"{each.label}: between rounds {median(rates):.1f} ({min(rates):.1f} to {max(rates):.1f}),",
            f"bench {each.value:.1f} ({each.value / median(rates) - 1:+.1%})",
        )


@dataclass(frozen=True)
class Slowed(Workload):
    """Of short steps, every tenth runs twice: a GPU at its power limit would win idle time back.

    A sample holds too few long steps for that. Each is followed by a tenth of its usual time in idling, on
    the GPU and the host at once, so that it is longer whichever of the two holds it back.
    """

    usual: dict[str, float] = field(default_factory=dict, hash=False)
    cycles_a_second: float = 0

    def cases(self, setup):
        return [replace(case, prepare=partial(self.slowed, case)) for case in super().cases(setup)]

    def slowed(self, case):
        job, usual = case.prepare(), self.usual[f"{self.name} {case.name}"]
        extra, calls = PLANTED * usual, itertools.count()

        def short_step():
            for _ in range(1 + (next(calls) % round(1 / PLANTED) == 0)):
                job.step()

        def long_step():
            job.step()
            until = time.perf_counter() + extra
            torch.cuda._sleep(int(extra * self.cycles_a_second))
            while time.perf_counter() < until:
                pass

        return replace(job, step=short_step if usual < 0.0035 else long_step)


def plant(usual: Path, target: Path, names: list[str], size: str) -> None:
    times = {each.label: median(each.round_times) for each in load_run(usual).results}
    rate = 10**6 / wall_seconds(partial(torch.cuda._sleep, 10**6), 2)
    slowed = [
        Slowed(each.name, (), each.libraries, times, rate) for each in workloads_named(names or ["all"])
    ]
    save_run(bench(slowed, size=size), target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("workloads", nargs="*")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--size", default="full")
    options = parser.parse_intermixed_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    files = [options.folder / f"run-{number}.json" for number in range(options.repeats)]
    planted, loop = options.folder / "planted.json", options.folder / "direct.json"
    for file in (file for file in files if not file.exists()):
        began = time.perf_counter()
        command = ["rocready", "bench", *options.workloads, "--size", options.size, "-o", file]
        subprocess.run([sys.executable, "-m", *command], check=True, capture_output=file != files[0])
        print(f"{file.name} took {time.perf_counter() - began:.0f} s", flush=True)
        if not loop.exists():
            loop.write_text(json.dumps({label: direct(label) for label in COMPARED}))
    if not planted.exists():
        plant(files[0], planted, options.workloads, options.size)

    runs = [load_run(file) for file in files]
    for label, wanted in json.loads(loop.read_text()).items():
        values = [each.value for run in runs for each in run.results if each.label == label]
        print(
            f"{label}: direct {wanted:.1f}, bench",
            *(f"{one:.1f} ({one / wanted - 1:+.1%})" for one in values),
        )
    interleaved()
    pairs = {
        "repeats": ("no change", list(itertools.combinations(runs, 2))),
        "planted": ("slower", [(run, load_run(planted)) for run in runs]),
    }
    for title, (wanted, sides) in pairs.items():
        changes = [each for pair in sides for each in compare(*pair).results]
        missed = [each for each in changes if each.verdict != wanted]
        print(f"{title}: {len(changes) - len(missed)} of {len(changes)} are '{wanted}'")
        for each in missed:
            print(f"  {each.workload} {each.case}: {each.change:+.1%} ({each.low:+.1%} to {each.high:+.1%})")


if __name__ == "__main__":
    main()
