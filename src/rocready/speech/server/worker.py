"""A worker process: one engine on one device, which does what the server's messages ask."""

import dataclasses
import os
import queue
import signal
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, NoReturn

from rocready.errors import InputError
from rocready.speech import text
from rocready.speech.model import load
from rocready.speech.model.config import read_config
from rocready.speech.model.interface import Audio, Engine, Event, Failed, Request
from rocready.speech.server import messages
from rocready.speech.server.messages import Cancel, Fault, Speak, Split, Start
from rocready.speech.speaker import Speaker
from rocready.speech.utterances import transcript_for
from rocready.speech.voices import Voice

_SPLITTERS = 2  # So that a long text does not hold up a short one.
_PULSE_SECONDS = 0.2


class _Link:
    """The pipes to the server. When they close, the process ends, whatever it is doing."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.inbox: queue.SimpleQueue[messages.ToWorker] = queue.SimpleQueue()
        self._outgoing, self._lock = outgoing, threading.Lock()
        threading.Thread(target=self._listen, args=(incoming,), daemon=True).start()

    def send(self, message: messages.FromWorker) -> None:
        try:
            with self._lock:
                self._outgoing.write(messages.pack(message))
                self._outgoing.flush()
        except OSError:
            os._exit(0)

    def _listen(self, incoming: IO[bytes]) -> None:
        try:
            while (message := messages.read(incoming)) is not None:
                self.inbox.put(message)
        finally:
            os._exit(0)


def main(incoming: int, outgoing: int) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server decides when its workers end.
    link = _Link(open(incoming, "rb"), open(outgoing, "wb"))  # noqa: SIM115
    try:
        start = link.inbox.get()
        assert isinstance(start, Start)
        _Loop(link, *_load(start)).run()
    except Exception as error:
        link.send(messages.Unable(_describe(error)))
    os._exit(1)


def _load(start: Start) -> tuple[Engine, dict[str, Voice]]:
    read_config(start.folder)  # A fault in it is told without the seconds that PyTorch's import takes.
    from rocready.tuning.models.pytorch import torch

    torch.set_num_threads(min(start.threads, torch.get_num_threads()))
    if start.settings.device != "cpu":
        torch.cuda.set_device(start.settings.device)
    engine = load(start.folder, start.settings)
    speaker, voices = Speaker(engine, start.folder), {}
    for name, found in start.voices.items():
        try:
            voices[name] = speaker.heard(found)
            speaker.check(voices[name])
        except InputError as error:
            raise InputError(f"voice {name}: {error}") from None
    engine.warm_up()
    if engine.device != "cpu":  # Beside a CPU's synthesis, the second that this takes would not be noticed.
        text.normalise("This 1 sentence loads the grammars of numbers.")
    return engine, voices


class _Loop:
    def __init__(self, link: _Link, engine: Engine, voices: dict[str, Voice]) -> None:
        self._link, self._engine, self._voices = link, engine, voices
        self._tickets: dict[int, int] = {}  # The server's, by the engine's.
        self._splitters = ThreadPoolExecutor(_SPLITTERS)
        self._splits: dict[int, Future[None]] = {}

    def run(self) -> NoReturn:
        self._report_findings()
        self._link.send(messages.Ready(self._engine.sample_rate))
        told, last = 0, 0.0
        while True:
            while not (self._engine.pending and self._link.inbox.empty()):
                self._obey(self._link.inbox.get())
            events = self._engine.step()
            if self._engine.pending != told or events or time.monotonic() > last + _PULSE_SECONDS:
                told, last = self._engine.pending, time.monotonic()
                self._link.send(messages.Pulse(told))
                self._report_findings()
            for event in events:
                self._pass_on(event)
            if any(isinstance(event, Failed) for event in events):
                _check_device(self._engine.device)

    def _obey(self, message: messages.ToWorker) -> None:
        if isinstance(message, Speak):
            self._speak(message)
        elif isinstance(message, Split):
            self._splits[message.ticket] = future = self._splitters.submit(self._split, message)
            future.add_done_callback(lambda _: self._splits.pop(message.ticket))
        elif isinstance(message, Cancel):
            if (split := self._splits.get(message.ticket)) and split.cancel():
                self._link.send(Fault(message.ticket, "cancelled"))
            for own, theirs in self._tickets.items():
                if theirs == message.ticket:
                    self._engine.cancel(own)

    def _split(self, message: Split) -> None:
        try:
            texts = text.segments(message.text, self._engine.count_tokens, message.language)
            tokens = sum(map(self._engine.count_tokens, texts))
            self._link.send(messages.Segments(message.ticket, texts, tokens))
        except Exception as error:
            self._link.send(_fault(message.ticket, error, by_request=True))

    def _speak(self, message: Speak) -> None:
        voice = self._voices[message.voice]
        request = Request(
            text=message.text,
            reference=voice.reference,
            transcript=transcript_for(message.text, voice),
            instruction=message.instruction,
            seed=message.seed,
            speed=message.speed,
            stream=message.stream,
        )
        try:
            self._tickets[self._engine.submit(request)] = message.ticket
        except Exception as error:
            self._link.send(_fault(message.ticket, error, by_request=True))

    def _pass_on(self, event: Event) -> None:
        ticket = self._tickets[event.ticket] if isinstance(event, Audio) else self._tickets.pop(event.ticket)
        if isinstance(event, Failed):
            self._link.send(_fault(ticket, event.error, by_request=False))
        else:
            self._link.send(dataclasses.replace(event, ticket=ticket))

    def _report_findings(self) -> None:
        for finding in self._engine.take_findings():
            self._link.send(finding)


def _check_device(device: str) -> None:
    """After some errors a GPU fails every call until its process ends. Then this raises, which ends it."""
    from rocready.tuning.models.pytorch import torch

    if device != "cpu":
        torch.cuda.synchronize(device)


def _fault(ticket: int, error: Exception, *, by_request: bool) -> Fault:
    return Fault(ticket, _describe(error), refused=by_request and isinstance(error, InputError))


def _describe(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"{type(error).__name__}: {error}".partition("\n")[0]
