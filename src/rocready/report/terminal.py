"""Findings and progress as a person reads them."""

import itertools
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import typer

from rocready.report.finding import Finding
from rocready.report.progress import Progress

if TYPE_CHECKING:  # rich takes as long to import as a quick command takes to run.
    from rich.console import Console
    from rich.progress import TaskID

_COLOUR = {"error": "red", "warning": "yellow", "note": "cyan"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_STYLE = re.compile(r"\x1b\[[0-9;]*m")
_WORD = re.compile(r"(?:`[^`]*`|[^ ])+")
_REPEATS = 5
_LEAST_COLUMNS = 30


def console(*, stderr: bool = False) -> "Console":
    """A console that prints text as it is: no markup, no emoji codes, no wrapping."""
    from rich.console import Console

    class Plain(Console):
        def on_broken_pipe(self) -> None:  # rich would exit with 1.
            self.quiet = True
            raise BrokenPipeError

    return Plain(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    """`text` without the characters that could steer a terminal or fail to encode."""
    return _CONTROL.sub("?", text)


def width(*, stderr: bool = False) -> int:
    """The terminal's columns. A file or a pipe has no limit, so that what scripts read never changes."""
    stream = sys.stderr if stderr else sys.stdout
    try:
        columns = os.get_terminal_size(stream.fileno()).columns
    except (AttributeError, OSError, ValueError):
        columns = 0
    return max(columns, _LEAST_COLUMNS) if columns else sys.maxsize


def wrapped(line: str, columns: int) -> str:
    """Prose broken between words. What is in backquotes stays whole, so that it can be copied."""
    if len(line) <= columns:
        return line
    indent = line[: len(line) - len(line.lstrip(" "))]
    first, *words = _WORD.findall(line) or [""]
    lines = [indent + first]
    for word in words:
        if len(_STYLE.sub("", f"{lines[-1]} {word}")) > columns:
            lines.append(f"{indent}  {word}")
        else:
            lines[-1] += f" {word}"
    return "\n".join(lines)


def aligned(rows: Sequence[Sequence[str]], *, figures: bool = False, indent: str = "") -> Iterator[str]:
    """The lines of a table. With `figures`, all columns but the first are set right.

    One that is wider than the terminal comes in parts, each with the first column.
    """
    rows = [[cell.replace("\n", "?") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in itertools.zip_longest(*rows, fillvalue="")]
    parts: list[list[int]] = [[]]
    for column in range(1, len(widths)):
        needed = len(indent) + widths[0] + sum(widths[each] + 2 for each in [*parts[-1], column])
        if parts[-1] and needed > width():
            parts.append([])
        parts[-1].append(column)
    pad = str.rjust if figures else str.ljust
    for part in parts:
        yield from [""] * (part is not parts[0])
        for row in rows:
            cells = (pad(row[each], widths[each]) for each in part if each < len(row))
            yield (indent + "  ".join([row[0].ljust(widths[0]), *cells])).rstrip() if row else ""


def show(text: str, *, stderr: bool = False) -> None:
    """Print what `typer.style` made, in colour where that is wanted. Only its first line is wrapped."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    colour = False if plain else True if os.environ.get("FORCE_COLOR") else None
    first, line_end, rest = text.partition("\n")
    text = wrapped(first, width(stderr=stderr)) + line_end + rest
    typer.echo(text, file=sys.stderr if stderr else sys.stdout, color=colour)


def show_findings(findings: Iterable[Finding], *, stderr: bool = False) -> None:
    """Print errors last, where they are seen. Warnings and notes of one kind stop after a few."""
    seen: Counter[str] = Counter()
    advised = set()
    for severity in ("note", "warning", "error"):
        for finding in (each for each in findings if each.severity == severity):
            seen[finding.id] += severity != "error"
            if seen[finding.id] > _REPEATS and severity != "error":
                continue
            show(_headline(finding), stderr=stderr)
            if finding.fix and finding.fix not in advised:
                advised.add(finding.fix)
                show("  " + typer.style(printable(f"fix: {finding.fix}"), dim=True), stderr=stderr)
    for kind, count in seen.items():
        if count > _REPEATS:
            show(f"... and {count - _REPEATS} more of [{kind}]; --json lists them all", stderr=stderr)


def _headline(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.path, finding.line) if part).replace("\n", "?")
    first, line_end, rest = printable(finding.message).partition("\n")
    where = typer.style(printable(f"{place}: "), bold=True) if place else ""
    severity = typer.style(f"{finding.severity}: ", fg=_COLOUR[finding.severity], bold=True)
    return where + severity + first + typer.style(f" [{finding.id}]", dim=True) + line_end + rest


class TerminalProgress(Progress):
    """Notices on stderr, and progress bars when that is a terminal. Use it in a `with` block."""

    def __init__(self) -> None:
        from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
        from rich.progress import Progress as Bars

        self._console = console(stderr=True)
        columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
        self._bars = Bars(
            *columns, TimeElapsedColumn(), console=self._console, transient=True, redirect_stdout=False
        )
        self._tasks: dict[str, TaskID] = {}

    def __enter__(self) -> "TerminalProgress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._tasks:
            self._bars.stop()

    def notice(self, message: str) -> None:
        self._console.print(printable(message))

    def step(self, task: str, done: int, total: int) -> None:
        if not self._console.is_terminal:
            return
        if task not in self._tasks:
            self._bars.start()
            self._tasks[task] = self._bars.add_task(printable(task))
        self._bars.update(self._tasks[task], completed=done, total=total)
        if done >= total:
            self._bars.remove_task(self._tasks.pop(task))
            if not self._tasks:
                self._bars.stop()
