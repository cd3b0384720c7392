import dataclasses
import io
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import msgspec
import numpy as np
import pytest
import soundfile

from rocready.cli import main
from rocready.errors import InputError
from rocready.schemas import json_schema
from rocready.speech import release, scripts, voices
from rocready.speech.checksums import read_sums
from rocready.speech.model.interface import Audio, Request
from rocready.speech.sources import SAMPLE_SAYS
from rocready.speech.speaker import Speaker, Style
from rocready.speech.speaking import Who, learn_voice, speak, speak_lines
from rocready.speech.utterances import segment_seed
from support.mirror import serving

SEEDED = Style(seed=5)
LONG = "This first sentence is long enough to be a segment of its own. And the second is also not very short."


@pytest.fixture(autouse=True)
def here(tmp_path_factory, tmp_path, monkeypatch, recording):
    monkeypatch.setenv("ROCREADY_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.delenv("ROCREADY_SPEECH_MODEL", raising=False)
    monkeypatch.chdir(tmp_path)
    shutil.copy(recording, "me.wav")


@pytest.fixture
def speaker(engine, model_folder):
    yield Speaker(engine, model_folder)
    assert engine.pending == 0


@pytest.fixture
def call(monkeypatch, capsysbinary):
    """The command in this process: its status, stdout and stderr."""

    def run(*words, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["rocready", "speak", *map(str, words)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsysbinary.readouterr()
        return ended.value.code, out, err.decode()

    return run


@pytest.fixture
def failing(engine, monkeypatch):
    """The engine's own work fails for a text with the word "second" in it."""
    from rocready.speech.model.utterance import Utterance

    real = Utterance.sound

    def sound(self, *networks):
        if "second" in self.request.text:
            raise RuntimeError("HIP error: invalid device function")
        return real(self, *networks)

    monkeypatch.setattr(Utterance, "sound", sound)


def assert_holds(file, samples):
    found, rate = soundfile.read(file, dtype="float32")
    assert rate == 24000
    np.testing.assert_allclose(found, samples, atol=2e-4)


def test_the_command_writes_what_the_engine_speaks(call, speaker, model_folder):
    options = [
        "--voice",
        "me.wav",
        "--transcript",
        "I am 2.",
        "--seed",
        5,
        "--speed",
        2,
        "--save-voice",
        "me",
    ]
    status, out, _ = call(
        "Hi 4", "-o", "a.flac", "--model", model_folder, "--device", "cpu", "--json", *options
    )
    jsonschema.validate(result := json.loads(out), json_schema("speak"))
    request = Request("Hi four.", speaker.voice("me.wav").reference, "I am two.", seed=5, speed=2)
    samples = np.concatenate(
        [each.samples for each in speaker.engine.run([request]) if isinstance(each, Audio)]
    )
    assert_holds("a.flac", samples)
    assert (status, result["schema"], result["seed"], result["voice"]) == (0, 1, 5, "me")
    assert result["files"] == [{"path": "a.flac", "seconds": round(len(samples) / 24000, 3), "segments": 1}]
    assert sorted(os.listdir()) == ["a.flac", "me.wav"]
    listed = json.loads(call("--list-voices", "--json")[1])["voices"]
    assert listed == [{"name": "me", "seconds": pytest.approx(1, abs=0.05), "transcript": "I am two."}]
    assert call("--forget-voice", "me")[:2] == (0, b"Forgot the voice me.\n")
    assert b"No voice is saved" in call("--list-voices")[1]


def test_the_first_call_downloads_a_model_that_speaks(call, model_folder, monkeypatch):
    official, sums = release.official(), read_sums(model_folder / "SHA256SUMS")
    files = {name: release.File((model_folder / name).stat().st_size, sums[name]) for name in official.files}
    monkeypatch.setattr(release, "official", lambda: msgspec.structs.replace(official, files=files))
    (revisions := Path("hub", official.repository, "resolve")).mkdir(parents=True)
    (revisions / official.revisions["huggingface"]).symlink_to(model_folder)
    with serving("hub") as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        status, _, err = call("Hi", "-o", "a.wav", "--voice", "me.wav")
    assert (status, len(hub.asked)) == (0, len(files))
    assert "Downloading" in err
    assert soundfile.info("a.wav").frames > 0


def test_from_stdin_to_stdout_in_the_sample_voice(call, model_folder):
    status, out, err = call("-o", "-", "--stream", "--format", "pcm", "--model", model_folder, stdin=b"Hi")
    assert status == 0
    assert "sample voice" in err
    assert f"Wrote stdout: {len(out) / 48000:.1f} s" in err
    assert len(out) % 960 == 0 < len(out)


def test_each_line_is_spoken_as_it_is_alone(call, speaker, model_folder):
    Path("lines.txt").write_bytes("Hi.\r\n\r\n你好\r\n".encode("utf-16"))
    status, out, _ = call(
        "--lines", "lines.txt", "-o", "out", "--voice", "me.wav", "--seed", 5, "--model", model_folder
    )
    assert (status, sorted(os.listdir("out"))) == (0, ["0001.wav", "0003.wav"])
    assert b"2 files in out" in out
    assert out.decode().splitlines()[-1].startswith(f"Next: rocready serve --model {model_folder} ")
    assert_holds("out/0003.wav", speaker.samples("你好", speaker.voice("me.wav"), SEEDED))


def test_segments_keep_their_order_in_a_batch(speaker):
    voice = speaker.voice("me.wav")
    requests = speaker.requests(LONG, voice, SEEDED)
    assert [each.seed for each in requests] == [5, segment_seed(5, 1)]
    requests = [dataclasses.replace(requests[0], tokens=count) for count in (9, 2, 5)]
    order = [(each.ticket, isinstance(each, Audio)) for each in speaker.events(requests)]
    assert order == [(ticket, audio) for ticket in range(3) for audio in (True, False)]


def test_neighbouring_seeds_share_no_segment_seed():
    seeds = {segment_seed(seed, index) for seed in range(50) for index in range(50)}
    assert len(seeds) == 2500
    assert max(seeds) < 2**64


def test_a_saved_voice_is_the_recording_and_takes_an_instruction(speaker):
    learn_voice(Who("me.wav", "Hello.", save_as="me"), speaker)
    direct = speaker.samples("Hi", speaker.voice("me.wav", "Hello."), SEEDED)
    os.remove("me.wav")
    np.testing.assert_array_equal(speaker.samples("Hi", speaker.voice("me"), SEEDED), direct)
    assert not np.array_equal(speaker.samples("Hi", speaker.voice("me"), Style("Whisper.", seed=5)), direct)


def test_a_stream_reaches_a_pipe_before_the_end(speaker):
    class Pipe(io.BytesIO):
        def write(self, data):
            pending.append(speaker.engine.pending)
            return super().write(data)

    pending, pipe = [], Pipe()
    result = speak(LONG, pipe, Who("me.wav"), Style(seed=5, speed=4, stream=True), speaker, format="pcm")
    assert pending[0] > 0
    assert (result.files[0].segments, result.files[0].seconds) == (2, round(pipe.tell() / 48000, 3))


def test_a_reader_that_leaves_cancels_the_rest(speaker):
    chunks = speaker.chunks(LONG * 3, speaker.voice("me.wav"), Style(seed=5, stream=True))
    next(chunks)
    assert speaker.engine.pending > 0
    chunks.close()
    assert speaker.engine.pending == 0


def test_a_named_pipe_is_written_to_and_stays(speaker):
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        read = pool.submit(Path("pipe").read_bytes)
        speak("Hi", "pipe", Who("me.wav"), SEEDED, speaker)
    assert read.result().startswith(b"RIFF")
    assert Path("pipe").is_fifo()


def test_a_failure_leaves_the_old_file(speaker, failing):
    Path("a.wav").write_bytes(b"old")
    result = speak(LONG, "a.wav", Who("me.wav"), SEEDED, speaker)
    assert (result.ok, result.files, Path("a.wav").read_bytes()) == (False, [], b"old")
    assert "invalid device function (segment 2 of 2)" in result.findings[-1].message
    assert sorted(os.listdir()) == ["a.wav", "me.wav"]


def test_a_line_that_fails_stops_no_other(speaker, failing):
    result = speak_lines({1: "Hi", 2: "A second", 3: "Bye"}, "out", Who("me.wav"), SEEDED, speaker)
    assert sorted(os.listdir("out")) == ["0001.wav", "0003.wav"]
    assert [each.line for each in result.files] == [1, 3]
    assert not result.ok
    assert "on line 2" in result.findings[-1].message


@pytest.mark.parametrize(
    ("transcript", "instruction", "warned"),
    [
        ("Far longer than that.", None, True),
        ("Short.", None, False),
        ("Far longer than that.", "Sadly.", False),
    ],
)
def test_text_much_shorter_than_the_transcript_is_a_warning(speaker, transcript, instruction, warned):
    result = speak("Hi", "a.wav", Who("me.wav", transcript), Style(instruction, seed=5), speaker)
    assert ("short-text" in [each.id for each in result.findings]) == warned


def test_the_sample_voice_has_its_transcript_only_before_enough_text(speaker):
    voice = speaker.voice()
    short, long = (speaker.requests(text, voice, SEEDED)[0] for text in ("Good morning.", LONG))
    assert (short.transcript, long.transcript) == (None, SAMPLE_SAYS)


def test_a_transcript_past_the_tokenizers_limit_is_not_saved(speaker):
    with pytest.raises(InputError, match="transcript is longer"):
        learn_voice(Who("me.wav", "好" * 400, save_as="me"), speaker)
    assert voices.list_voices() == []


def test_text_that_is_not_utf8_names_its_line():
    Path("a.txt").write_bytes("Hi\n你好".encode("gbk"))
    with pytest.raises(InputError, match="line 2: this is not UTF-8"):
        scripts.read_text("a.txt")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("Hi -o a.wav", "the model is not downloaded"),
        ("Hi", "name the audio file"),
        ("-o a.wav", "the text is empty"),
        ("?! -o a.wav", "only punctuation"),
        ("Hi --file a.txt -o a.wav", "only one of TEXT and --file"),
        ("--file none.txt -o a.wav", "cannot read none.txt"),
        ("--file a.txt -o a.txt --format wav", "would be overwritten"),
        ("--lines a.txt -o out", "a.txt, line 2: the text has nothing"),
        ("--lines a.txt -o -", "needs a folder"),
        ("Hi -o a.xyz", "cannot tell the format"),
        ("Hi -o a.wav --format mp3", "does not suit"),
        ("Hi -o none/a.wav", "there is no folder"),
        ("caf\udce9 -o a.wav", "not valid UTF-8"),
        ("Hi -o .", "is a folder"),
        ("Hi -o ~nobody-at-all/a.wav", "there is no folder"),
        ("--file ~draft.txt -o a.wav", "cannot read ~draft.txt"),
        ("Hi -o a.wav --voice ~take.wav", "cannot read the recording ~take.wav"),
        ("Hi -o a.wav --model ~model", "does not exist"),
        ("Hi -o - --json", "cannot share stdout"),
        ("Hi -o me.wav --voice me.wav", "would be overwritten"),
        ("Hi -o a.wav --voice none.wav", "cannot read the recording"),
        ("Hi -o a.wav --voice a.txt", "as audio"),
        ("Hi -o a.wav --voice nobody", "no voice named"),
        ("Hi -o a.wav --transcript Hi", "give that with --voice"),
        ("Hi -o a.wav --instruction ...", "instruction is empty"),
        ("Hi -o a.wav --speed nan", "the speed is from"),
        ("Hi -o a.wav --seed -1", "the seed is from"),
        ("Hi -o a.wav --language xx", "unknown language"),
        ("Hi -o a.wav --precision fp8", "unknown precision"),
        ("Hi -o a.wav --batch 0", "the batch is from"),
        ("Hi -o a.wav --device tpu", "unknown device"),
        ("Hi -o a.wav --model none", "does not exist"),
        ("--save-voice me", "needs the recording"),
        ("--save-voice a/b --voice me.wav", "cannot name a voice"),
        ("--forget-voice nobody", "none is saved yet"),
        ("--self-test Hi", "only one of"),
    ],
)
def test_bad_input_is_refused_before_the_model_is_looked_for(call, words, cause):
    Path("a.txt").write_text("Hi\n---\n")
    status, out, err = call(*words.split())
    assert (status, out, err.count("\n")) == (2, b"", 1)
    assert cause in err
    assert sorted(os.listdir()) == ["a.txt", "me.wav"]
