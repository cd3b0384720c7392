"""`rocready kernels`: show what each kernel uses, and what holds it back."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rocready.cli.common import Json, Offline, finish, next_line

if TYPE_CHECKING:
    from rocready.tuning.kernels import Kernel

_HEADER = (
    "Kernel",
    "VGPRs",
    "SGPRs",
    "LDS",
    "Spills",
    "Scratch",
    "Occupancy",
    "Limit",
    "Matrix",
    "Loads (bits)",
)


def kernels(
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="CUDA or HIP source, a project, or a binary.")
    ],
    arch: Annotated[
        str | None,
        typer.Option(
            "--arch",
            metavar="TARGETS",
            help="gfx targets or card names. Default: those of the baseline or the binary, else the local "
            "cards, else gfx942,gfx1100.",
        ),
    ] = None,
    only: Annotated[
        str | None,
        typer.Option("--kernel", "-k", metavar="NAME", help="Only kernels with this in their name."),
    ] = None,
    block: Annotated[
        int | None, typer.Option(metavar="THREADS", help="The block size. Default: what the launches say.")
    ] = None,
    define: Annotated[list[str] | None, typer.Option("-D", metavar="MACRO", help="Define a macro.")] = None,
    include: Annotated[
        list[Path] | None, typer.Option("-I", metavar="DIR", help="Search DIR for headers.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Exit with 1 if a kernel is worse than in FILE.")
    ] = None,
    save_baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the figures to FILE.")
    ] = None,
    top: Annotated[
        int, typer.Option(min=1, metavar="N", help="Print at most N kernels a target, the worst first.")
    ] = 50,
    offline: Offline = False,
    as_json: Json = False,
) -> None:
    """Show each kernel's registers, LDS, spills and occupancy, with advice. It needs no GPU."""
    from rocready.report.terminal import TerminalProgress
    from rocready.tuning.kernels import kernels as examine

    with TerminalProgress() as progress:
        result = examine(
            source,
            archs=arch,
            only=only,
            block=block,
            defines=define or (),
            includes=include or (),
            baseline=baseline,
            save_baseline=save_baseline,
            offline=offline,
            progress=progress,
        )
    if save_baseline and result.ok:
        following = next_line(
            "kernels", source, "--baseline", save_baseline, why="fails if a kernel gets worse"
        )
    elif result.kernels:
        following = next_line("profile", "--", "PROGRAM", why="on an AMD GPU: which of them take the time")
    else:
        following = next_line("port", source, "--diff", why="checks every unit, and writes nothing")
    finish(result, [*_lines(result.kernels, top), following], as_json=as_json)


def _lines(found: list["Kernel"], top: int) -> Iterator[str]:
    from rocready.cli.columns import table_lines
    from rocready.report.page import Table

    for target in dict.fromkeys(each.target for each in found):
        own = [each for each in found if each.target == target]
        title, namesakes = target, Counter(name for name, _ in {(each.name, each.path) for each in own})
        if len(own) > top:
            title += f": the {top} of {len(own):,} kernels with the most spills and least occupancy"
            own = sorted(own, key=lambda each: (-each.spills, each.occupancy or 0))[:top]
        rows = [_row(each, with_file=namesakes[each.name] > 1) for each in own]
        yield from table_lines(Table(title, rows, _HEADER))


def _row(kernel: "Kernel", *, with_file: bool) -> list[str]:
    from rocready.tuning.names import short_name

    occupancy = f"{kernel.occupancy}/{kernel.max_occupancy}" if kernel.occupancy else "?"
    if kernel.launch_occupancy not in (None, kernel.occupancy):
        occupancy += f", {kernel.launch_occupancy} as launched"
    loads = " ".join(f"{count}x{bits}" for bits, count in (kernel.global_loads or {}).items())
    return [
        short_name(kernel.name, 44) + f" in {kernel.path}" * with_file,
        *map(str, (kernel.vgprs, kernel.sgprs, kernel.lds_bytes, kernel.spills)),
        f"{kernel.scratch_bytes}{'+' * kernel.dynamic_stack}",
        occupancy,
        (kernel.limited_by or "?").replace("none", "-"),
        "?" if kernel.matrix_instructions is None else str(kernel.matrix_instructions or "-"),
        "?" if kernel.global_loads is None else loads or "-",
    ]
