"""Turn a text into the engine's requests, in the same way for `speak` and `serve`."""

import hashlib
from collections.abc import Callable

from rocready.speech.languages import check_language
from rocready.speech.model.interface import Request, check_seed, check_speed
from rocready.speech.sources import SAMPLE_SAYS
from rocready.speech.text import plain, segments
from rocready.speech.voices import Voice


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
            transcript=transcript_for(segment, voice),
            instruction=plain(instruction or "") or None,
            seed=segment_seed(seed, index),
            speed=speed,
            stream=stream,
        )
        for index, segment in enumerate(segments(text, count_tokens, language))
    ]


def too_short(segment: str, transcript: str | None) -> bool:
    """Upstream warns that the model may speak badly after a transcript that is more than twice as long."""
    return 2 * len(segment) < len(transcript or "")


def transcript_for(segment: str, voice: Voice) -> str | None:
    """Nobody chose the sample's transcript, so it is left out where it would do harm."""
    return None if voice.transcript == SAMPLE_SAYS and too_short(segment, SAMPLE_SAYS) else voice.transcript


def segment_seed(seed: int, index: int) -> int:
    """The first segment has the seed itself. A hash keeps the others apart from neighbouring seeds'."""
    if index == 0:
        return seed
    return int.from_bytes(hashlib.sha256(f"{seed} {index}".encode()).digest()[:8], "little")


def check_style(*, seed: int, speed: float, language: str | None = None) -> None:
    check_seed(seed)
    check_speed(speed)
    check_language(language)
