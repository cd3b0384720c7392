"""`rocready inspect`: list the GPU targets in a binary or a package."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rocready.cli.common import Json, finish, next_line

if TYPE_CHECKING:
    from rocready.binaries.inspection import Inspection

MaxSize = Annotated[
    str | None, typer.Option("--max-size", metavar="SIZE", help="The most that an archive may unpack to.")
]

_MOST_PARTS = 20
_ANSWERS = {
    "yes": "can run it",
    "partly": "can run only part of it",
    "no": "cannot run it",
    "unknown": "cannot be judged from this alone",
}


def inspect(
    source: Annotated[
        str, typer.Argument(metavar="FILE", help="A binary, wheel, archive, folder or installed package.")
    ],
    arch: Annotated[
        str | None,
        typer.Option(
            "--arch",
            metavar="TARGETS",
            help="Cards or targets to judge, such as 780M,gfx90a:xnack+. Default: the local cards.",
        ),
    ] = None,
    python: Annotated[
        Path | None, typer.Option(metavar="ENV", help="The environment or interpreter that has the package.")
    ] = None,
    max_size: MaxSize = None,
    as_json: Json = False,
) -> None:
    """List the gfx targets inside a file or package, and say whether a card can run it."""
    from rocready.archives import parse_size
    from rocready.binaries import inspection, survey
    from rocready.report.terminal import TerminalProgress

    limit = survey.MOST_BYTES if max_size is None else parse_size(max_size)
    with TerminalProgress() as progress:
        result = inspection.inspect(source, archs=arch, python=python, max_size=limit, progress=progress)
    lines = [*_lines(result), _next(result, python)]
    finish(result, (line.replace("\n", "?") for line in lines), as_json=as_json)


def _next(result: "Inspection", python: Path | None) -> str:
    if result.cuda_only or not (result.ids or result.parts):
        return next_line("audit", "OWNER/NAME", why="whether its source has a way to AMD")
    if not result.cards:
        environment = ["--python", str(python)] if python else []
        return next_line(
            "inspect", result.source, *environment, "--arch", "CARD", why="whether that card runs it"
        )
    if lacking := [card.arch.partition(":")[0] for card in result.cards if card.runs != "yes"]:
        return next_line("gpus", lacking[0], why="the releases and builds that support it")
    if python is None and os.path.isfile(result.source) and len(result.parts) == 1:
        return next_line("kernels", result.source)
    return next_line("doctor", why="whether this machine is ready for it")


def _lines(result: "Inspection") -> Iterator[str]:
    yield f"Targets: {' '.join(result.ids) or 'none'}"
    for part in result.parts[:_MOST_PARTS] if len(result.parts) > 1 else ():
        names = ["all of these"] if part.targets == result.targets and len(part.targets) > 2 else part.targets
        holds = " ".join(names + ["CUDA"] * part.nvidia) or " ".join(part.ids) or "none"
        yield f"  {part.path}{f' ({part.files} files)' * (part.files > 1)}: {holds}"
    if len(result.parts) > _MOST_PARTS:
        yield f"  ... and {len(result.parts) - _MOST_PARTS} more; --json lists them all"
    for card in result.cards:
        using = card.runs == "yes" and card.using != [card.arch]
        yield f"{card.arch} {_ANSWERS[card.runs]}{f', as {card.using[0]}' if using else ''}."
