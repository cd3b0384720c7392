"""What goes into the speech engine and what comes out. Importing this does not import PyTorch."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rocready.errors import InputError
from rocready.report import Finding

PRECISIONS = ("fp32", "fp16", "bf16")
SLOWEST, FASTEST = 0.25, 4.0
SHORTEST_RECORDING, LONGEST_RECORDING = 0.5, 30.0  # Seconds.
MOST_TEXT_TOKENS = 200  # In the text of one request.
MOST_PROMPT_TOKENS = 300  # In its transcript or its instruction.
LARGEST_BATCH = 64
LARGEST_SEED = 2**64 - 1
TOKENS_A_SECOND = 25


def check_speed(speed: float) -> None:
    if not SLOWEST <= speed <= FASTEST:
        raise InputError(f"the speed is from {SLOWEST:g} to {FASTEST:g}, not {speed:g}")


def check_seed(seed: int) -> None:
    if not 0 <= seed <= LARGEST_SEED:
        raise InputError(f"the seed is from 0 to {LARGEST_SEED}, not {seed}")


def check_batch(batch: int) -> None:
    if not 1 <= batch <= LARGEST_BATCH:
        raise InputError(f"the batch is from 1 to {LARGEST_BATCH}, not {batch}")


@dataclass(frozen=True, eq=False)
class Reference:
    """All that the model keeps of a recording."""

    tokens: NDArray[np.int32]  # (n,), 25 a second.
    mel: NDArray[np.float32]  # (2n, 80)
    speaker: NDArray[np.float32]  # (192,)


@dataclass(frozen=True, eq=False)
class Request:
    """One segment of normalised text. The engine adds the model's own system prompt and end marker.

    With an instruction the transcript is not used. With neither, the voice is cloned without a transcript.
    """

    text: str
    reference: Reference
    transcript: str | None = None
    instruction: str | None = None
    seed: int = 0
    speed: float = 1.0
    stream: bool = False  # Several chunks, the first of them early, in place of one.
    tokens: int | None = None  # For benchmarks: make exactly this many speech tokens, 25 for a second.


@dataclass(frozen=True)
class Settings:
    device: str | None = None  # cpu, cuda or cuda:N. None is the best GPU, or else the CPU.
    precision: str = "fp32"
    batch: int = 1  # The most requests that run together.
    memory_fraction: float | None = None  # Of the GPU's memory.
    graphs: bool = True  # Record the launches of a step once and replay them. Only on a GPU.


@dataclass(frozen=True, eq=False)
class Audio:
    ticket: int
    samples: NDArray[np.float32]  # Mono, finite, within -1 and 1.


@dataclass(frozen=True)
class Finished:
    ticket: int
    tokens: int  # How many speech tokens were spoken.
    cancelled: bool = False


@dataclass(frozen=True)
class Failed:
    ticket: int
    error: Exception  # An InputError where the request or a setting is the cause.


Event = Audio | Finished | Failed


class Engine(Protocol):
    """A loaded model. `rocready.speech.model.load(folder, settings)` makes one.

    One thread calls `step` or `run`; any thread may call the rest. Every ticket gets its `Audio` in order,
    and then exactly one `Finished` or `Failed`.
    """

    @property
    def sample_rate(self) -> int: ...

    @property
    def device(self) -> str:
        """As PyTorch names it."""

    @property
    def pending(self) -> int:
        """How many tickets have not had their last event."""

    def count_tokens(self, text: str) -> int: ...

    def analyse(self, samples: NDArray[np.float32], rate: int) -> Reference:
        """Takes a mono recording at any rate. Raises InputError if it is too short or too long."""

    def submit(self, request: Request) -> int:
        """Queues a request, which joins those that are running as soon as there is room. Returns its ticket.

        Raises InputError for a request that is past a limit or does not fit this model.
        """

    def warm_up(self) -> None:
        """On an idle engine: has the GPU find its kernels and record its graphs for the usual lengths."""

    def cancel(self, ticket: int) -> None:
        """The ticket ends at the next step. One that has ended already is ignored."""

    def step(self) -> list[Event]:
        """Does a little of the pending work, and never waits for more. Errors come as `Failed`."""

    def run(self, requests: Iterable[Request]) -> Generator[Event, None, None]:
        """Submits and steps, on an idle engine. Here a ticket is the request's index, and a request that
        `submit` refuses is a `Failed`. Closing the iterator cancels what is left.
        """

    def take_findings(self) -> list[Finding]:
        """Warnings since the last call, such as a batch that was halved for lack of memory."""
