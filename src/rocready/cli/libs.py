"""`rocready libs`: community kernel packs for rocBLAS."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rocready.cli.common import Json, Yes, confirm, finish, next_line, without_dry_run
from rocready.cli.inspect import MaxSize
from rocready.cli.undo import change_lines

if TYPE_CHECKING:
    from rocready.machine.packs import Installed, Libraries

libs = typer.Typer(
    help="Find, install and check kernel packs for rocBLAS.", no_args_is_help=True, rich_markup_mode=None
)

Cards = Annotated[
    str | None,
    typer.Option("--arch", metavar="TARGETS", help="gfx targets or card names. Default: the local cards."),
]
Place = Annotated[Path | None, typer.Argument(metavar="[FOLDER]", help="Look in this folder alone.")]


@libs.command("list")
def list_(
    place: Place = None,
    arch: Cards = None,
    python: Annotated[
        str | None, typer.Option(metavar="ENV", help="The environment or interpreter that has PyTorch.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List every rocBLAS with its version and targets, and name the pack that matches it."""
    from rocready.machine.packs import list_libraries

    result = list_libraries(place, archs=arch, python=python)
    finish(
        result,
        [*(list(_libraries(result)) or ["No rocBLAS was found."]), _after_list(result)],
        as_json=as_json,
    )


def _after_list(result: "Libraries") -> str:
    if not result.libraries:
        return next_line("libs", "list", "FOLDER", why="with the folder of your program")
    for library in result.libraries:
        for offer in library.packs:
            archive = offer.archive if len(library.packs) == 1 else "ARCHIVE"
            words = ("libs", "install", archive, "--into", library.path, "--arch", offer.gfx)
            return next_line(*words, why="once you have downloaded it")
    return next_line("doctor")


@libs.command()
def install(
    source: Annotated[
        str, typer.Argument(metavar="ARCHIVE", help="A .7z or .zip, its address, or the unpacked folder.")
    ],
    into: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The program's or the SDK's folder. Default: the only rocBLAS."),
    ] = None,
    arch: Cards = None,
    sha256: Annotated[
        str | None, typer.Option("--sha256", metavar="HEX", help="Refuse an archive with another checksum.")
    ] = None,
    sdk: Annotated[
        str | None, typer.Option(metavar="VERSION", help="The HIP SDK that the program was built with.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Accept a pack for another SDK version.")] = False,
    max_size: MaxSize = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check, show the plan, change nothing.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Back up a rocBLAS and swap in a pack's binary and kernels. `rocready undo` takes it back."""
    from rocready.archives import parse_size
    from rocready.machine.packs import install_pack, sources
    from rocready.report.terminal import TerminalProgress

    with TerminalProgress() as progress:

        def ask(plan: "Installed") -> None:
            warnings = [f"{finding.severity}: {finding.message}" for finding in plan.findings]
            progress.notice("\n".join([*_plan(plan), *warnings]))
            confirm("Install this pack?", yes=False)

        result = install_pack(
            source,
            into=into,
            archs=arch,
            sha256=sha256,
            sdk=sdk,
            force=force,
            dry_run=dry_run,
            max_size=sources.MOST_BYTES if max_size is None else parse_size(max_size),
            confirm=None if yes else ask,
            progress=progress,
        )
    if not result.changes:
        outcome = "It is installed already."
    else:
        outcome = (
            f"Installed. `rocready undo {result.entry}` takes it back."
            if result.done
            else "Nothing was changed."
        )
    check = next_line("doctor", why="and start the program again")
    finish(
        result,
        [*_plan(result), outcome, without_dry_run() if dry_run and result.changes else check],
        as_json=as_json,
    )


@libs.command()
def status(place: Place = None, as_json: Json = False) -> None:
    """Say whether each installed pack is still in place."""
    from rocready.machine.packs import pack_status

    result = pack_status(place)
    lines = [f"{each.state:<12}{each.pack} ({', '.join(each.archs)}) in {each.into}" for each in result.packs]
    ending = next_line("doctor") if lines and result.ok else next_line("libs", "list")
    finish(result, [*(lines or ["No pack is installed."]), ending], as_json=as_json)


def _plan(result: "Installed") -> list[str]:
    checksum = [f"  SHA-256 {result.sha256}"] if result.sha256 else []
    heading = f"{result.pack} ({', '.join(result.targets)}) into {result.into}"
    return [heading, *checksum, *change_lines(result.changes)]


def _libraries(result: "Libraries") -> Iterator[str]:
    for library in result.libraries:
        version = f"SDK {library.version}" if library.version else "SDK unknown"
        yield f"{library.host} ({version}) in {library.path}"
        yield f"  targets  {' '.join(library.targets) or 'none'}"
        for offer in library.packs:
            yield f"  pack     {offer.archive}"
            yield f"           {offer.page}"
