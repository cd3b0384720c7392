"""A mel spectrogram to samples, always in FP32.

The network is causal, so it runs on overlapping windows of three sizes, whatever the length of the speech.
The Fourier transforms at its ends run on the CPU, where a new length costs nothing.
"""

import math
from typing import NamedTuple

from rocready.speech.model import config as sizes
from rocready.speech.model.excitation import FRAME, LOOKAHEAD, Excitation
from rocready.speech.model.flow import BINS, Layer
from rocready.speech.model.replay import Replay
from rocready.speech.model.shapes import padded
from rocready.speech.model.weights import Take, Tensor, layer, normed_layer, placed
from rocready.tuning.models.pytorch import torch

F = torch.nn.functional
_LAST_KERNEL = 7


def _causal(hidden: Tensor, weights: Layer, dilation: int = 1) -> Tensor:
    reach = (weights[0].shape[2] - 1) * dilation
    return F.conv1d(F.pad(hidden, (reach, 0)), *weights, dilation=dilation)


class _Residual:
    """Pairs of convolutions, the first of each dilated, with the snake activation before each."""

    def __init__(
        self, take: Take, name: str, width: int, kernel: int, dilations: list[int], device: "torch.device"
    ) -> None:
        def part(side: int, at: int, dilation: int) -> tuple[Tensor, Tensor, Layer, int]:
            speed = take(f"{name}.activations{side}.{at}.alpha", width)[:, None].to(device)
            weights = normed_layer(take, f"{name}.convs{side}.{at}", width, width, kernel)
            return speed, 1 / (speed + 1e-9), placed(weights, device, torch.float32), dilation

        self._pairs = [(part(1, at, each), part(2, at, 1)) for at, each in enumerate(dilations)]
        self.reach = (kernel - 1) * (sum(dilations) + len(dilations))

    def __call__(self, hidden: Tensor) -> Tensor:
        for pair in self._pairs:
            change = hidden
            for speed, height, weights, dilation in pair:
                change = _causal(change.addcmul((change * speed).sin_().square_(), height), weights, dilation)
            hidden = hidden + change
        return hidden


class _Stage(NamedTuple):
    rate: int
    widened: Layer
    stride: int
    source: Layer
    source_block: _Residual
    blocks: list[_Residual]


class Vocoder:
    def __init__(self, take: Take, config: sizes.Vocoder, replay: Replay) -> None:
        self._config, self._replay, device = config, replay, replay.device
        self._excitation = Excitation(take, config, device)
        self._fourier = (config.istft_params.n_fft, config.istft_params.hop_len)
        self._window = torch.hann_window(config.istft_params.n_fft)
        self._columns = math.prod(config.upsample_rates)  # Of the short spectrum, in a frame.
        width, channels = config.base_channels, config.istft_params.n_fft + 2

        def normed(name: str, *shape: int) -> Layer:
            return placed(normed_layer(take, name, *shape), device, torch.float32)

        self._entry = normed("conv_pre", width, BINS, config.conv_pre_look_right + 1)
        self._stages: list[_Stage] = []
        kinds = list(zip(config.resblock_kernel_sizes, config.resblock_dilation_sizes, strict=True))
        stride, reach = self._columns, _LAST_KERNEL + config.istft_params.n_fft
        for at, rate in enumerate(config.upsample_rates):
            width, stride, kernel = width // 2, stride // rate, config.upsample_kernel_sizes[at]
            source_kind = config.source_resblock_kernel_sizes[at], config.source_resblock_dilation_sizes[at]
            stage = _Stage(
                rate,
                normed(f"ups.{at}", width, 2 * width, kernel),
                stride,
                placed(
                    layer(take, f"source_downs.{at}", width, channels, 2 * stride if stride > 1 else 1),
                    device,
                ),
                _Residual(take, f"source_resblocks.{at}", width, *source_kind, device),
                [
                    _Residual(take, f"resblocks.{at * len(kinds) + each}", width, *kind, device)
                    for each, kind in enumerate(kinds)
                ],
            )
            self._stages.append(stage)
            reach += stride * (
                max(kernel, stage.source_block.reach + 1) + max(each.reach for each in stage.blocks)
            )
        self._exit = normed("conv_post", channels, width, _LAST_KERNEL)
        self._history = math.ceil(reach / self._columns)  # Frames that a sample depends on.
        self.held_back = max(LOOKAHEAD, config.conv_pre_look_right) + 1
        """The last frames of an unfinished mel, whose samples depend on frames to come."""
        self.windows = [self._history + 1 + each for each in (64, 160, 352)]

    def samples(self, mel: Tensor, start: int = 0, stop: int | None = None) -> Tensor:
        """Of the frames from `start` to `stop`, on the CPU."""
        stop = len(mel) if stop is None else stop
        pitch, pieces = self._excitation.pitch(mel), [torch.zeros(0)]
        while start < stop:
            first = max(0, start - self._history)
            until = min(stop, first + self.windows[-1] - 1)
            piece = self._piece(mel, pitch, first, min(until + 1, len(mel)))
            pieces.append(piece[(start - first) * FRAME : (until - first) * FRAME])
            start = until
        return torch.cat(pieces).clamp(-self._config.audio_limit, self._config.audio_limit)

    def _piece(self, mel: Tensor, pitch: Tensor, start: int, stop: int) -> Tensor:
        length, ahead = (
            min(each for each in self.windows if each >= stop - start),
            self._config.conv_pre_look_right,
        )
        source = self._excitation.samples(pitch, start, stop)
        spectrum = torch.stft(source, *self._fourier, window=self._window, return_complex=True)
        columns = spectrum.shape[1]
        spectrum = F.pad(torch.cat([spectrum.real, spectrum.imag]), (0, length * self._columns + 1 - columns))
        found = self._replay(self._network, padded(mel[start : stop + ahead], length + ahead), spectrum)
        spectrum = torch.view_as_complex(found[:columns].cpu()).T
        return torch.istft(spectrum, *self._fourier, window=self._window)

    def _network(self, mel: Tensor, spectrum: Tensor) -> Tensor:
        hidden = F.conv1d(mel.T[None].contiguous(), *self._entry)
        for stage in self._stages:
            hidden = F.leaky_relu(hidden, self._config.lrelu_slope).repeat_interleave(stage.rate, dim=2)
            hidden = _causal(hidden, stage.widened)
            if stage is self._stages[-1]:
                hidden = F.pad(hidden, (1, 0), mode="reflect")
            source = F.conv1d(
                F.pad(spectrum[None], (stage.stride - 1, 0)), *stage.source, stride=stage.stride
            )
            hidden = hidden + stage.source_block(source)
            hidden = sum(block(hidden) for block in stage.blocks) / len(stage.blocks)
        loudness, angle = _causal(F.leaky_relu(hidden), self._exit)[0].T.chunk(2, dim=1)
        size, angle = loudness.exp().clamp(max=100), angle.sin()
        return torch.stack([size * angle.cos(), size * angle.sin()], dim=2).contiguous()
