"""`rocready profile`: say where a program's GPU time goes."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rocready.cli.common import Json, finish, next_line
from rocready.cli.reports import Html, check_writable
from rocready.errors import InputError


class _Command(TyperCommand):
    """Keeps the words after `--` apart from the files."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--" in args:
            cut = args.index("--")
            args, ctx.meta["command"] = args[:cut], args[cut + 1 :]
        return super().parse_args(ctx, args)


COMMAND_CLASS = _Command


def profile(
    context: typer.Context,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE... | -- COMMAND",
            help="One run's files or folder from rocprofv3, rocprof or PyTorch; or a command to profile.",
        ),
    ] = None,
    compare: Annotated[
        Path | None,
        typer.Option("--compare", "--baseline", metavar="BEFORE", help="An earlier run's file or folder."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many rows of each list to print.")] = 10,
    html: Html = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Where the profiler of a COMMAND writes."),
    ] = None,
    counters: Annotated[
        bool,
        typer.Option("--counters", help="Collect a COMMAND's cache and LDS counters, in place of a trace."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Show the top kernels, the shares of compute, copies and idle time, and what to do about them."""
    from rocready.cli.columns import table_lines
    from rocready.report.terminal import TerminalProgress
    from rocready.tuning import profiles
    from rocready.tuning.profiles.tabulating import tables

    command = context.meta.get("command")
    if command is not None and files:
        raise InputError("give files to read or a command after --, not both. --compare takes an earlier run")
    if command is None and (output or counters):
        raise InputError("--output and --counters need a command after --")
    if html:
        check_writable(html, output)
    if command is None:
        result = profiles.profile(files or [], before=compare, html=html)
    else:
        with TerminalProgress() as progress:
            result = profiles.profile_command(
                command, output=output, counters=counters, before=compare, html=html, progress=progress
            )
    lines = [line for table in tables(result, top, 60) for line in table_lines(table)]
    if result.kernels and not compare:
        lines += ["", next_line("kernels", "PROGRAM", why="to see what holds the top kernels back")]
    finish(result, lines, as_json=as_json)
