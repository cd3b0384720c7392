"""The server's hold on one worker process."""

import asyncio
import contextlib
import signal
import sys
import time
from typing import Any

from rocready.speech.server import messages

# The pipes are put aside before any import, since libraries print. The search path is the server's, which
# keeps the working folder out of it.
_PROGRAM = """
import os, sys
pipes = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
from rocready.speech.server.worker import main
main(*pipes)
"""
_EXIT_SECONDS = 5


class WorkerProcess:
    def __init__(self, child: asyncio.subprocess.Process) -> None:
        self._child = child
        self.pid = child.pid
        self.heard = time.monotonic()
        self.cause: str | None = None  # Why it ended or is ending, where more is known than its status.

    @classmethod
    async def start(cls) -> "WorkerProcess":
        pipe = asyncio.subprocess.PIPE
        return cls(
            await asyncio.create_subprocess_exec(
                sys.executable, "-c", _PROGRAM, *sys.path, stdin=pipe, stdout=pipe, start_new_session=True
            )
        )

    def send(self, message: messages.ToWorker) -> None:
        assert self._child.stdin
        if not self._child.stdin.is_closing():
            self._child.stdin.write(messages.pack(message))

    async def receive(self) -> Any:
        """`None` once the process has gone, or has been told to."""
        assert self._child.stdout
        message = await messages.receive(self._child.stdout)
        self.heard = time.monotonic()
        return message

    def kill(self, cause: str) -> None:
        """A worker keeps nothing that must be saved. `receive` ends at once, even if a driver holds it."""
        self.cause = self.cause or cause
        with contextlib.suppress(ProcessLookupError):
            self._child.kill()
        self._child._transport.close()  # type: ignore[attr-defined]

    async def wait(self) -> str:
        """Returns why it ended."""
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._child.wait(), _EXIT_SECONDS)
        status = self._child.returncode
        if status is not None and status < 0:
            self.kill(f"signal {-status} ended it ({signal.strsignal(-status)})")
        else:
            self.kill("it closed its pipe" if status is None else f"it exited with status {status}")
        assert self.cause
        return self.cause
