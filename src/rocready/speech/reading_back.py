"""Have Whisper write down what a recording says, and compare that loosely with what it should say."""

import contextlib
import difflib
import os
import re
import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rocready.errors import InputError
from rocready.speech.hubs import forbidden

WHISPER = "openai/whisper-tiny"
ENOUGH = 0.7
"""Of `likeness`. A small Whisper gets a word in ten wrong even from clear speech."""
_RATE = 16_000
_MOST_TOKENS = 64


class Whisper:
    """It runs on the CPU, so that a faulty GPU cannot spoil the check itself."""

    def __init__(self, name: str = WHISPER, *, offline: bool = False) -> None:
        from transformers import WhisperForConditionalGeneration, WhisperProcessor

        from rocready.tuning.models.timing import first_line  # It imports PyTorch.

        reason, name = forbidden(offline), os.path.expanduser(name)
        try:
            with _quiet():
                self._processor = WhisperProcessor.from_pretrained(name, local_files_only=bool(reason))
                self._model = WhisperForConditionalGeneration.from_pretrained(
                    name, local_files_only=bool(reason), use_safetensors=True
                ).float()
        except Exception as error:  # The library raises many kinds for a download or a damaged folder.
            cause = (
                f"{reason} forbids a download" if reason and not os.path.isdir(name) else first_line(error)
            )
            raise InputError(
                f"cannot load {name} ({cause}): HF_ENDPOINT names a mirror, and --whisper takes a folder"
            ) from error

    def hears(self, samples: NDArray[np.float32], rate: int) -> str:
        """The English words of the first 30 seconds."""
        from rocready.speech.model.features import resampled

        features = self._processor(resampled(samples, rate, _RATE), sampling_rate=_RATE, return_tensors="pt")
        multilingual = getattr(self._model.generation_config, "is_multilingual", False)
        options = {"language": "en", "task": "transcribe"} if multilingual else {}
        with _quiet():
            tokens = self._model.generate(features.input_features, max_new_tokens=_MOST_TOKENS, **options)
            return str(self._processor.batch_decode(tokens, skip_special_tokens=True)[0]).strip()


def likeness(said: str, heard: str) -> float:
    """From 0 to 1: the share of both texts' words that agree, in order. Case and punctuation do not count."""
    first, second = (re.findall(r"[^\W_]+", text.casefold()) for text in (said, heard))
    return difflib.SequenceMatcher(None, first, second, autojunk=False).ratio()


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
