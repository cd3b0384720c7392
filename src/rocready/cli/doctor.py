"""`rocready doctor`: say why the GPU does not work."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from rocready.cli.common import Json, Yes, confirm, finish, next_line, without_dry_run
from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.machine import Comparison, Diagnosis, Snapshot
    from rocready.machine.host import Host


def doctor(
    more: Annotated[
        list[str] | None, typer.Argument(metavar="[SNAPSHOT]...", help="Snapshots, as for --snapshot.")
    ] = None,
    python: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="An interpreter or environment. Default: the active one."),
    ] = None,
    no_torch: Annotated[
        bool, typer.Option("--no-torch", help="Read PyTorch's files, but do not run it.")
    ] = False,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For each probe. Default: 10, and 60 for PyTorch.")
    ] = None,
    root: Annotated[
        str | None, typer.Option(metavar="DIR", help="Read sys/, dev/, proc/ and etc/ under DIR instead.")
    ] = None,
    snapshot: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Check a saved snapshot, or compare several.")
    ] = None,
    save_snapshot: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Save what was found, without personal details. - prints only that."
        ),
    ] = None,
    list_checks: Annotated[
        bool, typer.Option("--list-checks", help="List the checks, and run none.")
    ] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Show the safe fixes, and apply them.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="With --fix: only show them.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Find out why an AMD GPU does not work, and what to do about it."""
    from rocready import machine

    if dry_run and not fix:
        raise InputError("--dry-run goes with --fix")
    if fix:
        from rocready.machine.environment.profiles import host_at

        if snapshot or more or list_checks or save_snapshot == "-":
            raise InputError("--fix changes this machine or a --root: leave out snapshots and --list-checks")
        host = host_at(root, recover=not dry_run)
    if list_checks:
        listed = machine.list_checks()
        finish(listed, [f"{c.id:<28}{c.area:<11}{c.summary}" for c in listed.checks], as_json=as_json)
    if files := [*(snapshot or []), *(more or [])]:
        if no_torch or any(option is not None for option in (python, timeout, root)):
            raise InputError(
                "a snapshot is checked as it is: leave out --root, --python, --no-torch and --timeout"
            )
        snapshots = machine.load_snapshots(*files)
        if len(snapshots) > 1:
            if save_snapshot is not None:
                raise InputError("--save-snapshot takes one machine, and several snapshots were given")
            comparison = machine.compare(snapshots)
            finish(comparison, _fleet_summary(comparison), as_json=as_json)
        found = snapshots[0]
    else:
        notify = _notify if sys.stderr.isatty() else None
        found = machine.take_snapshot(
            root, python=python, run_torch=not no_torch, timeout=timeout, before_torch=notify
        )
    if save_snapshot == "-":
        print(machine.snapshot_text(found, one_line=True), end="")
        return
    if save_snapshot is not None:
        from rocready.report.terminal import printable

        print(printable(f"Saved {machine.save_snapshot(found, save_snapshot)}."), file=sys.stderr)
    if fix:
        _fix(found, host, dry_run=dry_run, yes=yes, as_json=as_json)
    result = machine.diagnose(found)
    same = [*("--root", root) * bool(root), *("--python", python) * bool(python)]
    ending = [] if files else _next(result, found, list(filter(None, same)))
    finish(result, [*_summary(result), *ending], as_json=as_json)


def _next(result: "Diagnosis", found: "Snapshot", same: list[str]) -> list[str]:
    """`same` are the options that named this machine."""
    from rocready.machine.checks import view

    errors = [each for each in result.problems if each.severity == "error"]
    if any(each.fix and each.fix.safe for each in errors or result.problems):
        return [next_line("doctor", "--fix", *same)]
    if errors and errors[0].category in ("tensile", "pack-mismatch") and found.system.platform == "windows":
        return [next_line("libs", "list")]
    if errors:
        return [next_line("doctor", *same, why="again, after the fix")] if errors[0].fix else []
    if view.rocm_torch(found):
        return [next_line("bench", why="to measure the GPU")]
    if "--python" in same or found.rocblas:
        return [next_line("setup", why="if you want PyTorch too")]
    return [next_line("setup", *same, why="for PyTorch; or add --for speech or --for hip")]


def _fix(found: "Snapshot", host: "Host", *, dry_run: bool, yes: bool, as_json: bool) -> NoReturn:
    from rocready.cli.env import show_plan
    from rocready.machine.environment.shells import quote
    from rocready.machine.fixes import one_line
    from rocready.machine.repair import apply_repair, plan_repair

    plan = plan_repair(found, host)
    result = plan.result
    if plan.empty:
        waiting = "The start-up files are right already: open a new terminal."
        nothing = "Nothing here has a safe fix." if result.problems else "No problem found."
        finish(result, [waiting if result.fixes else nothing], as_json=as_json)
    lines = [one_line(f"To fix: {each.message} [{each.check}]") for each in result.fixes] + plan.edits.diff()
    lines += [f"Run {' '.join(quote(word, 'bash') for word in words)}" for words in result.commands]
    show_plan(lines, result.irreversible, stderr=as_json or not dry_run)
    if dry_run:
        finish(result, ["Nothing was changed.", without_dry_run()], as_json=as_json)
    confirm("Make these changes?", yes=yes)
    result = apply_repair(plan)
    summary = [one_line(f"Fixed: {each.message}") for each in result.fixes]
    log_in = any(each.fix and each.fix.then for each in result.fixes)
    if result.fixes:
        summary.append(
            f"{'Log in again' if log_in else 'Open a new terminal'}, and run `rocready doctor` there."
        )
    if result.entry:
        summary.append(f"`rocready undo {result.entry}` restores the files.")
    finish(result, summary, as_json=as_json)


def _notify() -> None:
    print("Trying PyTorch on the GPU; --no-torch leaves this out.", file=sys.stderr)


def _summary(result: "Diagnosis") -> list[str]:
    from rocready.machine.doctor import gpu_summary
    from rocready.machine.fixes import one_line

    if not result.gpus and not result.ok and not result.problems[0].evidence:
        return [one_line(line) for line in result.software]
    counts: Counter[str] = Counter(result.checks.values())
    words = {
        "passed": "passed",
        "unchecked": "could not be made",
        "consequence": "put down to the errors above",
    }
    tally = ", ".join(f"{counts[status]} {text}" for status, text in words.items() if counts[status])
    clean = all(finding.severity == "note" for finding in result.findings)
    verdict = "No problem found. " * clean + f"Checks: {tally}." * bool(tally)
    return [
        one_line(line)
        for line in (gpu_summary(result.gpus), result.system, *result.software, verdict)
        if line
    ]


def _fleet_summary(result: "Comparison") -> list[str]:
    failing = sum(not node.ok for node in result.nodes.values())
    silent = sum("gpus" in node.unchecked for node in result.nodes.values())
    alike = f"{len(result.outliers)} unlike the rest" if result.outliers else "not all alike"
    parts = [alike if result.differences else "no difference found", f"{failing} with an error"]
    return [f"{len(result.nodes)} nodes: {', '.join(parts + [f'{silent} not examined'] * bool(silent))}."]
