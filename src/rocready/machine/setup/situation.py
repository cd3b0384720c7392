"""What a plan starts from. Whether a step is done is read from the machine, never from a record of a run."""

import functools
import os
import re
import sys
from dataclasses import dataclass

from rocready import process
from rocready.machine.host import Host
from rocready.machine.probes.access import group_members, login_name
from rocready.machine.setup.chips import Chip
from rocready.machine.setup.request import Request
from rocready.machine.setup.routes import Route
from rocready.machine.setup.steps import Expansion
from rocready.machine.snapshot import Snapshot
from rocready.machine.systems.places import Place

_INSTALLED = re.compile(r"^Package: (\S+)\n(?:.+\n){0,3}?Status: \w+ ok installed$", re.MULTILINE)


@dataclass
class Machine:
    """One that can be examined: this one, or the one under `--root`."""

    host: Host
    snapshot: Snapshot
    root: str | None

    @property
    def privileged(self) -> bool:
        """Whether its system can be changed without sudo."""
        if sys.platform == "win32":
            return True
        return os.geteuid() in (0, os.stat(self.root).st_uid if self.root else 0)

    @property
    def login(self) -> str | None:
        if self.root:
            return login_name(self.host)
        if sys.platform == "win32":
            return None
        import pwd

        try:
            return (os.geteuid() == 0 and os.environ.get("SUDO_USER")) or pwd.getpwuid(os.getuid()).pw_name
        except KeyError:
            return None

    @functools.cached_property
    def groups(self) -> dict[str, list[str]]:
        return group_members(self.host)

    @functools.cached_property
    def packages(self) -> set[str]:
        """The names of the system's packages that are fully installed."""
        if status := self.host.text("/var/lib/dpkg/status", 64 << 20):
            return set(_INSTALLED.findall(status))
        if folders := self.host.names("/var/lib/pacman/local"):
            return {name.rsplit("-", 2)[0] for name in folders}
        if not any(map(self.host.exists, ("/var/lib/rpm", "/usr/lib/sysimage/rpm"))):
            return set()
        form = "%{NAME} %{NAME}-%{VERSION}-%{RELEASE}.%{ARCH}\n"
        root = ("--root", self.root) if self.root else ()
        return set(process.run(("rpm", *root, "-qa", "--qf", form), timeout=60).text.split())


@dataclass
class Situation:
    request: Request
    place: Place
    chips: list[Chip]
    route: Route
    machine: Machine | None
    """`None` for another machine, which is taken to be newly installed."""

    @property
    def host(self) -> Host | None:
        return self.machine.host if self.machine else None

    def has(self, *packages: str) -> bool:
        return self.machine is not None and self.machine.packages.issuperset(packages)

    def text(self, path: str) -> str:
        return self.machine.host.text(path) if self.machine else ""

    def for_kernel(self, names: tuple[str, ...]) -> tuple[str, ...]:
        kernel = self.machine.snapshot.system.kernel if self.machine else ""
        if re.fullmatch(r"[\w.+-]+", kernel):
            return tuple(name.format(kernel=kernel) for name in names)
        asked = (f'"{name.format(kernel="$(uname -r)")}"' for name in names)
        return tuple(Expansion(word) if "$" in word else word.strip('"') for word in asked)
