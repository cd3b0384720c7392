"""Keep the shapes that a GPU sees few: MIOpen searches for kernels for each, and a graph serves only one."""

from rocready.speech.model.weights import Tensor
from rocready.tuning.models.pytorch import torch


def rounded(length: int, *, least: int = 1, per_octave: int = 1) -> int:
    """Up to the next of `per_octave` evenly spaced lengths between two powers of two."""
    length = max(length, least)
    step = max(1, (1 << (length - 1).bit_length()) // (2 * per_octave))
    return -(-length // step) * step


def padded(rows: Tensor, length: int) -> Tensor:
    """With rows of zeros at the end."""
    return torch.nn.functional.pad(rows, (0, 0, 0, length - len(rows)))


def convolved(rows: Tensor, weight: Tensor, bias: Tensor, *, ahead: bool = False) -> Tensor:
    """A convolution over earlier rows, or later ones, as a matrix product, which takes any length."""
    reach = weight.shape[2] - 1
    rows = torch.nn.functional.pad(rows, (0, 0, 0, reach) if ahead else (0, 0, reach, 0))
    return torch.nn.functional.linear(rows.unfold(0, reach + 1, 1).flatten(1), weight.flatten(1), bias)
