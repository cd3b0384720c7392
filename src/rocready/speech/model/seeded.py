"""A model with weights made from a seed, for timing and for tests. Its audio is noise."""

import contextlib
import math
import re
import zlib

import numpy as np

from rocready.speech.model import config as sizes
from rocready.speech.model.engine import SpeechEngine
from rocready.speech.model.flow import BINS
from rocready.speech.model.interface import Reference, Settings
from rocready.speech.model.weights import Tensor
from rocready.tuning.models.pytorch import torch

_TEXT_TOKENS = 151_936
# By the end of a name: the mean and the deviation that keep each layer's output in its trained range.
_SCALES = {
    "norm.weight": (1.0, 0.1),
    "alpha": (1.0, 0.1),
    "conv_post.*original0": (0.7, 0.05),
    "conv_post.bias": (-1.0, 0.2),
    "convs[12].*original0": (0.4, 0.05),
    "original0": (1.0, 0.1),
    "bias": (0.0, 0.1),
    "(embedding|embed_tokens).weight": (0.0, 1.0),
    "l_linear.weight": (0.0, 3.0),
}


def config(size: str = "full") -> sizes.Config:
    """`full` is the published model's; `small` and `tiny` are cut down."""
    width, wide, layers, heads = {
        "full": (896, 4864, 24, 14),
        "small": (128, 512, 4, 4),
        "tiny": (32, 64, 2, 4),
    }[size]
    found = sizes.Config(
        qwen={
            "model_type": "qwen2",
            "transformers_version": "4.40.1",
            "vocab_size": _TEXT_TOKENS,
            "hidden_size": width,
            "intermediate_size": wide,
            "num_hidden_layers": layers,
            "num_attention_heads": heads,
            "num_key_value_heads": 2,
            "rope_theta": 1e6,
            "rms_norm_eps": 1e-6,
            "tie_word_embeddings": True,
        }
    )
    if size != "full":
        found.flow.decoder.estimator = sizes.Transformer(dim=2 * width, depth=layers, heads=2, dim_head=width)
        found.flow.pre_lookahead_layer.channels = found.hift.f0_predictor.cond_channels = width
        found.hift.base_channels = width
    return found


def take(name: str, *shape: int) -> Tensor:
    """A tensor depends on its name and shape alone."""
    if name.endswith("inv_freq"):
        return 10_000 ** -(torch.arange(shape[0]) / shape[0])
    name = name.replace("lm_head", "model.embed_tokens")  # The two are tied.
    usual = (0.0, (150 if name == "f0_predictor.classifier.weight" else 1) / math.sqrt(math.prod(shape[1:])))
    mean, deviation = next((scale for end, scale in _SCALES.items() if re.search(f"{end}$", name)), usual)
    seed = zlib.crc32(name.encode())
    drawn = torch.from_numpy(np.random.default_rng(seed).random(shape, dtype=np.float32))
    return drawn.sub_(0.5).mul_(deviation * math.sqrt(12)).add_(mean)


def reference(tokens: int, seed: int = 0) -> Reference:
    random = np.random.default_rng(seed)
    return Reference(
        random.integers(0, sizes.Language().speech_token_size, tokens, dtype=np.int32),
        random.random((2 * tokens, BINS), dtype=np.float32) * 8 - 9,
        random.random(sizes.Flow().spk_embed_dim, dtype=np.float32) - 0.5,
    )


def engine(size: str, settings: Settings) -> SpeechEngine:
    """It makes one token of each word."""

    def encode(text: str) -> list[int]:
        return [zlib.crc32(word.encode()) % _TEXT_TOKENS for word in text.split()]

    return SpeechEngine(config(size), lambda _: contextlib.nullcontext(take), encode, settings)
