"""Environment variables that were copied from a tutorial, or left from another machine."""

import re
from collections.abc import Iterator

from rocready import catalog
from rocready.machine.checks import advice, view
from rocready.machine.checks.facts import facts
from rocready.machine.checks.registry import EVERYWHERE, LINUX, UNIX, WINDOWS, Fault, check
from rocready.machine.checks.view import OVERRIDE
from rocready.machine.fixes import Fix, SetVariable, UnsetVariable
from rocready.machine.snapshot import Gpu, Snapshot


def _overrides(s: Snapshot) -> list[str]:
    return [name for name in s.environment if re.fullmatch(rf"{OVERRIDE}(_[0-9]{{1,4}})?", name)]


def _judged(s: Snapshot, gpus: list[Gpu], *verdicts: str) -> Iterator[tuple[str, Gpu, str]]:
    """The variable, a GPU and the reason, once for each target that gets one of these verdicts."""
    for (name, gfx), gpu in {(view.override_for(s, gpu), gpu.gfx): gpu for gpu in reversed(gpus)}.items():
        if name and gfx:
            verdict, reason = catalog.judge_override(gfx, s.environment[name])
            if verdict in verdicts:
                yield name, gpu, reason


def _instead(s: Snapshot, name: str, gpu: Gpu | None) -> Fix:
    """No override, unless the software lacks the GPU's own code and one is known to work."""
    built = view.built_targets(s)
    better = advice.known_override(s, gpu, built) if gpu and gpu.gfx not in (built or ()) else None
    if better is None:
        return advice.unset(s, name)
    return Fix(
        "Use the value that is known to work:", (UnsetVariable(name, s.set_in.get(name)), better), safe=True
    )


@check("variables", "bad-override", UNIX, "variables")
def override_malformed(s: Snapshot) -> Iterator[Fault]:
    """HSA_OVERRIDE_GFX_VERSION is not three numbers."""
    for name in _overrides(s):
        if catalog.gfx_from_dotted(s.environment[name]) is None:
            message = (
                f"{name} must be three numbers, such as 10.3.0. With this value the runtime finds no GPU."
            )
            fix = _instead(s, name, next(iter(view.wanted(s)), None))
            yield Fault(view.unless_it_works(s), message, [view.setting(s, name)], fix)


@check("variables", "bad-override", UNIX, "variables", "gpus")
def override_unsafe(s: Snapshot) -> Iterator[Fault]:
    """The override names a target whose code this GPU cannot run."""
    for name, gpu, reason in _judged(s, view.wanted(s), "unsafe"):
        fix = _instead(s, name, gpu)
        meant = [each for _, each, _ in _judged(s, view.wanted(s), "works") if each.node is not None]
        if meant and name == OVERRIDE:
            only = SetVariable(f"{OVERRIDE}_{meant[0].node}", s.environment[name])
            fix = Fix(
                f"Keep it for the {meant[0].name} alone:", (*advice.unset(s, name).actions, only), safe=True
            )
        message = f"{name} makes the {view.label(gpu)} run code for {view.claimed(s, gpu)}, which it cannot."
        yield Fault("error", message, [view.setting(s, name), reason], fix)


@check("variables", "bad-override", UNIX, "variables", "gpus")
def override_needless(s: Snapshot) -> Iterator[Fault]:
    """The override names the real target, or hides one that the software has code for."""
    built = view.built_targets(s) or []
    for name, gpu, _ in _judged(s, view.wanted(s), "works", "mixed", "unconfirmed", "risky"):
        if gpu.gfx in built:
            claimed = view.claimed(s, gpu) or ""
            evidence = [view.setting(s, name), f"the software has code for {', '.join(built)}"]
            severity = view.suspect(s) if view.holds(built, claimed) else "error"
            yield Fault(
                severity,
                f"{name} keeps the {view.label(gpu)} from its own code.",
                evidence,
                advice.unset(s, name),
            )
    gpus = view.visible(s) or view.wanted(s)
    for name, gpu, _ in _judged(s, gpus, "no-effect"):
        if all(each.gfx == gpu.gfx for each in gpus if view.override_for(s, each) == name):
            message = f"{name} names the real target, {gpu.gfx}, and so changes nothing."
            yield Fault("note", message, [view.setting(s, name)], advice.unset(s, name))


@check("variables", "bad-override", UNIX, "variables", "gpus")
def override_risky(s: Snapshot) -> Iterator[Fault]:
    """The override works for some programs only, or is untried."""
    for name, gpu, reason in _judged(s, view.wanted(s), "risky", "mixed", "unconfirmed"):
        if gpu.gfx not in (view.built_targets(s) or ()):
            native = advice.right_torch(s, gpu)
            fix = Fix(f"Do without it. {native.summary}", advice.unset(s, name).actions + native.actions)
            message = f"{name} is not known to be safe on the {view.label(gpu)}."
            yield Fault(view.suspect(s), message, [view.setting(s, name), reason], fix)


@check("variables", "bad-override", LINUX, "variables", "gpus")
def override_wrong_node(s: Snapshot) -> Iterator[Fault]:
    """A numbered override counts from 0, but the number must be the driver's node."""
    nodes = [gpu.node for gpu in s.gpus]
    for name in _overrides(s):
        if name != OVERRIDE and nodes and None not in nodes and int(name.rpartition("_")[2]) not in nodes:
            evidence = [view.setting(s, name), *(f"node {gpu.node} is the {gpu.name}" for gpu in s.gpus[:8])]
            fix = Fix(
                "Use the GPU's node as the number: processors are nodes too.", advice.unset(s, name).actions
            )
            yield Fault("warning", f"{name} applies to no GPU.", evidence, fix)


@check("variables", "bad-override", WINDOWS, "variables")
def override_on_windows(s: Snapshot) -> Iterator[Fault]:
    """HSA_OVERRIDE_GFX_VERSION is set on Windows, which does not read it."""
    for name in _overrides(s):
        yield Fault(
            "warning", f"{name} has no effect on Windows.", [view.setting(s, name)], advice.unset(s, name)
        )


@check("variables", "hidden-gpu", EVERYWHERE, "variables", "gpus")
def gpus_hidden(s: Snapshot) -> Iterator[Fault]:
    """The *_VISIBLE_DEVICES variables leave no GPU, or name one that does not exist."""
    gpus = view.reachable(s)
    for name in view.selectors(s) if gpus else []:
        chosen = view.select(s, name, gpus)
        if chosen is None:
            return
        if len(chosen) < len(set(filter(None, s.environment[name].split(",")))) or not chosen:
            numbers = "only GPU 0" if len(gpus) == 1 else f"GPUs 0 to {len(gpus) - 1}"
            evidence = [
                *(view.setting(s, each) for each in view.selectors(s)),
                f"it can choose from {numbers}",
                *["HIP on Linux stops at an entry with a space in it"] * (" " in s.environment[name]),
            ]
            message = f"{name} {'names a GPU that does not exist' if chosen else 'hides every GPU'}."
            yield Fault(
                "warning" if chosen else view.unless_it_works(s), message, evidence, advice.unset(s, name)
            )
        if not chosen:
            return
        gpus = chosen


@check("variables", "igpu-dgpu", LINUX + WINDOWS, "variables", "gpus")
def integrated_beside_discrete(s: Snapshot) -> Iterator[Fault]:
    """Programs see an integrated GPU beside, or instead of, the discrete one."""
    seen, run = view.visible(s) or [], view.run_of(s)
    gpus, hip = view.reachable(s), [name for name in view.selectors(s) if not name.startswith("ROCR")]
    cards = [
        str(index)
        for index, gpu in enumerate(gpus)
        if not gpu.integrated and view.has_rocm(gpu, view.system_of(s))
    ]
    integrated = [gpu for gpu in seen if gpu.integrated]
    if not cards or not integrated:
        return
    built, first = view.built_targets(s), seen[0].integrated
    no_code = built is not None and not view.holds(built, view.claimed(s, integrated[0]) or "")
    failed_there = run and run.outcome != "ok" and run.device is not None and run.device < len(seen)
    failed_there = failed_there and run and seen[run.device or 0].integrated
    ordered = any(gpu.node is not None for gpu in gpus)
    evidence = (
        [f"GPU {index} is the {view.label(gpu)}" for index, gpu in enumerate(gpus[:8])] if ordered else []
    )
    evidence += [view.setting(s, name) for name in view.selectors(s)]
    evidence += [f"the software has no code for {integrated[0].gfx}"] * no_code
    others = advice.unset(s, *(name for name in view.selectors(s) if name not in hip)).actions
    fix = Fix(
        "Show programs the discrete GPU alone:",
        (*others, SetVariable("HIP_VISIBLE_DEVICES", ",".join(cards))),
        safe=True,
    )
    if not ordered:
        fix = Fix("Set HIP_VISIBLE_DEVICES to the card's number in `hipInfo`, or disable the integrated GPU.")
        if hip:
            return  # Without HIP's order, there is no telling what the variable chose.
    broken = failed_there or (first and ordered and no_code and not view.works(s))
    message = (
        f"Programs {'will' if first and ordered else 'may'} use the integrated {view.label(*integrated)}."
    )
    yield Fault("error" if broken else "warning", message, evidence, fix)


@check("variables", "environment", EVERYWHERE, "variables")
def variable_path_missing(s: Snapshot) -> Iterator[Fault]:
    """ROCM_PATH, HIP_PATH or a kernel path names a folder that does not exist."""
    for name in (name for name in s.missing_paths if name in s.environment):
        severity = view.unless_it_works(s) if "TENSILE" in name else "warning"
        yield Fault(
            severity,
            f"{name} names a folder that does not exist.",
            [view.setting(s, name)],
            advice.unset(s, name),
        )


@check("variables", "environment", EVERYWHERE, "variables", "gpus")
def expandable_segments(s: Snapshot) -> Iterator[Fault]:
    """PyTorch's allocator is in a mode that is faulty on RDNA4."""
    # https://github.com/pytorch/pytorch/issues/187343, 192259 and 195202
    gpus = [gpu for gpu in view.wanted(s) if re.fullmatch("gfx120.", gpu.gfx or "")]
    for name in ("PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_HIP_ALLOC_CONF") if gpus else ():
        options = s.environment.get(name, "").split(",")
        rest = [each for each in options if each.replace(" ", "") != "expandable_segments:True"]
        if rest != options:
            fix = Fix("Keep its other options:", (SetVariable(name, ",".join(rest)),), safe=True)
            message = (
                f"expandable_segments has given crashes, hangs and NaNs on GPUs like the {gpus[0].name}."
            )
            yield Fault("warning", message, [view.setting(s, name)], fix if rest else advice.unset(s, name))


def _listed(s: Snapshot, kind: str) -> Iterator[Fault]:
    for each in facts().variables:
        if (
            each.kind == kind
            and each.name in s.environment
            and re.fullmatch(each.value, s.environment[each.name])
        ):
            yield Fault(
                "warning",
                f"{each.name} {each.effect}.",
                [view.setting(s, each.name)],
                advice.unset(s, each.name),
            )


@check("variables", "environment", EVERYWHERE, "variables")
def variable_harmful(s: Snapshot) -> Iterator[Fault]:
    """A variable costs speed or accuracy."""
    return _listed(s, "harmful")


@check("variables", "environment", EVERYWHERE, "variables")
def variable_invented(s: Snapshot) -> Iterator[Fault]:
    """A variable that tutorials recommend does not exist."""
    return _listed(s, "invented")
