"""One request's way through the pool: its text becomes segments, and they become audio in order."""

from collections import deque
from collections.abc import AsyncGenerator

import numpy as np
from numpy.typing import NDArray

from rocready.speech.model.interface import Audio, Finished
from rocready.speech.server.body import Order
from rocready.speech.server.messages import Answer, Fault, Segments, Speak, Split
from rocready.speech.server.pool import Pool, Ticket
from rocready.speech.server.refusal import Refusal
from rocready.speech.utterances import segment_seed

MOST_AHEAD = 4  # Segments of one request that may be under way or unread.


class Job:
    """Each segment queues behind those of other requests, so they take turns with a long one.

    Segments are submitted only as audio is taken, so a slow reader slows its own work down.
    """

    def __init__(self, pool: Pool, order: Order, voice: str, seed: int) -> None:
        self._pool, self._order, self._voice, self._seed = pool, order, voice, seed
        self._tickets: deque[Ticket] = deque()
        self.text_tokens = self.speech_tokens = 0

    async def audio(self) -> AsyncGenerator[NDArray[np.float32], None]:
        """Raises `Refusal`. Closing it, or cancelling its task, cancels the work."""
        try:
            work = Split(next(self._pool.numbers), self._order.text, self._order.language)
            self._tickets.append(self._pool.submit(work))
            split = await self._next()
            assert isinstance(split, Segments)
            self.text_tokens = split.tokens
            left = deque(enumerate(split.texts))
            while left or self._tickets:
                if not self._tickets:
                    self._submit(*left.popleft())
                answer = await self._next()
                while left and len(self._tickets) < MOST_AHEAD and self._pool.half_idle:
                    self._submit(*left.popleft())
                if isinstance(answer, Audio):
                    yield answer.samples
                elif isinstance(answer, Finished):
                    self.speech_tokens += answer.tokens
        finally:
            while self._tickets:
                self._pool.cancel(self._tickets.pop())

    def _submit(self, index: int, text: str) -> None:
        order = self._order
        work = Speak(
            ticket=next(self._pool.numbers),
            text=text,
            voice=self._voice,
            instruction=order.instruction,
            seed=segment_seed(self._seed, index),
            speed=order.speed,
            stream=order.stream,
        )
        self._tickets.append(self._pool.submit(work))

    async def _next(self) -> Answer:
        ticket = self._tickets[0]
        answer = await ticket.answers.get()
        if not isinstance(answer, Audio):
            self._tickets.popleft()
        if isinstance(answer, Fault) and answer.refused:
            raise Refusal(400, answer.message, param="input" if isinstance(ticket.work, Split) else None)
        if isinstance(answer, Fault):
            raise Refusal(500, answer.message, code="worker_error")
        return answer
