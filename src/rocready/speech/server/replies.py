"""Send a job's audio to its client, for as long as the client is there and reads."""

import asyncio
import base64
import contextlib
import tempfile
import threading
from collections.abc import AsyncIterator, Callable
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from starlette.types import Send

from rocready.speech.encoding import MEDIA_TYPES, Encoder, save
from rocready.speech.server.body import Order
from rocready.speech.server.jobs import Job
from rocready.speech.server.refusal import Refusal

_PIECE = 32 * 1024  # Bytes. Some readers of events take no line above 64 KiB, and base64 adds a third.


class Stalled(Exception):
    """The client has stopped reading."""


class Reply:
    """The status goes out with the first audio, so that an early error still gets its own."""

    def __init__(self, send: Send, order: Order, seed: int, timeout: float) -> None:
        self._send, self._order, self._timeout = send, order, timeout
        self._headers = {
            "content-type": "text/event-stream" if order.events else MEDIA_TYPES[order.format],
            "cache-control": "no-store",
            "x-accel-buffering": "no",  # Else nginx holds the stream back.
            "x-seed": str(seed),
        }
        self._encoding = threading.Lock()
        self.begun = False

    async def deliver(self, job: Job, rate: Callable[[], int]) -> None:
        """`rate` is known once there is audio."""
        async with contextlib.aclosing(job.audio()) as chunks:
            first = await anext(chunks)
            self._headers["x-sample-rate"] = str(rate())
            await (self._stream if self._order.stream else self._whole)(first, chunks, rate())
        if self._order.events:
            usage = {
                "input_tokens": job.text_tokens,
                "output_tokens": job.speech_tokens,
                "total_tokens": job.text_tokens + job.speech_tokens,
            }
            await self._body(_event({"type": "speech.audio.done", "usage": usage}), more=False)
        else:
            await self._body(b"", more=False)

    async def break_off(self, refusal: Refusal) -> None:
        """After the status. Plain audio is left without its last chunk, which clients report as an error."""
        if self._order.events:
            with contextlib.suppress(Stalled):
                await self._body(_event({"type": "error", **refusal.body}), more=False)

    async def _stream(
        self, first: NDArray[np.float32], rest: AsyncIterator[NDArray[np.float32]], rate: int
    ) -> None:
        encoder = Encoder(self._order.format, rate)
        try:
            await self._audio(await self._encode(encoder.write, first))
            async for samples in rest:
                await self._audio(await self._encode(encoder.write, samples))
        finally:
            last = await self._encode(encoder.close)
        await self._audio(last)

    async def _whole(
        self, first: NDArray[np.float32], rest: AsyncIterator[NDArray[np.float32]], rate: int
    ) -> None:
        """Through files, since the longest input at the slowest speed is an hour of audio."""
        with tempfile.TemporaryFile() as raw, tempfile.TemporaryFile() as file:
            raw.write(first.tobytes())
            async for samples in rest:
                raw.write(samples.tobytes())
            raw.seek(0)
            chunks = (np.frombuffer(data, np.float32) for data in iter(lambda: raw.read(_PIECE), b""))
            await asyncio.to_thread(save, file, chunks, self._order.format, rate)
            self._headers["content-length"] = str(file.tell())
            file.seek(0)
            while piece := file.read(_PIECE):
                await self._body(piece)

    async def _encode(self, call: Callable[..., bytes], *arguments: Any) -> bytes:
        """In a thread. A cancelled call runs on there, and the lock keeps the next one behind it."""

        def locked() -> bytes:
            with self._encoding:
                return call(*arguments)

        return await asyncio.to_thread(locked)

    async def _audio(self, data: bytes) -> None:
        for start in range(0, len(data), _PIECE):
            piece = data[start : start + _PIECE]
            if self._order.events:
                piece = _event({"type": "speech.audio.delta", "audio": base64.b64encode(piece).decode()})
            await self._body(piece)

    async def _body(self, data: bytes, *, more: bool = True) -> None:
        if not self.begun:
            headers = [(name.encode(), value.encode()) for name, value in self._headers.items()]
            await self._send({"type": "http.response.start", "status": 200, "headers": headers})
            self.begun = True
        sending = asyncio.ensure_future(
            self._send({"type": "http.response.body", "body": data, "more_body": more})
        )
        try:
            # Before Python 3.12, wait_for can swallow a cancellation.
            if not (await asyncio.wait([sending], timeout=self._timeout))[0]:
                raise Stalled
            sending.result()
        finally:
            sending.cancel()


def _event(content: dict[str, object]) -> bytes:
    return b"data: " + msgspec.json.encode(content) + b"\n\n"
