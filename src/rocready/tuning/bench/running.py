"""Run the benchmarks on this process's device, or on every rank's under torchrun."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timezone

from msgspec.structs import replace

from rocready import catalog
from rocready.errors import InputError
from rocready.report import SILENT, Finding, Progress
from rocready.tuning.bench.machines import describe_machine
from rocready.tuning.bench.measuring import NOTHING_MEASURED, Measured, measure
from rocready.tuning.bench.outliers import outliers
from rocready.tuning.bench.peaks import about_peaks
from rocready.tuning.bench.ranks import Ranks
from rocready.tuning.bench.results import Benchmark, Machine
from rocready.tuning.bench.workloads import WORKLOADS, Workload, workloads_named
from rocready.tuning.bench.workloads.jobs import Case, Setup, Skip
from rocready.tuning.models.devices import cap_memory, describe_device, pick_device
from rocready.tuning.models.hardware import how_to_get_pytorch
from rocready.tuning.models.precisions import FOR_MODELS, choose_precision, supported_precisions
from rocready.tuning.models.pytorch import torch

SIZES = ("full", "small", "tiny")
MOST_ROUNDS = 1000
_EXTRA = "in a clone of rocready, run pip install '.[bench]'"


def bench(
    workloads: Iterable[str | Workload] = (),
    *,
    device: "str | int | torch.device | None" = None,
    size: str | None = None,
    precisions: Sequence[str] = (),
    rounds: int = 7,
    max_memory: str | None = None,
    model: str | None = None,
    progress: Progress = SILENT,
) -> Benchmark:
    """Measure these workloads, or all. Under torchrun every rank calls this, and gets the whole result."""
    given = [workloads] if isinstance(workloads, str) else workloads
    named = [one for each in given for one in (workloads_named([each]) if isinstance(each, str) else [each])]
    chosen = pick_device(device)
    check_run(size, rounds)
    if model is not None and not (named and all(each.libraries for each in named)):
        raise InputError("--model goes with resnet50, llama, lora or diffusion: name the one that it suits")
    for each in named if len(named) < len(WORKLOADS) else ():
        if missing := each.missing():
            raise InputError(f"{each.name} needs {' and '.join(missing)}: {_EXTRA}")
    asked = list(dict.fromkeys(choose_precision(chosen, each) for each in precisions))
    if max_memory is not None and cap_memory(max_memory, chosen) is None:
        raise InputError("--max-memory caps a GPU, and this run is on the CPU")
    setup = Setup(
        chosen,
        size or ("small" if chosen.type == "cpu" else "full"),
        asked or supported_precisions(chosen),
        [each for each in asked if each.name in FOR_MODELS] if asked else [choose_precision(chosen)],
        Ranks(),
        model,
    )
    selected = list(dict.fromkeys(named)) or [
        each for each in WORKLOADS if each.name != "all-reduce" or setup.ranks.count > 1
    ]
    progress = SILENT if setup.ranks.rank else progress
    progress.notice(f"Measuring on the {describe_device(chosen).name}, at size {setup.size}.")
    ours, on_gpu = Measured(), chosen.type == "cuda"
    with (
        torch.cuda.device(chosen) if on_gpu else contextlib.nullcontext(),
        torch.random.fork_rng(range(torch.cuda.device_count()) if on_gpu else []),
    ):
        measure(_cases(selected, setup, ours), setup, rounds, ours, progress)
    run = _together(
        ours, describe_machine(chosen, (name for each in selected for name in each.libraries)), setup
    )
    run.findings += [*outliers(run), *_notes(setup, chose_device=device is None, chose_size=size is None)]
    if not run.results and run.ok:
        run.findings.append(NOTHING_MEASURED)
    setup.ranks.leave()
    return run


def check_run(size: str | None, rounds: int) -> None:
    if size not in (*SIZES, None):
        raise InputError(f"unknown size {str(size)[:40]!r}: give {', '.join(SIZES)}")
    if not 1 <= rounds <= MOST_ROUNDS:
        raise InputError(f"the number of rounds is from 1 to {MOST_ROUNDS}, not {rounds}")


def _cases(workloads: Sequence[Workload], setup: Setup, into: Measured) -> list[tuple[str, Case]]:
    """Those that every rank has, so that the ranks keep in step."""
    cases = []
    for each in workloads:
        try:
            if missing := each.missing():
                message = f"{each.name} was skipped: it needs {' and '.join(missing)}."
                into.findings.append(Finding("missing-library", "warning", message, fix=f"{_EXTRA}."))
                raise Skip(f"it needs {' and '.join(missing)}")
            if not (found := each.cases(setup)):
                raise Skip(f"it runs in {', '.join(FOR_MODELS)} only")
            cases += [(each.name, case) for case in found]
        except Exception as error:  # A library may not suit this PyTorch, and fail as it is imported.
            into.skip(each.name, "", error)
    everywhere = setup.ranks.gather([(name, case.name) for name, case in cases], list[tuple[str, str]])
    shared = [(name, case) for name, case in cases if all((name, case.name) in each for each in everywhere)]
    for name, case in (each for each in cases if each not in shared):
        into.skip(name, case.name, Skip("another rank does not have it"))
    return shared


def _together(ours: Measured, machine: Machine, setup: Setup) -> Benchmark:
    time = datetime.now(timezone.utc).isoformat(timespec="seconds")
    run = Benchmark(time=time, size=setup.size, machines=setup.ranks.gather(machine, Machine), results=[])
    for rank, part in enumerate(setup.ranks.gather(ours, Measured)):
        prefix = f"Rank {rank}: " * (setup.ranks.count > 1)
        run.results += part.results
        run.skipped += [replace(each, rank=rank) for each in part.skipped]
        run.findings += [replace(each, message=prefix + each.message) for each in part.findings]
    order = list(dict.fromkeys(each.label for each in run.results))
    run.results.sort(key=lambda each: order.index(each.label))
    return run


def _notes(setup: Setup, *, chose_device: bool, chose_size: bool) -> Iterator[Finding]:
    yield from about_peaks(describe_device(setup.device))
    if setup.device.type != "cpu":
        return
    if chose_device and catalog.local_gpus():
        message = (
            f"This machine has an AMD GPU, but PyTorch {torch.__version__} sees none, so the CPU was used."
        )
        fix = "`rocready doctor` says why." if torch.version.hip else how_to_get_pytorch()
        yield Finding("gpu-unused", "warning", message, fix=fix)
    if chose_size:
        message = "On the CPU, sizes are small and models are cut down, so that the run ends soon."
        yield Finding("small-sizes", "note", message, fix="--size full measures what a GPU would get.")
