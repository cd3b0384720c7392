"""Time one batch of requests by the clock, from their text to their samples."""

import itertools
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from rocready.speech.model import seeded
from rocready.speech.model.engine import SpeechEngine
from rocready.speech.model.interface import Audio, Failed, Request

LENGTHS = {"full": range(75, 251), "small": range(25, 101), "tiny": range(5, 21)}  # Speech tokens.
PROMPTS = {"full": 87, "small": 25, "tiny": 5}
_TOKENS_A_WORD = 8


class Timing(NamedTuple):
    waits: list[float]
    """The seconds until each request's first audio."""
    audio_seconds: float


def sentences(size: str) -> Iterator[Request]:
    """The same in every run. No length comes again until all have come."""
    lengths, voice = list(LENGTHS[size]), seeded.reference(PROMPTS[size])
    random.Random(0).shuffle(lengths)

    def words(tokens: int) -> str:
        return " ".join(["word"] * (1 + tokens // _TOKENS_A_WORD))

    for seed, tokens in enumerate(itertools.cycle(lengths)):
        yield Request(words(tokens), voice, words(len(voice.tokens)), seed=seed, tokens=tokens)


def timed(engine: SpeechEngine, requests: Sequence[Request], *, stream: bool = False) -> Timing:
    """It ends when every request has had audio. Without `stream` that is all of its audio."""
    waits: dict[int, float] = {}
    samples, began = 0, time.perf_counter()
    with closing(engine.run(replace(each, stream=stream) for each in requests)) as events:
        for event in events:
            if isinstance(event, Failed):
                raise event.error
            if isinstance(event, Audio):
                samples += len(event.samples)
                waits.setdefault(event.ticket, time.perf_counter() - began)
                if len(waits) == len(requests):
                    break
    return Timing(list(waits.values()), samples / engine.sample_rate)
