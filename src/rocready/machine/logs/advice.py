"""Fill a record's text in for the user's own GPU and system."""

import re

from rocready import catalog
from rocready.machine.fixes import ollama_vulkan
from rocready.machine.logs.context import Context

PLACEHOLDERS = frozenset(
    {"amd_torch", "card", "gfx", "name", "ollama_vulkan", "override", "pack", "target", "torch"}
)
_ANY_TARGET = "gfxNNNN"


def filled(text: str, context: Context, gfx: str | None) -> str:
    card = context.gpus.get(gfx or "")
    system: catalog.System = "windows" if "windows" in context.signs else "linux"
    values = {
        "gfx": gfx or "this GPU",
        "target": gfx or _ANY_TARGET,
        "name": gfx or "CARD",
        "card": f"the {card} ({gfx})" if card else gfx or "this GPU",
        "torch": _install(catalog.best_torch_build(gfx, system), gfx) if gfx else _amd_torch(None, system),
        "amd_torch": _amd_torch(gfx, system),
        "override": _override(gfx) if gfx and context.signs.isdisjoint({"windows", "wsl"}) else "",
        "ollama_vulkan": ollama_vulkan(catalog.only_integrated(gfx), windows=system == "windows"),
        "pack": _pack(gfx) if gfx and "linux" not in context.signs else "",
    }
    text = text.format_map(values)
    if _ANY_TARGET in text:
        text += f" {_ANY_TARGET} stands for your card's target, which `rocready gpus CARD` shows."
    return re.sub(" +", " ", text).strip()


def _amd_torch(gfx: str | None, system: catalog.System) -> str:
    pinned = [each for each in catalog.torch_builds() if each.publisher == "amd" and each.pins]
    if gfx:
        best = catalog.best_torch_build(gfx, system)
        usable = [
            each for each in catalog.torch_builds() if each.publisher == "amd" and each.runs_on(gfx, system)
        ]
        return _install(best if best in usable else next(reversed(usable), None), gfx)
    extra = f"[device-{_ANY_TARGET}]"
    return f'`pip install --index-url {pinned[-1].index} "torch{extra}" "torchvision{extra}" torchaudio`'


def _install(channel: catalog.TorchChannel | None, gfx: str) -> str:
    if channel is None:
        return f"a build from source, since no ready-made one is known for {gfx}"
    wanted = " ".join(f'"{each}"' if "[" in each else each for each in channel.requirements(gfx))
    return f"`pip install {'--pre ' * channel.nightly}--index-url {channel.index} {wanted}`"


def _override(gfx: str) -> str:
    if known := catalog.safe_override(gfx):
        claimed = catalog.gfx_from_dotted(known.value or "")
        return f"On Linux, HSA_OVERRIDE_GFX_VERSION={known.value} works for {gfx} in builds with {claimed}."
    risky = next((each for each in catalog.overrides(gfx) if each.verdict in ("risky", "mixed")), None)
    return (
        f"HSA_OVERRIDE_GFX_VERSION={risky.value} is a last resort: it is not reliable on {gfx}."
        if risky
        else ""
    )


def _pack(gfx: str) -> str:
    sdks = ", ".join(dict.fromkeys(pack.hip_sdk for pack in catalog.rocblas_packs(gfx)))
    if not sdks:
        return ""
    return (
        f"On Windows, community rocBLAS packs for {gfx} exist for HIP SDK {sdks}: "
        "`rocready libs list` names the one that fits, and `rocready libs install` puts it in place."
    )
