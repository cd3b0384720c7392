"""Where a voice comes from: a recording, a saved name, or the sample that rocready carries."""

import dataclasses
import os
from pathlib import Path

from rocready.errors import InputError
from rocready.home import expanded
from rocready.speech import voices
from rocready.speech.model.interface import MOST_PROMPT_TOKENS
from rocready.speech.recordings import read_recording
from rocready.speech.text import normalise, plain, speakable
from rocready.speech.voices import Recording, Voice

SAMPLE = Path(__file__).with_name("sample.opus")
"""A synthetic voice, made with Piper's en_US-ljspeech-medium. LJ Speech is in the public domain."""
SAMPLE_SAYS = (
    "The harbor was quiet that morning, and the little boats were waiting for the wind to come back."
)


@dataclasses.dataclass(frozen=True, eq=False)
class Unheard:
    """A recording that no model has analysed yet."""

    path: Path
    recording: Recording
    transcript: str | None


def find_voice(given: str | os.PathLike[str] | None, transcript: str | None = None) -> Voice | Unheard:
    """A file if there is one, or else a saved voice. It needs no model."""
    if transcript is not None:
        check_prompt("transcript", transcript)
        transcript = normalise(transcript)
    if given is None:
        if transcript is not None:
            raise InputError("--transcript says what is spoken in a recording: give that with --voice")
        given, transcript = SAMPLE, SAMPLE_SAYS
    path = expanded(given)
    if isinstance(given, str) and voices.is_name(given) and not os.path.isfile(path):
        saved = voices.load_voice(given)
        return dataclasses.replace(saved, transcript=transcript or saved.transcript)
    return Unheard(path, Recording(*read_recording(path)), transcript)


def check_prompt(kind: str, text: str) -> None:
    """What can be told of a transcript or an instruction without the model's tokenizer."""
    words = plain(text)
    if not speakable(words):
        raise InputError(f"the {kind} is empty, or only punctuation: leave the option out")
    if len(words.split()) > MOST_PROMPT_TOKENS or len(words) > 10 * MOST_PROMPT_TOKENS:
        raise InputError(f"the {kind} is longer than the limit of {MOST_PROMPT_TOKENS} tokens")
