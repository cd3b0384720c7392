"""sentence.opus is synthetic speech, made like the sample voice with Piper's en_US-ljspeech-medium."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocready.errors import InputError
from rocready.speech.reading_back import ENOUGH, Whisper, likeness
from rocready.speech.recordings import read_recording
from rocready.speech.self_test import SENTENCE, judged, self_test
from rocready.speech.speaker import Speaker


def test_speech_passes_and_the_same_backwards_fails():
    samples, rate = read_recording(Path(__file__).with_name("sentence.opus"))
    whisper = Whisper()
    good, bad = (judged(SENTENCE, each, rate, whisper, "cuda:0") for each in (samples, samples[::-1].copy()))
    assert (good.passed, good.ok, bad.passed, bad.ok) == (True, True, False, False)
    assert "--precision fp32" in bad.findings[0].fix


def test_a_model_that_makes_noise_fails_and_its_audio_is_kept(engine, model_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("ROCREADY_HOME", str(tmp_path))
    result = self_test(Speaker(engine, model_folder), output=tmp_path / "a.wav")
    assert (result.passed, result.findings[-1].id) == (False, "not-understood")
    assert (tmp_path / "a.wav").read_bytes().startswith(b"RIFF")


def test_a_folder_that_is_no_whisper(tmp_path):
    with pytest.raises(InputError, match="--whisper takes a folder"):
        Whisper(str(tmp_path), offline=True)


@given(st.sets(st.integers(0, 15)))
def test_a_few_wrong_words_pass_and_many_do_not(wrong):
    heard = " ".join("x" if at in wrong else word.upper() for at, word in enumerate(SENTENCE.split()))
    assert (likeness(SENTENCE, heard) >= ENOUGH) == (len(wrong) <= 4)
