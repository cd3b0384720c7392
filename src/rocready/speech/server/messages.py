"""What the server and a worker say to each other, over the worker's standard input and output.

Both ends are this package in processes of one user, so a message is a pickle behind its length.
"""

import asyncio
import pickle
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from rocready.report import Finding
from rocready.speech.model.interface import Audio, Finished, Settings
from rocready.speech.server.casting import Cast

_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class Start:
    """The first message. Answered by `Ready` or by `Unable`."""

    folder: Path
    settings: Settings
    voices: Cast
    threads: int


@dataclass(frozen=True)
class Split:
    """Answered by `Segments` or by `Fault`."""

    ticket: int
    text: str
    language: str | None


@dataclass(frozen=True)
class Speak:
    """One segment. Answered by any number of `Audio`, and then by `Finished` or `Fault`."""

    ticket: int
    text: str
    voice: str
    instruction: str | None
    seed: int
    speed: float
    stream: bool


@dataclass(frozen=True)
class Cancel:
    ticket: int


@dataclass(frozen=True)
class Ready:
    sample_rate: int


@dataclass(frozen=True)
class Unable:
    """The worker's last word."""

    message: str


@dataclass(frozen=True)
class Pulse:
    """The engine has come back from a step."""

    pending: int


@dataclass(frozen=True)
class Segments:
    ticket: int
    texts: list[str]
    tokens: int


@dataclass(frozen=True)
class Fault:
    ticket: int
    message: str
    refused: bool = False  # The request is the cause.


Answer = Segments | Audio | Finished | Fault
FromWorker = Ready | Unable | Pulse | Finding | Answer
ToWorker = Start | Split | Speak | Cancel


def pack(message: FromWorker | ToWorker) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(data)) + data


def read(stream: IO[bytes]) -> Any:
    """`None` once the other end has gone."""
    head = stream.read(_LENGTH.size)
    if len(head) < _LENGTH.size:
        return None
    (size,) = _LENGTH.unpack(head)
    data = stream.read(size)
    return pickle.loads(data) if len(data) == size else None


async def receive(stream: asyncio.StreamReader) -> Any:
    """`None` once the other end has gone."""
    try:
        (size,) = _LENGTH.unpack(await stream.readexactly(_LENGTH.size))
        return pickle.loads(await stream.readexactly(size))
    except (asyncio.IncompleteReadError, ConnectionError):
        return None
