"""Speak a text into a file, or each of many lines into its own. Input is checked before the model loads."""

import contextlib
import dataclasses
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO

import msgspec
import numpy as np
from numpy.typing import NDArray

from rocready.errors import InputError
from rocready.report import SILENT, Finding, Progress, Result
from rocready.speech import starting, voices
from rocready.speech.model.interface import Audio, Event
from rocready.speech.outputs import Output, output_at, outputs_in, spare
from rocready.speech.sources import Unheard, find_voice
from rocready.speech.speaker import Model, Speaker, SpeechError, Style, audio_of
from rocready.speech.text import check_text
from rocready.speech.utterances import too_short
from rocready.speech.voices import Voice


@dataclasses.dataclass(frozen=True)
class Who:
    """The voice to speak in."""

    voice: str | os.PathLike[str] | None = None  # A recording or a saved name. None is the sample voice.
    transcript: str | None = None
    save_as: str | None = None
    replace: bool = False  # A saved voice of that name.


class File(msgspec.Struct, omit_defaults=True):
    path: str
    """`-` for a pipe."""
    seconds: float
    segments: int
    line: int | None = None


class Spoken(Result, kw_only=True):
    files: list[File] = msgspec.field(default_factory=list)
    """Those that were written. Each other one has an error finding."""
    voice: str
    saved: str | None = None
    """The file that the voice was saved in."""
    seed: int
    device: str
    sample_rate: int
    elapsed_seconds: float = 0.0
    """Of speaking, without loading the model or analysing the voice."""
    first_audio_seconds: float | None = None


@dataclasses.dataclass(frozen=True)
class _Job:
    text: str
    output: Output
    line: int | None = None


def speak(
    text: str,
    output: str | os.PathLike[str] | IO[bytes],
    who: Who | None = None,
    style: Style | None = None,
    model: Model | Speaker | None = None,
    *,
    format: str | None = None,
    progress: Progress = SILENT,
) -> Spoken:
    check_text(text)
    jobs, who, style = [_Job(text, output_at(output, format))], who or Who(), style or Style()
    return _run(jobs, _found(who), who, style, model, progress)


def speak_lines(
    lines: Mapping[int, str],
    folder: str | os.PathLike[str],
    who: Who | None = None,
    style: Style | None = None,
    model: Model | Speaker | None = None,
    *,
    format: str | None = None,
    progress: Progress = SILENT,
) -> Spoken:
    """Line 7 becomes 0007.wav, as `speak` makes it with that seed. A line that fails stops no other."""
    if not lines:
        raise InputError("there are no lines to speak")
    for text in lines.values():
        check_text(text)
    who, style = who or Who(), style or Style()
    found, outputs = _found(who), outputs_in(folder, lines, format)
    jobs = [_Job(text, output, line) for (line, text), output in zip(lines.items(), outputs, strict=True)]
    return _run(jobs, found, who, style, model, progress)


def learn_voice(who: Who, model: Model | Speaker | None = None, *, progress: Progress = SILENT) -> Spoken:
    """Analyses a voice and saves it as `who.save_as`, and speaks nothing."""
    if who.save_as is None:
        raise InputError("give the name to save the voice as")
    return _run([], _found(who), who, Style(), model, progress)


def _found(who: Who) -> Voice | Unheard:
    starting.require_packages()
    if who.save_as is not None:
        if who.voice is None:
            raise InputError("--save-voice needs the recording: give it with --voice")
        voices.check_name(who.save_as, replace=who.replace)
    return find_voice(who.voice, who.transcript)


def _run(
    jobs: Sequence[_Job],
    found: Voice | Unheard,
    who: Who,
    style: Style,
    model: Model | Speaker | None,
    progress: Progress,
) -> Spoken:
    if isinstance(found, Unheard):
        spare((job.output for job in jobs), found.path)
    speaker = model if isinstance(model, Speaker) else Speaker.load(model, progress)
    voice, engine = speaker.heard(found), speaker.engine
    voice = dataclasses.replace(voice, name=who.save_as or voice.name)
    result = Spoken(voice=voice.name, seed=style.seed, device=engine.device, sample_rate=engine.sample_rate)
    if who.save_as is not None:
        speaker.check(voice)
        result.saved = str(voices.save_voice(voice, replace=who.replace))
    if who.voice is None:
        message = "This is the sample voice. --voice takes a recording of another."
        result.findings.append(Finding("sample-voice", "note", message))
    _speak_all(speaker, jobs, voice, style, result, progress)
    result.findings[:0] = speaker.take_findings()
    return result


def _speak_all(
    speaker: Speaker, jobs: Sequence[_Job], voice: Voice, style: Style, result: Spoken, progress: Progress
) -> None:
    plans = [speaker.requests(job.text, voice, style) for job in jobs]
    requests = [request for plan in plans for request in plan]
    if any(too_short(each.text, each.transcript) and not each.instruction for each in requests):
        message = "Some text is less than half as long as the transcript, and may be spoken badly."
        fix = "If it is, take a shorter recording, or use the voice without a transcript."
        result.findings.append(Finding("short-text", "warning", message, fix=fix))
    started, tickets = time.perf_counter(), range(0)

    def watched(events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if not isinstance(event, Audio):
                progress.step("Speaking", event.ticket + 1, len(requests))
            elif result.first_audio_seconds is None:
                result.first_audio_seconds = round(time.perf_counter() - started, 3)
            yield event

    with contextlib.closing(speaker.events(requests)) as running:
        events = watched(running)
        for job, plan in zip(jobs, plans, strict=True):
            tickets = range(tickets.stop, tickets.stop + len(plan))
            try:
                seconds = _write(job.output, audio_of(events, tickets), result.sample_rate, style.stream)
            except SpeechError as error:
                which = "" if job.line is None else f" on line {job.line}"
                result.findings.append(Finding("speech-failed", "error", f"Speech failed{which}: {error}"))
            else:
                result.files.append(File(job.output.name, seconds, len(plan), job.line))
    result.elapsed_seconds = round(time.perf_counter() - started, 3)


def _write(output: Output, chunks: Iterable[NDArray[np.float32]], rate: int, stream: bool) -> float:
    """Returns the seconds of audio."""
    count = 0

    def counted() -> Iterator[NDArray[np.float32]]:
        nonlocal count
        for samples in chunks:
            count += len(samples)
            yield samples

    output.write(counted(), rate, stream=stream)
    return round(count / rate, 3)
