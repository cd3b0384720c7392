"""`rocready verify`, and the options that `port --run` shares with it."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rocready.cli.common import Arch, Json, Offline, finish, next_line
from rocready.cli.reports import Html, Reports, Sarif
from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.verify import Run, TargetResult

Build = Annotated[
    str | None, typer.Option(metavar="CMD", help="The build command. Default: the project's own.")
]
Command = Annotated[
    str | None, typer.Option("--run", metavar="CMD", help="Run this on a matching GPU, else on the emulator.")
]
Expect = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The right output. Default: compare the targets' outputs.")
]
Tolerance = Annotated[
    float | None,
    typer.Option(metavar="T", help="Let fractions differ by T: absolute up to 1, relative above."),
]
Ignore = Annotated[
    list[str] | None, typer.Option(metavar="REGEX", help="Leave matching lines out of the comparison.")
]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="For one emulated kernel. Default: 60; 0 is none.")
]

_RUNGS = {
    "translated": "not built",
    "compiled": "compiled",
    "linked": "linked",
    "emulated": "linked, ran on the emulator",
    "ran": "linked, ran on an AMD GPU",
}


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A ported project.")],
    build: Build = None,
    run: Command = None,
    expect: Expect = None,
    tolerance: Tolerance = None,
    ignore: Ignore = None,
    arch: Arch = None,
    emulate: Annotated[bool, typer.Option("--emulate", help="Use the emulator even with a GPU.")] = False,
    checks: Annotated[bool, typer.Option(help="The emulator's memory and barrier checks.")] = True,
    time_limit: TimeLimit = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="For the build, and for each run.")
    ] = 7200,
    workdir: Annotated[Path | None, typer.Option(metavar="DIR", help="Build in this new folder.")] = None,
    offline: Offline = False,
    as_json: Json = False,
    sarif: Sarif = None,
    html: Html = None,
) -> None:
    """Build a ported project for AMD in a copy, run it and check its output."""
    from rocready.report.terminal import TerminalProgress
    from rocready.verify import verify as verify_project

    given = {"expect": expect, "tolerance": tolerance, "ignore": ignore, "time_limit": time_limit}
    how = make_run(run, given, emulate=emulate, checks=checks)
    reports = Reports(sarif, html, new_folder=workdir)
    with TerminalProgress() as progress:
        result = verify_project(
            folder,
            build=build,
            run=how,
            archs=arch,
            workdir=workdir,
            timeout=timeout,
            offline=offline,
            progress=progress,
        )
    reports.write(folder, result.findings, targets=result.targets, build=result.build)
    summary = list(ladder(result.targets, expected=expect is not None))
    summary.append(
        after_verify(folder, result.ok, result.targets, arch, build, how, kept=workdir is not None)
    )
    finish(result, summary, as_json=as_json)


def option(name: str, value: object) -> list[str]:
    """The words that repeat an option, if it was given."""
    return [name, str(value)] if value else []


def after_verify(
    folder: Path,
    ok: bool,
    targets: Sequence["TargetResult"],
    arch: str | None,
    build: str | None,
    run: "Run | None",
    *,
    kept: bool = False,
) -> str:
    from rocready.catalog import local_gpus

    again = ["verify", str(folder), *option("--arch", arch), *option("--build", build)]
    if run:
        again += [
            "--run",
            run.command,
            *option("--expect", run.expect),
            *option("--tolerance", run.tolerance),
        ]
        again += (word for pattern in run.ignore for word in ("--ignore", pattern))
        again += ["--no-checks"] * (not run.checks) + ["--emulate"] * run.emulate
        again += ["--time-limit", f"{run.time_limit:g}"] * (run.time_limit != type(run).time_limit)
    if not ok and kept:
        return next_line(*again, why="once the error is mended")
    if not ok:
        beside = os.path.relpath(f"{folder.resolve()}-build")
        return next_line(*again, "--workdir", beside, why="keeps the build, to look into the error")
    if not run and (programs := targets[0].programs):
        likeliest = min(programs, key=lambda path: not re.search(r"(?i)gpu|cuda", os.path.basename(path)))
        return next_line(*again, "--run", f"./{shlex.quote(likeliest)}")
    if run and not run.emulate and any(t.reached == "emulated" and t.arch in local_gpus() for t in targets):
        return next_line("doctor", why="this machine has that card, and it could not be used")
    return next_line("kernels", folder, *option("--arch", arch))


def make_run(command: str | None, options: dict[str, Any], **switches: Any) -> "Run | None":
    """`options` are those that only make sense with `--run`; None stands for one that was not given."""
    given = {name: value for name, value in options.items() if value is not None}
    if command is None:
        if given:
            raise InputError(f"--{next(iter(given)).replace('_', '-')} needs --run")
        return None
    from rocready.verify import Run

    return Run(command, **given, **switches)


def ladder(targets: Iterable["TargetResult"], *, expected: bool) -> Iterator[str]:
    from rocready.catalog import target

    good = ", output as expected" if expected else ", same output as the other targets"
    for each in targets:
        verdict = {True: good, False: ", WRONG RESULT", None: ""}[each.matched]
        yield f"{each.arch} (wavefront {target(each.arch).wavefront}): {_RUNGS[each.reached]}{verdict}"
