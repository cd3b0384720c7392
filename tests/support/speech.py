"""A model folder in the official layout with seeded weights, and a recording to go with it."""

import contextlib
import hashlib
import json
from pathlib import Path

import numpy as np

YAML = """\
__seed: !apply:torch.manual_seed [1986]
sample_rate: 24000
llm_input_size: {qwen[hidden_size]}
qwen_pretrain_path: ''
token_mel_ratio: 2
chunk_size: 25
llm: !new:cosyvoice.llm.llm.CosyVoice3LM
  llm_input_size: !ref <llm_input_size>
  speech_token_size: 6561
  llm: !new:cosyvoice.llm.llm.Qwen2Encoder {{pretrain_path: !ref <qwen_pretrain_path>}}
  sampling: !name:cosyvoice.utils.common.ras_sampling {{top_p: 0.8, top_k: 25, win_size: 10, tau_r: 0.1}}
flow: !new:cosyvoice.flow.flow.CausalMaskedDiffWithDiT
  token_mel_ratio: !ref <token_mel_ratio>
  pre_lookahead_layer: !new:cosyvoice.transformer.upsample_encoder.PreLookaheadLayer
    channels: {flow.pre_lookahead_layer.channels}
  decoder: !new:cosyvoice.flow.flow_matching.CausalConditionalCFM
    estimator: !new:cosyvoice.flow.DiT.dit.DiT
      dim: {dit.dim}
      depth: {dit.depth}
      heads: {dit.heads}
      dim_head: {dit.dim_head}
      static_chunk_size: !ref <chunk_size> * <token_mel_ratio>
hift: !new:cosyvoice.hifigan.generator.CausalHiFTGenerator
  base_channels: {hift.base_channels}
  f0_predictor: !new:cosyvoice.hifigan.f0_predictor.CausalConvRNNF0Predictor
    cond_channels: {hift.f0_predictor.cond_channels}
feat_extractor: !name:matcha.utils.audio.mel_spectrogram {{n_fft: 1920, fmax: null, center: False}}
"""


def voice_like(seconds=1.0, rate=16000, seed=0):
    """A gliding tone with harmonics, which swells and fades over a floor of noise."""
    time = np.arange(int(seconds * rate)) / rate
    phase = 2 * np.pi * (140 * time + 8 * np.sin(3 * time))
    tone = sum(np.sin(k * phase) / k for k in range(1, 20)) * (0.55 + 0.45 * np.sin(9 * time))
    return (0.15 * tone + 0.02 * (np.random.default_rng(seed).random(len(time)) - 0.5)).astype(np.float32)


def checkpoints(size):
    """Every tensor that the engine asks for, by file."""
    from rocready.speech.model import seeded
    from rocready.speech.model.interface import Settings
    from rocready.speech.model.network import Networks

    files = {}

    def opened(file):
        def take(name, *shape):
            return files.setdefault(file, {}).setdefault(name, seeded.take(name, *shape))

        return contextlib.nullcontext(take)

    Networks(seeded.config(size), opened, Settings(device="cpu"), print)
    language = files["llm.pt"]
    language["llm.model.lm_head.weight"] = language["llm.model.model.embed_tokens.weight"]
    language["llm_decoder.weight"] = language["llm_decoder.weight"].clone()
    language["llm_decoder.weight"][6561:] *= 1.5  # So that speech ends soon after it may.
    return files


def write_tokenizer(folder):
    """A token for each byte, and fillers that give the marks their real ids."""
    shown = [*range(33, 127), *range(161, 173), *range(174, 256)]
    symbols = [*map(chr, shown), *(chr(256 + each) for each in range(256 - len(shown)))]
    symbols += [f"f{each}" for each in range(256, 151643)]
    (folder / "vocab.json").write_text(json.dumps({symbol: at for at, symbol in enumerate(symbols)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    marks = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")
    added = {str(151643 + at): {"content": each, "special": True} for at, each in enumerate(marks)}
    settings = {"tokenizer_class": "Qwen2Tokenizer", "added_tokens_decoder": added, "eos_token": marks[2]}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


def write_onnx(folder):
    """Small networks with the inputs and outputs of the real two."""
    import onnx

    random = np.random.default_rng(0)

    def save(name, text, weights):
        model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {text}')
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights - np.float32(0.5), "w"))
        onnx.save(model, folder / name)

    speaker = """speaker (float[1, t, 80] x) => (float[1, 192] y) {
        size = Abs(x)
        mean = ReduceMean<axes = [1], keepdims = 0>(size)
        y = MatMul(mean, w)
    }"""
    tokens = """tokens (float[1, 128, t] x, int32[1] length) => (int64[1, n] y) {
        scores = Conv<strides = [4], pads = [0, 3]>(x, w)
        y = ArgMax<axis = 1, keepdims = 0>(scores)
    }"""
    save("campplus.onnx", speaker, random.random((80, 192), dtype=np.float32))
    save("speech_tokenizer_v3.onnx", tokens, random.random((512, 128, 4), dtype=np.float32))


def write_sums(folder):
    files = sorted(each for each in folder.rglob("*") if each.is_file() and each.name != "SHA256SUMS")
    sums = (
        f"{hashlib.sha256(each.read_bytes()).hexdigest()}  {each.relative_to(folder)}\n" for each in files
    )
    (folder / "SHA256SUMS").write_text("".join(sums))


def tiny_folder(path, size="tiny"):
    import torch

    from rocready.speech.model import seeded

    folder, config = Path(path), seeded.config(size)
    (qwen := folder / "CosyVoice-BlankEN").mkdir(parents=True, exist_ok=True)
    (qwen / "config.json").write_text(json.dumps(config.qwen))
    text = YAML.format(
        qwen=config.qwen, flow=config.flow, dit=config.flow.decoder.estimator, hift=config.hift
    )
    (folder / "cosyvoice3.yaml").write_text(text)
    for name, tensors in checkpoints(size).items():
        torch.save(tensors, folder / name)
    write_tokenizer(qwen)
    write_onnx(folder)
    write_sums(folder)
    return folder
