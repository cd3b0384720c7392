"""What the server decides without a model: keys, addresses, bodies and voices."""

import dataclasses
import json
import shutil
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocready.errors import InputError
from rocready.report import SILENT
from rocready.speech.server import access, body
from rocready.speech.server.casting import cast
from rocready.speech.server.options import Options
from rocready.speech.server.refusal import Refusal
from rocready.speech.server.serving import serve
from rocready.speech.sources import SAMPLE, Unheard
from rocready.speech.speaker import Model
from rocready.speech.voices import save_voice

HEADER = st.text(st.characters(min_codepoint=32, max_codepoint=255))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("id"), inner),
    max_leaves=3,
)
FIELDS = ("input", "model", "voice", "instructions", "response_format", "speed", "stream_format", "seed")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCREADY_HOME", str(tmp_path))
    monkeypatch.delenv(access.KEY_VARIABLE, raising=False)


def status_for(headers, key=None):
    try:
        access.check_caller(headers, key)
    except Refusal as refusal:
        return refusal.status
    return 200


@pytest.mark.parametrize("name", ["localhost", "LOCALHOST:8000", "127.0.0.1:80", "127.1.2.3", "[::1]:8000"])
def test_this_machines_names_need_no_key(name):
    assert status_for({"host": name, "origin": f"http://{name}"}) == 200


@pytest.mark.parametrize("name", ["localhost.page.invalid", "127.0.0.1.invalid", "192.0.2.1", "[::1", ""])
def test_other_names_do(name):
    assert status_for({"host": name}) == status_for({"origin": f"http://{name}"}) == 403
    assert status_for({"host": name, "authorization": "bearer key"}, "key") == 200


def test_a_page_without_an_origin_of_its_own_is_foreign():
    assert status_for({"host": "localhost", "origin": "null"}) == 403


@given(HEADER | st.sampled_from(["key", "ke", "keys", "KEY"]))
def test_only_the_key_opens(offered):
    expected = 200 if offered.strip() == "key" else 401
    assert status_for({"host": "localhost", "authorization": f"Bearer {offered}"}, "key") == expected


def test_where_the_key_comes_from(tmp_path, monkeypatch):
    (file := tmp_path / "key").write_text("filed\r\n", "utf-8-sig")
    assert access.choose_key(None, None) is None
    monkeypatch.setenv(access.KEY_VARIABLE, "set")
    found = [access.choose_key(*each) for each in ((None, None), ("flag", None), (None, file))]
    assert found == ["set", "flag", "filed"]
    with pytest.raises(InputError, match="not both"):
        access.choose_key("flag", file)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_an_open_address_is_not_bound_without_a_key(host, monkeypatch):
    bound = []
    monkeypatch.setattr(socket, "create_server", lambda address, family: bound.append(address))
    with pytest.raises(InputError, match="needs a key"):
        access.listen(host, 0, None)
    access.listen(host, 0, "key")
    assert bound == [(host, 0)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"key": ""}, "the key must be"),
        ({"key": "two words"}, "the key must be"),
        ({"port": 65536}, "not a port"),
        ({"queue": -1}, "the queue"),
        ({"timeout": float("nan")}, "the timeout"),
        ({"voices": ("nobody",)}, "no voice named 'nobody'"),
        ({"voices": ("absent.wav",)}, "cannot read the recording"),
        ({"voices": ("a b=absent.wav",)}, "cannot name a voice"),
        ({"transcripts": ("One.", "Two.")}, "one --transcript for each"),
        ({"devices": ("cpu", "tpu")}, "unknown device"),
        ({}, "does not exist"),
    ],
)
def test_faults_at_the_start(options, cause, recording, tmp_path):
    sound = Options(port=0, voices=(str(recording),), model=Model(tmp_path / "absent"))
    with pytest.raises(InputError, match=cause):
        serve(dataclasses.replace(sound, **options))


def test_given_voices_come_first_and_hide_saved_ones(saved_voice, recording, tmp_path):
    assert cast([], [], SILENT)["default"].path == SAMPLE
    for name in ("anna", "bob", "default"):
        save_voice(dataclasses.replace(saved_voice, name=name))
    assert list(cast([], [], SILENT)) == ["default", "anna", "bob"]
    odd = shutil.copy(recording, tmp_path / "take=2 (final).wav")
    voices = cast(["bob", f"anna={recording}", str(odd)], ["", "Hello."], SILENT)
    assert [(name, isinstance(voice, Unheard), voice.transcript) for name, voice in voices.items()] == [
        ("bob", False, "Hi."),
        ("anna", True, None),
        ("take-2-final", True, "Hello."),
        ("default", False, "Hi."),
    ]
    with pytest.raises(InputError, match="two voices are named 'sample'"):
        cast([str(recording)] * 2, [], SILENT)


@given(st.dictionaries(st.sampled_from([*FIELDS, "stream", "language", "other"]), JSON, max_size=3))
def test_any_fields_are_an_order_within_the_limits_or_status_400(fields):
    try:
        order = body.parse(json.dumps({"input": "Hello.", **fields}).encode())
    except Refusal as refusal:
        assert refusal.status == 400
        assert refusal.param in (*fields, None)
    else:
        assert 0.25 <= order.speed <= 4
        assert order.seed is None or 0 <= order.seed < 2**64


@given(st.binary(max_size=30) | st.just(b'{"x":' + b"[" * 100_000) | st.just(b'{"input": "\xff"}'))
def test_other_bytes_are_status_400(data):
    with pytest.raises(Refusal) as caught:
        body.parse(data)
    assert caught.value.status == 400


def test_nulls_and_unknown_fields_are_left_out():
    loose = {**dict.fromkeys(FIELDS), "input": "Hello.", "other": 1}
    assert body.parse(json.dumps(loose).encode()) == body.parse(b'{"input": "Hello."}')


def test_the_longest_texts_fit_in_the_largest_body():
    text = "\U00020000" * body.LONGEST_INPUT
    data = json.dumps({"input": text, "instructions": text, "seed": 2**64 - 1}).encode()
    assert len(data) < body.LARGEST_BODY
    assert body.parse(data).text == text
