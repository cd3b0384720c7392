"""One request on its way: the tokens that it has so far, and how much of them is audio already."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rocready.report import Finding
from rocready.speech.model.config import Language
from rocready.speech.model.flow import Flow
from rocready.speech.model.interface import Request
from rocready.speech.model.prompts import Prompt
from rocready.speech.model.sampling import next_token
from rocready.speech.model.vocoder import Vocoder
from rocready.speech.model.weights import Tensor
from rocready.tuning.models.pytorch import torch

FEWEST_FOR_EACH, MOST_FOR_EACH = 2, 20  # Speech tokens for a token of text.
_MOST_FOR_SHORT_TEXT = 50
_PAUSES = frozenset((1, 2, 28, 29, 55, 248, 494, 2241, 2242, 2322, 2323))  # Silence and breath.
_LONGEST_PAUSE = 5
_SILENCE = 1e-4  # -80 dB.


class BadSound(RuntimeError):
    """The model gave numbers that are not finite, or nothing but silence."""


class Utterance:
    def __init__(
        self, ticket: int, request: Request, prompt: Prompt, config: Language, warn: Callable[[Finding], None]
    ) -> None:
        self.ticket, self.request, self.prompt = ticket, request, prompt
        self._config, self._warn, self._random = config, warn, np.random.default_rng(request.seed)
        self._fewest = request.tokens or FEWEST_FOR_EACH * prompt.to_speak
        self._most = request.tokens or max(MOST_FOR_EACH * prompt.to_speak, _MOST_FOR_SHORT_TEXT)
        self.drawn: list[int] = []
        self.spoken: list[int] = []
        """Those that were drawn, with long pauses cut short."""
        self.complete = False
        self._pause = self._chunks = self._frames_heard = 0
        self._mel: Tensor | None = None
        self._loudest = 0.0

    @property
    def position(self) -> int:
        """Of the last token drawn, after the prompt and its two marks."""
        return len(self.prompt.text) + len(self.prompt.speech) + 1 + len(self.drawn)

    def draw(self, scores: NDArray[np.float32]) -> None:
        if not np.isfinite(scores).all():
            raise BadSound("the language model gave numbers that are not finite")
        codes = self._config.speech_token_size
        if len(self.drawn) < self._fewest:
            scores[codes:] = -np.inf
        token = next_token(scores, self.drawn, self._config.sampling, self._random)
        if token >= codes:
            self.complete = True
            return
        self.drawn.append(token)
        self._pause = self._pause + 1 if token in _PAUSES else 0
        if self._pause <= _LONGEST_PAUSE:
            self.spoken.append(token)
        self.complete = len(self.drawn) == self._most
        if self.complete and not self.request.tokens:
            message = f"The model did not come to an end with {self.request.text[:40]!r}, and was stopped."
            self._warn(
                Finding("speech-cut", "warning", message, fix="Try another seed, or check the transcript.")
            )

    def due(self, flow: Flow) -> bool:
        """Whether `sound` must be called before another token is drawn.

        Chunks double twice, and the first makes the recording's tokens up to a whole number of chunks.
        """
        start = -len(self.request.reference.tokens) % flow.chunk if self._mel is None else len(self._mel) // 2
        end = start + (flow.chunk << min(self._chunks, 2))
        return self.complete or (self.request.stream and len(self.spoken) >= end + flow.lookahead)

    def sound(self, flow: Flow, vocoder: Vocoder) -> NDArray[np.float32]:
        """The audio that is due. Nothing changes if it raises, so it can be tried again."""
        mel = self._flowed(flow, self.spoken)
        mel = mel if self._mel is None else torch.cat([self._mel, mel[len(self._mel) :]])
        paced = self._paced(mel)
        stop = len(paced) if self.complete else max(self._frames_heard, len(paced) - vocoder.held_back)
        samples: NDArray[np.float32] = vocoder.samples(paced, self._frames_heard, stop).numpy()
        if not np.isfinite(samples).all():
            raise BadSound("the vocoder gave numbers that are not finite")
        loudest = float(np.abs(samples).max(initial=self._loudest))
        if self.complete and loudest < _SILENCE:
            raise BadSound("the model gave only silence")
        self._mel, self._frames_heard, self._loudest, self._chunks = mel, stop, loudest, self._chunks + 1
        return samples

    def _flowed(self, flow: Flow, tokens: list[int]) -> Tensor:
        for dtype in dict.fromkeys((flow.dtype, torch.float32)):
            mel = flow.mel(self.request.reference, tokens, final=self.complete, dtype=dtype)
            if mel.isfinite().all():
                if dtype != flow.dtype:
                    message = "The flow overflowed in half precision, and was run again with FP32 arithmetic."
                    self._warn(
                        Finding("overflow", "warning", message, fix="--precision bf16 or fp32 avoids that.")
                    )
                return mel
        raise BadSound("the flow gave numbers that are not finite")

    def _paced(self, mel: Tensor) -> Tensor:
        """In a stream, a frame's place must not depend on the length that the mel has so far."""
        speed = self.request.speed
        if speed == 1:
            return mel
        count = max(1, int(len(mel) / speed))
        steady = self.request.stream and len(mel) >= speed
        size = {"scale_factor": 1 / speed} if steady else {"size": count}
        paced = torch.nn.functional.interpolate(mel.T[None], **size, mode="linear")[0].T
        return paced if self.complete else paced[: -math.ceil(1 / speed)]
