"""What a client of OpenAI's sees."""

import base64
import contextlib
import io
import typing

import numpy as np
import openai
import pytest
import soundfile
from openai.types.audio import SpeechCreateParams, speech_create_params

from rocready.speech.model.interface import Audio
from rocready.speech.server.app import OPENAI_VOICES
from rocready.speech.server.body import LARGEST_BODY
from rocready.speech.utterances import requests_for
from support.audio import decode
from support.server import SHORT, events

pytestmark = pytest.mark.xdist_group("server")
FIELDS = typing.get_type_hints(SpeechCreateParams)
SPEECH = "/v1/audio/speech"


def speak(client, text=SHORT, *, voice="given", extra=None, **fields):
    fields = {"response_format": "pcm", "extra_body": {"seed": 1, **(extra or {})}, **fields}
    return client.audio.speech.create(model="tts-1", input=text, voice=voice, **fields)


@pytest.mark.parametrize("format", typing.get_args(FIELDS["response_format"]))
def test_every_format_of_the_client_decodes(client, format):
    plain = decode(speak(client).content, "pcm")
    reply = speak(client, response_format=format)
    heard = decode(reply.content, format)
    assert reply.response.headers["content-type"].startswith("audio/")
    assert 0 < len(plain) <= len(heard) < len(plain) + 3000
    assert np.linalg.norm(heard) == pytest.approx(np.linalg.norm(plain), rel=0.3)


def test_the_default_format_is_mp3(client):
    reply = speak(client, response_format=openai.omit)
    assert reply.response.headers["content-type"] == "audio/mpeg"
    assert len(decode(reply.content, "mp3"))


@pytest.mark.parametrize(
    ("text", "style"),
    [("Hi 2", {"speed": 2.0, "instruction": "Softly."}), ("a" * 45 + ". " + "b" * 45 + ".", {"speed": 4.0})],
    ids=["styled", "two segments"],
)
def test_the_audio_is_the_engines(client, engine, saved_voice, text, style):
    requests = requests_for(text, saved_voice, engine.count_tokens, seed=1, stream=True, **style)
    made = sorted((each for each in engine.run(requests) if isinstance(each, Audio)), key=lambda a: a.ticket)
    instructions = style.get("instruction", openai.omit)
    reply = speak(client, text, voice={"id": "saved"}, speed=style["speed"], instructions=instructions)
    assert len(requests) == 1 + (len(text) > 80)
    expected = np.concatenate([each.samples for each in made])
    np.testing.assert_allclose(decode(reply.content, "pcm"), expected, atol=1e-4)


def test_a_drawn_seed_is_told_and_repeats_the_audio(client):
    first, second = (speak(client, extra={"seed": None}) for _ in range(2))
    assert first.content != second.content
    assert speak(client, extra={"seed": int(first.response.headers["x-seed"])}).content == first.content


def test_events_carry_the_same_bytes_and_the_usage(client):
    reply = speak(client, "Hello there you", stream_format="sse")
    *deltas, done = events(io.BytesIO(reply.content))
    audio = b"".join(base64.b64decode(each["audio"]) for each in deltas)
    assert reply.response.headers["content-type"] == "text/event-stream"
    assert {each["type"] for each in deltas} == {"speech.audio.delta"}
    assert audio == speak(client, "Hello there you").content
    spoken = len(audio) // (2 * 960)
    usage = {"input_tokens": 16, "output_tokens": spoken, "total_tokens": 16 + spoken}
    assert done == {"type": "speech.audio.done", "usage": usage}


def test_without_streaming_the_file_states_its_length(client):
    reply = speak(client, response_format="flac", extra={"stream": False})
    assert int(reply.response.headers["content-length"]) == len(reply.content)
    assert soundfile.info(io.BytesIO(reply.content)).frames == len(speak(client).content) // 2


def test_openais_voice_names_mean_the_default(client):
    named = {name for each in typing.get_args(speech_create_params.Voice) for name in typing.get_args(each)}
    assert named <= OPENAI_VOICES
    assert speak(client, voice="alloy").content == speak(client).content
    assert speak(client, voice="saved").content != speak(client).content


def test_a_path_is_no_voice(client, recording):
    with pytest.raises(openai.BadRequestError) as caught:
        speak(client, voice=str(recording))
    assert (caught.value.code, caught.value.param) == ("voice_not_found", "voice")


def test_the_lists(server, client):
    assert [model.id for model in client.models.list()] == [client.models.retrieve("cosyvoice3").id]
    _, voices = server.ask("GET", "/v1/audio/voices")
    assert voices["voices"] == ["given", "overflowing", "saved"]
    assert [openai.types.audio.Voice.model_validate(each).id for each in voices["data"]] == voices["voices"]
    assert "'damaged' is damaged" in server.log


@pytest.mark.parametrize(
    ("fields", "param", "words"),
    [
        ({"text": " "}, "input", "empty"),
        ({"text": "?!"}, "input", "only punctuation"),
        ({"text": "a" * 4097}, "input", "4096"),
        ({"speed": 4.1}, "speed", "<= 4"),
        ({"response_format": "m4a"}, "response_format", "wav, flac"),
        ({"instructions": "a" * 400}, None, "instruction is longer"),
    ],
)
def test_bad_requests_are_named(client, fields, param, words):
    with pytest.raises(openai.BadRequestError, match=words) as caught:
        speak(client, **fields)
    assert (caught.value.type, caught.value.param) == ("invalid_request_error", param)


@pytest.mark.parametrize("stream_format", ["audio", "sse"])
def test_an_error_in_the_engine_is_status_500_and_the_worker_goes_on(server, client, stream_format):
    errors = server.total("errors")
    with pytest.raises(openai.InternalServerError, match="not finite"):
        speak(client, voice="overflowing", stream_format=stream_format)
    assert (server.total("errors"), server.total("restarts")) == (errors + 1, 0)
    assert speak(client).content


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [("GET", "/", None, 404), ("GET", SPEECH, None, 405), ("POST", SPEECH, b"input=a", 400)],
)
def test_other_errors_have_openais_shape(server, method, path, body, status):
    found, content = server.ask(method, path, body)
    assert found == status
    assert openai.types.ErrorObject.model_validate(content["error"]).message


def test_a_large_body_is_refused_before_it_is_sent(server):
    assert server.ask("POST", SPEECH, b"", {"Content-Length": str(10**12)})[0] == 413


def test_a_body_in_chunks_is_refused_before_its_end(server):
    with contextlib.closing(server.open("POST", SPEECH, None, {"Transfer-Encoding": "chunked"})) as sending:
        sending.send(b"%x\r\n%s\r\n" % (LARGEST_BODY + 1, b" " * (LARGEST_BODY + 1)))
        assert sending.getresponse().status == 413


@pytest.mark.parametrize("headers", [{"Origin": "https://page.invalid"}, {"Host": "page.invalid"}])
def test_a_foreign_page_is_turned_away(server, headers):
    assert server.ask("POST", SPEECH, {"input": SHORT}, headers)[0] == 403
    assert server.ask("GET", "/v1/audio/voices", None, headers)[0] == 403
    assert server.ask("GET", "/health", None, headers) == (200, {"status": "ok"})
