"""What the user asks for."""

import re
from dataclasses import dataclass, fields
from typing import Literal
from urllib.parse import urlsplit

from rocready.errors import InputError
from rocready.machine.environment.shells import CONTROL

Goal = Literal["torch", "hip"]
_GOALS: dict[str, Goal] = {"torch": "torch", "pytorch": "torch", "hip": "hip", "hipcc": "hip"}
_EXTRAS = {"speech": "speech", "speak": "speech", "cosyvoice": "speech", "bench": "bench"}
_GOALS |= dict.fromkeys(_EXTRAS, "torch")
_LONGEST = 2000


@dataclass(frozen=True, kw_only=True)
class Request:
    """The fields are the options of `rocready setup`. Without `gpu` and `os`, it is for this machine."""

    goal: str = "torch"
    gpu: str | None = None
    os: str | None = None
    rocm: str | None = None
    packages: bool = False
    venv: str | None = None
    python: str | None = None
    project: str | None = None
    root: str | None = None
    index_url: str | None = None
    mirror: str | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            option = "--for" if field.name == "goal" else f"--{field.name.replace('_', '-')}"
            if not isinstance(value, str):
                continue
            if not value.strip() or len(value) > _LONGEST:
                raise InputError(f"{option} takes from 1 to {_LONGEST} characters")
            if CONTROL.search(value if field.name in ("venv", "python", "project") else value.strip()):
                raise InputError(f"{option} holds a line break, a control character or invalid text")
            if field.name in ("index_url", "mirror") and not _is_address(value):
                raise InputError(f"{option} must be an http:// or https:// address, without spaces or quotes")
        if self.goal.strip().lower() not in _GOALS:
            raise InputError(f"--for takes torch, hip, speech or bench, not {self.goal[:40]!r}")
        if self.project is not None and self.wants == "hip":
            raise InputError("--project installs beside PyTorch: leave out --for hip")
        if self.rocm is not None and not re.fullmatch(r"nightly|[0-9]{1,4}(\.[0-9]{1,4}){0,2}|", self.pin):
            raise InputError(f"--rocm takes a version such as 6.4, or nightly, not {self.rocm[:40]!r}")

    @property
    def wants(self) -> Goal:
        return _GOALS[self.goal.strip().lower()]

    @property
    def extra(self) -> str | None:
        """The extra of rocready that goes beside PyTorch."""
        return _EXTRAS.get(self.goal.strip().lower())

    @property
    def pin(self) -> str:
        """`6.4` for `ROCm 6.4`, `v6.4` or `6.4.x`; empty for the default."""
        text = (self.rocm or "").strip().lower()
        return re.sub(r"^(rocm[ _-]?|v)(?=\d)|(?<=\d)(\.[x*]|-\d+)$|^(latest|stable)$", "", text)

    def address(self, url: str) -> str:
        """Where to fetch `url` from."""
        return f"{self.mirror.rstrip('/')}/{url.removeprefix('https://')}" if self.mirror else url


def _is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        plain = not re.search(r"""[\s"'#\\]""", text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and plain
    except ValueError:
        return False
