"""`rocready bench`: measure a GPU, compare two runs, and tune a command."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rocready.cli import bench_speech, bench_text
from rocready.cli.common import Json, finish, names
from rocready.errors import InputError

_more = typer.Typer(rich_markup_mode=None)
_more.command()(bench_speech.speech)


class _WithSubcommands(TyperCommand):
    """`speech`, `compare` and `tune` stand where a workload would."""

    def make_context(self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any) -> Any:
        at = int(args[:1] == ["--json"])
        if command := typer.main.get_group(_more).commands.get("".join(args[at : at + 1])):
            return command.make_context(
                f"{info_name} {args[at]}", args[:at] + args[at + 1 :], parent, **extra
            )
        return super().make_context(info_name, args, parent, **extra)


COMMAND_CLASS = _WithSubcommands


def bench(
    workloads: Annotated[list[str] | None, typer.Argument(metavar="[WORKLOAD...]")] = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="cpu, cuda or cuda:N. Default: the best GPU.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="NAME", help="full, small or tiny. Default: full; small on the CPU.")
    ] = None,
    precision: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="fp64, fp32, tf32, bf16, fp16, fp8 or int8, separated by commas."),
    ] = None,
    rounds: Annotated[int, typer.Option(metavar="N", help="How often each case is built and timed.")] = 7,
    max_memory: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Cap the GPU's memory, as in 8G or 80%.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A folder or a Hugging Face name, in place of random weights."),
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Save the run here.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure a GPU with PyTorch, and check every result.

    Workloads: matmul, bandwidth, transfer, attention, resnet50, llama, lora, diffusion and, under torchrun,
    all-reduce. Default: all.

    `rocready bench compare` says whether two runs differ by more than noise. `rocready bench tune -- COMMAND`
    finds the settings that make your own program fastest. `rocready bench speech` measures CosyVoice.
    """
    import contextlib
    import os
    import sys

    from rocready.report.terminal import TerminalProgress
    from rocready.tuning.bench import storage
    from rocready.tuning.bench.workloads import workloads_named

    named, first_rank = workloads_named(workloads or []), os.environ.get("RANK", "0") == "0"
    first_rank = first_rank or os.environ.get("WORLD_SIZE", "1") == "1"
    if output is not None and first_rank:
        storage.place_for(output)
    # Threads that spin while they wait make a run on a busy CPU a hundred times longer.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    with TerminalProgress() as progress, contextlib.redirect_stdout(sys.stderr):  # Libraries print.
        from rocready.tuning.bench import running

        run = running.bench(
            named,
            device=device,
            size=size,
            precisions=names(precision),
            rounds=rounds,
            max_memory=max_memory,
            model=model,
            progress=progress,
        )
        if not first_rank:
            return
        saved = storage.keep_run(run, output, progress)
    finish(run, [*bench_text.run_lines(run), *bench_text.next_step(saved, output)], as_json=as_json)


@_more.command()
def compare(
    before: Annotated[str | None, typer.Argument(metavar="[BEFORE]")] = None,
    after: Annotated[str | None, typer.Argument(metavar="[AFTER]")] = None,
    threshold: Annotated[float, typer.Option(metavar="PERCENT", help="The least change that counts.")] = 5,
    plot: Annotated[str | None, typer.Option(metavar="FILE", help="Draw it as .svg, .png or .pdf.")] = None,
    as_json: Json = False,
) -> None:
    """Say whether two runs differ by more than noise; a slowdown exits with 1. Default: the last two."""
    from rocready.tuning.bench import comparing, plotting, storage

    files = [each for each in (before, after) if each is not None]
    files += map(str, storage.saved_runs()[len(files) - 2 :] if len(files) < 2 else ())
    if len(files) < 2:
        raise InputError("name two saved runs, or run `rocready bench` twice without -o")
    result = comparing.compare(storage.load_run(files[0]), storage.load_run(files[1]), threshold=threshold)
    if plot is not None:
        plotting.plot(result, plot)
    finish(
        result,
        [f"Before: {files[0]}", f"After:  {files[1]}", *bench_text.comparison_lines(result)],
        as_json=as_json,
    )


@_more.command(context_settings={"allow_interspersed_args": False})
def tune(
    command: Annotated[list[str] | None, typer.Argument(metavar="-- COMMAND [ARGS]")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--try", metavar="NAME=VALUE", help="Also try this variable or switch of torch.backends."
        ),
    ] = None,
    only: Annotated[bool, typer.Option("--only", help="Try nothing but what --try names.")] = False,
    runs: Annotated[int, typer.Option(metavar="N", help="Timed runs for each setting.")] = 3,
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="PATTERN", help="Judge by the number that this finds in the output, not by time."
        ),
    ] = None,
    higher: Annotated[bool, typer.Option("--higher", help="That number is a rate: more is better.")] = False,
    threshold: Annotated[float, typer.Option(metavar="PERCENT", help="The least gain that counts.")] = 3,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Default: 20 times the first run, at least 600.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Lines of output that a setting may change.")
    ] = None,
    cold: Annotated[bool, typer.Option("--cold", help="Give each run an empty MIOpen cache.")] = False,
    dry_run: Annotated[bool, typer.Option("--no-save", help="Measure, and save no winner.")] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Remove every saved winner.")] = False,
    as_json: Json = False,
) -> None:
    """Try ROCm's settings on a command, in fresh processes, and save the winner for `run` and `env`."""
    from rocready.machine.environment import tuned
    from rocready.report.terminal import TerminalProgress
    from rocready.tuning.bench import tuning

    if forget:
        if command:
            raise InputError("--forget takes no command")
        said = "Forgotten. `rocready undo` takes that back." if tuned.forget() else "No winner is saved."
        finish(tuning.Tuning(), [said], as_json=as_json)
    with TerminalProgress() as progress:
        result = tuning.tune(
            command or [],
            settings=settings or [],
            only=only,
            runs=runs,
            metric=metric,
            higher=higher,
            threshold=threshold,
            timeout=timeout,
            ignore=ignore or [],
            cold=cold,
            save=not dry_run,
            progress=progress,
        )
    finish(
        result, bench_text.tuning_lines(result, "seconds" if metric is None else "metric"), as_json=as_json
    )
