"""The server's life, from starting its workers to a signal or the loss of the last one."""

import asyncio
import contextlib
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from types import FrameType

import uvicorn

from rocready.errors import InputError
from rocready.report import Finding, Progress, Result
from rocready.speech.server.access import url_of
from rocready.speech.server.app import App
from rocready.speech.server.messages import Start
from rocready.speech.server.options import Options
from rocready.speech.server.pool import Pool

GRACE_SECONDS = 5  # For the requests that are under way when a signal comes.
ENCODING_THREADS = 4
_TICK = 0.05


class _Http(uvicorn.Server):  # type: ignore[misc]
    signals = 0

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Only counts. uvicorn's own would raise the signal again while workers are still there."""
        self.signals += 1


class _Log(Progress):
    """A full disk or a closed terminal loses the line, and not the task that wrote it and its requests."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def notice(self, message: str) -> None:
        with contextlib.suppress(OSError):
            self._progress.notice(message)

    def finding(self, finding: Finding) -> None:
        with contextlib.suppress(OSError):
            self._progress.finding(finding)


async def run(listener: socket.socket, start: Start, options: Options, progress: Progress) -> Result:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(ENCODING_THREADS))
    progress = _Log(progress)
    pool = Pool(start, options.devices, options.timeout, progress)
    app = App(pool, list(start.voices), options, progress)
    http = _Http(
        uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="critical",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=GRACE_SECONDS + 1,
        )
    )
    url = url_of(listener)
    serving = asyncio.create_task(http.serve([listener]))
    pool.open()
    try:
        progress.notice(f"Loading the model; {url}/health tells when it is ready")
        announced = False
        while not (http.signals or pool.broken or serving.done()):
            if pool.started and not announced:
                announced = True
                devices, voice = ", ".join(options.devices), next(iter(start.voices))
                progress.notice(f"Ready at {url}/v1 on {devices}; the default voice is {voice!r}")
            await asyncio.sleep(_TICK)
        http.should_exit = True
        deadline = time.monotonic() + GRACE_SECONDS
        while app.requests and pool.started and http.signals == 1 and time.monotonic() < deadline:
            await asyncio.sleep(_TICK)
    finally:
        http.should_exit = True
        app.closing.set()
        await asyncio.sleep(_TICK)
        await pool.close()
        http.force_exit = True
        await serving
    if not pool.broken or http.signals:
        return Result()
    if not pool.started:
        raise InputError(pool.broken)
    return Result(findings=[Finding("no-worker", "error", f"the last worker is lost: {pool.broken}")])
