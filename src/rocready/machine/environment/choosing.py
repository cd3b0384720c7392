"""The variables for a machine, or for a named GPU on a system."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from rocready import catalog
from rocready.catalog.lookup import split_names
from rocready.errors import InputError
from rocready.machine.checks import all_checks, view
from rocready.machine.environment.rules import RULES, Proposal, Rule, faults, for_workloads
from rocready.machine.environment.shells import CONTROL, Setting
from rocready.machine.fixes import one_line
from rocready.machine.host import Host
from rocready.machine.identity import named_gpu
from rocready.machine.probes.system import identify
from rocready.machine.snapshot import Gpu, Rocblas, Rocm, Snapshot, System, Wsl
from rocready.report import Finding, Result


class Variables(Result, kw_only=True):
    gpus: list[Gpu] = msgspec.field(default_factory=list)
    """Those that programs are meant to compute on."""
    variables: list[Setting] = msgspec.field(default_factory=list)
    """With those that are needed and already set, so that the list is whole in a new shell too."""


def variables_for(
    snapshot: Snapshot,
    *,
    workloads: Collection[str] = (),
    keep: Collection[str] = (),
    more_rules: Sequence[Rule] = (),
) -> Variables:
    """What to set and remove on this machine. The variables named in `keep` stay as they are."""
    rules = (*RULES, *more_rules, for_workloads(workloads))
    settled, made = settle(snapshot, rules, keep)
    for name in sorted(settled.environment.keys() - made.keys()):
        without = replace(settled, environment={k: v for k, v in settled.environment.items() if k != name})
        again = settle(without, rules, ())[1].get(name)
        if again and again.value == settled.environment[name]:
            made[name] = again
    variables = sorted(made.values(), key=lambda each: each.value is not None)
    return Variables(gpus=view.wanted(settled), variables=variables, findings=list(_left_over(settled)))


def variables_for_gpu(
    names: str | Iterable[str],
    system: catalog.System = "linux",
    *,
    built: Collection[str] | None = None,
    rocm: str | None = None,
    workloads: Collection[str] = (),
) -> Variables:
    """For cards or targets that need not be here.

    `built` lists the targets that the software has code for, and `rocm` is its version. Without them the
    answer suits the common builds.
    """
    gpus = [gpu for name in (split_names(names) if isinstance(names, str) else names) for gpu in _named(name)]
    if not gpus:
        raise InputError("no GPU given: name one, such as gfx1100 or 'RX 7900 XTX'")
    s = Snapshot(system=System(platform=system), gpus=gpus)
    if built is not None:
        s.rocblas = [Rocblas(host="other", binary="rocBLAS", targets=list(built), loaded=True)]
    if system == "wsl2":
        s.wsl, s.rocm = Wsl(rocdxg="librocdxg.so"), [Rocm(path="", version=rocm, default=True)]
    return variables_for(s, workloads=workloads)


def system_named(name: str) -> catalog.System:
    """For `wsl2`, `Windows 11`, `ubuntu-24.04` and the like."""
    from rocready.machine.systems.places import place_named  # Its data is slow to read.

    place = place_named(name)
    if place.impossible:
        raise InputError(f"unknown system {name[:40]!r}: {place.impossible}")
    return place.system


def system_here(host: Host) -> catalog.System:
    found = Snapshot()
    identify(host, found)
    return view.system_of(found)


def in_container(snapshot: Snapshot) -> Snapshot:
    """The same GPUs, without the variables and the software that a container does not inherit."""
    return replace(snapshot, environment={}, library_path={}, rocm=[], rocblas=[], python=None)


def settle(s: Snapshot, rules: Sequence[Rule], keep: Collection[str]) -> tuple[Snapshot, dict[str, Setting]]:
    """Take one proposal at a time, as each can call for another, until there is no new one."""
    start, made = s.environment, dict[str, Setting]()
    tried: set[Proposal] = set()
    while True:
        proposals = (each for rule in rules for each in rule(s) if each not in tried and _fit(each, keep))
        if (proposal := next(proposals, None)) is None:
            return s, {name: each for name, each in made.items() if each.value is not None or name in start}
        tried.add(proposal)
        made |= {each.name: each for each in proposal}
        s = after(s, proposal)


def _fit(proposal: Proposal, keep: Collection[str]) -> bool:
    """A saved snapshot has `~` and `<name>` in its paths, which lead nowhere."""
    return not any(
        each.name in keep
        or CONTROL.search(each.value or "")
        or (each.prepend and re.search("^~|<", each.value or ""))
        for each in proposal
    )


def after(s: Snapshot, settings: Iterable[Setting]) -> Snapshot:
    """The machine once these are in force."""
    environment, rocm = dict(s.environment), s.rocm
    for each in settings:
        if each.prepend:
            rocm = [replace(one, on_path=True) if each.value == f"{one.path}/bin" else one for one in rocm]
        elif each.value is None:
            environment.pop(each.name, None)
        else:
            environment[each.name] = each.value
    return replace(s, environment=environment, rocm=rocm)


def _named(name: str) -> list[Gpu]:
    cards = catalog.find(name).cards
    if len(cards) == 1 and name.strip().lower() != cards[0].gfx:
        return [Gpu(name=cards[0].name, gfx=cards[0].gfx, integrated=cards[0].integrated)]
    return [named_gpu(Gpu(name="GPU", gfx=each.gfx)) for each in catalog.resolve_archs([name])]


def _left_over(s: Snapshot) -> Iterator[Finding]:
    """What variables cannot put right."""
    if not view.present(s):
        fix = "`rocready doctor` says why. `rocready env --gpu NAME` answers for a card that is not here."
        yield Finding("no-gpu", "warning", "No AMD GPU was found.", fix=fix)
    about_variables = {check.id for check in all_checks() if check.area == "variables"}
    for check, fault in faults(s):
        if check in about_variables and fault.severity != "note":
            summary = fault.fix.summary if fault.fix and not fault.fix.actions else "See `rocready doctor`."
            yield Finding(check, "warning", one_line(fault.message), fix=one_line(summary))
    if not view.works(s):
        yield from _without_code(s)


def _without_code(s: Snapshot) -> Iterator[Finding]:
    system, built = view.system_of(s), view.built_targets(s)
    lacking = view.lacking(s, built or [each.gfx for each in catalog.targets() if each.official])
    for gpu in {gpu.gfx: gpu for gpu in view.wanted(s)}.values():
        label, overridden = view.label(gpu), view.claimed(s, gpu) != gpu.gfx
        if view.has_rocm(gpu, system) is False:
            message = f"ROCm does not support the {label} on {system}, and no variable changes that."
        elif gpu.gfx in [each.gfx for each in lacking] and (built or not overridden):
            subject = "The installed software has" if built else "Most builds have"
            message = f"{subject} no code for the {label}, and no override is known to be safe here."
        else:
            continue
        yield Finding("no-code", "warning", one_line(message), fix="`rocready setup` plans a way to run it.")
