"""The three spectrograms that the model takes of a recording."""

import math
import warnings

import numpy as np
from numpy.typing import NDArray
from transformers import audio_utils

from rocready.speech.model.config import Spectrogram

Samples = NDArray[np.float32]
ANALYSIS_RATE = 16_000
_CROSSINGS, _ROLL_OFF = 6, 0.99


def resampled(samples: Samples, rate: int, wanted: int) -> Samples:
    """With the short Hann-windowed sinc that the model's training data went through."""
    if rate == wanted:
        return samples
    from scipy import signal

    up, down = (each // math.gcd(rate, wanted) for each in (wanted, rate))
    cutoff = _ROLL_OFF / max(up, down)
    half = int(_CROSSINGS / cutoff)
    at = np.arange(-half, half + 1) * cutoff
    taps = cutoff * np.sinc(at) * np.cos(at * np.pi / (2 * _CROSSINGS)) ** 2
    return np.asarray(signal.resample_poly(samples.astype(np.float64), up, down, window=taps), np.float32)


def for_tokens(samples: Samples) -> Samples:
    """Whisper's log mel, at 16 kHz: (128, frames)."""
    bank = audio_utils.mel_filter_bank(201, 128, 0, 8000, ANALYSIS_RATE, norm="slaney", mel_scale="slaney")
    window = audio_utils.window_function(400, "hann")
    mel = audio_utils.spectrogram(samples, window, 400, 160, power=2, mel_filters=bank, log_mel="log10")[
        :, :-1
    ]
    return np.asarray((np.maximum(mel, mel.max() - 8) + 4) / 4, np.float32)


def for_speaker(samples: Samples) -> Samples:
    """Kaldi's filter bank less its mean, at 16 kHz: (frames, 80)."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About narrow filters, which Kaldi has too.
        bank = audio_utils.mel_filter_bank(
            257, 80, 20, 8000, ANALYSIS_RATE, mel_scale="kaldi", triangularize_in_mel_space=True
        )
    mel = audio_utils.spectrogram(
        samples,
        audio_utils.window_function(400, "povey", periodic=False),
        400,
        160,
        fft_length=512,
        power=2,
        center=False,
        preemphasis=0.97,
        remove_dc_offset=True,
        mel_filters=bank,
        mel_floor=float(np.finfo(np.float32).eps),
        log_mel="log",
    ).T
    return np.asarray(mel - mel.mean(axis=0), np.float32)


def for_flow(samples: Samples, rate: int, sizes: Spectrogram) -> Samples:
    """The mel that the flow continues: (frames, 80)."""
    bank = audio_utils.mel_filter_bank(
        sizes.n_fft // 2 + 1, sizes.num_mels, sizes.fmin, sizes.fmax or rate / 2, rate, "slaney", "slaney"
    )
    power = audio_utils.spectrogram(
        np.pad(samples, (sizes.n_fft - sizes.hop_size) // 2, mode="reflect"),
        audio_utils.window_function(sizes.win_size, "hann", frame_length=sizes.n_fft),
        sizes.n_fft,
        sizes.hop_size,
        power=2,
        center=sizes.center,
    )
    return np.asarray(np.log(np.maximum(np.sqrt(power.T + 1e-9) @ bank, 1e-5)), np.float32)
