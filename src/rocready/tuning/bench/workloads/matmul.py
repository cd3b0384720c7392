"""A square matrix product in each precision."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from rocready.tuning.bench.workloads.jobs import Case, Job, Setup
from rocready.tuning.models.precisions import Precision
from rocready.tuning.models.pytorch import torch

# A few roundings of the output, or of a sum of 8,192 terms. The fp8 product is written as bf16.
_TOLERANCE = {
    "fp64": 1e-13,
    "fp32": 2e-5,
    "tf32": 2e-3,
    "fp16": 2e-3,
    "bf16": 1e-2,
    "fp8": 1e-2,
    "int8": 1e-12,
}


def cases(setup: Setup) -> Iterator[Case]:
    for each in setup.precisions:
        yield Case(each.name, each, partial(_job, setup, each), optional=each.name in ("fp8", "int8"))


def _job(setup: Setup, precision: Precision) -> Job:
    name, dtype = precision.name, precision.dtype
    n = setup.sized(full=4096 if name == "fp64" else 8192, small=768, tiny=64)
    drawn = dtype if name == "fp64" else torch.float32
    a, b = (setup.random(n, n, dtype=drawn).mul_(16 if name == "int8" else 1).to(dtype) for _ in range(2))
    if name == "fp8":
        b, one = b.t(), torch.ones((), device=setup.device)
        step = partial(torch._scaled_mm, a, b, scale_a=one, scale_b=one, out_dtype=torch.bfloat16)
    elif name == "int8":
        b = b.t()
        step = partial(torch._int_mm, a, b)
    else:
        step = partial(torch.mm, a, b, out=torch.full_like(a, math.nan))
    wide = np.longdouble if name == "fp64" else np.float64

    def check() -> float:
        """C times a random vector against A times B times it: every element counts, at little cost."""
        product = step()
        product = product[0] if isinstance(product, tuple) else product
        vector = np.random.default_rng(0).standard_normal(n).astype(wide)
        found, wanted = _times(product, vector), _times(a, _times(b, vector))
        return float(np.linalg.norm(found - wanted) / np.linalg.norm(wanted))

    return Job(
        step,
        check,
        _TOLERANCE[name],
        f"{'long double' if name == 'fp64' else 'fp64'} on the CPU",
        f"{n} x {n} x {n}",
        2 * n**3 / 1e12,
        "TOP/s" if name == "int8" else "TFLOP/s",
        limit=name,
        seconds=0.25,  # Products drive a card to its power limit, where its clock takes a second to settle.
    )


def _times(matrix: "torch.Tensor", vector: Any) -> Any:
    return np.concatenate([rows.double().numpy() @ vector for rows in matrix.cpu().split(512)])
