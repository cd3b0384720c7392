import av
import numpy as np
import pytest
import soundfile

from rocready.errors import InputError
from rocready.speech.encoding import Encoder
from rocready.speech.recordings import read_recording


def tone(seconds, rate):
    return (0.4 * np.sin(2 * np.pi * 440 * np.arange(int(seconds * rate)) / rate)).astype(np.float32)


def assert_tone(path, seconds, rate):
    samples, found = read_recording(path)
    assert (found, samples.dtype, samples.ndim) == (rate, np.float32, 1)
    assert len(samples) / rate == pytest.approx(seconds, abs=0.1)
    assert np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) == pytest.approx(440, abs=2)
    assert samples.std() == pytest.approx(0.4 / 2**0.5, rel=0.1)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [
        ("a.wav", 8000, 1, "PCM_U8"),
        ("a.wav", 8000, 1, "ULAW"),
        ("a.wav", 96000, 2, "PCM_24"),
        ("a.wav", 48000, 8, "FLOAT"),
        ("a.flac", 44100, 2, None),
        ("a.mp3", 44100, 2, None),
        ("声音: 1.ogg", 22050, 1, None),
        ("a.aiff", 16000, 2, None),
    ],
)
def test_ordinary_recordings(tmp_path, name, rate, channels, subtype):
    soundfile.write(tmp_path / name, np.tile(tone(1, rate)[:, None], channels), rate, subtype)
    assert_tone(tmp_path / name, 1, rate)


def test_a_phones_m4a_under_the_wrong_name(tmp_path):
    with av.open(str(tmp_path / "a.wav"), "w", format="ipod") as container:
        stream = container.add_stream("aac", rate=48000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone(2, 48000)[None], format="flt", layout="mono")
        frame.sample_rate = 48000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    assert_tone(tmp_path / "a.wav", 2, 48000)


@pytest.mark.parametrize(
    ("name", "change", "seconds"),
    [
        ("a.mp3", lambda data, other: data + bytes(3000), 2),
        ("a.mp3", lambda data, other: data + b"ID3\3\0\0\0\0\0\x20" + bytes(32) + data, 4.1),
        ("a.mp3", lambda data, other: data + other, 4.1),
        ("a.flac", lambda data, other: data[:-100], 1.95),
    ],
    ids=["padded", "joined", "joined-to-stereo", "cut"],
)
def test_a_flaw_that_players_pass_over(tmp_path, name, change, seconds):
    soundfile.write(path := tmp_path / name, tone(2, 44100), 44100)
    soundfile.write(tmp_path / "b.mp3", np.tile(tone(2, 48000)[:, None], 2), 48000)
    path.write_bytes(change(path.read_bytes(), (tmp_path / "b.mp3").read_bytes()))
    assert_tone(path, seconds, 44100)


def test_channels_that_cancel(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.stack([tone(1, 8000), -tone(1, 8000)], 1), 8000)
    assert_tone(tmp_path / "a.wav", 1, 8000)


def test_thirty_seconds_are_taken(tmp_path):
    soundfile.write(tmp_path / "a.mp3", tone(30, 8000), 8000)
    assert_tone(tmp_path / "a.mp3", 30, 8000)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(8000), "is silent"),
        (np.full(8000, 0.5), "is silent"),
        (tone(1, 8000) / 5000, "is silent"),
        (tone(0.2, 8000), "too short"),
        (tone(31, 8000), "too long: the limit is 30"),
        (np.full(8000, np.nan), "as audio"),
        (np.zeros(0), "as audio"),
    ],
)
def test_unusable_sound(tmp_path, samples, cause):
    soundfile.write(tmp_path / "a.wav", samples, 8000, "FLOAT")
    with pytest.raises(InputError, match=cause):
        read_recording(tmp_path / "a.wav")


def test_days_of_audio_are_not_read_to_the_end(tmp_path):
    with (tmp_path / "a.wav").open("wb") as file:
        file.write(Encoder("wav", 8000).write(tone(1, 8000)))
        file.truncate(4 << 30)  # Sparse.
    with pytest.raises(InputError, match="too long"):
        read_recording(tmp_path / "a.wav")


@pytest.mark.parametrize(
    "content",
    [b"", b"hello", b"RIFF\0\0\0\0WAVE", bytes(range(256)) * 40, b"ffconcat version 1.0\nfile b.wav\n"],
    ids=["empty", "text", "header", "bytes", "playlist"],
)
def test_files_that_are_not_audio(tmp_path, content, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("b.wav", tone(1, 8000), 8000)
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.wav as audio"):
        read_recording("a.wav")
    assert capfd.readouterr() == ("", "")


def test_no_file(tmp_path):
    for path, cause in ((tmp_path / "a.wav", "No such file"), (tmp_path, "Is a directory")):
        with pytest.raises(InputError, match=cause):
            read_recording(path)
