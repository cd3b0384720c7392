"""`rocready bench speech`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rocready.cli import bench_text, speech_options
from rocready.cli.common import Json, finish, names
from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.speech.bench.results import SpeechBenchmark


def speech(
    device: speech_options.Device = None,
    size: Annotated[
        str | None, typer.Option(metavar="NAME", help="full, small or tiny. Default: full; small on the CPU.")
    ] = None,
    precision: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="fp32, fp16 or bf16. Default: fp32 and fp16; bf16 on the CPU."),
    ] = None,
    batch: Annotated[list[str] | None, typer.Option(metavar="SIZES", help="Default: 1,4,8.")] = None,
    rounds: Annotated[int, typer.Option(metavar="N", help="How many batches are timed in each case.")] = 7,
    model: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A CosyVoice 3 folder, in place of seeded weights.")
    ] = None,
    no_verify: speech_options.NoVerify = False,
    memory_fraction: speech_options.MemoryFraction = None,
    no_graphs: speech_options.NoGraphs = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Save the run here.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure CosyVoice: latency, time to first audio, real-time factor and memory. Nothing is downloaded."""
    import contextlib
    import sys

    from rocready.report.terminal import TerminalProgress
    from rocready.speech.folders import model_folder
    from rocready.speech.starting import prepare
    from rocready.tuning.bench import storage

    if bad := [each for each in names(batch) if not (each.isdecimal() and len(each) < 10)]:
        raise InputError(f"a batch size is a whole number, not {bad[0][:40]!r}")
    if output is not None:
        storage.place_for(output)
    findings = prepare()
    with TerminalProgress() as progress, contextlib.redirect_stdout(sys.stderr):
        from rocready.speech.bench.running import bench_speech

        run = bench_speech(
            device=device,
            size=size,
            precisions=names(precision),
            batches=[int(each) for each in names(batch)],
            rounds=rounds,
            model=model and model_folder(model, verify=not no_verify, progress=progress),
            memory_fraction=memory_fraction,
            graphs=not no_graphs,
            progress=progress,
        )
        run.findings[:0] = findings
        saved = storage.keep_run(run, output, progress)
    finish(run, [*_lines(run), *bench_text.next_step(saved, output)], as_json=as_json)


def _lines(run: "SpeechBenchmark") -> Iterator[str]:
    header = ["precision", "batch", "latency", "first audio", "real-time factor", "spread", "memory", "error"]
    rows = [
        [
            each.precision,
            str(each.batch),
            *(
                f"{bench_text.figure(1000 * seconds)} ms"
                for seconds in (each.latency_seconds, each.first_audio_seconds)
            ),
            f"{each.value:.3g}",
            f"{each.spread:.1%}",
            *bench_text.memory_and_error(each),
        ]
        for each in run.results
    ]
    return bench_text.framed(run, header, rows)
