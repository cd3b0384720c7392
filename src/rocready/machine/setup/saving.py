"""A plan as a file."""

import os

from rocready import journal
from rocready.errors import InputError
from rocready.home import expanded
from rocready.machine.environment.shells import shell_named
from rocready.machine.setup import containers
from rocready.machine.setup.planning import Plan
from rocready.machine.setup.routes import NoRoute
from rocready.machine.setup.scripts import Format, powershell_script, shell_script

_FORMATS: dict[str, Format] = {"bash": "shell", "powershell": "powershell"}
_FORMATS |= {"docker": "dockerfile", "dockerfile": "dockerfile"}


def format_named(name: str) -> Format:
    found = "shell" if name.strip().lower() == "shell" else _FORMATS.get(shell_named(name) or "")
    if found is None:
        raise InputError(f"--script takes shell, powershell or dockerfile, not {name[:40]!r}")
    return found


def script(plan: Plan, kind: str | None = None) -> str:
    """`kind` is `shell`, `powershell` or `dockerfile`; by default, that of the system's shell."""
    s = plan.situation
    if s is None:
        raise InputError("there is no route, and so no script")
    own: Format = "powershell" if s.place.windows else "shell"
    chosen = format_named(kind) if kind else own
    if chosen == "dockerfile":
        try:
            return containers.image(s, plan.title)[0]
        except NoRoute as reason:
            raise InputError(str(reason)) from None
    if chosen != own:
        raise InputError(f"the steps for {s.place.name} need --script {own}")
    return (powershell_script if s.place.windows else shell_script)(plan.title, plan.steps, s.place)


def save_script(plan: Plan, path: str | os.PathLike[str], kind: str | None = None) -> str:
    """The format follows the file's name, unless `kind` is given. `undo` restores a file that was there."""
    file = expanded(path).absolute()
    by_name = {".sh": "shell", ".bash": "shell", ".ps1": "powershell"}.get(file.suffix.lower())
    image = "dockerfile" in file.name.lower() or "containerfile" in file.name.lower()
    text = script(plan, kind or by_name or ("dockerfile" if image else None))
    change = journal.Change(file, text.encode(), 0o755 if text.startswith("#!") else None)
    journal.apply([change], summary=f"setup: write {file.name}", root=file.parent)
    return text
