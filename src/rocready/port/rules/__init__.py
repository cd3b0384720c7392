"""One rule to a module. A rule reads one source and yields edits and findings; it does no input or output."""

from collections.abc import Callable, Iterable

from rocready.port.rules import (
    host_builtins,
    inline_ptx,
    launches,
    libraries,
    library_traps,
    shared_memory,
    spin_waits,
    static_symbols,
    textures,
    warp_size,
    wavefronts,
    wmma,
)
from rocready.port.rules.context import Context
from rocready.port.source import Source
from rocready.port.text import Edit
from rocready.report import Finding

Rule = Callable[[Source, Context], Iterable[Edit | Finding]]

RULES: tuple[Rule, ...] = (
    host_builtins.rename_own_definitions,
    inline_ptx.translate,
    launches.join_chevrons,
    launches.name_braced_sizes,
    launches.report_device_side,
    libraries.report_missing_stand_ins,
    library_traps.report,
    shared_memory.report_oversized,
    spin_waits.report,
    static_symbols.use_on_host_first,
    textures.expose_references,
    textures.report_software_sampling,
    warp_size.guard_own_definition,
    wavefronts.report,
    wmma.report_portable_path,
)
