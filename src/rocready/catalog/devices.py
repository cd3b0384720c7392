"""From what a machine shows, a PCI id or a driver's number, to targets and cards."""

import os
import re
from pathlib import Path

import msgspec

from rocready.catalog.records import Card, PciDevice, PciProduct, cards
from rocready.catalog.tables import table


class Device(msgspec.Struct, frozen=True):
    """What a PCI id says about a GPU."""

    name: str
    gfx: str | None
    confirmed: bool
    """Whether `gfx` is. The device's own word beats it either way."""
    cards: tuple[Card, ...]
    """The products that it may be. The revision usually leaves one."""

    @property
    def integrated(self) -> bool:
        return any(card.integrated for card in self.cards) or only_integrated(self.gfx)


ONLY_IN_PROCESSORS = ("gfx902", "gfx909", "gfx90c", "gfx1013", "gfx1033", "gfx1035", "gfx1036", "gfx1103")


def only_integrated(gfx: str | None) -> bool:
    """Whether every GPU with this target is part of a processor."""
    same = [card.integrated for card in cards() if card.gfx == gfx]
    return gfx in ONLY_IN_PROCESSORS or (bool(same) and all(same))


def pci_device(device_id: int | str, revision: int | str | None = None) -> Device | None:
    """The GPU with this device id of vendor 0x1002. Text is hexadecimal, with or without `0x`."""
    wanted = _hexadecimal(device_id, 4)
    record = next((each for each in table(PciDevice) if each.device_id == wanted), None)
    possible = [card for card in cards() if wanted in card.pci_ids]
    if not record and not possible:
        return None
    name = None if revision is None else _product_name(wanted, _hexadecimal(revision, 2))
    if name:
        possible = [card for card in possible if _is_called(card, name)] or possible
    elif len(possible) == 1:
        name = possible[0].name
    name = name or (record and record.chip) or " / ".join(card.name for card in possible) or f"1002:{wanted}"
    if record:
        return Device(name, record.gfx, record.basis != "unconfirmed", tuple(possible))
    return Device(name, possible[0].gfx, "gfx" not in possible[0].unconfirmed, tuple(possible))


def gfx_from_kfd(version: int) -> str | None:
    """The target for the driver's `gfx_target_version`: 90010 is gfx90a. A CPU's 0 gives `None`."""
    return _gfx(version // 10000, version // 100 % 100, version % 100)


def gfx_from_dotted(value: str) -> str | None:
    """The target that `HSA_OVERRIDE_GFX_VERSION` names, or `None` unless it is three decimal numbers."""
    match = re.fullmatch(r"(\d{1,3})\.(\d{1,3})\.(\d{1,3})", value, re.ASCII)
    return _gfx(*map(int, match.groups())) if match else None


def dotted(gfx: str) -> str:
    """A target as `HSA_OVERRIDE_GFX_VERSION` spells it: gfx90a is 9.0.10."""
    return f"{gfx[3:-2]}.{int(gfx[-2], 16)}.{int(gfx[-1], 16)}"


def local_gpus(root: Path = Path("/")) -> list[str]:
    """The target of each GPU that the Linux driver lists under `root`, in the runtime's order.

    The runtime leaves out a GPU whose render node is missing, as in a container that was given only some.
    """
    found, reachable = [], []
    nodes = root.glob("sys/class/kfd/kfd/topology/nodes/*/properties")
    for node in sorted(nodes, key=lambda path: path.parent.name.zfill(9)):
        try:
            text = node.read_text(errors="replace")
        except OSError:  # A container may list nodes that it is not allowed to read.
            continue
        match = re.search(r"^gfx_target_version (\d{1,9})$", text, re.MULTILINE)
        if match and (gfx := gfx_from_kfd(int(match[1]))):
            found.append(gfx)
            minor = re.search(r"^drm_render_minor (\d{1,9})$", text, re.MULTILINE)
            if minor and os.path.exists(root / f"dev/dri/renderD{minor[1]}"):
                reachable.append(gfx)
    return reachable or found


def _gfx(major: int, minor: int, stepping: int) -> str | None:
    return f"gfx{major}{minor:x}{stepping:x}" if major > 0 and minor < 16 and stepping < 16 else None


def _hexadecimal(value: int | str, digits: int) -> str:
    text = f"{value:x}" if isinstance(value, int) else value.strip().lower().removeprefix("0x")
    return text.zfill(digits)


def _product_name(device_id: str, revision: str) -> str | None:
    products = reversed(table(PciProduct))
    return next(
        (each.name for each in products if each.device_id == device_id and revision in each.revisions), None
    )


def _is_called(card: Card, product: str) -> bool:
    """The driver's names may list several products, as in `Instinct MI60 / MI50`."""
    parts = product.lower().removesuffix(" series").split(" / ")
    names = [name.lower().partition(" (")[0] for name in (card.name, *card.aliases)]
    return any(name == parts[0] or name.split()[-1] in parts[1:] for name in names)
