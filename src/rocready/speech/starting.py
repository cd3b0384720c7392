"""What has to happen before the model is loaded: the packages, the ROCm variables and the settings."""

import importlib.util
import os
import re
import sys
from collections.abc import Iterator

from rocready.errors import InputError
from rocready.machine.environment.choosing import variables_for
from rocready.machine.environment.running import machine_for
from rocready.machine.environment.shells import applied
from rocready.machine.snapshot import Snapshot
from rocready.report import Finding
from rocready.speech.model.interface import Settings, check_batch

_PACKAGES = ("av", "onnxruntime", "py3langid", "transformers", "wetext", "yaml")
_EXTRA = "in a clone of rocready, run pip install '.[speech]', which leaves PyTorch as it is"
_SETUP = "`rocready setup --apply --for speech` makes an environment with its ROCm build and the speech extra"
_ALLOCATOR = ("PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_HIP_ALLOC_CONF")


def prepare(snapshot: Snapshot | None = None) -> list[Finding]:
    """Sets the variables of `rocready env --for speech`, but for those that are set already.

    Call it before PyTorch is imported, which this does not do. `snapshot` stands in for this machine.
    """
    require_packages()
    # Threads that spin while they wait make speech on a busy CPU tens of times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    machine = machine_for([sys.executable], snapshot)
    chosen = variables_for(machine, workloads=["speech"], keep=set(os.environ))
    changes = [each for each in chosen.variables if each.name not in os.environ]
    os.environ.update(applied(changes, {}))
    findings = [
        Finding("variable-set", "note", f"{each.name}={each.value}. {each.reason}") for each in changes
    ]
    if chosen.gpus:
        findings += [each for each in chosen.findings if "expandable_segments" not in each.message]
        findings += _wrong_build(machine)
    return [*findings, *_allocator()]


def require_packages(*more: str) -> None:
    """Raises InputError if PyTorch, the speech extra or one of these modules is not installed."""
    missing = [name for name in (*_PACKAGES, *more) if not _installed(name)]
    if not _installed("torch"):
        raise InputError(f"PyTorch is not installed. {_SETUP}")
    if missing:
        raise InputError(f"the speech extra is not installed (no {', '.join(missing)}): {_EXTRA}")


def check_settings(settings: Settings) -> None:
    """Refuses now what the engine would refuse after a download of gigabytes. It imports PyTorch."""
    check_batch(settings.batch)
    if settings.memory_fraction is not None and not 0 < settings.memory_fraction <= 1:
        raise InputError(f"the memory fraction is above 0 and at most 1, not {settings.memory_fraction:g}")
    from rocready.speech.model.precision import precision_for

    precision_for(settings)


def _installed(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


def _wrong_build(machine: Snapshot) -> Iterator[Finding]:
    if machine.python and machine.python.torch and machine.python.torch.build != "rocm":
        message = "This PyTorch is not a ROCm build, so it cannot use the AMD GPU."
        yield Finding("torch-not-rocm", "warning", message, fix=f"{_SETUP}.")


def _allocator() -> Iterator[Finding]:
    for name in _ALLOCATOR:
        if re.search(r"expandable_segments\s*:\s*True", os.environ.get(name, "")):
            message = (
                f"{name} turns on expandable_segments, which has given crashes, hangs and NaNs on RDNA4."
            )
            yield Finding(
                "expandable-segments", "warning", message, fix="On an AMD GPU, take that option out."
            )
