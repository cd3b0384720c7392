"""Check a GPU and its settings: speak a sentence, and have Whisper read it back."""

import os
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rocready.errors import InputError
from rocready.report import SILENT, Finding, Progress, Result
from rocready.speech import starting
from rocready.speech.outputs import output_at, spare
from rocready.speech.reading_back import ENOUGH, WHISPER, Whisper, likeness
from rocready.speech.recordings import read_recording
from rocready.speech.sources import SAMPLE, SAMPLE_SAYS, Unheard, find_voice
from rocready.speech.speaker import Model, Speaker, SpeechError, Style

SENTENCE = "Please open the window and tell me if the children are still playing in the garden."


class SelfTest(Result, kw_only=True):
    said: str
    heard: str | None = None
    """`None` if no audio was made."""
    likeness: float = 0.0
    passed: bool = False
    device: str


def self_test(
    model: Model | Speaker | None = None,
    *,
    voice: str | os.PathLike[str] | None = None,
    transcript: str | None = None,
    style: Style | None = None,
    whisper: str | Whisper = WHISPER,
    output: str | os.PathLike[str] | None = None,
    format: str | None = None,
    progress: Progress = SILENT,
) -> SelfTest:
    """`output` keeps the audio, whether it passes or not."""
    starting.require_packages()
    found, style = find_voice(voice, transcript), replace(style or Style(seed=0), language="en")
    outputs = [] if output is None else [output_at(output, format)]
    if isinstance(found, Unheard):
        spare(outputs, found.path)
    findings = starting.prepare()
    if isinstance(model, Model):
        starting.check_settings(model.settings)
    listener = _listener(whisper, isinstance(model, Model) and model.offline, progress)
    speaker = model if isinstance(model, Speaker) else Speaker.load(model, progress)
    result = SelfTest(said=SENTENCE, device=speaker.engine.device)
    try:
        samples = speaker.samples(SENTENCE, speaker.heard(found), style)
    except SpeechError as error:
        result.findings.append(Finding("speech-failed", "error", f"Speech failed: {error}"))
    else:
        for each in outputs:
            each.write([samples], speaker.engine.sample_rate, stream=False)
        result = judged(SENTENCE, samples, speaker.engine.sample_rate, listener, result.device)
    result.findings[:0] = dict.fromkeys([*findings, *speaker.take_findings()])
    return result


def judged(said: str, samples: NDArray[np.float32], rate: int, listener: Whisper, device: str) -> SelfTest:
    heard = listener.hears(samples, rate)
    score = round(likeness(said, heard), 3)
    findings = [] if score >= ENOUGH else [_garbled(device)]
    return SelfTest(
        said=said, heard=heard, likeness=score, passed=not findings, device=device, findings=findings
    )


def _listener(whisper: str | Whisper, offline: bool, progress: Progress) -> Whisper:
    """It must first understand the sample, so that a failure is the speech model's."""
    if isinstance(whisper, Whisper):
        return whisper
    progress.notice(f"Loading {whisper} to read the sentence back.")
    listener = Whisper(whisper, offline=offline)
    if likeness(SAMPLE_SAYS, listener.hears(*read_recording(SAMPLE))) < ENOUGH:
        raise InputError(
            f"{whisper} does not understand a clear sample, so it cannot judge: give another --whisper"
        )
    return listener


def _garbled(device: str) -> Finding:
    fix = (
        "Check the model's folder, and try a clear recording with its exact transcript."
        if device == "cpu"
        else "Try --precision fp32, --no-graphs and TORCH_ROCM_AOTRITON_ENABLE_EXPERIMENTAL=0. "
        "If only --device cpu passes, run `rocready doctor`."
    )
    return Finding("not-understood", "error", "Whisper did not hear the sentence that was spoken.", fix=fix)
