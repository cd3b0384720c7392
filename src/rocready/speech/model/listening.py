"""Turn a recording into a `Reference`, with the model's two ONNX networks on the CPU."""

from pathlib import Path
from typing import Any

import numpy as np

from rocready.errors import InputError
from rocready.speech.model import features
from rocready.speech.model.config import Config
from rocready.speech.model.interface import LONGEST_RECORDING, SHORTEST_RECORDING, Reference
from rocready.tuning.models.timing import first_line


def analyse(folder: Path, config: Config, samples: features.Samples, rate: int) -> Reference:
    if samples.ndim != 1 or not 1000 <= rate <= 768_000 or not np.isfinite(samples).all():
        raise InputError("a recording must be one channel of finite samples, at 1 to 768 kHz")
    if not SHORTEST_RECORDING <= len(samples) / rate <= LONGEST_RECORDING:
        limits = f"{SHORTEST_RECORDING:g} to {LONGEST_RECORDING:g}"
        raise InputError(f"the recording lasts {len(samples) / rate:.1f} s, and must last from {limits} s")
    narrow = features.resampled(samples, rate, features.ANALYSIS_RATE)
    heard = features.for_tokens(narrow)
    tokens = _run(folder / "speech_tokenizer_v3.onnx", heard[None], np.array([heard.shape[1]], np.int32))
    speaker = _run(folder / "campplus.onnx", features.for_speaker(narrow)[None])
    wide = features.resampled(samples, rate, config.sample_rate)
    mel = features.for_flow(wide, config.sample_rate, config.feat_extractor)
    count = min(len(tokens), len(mel) // 2)
    return Reference(tokens[:count].astype(np.int32), mel[: 2 * count], speaker.astype(np.float32))


def _run(path: Path, *inputs: Any) -> Any:
    """The network is not kept: it takes a gigabyte, and runs once for a voice."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        names = [each.name for each in session.get_inputs()]
        return session.run(None, dict(zip(names, map(np.ascontiguousarray, inputs), strict=True)))[0].ravel()
    except Exception as error:  # ONNX Runtime's errors share no other base.
        raise InputError(f"cannot run {path}: {first_line(error)}") from error
