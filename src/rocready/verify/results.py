"""What `verify` returns."""

from pathlib import Path
from typing import Literal

import msgspec

from rocready.port import PortResult
from rocready.port.lines import line_in_original
from rocready.report import Finding, Result

Rung = Literal["translated", "compiled", "linked", "emulated", "ran"]


class TargetResult(msgspec.Struct):
    arch: str
    reached: Rung
    matched: bool | None = None
    """Whether the program's output was right; None if there was nothing to compare it with."""
    files: list[str] = []
    """What the build made that holds code for this target."""
    programs: list[str] = []
    """The executables among those, and the ones that load a library among those."""


class VerifyResult(Result, kw_only=True):
    targets: list[TargetResult]
    build: str
    workdir: str | None = None


class VerifiedPort(PortResult, kw_only=True):
    """What `port --run` prints: the port's keys and findings, with those of `verify`."""

    targets: list[TargetResult]

    @classmethod
    def of(cls, ported: PortResult, verified: VerifyResult, source: Path) -> "VerifiedPort":
        """The build and the run name lines of the port. Here all lines are those of `source`."""
        root = source if source.is_dir() else source.resolve().parent
        edited = {change.path for change in ported.changes if change.action == "modify"}

        def in_source(finding: Finding) -> Finding:
            if not (ported.output and finding.line and finding.path and finding.path in edited):
                return finding
            line = line_in_original(root / finding.path, Path(ported.output, finding.path), finding.line)
            return msgspec.structs.replace(finding, line=line)

        fields = msgspec.structs.asdict(ported)
        fields["findings"] = [*ported.findings, *map(in_source, verified.findings)]
        return cls(**fields, targets=verified.targets)
