"""How a server is set up."""

from dataclasses import dataclass, field

from rocready.speech.model.interface import Settings
from rocready.speech.speaker import Model


@dataclass(frozen=True, kw_only=True)
class Options:
    host: str = "127.0.0.1"
    port: int = 8000  # 0 is any free one.
    key: str | None = field(default=None, repr=False)
    voices: tuple[str, ...] = ()  # A saved name, FILE or NAME=FILE. The first is the default.
    transcripts: tuple[str, ...] = ()  # None, or one for each file.
    devices: tuple[str, ...] = ()  # A worker for each. With none, one for each GPU, or else the CPU.
    model: Model = field(default_factory=lambda: Model(settings=Settings(batch=8)))  # Its device is not used.
    queue: int = 32  # Requests that are admitted beyond the workers' batches.
    timeout: float = 300  # Seconds that a worker may give no sign of life, or a client read nothing.
