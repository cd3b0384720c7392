"""`rocready undo`: take back a recorded change."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from rocready.cli.common import Json, Yes, confirm, finish, next_line
from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.journal import EntrySummary, FileChange, UndoResult

_MOST_LINES = 20


def undo(
    which: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID|FOLDER]", help="An entry, or a folder's newest. Default: the newest of all."
        ),
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List what can be undone.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan and change nothing.")] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Drop entry ID, and leave the files.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Restore the files that a rocready command changed."""
    from rocready import journal
    from rocready.report.terminal import console, printable

    if listing + dry_run + forget > 1:
        raise InputError("give only one of --list, --dry-run and --forget")
    if listing:
        history = journal.history(which)
        lines = [*map(_headline, history.entries), next_line("undo", "ID", why="with an id from above")]
        finish(history, lines if history.entries else ["There is nothing to undo."], as_json=as_json)
    if forget:
        if which is None:
            raise InputError("--forget needs an entry's id: see `rocready undo --list`")
        confirm(f"Drop entry {which} and its backups for good?", yes=yes)
        journal.forget(which)
        finish(journal.UndoResult(), [f"Dropped entry {which}."], as_json=as_json)

    result = journal.plan_undo(which)
    if result.entry is not None and result.ok and not dry_run:
        if not yes:
            console(stderr=True).print(printable("\n".join(_lines(result))))
        confirm("Undo this?", yes=yes)
        result = journal.undo(result.entry.id)
    outcome = "Undone." if result.done else "Nothing was changed."
    ending = []
    if result.done and journal.history().entries:
        ending = [next_line("undo", "--list", why="there is more that can be undone")]
    elif dry_run and result.entry and result.ok:
        ending = [next_line("undo", result.entry.id)]
    finish(result, [*_lines(result), outcome, *ending] if result.entry else [], as_json=as_json)


def _headline(entry: "EntrySummary") -> str:
    files = f"{entry.files} file{'s' * (entry.files != 1)}{', interrupted' * entry.interrupted}"
    return f"{entry.id}  {entry.time}  {entry.summary}  in {entry.root} ({files})"


def _lines(result: "UndoResult") -> list[str]:
    heading = [_headline(result.entry)] if result.entry else []
    return heading + change_lines(result.changes)


def change_lines(changes: Sequence["FileChange"]) -> list[str]:
    """A plan, cut short where it would scroll its start away."""
    lines = [f"  {change.action:<8}{change.path}" for change in changes[:_MOST_LINES]]
    rest = Counter(change.action for change in changes[_MOST_LINES:])
    if rest:
        counts = ", ".join(f"{count} to {action}" for action, count in rest.items())
        lines.append(f"  ... and {counts}; --json lists them all")
    return lines
