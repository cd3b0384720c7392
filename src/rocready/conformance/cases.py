"""The programs and projects that have a recorded output."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from rocready.conformance.results import Listed, ProgramList
from rocready.errors import InputError

PROGRAMS = Path(__file__).with_name("programs")


@dataclass(frozen=True)
class Case:
    name: str
    source: Path
    """One `.cu` file, or a project's folder."""
    expected: Path

    @property
    def commands(self) -> tuple[str, str] | None:
        """How a project is built, and how it is run."""
        if not self.source.is_dir():
            return None
        lines = (self.source / "run.txt").read_text("utf-8-sig").strip().splitlines()
        if len(lines) != 2:
            raise InputError(f"{self.source / 'run.txt'} must hold a build command, then a run command")
        return lines[0], lines[1]

    @property
    def summary(self) -> str:
        if commands := self.commands:
            return f"A project that is built with {commands[0].split()[0]}"
        return self.source.read_text("utf-8-sig", "replace").partition("\n")[0].lstrip("/ ").rstrip()

    @property
    def digest(self) -> str:
        files = sorted(self.source.rglob("*")) if self.source.is_dir() else [self.source, self.expected]
        return hashlib.sha256(b"\0".join(path.read_bytes() for path in files if path.is_file())).hexdigest()[
            :12
        ]


def find_cases(names: Iterable[str] = (), folder: str | Path | None = None) -> list[Case]:
    """Those that `names` choose, or all. A name is a program's, a topic such as `warp`, or a pattern."""
    root = PROGRAMS if folder is None else Path(folder).absolute()
    cases = [Case(path.stem, path, path.with_suffix(".expected")) for path in sorted(root.glob("*.cu"))]
    projects = (path.parent for path in sorted(root.glob("projects/*/run.txt")))
    cases += [Case(f"project-{path.name}", path, path / "expected.txt") for path in projects]
    cases = [case for case in cases if case.expected.is_file()]
    if not cases:
        raise InputError(f"{root} holds no NAME.cu with a NAME.expected beside it")
    chosen: set[Case] = set()
    for name in names:
        patterns = (name.removesuffix(".cu"), f"{name}-*")
        found = [case for case in cases if any(fnmatchcase(case.name, each) for each in patterns)]
        if not found:
            raise InputError(f"no program is called {name!r}: see `rocready conformance --list`")
        chosen.update(found)
    return [case for case in cases if case in chosen or not chosen]


def list_programs(names: Iterable[str] = (), *, folder: str | Path | None = None) -> ProgramList:
    """The programs that `run_conformance` would run, each with what it exercises."""
    return ProgramList(programs=[Listed(case.name, case.summary) for case in find_cases(names, folder)])
