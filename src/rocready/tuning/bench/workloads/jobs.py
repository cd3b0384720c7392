"""What a workload is given, and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from rocready.report import Finding
from rocready.tuning.bench.ranks import Ranks
from rocready.tuning.models.precisions import Precision
from rocready.tuning.models.pytorch import torch

T = TypeVar("T")


class Skip(Exception):
    """This case cannot be measured here. The message says why."""


@dataclass(frozen=True)
class Setup:
    device: "torch.device"
    size: str
    precisions: Sequence[Precision]
    """For matrix products."""
    model_precisions: Sequence[Precision]
    ranks: Ranks
    model: str | None = None
    """A folder or a name on the Hugging Face Hub, in place of random weights."""

    def sized(self, *, full: T, small: T, tiny: T) -> T:
        return {"full": full, "small": small, "tiny": tiny}[self.size]

    def random(self, *shape: int, dtype: "torch.dtype" = torch.float32) -> "torch.Tensor":
        """Never zeros, which hide unwritten output and run faster than real data."""
        return torch.randn(*shape, device=self.device, dtype=dtype)


@dataclass(frozen=True)
class Job:
    step: Callable[[], Any]
    """What is timed."""
    check: Callable[[], float]
    """Runs the step, and returns its error relative to the reference."""
    tolerance: float
    reference: str
    shape: str
    amount: float | None
    """What one step does, in the unit times seconds. `None`: the result is the time, in milliseconds."""
    unit: str
    limit: str | None = None
    """The peak that bounds it: `bandwidth` or a precision."""
    findings: Sequence[Finding] = ()
    seconds: float = 0.05
    """How long a sample lasts at full size."""


@dataclass(frozen=True)
class Case:
    name: str
    precision: Precision
    prepare: Callable[[], Job]
    together: bool = False
    """Every rank must make the same calls."""
    optional: bool = False
    """Many builds of PyTorch lack it, so a failure is no error."""


FP32 = Precision("fp32", torch.float32)
