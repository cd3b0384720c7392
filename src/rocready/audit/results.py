"""What `audit` returns."""

import datetime
from typing import Literal

import msgspec

from rocready.catalog.packages import Status
from rocready.report import Result

Verdict = Literal["native", "portable", "partial", "cuda-only", "no-gpu"]
ClaimStatus = Literal["none", "holds", "stale", "unfounded"]


class Unavailable(msgspec.Struct, frozen=True, tag_field="kind", tag="unavailable"):
    """A signal that could not be read. It is never a count of zero."""

    reason: str
    available: bool = False


class Commit(msgspec.Struct, frozen=True):
    id: str
    date: datetime.date
    subject: str


class History(msgspec.Struct, frozen=True, tag_field="kind", tag="history"):
    """The counts are for the 90 days before the newest commit, without merges."""

    newest: Commit
    age_days: int
    commits: int
    amd_commits: int
    amd_docs_commits: int
    """Those whose only change about AMD is in the docs."""
    cuda_commits: int
    last_amd: Commit | None
    cuda_commits_since: int | None
    """Since `last_amd`."""
    complete: bool
    """False for a shallow clone, whose counts are lower bounds."""
    available: bool = True


class Issues(msgspec.Struct, frozen=True, tag_field="kind", tag="issues"):
    total: int
    open: int
    sampled: int
    """The newest issues from outsiders whose comments were read."""
    answered: int
    median_hours: float | None
    """To a maintainer's first comment."""
    newest_open: list[str]
    incomplete: str | None = None
    """Why the counts are lower bounds."""
    available: bool = True


class Requirement(msgspec.Struct, frozen=True):
    """A dependency that is made for CUDA."""

    name: str
    status: Status
    required: bool
    path: str
    line: int | None
    advice: str
    swap: str | None = None
    index: str | None = None
    targets: tuple[str, ...] = ()
    """Those that its AMD version is known to serve. Empty: not stated."""


class CardAnswer(msgspec.Struct, frozen=True):
    arch: str
    runs: Literal["yes", "after-changes", "no", "unknown"]
    """As the source reads: nothing was run."""
    reason: str


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    summary: str
    command: str | None = None


class Reach(msgspec.Struct, frozen=True):
    """How much of the CUDA code `port` would handle."""

    files: int
    handled: int
    method: Literal["translated", "estimated"]
    """`port` read the code; or the tree is too large for that, and only its library headers were judged."""


class CompiledUnit(msgspec.Struct, frozen=True):
    path: str
    arch: str
    status: Literal["compiled", "failed", "unchecked"]
    ported: bool
    """It was compiled after `port`, and not as it is."""


class AuditResult(Result, kw_only=True):
    repository: str
    folder: str | None
    """Where its files are. None if they were read from a commit."""
    verdict: Verdict
    reason: str
    claim: ClaimStatus
    claimed_gpus: list[str]
    backends: list[str]
    """The portable frameworks and APIs that it uses."""
    build_targets: list[str]
    amd_ci: bool
    history: History | Unavailable
    issues: Issues | Unavailable
    requirements: list[Requirement]
    targets: list[CardAnswer]
    port: Reach | None
    units: list[CompiledUnit]
    steps: list[Step]
    suppressed: int = 0
    sources: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """The lines of the files that findings point into, if they were asked for."""


class Comparison(Result, kw_only=True):
    """Its findings are those of all the repositories, with each one's name in front of the path."""

    repositories: list[AuditResult]
