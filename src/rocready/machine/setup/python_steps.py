"""The steps in a virtual environment: making it, the wheels, and a project's requirements."""

import ntpath
import os
import posixpath
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from rocready import catalog
from rocready.catalog.requirements import FROM_TORCH_INDEX, parsed
from rocready.errors import InputError
from rocready.machine.environment.shells import quote
from rocready.machine.host import Host
from rocready.machine.probes.python import interpreter_at
from rocready.machine.setup.interpreters import Environment, interpreter, pythons_for, suits
from rocready.machine.setup.ownership import made_by_setup
from rocready.machine.setup.project import HELD, Needs
from rocready.machine.setup.routes import NoRoute
from rocready.machine.setup.situation import Situation
from rocready.machine.setup.steps import Action, Run, Step, Write
from rocready.machine.systems.facts import Pythons

DEFAULT_FOLDER = ".venv-rocm"
# One line without double quotes, which Windows PowerShell would drop on the way to Python.
_WRITE_PINS = (
    "import importlib.metadata as m, re, sys; open(sys.argv[1], 'w').writelines("
    "d.metadata['Name'] + '==' + d.version + chr(10) for d in m.distributions() "
    f"if re.fullmatch('{HELD}', d.metadata['Name'].lower().replace('_', '-')))"
)


@dataclass
class Venv:
    folder: str
    windows: bool
    found: Environment | None
    """`None` on another machine."""
    base: tuple[str, ...] = ()
    """The interpreter that makes it, unless it is there."""
    needs: tuple[str, ...] = ()
    """The system's packages for that."""
    ours: bool = True
    """It is or was made by setup, so `undo` may remove it."""

    def path(self, *parts: str) -> str:
        return ntpath.join(self.folder, *parts) if self.windows else posixpath.join(self.folder, *parts)

    def program(self, name: str) -> str:
        return self.path("Scripts", f"{name}.exe") if self.windows else self.path("bin", name)

    def pip(self, *words: str) -> Run:
        return Run((self.program("python"), "-m", "pip", *words))

    def irreversible(self, remedy: str) -> str | None:
        return None if self.ours else f"The environment was there before. {remedy}"


def choose_venv(s: Situation) -> Venv:
    request, row, windows = s.request, s.place.row, s.place.windows
    pythons = pythons_for(s.route.channel, windows=windows) if s.route.channel else None
    folder = request.venv or (
        os.path.join(request.project or "", DEFAULT_FOLDER) if s.machine else DEFAULT_FOLDER
    )
    if not s.machine:
        if folder.startswith("~"):
            raise InputError("--venv for another machine cannot start with ~: give a full or a relative path")
        venv = Venv(_no_option(folder), windows, None)
        if request.python:
            venv.base = (_no_option(request.python),)
        else:
            _take_systems(s, venv, pythons)
        return venv
    active = Environment(os.environ.get("VIRTUAL_ENV", ""))
    if not (request.venv or request.project) and active.folder and has_wheels(s, active):
        folder = active.folder
    found = Environment(os.path.realpath(os.path.expanduser(folder)))
    venv = Venv(found.folder, windows, found)
    fresh = not os.path.lexists(venv.folder) or (os.path.isdir(venv.folder) and not os.listdir(venv.folder))
    venv.ours = fresh or made_by_setup(venv.folder) is not None
    if not (venv.ours or found.exists):
        raise InputError(f"{folder} is there, and is no virtual environment: name another folder with --venv")
    if found.exists and not suits(found.python_version, pythons):
        raise NoRoute(_wrong_python(f"{folder} has", found.python_version, pythons, "--venv and --python"))
    if found.exists and (not venv.ours or "pip" in found.names):
        if not os.path.exists(venv.program("python")):
            raise InputError(f"the interpreter of {folder} is gone: name another folder with --venv")
        return venv
    if request.python:
        named = interpreter(interpreter_at(Host(), request.python))
        if named is None:
            raise InputError(f"--python {request.python} did not answer as Python does")
        if not suits(named.version, pythons):
            raise NoRoute(_wrong_python(f"{request.python} is", named.version, pythons, "--python"))
        candidates = iter([named])
    else:
        paths = [shutil.which(row.python), shutil.which("python3"), sys.executable]
        paths = paths[:1] if s.route.channel is None else paths[::-1]
        candidates = filter(None, map(interpreter, filter(None, paths)))
    usable = next((each for each in candidates if suits(each.version, pythons) and each.has_pip), None)
    if usable:
        venv.base = (usable.path,)
    elif request.python:
        raise InputError(f"--python {request.python} has no ensurepip: install its venv package")
    else:
        _take_systems(s, venv, pythons)
    return venv


def has_wheels(s: Situation, found: Environment) -> bool:
    """Whether it has the route's wheels or, unless a version is asked for, others for the same targets."""
    channel, hip = s.route.channel, s.request.wants == "hip"
    if channel is None:
        return False
    name = "rocm" if hip else "torch"
    version = found.version(name) or ""
    if not hip and "+rocm" not in version:
        return False
    own = catalog.torch_build_of(f"+rocm{version}" if hip else version)
    if s.request.pin and own != (None if channel.nightly else channel):
        return False
    if own and own.publisher == "pytorch":
        return all(own.holds(gfx) is not False for gfx in s.route.targets) and found.satisfies([name])
    extras = ["libraries", "devel"] * hip + [f"device-{gfx}" for gfx in s.route.targets]
    return all(found.has_extra(name, each) for each in extras) and found.satisfies(
        [f"{name}[{','.join(extras)}]"]
    )


def venv_steps(s: Situation, venv: Venv, needs: Needs | None) -> Iterator[Step]:
    shared = ("--system-site-packages",) * (s.route.channel is None)
    yield Step(
        f"Make a virtual environment in {venv.folder}",
        (Run((*venv.base, "-m", "venv", *shared, venv.folder)),),
        done=not venv.base,
        unless=None if venv.found else _is_there(venv),
    )
    if venv.found and not venv.base and "pip" not in venv.found.names:
        ensure = Run((venv.program("python"), "-m", "ensurepip"))
        yield Step("Give it pip", (ensure,), irreversible=venv.irreversible("pip can uninstall itself."))
    if s.route.channel:
        yield from _wheels(s, venv, s.route.channel)
    if needs and (needs.origin or needs.extra):
        yield _project(venv, needs)


def _is_there(venv: Venv) -> str:
    if venv.windows:
        return f"Test-Path -LiteralPath {quote(venv.program('pip'), 'powershell')}"
    return f"[ -x {quote(venv.program('pip'), 'bash')} ]"


def _wheels(s: Situation, venv: Venv, channel: catalog.TorchChannel) -> Iterator[Step]:
    found, hip, targets = venv.found, s.request.wants == "hip", ", ".join(s.route.targets)
    index = s.request.index_url or s.request.address(channel.index)
    install = venv.pip("install", "--index-url", index, *_requirements(channel, s.route.targets, hip))
    done = bool(found and has_wheels(s, found))
    if found and done and venv.ours and not hip:
        done = found.names.issuperset(FROM_TORCH_INDEX)
    if hip:
        undo = venv.irreversible("`pip uninstall` removes the packages whose names start with rocm.")
        yield Step(
            f"Install the HIP compiler and libraries for {targets}", (install,), done, irreversible=undo
        )
        unpack = Run((venv.program("rocm-sdk"), "init"))
        done = bool(done and found and found.in_site("_rocm_sdk_devel"))
        yield Step("Unpack the headers and tools", (unpack,), done, irreversible=undo)
        return
    summary, actions, undo = f"Install PyTorch for {targets}", [install], "`pip uninstall torch` removes it."
    old = found.version("torch") if found else None
    if found and old and not has_wheels(s, found) and catalog.torch_build_of(old) != channel:
        # To pip, one build satisfies `torch` as well as another; and each Triton overwrites the others.
        stale = [name for name in sorted(found.names) if re.fullmatch(HELD, name)]
        actions.insert(0, venv.pip("uninstall", "--yes", *stale))
        summary, undo = f"Replace PyTorch {old} with a build for {targets}", f"Install torch {old} again."
    yield Step(summary, tuple(actions), done, irreversible=venv.irreversible(undo))


def _requirements(channel: catalog.TorchChannel, targets: list[str], hip: bool) -> list[str]:
    if hip:
        extras = ",".join(["libraries", "devel", *(f"device-{gfx}" for gfx in targets)])
        return [f"rocm[{extras}]" + f"=={channel.rocm}" * bool(channel.rocm)]
    merged = []
    for same in zip(*map(channel.requirements, targets), strict=True):
        first, *others = filter(None, map(parsed, same))
        first.extras = first.extras.union(*(each.extras for each in others))
        merged.append(str(first))
    return merged


def _project(venv: Venv, needs: Needs) -> Step:
    """pip keeps what a constraint names, or stops. So no package, however deep, can replace PyTorch."""
    wanted, limits = venv.path("rocready-requirements.txt"), venv.path("rocready-constraints.txt")
    held = venv.path("rocready-held.txt")
    files = [Write(wanted, needs.text), Write(limits, needs.constraints)]
    actions: list[Action] = [
        *(each for each in files if each.text),
        Run((venv.program("python"), "-c", _WRITE_PINS, held)),
    ]
    options = ("-c", held, *("-c", limits) * bool(needs.constraints))
    actions += [venv.pip("install", *options, "-r", wanted)] * bool(needs.text)
    actions += [venv.pip("install", "--no-deps", *words) for words in needs.folders]
    found = venv.found
    done = bool(found and not needs.folders and found.exists and found.satisfies(needs.requirements))
    undo = venv.irreversible("`pip freeze`, run beforehand, lists what to go back to.")
    parts = [f"the requirements in {needs.origin}"] * bool(needs.origin)
    parts += [f"rocready[{needs.extra}]"] * bool(needs.extra)
    summary = f"Install {' and '.join(parts)}, with PyTorch held as it is"
    return Step(summary, tuple(actions), done, irreversible=undo)


def _take_systems(s: Situation, venv: Venv, pythons: Pythons | None) -> None:
    row = s.place.row
    if not suits(row.python_version, pythons):
        raise NoRoute(_wrong_python(f"{s.place.name} has", row.python_version, pythons, "--python"))
    venv.base = (row.python, f"-{row.python_version}") if venv.windows else (row.python,)
    venv.needs = row.python_packages


def _wrong_python(subject: str, version: str | None, pythons: Pythons | None, options: str) -> str:
    assert pythons is not None
    wanted = f"{pythons.oldest} to {pythons.newest}"
    return f"{subject} Python {version}, and these wheels need {wanted}; name another with {options}"


def _no_option(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path
