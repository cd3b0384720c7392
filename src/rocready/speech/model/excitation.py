"""What drives the vocoder: harmonics of the pitch that a small network finds in the mel, and a fixed hiss."""

import math

import numpy as np
from numpy.typing import NDArray

from rocready.speech.model import config as sizes
from rocready.speech.model.flow import BINS
from rocready.speech.model.shapes import convolved
from rocready.speech.model.weights import Take, Tensor, layer, normed_layer, placed
from rocready.tuning.models.pytorch import torch

F = torch.nn.functional
RATE, FRAME = 24_000, 480
LOOKAHEAD = 3  # Frames.
_HISS_FRAMES = 500  # Ten seconds, and then it repeats.


def hiss(harmonics: int) -> NDArray[np.float32]:
    """For each sample and harmonic. The model expects uniform noise, but no particular draw of it."""
    return np.random.default_rng(0).random((_HISS_FRAMES * FRAME, harmonics), dtype=np.float32)


class Excitation:
    def __init__(self, take: Take, config: sizes.Vocoder, device: "torch.device") -> None:
        self._config, width = config, config.f0_predictor.cond_channels
        shapes = [(width, BINS, LOOKAHEAD + 1), *[(width, width, 3)] * 4]
        self._layers = [
            placed(normed_layer(take, f"f0_predictor.condnet.{2 * at}", *shape), device)
            for at, shape in enumerate(shapes)
        ]
        self._pitch = placed(layer(take, "f0_predictor.classifier", 1, width), device, torch.float64)
        self._mix, self._bias = layer(take, "m_source.l_linear", 1, config.nb_harmonics + 1)
        self._hiss = F.linear(torch.from_numpy(hiss(config.nb_harmonics + 1)), self._mix).view(-1, FRAME)

    def pitch(self, mel: Tensor) -> Tensor:
        """In hertz for each frame, on the CPU. It is found in FP64, since the phase adds up its errors."""
        hidden = mel.double()
        for at, each in enumerate(self._layers):
            hidden = F.elu(convolved(hidden, *each, ahead=at == 0))
        return F.linear(hidden, *self._pitch).abs().float().cpu()

    def samples(self, pitch: Tensor, start: int, stop: int) -> Tensor:
        """Of the frames from `start` to `stop`."""
        config = self._config
        cycles = pitch[:stop] * torch.arange(1, config.nb_harmonics + 2) / RATE % 1
        phase = (cycles.cumsum(dim=0) * 2 * math.pi * FRAME)[start:]
        voiced = pitch[start:stop] > config.nsf_voiced_threshold
        tone = F.linear(phase.sin() * config.nsf_alpha * voiced, self._mix, self._bias)
        loudness = torch.where(voiced, config.nsf_sigma, config.nsf_alpha / 3)
        return torch.tanh(tone + loudness * self._hiss[torch.arange(start, stop) % _HISS_FRAMES]).flatten()
