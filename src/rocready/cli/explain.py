"""`rocready explain`: say what went wrong from a log."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rocready.cli.common import Json, finish, next_line
from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.machine.logs import Cause, Evidence, Explanation

_STYLES: dict[str, dict[str, Any]] = {
    "": {"reset": False},
    "bold": {"bold": True},
    "dim": {"dim": True},
    "cyan": {"fg": "cyan"},
}


def explain(
    log: Annotated[str, typer.Argument(metavar="FILE", help="A log, or - for standard input.")],
    snapshot: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="From `doctor --save-snapshot`, on the machine that wrote the log."
        ),
    ] = None,
    log_only: Annotated[bool, typer.Option("--log-only", help="Do not look at this machine.")] = False,
    as_json: Json = False,
) -> None:
    """Read a log or an error message, and rank its causes."""
    from rocready.machine import load_snapshot, logs
    from rocready.report.terminal import TerminalProgress, printable, show

    if log_only and snapshot is not None:
        raise InputError("give only one of --snapshot and --log-only")
    if log == "-" and sys.stdin is None:
        raise InputError("standard input is closed")
    machine = None if snapshot is None else load_snapshot(snapshot)
    with TerminalProgress() as progress:
        if log == "-" and sys.stdin.isatty():
            progress.notice("Paste the log, then press Ctrl-D (on Windows, Ctrl-Z and Enter).")
        source = sys.stdin.buffer if log == "-" else log
        result = logs.explain(source, machine, this_machine=not log_only, progress=progress)
    if as_json:
        finish(result, [], as_json=True)
    for line, style in explanation_lines(result, here=machine is None):
        show(line[: len(line) - len(line.lstrip())] + typer.style(printable(line.lstrip()), **_STYLES[style]))
    if result.causes:
        print(_next(result.causes[0]))
    raise typer.Exit(0 if result.ok else 1)


def _next(cause: "Cause") -> str:
    if cause.on_machine is None:
        return next_line("doctor", why="on the machine that wrote the log")
    if "rocready libs list" in cause.fix:
        return next_line("libs", "list")
    return next_line("doctor", why="after the fix")


def explanation_lines(result: "Explanation", *, here: bool) -> Iterator[tuple[str, str]]:
    quoted: set[Evidence] = set()
    for number, cause in enumerate(result.causes, 1):
        if number > 1 and result.causes[0].confidence == "likely" and _is_aside(cause, quoted):
            yield f"{number}. Less likely: {cause.summary} [{cause.category}]", "dim"
            continue
        label = "Warning" if cause.severity == "warning" else cause.confidence.capitalize()
        doubt = ", unconfirmed" * cause.unconfirmed
        yield f"{number}. {label}: {cause.summary} [{cause.category}{doubt}]", "bold"
        yield from (_quote(each) for each in cause.evidence if each not in quoted)
        quoted.update(cause.evidence)
        if cause.on_machine:
            yield "   machine: " + cause.on_machine.replace("\n", "\n   "), ""
        yield f"   fix: {cause.fix}", ""
    for each in result.harmless:
        yield f"Harmless: {each.reason}", "cyan"
        yield _quote(each.evidence)
    for finding in result.findings:
        if finding.id in ("unknown", "other-machine"):
            yield finding.message, "bold"
        if finding.id == "unknown":
            yield from map(_quote, result.unexplained)
            if finding.fix:
                yield f"   {finding.fix}", ""
    if result.used_snapshot and here:
        yield "Ranked with this machine's state; add --log-only if the log is from another.", "dim"
    elif not result.used_snapshot and result.causes and result.causes[0].confidence == "possible":
        yield "The log alone does not decide; `rocready doctor` can.", "dim"


def _is_aside(cause: "Cause", quoted: set["Evidence"]) -> bool:
    """Another guess at lines that already have a likely cause."""
    return cause.confidence == "possible" and quoted.issuperset(cause.evidence)


def _quote(evidence: "Evidence") -> tuple[str, str]:
    return f"   line {evidence.line}: {evidence.text}", "dim"
