"""The voices that a server offers: those given at its start, and the saved ones."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from rocready.errors import InputError
from rocready.report import Progress
from rocready.speech.sources import Unheard, find_voice
from rocready.speech.voices import Voice, check_name, is_name, list_voices, load_voice

Cast = dict[str, Voice | Unheard]
"""By name. The first is the default."""


def cast(given: Sequence[str], transcripts: Sequence[str], progress: Progress) -> Cast:
    """With none given, the default is the voice saved as `default`, or else the sample voice.

    A given recording hides a saved voice of its name.
    """
    saved = list_voices()
    sources = [_source(each) for each in given or (["default"] if "default" in saved else [])]
    files = sum(isinstance(source, Path) for _, source in sources)
    if transcripts and len(transcripts) != files:
        raise InputError(f"give one --transcript for each recording ({files}), in the same order, or none")
    texts = iter(transcripts)
    voices: Cast = {} if sources else {"default": find_voice(None)}
    for name, source in sources:
        if name in voices:
            raise InputError(f"two voices are named {name!r}: tell them apart with --voice NAME=FILE")
        if isinstance(source, Path):
            voices[name] = find_voice(source, next(texts, "") or None)
        else:
            voices[name] = load_voice(source)
    for name in sorted(set(saved) - set(voices)):
        try:
            voices[name] = load_voice(name)
        except InputError as error:
            progress.notice(f"warning: a voice is left out: {error}")
    return voices


def _source(text: str) -> tuple[str, Path | str]:
    """The voice's name, and its recording or the name that it was saved under."""
    composed = unicodedata.normalize("NFC", text)
    if not os.path.isfile(os.path.expanduser(text)):
        if is_name(text):
            return composed, text
        if "=" in text:
            name = composed.partition("=")[0]
            check_name(name, replace=True)
            return name, Path(text.partition("=")[2])
    return re.sub(r"[^\w-]+", "-", Path(composed).stem).strip("-")[:48] or "voice", Path(text)
