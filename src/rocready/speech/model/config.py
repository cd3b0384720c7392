"""The model's sizes, read from its folder as data. The YAML names Python classes; none is imported."""

import json
import math
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import yaml

from rocready.errors import InputError
from rocready.files import read_within
from rocready.machine.text import decoded

YAML, QWEN = "cosyvoice3.yaml", "CosyVoice-BlankEN"
MOST_BYTES = 1 << 16
Size = Annotated[int, msgspec.Meta(ge=1, le=1 << 20)]
Sizes = Annotated[list[Size], msgspec.Meta(min_length=1, max_length=8)]


class Sampling(msgspec.Struct):
    tag: Literal["ras_sampling"] = "ras_sampling"
    top_p: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.8
    top_k: Size = 25
    win_size: Size = 10
    tau_r: float = 0.1


class Language(msgspec.Struct):
    tag: Literal["CosyVoice3LM"] = "CosyVoice3LM"
    speech_token_size: Size = 6561
    sampling: Sampling = msgspec.field(default_factory=Sampling)


class Lookahead(msgspec.Struct):
    channels: Size = 1024
    pre_lookahead_len: Size = 3


class Solver(msgspec.Struct):
    t_scheduler: Literal["cosine"] = "cosine"
    inference_cfg_rate: float = 0.7


class SolverHolder(msgspec.Struct):
    content: Solver = msgspec.field(default_factory=Solver)


class Transformer(msgspec.Struct):
    tag: Literal["DiT"] = "DiT"
    dim: Size = 1024
    depth: Size = 22
    heads: Size = 16
    dim_head: Size = 64
    ff_mult: Size = 2
    static_chunk_size: Size = 50


class Decoder(msgspec.Struct):
    tag: Literal["CausalConditionalCFM"] = "CausalConditionalCFM"
    cfm_params: SolverHolder = msgspec.field(default_factory=SolverHolder)
    estimator: Transformer = msgspec.field(default_factory=Transformer)


class Flow(msgspec.Struct):
    tag: Literal["CausalMaskedDiffWithDiT"] = "CausalMaskedDiffWithDiT"
    spk_embed_dim: Size = 192
    vocab_size: Size = 6561
    token_mel_ratio: Literal[2] = 2
    pre_lookahead_layer: Lookahead = msgspec.field(default_factory=Lookahead)
    decoder: Decoder = msgspec.field(default_factory=Decoder)


class Fourier(msgspec.Struct):
    n_fft: Size = 16
    hop_len: Size = 4


class Pitch(msgspec.Struct):
    tag: Literal["CausalConvRNNF0Predictor"] = "CausalConvRNNF0Predictor"
    cond_channels: Size = 512


class Vocoder(msgspec.Struct):
    tag: Literal["CausalHiFTGenerator"] = "CausalHiFTGenerator"
    base_channels: Size = 512
    nb_harmonics: Size = 8
    nsf_alpha: float = 0.1
    nsf_sigma: float = 0.003
    nsf_voiced_threshold: float = 10
    upsample_rates: Sizes = msgspec.field(default_factory=lambda: [8, 5, 3])
    upsample_kernel_sizes: Sizes = msgspec.field(default_factory=lambda: [16, 11, 7])
    istft_params: Fourier = msgspec.field(default_factory=Fourier)
    resblock_kernel_sizes: Sizes = msgspec.field(default_factory=lambda: [3, 7, 11])
    resblock_dilation_sizes: list[Sizes] = msgspec.field(default_factory=lambda: [[1, 3, 5]] * 3)
    source_resblock_kernel_sizes: Sizes = msgspec.field(default_factory=lambda: [7, 7, 11])
    source_resblock_dilation_sizes: list[Sizes] = msgspec.field(default_factory=lambda: [[1, 3, 5]] * 3)
    lrelu_slope: float = 0.1
    audio_limit: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.99
    conv_pre_look_right: Size = 4
    f0_predictor: Pitch = msgspec.field(default_factory=Pitch)

    def __post_init__(self) -> None:
        stages = (
            self.upsample_kernel_sizes,
            self.source_resblock_kernel_sizes,
            self.source_resblock_dilation_sizes,
        )
        if any(len(each) != len(self.upsample_rates) for each in stages) or (
            len(self.resblock_kernel_sizes) != len(self.resblock_dilation_sizes)
        ):
            raise ValueError("its lists differ in length")
        if math.prod(self.upsample_rates) * self.istft_params.hop_len != 480:
            raise ValueError("it does not make 480 samples of a frame")


class Spectrogram(msgspec.Struct):
    n_fft: Size = 1920
    num_mels: Literal[80] = 80
    hop_size: Literal[480] = 480
    win_size: Size = 1920
    fmin: float = 0
    fmax: float | None = None
    center: bool = False


class Config(msgspec.Struct):
    """The fields have the YAML's names, and the defaults are the published model's sizes."""

    qwen: dict[str, Any]
    sample_rate: Literal[24000] = 24000
    llm: Language = msgspec.field(default_factory=Language)
    flow: Flow = msgspec.field(default_factory=Flow)
    hift: Vocoder = msgspec.field(default_factory=Vocoder)
    feat_extractor: Spectrogram = msgspec.field(default_factory=Spectrogram)


class _Reference(str):
    """The text of a `!ref`."""


def _tagged(loader: Any, tag: str, node: Any) -> Any:
    if tag == "ref" and isinstance(node, yaml.ScalarNode):
        return _Reference(node.value)
    fields = loader.construct_mapping(node, deep=True) if isinstance(node, yaml.MappingNode) else {}
    return fields | {"tag": tag.rpartition(".")[2]}


def _parsed(text: str) -> Any:
    if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
        raise ValueError("it has an alias")
    loader = yaml.SafeLoader(text)
    loader.yaml_multi_constructors = {"!": _tagged}
    # Upstream's parser follows YAML 1.2, where 3e-3 is a number.
    exponent = [("tag:yaml.org,2002:float", re.compile(r"\d+(?:\.\d*)?[eE][-+]?\d+$"))]
    known = loader.yaml_implicit_resolvers
    loader.yaml_implicit_resolvers = known | {digit: known[digit] + exponent for digit in "0123456789"}
    return loader.get_single_data()


def _resolved(value: Any, top: dict[str, Any]) -> Any:
    """A reference is to a plain value or to a product of such. Another is left as text, and fails if used."""
    if isinstance(value, dict):
        return {key: _resolved(each, top) for key, each in value.items()}
    if isinstance(value, list):
        return [_resolved(each, top) for each in value]
    if isinstance(value, _Reference):
        terms = [re.fullmatch(r"\s*(?:<(\w+)>|(\d{1,9}))\s*", each) for each in value.split("*", 3)]
        factors: list[Any] = [term and (top.get(term[1]) if term[1] else int(term[2])) for term in terms]
        return math.prod(factors) if all(type(each) in (int, float) for each in factors) else str(value)
    return value


def read_config(folder: Path) -> Config:
    path = folder / QWEN / "config.json"
    try:
        qwen = json.loads(decoded(read_within(path, MOST_BYTES)))
        if not isinstance(qwen, dict) or qwen.get("model_type") != "qwen2":
            raise ValueError("its model_type is not qwen2")
        top = _parsed(decoded(read_within(path := folder / YAML, MOST_BYTES)))
        parts = ("sample_rate", "llm", "flow", "hift", "feat_extractor")
        if missing := [key for key in parts if not isinstance(top, dict) or key not in top]:
            raise ValueError(f"it has no {missing[0]}")
        return msgspec.convert({"qwen": qwen} | {key: _resolved(top[key], top) for key in parts}, Config)
    except (ValueError, RecursionError, yaml.YAMLError, msgspec.ValidationError) as error:
        raise InputError(f"{path} does not describe CosyVoice 3: {' '.join(str(error).split())}") from error
