"""The routes."""

import asyncio
import contextlib
import secrets
import time
import unicodedata
from collections.abc import Sequence

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from rocready.report import Progress
from rocready.speech.server import body
from rocready.speech.server.access import check_caller
from rocready.speech.server.jobs import Job
from rocready.speech.server.options import Options
from rocready.speech.server.pool import Pool
from rocready.speech.server.refusal import Refusal
from rocready.speech.server.replies import Reply, Stalled

MODEL = "cosyvoice3"
OPENAI_VOICES = frozenset(
    "alloy ash ballad cedar coral echo fable marin nova onyx sage shimmer verse".split()  # noqa: SIM905
)
_SPEECH = "/v1/audio/speech"
_BODY_SECONDS = 30


class App:
    """An ASGI application. The first of `voices` is the default."""

    def __init__(self, pool: Pool, voices: Sequence[str], options: Options, progress: Progress) -> None:
        self._pool, self._voices, self._options, self._progress = pool, voices, options, progress
        self._created = int(time.time())
        self._pages = {
            "/v1/audio/voices": self._voice_list,
            "/v1/models": lambda: {"object": "list", "data": [self._model()]},
            f"/v1/models/{MODEL}": self._model,
        }
        self.requests = 0
        """Those that have been admitted and have not ended."""
        self.closing = asyncio.Event()
        """Set it to end them."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._route(Request(scope, receive), send)
        except Refusal as refusal:
            response = JSONResponse(refusal.body, refusal.status, refusal.headers)
        except (ClientDisconnect, Stalled):
            return
        if response:
            await response(scope, receive, send)

    async def _route(self, request: Request, send: Send) -> Response | None:
        path = request.scope["path"].rstrip("/")
        if path == "/health" and request.method in ("GET", "HEAD"):
            return self._health(request)
        check_caller(request.headers, self._options.key)
        if path not in (_SPEECH, "/health", *self._pages):
            raise Refusal(404, f"there is no route {path[:80] or '/'}; speech is at {_SPEECH}")
        methods = ("POST",) if path == _SPEECH else ("GET", "HEAD")
        if request.method not in methods:
            refusal = Refusal(405, f"{path} takes {methods[0]}")
            return JSONResponse(refusal.body, refusal.status, {"allow": ", ".join(methods)})
        if path != _SPEECH:
            return JSONResponse(self._pages[path]())
        await self._speech(request, send)
        return None

    def _health(self, request: Request) -> Response:
        """A probe without the key learns the status alone."""
        workers = self._pool.health()
        ready = sum(worker.state == "ready" for worker in workers)
        if not self._pool.started:
            status = "starting"
        else:
            status = "ok" if ready == len(workers) else "degraded" if ready else "down"
        content: dict[str, object] = {"status": status}
        with contextlib.suppress(Refusal):
            check_caller(request.headers, self._options.key)
            content |= {
                "requests": self.requests,
                "capacity": self._capacity,
                "waiting": self._pool.waiting,
                "tasks": len(asyncio.all_tasks()),
                "workers": msgspec.to_builtins(workers),
            }
        return JSONResponse(content, 200 if status in ("ok", "degraded") else 503)

    def _model(self) -> dict[str, object]:
        return {"id": MODEL, "object": "model", "created": self._created, "owned_by": "rocready"}

    def _voice_list(self) -> dict[str, object]:
        """`data` is in OpenAI's style. `voices` is for clients that expect the names alone."""
        common = {"object": "audio.voice", "type": "audio_sample", "created_at": self._created}
        data = [{"id": name, "name": name, **common} for name in self._voices]
        return {"object": "list", "data": data, "voices": list(self._voices), "default": self._voices[0]}

    def _voice(self, name: str | None) -> str:
        name = unicodedata.normalize("NFC", name or "")
        if name in self._voices:
            return name
        if not name or name == "default" or name.lower() in OPENAI_VOICES:
            return self._voices[0]
        message = f"there is no voice {name[:80]!r}: /v1/audio/voices lists them"
        raise Refusal(400, message, code="voice_not_found", param="voice")

    @property
    def _capacity(self) -> int:
        return self._pool.places + self._options.queue

    async def _speech(self, request: Request, send: Send) -> None:
        order = body.parse(await _read(request))
        voice = self._voice(order.voice)
        if self.requests >= self._capacity:
            raise Refusal(429, f"the queue is full, with {self.requests} requests", code="queue_full")
        seed = secrets.randbits(32) if order.seed is None else order.seed
        reply = Reply(send, order, seed, self._options.timeout)
        self.requests += 1
        try:
            await self._attend(reply, Job(self._pool, order, voice, seed), request)
        except Refusal as refusal:
            if not reply.begun:
                raise
            await reply.break_off(refusal)
        finally:
            self.requests -= 1

    async def _attend(self, reply: Reply, job: Job, request: Request) -> None:
        """Delivers, unless the client leaves or the server closes first."""
        delivery = asyncio.create_task(reply.deliver(job, lambda: self._pool.sample_rate))
        closing = asyncio.create_task(self.closing.wait())
        tasks = [delivery, closing, asyncio.create_task(request.receive())]  # Only a disconnection is left.
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            outcome, *_ = await asyncio.gather(*tasks, return_exceptions=True)
        if isinstance(outcome, Refusal | Stalled):
            raise outcome
        if isinstance(outcome, Exception):
            self._progress.notice(f"error: a request failed with {outcome!r}")
            raise Refusal(500, f"the server failed with {outcome!r}")
        if closing in done and delivery not in done:
            raise Refusal(503, "the server is stopping", code="stopping")


async def _read(request: Request) -> bytes:
    too_large = Refusal(413, f"the body is larger than {body.LARGEST_BODY} bytes", code="body_too_large")
    if int(request.headers.get("content-length", 0)) > body.LARGEST_BODY:
        raise too_large

    async def collect() -> bytes:
        data = bytearray()
        async for piece in request.stream():
            data += piece
            if len(data) > body.LARGEST_BODY:
                raise too_large
        return bytes(data)

    try:
        return await asyncio.wait_for(collect(), _BODY_SECONDS)
    except asyncio.TimeoutError:
        raise Refusal(408, f"the body did not arrive in {_BODY_SECONDS} s") from None
