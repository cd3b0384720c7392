"""The options and the ending that commands share."""

import os
import shlex
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.report import Result

Arch = Annotated[
    str | None,
    typer.Option(
        "--arch",
        metavar="TARGETS",
        help="gfx targets or card names, separated by commas. Default: the local cards, else gfx942,gfx1100.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Offline = Annotated[bool, typer.Option("--offline", help="Never download a toolchain.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]


def names(options: list[str] | None) -> list[str]:
    """An option may be repeated, or hold several names with commas."""
    return [name for option in options or [] for name in option.replace(",", " ").split()]


def next_line(*words: str | os.PathLike[str], why: str = "") -> str:
    """The last line of a summary: the natural next call, ready to paste."""
    quoted = (shlex.quote(os.fspath(word)) for word in words)
    call = " ".join(word.replace("'", '"') if os.name == "nt" else word for word in quoted)
    return f"Next: rocready {call}" + f"    # {why}" * bool(why)


def confirm(question: str, *, yes: bool) -> None:
    """Return only if the user agrees. Without a terminal there is no prompt, and `--yes` is needed."""
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError("nothing was changed: add --yes to confirm")
    try:
        agreed = typer.confirm(question, err=True)
    except typer.Abort:  # Ctrl-C, or the end of the input.
        print("\nNothing was changed.", file=sys.stderr)
        raise typer.Exit(130) from None
    if not agreed:
        raise InputError("nothing was changed")


def finish(result: "Result", summary: Iterable[str], *, as_json: bool, stderr: bool = False) -> NoReturn:
    """Print `result` as JSON, or its findings and then `summary`, and exit with its status."""
    if as_json:
        from rocready.report.as_json import to_json

        print(to_json(result))
    else:
        from rocready.report.terminal import printable, show_findings, width, wrapped

        show_findings(result.findings, stderr=stderr)
        for line in map(printable, summary):
            prose = line.endswith(".") and not line.endswith(" .") and "  " not in line  # No command or row.
            print(
                wrapped(line, width(stderr=stderr)) if prose else line,
                file=sys.stderr if stderr else sys.stdout,
            )
    raise typer.Exit(0 if result.ok else 1)


def without_dry_run() -> str:
    return next_line(*(word for word in sys.argv[1:] if word != "--dry-run"))
