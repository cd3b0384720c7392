"""Hand out a checkpoint's tensors strictly: each once, in the shape that is asked for, and none left over."""

import contextlib
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol, TypeAlias

from rocready.errors import InputError
from rocready.tuning.models.pytorch import torch
from rocready.tuning.models.timing import first_line

Tensor: TypeAlias = torch.Tensor
_OLDER_NAMES = {
    ".weight_g": ".parametrizations.weight.original0",
    ".weight_v": ".parametrizations.weight.original1",
}


class Take(Protocol):
    def __call__(self, name: str, *shape: int) -> Tensor:
        """In FP32, on the CPU."""


@contextlib.contextmanager
def stored(path: Path) -> Iterator[Take]:
    """The file is mapped, not read whole, and nothing but tensors is unpickled."""
    try:
        found = torch.load(path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
        left = {_current(name): tensor.detach() for name, tensor in found.items()}
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing") from error
    except Exception as error:  # A damaged archive or pickle fails in many ways.
        raise InputError(f"{path} is damaged, or holds more than tensors: {first_line(error)}") from error

    def take(name: str, *shape: int) -> Tensor:
        if name not in left:
            raise InputError(f"{path} does not fit CosyVoice 3: it lacks {name}")
        if (has := tuple(left[name].shape)) != shape:
            raise InputError(f"{path} does not fit its configuration: {name} is {has}, not {shape}")
        return left.pop(name).float().contiguous()

    yield take
    if left:
        raise InputError(f"{path} does not fit CosyVoice 3: nothing uses its {min(left)[:100]}")


def _current(name: str) -> str:
    for old, new in _OLDER_NAMES.items():
        if name.endswith(old):
            name = name.removesuffix(old) + new
    return name.removeprefix("generator.")


def layer(take: Take, name: str, *shape: int) -> tuple[Tensor, Tensor]:
    """The weight and bias of a linear layer or a convolution."""
    return take(f"{name}.weight", *shape), take(f"{name}.bias", shape[0])


def normed_layer(take: Take, name: str, *shape: int) -> tuple[Tensor, Tensor]:
    """A convolution that is stored as a length and a direction for each output. In FP64."""
    length = take(f"{name}.parametrizations.weight.original0", shape[0], 1, 1).double()
    direction = take(f"{name}.parametrizations.weight.original1", *shape).double()
    weight = direction * (length / direction.norm(dim=(1, 2), keepdim=True))
    return weight, take(f"{name}.bias", shape[0]).double()


def placed(pair: tuple[Tensor, Tensor], *where: object) -> tuple[Tensor, Tensor]:
    return pair[0].to(*where), pair[1].to(*where)
