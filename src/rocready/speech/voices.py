"""Voices, and those that are saved under a name."""

import dataclasses
import re
import unicodedata
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from rocready.errors import InputError
from rocready.home import state_dir
from rocready.journal.files import write_atomically
from rocready.report import Finding, Result
from rocready.speech.model.interface import TOKENS_A_SECOND, Engine, Reference

FORMAT = 1
_SUFFIX = ".voice"
_NAME = re.compile(r"\w[\w-]{0,47}")
_BINS = 80


@dataclasses.dataclass(frozen=True, eq=False)
class Recording:
    samples: NDArray[np.float32]
    rate: int


@dataclasses.dataclass(frozen=True, eq=False)
class Voice:
    name: str
    reference: Reference
    transcript: str | None = None  # Normalised.
    recording: Recording | None = None
    analyser: str = ""  # `folders.analyser_of` the model that made `reference`.


class Saved(msgspec.Struct):
    name: str
    seconds: float
    transcript: str | None


class Voices(Result, kw_only=True):
    voices: list[Saved] = msgspec.field(default_factory=list)


class _Version(msgspec.Struct):
    format: int


class _File(_Version):
    """In MessagePack. Arrays are little-endian: the tokens 32-bit integers, and the others 32-bit floats."""

    transcript: str | None
    rate: Annotated[int, msgspec.Meta(gt=0)]
    samples: bytes
    analyser: str
    tokens: bytes
    mel: bytes
    speaker: bytes


def list_voices() -> list[str]:
    """The names, sorted."""
    return sorted(path.stem for path in _folder().glob(f"*{_SUFFIX}") if _NAME.fullmatch(path.stem))


def describe_voices() -> Voices:
    """A voice that cannot be read is a warning, so that it hides no other."""
    result = Voices()
    for name in list_voices():
        try:
            voice = load_voice(name)
        except InputError as error:
            result.findings.append(Finding("unreadable-voice", "warning", str(error)))
        else:
            result.voices.append(Saved(name, len(voice.reference.tokens) / TOKENS_A_SECOND, voice.transcript))
    return result


def load_voice(name: str) -> Voice:
    path = _existing(name)
    try:
        data = path.read_bytes()
        if msgspec.msgpack.decode(data, type=_Version).format > FORMAT:
            raise InputError(f"the voice {name!r} was saved by a newer rocready: upgrade to use it")
        return _voice(path.stem, msgspec.msgpack.decode(data, type=_File))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise InputError(f"the voice {name!r} is damaged: forget it and save it again ({path})") from None


def suited(voice: Voice, engine: Engine, analyser: str) -> Voice:
    """The voice as this model hears it: analysed again if it was saved with another."""
    if voice.analyser == analyser or voice.recording is None:
        return voice
    reference = engine.analyse(voice.recording.samples, voice.recording.rate)
    return dataclasses.replace(voice, reference=reference, analyser=analyser)


def save_voice(voice: Voice, *, replace: bool = False) -> Path:
    """Only its owner can read the file, which is enough to imitate the speaker."""
    check_name(voice.name, replace=replace)
    if voice.recording is None:
        raise InputError("a voice is saved with its recording, and this one has none")
    content = _File(
        format=FORMAT,
        transcript=voice.transcript,
        rate=voice.recording.rate,
        samples=voice.recording.samples.astype("<f4").tobytes(),
        analyser=voice.analyser,
        tokens=voice.reference.tokens.astype("<i4").tobytes(),
        mel=voice.reference.mel.astype("<f4").tobytes(),
        speaker=voice.reference.speaker.astype("<f4").tobytes(),
    )
    _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(_path(voice.name), msgspec.msgpack.encode(content), mode=0o600)
    return _path(voice.name)


def forget_voice(name: str) -> None:
    _existing(name).unlink()


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(unicodedata.normalize("NFC", name)))


def check_name(name: str, *, replace: bool = False) -> None:
    """Raises InputError unless a voice can be saved under this name."""
    if not is_name(name):
        raise InputError(f"{name[:60]!r} cannot name a voice: use up to 48 letters, digits, - and _")
    if not replace and _path(name).exists():
        raise InputError(f"there is a voice named {name!r} already: --replace saves over it")


def _voice(name: str, file: _File) -> Voice:
    tokens = np.frombuffer(file.tokens, "<i4").astype(np.int32)
    samples, mel, speaker = (
        np.frombuffer(data, "<f4").astype(np.float32) for data in (file.samples, file.mel, file.speaker)
    )
    if not all(each.size and np.isfinite(each).all() for each in (tokens, samples, mel, speaker)):
        raise ValueError("an array is empty or not finite")
    reference = Reference(tokens, mel.reshape(2 * len(tokens), _BINS), speaker)
    return Voice(name, reference, file.transcript, Recording(samples, file.rate), file.analyser)


def _existing(name: str) -> Path:
    if is_name(name) and _path(name).exists():
        return _path(name)
    names = list_voices()
    known = f"the saved voices are {', '.join(names)}" if names else "none is saved yet"
    raise InputError(f"there is no voice named {name[:60]!r}: {known}")


def _path(name: str) -> Path:
    return _folder() / (unicodedata.normalize("NFC", name) + _SUFFIX)


def _folder() -> Path:
    return state_dir() / "voices"
