"""`rocready gpus`: which card, and what does it support?"""

from typing import Annotated

import typer

from rocready.cli.common import Json, finish, next_line
from rocready.errors import InputError

MAX_COLUMNS = 8


def gpus(
    query: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[QUERY]...",
            help="Cards, Ryzen processors, architectures, gfx targets or PCI ids. Default: every card.",
        ),
    ] = None,
    family: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only instinct, radeon or ryzen.")
    ] = None,
    min_vram: Annotated[float | None, typer.Option(metavar="GIB", help="At least this much memory.")] = None,
    max_power: Annotated[float | None, typer.Option(metavar="WATTS", help="At most this power.")] = None,
    wavefront: Annotated[int | None, typer.Option(metavar="LANES", help="32 or 64.")] = None,
    system: Annotated[
        str | None,
        typer.Option(
            "--os", metavar="NAME", help="On AMD's list for linux, windows, wsl2, ubuntu-24.04, ..."
        ),
    ] = None,
    unofficial: Annotated[
        bool,
        typer.Option("--unofficial", help="With --os: also cards that AMD builds for but does not list."),
    ] = False,
    rocm: Annotated[
        str | None, typer.Option(metavar="VERSION", help="Its target is in this release.")
    ] = None,
    framework: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Runs pytorch, jax, tensorflow, vllm, llama.cpp, stable-diffusion or whisper.",
        ),
    ] = None,
    fit: Annotated[
        str | None,
        typer.Option("--fit", "--fits", metavar="SIZE", help="Holds a model of this size, as in 70B."),
    ] = None,
    precision: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="With --fit: fp16 (default), fp8, int4, q4_k_m, or bits."),
    ] = None,
    overhead: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", help="With --fit: room beside the weights. Default: 20."),
    ] = None,
    max_cards: Annotated[
        int | None, typer.Option(metavar="N", help="With --fit: split the model over up to N cards.")
    ] = None,
    ram: Annotated[
        float | None, typer.Option(metavar="GIB", help="With --fit: system memory, for integrated GPUs.")
    ] = None,
    sort: Annotated[
        str | None, typer.Option(metavar="BY", help="name, vram, bandwidth, fp32, fp16, fp8, power or price.")
    ] = None,
    compare: Annotated[bool, typer.Option("--compare", help="Put the cards side by side.")] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Show every card in full, with sources.")
    ] = False,
    releases: Annotated[bool, typer.Option("--releases", help="Show ROCm's release history.")] = False,
    as_json: Json = False,
) -> None:
    """Look up, filter and compare AMD GPUs."""
    from rocready.catalog import query as catalog
    from rocready.catalog.filters import Filters
    from rocready.catalog.fit import DEFAULT_OVERHEAD, model
    from rocready.cli import gpus_text as text

    filters = Filters(family, min_vram, max_power, wavefront, system, unofficial, rocm, framework)
    if fit is None and (precision, overhead, max_cards, ram) != (None,) * 4:
        raise InputError("--precision, --overhead, --max-cards and --ram go with --fit")
    if unofficial and not system:
        raise InputError("--unofficial goes with --os")
    if releases:
        if filters != Filters(rocm=rocm) or fit or sort or compare:
            raise InputError("--releases takes only a query, --rocm and --details")
        history = catalog.release_history(query or (), rocm)
        finish(history, text.history(history, details=details or bool(rocm)), as_json=as_json)

    room = DEFAULT_OVERHEAD if overhead is None else overhead
    result = catalog.gpus(
        query or (),
        filters,
        model=None if fit is None else model(fit, precision or "fp16", room),
        max_cards=1 if max_cards is None else max_cards,
        ram_gib=ram,
        sort=sort,
        details=details or compare,
    )
    count = len(result.gpus)
    if compare and count > MAX_COLUMNS:
        raise InputError(
            f"{count} cards match, and at most {MAX_COLUMNS} go side by side: name or filter them"
        )
    if count > 1 and (compare or (result.named and count <= MAX_COLUMNS and not details)):
        body = text.side_by_side(result.gpus)
    elif count == 1 or details:
        body = text.in_full(result.gpus, sources=details)
    else:
        body = text.listing(result.gpus)
    ending = next_line("setup", "--gpu", result.gpus[0].name) if count == 1 else next_line("gpus", "CARD")
    finish(result, [*text.framed(result, body), ending], as_json=as_json)
