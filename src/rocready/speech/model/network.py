"""The three networks of one model on one device, and the settings that they run under."""

import contextlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

import numpy as np

from rocready.errors import InputError
from rocready.report import Finding
from rocready.speech.model.config import Config
from rocready.speech.model.flow import BINS, LONGEST_GRAPH, Flow
from rocready.speech.model.interface import Reference, Settings
from rocready.speech.model.language import FIRST_CAPACITY, LanguageModel
from rocready.speech.model.precision import precision_for
from rocready.speech.model.replay import Replay
from rocready.speech.model.shapes import rounded
from rocready.speech.model.vocoder import Vocoder
from rocready.speech.model.weights import Take
from rocready.tuning.models import timing
from rocready.tuning.models.devices import cap_memory, pick_device
from rocready.tuning.models.pytorch import torch

Checkpoints = Callable[[str], AbstractContextManager[Take]]
"""Opens `llm.pt`, `flow.pt` or `hift.pt`."""


class DoesNotFit(InputError):
    pass


class Networks:
    def __init__(
        self, config: Config, checkpoints: Checkpoints, settings: Settings, warn: Callable[[Finding], None]
    ) -> None:
        self.config, self.device = config, pick_device(settings.device)
        self.precision = precision_for(settings)
        share = settings.memory_fraction
        if share is not None and cap_memory(float(share), self.device) is None:
            warn(
                Finding("no-memory-cap", "warning", "--memory-fraction caps a GPU, and this runs on the CPU.")
            )
        self._stream = torch.cuda.Stream(self.device) if self.device.type == "cuda" else None
        # The language model's graphs go when its cache grows; the others stay.
        self._replays = [Replay(self.device, settings.graphs, warn) for _ in range(2)]
        try:
            with self.active():
                with checkpoints("llm.pt") as take:
                    self.language = LanguageModel(take, config, self.precision.dtype, self._replays[0])
                with checkpoints("flow.pt") as take:
                    self.flow = Flow(take, config.flow, self.precision.dtype, self._replays[1])
                with checkpoints("hift.pt") as take:
                    self.vocoder = Vocoder(take, config.hift, self._replays[1])
        except (RuntimeError, MemoryError) as error:
            if not timing.is_out_of_memory(error):
                raise
            raise DoesNotFit(f"the model does not fit in memory. {self.to_save_memory}") from None
        timing.release_memory(self.device)

    @property
    def to_save_memory(self) -> str:
        half = "use --precision fp16, " if self.precision.name == "fp32" else ""
        return f"Close other programs, {half}or raise --memory-fraction."

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """With TF32 off, and without cuDNN's attention, which compiles for each shape."""
        kinds = torch.nn.attention.SDPBackend
        with (
            torch.inference_mode(),
            self.precision.active(),
            torch.nn.attention.sdpa_kernel([kinds.FLASH_ATTENTION, kinds.EFFICIENT_ATTENTION, kinds.MATH]),
            torch.cuda.stream(self._stream) if self._stream else contextlib.nullcontext(),
        ):
            try:
                yield
            finally:
                if self._stream:  # A recording that fails leaves another stream current.
                    self._stream = torch.cuda.current_stream(self.device)

    def release(self) -> None:
        """Give back all memory but that of the weights."""
        for each in self._replays:
            each.clear()
        self.language.release()
        timing.release_memory(self.device)

    def stop_replaying(self) -> bool:
        """Whether there was anything to stop."""
        before = any(each.enabled for each in self._replays)
        for each in self._replays:
            each.enabled = False
        return before

    def warm_up(self, rows: int) -> None:
        """Run each usual shape twice, the largest first, so that the others fit in its memory."""
        silent = Reference(
            np.zeros(0, np.int32),
            np.zeros((0, BINS), np.float32),
            np.ones(self.config.flow.spk_embed_dim, np.float32),
        )
        for length in sorted({Flow.length_for(each) for each in range(128, LONGEST_GRAPH + 1)}, reverse=True):
            self.flow.mel(silent, [0] * (length // 2), steps=2)
        for length in self.vocoder.windows[::-1] * 2:
            self.vocoder.samples(torch.zeros(length - 1, BINS, device=self.device))
        self.language.reserve(rows, FIRST_CAPACITY)
        for length in (512, 384, 256, 192, 128, 96, 64, 48, 32) * 2:
            self.language.read(0, [0], [0] * (length - 3))
        for count in sorted({min(rounded(each + 1), rows) for each in range(rows)}) * 2:
            for position in (0, FIRST_CAPACITY - 1):
                self.language.advance({count - 1: (0, position)})
