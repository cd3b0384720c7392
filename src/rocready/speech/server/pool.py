"""The workers, and the one queue of work that feeds them."""

import asyncio
import dataclasses
import itertools
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from rocready.report import Finding, Progress
from rocready.speech.model.interface import Audio, Finished
from rocready.speech.server import messages
from rocready.speech.server.messages import Answer, Fault, Speak, Split, Start
from rocready.speech.server.processes import WorkerProcess

State = Literal["starting", "ready", "restarting", "dead"]


class WorkerHealth(msgspec.Struct):
    device: str
    state: State = "starting"
    pid: int | None = None
    tickets: int = 0
    """Texts and segments that it was given and has not answered."""
    pending: int = 0
    """Segments in its engine, by its own count."""
    largest_batch: int = 0
    spoken: int = 0
    cancelled: int = 0
    errors: int = 0
    restarts: int = 0
    last_error: str | None = None


@dataclass(eq=False)
class Ticket:
    """One piece of work. Unless it is cancelled, its last answer always comes."""

    work: Split | Speak
    answers: asyncio.Queue[Answer] = field(default_factory=asyncio.Queue)
    cancelled: bool = False


@dataclass(eq=False)
class _Worker:
    health: WorkerHealth
    process: WorkerProcess | None = None
    tickets: dict[int, Ticket] = field(default_factory=dict)

    @property
    def load(self) -> int:
        return sum(isinstance(ticket.work, Speak) for ticket in self.tickets.values())


class Pool:
    """A worker is given no more than its batch. The rest waits here, where it outlives a worker's death.

    Everything runs on one event loop.
    """

    def __init__(self, start: Start, devices: Sequence[str], timeout: float, progress: Progress) -> None:
        self._start, self._timeout, self._progress = start, timeout, progress
        self._workers = [_Worker(WorkerHealth(device)) for device in devices]
        self._waiting: deque[Ticket] = deque()
        self._keepers: list[asyncio.Task[None]] = []
        self._closed = False
        self.numbers = itertools.count()
        self.sample_rate = 0
        self.started = False
        self.broken: str | None = None  # Why a worker could not start at first, or why none is left.

    def open(self) -> None:
        self._keepers += [asyncio.create_task(self._keep(worker)) for worker in self._workers]
        self._watchdog = asyncio.create_task(self._watch())

    async def close(self) -> None:
        """Fails what is left and ends every worker."""
        self._closed = True
        self._watchdog.cancel()
        for worker in self._workers:
            if worker.process:
                worker.process.kill("the server is stopping")
        self._dispatch()
        await asyncio.gather(*self._keepers)

    @property
    def places(self) -> int:
        """How many segments can run at once."""
        return self._start.settings.batch * sum(worker.health.state != "dead" for worker in self._workers)

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def half_idle(self) -> bool:
        """Whether one more segment would leave half the places free for newcomers."""
        ready = self._ready()
        return 2 * (sum(worker.load for worker in ready) + 1) <= self._start.settings.batch * len(ready)

    def health(self) -> list[WorkerHealth]:
        return [msgspec.structs.replace(each.health, tickets=len(each.tickets)) for each in self._workers]

    def submit(self, work: Split | Speak) -> Ticket:
        ticket = Ticket(work)
        self._waiting.append(ticket)
        self._dispatch()
        return ticket

    def cancel(self, ticket: Ticket) -> None:
        """Its place is free once the worker has answered. A ticket that has ended is ignored."""
        ticket.cancelled = True
        if ticket in self._waiting:
            self._waiting.remove(ticket)
        for worker in self._workers:
            if worker.process and ticket.work.ticket in worker.tickets:
                worker.process.send(messages.Cancel(ticket.work.ticket))

    def _ready(self) -> list[_Worker]:
        return [
            worker
            for worker in self._workers
            if worker.health.state == "ready" and worker.process and not worker.process.cause
        ]

    def _dispatch(self) -> None:
        for ticket in list(self._waiting):
            if self._closed:
                ticket.answers.put_nowait(Fault(ticket.work.ticket, "the server is stopping"))
            elif worker := self._least_loaded(needs_place=isinstance(ticket.work, Speak)):
                assert worker.process
                if not worker.tickets:
                    worker.process.heard = time.monotonic()
                worker.tickets[ticket.work.ticket] = ticket
                worker.process.send(ticket.work)
            else:
                continue
            self._waiting.remove(ticket)

    def _least_loaded(self, *, needs_place: bool) -> _Worker | None:
        able = [each for each in self._ready() if not needs_place or each.load < self._start.settings.batch]
        return min(able, key=lambda worker: len(worker.tickets), default=None)

    async def _keep(self, worker: _Worker) -> None:
        """Runs the worker, and replaces it for as long as the replacements start."""
        health = worker.health
        while not self._closed:
            cause = await self._run(worker)
            had_started = health.state == "ready"
            health.state = "restarting" if had_started else "dead"
            health.pid, health.pending, health.last_error = None, 0, cause
            message = cause if self._closed else f"the worker on {health.device} ended: {cause}"
            while worker.tickets:
                number, ticket = worker.tickets.popitem()
                ticket.answers.put_nowait(Fault(number, message))
            if self._closed:
                return
            if had_started:
                health.restarts += 1
                self._progress.notice(f"{message}; starting another")
            elif self.started and self.places:
                self._progress.notice(f"no worker starts on {health.device}, so it is left out: {cause}")
                return
            else:
                self.broken = self.broken or cause
                return

    async def _run(self, worker: _Worker) -> str:
        """One process's life. Returns why it ended."""
        try:
            worker.process = process = await WorkerProcess.start()
        except OSError as error:
            return f"cannot start a process: {error.strerror}"
        worker.health.pid = process.pid
        settings = dataclasses.replace(self._start.settings, device=worker.health.device)
        process.send(dataclasses.replace(self._start, settings=settings))
        if self._closed:
            process.kill("the server is stopping")
        while (message := await process.receive()) is not None:
            self._hear(worker, process, message)
        worker.process = None
        return await process.wait()

    def _hear(self, worker: _Worker, process: WorkerProcess, message: messages.FromWorker) -> None:
        health = worker.health
        if isinstance(message, messages.Pulse):
            health.pending = message.pending
            health.largest_batch = max(health.largest_batch, message.pending)
        elif isinstance(message, messages.Ready):
            health.state, self.sample_rate = "ready", message.sample_rate
            self.started = self.started or len(self._ready()) == len(self._workers)
            self._dispatch()
        elif isinstance(message, messages.Unable):
            process.cause = message.message
        elif isinstance(message, Finding):
            self._progress.finding(message)
        else:
            self._answer(worker, message)

    def _answer(self, worker: _Worker, answer: Answer) -> None:
        ticket, health = worker.tickets[answer.ticket], worker.health
        if not ticket.cancelled:
            ticket.answers.put_nowait(answer)
        if isinstance(answer, Audio):
            return
        del worker.tickets[answer.ticket]
        if ticket.cancelled:
            health.cancelled += isinstance(ticket.work, Speak)
        elif isinstance(answer, Fault) and not answer.refused:
            health.errors, health.last_error = health.errors + 1, answer.message
            self._progress.notice(f"{health.device}: error: {answer.message}")
        elif isinstance(answer, Finished):
            health.spoken += 1
        self._dispatch()

    async def _watch(self) -> None:
        """A GPU that hangs leaves its process alive."""
        while True:
            await asyncio.sleep(min(1, self._timeout / 4))
            for worker in self._workers:
                process = worker.process
                if process and worker.tickets and time.monotonic() > process.heard + self._timeout:
                    process.kill(f"it gave no sign of life for {self._timeout:g} s")
