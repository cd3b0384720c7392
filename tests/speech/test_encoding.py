import io
import itertools
import os
import tempfile
import wave

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("av")
import numpy as np
import soundfile
from scipy.signal import correlate

from rocready.errors import InputError
from rocready.speech.encoding import FORMATS, Encoder, save
from rocready.speech.outputs import output_at
from support.audio import decode

RATE = 24000
LOSSLESS = ("wav", "flac", "pcm")


def sweep(count, rate=RATE):
    time = np.arange(count) / rate
    return (0.5 * np.sin(2 * np.pi * (200 + 600 * time) * time)).astype(np.float32)


def streamed(chunks, format, rate=RATE):
    encoder = Encoder(format, rate)
    return b"".join([*map(encoder.write, chunks), encoder.close()])


def saved(chunks, format, rate=RATE):
    file = io.BytesIO()
    save(file, chunks, format, rate)
    return file.getvalue()


@pytest.mark.parametrize("encode", [streamed, saved])
@pytest.mark.parametrize("rate", [RATE, 22050])
@pytest.mark.parametrize("format", FORMATS)
def test_decoding_gives_the_sound_back(format, rate, encode):
    sound = sweep(30001, rate)
    heard = decode(encode(np.array_split(sound, 7), format, rate), format, rate)
    assert len(sound) - 2 <= len(heard) < len(sound) + 0.12 * rate
    delay = max(0, int(np.argmax(correlate(heard, sound))) - len(sound) + 1)
    error = heard[delay : delay + 30000 - 2] - sound[: 30000 - 2]
    assert np.sqrt(np.mean(error**2)) < (2e-5 if format in LOSSLESS else 0.04)


@settings(max_examples=30)
@given(st.sampled_from(FORMATS), st.lists(st.integers(0, 9000), max_size=6))
def test_the_bytes_do_not_depend_on_where_the_chunks_end(format, cuts):
    sound = sweep(9000)
    assert streamed(np.split(sound, sorted(cuts)), format) == streamed([sound], format)


@given(st.sampled_from(LOSSLESS), st.lists(st.floats(-2, 2, width=32), min_size=20, max_size=200))
def test_lossless_formats_round_and_clip(format, values):
    sound = np.array(values, np.float32)
    assert np.abs(decode(streamed([sound], format), format) - sound.clip(-1, 1)).max() <= 1 / 32768


@pytest.mark.parametrize("format", FORMATS)
def test_a_stream_holds_little_back(format):
    encoder = Encoder(format, RATE)
    assert len(decode(encoder.write(sweep(RATE)), format)) > 0.75 * RATE
    encoder.close()
    assert encoder.close() == b""


@pytest.mark.parametrize("format", ["wav", "flac", "mp3", "opus"])
def test_a_saved_file_states_its_length(format, tmp_path):
    path = tmp_path / f"sound.{format}"
    output_at(path).write(np.array_split(sweep(30001), 3), RATE, stream=False)
    info = soundfile.info(path)
    assert (info.frames, info.samplerate, info.channels) == (30001, RATE, 1)


def test_saving_into_a_pipe_states_the_length_too():
    reading, writing = os.pipe()
    with open(writing, "wb") as file:
        output_at(file).write([sweep(1000)], RATE, stream=False)
    with open(reading, "rb") as file, wave.open(file) as sound:
        assert sound.getnframes() == 1000


@pytest.mark.parametrize("format", FORMATS)
def test_a_failure_leaves_the_old_file(format, tmp_path):
    path = tmp_path / "sound"
    path.write_bytes(b"old")
    with pytest.raises(ZeroDivisionError):
        output_at(path, format).write(
            itertools.chain([sweep(5000)], (1 / zero for zero in [0])), RATE, stream=True
        )
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize("format", FORMATS)
def test_no_samples_are_no_error(format):
    assert saved([np.zeros(0, np.float32)], format) == saved([], format)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("format", ["wav", "mp3", "opus"])
def test_a_full_disk_is_named(format, tmp_path, monkeypatch):
    for stream in (False, True):
        with pytest.raises(InputError, match="cannot write /dev/full: No space left"):
            output_at("/dev/full", format).write([sweep(RATE)], RATE, stream=stream)
    output = output_at(tmp_path / "sound", format)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: open("/dev/full", "w+b"))  # noqa: SIM115
    with pytest.raises(InputError, match=r"cannot write a temporary file in .*: No space left"):
        output.write([sweep(RATE)], RATE, stream=False)
    assert not os.listdir(tmp_path)


def test_no_file_has_a_name_until_the_audio_is_whole(tmp_path, monkeypatch):
    """So a kill leaves none."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def chunks():
        yield sweep(1000)
        assert not os.listdir(tmp_path)

    output_at(tmp_path / "a.wav").write(chunks(), RATE, stream=False)
    assert os.listdir(tmp_path) == ["a.wav"]


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'m4a' is not an audio format.*wav, flac"):
        Encoder("m4a", RATE)
