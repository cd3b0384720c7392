"""Keep the shapes that a GPU sees few: MIOpen searches for kernels for each, and a graph serves only one."""

from rocready.speech.model.weights import Tensor
from rocready.tuning.models.pytorch import torch

_ROWS_AT_ONCE = 256  # Each is copied once for every tap.


def rounded(length: int, *, least: int = 1, per_octave: int = 1) -> int:
    """Up to the next of `per_octave` evenly spaced lengths between two powers of two."""
    length = max(length, least)
    step = max(1, (1 << (length - 1).bit_length()) // (2 * per_octave))
    return -(-length // step) * step


def padded(rows: Tensor, length: int) -> Tensor:
    """With rows of zeros at the end."""
    return torch.nn.functional.pad(rows, (0, 0, 0, length - len(rows)))


def convolved(rows: Tensor, weight: Tensor, bias: Tensor, *, ahead: bool = False) -> Tensor:
    """A convolution over earlier rows, or later ones, as matrix products, which take any length.

    Rows are the last dimension but one. There are groups if a row is wider than `weight`.
    """
    _, width, taps = weight.shape
    groups = rows.shape[-1] // width
    matrices = weight.view(groups, -1, width * taps).transpose(1, 2)
    rows = torch.nn.functional.pad(rows, (0, 0, 0, taps - 1) if ahead else (0, 0, taps - 1, 0))
    pieces = []
    for windows in rows.unfold(-2, taps, 1).split(_ROWS_AT_ONCE, dim=-3):
        product = windows.reshape(-1, groups, width * taps).transpose(0, 1) @ matrices
        pieces.append(product.transpose(0, 1).reshape(*windows.shape[:-2], -1))
    return torch.cat(pieces, dim=-2) + bias
