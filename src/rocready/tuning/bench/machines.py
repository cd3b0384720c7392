"""Describe the machine that a run was made on."""

import contextlib
import os
import platform
from collections.abc import Iterable
from importlib import metadata

from rocready import __version__
from rocready.machine.host import Host
from rocready.machine.privacy import anonymous
from rocready.machine.probes import variables
from rocready.machine.snapshot import Snapshot
from rocready.tuning.bench.results import Machine
from rocready.tuning.models.devices import describe_device
from rocready.tuning.models.pytorch import torch


def describe_machine(device: "torch.device", libraries: Iterable[str]) -> Machine:
    versions = {"rocready": __version__, "python": platform.python_version(), "torch": str(torch.__version__)}
    versions |= {name: str(found) for name in ("hip", "cuda") if (found := getattr(torch.version, name))}
    for name in libraries:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    snapshot, node = Snapshot(), os.environ.get("GROUP_RANK", "")
    variables.probe(Host(), snapshot)
    return Machine(
        device=describe_device(device),
        processor=describe_device("cpu").name,
        system=platform.platform(),
        node=int(node) if node.isdecimal() else 0,
        versions=versions,
        variables=anonymous(snapshot).environment,
    )
