"""One module for each workload. Its `cases(setup)` yields what to measure; `jobs` has the types."""

import importlib
import importlib.util
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocready.errors import InputError

if TYPE_CHECKING:
    from rocready.tuning.bench.workloads.jobs import Case, Setup


@dataclass(frozen=True)
class Workload:
    name: str
    aliases: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()

    def missing(self) -> list[str]:
        return [name for name in self.libraries if importlib.util.find_spec(name) is None]

    def cases(self, setup: "Setup") -> list["Case"]:
        return list(importlib.import_module(f"{__name__}.{self.name.replace('-', '_')}").cases(setup))


WORKLOADS = (
    Workload("matmul", ("gemm", "matrix")),
    Workload("bandwidth", ("memory",)),
    Workload("transfer", ("transfers", "pcie")),
    Workload("attention", ("sdpa",)),
    Workload("resnet50", ("resnet",), ("transformers",)),
    Workload("llama", ("llm",), ("transformers",)),
    Workload("lora", (), ("transformers", "peft")),
    Workload("diffusion", ("stablediffusion", "sd"), ("diffusers",)),
    Workload("all-reduce"),
)


def workloads_named(names: Iterable[str]) -> list[Workload]:
    """Case, hyphens and underscores do not count, and commas set names apart. `all` names every one."""
    known = {_plain(name): each for each in WORKLOADS for name in (each.name, *each.aliases)}
    found: list[Workload] = []
    for name in (part for each in names for part in each.replace(",", " ").split()):
        if _plain(name) == "speech":
            raise InputError("speech runs by itself, and comes before its options: `rocready bench speech`")
        if _plain(name) not in (*known, "all"):
            raise InputError(f"unknown workload {name[:40]!r}: give {', '.join(w.name for w in WORKLOADS)}")
        found += WORKLOADS if _plain(name) == "all" else [known[_plain(name)]]
    return list(dict.fromkeys(found))


def _plain(name: str) -> str:
    return re.sub("[-_]", "", name.lower())
