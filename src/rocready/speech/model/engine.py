"""Run requests together: a request joins the language model's batch as soon as a row of it is free.

The flow and the vocoder take one request at a time. Its hundreds of frames are a large batch already, and
its audio is then the same whatever ran beside it: the vocoder's phase magnifies any rounding in the mel.
"""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rocready.errors import InputError
from rocready.report import Finding
from rocready.speech.model import interface, prompts, weights
from rocready.speech.model.config import QWEN, Config, read_config
from rocready.speech.model.flow import BINS
from rocready.speech.model.interface import Audio, Event, Failed, Finished, Reference, Request, Settings
from rocready.speech.model.network import Checkpoints, Networks
from rocready.speech.model.utterance import MOST_FOR_EACH, BadSound, Utterance
from rocready.tuning.models import timing

_MOST_FINDINGS = 100


class SpeechEngine:
    """See `Engine` for what each method promises."""

    def __init__(
        self,
        config: Config,
        checkpoints: Checkpoints,
        encode: prompts.Encode,
        settings: Settings,
        folder: Path | None = None,
    ) -> None:
        interface.check_batch(settings.batch)
        self._config, self._encode, self._folder, self.batch = config, encode, folder, settings.batch
        self._findings: deque[Finding] = deque(maxlen=_MOST_FINDINGS)
        self.networks = Networks(config, checkpoints, settings, self._findings.append)
        self._lock, self._tickets = threading.Lock(), itertools.count()
        self._open: dict[int, Utterance] = {}  # In the order of arrival.
        self._cancelled: set[int] = set()
        self._rows: dict[int, Utterance] = {}

    @classmethod
    def load(cls, folder: Path, settings: Settings) -> "SpeechEngine":
        config, encode = read_config(folder), prompts.tokenizer(folder / QWEN)
        return cls(config, lambda name: weights.stored(folder / name), encode, settings, folder)

    @property
    def sample_rate(self) -> int:
        return self._config.sample_rate

    @property
    def device(self) -> str:
        return str(self.networks.device)

    @property
    def pending(self) -> int:
        return len(self._open)

    def count_tokens(self, text: str) -> int:
        return len(self._encode(prompts.bare(text)))

    def analyse(self, samples: NDArray[np.float32], rate: int) -> Reference:
        if self._folder is None:
            raise InputError("a model with seeded weights cannot analyse a recording")
        from rocready.speech.model import listening  # Slow to import, and a saved voice does not need it.

        return listening.analyse(self._folder, self._config, samples, rate)

    def take_findings(self) -> list[Finding]:
        with self._lock:
            return list(dict.fromkeys(self._findings.popleft() for _ in range(len(self._findings))))

    def submit(self, request: Request) -> int:
        _check(request, self._config)
        prompt = prompts.prompt_for(request, self._encode)
        if max(prompt.text) >= self.networks.language.text_tokens:
            raise InputError("the model's tokenizer has tokens that its weights lack")
        with self._lock:
            ticket = next(self._tickets)
            self._open[ticket] = Utterance(ticket, request, prompt, self._config.llm, self._findings.append)
        return ticket

    def cancel(self, ticket: int) -> None:
        with self._lock:
            if ticket in self._open:
                self._cancelled.add(ticket)

    def warm_up(self) -> None:
        if self.networks.device.type == "cpu":
            return
        try:
            with self.networks.active():
                self.networks.warm_up(self.batch)
        except RuntimeError as error:
            if not timing.is_out_of_memory(error):
                raise
        else:
            timing.release_memory(self.networks.device)
            return
        self.networks.release()  # Requests may need less, and make room for themselves.

    def run(self, requests: Iterable[Request]) -> Generator[Event, None, None]:
        indices: dict[int, int] = {}
        waiting = enumerate(requests)
        try:
            while True:
                while len(indices) < self.batch and (found := next(waiting, None)):
                    try:
                        indices[self.submit(found[1])] = found[0]
                    except InputError as error:
                        yield Failed(found[0], error)
                if not indices:
                    return
                for event in self.step():
                    index = indices[event.ticket] if isinstance(event, Audio) else indices.pop(event.ticket)
                    yield replace(event, ticket=index)
        finally:
            for ticket in indices:
                if utterance := self._open.get(ticket):
                    self._close(utterance)

    def step(self) -> list[Event]:
        with self._lock:
            leaving = [self._open[ticket] for ticket in sorted(self._cancelled)]
        events: list[Event] = [Finished(self._close(each), len(each.spoken), True) for each in leaving]
        if self._open:
            with self.networks.active():
                for concerned, work in self._work(events):
                    if not self._attempt(work, concerned, events):
                        break
        return events

    def _work(self, events: list[Event]) -> Iterator[tuple[list[Utterance], Callable[[], None]]]:
        """Each piece of a step, with the requests that fail if it does."""
        if not self._due():
            if self._rows:
                yield list(self._rows.values()), partial(self._advance, dict(self._rows), events)
            with self._lock:
                waiting = (each for each in self._open.values() if each not in self._rows.values())
                joining = list(itertools.islice(waiting, self.batch - len(self._rows)))
            for each in joining:
                yield [each], partial(self._admit, each)
        if due := self._due():  # One in a step, so that its audio does not wait for that of others.
            yield [due], partial(self._sound, due, events)

    def _due(self) -> Utterance | None:
        return next((each for each in self._rows.values() if each.due(self.networks.flow)), None)

    def _admit(self, utterance: Utterance) -> None:
        """A request that lost its row for lack of memory goes on from the tokens that it has."""
        language, prompt = self.networks.language, utterance.prompt
        row = min(set(range(self.batch)) - set(self._rows))
        self._rows[row] = utterance
        if not utterance.complete:
            language.reserve(self.batch, 1)
            scores = language.read(row, prompt.text, prompt.speech + utterance.drawn[:-1])
            if not utterance.drawn:
                utterance.draw(scores.numpy())

    def _advance(self, rows: dict[int, Utterance], events: list[Event]) -> None:
        given = {row: (each.drawn[-1], each.position) for row, each in rows.items()}
        scores = self.networks.language.advance(given).numpy()
        for row, each in rows.items():
            self._attempt(partial(each.draw, scores[row]), [each], events)

    def _sound(self, utterance: Utterance, events: list[Event]) -> None:
        if len(samples := utterance.sound(self.networks.flow, self.networks.vocoder)):
            events.append(Audio(utterance.ticket, samples))
        if utterance.complete:
            events.append(Finished(self._close(utterance), len(utterance.spoken)))

    def _attempt(self, work: Callable[[], None], concerned: list[Utterance], events: list[Event]) -> bool:
        """False if memory ran out, which takes every request's row."""
        try:
            work()
        except Exception as error:  # Whatever it is, the callers must hear of it.
            if not timing.is_out_of_memory(error):
                events += [Failed(self._close(each), self._explained(error)) for each in concerned]
                return True
        else:
            return True
        self._rows.clear()  # Out here the traceback, and the tensors that it held, are gone.
        self.networks.release()
        if self.batch > 1:
            self.batch //= 2
            message = f"Memory ran out, so the batch was halved to {self.batch}."
            self._findings.append(
                Finding("batch-halved", "warning", message, fix=self.networks.to_save_memory)
            )
        elif self.networks.stop_replaying():
            message = "Memory ran out, so graphs are no longer kept, and speech is slower."
            self._findings.append(Finding("no-graphs", "warning", message, fix=self.networks.to_save_memory))
        else:
            failure = MemoryError(f"memory ran out even for one request. {self.networks.to_save_memory}")
            events += [Failed(self._close(each), failure) for each in concerned if each.ticket in self._open]
        return False

    def _explained(self, error: Exception) -> Exception:
        if not isinstance(error, BadSound):
            return error
        if (name := self.networks.precision.name) != "fp32":
            return BadSound(f"{error} in {name}: use --precision fp32")
        return BadSound(f"{error}: check the weights, and the GPU with `rocready bench`")

    def _close(self, utterance: Utterance) -> int:
        self._rows = {row: each for row, each in self._rows.items() if each is not utterance}
        with self._lock:
            del self._open[utterance.ticket]
            self._cancelled.discard(utterance.ticket)
        return utterance.ticket


def _check(request: Request, config: Config) -> None:
    interface.check_speed(request.speed)
    interface.check_seed(request.seed)
    most = MOST_FOR_EACH * interface.MOST_TEXT_TOKENS
    if request.tokens is not None and not 1 <= request.tokens <= most:
        raise InputError(f"a request makes from 1 to {most} speech tokens")
    tokens, mel, speaker = request.reference.tokens, request.reference.mel, request.reference.speaker
    if not (
        tokens.ndim == 1
        and len(tokens) <= interface.LONGEST_RECORDING * interface.TOKENS_A_SECOND
        and ((tokens >= 0) & (tokens < min(config.llm.speech_token_size, config.flow.vocab_size))).all()
        and (mel.shape, speaker.shape) == ((2 * len(tokens), BINS), (config.flow.spk_embed_dim,))
        and mel.dtype == speaker.dtype == np.float32
        and np.isfinite(mel).all()
        and np.isfinite(speaker).all()
    ):
        raise InputError("the voice does not fit this model: make it again from its recording")
