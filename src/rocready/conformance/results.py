"""The report that a card's owner sends in. Keys may be added; `FORMAT` rises if one changes its meaning."""

from typing import Literal

import msgspec

from rocready.report import Result

FORMAT = 1

Outcome = Literal["matched", "differed", "failed", "not-built", "skipped"]
"""`differed`: it ended well and printed something else. `failed`: it did not end well, or not in time."""


class Device(msgspec.Struct, frozen=True):
    """What the HIP runtime told a program that was built and started like all the others."""

    arch: str
    ran_on: Literal["gpu", "emulator"]
    name: str
    target_id: str
    """With its features, as in `gfx90a:sramecc+:xnack-`."""
    wavefront: int
    runtime_version: int


class ProgramResult(msgspec.Struct, frozen=True):
    program: str
    arch: str
    outcome: Outcome
    digest: str
    """Of the program and its recorded output, to tell their versions apart."""
    detail: str = ""


class ConformanceReport(Result, kw_only=True):
    format: int = FORMAT
    rocready: str
    date: str
    complete: bool = False
    """False in what a run leaves that was cut short."""
    system: str
    hip: str
    """The compiler's version."""
    devices: list[Device]
    results: list[ProgramResult] = msgspec.field(default_factory=list)


class Listed(msgspec.Struct, frozen=True):
    name: str
    summary: str


class ProgramList(Result, kw_only=True):
    programs: list[Listed]
