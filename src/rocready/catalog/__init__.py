"""GPUs, targets, ROCm releases, PyTorch builds and remedies: data files and look-ups.

Each table is read when it is first asked for.
"""

from rocready.catalog.devices import (
    Device,
    dotted,
    gfx_from_dotted,
    gfx_from_kfd,
    local_gpus,
    only_integrated,
    pci_device,
)
from rocready.catalog.lookup import DEFAULT_ARCHS, card, resolve_archs, target
from rocready.catalog.names import Match, find
from rocready.catalog.pytorch import TorchChannel, best_torch_build, torch_build_of, torch_builds
from rocready.catalog.records import Card, Processor, Target, cards, processors, target_record, targets
from rocready.catalog.remedies import (
    Override,
    RocblasPack,
    judge_override,
    overrides,
    rocblas_packs,
    safe_override,
)
from rocready.catalog.rocm import Release, Support, System, release, releases, support, version_key

__all__ = [
    "DEFAULT_ARCHS",
    "Card",
    "Device",
    "Match",
    "Override",
    "Processor",
    "Release",
    "RocblasPack",
    "Support",
    "System",
    "Target",
    "TorchChannel",
    "best_torch_build",
    "card",
    "cards",
    "dotted",
    "find",
    "gfx_from_dotted",
    "gfx_from_kfd",
    "judge_override",
    "local_gpus",
    "only_integrated",
    "overrides",
    "pci_device",
    "processors",
    "release",
    "releases",
    "resolve_archs",
    "rocblas_packs",
    "safe_override",
    "support",
    "target",
    "target_record",
    "targets",
    "torch_build_of",
    "torch_builds",
    "version_key",
]
