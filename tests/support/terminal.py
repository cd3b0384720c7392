"""Run a program on a pseudo-terminal, as a person would."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

ROCREADY = [sys.executable, "-m", "rocready"]


class Terminal:
    def __init__(self, command, *, columns=100, cwd=None, **variables):
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
        inherited = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "FORCE_COLOR", "COLUMNS")}
        self._child = subprocess.Popen(
            list(map(str, command)),
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            cwd=cwd,
            env=inherited | {"TERM": "xterm"} | {key: str(value) for key, value in variables.items()},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)
        self.text = ""

    def _read(self):
        if not select.select([self._ours], [], [], 120)[0]:
            self._child.kill()
            raise TimeoutError(self.text)
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
            self.text += os.read(self._ours, 1 << 16).decode(errors="replace").replace("\r", "")
            return True
        return False

    def wait_for(self, text):
        while text not in self.text:
            assert self._read(), self.text
        return self

    def type(self, keys):
        """Once the program waits: Python misses a signal that comes in the instant before it blocks."""
        status, deadline = Path(f"/proc/{self._child.pid}/stat"), time.monotonic() + 30
        while status.read_text().rpartition(") ")[2][0] in "RD" and time.monotonic() < deadline:
            time.sleep(0.002)
        os.write(self._ours, keys.encode())
        return self

    def end(self):
        """The exit status, and all that was shown."""
        while self._read():
            pass
        os.close(self._ours)
        return self._child.wait(), self.text
