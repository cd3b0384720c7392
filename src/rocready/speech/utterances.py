"""Turn a text into the engine's requests, in the same way for `speak` and `serve`."""

import hashlib
from collections.abc import Callable

from rocready.errors import InputError
from rocready.speech.languages import check_language
from rocready.speech.model.interface import FASTEST, SLOWEST, Request
from rocready.speech.text import plain, segments
from rocready.speech.voices import Voice

SEEDS = range(2**64)


def requests_for(
    text: str,
    voice: Voice,
    count_tokens: Callable[[str], int],
    *,
    instruction: str | None = None,
    seed: int = 0,
    speed: float = 1.0,
    stream: bool = False,
    language: str | None = None,
) -> list[Request]:
    """One for each segment, in the order in which they are heard."""
    check_style(seed=seed, speed=speed, language=language)
    return [
        Request(
            segment,
            voice.reference,
            transcript=voice.transcript,
            instruction=plain(instruction or "") or None,
            seed=segment_seed(seed, index),
            speed=speed,
            stream=stream,
        )
        for index, segment in enumerate(segments(text, count_tokens, language))
    ]


def segment_seed(seed: int, index: int) -> int:
    """The first segment has the seed itself. A hash keeps the others apart from neighbouring seeds'."""
    if index == 0:
        return seed
    return int.from_bytes(hashlib.sha256(f"{seed} {index}".encode()).digest()[:8], "little")


def check_style(*, seed: int, speed: float, language: str | None = None) -> None:
    if seed not in SEEDS:
        raise InputError(f"the seed is from 0 to {SEEDS[-1]}, not {seed}")
    if not SLOWEST <= speed <= FASTEST:
        raise InputError(f"the speed is from {SLOWEST:g} to {FASTEST:g}, not {speed:g}")
    check_language(language)
