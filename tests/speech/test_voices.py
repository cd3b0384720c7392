import dataclasses
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rocready.errors import InputError
from rocready.speech import voices
from rocready.speech.model.interface import Reference
from rocready.speech.recordings import read_recording
from rocready.speech.voices import Recording, Voice


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCREADY_HOME", str(tmp_path))
    return tmp_path / "state" / "voices"


def voice(name="anna", transcript="你好"):
    def ramp(count):
        return np.arange(count, dtype=np.float32) / count

    reference = Reference(np.array([7, 6560], np.int32), ramp(320).reshape(4, 80), ramp(192))
    return Voice(name, reference, transcript, Recording(ramp(16), 8000), "analyser")


def assert_same(one, other):
    np.testing.assert_equal(dataclasses.asdict(one), dataclasses.asdict(other))


def test_save_list_and_forget():
    assert voices.list_voices() == []
    for each in (voice("小明", None), voice()):
        assert voices.save_voice(each).stat().st_mode & 0o777 == 0o600
        assert_same(voices.load_voice(each.name), each)
    assert voices.list_voices() == ["anna", "小明"]
    voices.forget_voice("anna")
    for use in (voices.load_voice, voices.forget_voice):
        with pytest.raises(InputError, match="no voice named 'anna': the saved voices are 小明"):
            use("anna")


def test_format_1_opens(folder):
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("format-1.voice"), folder / "anna.voice")
    assert_same(voices.load_voice("anna"), voice())


def test_a_voice_is_replaced_only_when_asked():
    voices.save_voice(voice())
    with pytest.raises(InputError, match="--replace"):
        voices.save_voice(voice(transcript="new"))
    voices.save_voice(voice(transcript="new"), replace=True)
    assert voices.load_voice("anna").transcript == "new"


@pytest.mark.parametrize("name", ["", "../a", "a/b", "a.wav", "-a", "a\n", "a" * 49])
def test_bad_names(name, folder):
    with pytest.raises(InputError, match="cannot name a voice"):
        voices.save_voice(voice(name))
    assert not folder.exists()


def test_a_newer_or_damaged_voice_hides_no_other():
    voices.save_voice(voice("new")).write_bytes(msgspec.msgpack.encode({"format": 2}))
    voices.save_voice(voice("cut")).write_bytes(b"\x88")
    voices.save_voice(voice())
    result = voices.describe_voices()
    assert [each.name for each in result.voices] == ["anna"]
    assert "damaged" in result.findings[0].message
    assert "newer rocready" in result.findings[1].message


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0, 1, exclude_max=True))
def test_a_file_that_is_cut_off_is_refused(share):
    path = voices.save_voice(voice(), replace=True)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match="damaged"):
        voices.load_voice("anna")


def test_another_model_analyses_the_recording_again(engine, recording):
    voices.save_voice(dataclasses.replace(voice(), recording=Recording(*read_recording(recording))))
    saved = voices.load_voice("anna")
    assert voices.suited(saved, engine, "analyser") is saved
    again = voices.suited(saved, engine, "another")
    np.testing.assert_equal(vars(again.reference), vars(engine.analyse(*read_recording(recording))))
