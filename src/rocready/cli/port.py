"""`rocready port`"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rocready.cli.common import Arch, Json, Offline, Yes, finish, next_line
from rocready.cli.reports import Html, Reports, Sarif
from rocready.cli.verify import (
    Build,
    Command,
    Expect,
    Ignore,
    TimeLimit,
    Tolerance,
    after_verify,
    ladder,
    make_run,
    option,
)
from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.port import PortResult


def port(
    source: Annotated[Path, typer.Argument(metavar="SRC", help="A project's folder, or one CUDA file.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT", help="Write the port to this new folder.")
    ] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Change SRC; `rocready undo` restores it.")
    ] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Print the port as a patch and write nothing.")
    ] = False,
    arch: Arch = None,
    run: Command = None,
    build: Build = None,
    expect: Expect = None,
    tolerance: Tolerance = None,
    ignore: Ignore = None,
    time_limit: TimeLimit = None,
    check: Annotated[bool, typer.Option(help="Compile each unit for each target.")] = True,
    jobs: Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Compilers at a time.")] = None,
    offline: Offline = False,
    yes: Yes = False,
    as_json: Json = False,
    sarif: Sarif = None,
    html: Html = None,
) -> None:
    """Make a CUDA project build for AMD too, and compile it to show that it does."""
    from rocready.port import port as port_project
    from rocready.report.terminal import TerminalProgress

    if [output is not None, in_place, diff].count(True) != 1:
        raise InputError("choose one of -o OUT, --in-place and --diff")
    how = make_run(
        run, {"expect": expect, "tolerance": tolerance, "ignore": ignore, "time_limit": time_limit}
    )
    verifies = how is not None or build is not None
    if verifies and (diff or (in_place and source.is_file())):
        raise InputError("--run and --build need a ported folder: use -o OUT")
    reports = Reports(sarif, html, new_folder=output)
    with TerminalProgress() as progress:
        result = port_project(
            source,
            output=output,
            in_place=in_place,
            archs=arch,
            check=check,
            offline=offline,
            jobs=jobs,
            patches=html is not None,
            progress=progress,
        )
        summary, targets = list(_summary(result)), []
        shown, archs = output or (source if source.is_dir() else source.parent), option("--arch", arch)
        if verifies and result.output:
            from rocready.verify import VerifiedPort, verify

            verified = verify(
                result.output, build=build, run=how, archs=arch, offline=offline, progress=progress
            )
            result, targets = VerifiedPort.of(result, verified, source), verified.targets
            summary += ladder(targets, expected=expect is not None)
            summary.append(after_verify(shown, result.ok, targets, arch, build, how))
        elif not result.output:
            summary.append(next_line("port", source, "--in-place", *archs, why="applies this patch"))
        elif result.ok:
            summary += [f"Build: {result.build}", next_line("verify", shown, *archs)]
        else:
            again = next_line(
                "port", output or source, "--in-place", *archs, why="once the errors are mended there"
            )
            summary += [f"Build: {result.build}", again]
    reports.write(source, result.findings, ported=result, targets=targets, build=result.build)
    if result.diff and not as_json:
        sys.stdout.buffer.write(result.diff.encode(errors="surrogateescape"))
        sys.stdout.flush()
    finish(result, summary, as_json=as_json, stderr=diff)


def _summary(result: "PortResult") -> Iterator[str]:
    actions = Counter(change.action for change in result.changes)
    if actions:
        yield f"Translated: {actions['modify']} of your files edited, {actions['create']} added."
    else:
        yield "Already ported: nothing to change."
    for arch in dict.fromkeys(unit.arch for unit in result.units):
        count = Counter(unit.status for unit in result.units if unit.arch == arch)
        rest = "".join(f", {count[status]} {status}" for status in ("failed", "unchecked") if count[status])
        yield f"{arch}: {count['compiled']} of {count.total()} units compiled{rest}"
