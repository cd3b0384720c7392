"""Put the steps of a route in order. Nothing waits for a restart, so there is at most one, at the end."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from rocready.machine.environment.choosing import in_container, variables_for, variables_for_gpu
from rocready.machine.environment.shells import Setting, statement
from rocready.machine.setup.extras import add_rocready
from rocready.machine.setup.linux_steps import linux_steps
from rocready.machine.setup.project import project_folder, read_project
from rocready.machine.setup.python_steps import Venv, choose_venv, has_wheels, venv_steps
from rocready.machine.setup.situation import Situation
from rocready.machine.setup.steps import Export, Step
from rocready.machine.setup.windows_steps import windows_steps
from rocready.machine.snapshot import Rocblas
from rocready.report import Finding

PROFILE = "/etc/profile.d/rocready-rocm.sh"


@dataclass
class Software:
    steps: list[Step] = field(default_factory=list)
    venv: Venv | None = None
    settings: list[Setting] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def software(s: Situation, project_at: str | None = None) -> Software:
    """`project_at` is the project's folder where the steps run, if it is not the one given."""
    result, needs = Software(settings=list(_settings(s))), None
    venv = result.venv = choose_venv(s) if s.route.channel or s.request.project or s.request.extra else None
    if s.request.project and venv:
        folder = project_folder(s.request.project)
        seen_as = project_at or (os.path.abspath(folder) if s.machine else str(folder))
        needs = read_project(s.request.project, seen_as=seen_as, torch=_torch_series(s, venv))
    if s.request.extra and venv:
        needs = add_rocready(needs, s.request.extra, venv.program("python"), here=bool(s.machine))
    result.findings = needs.findings if needs else []
    tools = venv.needs if venv else ()
    if needs and "git+" in needs.text and not s.place.windows and not (s.host and s.host.which("git")):
        tools += ("git",)
    result.steps += (windows_steps if s.place.windows else linux_steps)(s, tools)
    if s.route.packages and result.settings:
        result.steps.append(_export(result.settings, PROFILE, s.text(PROFILE), system=True))
    if venv:
        result.steps += venv_steps(s, venv, needs)
    if venv and result.settings and not s.route.packages:
        text = venv.found.text("bin/activate") if venv.found and not venv.base else ""
        result.steps.append(_export(result.settings, venv.path("bin", "activate"), text, system=False))
    return result


def _settings(s: Situation) -> Iterator[Setting]:
    """What `rocready env` will say once the route is installed. On Windows no route needs a variable."""
    if s.place.windows:
        return
    version = s.route.rocm if s.route.rocm != "own" else None
    found = s.machine.snapshot if s.machine else None
    if found and found.gpus and not s.request.gpu and not s.place.wsl:
        library = Rocblas(host="other", binary="rocBLAS", targets=s.route.targets, loaded=True)
        needed = variables_for(replace(in_container(found), rocblas=[library])).variables
    else:
        # Without the machine, the order of its GPUs is not known.
        names = [chip.gfx for chip in s.chips]
        needed = variables_for_gpu(names, s.place.system, built=s.route.targets, rocm=version).variables
        needed = [each for each in needed if "VISIBLE" not in each.name]
    yield from (each for each in needed if each.value is not None)
    if s.route.packages and (s.route.packages != "own" or s.place.row.family == "arch"):
        yield Setting("PATH", "/opt/rocm/bin", prepend=True)


def _export(settings: list[Setting], path: str, text: str, *, system: bool) -> Step:
    missing = [each for each in settings if statement(each, "bash") not in text.split("\n")]
    summary = (
        f"Set {' and '.join(each.name for each in settings)} for {'every login' if system else 'its use'}"
    )
    return Step(summary, tuple(Export(path, each, system) for each in missing), done=not missing)


def _torch_series(s: Situation, venv: Venv) -> str | None:
    if venv.found and has_wheels(s, venv.found):
        return "".join(re.findall(r"^\d+\.\d+", venv.found.version("torch") or "")) or None
    return (s.route.channel.versions.rpartition(" ")[2] or None) if s.route.channel else None
