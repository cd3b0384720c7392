"""Speech tokens to a mel spectrogram: ten guided Euler steps of a diffusion transformer, from fixed noise.

In half precision the matrices of the blocks are half, while the residual stream, the norms, the rotation and
the solver are FP32.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rocready.speech.model import config as sizes
from rocready.speech.model.interface import Reference
from rocready.speech.model.replay import Replay
from rocready.speech.model.shapes import convolved, padded, rounded
from rocready.speech.model.weights import Take, Tensor, layer, placed
from rocready.tuning.models.pytorch import torch

F = torch.nn.functional
BINS, STEPS = 80, 10
LONGEST_GRAPH = (
    2048  # Frames. Past that, launches are a small part of the time, and a graph holds much memory.
)
_NOISE_FRAMES, _TIME_WIDTH, _GROUPS, _POSITION_KERNEL = 15_000, 256, 16, 31
_NETWORK = "decoder.estimator"
Layer = tuple[Tensor, Tensor]


class _Block(NamedTuple):
    qkv: Layer
    mixed: Layer
    widened: Layer
    narrowed: Layer


class Flow:
    def __init__(self, take: Take, config: sizes.Flow, dtype: "torch.dtype", replay: Replay) -> None:
        self.dtype, self._replay, device = dtype, replay, replay.device
        self._sizes = network = config.decoder.estimator
        self._guidance = config.decoder.cfm_params.content.inference_cfg_rate
        self.lookahead = config.pre_lookahead_layer.pre_lookahead_len
        self.chunk = network.static_chunk_size // 2  # Tokens that see each other in a stream.
        dim, inner, channels = (
            network.dim,
            network.heads * network.dim_head,
            config.pre_lookahead_layer.channels,
        )

        def full(name: str, *shape: int) -> Layer:
            return placed(layer(take, name, *shape), device)

        def half(name: str, *shape: int) -> Layer:
            return placed(layer(take, f"{_NETWORK}.{name}", *shape), device, dtype)

        def block(name: str) -> _Block:
            weights, biases = zip(
                *(half(f"{name}.attn.to_{each}", inner, dim) for each in "qkv"), strict=True
            )
            return _Block(
                (torch.cat(weights), torch.cat(biases)),
                half(f"{name}.attn.to_out.0", dim, inner),
                half(f"{name}.ff.ff.0.0", dim * network.ff_mult, dim),
                half(f"{name}.ff.ff.2", dim, dim * network.ff_mult),
            )

        self._codes = take("input_embedding.weight", config.vocab_size, BINS).to(device)
        self._speaker = full("spk_embed_affine_layer", BINS, config.spk_embed_dim)
        self._ahead = full("pre_lookahead_layer.conv1", channels, BINS, self.lookahead + 1)
        self._behind = full("pre_lookahead_layer.conv2", BINS, channels, 3)
        self._entry = full(f"{_NETWORK}.input_embed.proj", dim, 4 * BINS)
        self._positions = [
            half(f"input_embed.conv_pos_embed.conv{each}.0", dim, dim // _GROUPS, _POSITION_KERNEL)
            for each in (1, 2)
        ]
        self._blocks = [block(f"transformer_blocks.{each}") for each in range(network.depth)]
        self._exit = full(f"{_NETWORK}.proj_out", BINS, dim)
        self._speeds = take(f"{_NETWORK}.rotary_embed.inv_freq", network.dim_head // 2).to(device)
        times = 1 - torch.cos(torch.linspace(0, 1, STEPS + 1) * 0.5 * math.pi)
        self._strides: list[float] = times.diff().tolist()
        self._schedule = _schedule(take, network, times[:-1]).to(device)
        noise = torch.randn(BINS, _NOISE_FRAMES, generator=torch.Generator().manual_seed(0))
        self._noise = noise.T.contiguous().to(device)

    def mel(
        self,
        reference: Reference,
        tokens: Sequence[int],
        *,
        final: bool = True,
        dtype: "torch.dtype | None" = None,
        steps: int = STEPS,
    ) -> Tensor:
        """Two frames for each token. `dtype` widens the arithmetic; fewer `steps` serve a warm-up.

        Unless `final`, the last `lookahead` tokens only serve as context, and a frame sees no further than
        the end of its chunk, so that later tokens do not change it.
        """
        device, known = self._codes.device, len(reference.mel)
        codes = self._codes[torch.tensor([*reference.tokens.tolist(), *tokens])]
        codes = codes + convolved(F.leaky_relu(convolved(codes, *self._ahead, ahead=True)), *self._behind)
        content = (codes if final else codes[: -self.lookahead]).repeat_interleave(2, dim=0)
        frames, length = len(content), self.length_for(len(content))
        speaker = F.linear(F.normalize(torch.tensor(reference.speaker, device=device), dim=0), *self._speaker)
        heard = torch.tensor(reference.mel, device=device)
        given = torch.cat([padded(heard, length), padded(content, length), speaker.expand(length, -1)], dim=1)
        chunk = length if final else 2 * self.chunk
        horizon = ((torch.arange(length, device=device) // chunk + 1) * chunk).clamp(max=frames)
        mel = self._noise[:length]
        for settings, stride in zip(self._schedule, self._strides[:steps], strict=False):
            mel = mel + stride * self._replayed(mel, given, horizon, settings, dtype or self.dtype)
        return mel[known:frames]

    @staticmethod
    def length_for(frames: int) -> int:
        return rounded(frames, least=64, per_octave=4)

    def _replayed(
        self, mel: Tensor, given: Tensor, horizon: Tensor, settings: Tensor, dtype: "torch.dtype"
    ) -> Tensor:
        if len(mel) > LONGEST_GRAPH or dtype != self.dtype:
            return self._velocity(mel, given, horizon, settings, dtype=dtype)
        return self._replay(self._velocity, mel, given, horizon, settings, dtype=dtype)

    def _velocity(
        self, mel: Tensor, given: Tensor, horizon: Tensor, settings: Tensor, *, dtype: "torch.dtype"
    ) -> Tensor:
        """One row of the batch has the conditions and one has none; their difference guides the step."""
        length, dim, width = len(mel), self._sizes.dim, self._sizes.dim_head

        def product(inputs: Tensor, weights: Layer) -> Tensor:
            return F.linear(inputs.to(dtype), *placed(weights, dtype))

        def normed(inputs: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
            return F.layer_norm(inputs, (dim,), scale, shift, 1e-6)

        frames = torch.arange(length, device=mel.device)
        mask = torch.where(frames < horizon[:, None], 0.0, -math.inf).to(dtype)
        angles = frames[:, None, None] * self._speeds
        turn = torch.complex(angles.cos(), angles.sin())
        inputs = torch.cat([mel.expand(2, -1, -1), torch.stack([given, torch.zeros_like(given)])], dim=2)
        hidden = F.linear(inputs, *self._entry)
        nearby = hidden.to(dtype)
        for each in self._positions:  # A library's grouped convolution may ask for gigabytes to work in.
            nearby = F.mish(convolved(nearby, *placed(each, dtype)))
        hidden += nearby
        for block, rows in zip(self._blocks, settings[:-2].split(6), strict=True):
            shift, scale, gate, later_shift, later_scale, later_gate = rows
            qkv = product(normed(hidden, scale, shift), block.qkv).view(2, length, 3, -1, width)
            first = qkv[:, :, :2, 0].unflatten(3, (-1, 2))  # The model was trained with one head rotated.
            first.copy_(torch.view_as_real(torch.view_as_complex(first.float()) * turn))
            seen = F.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4), attn_mask=mask)
            hidden.addcmul_(product(seen.transpose(1, 2).flatten(2), block.mixed), gate)
            wide = product(normed(hidden, later_scale, later_shift), block.widened)
            hidden.addcmul_(product(F.gelu(wide, approximate="tanh"), block.narrowed), later_gate)
        guided, free = F.linear(normed(hidden, *settings[-2:]), *self._exit)
        return (1 + self._guidance) * guided - self._guidance * free


def _schedule(take: Take, network: sizes.Transformer, times: Tensor) -> Tensor:
    """The shifts, scales and gates of every block at each step.

    They depend on the time alone, so their layers, two fifths of the flow, are used once and dropped.
    """
    dim, half = network.dim, _TIME_WIDTH // 2
    angles = 1000 * times[:, None] * torch.exp(torch.arange(half) * -(math.log(10_000) / (half - 1)))
    hidden = torch.cat([angles.sin(), angles.cos()], dim=1)
    for name, inputs in (("0", _TIME_WIDTH), ("2", dim)):
        hidden = F.silu(F.linear(hidden, *layer(take, f"{_NETWORK}.time_embed.time_mlp.{name}", dim, inputs)))

    def rows(name: str, *ones: int) -> Tensor:
        found = F.linear(hidden, *layer(take, f"{_NETWORK}.{name}.linear", len(ones) * dim, dim))
        return found.view(STEPS, len(ones), dim) + torch.tensor(ones)[:, None]

    blocks = [rows(f"transformer_blocks.{each}.attn_norm", 0, 1, 0, 0, 1, 0) for each in range(network.depth)]
    return torch.cat([*blocks, rows("norm_out", 1, 0)], dim=1)
