"""Run `rocready serve` as a user would, and look at it from outside."""

import contextlib
import http.client
import json
import os
import re
import subprocess
import sys
import time
from typing import NamedTuple

import openai
import psutil

SHORT = "a"
LONG = "A word and a word and a word and more of them. " * 80
"""Far more than any test waits for."""


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.06)
    return found


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Usage(NamedTuple):
    threads: int
    descriptors: int
    memory: int


class Server:
    def __init__(self, folder, *arguments, key=None):
        """`folder` takes its log, and is its ROCREADY_HOME and its working folder."""
        self.key, self._log = key, folder / "log"
        env = {name: value for name, value in os.environ.items() if not name.startswith("ROCREADY_")}
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "rocready", "serve", "--port", "0", *map(str, arguments)],
                env={**env, "ROCREADY_HOME": str(folder), **({"ROCREADY_API_KEY": key} if key else {})},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self.process.pid).children():
                child.kill()
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text()

    def logged(self, pattern):
        def look():
            ended = self.process.poll() is not None
            found = re.search(pattern, self.log)
            assert found or not ended, self.log
            return found

        return until(look)

    @property
    def port(self):
        return int(self.logged(r"http://127\.0\.0\.1:(\d+)/health")[1])

    def client(self, **options):
        settings = {"api_key": self.key or "unused", "max_retries": 0, "timeout": 120, **options}
        direct = openai.DefaultHttpxClient(trust_env=False)
        return openai.OpenAI(base_url=f"http://127.0.0.1:{self.port}/v1", http_client=direct, **settings)

    def open(self, method, path, body=None, headers=None):
        """A connection whose request has been sent."""
        if headers is None:
            headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        return connection

    def ask(self, *arguments, **options):
        """The status and the JSON."""
        with contextlib.closing(self.open(*arguments, **options)) as connection:
            response = connection.getresponse()
            return response.status, json.load(response)

    def order(self, text, **fields):
        return self.open("POST", "/v1/audio/speech", {"input": text, "response_format": "pcm", **fields})

    def health(self):
        return self.ask("GET", "/health")[1]

    def total(self, count):
        return sum(worker[count] for worker in self.health()["workers"])

    def work(self):
        """Everything that an idle server has none of."""
        health = self.health()
        held = {key: sum(worker[key] for worker in health["workers"]) for key in ("tickets", "pending")}
        return {"requests": health["requests"], "waiting": health["waiting"], **held}

    def settle(self, seconds=20):
        until(lambda: not any(self.work().values()), seconds)

    def usage(self):
        """Of the server, and then of each worker."""
        server = psutil.Process(self.process.pid)
        return [
            Usage(each.num_threads(), each.num_fds(), each.memory_info().rss)
            for each in (server, *server.children())
        ]


def events(response):
    return [json.loads(line.removeprefix(b"data: ")) for line in response if line.strip()]
