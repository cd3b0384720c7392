"""The body of `POST /v1/audio/speech`."""

import re
from typing import Annotated

import msgspec

from rocready.errors import InputError
from rocready.speech.encoding import FORMATS
from rocready.speech.languages import LANGUAGES
from rocready.speech.model.interface import FASTEST, SLOWEST, check_seed
from rocready.speech.server.refusal import Refusal
from rocready.speech.text import check_text, plain

LONGEST_INPUT = 4096  # Characters.
LARGEST_BODY = 128 * 1024  # Both texts at their longest, with every character escaped as a surrogate pair.

_Text = Annotated[str, msgspec.Meta(max_length=LONGEST_INPUT)]


class VoiceId(msgspec.Struct, frozen=True):
    id: str


class _Fields(msgspec.Struct, frozen=True):
    """Clients send null for what they leave unset, and fields that are meant for other servers."""

    input: _Text
    model: str | None = None
    voice: str | VoiceId | None = None
    instructions: _Text | None = None
    response_format: str | None = None
    speed: Annotated[float, msgspec.Meta(ge=SLOWEST, le=FASTEST)] | None = None
    stream_format: str | None = None
    seed: int | None = None
    language: str | None = None
    stream: bool | None = None


class Order(msgspec.Struct, frozen=True, kw_only=True):
    """What a client asks for, checked and with the defaults filled in."""

    text: str
    voice: str | None
    instruction: str | None
    format: str
    speed: float
    events: bool
    seed: int | None
    language: str | None
    stream: bool


def parse(body: bytes) -> Order:
    try:
        fields = msgspec.json.decode(body, type=_Fields)
    except msgspec.ValidationError as error:
        named = re.search(r"at `\$\.(\w+)|field `(\w+)`$", str(error))
        raise Refusal(400, str(error), param=(named[1] or named[2]) if named else None) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(400, f"the body is not JSON in UTF-8: {error}") from None
    try:
        check_text(fields.input)
    except InputError as error:
        raise Refusal(400, str(error), param="input") from None
    try:
        check_seed(fields.seed or 0)
    except InputError as error:
        raise Refusal(400, str(error), param="seed") from None
    events = _choice("stream_format", fields.stream_format, ("audio", "sse")) == "sse"
    if events and fields.stream is False:
        raise Refusal(400, "stream_format sse does not go with stream false", param="stream")
    return Order(
        text=fields.input,
        voice=fields.voice.id if isinstance(fields.voice, VoiceId) else fields.voice,
        instruction=plain(fields.instructions or "") or None,
        format=_choice("response_format", fields.response_format, FORMATS) or "mp3",
        speed=fields.speed or 1.0,
        events=events,
        seed=fields.seed,
        language=_choice("language", fields.language, LANGUAGES),
        stream=fields.stream is not False,
    )


def _choice(field: str, value: str | None, choices: tuple[str, ...]) -> str | None:
    if value is not None and value not in choices:
        raise Refusal(400, f"{field} must be one of {', '.join(choices)}, not {value[:40]!r}", param=field)
    return value
