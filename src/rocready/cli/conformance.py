"""`rocready conformance`: try an AMD card on programs with recorded output, and write a report."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rocready.cli.common import Arch, Json, Offline, finish, next_line
from rocready.cli.reports import check_writable
from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.conformance import ConformanceReport


def conformance(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PROGRAM]...", help="Programs, or topics such as warp. Default: all."),
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The report.")] = Path(
        "rocready-conformance.json"
    ),
    arch: Arch = None,
    emulate: Annotated[bool, typer.Option("--emulate", help="Run on the emulator, not on a card.")] = False,
    folder: Annotated[
        Path | None, typer.Option("--from", metavar="DIR", help="Take NAME.cu and NAME.expected from DIR.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="For each program.")] = 300,
    listing: Annotated[bool, typer.Option("--list", help="List the programs, and run none.")] = False,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Run programs with recorded output on your card, and write a report to send in."""
    from rocready.conformance import list_programs, run_conformance
    from rocready.report.terminal import TerminalProgress, aligned

    if listing:
        listed = list_programs(names or (), folder=folder)
        finish(listed, aligned([(each.name, each.summary) for each in listed.programs]), as_json=as_json)
    if str(output) == "-" or (output.exists() and not output.is_file()):
        raise InputError(f"-o takes the name of a file, not {output}; --json prints the report")
    check_writable(output, None)
    with TerminalProgress() as progress:
        report = run_conformance(
            names or (),
            archs=arch,
            emulate=emulate,
            folder=folder,
            output=output,
            timeout=timeout,
            offline=offline,
            progress=progress,
        )
    finish(report, _summary(report, output), as_json=as_json)


def _summary(report: "ConformanceReport", output: Path) -> Iterator[str]:
    for device in report.devices:
        count = Counter(each.outcome for each in report.results if each.arch == device.arch)
        where = device.name if device.ran_on == "gpu" else "the emulator"
        rest = "".join(f", {number} {outcome}" for outcome, number in count.items() if outcome != "matched")
        yield f"{device.arch} on {where}: {count['matched']} of {count.total()} matched{rest}"
    yield f"Wrote {output}. It names no user, host or folder of yours."
    if report.ok and all(device.ran_on == "emulator" for device in report.devices):
        yield next_line("conformance", why="on a machine with an AMD card")
    else:
        yield "Next: attach that file to an issue of rocready, whether or not everything matched"
