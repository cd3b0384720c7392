"""Measure cases in rounds. Each round builds every case afresh, so that drift shows as spread."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from rocready.errors import InputError
from rocready.report import Finding, Progress, Severity
from rocready.tuning.bench.peaks import peak_of
from rocready.tuning.bench.results import Measurement, Skipped
from rocready.tuning.bench.workloads.jobs import Case, Job, Setup, Skip
from rocready.tuning.models import timing
from rocready.tuning.models.devices import describe_device
from rocready.tuning.models.noise import spread
from rocready.tuning.models.pytorch import torch

INTERRUPTED = Finding("interrupted", "error", "The run was interrupted, and is incomplete.")
NOTHING_MEASURED = Finding("nothing-measured", "error", "Every case was skipped.")
_SAMPLES = 3
_DOCTOR = "`rocready doctor` looks for the cause; a wrong HSA_OVERRIDE_GFX_VERSION is a common one."


@dataclass
class Measured:
    """One rank's part of a run."""

    results: list[Measurement] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def skip(self, workload: str, case: str, error: Exception, *, optional: bool = False) -> None:
        label, reason = f"{workload} {case}".strip(), timing.first_line(error)
        if timing.is_out_of_memory(error):
            reason = "out of memory"
            fix: str | None = "Close other programs on the GPU, or give --size small."
            self.findings.append(Finding("out-of-memory", "warning", f"{label} ran out of memory.", fix=fix))
        elif not isinstance(error, Skip):
            severity: Severity = "warning" if optional else "error"
            fix = None if optional else "`rocready doctor` and `rocready explain` look for the cause."
            self.findings.append(Finding("case-failed", severity, f"{label} failed: {reason}", fix=fix))
            reason = "it failed"
        self.skipped.append(Skipped(workload, case, reason))


def measure(
    cases: Sequence[tuple[str, Case]], setup: Setup, rounds: int, into: Measured, progress: Progress
) -> None:
    """A case that fails is dropped, and the others go on. Ctrl-C keeps the rounds that are finished."""
    found: dict[int, Measurement] = {}
    dropped: set[int] = set()
    try:
        for turn in range(rounds * len(cases)):
            progress.step("Measuring", turn, rounds * len(cases))
            workload, case = cases[at := turn % len(cases)]
            anyone_dropped = any(setup.ranks.gather(at in dropped, bool))  # The ranks also start together.
            if at in dropped or (anyone_dropped and case.together):
                continue
            try:
                found[at] = _round(workload, case, setup, found.get(at), into.findings)
            except InputError:
                raise
            except Exception as error:  # Whatever a library raises, the other cases are still worth having.
                dropped.add(at)
                into.skip(workload, case.name, error, optional=case.optional)
            timing.release_memory(setup.device)
    except KeyboardInterrupt:
        if setup.ranks.count > 1 or not found:
            raise
        into.findings.append(INTERRUPTED)
    progress.step("Measuring", rounds * len(cases), rounds * len(cases))
    into.results += [each for at, each in found.items() if at not in dropped]
    into.findings += [wrong_result(each) for each in into.results if not each.correct]


def _round(
    workload: str, case: Case, setup: Setup, earlier: Measurement | None, findings: list[Finding]
) -> Measurement:
    torch.manual_seed(0)
    with case.precision.active():
        job = _prepared(case, setup)
        error = earlier.error if earlier else job.check()
        timing.reset_peak_memory(setup.device)
        times = timing.sample(
            job.step,
            setup.device,
            count=_SAMPLES,
            seconds=setup.sized(full=job.seconds, small=0.02, tiny=0.0005),
            agree=setup.ranks.slowest if case.together else float,
        )
    findings += [each for each in job.findings if each not in findings]
    error = error if error is not None and math.isfinite(error) else None
    rounds = [*(earlier.rounds if earlier else []), times]
    samples = [each for one in rounds for each in one]
    value = median(samples) * 1000 if job.amount is None else job.amount / median(samples)
    peak = peak_of(describe_device(setup.device), job.limit)
    return Measurement(
        workload=workload,
        case=case.name,
        value=value,
        unit=job.unit,
        precision=case.precision.name,
        shape=job.shape,
        spread=spread(samples),
        peak_memory_bytes=timing.peak_memory(setup.device),
        peak=peak,
        share_of_peak=peak and value / peak,
        correct=error is not None and error <= job.tolerance,
        error=error,
        tolerance=job.tolerance,
        reference=job.reference,
        rank=setup.ranks.rank,
        rounds=rounds,
    )


def _prepared(case: Case, setup: Setup) -> Job:
    """No rank may enter a collective that another cannot."""
    job = None
    try:
        job = case.prepare()
    finally:
        ready = not case.together or all(setup.ranks.gather(job is not None, bool))
    if not ready:
        raise Skip("another rank could not run it")
    return job


def wrong_result(result: Measurement) -> Finding:
    how = "is not finite"
    if result.error is not None:
        how = f"is off by {result.error:.1e}, where {result.tolerance:.0e} is allowed"
    message = f"{result.label} computes a wrong result: it {how} (reference: {result.reference})."
    return Finding("wrong-result", "error", message, fix=_DOCTOR)
