"""`rocready env`: print the right variables, or write them into a shell's profile."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from rocready.cli.common import Json, Yes, confirm, finish, names, next_line, without_dry_run
from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.catalog import System
    from rocready.machine import Snapshot
    from rocready.machine.environment.choosing import Variables
    from rocready.machine.environment.shells import Shell
    from rocready.machine.host import Host

Workloads = Annotated[
    list[str] | None,
    typer.Option("--for", metavar="WORK", help="Add what helps this work: speech, attention or build."),
]
Keep = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Leave this variable as it is.")]
Root = Annotated[str | None, typer.Option(metavar="DIR", help="For the machine whose files are under DIR.")]
SnapshotFile = Annotated[str | None, typer.Option(metavar="FILE", help="For a saved snapshot.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the plan and change nothing.")]


def env(
    shell: Annotated[
        str | None,
        typer.Option(
            "--shell",
            "--format",
            metavar="NAME",
            help="bash, zsh, fish, powershell, cmd, dotenv, docker or dockerfile. Default: your shell.",
        ),
    ] = None,
    gpu: Annotated[
        list[str] | None,
        typer.Option("--gpu", "--arch", metavar="NAME", help="For this card or target, here or not."),
    ] = None,
    system: Annotated[
        str | None, typer.Option("--os", metavar="NAME", help="With --gpu: linux, wsl2 or windows.")
    ] = None,
    workloads: Workloads = None,
    keep: Keep = None,
    python: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="An interpreter or environment. Default: the active one."),
    ] = None,
    root: Root = None,
    snapshot: SnapshotFile = None,
    write: Annotated[
        bool, typer.Option("--write", help="Put them in the shell's profile, undoably.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Print the variables that the GPU needs, each with its reason: eval "$(rocready env)"."""
    from rocready.machine.environment import choosing, profiles, shells, tuned
    from rocready.report.terminal import show_findings

    if sum(each is not None for each in (gpu, root, snapshot)) > 1:
        raise InputError("give only one of --gpu, --root and --snapshot")
    if system is not None and gpu is None:
        raise InputError("--os goes with --gpu")
    if python is not None and (gpu is not None or snapshot is not None):
        raise InputError("--python goes with neither --gpu nor --snapshot")
    if write and (snapshot is not None or system is not None):
        raise InputError("--write is for this machine or a --root, and not for --snapshot or --os")
    if dry_run and not write:
        raise InputError("--dry-run goes with --write")
    form = None if shell is None else shells.shell_named(shell)
    if shell is not None and form is None:
        raise InputError(f"unknown shell {shell[:40]!r}: give {', '.join(shells.SHELLS)}")

    host = profiles.host_at(root, recover=write and not dry_run)
    if gpu is not None:
        platform = _system(system, form, host)
        result = choosing.variables_for_gpu(",".join(gpu), platform, workloads=names(workloads))
        result.variables = [each for each in result.variables if each.name not in names(keep)]
    else:
        found = examined(root, snapshot, python)
        found = choosing.in_container(found) if form in ("docker", "dockerfile") else found
        platform = "windows" if found.system.platform == "windows" else "linux"
        result = choosing.variables_for(found, workloads=names(workloads), keep=names(keep))
        if root is None and snapshot is None and form not in ("docker", "dockerfile"):
            result.variables += tuned.winning_variables(result.variables, names(keep))
    if write:
        _write(result, host, form or profiles.login_shell(host), dry_run=dry_run, yes=yes, as_json=as_json)
    if as_json:
        finish(result, [], as_json=True)
    form = form or ("powershell" if platform == "windows" else profiles.login_shell(host) or "bash")
    nothing = [shells.comment("No variable needs to be set or removed.", form)]
    lines = shells.render(result.variables, form) or nothing
    show_findings(result.findings, stderr=True)
    print("\n".join(lines))
    if result.variables and sys.stdout.isatty() and not sys.argv[2:]:
        print(next_line("env", "--write", why="to keep them"), file=sys.stderr)


def examined(root: str | None, snapshot: str | None, python: str | None = None) -> "Snapshot":
    from rocready import machine

    if snapshot is not None:
        return machine.load_snapshot(snapshot)
    return machine.take_snapshot(root, python=python, run_torch=False)


def show_plan(lines: Iterable[str], irreversible: Iterable[str], *, stderr: bool) -> None:
    from rocready.report.terminal import printable

    for line in (*lines, *(f"Undo cannot take back: {each}" for each in irreversible)):
        print(printable(line), file=sys.stderr if stderr else sys.stdout)


def _system(name: str | None, form: "Shell | None", host: "Host") -> "System":
    from rocready.machine.environment.choosing import system_here, system_named

    if name is not None:
        return system_named(name)
    return "windows" if form == "cmd" else system_here(host)


def _write(
    chosen: "Variables", host: "Host", shell: "Shell | None", *, dry_run: bool, yes: bool, as_json: bool
) -> NoReturn:
    from msgspec.structs import asdict

    from rocready.machine.environment import profiles

    if shell is None:
        raise InputError("your shell's profile cannot be written: give --shell bash, zsh, fish or powershell")
    edits = profiles.plan_edits(host, chosen.variables, host.environment, shell)
    result = profiles.Written(**asdict(chosen), changes=edits.plan(), irreversible=edits.irreversible)
    result.findings += profiles.findings_of(edits, host)
    show_plan(edits.diff(), edits.irreversible, stderr=as_json or not dry_run)
    if dry_run or not result.changes:
        finish(
            result,
            ["Nothing was changed.", without_dry_run()] if result.changes else ["No file needs to change."],
            as_json=as_json,
        )
    confirm("Make these changes?", yes=yes)
    entry = edits.apply("env --write")
    result.entry, result.done = entry.id if entry else None, True
    back = f" `rocready undo {entry.id}` takes it back." if entry else ""
    finish(
        result,
        [f"Written; it holds from the next terminal on.{back}", next_line("doctor", why="there")],
        as_json=as_json,
    )
