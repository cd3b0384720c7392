"""A loaded model that speaks whole texts, for a program that keeps it between them."""

import contextlib
import dataclasses
import os
import secrets
from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rocready.errors import InputError
from rocready.report import SILENT, Finding, Progress
from rocready.speech import folders, model, starting, voices
from rocready.speech.model.interface import (
    MOST_PROMPT_TOKENS,
    Audio,
    Engine,
    Event,
    Failed,
    Request,
    Settings,
)
from rocready.speech.sources import Unheard, check_prompt, find_voice
from rocready.speech.utterances import check_style, requests_for
from rocready.speech.voices import Voice


class SpeechError(Exception):
    """The model failed on input that was in order: memory ran out, say, or the sound was not finite."""


@dataclasses.dataclass(frozen=True)
class Model:
    """Which model, and how it runs."""

    folder: Path | None = None  # None is the official one, which is downloaded.
    settings: Settings = dataclasses.field(default_factory=Settings)
    hub: str = "huggingface"
    offline: bool = False
    verify: bool = True


@dataclasses.dataclass(frozen=True)
class Style:
    """How a text is spoken. Raises InputError for a value that is out of range."""

    instruction: str | None = None
    speed: float = 1.0
    seed: int = dataclasses.field(default_factory=lambda: secrets.randbits(32))
    language: str | None = None  # None detects it. It decides only how numbers are read.
    stream: bool = False

    def __post_init__(self) -> None:
        check_style(seed=self.seed, speed=self.speed, language=self.language)
        if self.instruction is not None:
            check_prompt("instruction", self.instruction)


class Speaker:
    """It speaks one thing at a time."""

    def __init__(self, engine: Engine, folder: Path, findings: Iterable[Finding] = ()) -> None:
        self.engine, self.folder, self._findings = engine, folder, list(findings)

    @classmethod
    def load(cls, which: Model | None = None, progress: Progress = SILENT) -> "Speaker":
        """Sets the ROCm variables, so call it before anything else imports PyTorch."""
        which = which or Model()
        findings = starting.prepare()
        if which.folder is None:  # Before a download. A given folder is refused sooner than PyTorch imports.
            starting.check_settings(which.settings)
        folder = folders.model_folder(
            which.folder, hub=which.hub, offline=which.offline, verify=which.verify, progress=progress
        )
        engine = model.load(folder, which.settings)
        if which.settings.device is None and engine.device == "cpu":
            progress.notice(
                "PyTorch sees no GPU, so this runs slowly on the CPU. `rocready doctor` says why."
            )
        return cls(engine, folder, findings)

    def voice(self, given: str | os.PathLike[str] | None = None, transcript: str | None = None) -> Voice:
        """From a recording or a saved name. With neither, the sample voice."""
        return self.heard(find_voice(given, transcript))

    def heard(self, found: Voice | Unheard) -> Voice:
        analyser = folders.analyser_of(self.folder)
        if isinstance(found, Voice):
            return voices.suited(found, self.engine, analyser)
        reference = self.engine.analyse(found.recording.samples, found.recording.rate)
        return Voice(found.path.stem, reference, found.transcript, found.recording, analyser)

    def check(self, voice: Voice) -> None:
        """Raises InputError if the engine would refuse every request in this voice."""
        if self.engine.count_tokens(voice.transcript or "") > MOST_PROMPT_TOKENS:
            raise InputError(f"the transcript is longer than the limit of {MOST_PROMPT_TOKENS} tokens")

    def requests(self, text: str, voice: Voice, style: Style) -> list[Request]:
        return requests_for(text, voice, self.engine.count_tokens, **dataclasses.asdict(style))

    def chunks(
        self, text: str, voice: Voice, style: Style | None = None
    ) -> Generator[NDArray[np.float32], None, None]:
        """Mono samples at `engine.sample_rate`, as they are made. Closing it cancels the rest."""
        requests = self.requests(text, voice, style or Style())
        with contextlib.closing(self.events(requests)) as events:
            yield from audio_of(events, range(len(requests)))

    def samples(self, text: str, voice: Voice, style: Style | None = None) -> NDArray[np.float32]:
        return np.concatenate(list(self.chunks(text, voice, style)))

    def events(self, requests: Iterable[Request]) -> Generator[Event, None, None]:
        """The engine's events, one request after another although they run together."""
        held: defaultdict[int, deque[Event]] = defaultdict(deque)
        current, running = 0, self.engine.run(requests)
        try:
            for event in running:
                held[event.ticket].append(event)
                while held[current]:
                    yield (due := held[current].popleft())
                    if not isinstance(due, Audio):
                        del held[current]
                        current += 1
        finally:
            running.close()

    def take_findings(self) -> list[Finding]:
        findings, self._findings = self._findings, []
        return findings + self.engine.take_findings()


def audio_of(events: Iterator[Event], tickets: range) -> Iterator[NDArray[np.float32]]:
    """Reads `Speaker.events` to the end of these requests, passing over what is left of earlier ones."""
    for event in events:
        if event.ticket not in tickets:
            continue
        if isinstance(event, Audio):
            yield event.samples
        elif isinstance(event, Failed):
            if isinstance(event.error, InputError):
                raise event.error
            where = f" (segment {tickets.index(event.ticket) + 1} of {len(tickets)})" * (len(tickets) > 1)
            raise SpeechError(f"{str(event.error) or type(event.error).__name__}{where}") from event.error
        elif event.ticket == tickets[-1]:
            return
