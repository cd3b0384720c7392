"""Measure speech in each precision and batch size."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from statistics import median

from rocready.report import SILENT, Progress
from rocready.speech.bench import checking
from rocready.speech.bench.results import SpeechBenchmark, SpeechMeasurement
from rocready.speech.bench.timing import LENGTHS, PROMPTS, sentences, timed
from rocready.speech.model import seeded
from rocready.speech.model.engine import SpeechEngine
from rocready.speech.model.interface import Request, Settings
from rocready.speech.model.network import DoesNotFit
from rocready.speech.model.weights import Tensor
from rocready.speech.starting import check_settings
from rocready.tuning.bench.machines import describe_machine
from rocready.tuning.bench.measuring import INTERRUPTED, NOTHING_MEASURED, Measured, wrong_result
from rocready.tuning.bench.running import check_run
from rocready.tuning.models import timing
from rocready.tuning.models.devices import describe_device, pick_device
from rocready.tuning.models.noise import spread


def bench_speech(
    *,
    device: str | None = None,
    size: str | None = None,
    precisions: Sequence[str] = (),
    batches: Sequence[int] = (),
    rounds: int = 7,
    model: Path | None = None,
    memory_fraction: float | None = None,
    graphs: bool = True,
    progress: Progress = SILENT,
) -> SpeechBenchmark:
    """`model` is a checked folder, in place of seeded weights. Call `starting.prepare` first."""
    check_run(size, rounds)
    chosen = pick_device(device)
    size = size or ("small" if chosen.type == "cpu" else "full")
    usual = ("fp32", "bf16" if chosen.type == "cpu" else "fp16")
    precisions, batches = list(dict.fromkeys(precisions or usual)), sorted(set(batches or (1, 4, 8)))
    settings = Settings(str(chosen), memory_fraction=memory_fraction, graphs=graphs)
    for precision, batch in itertools.product(precisions, batches):
        check_settings(replace(settings, precision=precision, batch=batch))
    load = partial(SpeechEngine.load, model) if model else partial(seeded.engine, size)
    weights = "a folder's weights" if model else f"seeded weights, {size}"
    shape = f"{weights}, {LENGTHS[size][0]} to {LENGTHS[size][-1]} tokens after {PROMPTS[size]}"
    progress.notice(f"Measuring speech on the {describe_device(chosen).name}: {shape}.")
    networks = load(Settings("cpu")).networks
    wanted = [checking.scores(networks, 1), *checking.sound(networks)]
    del networks
    found, results = Measured(), list[SpeechMeasurement]()
    try:
        for precision in precisions:
            try:
                engine = load(replace(settings, precision=precision))
            except DoesNotFit as error:
                found.skip("speech", precision, MemoryError(str(error)))
                continue
            requests = sentences(size)
            for batch in batches:
                try:
                    results.append(_case(engine, batch, requests, rounds, wanted, shape, progress))
                except Exception as error:  # The other cases are still worth having.
                    found.skip("speech", f"{precision} batch {batch}", error)
                found.findings += [each for each in engine.take_findings() if each not in found.findings]
            del engine
            timing.release_memory(chosen)
    except KeyboardInterrupt:
        if not results:
            raise
        found.findings.append(INTERRUPTED)
    found.findings += [wrong_result(each) for each in results if not each.correct]
    if not results:
        found.findings.append(NOTHING_MEASURED)
    return SpeechBenchmark(
        time=datetime.now(timezone.utc).isoformat(timespec="seconds"),
        size=size,
        machines=[describe_machine(chosen, ["transformers"])],
        results=results,
        skipped=found.skipped,
        findings=found.findings,
    )


def _case(
    engine: SpeechEngine,
    batch: int,
    requests: Iterator[Request],
    rounds: int,
    wanted: list[Tensor],
    shape: str,
    progress: Progress,
) -> SpeechMeasurement:
    networks, precision = engine.networks, engine.networks.precision.name
    case, engine.batch = f"{precision} batch {batch}", batch
    networks.release()
    timing.reset_peak_memory(networks.device)
    engine.warm_up()
    error = checking.worst_error([checking.scores(networks, batch), *checking.sound(networks)], wanted)
    factors, latencies, firsts = [], [], []
    for done in range(rounds):
        progress.step(case, done, rounds)
        together = list(itertools.islice(requests, batch))
        whole = timed(engine, together)
        factors.append(max(whole.waits) / whole.audio_seconds)
        latencies += whole.waits
        firsts += timed(engine, together, stream=True).waits
        if engine.batch != batch:
            raise MemoryError("the batch does not fit")
    progress.step(case, rounds, rounds)
    return SpeechMeasurement(
        workload="speech",
        case=case,
        value=median(factors),
        unit="RTF",
        precision=precision,
        shape=shape,
        spread=spread(factors),
        peak_memory_bytes=timing.peak_memory(networks.device, reserved=True),
        correct=error <= checking.TOLERANCE[precision],
        error=error if math.isfinite(error) else None,
        tolerance=checking.TOLERANCE[precision],
        reference=checking.REFERENCE,
        rounds=[[each] for each in factors],
        batch=batch,
        latency_seconds=median(latencies),
        first_audio_seconds=median(firsts),
    )
