"""The GPUs that a plan is for."""

from dataclasses import dataclass

from rocready import catalog
from rocready.catalog.lookup import split_names
from rocready.catalog.names import find_exactly
from rocready.errors import InputError
from rocready.machine.checks import view
from rocready.machine.snapshot import Snapshot


@dataclass(frozen=True)
class Chip:
    gfx: str
    product: catalog.Card | catalog.Processor | None = None

    @property
    def label(self) -> str:
        return f"{self.product.name} ({self.gfx})" if self.product else self.gfx

    @property
    def integrated(self) -> bool:
        if isinstance(self.product, catalog.Card):
            return self.product.integrated
        return catalog.only_integrated(self.gfx)

    @property
    def instinct(self) -> bool:
        return all(card.family == "instinct" for card in self._cards) and bool(self._cards)

    @property
    def _cards(self) -> list[catalog.Card]:
        if isinstance(self.product, catalog.Card):
            return [self.product]
        return [card for card in catalog.cards() if card.gfx == self.gfx]

    def support(self, system: catalog.System) -> catalog.Support:
        return catalog.support(self.product or self.gfx, system)


def chips_named(names: str) -> list[Chip]:
    chips = []
    for name in split_names(names):
        match, targets = catalog.find(name), catalog.resolve_archs([name])
        card = match.cards[0] if len(match.cards) == 1 and not name.lower().startswith("gfx") else None
        chips += [Chip(each.gfx, match.processor or card) for each in targets]
    if not chips:
        raise InputError("no GPU given: name one, such as gfx1100 or 'RX 7900 XTX'")
    return list(dict.fromkeys(chips))


def chips_of(snapshot: Snapshot) -> list[Chip]:
    """Those that the user means to compute on, as far as their target is known."""
    chips = []
    for gpu in view.wanted(snapshot):
        try:
            match = find_exactly(gpu.name)
        except InputError:
            match = None
        cards = [card for card in match.cards if card.gfx == gpu.gfx] if match else []
        if gpu.gfx:
            chips.append(Chip(gpu.gfx, cards[0] if len(cards) == 1 else None))
    return list(dict.fromkeys(chips))


def targets_of(chips: list[Chip]) -> list[str]:
    return list(dict.fromkeys(chip.gfx for chip in chips))


def labels(chips: list[Chip]) -> str:
    return ", ".join(chip.label for chip in chips)
