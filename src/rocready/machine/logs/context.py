"""What the log and the snapshot say about the machine: its GPUs, and the signs that records weigh."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rocready import catalog
from rocready.errors import InputError
from rocready.machine.logs.results import Hit, Hits
from rocready.machine.snapshot import Snapshot

DERIVED_SIGNS = frozenset({
    "device-access", "display-igpu", "driver-loaded", "instinct", "integrated", "integrated-listed-first",
    "mes-apu", "no-container", "no-mes", "no-override", "no-target", "no-wsl", "official-target",
    "old-chip", "one-gpu", "one-line", "override", "override-malformed", "override-unsafe",
    "override-works", "rare-target", "target-in-torch", "two-kinds",
})  # fmt: skip
"""The signs that are worked out here. The others are messages."""

GFX = re.compile(r"gfx(?:[6-9]0[0-9a-f]|9[0-9]{2}|1[0-9]{3})")
_DISPLAY_ONLY = {"gfx1036", "gfx1037"}
"""The two-CU GPUs of Ryzen processors. Nobody chooses them for compute."""
_CARD = re.compile(
    r"(?:(?:RX|(?:AI )?PRO) ?[WRV]?\d{3,4}|RX Vega \d\d|MI\d{2,3}|\d{3,4}(?=[MS]\b))"
    r"(?: ?(?:XTX|XT|GRE)|[MSXA])?\b",
    re.IGNORECASE,
)
_OVERRIDE_VALUE = re.compile(
    r"""(?:_\d+)?["']?(?: ?[=:] ?| to )(?P<quotes>["'\\]*)(?P<value>gfx\w+|\d[\d.]*)"""
)


@dataclass
class Context:
    signs: set[str]
    gpus: dict[str, str | None]
    """Each target with its card's name, discrete cards first."""

    @property
    def gfx(self) -> str | None:
        return next(iter(self.gpus), None)


def context_of(hits: Hits, snapshot: Snapshot | None) -> Context:
    signs = set(hits)
    override = _logged_override(hits)
    gpus = _logged_gpus(hits, override)
    if snapshot:
        signs |= _machine_signs(snapshot, signs)
        gpus = {gpu.gfx: gpu.name for gpu in snapshot.gpus if gpu.gfx and GFX.fullmatch(gpu.gfx)} or gpus
        if override is None:
            override = snapshot.environment.get("HSA_OVERRIDE_GFX_VERSION", "")
    if "wsl" in signs or {"linux", "windows"} <= signs:
        signs.discard("windows")  # A Linux log may hold Windows paths, but hardly the reverse.
    gpus = dict(sorted(gpus.items(), key=lambda gpu: _is_integrated(gpu[0])))
    signs |= {sign for sign, holds in _gpu_signs(list(gpus), hits) if holds}
    signs |= _override_signs(override, list(gpus))
    if override is None and _has_another_target(hits):
        signs.add("override")
    return Context(signs, gpus)


def describes(snapshot: Snapshot, hits: Hits) -> bool:
    """False if the log is plainly from another machine: another system, or other GPUs."""
    logged = context_of(hits, None)
    platform = snapshot.system.platform
    if "windows" in logged.signs and platform != "windows":
        return False
    if ("wsl" in logged.signs and not platform.startswith("wsl")) or (
        "linux" in hits and platform == "windows"
    ):
        return False
    claimed = catalog.gfx_from_dotted(
        _logged_override(hits) or snapshot.environment.get("HSA_OVERRIDE_GFX_VERSION", "")
    )
    here = {gpu.gfx for gpu in snapshot.gpus if gpu.gfx}
    return not here or not logged.gpus or not logged.gpus.keys().isdisjoint({*here, claimed})


def _targets(hits: list[Hit]) -> list[str]:
    return list(dict.fromkeys(gfx for hit in hits for gfx in GFX.findall(hit.matched)))


def _logged_cards(hits: Hits) -> dict[str, str | None]:
    cards: dict[str, str | None] = {}
    for name in dict.fromkeys(m[0] for hit in hits.get("card", []) if (m := _CARD.search(hit.onward))):
        try:
            match = catalog.find(name)
        except InputError:
            continue
        if len(match.targets) == 1 and not match.partial:
            cards.setdefault(match.targets[0], match.cards[0].name if len(match.cards) == 1 else None)
    return cards


def _has_another_target(hits: Hits) -> bool:
    """A card that the runtime lists under another chip's target gives an override away."""
    cards, targets = _logged_cards(hits), _targets(hits.get("device-target", []))
    return bool(cards.keys() - targets) and any(not _is_integrated(gfx) for gfx in set(targets) - set(cards))


def _logged_gpus(hits: Hits, override: str | None) -> dict[str, str | None]:
    cards, targets = _logged_cards(hits), _targets(hits.get("device-target", []))
    if not targets and not cards and len(mentioned := _targets(hits.get("any-target", []))) == 1:
        targets = mentioned
    claimed = catalog.gfx_from_dotted(override or "")
    real = [gfx for gfx in targets if gfx != claimed]
    if not override and len(cards) == 1 == len(real) and real[0][:-1] == next(iter(cards))[:-1]:
        real = []  # A card under the target of its sibling: an override that the log does not show.
    return {**cards, **{gfx: cards.get(gfx) for gfx in real}} or dict.fromkeys(targets)


def _logged_override(hits: Hits) -> str | None:
    """The value as the runtime gets it; empty if the log shows that there is none."""
    found = None
    for hit in hits.get("override-value", []):
        after = re.split(r"(?i)N(?=[^a-z])", hit.onward + " ", maxsplit=1)[-1]
        readings = [
            match for text in (after, re.sub(r"\r?\n", "", after)) if (match := _OVERRIDE_VALUE.match(text))
        ]
        values = [match["value"].rstrip(".") for match in readings]
        if readings and (readings[0]["quotes"].startswith('"\\') or after.startswith(':\\"')):
            return f'"{values[0]}"'  # Go's logger escapes the quotes that are part of a value.
        if values:
            found = next(filter(catalog.gfx_from_dotted, values), values[0])
        elif re.match(r":\s+[A-Z]", after):
            found = found or ""
    return found


def _override_signs(override: str | None, targets: list[str]) -> set[str]:
    if not override:
        return set() if override is None else {"no-override"}
    if not catalog.gfx_from_dotted(override):
        return {"override", "override-malformed"}
    verdict = catalog.judge_override(targets[0], override)[0] if targets else None
    return {
        "override",
        *["override-unsafe"] * (verdict == "unsafe"),
        *["override-works"] * (verdict == "works"),
    }


def _is_integrated(gfx: str) -> bool:
    return gfx in _DISPLAY_ONLY or catalog.only_integrated(gfx)


def _gpu_signs(targets: list[str], hits: Hits) -> Iterator[tuple[str, bool]]:
    yield "no-target", not targets
    if not targets:
        return
    gfx, record = targets[0], catalog.target_record(targets[0])
    two_kinds = {_is_integrated(each) for each in targets} == {True, False}
    listed = _targets(hits.get("listed-target", []))[:1]
    yield "two-kinds", two_kinds
    yield "display-igpu", not _DISPLAY_ONLY.isdisjoint(targets)
    yield (
        "integrated-listed-first",
        any(each in _DISPLAY_ONLY or (two_kinds and _is_integrated(each)) for each in listed),
    )
    yield "integrated", _is_integrated(gfx)
    yield "instinct", bool(record and record.architecture.startswith("CDNA"))
    yield "official-target", bool(record and record.official)
    yield "old-chip", gfx[3] in "678"
    yield "mes-apu", gfx.startswith(("gfx115", "gfx1103"))
    yield "no-mes", not gfx.startswith(("gfx11", "gfx12"))
    yield "rare-target", not all(each.holds(gfx) for each in catalog.torch_builds() if each.targets)


def _machine_signs(snapshot: Snapshot, logged: set[str]) -> set[str]:
    system, python = snapshot.system, snapshot.python
    signs = {"linux": {"linux", "no-wsl"}, "windows": {"windows", "no-wsl"}, "other": set()}.get(
        system.platform, {"linux", "wsl"}
    )
    if system.container or "container" not in logged:  # A host's snapshot says little of its containers.
        signs.add("container" if system.container else "no-container")
        if snapshot.devices and all(device.access == "ok" for device in snapshot.devices):
            signs.add("device-access")
    if snapshot.driver.loaded:
        signs.add("driver-loaded")
    if len(snapshot.gpus) == 1:
        signs.add("one-gpu")
    if any(name.endswith("_VISIBLE_DEVICES") for name in snapshot.environment):
        signs.add("gpus-hidden")
    if python and python.torch and logged.isdisjoint({"cuda-torch", "cpu-torch", "rocm-torch", "ggml"}):
        signs.add(f"{python.torch.build}-torch")
        built = python.run and python.run.targets
        if built and snapshot.gpus and all(gpu.gfx in built for gpu in snapshot.gpus):
            signs.add("target-in-torch")
    return signs
