"""The voices that a server offers: those given at its start, and the saved ones."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rocready.errors import InputError
from rocready.report import Progress
from rocready.speech.recordings import read_recording
from rocready.speech.text import normalise
from rocready.speech.voices import Recording, Voice, check_name, is_name, list_voices, load_voice


@dataclass(frozen=True, eq=False)
class Sample:
    """A voice that a worker has yet to analyse."""

    name: str
    recording: Recording
    transcript: str | None


def cast(given: Sequence[str], transcripts: Sequence[str], progress: Progress) -> list[Voice | Sample]:
    """The default comes first. A given recording hides a saved voice of its name."""
    saved = list_voices()
    sources = [_source(unicodedata.normalize("NFC", each), each, saved) for each in given]
    files = sum(path is not None for _, path in sources)
    if transcripts and len(transcripts) != files:
        raise InputError(f"give one --transcript for each recording ({files}), in the same order, or none")
    texts = iter(transcripts)
    voices: dict[str, Voice | Sample] = {}
    for name, path in sources:
        if name in voices:
            raise InputError(f"two voices are named {name!r}: tell them apart with --voice NAME=FILE")
        if path is None:
            voices[name] = load_voice(name)
        else:
            voices[name] = Sample(name, Recording(*read_recording(path)), normalise(next(texts, "")) or None)
    for name in sorted(set(saved) - set(voices), key=lambda name: (name != "default", name)):
        try:
            voices[name] = load_voice(name)
        except InputError as error:
            progress.notice(f"warning: a voice is left out: {error}")
    if not voices:
        raise InputError(
            "there is no voice to speak with: give a recording with --voice FILE, "
            "or save one with `rocready speak`"
        )
    return list(voices.values())


def _source(composed: str, text: str, saved: Sequence[str]) -> tuple[str, Path | None]:
    """The voice's name, and its recording unless it is a saved one."""
    path = Path(text).expanduser()
    if composed in saved or (is_name(text) and not path.is_file()):
        return composed, None
    if "=" in text and not path.is_file():
        name = composed.partition("=")[0]
        check_name(name, replace=True)
        return name, Path(text.partition("=")[2])
    return re.sub(r"[^\w-]+", "-", Path(composed).stem).strip("-")[:48] or "voice", path
