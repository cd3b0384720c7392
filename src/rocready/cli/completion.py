"""`rocready completion`, and the values that Tab offers."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer
from typer.core import TyperOption

from rocready.errors import InputError

_SHELLS = ("bash", "zsh", "fish", "powershell")


def completion(shell: Annotated[str, typer.Argument(metavar="SHELL", help=", ".join(_SHELLS))]) -> None:
    """Print a shell's script for Tab completion.

    bash, in ~/.bashrc: eval "$(rocready completion bash)"

    zsh, in ~/.zshrc after compinit: eval "$(rocready completion zsh)"

    fish: rocready completion fish > ~/.config/fish/completions/rocready.fish
    """
    from typer.completion import get_completion_script  # type: ignore[attr-defined]

    if shell not in _SHELLS:
        raise InputError(f"no completion for {shell[:40]!r}: give {', '.join(_SHELLS)}")
    print(get_completion_script(prog_name="rocready", complete_var="_ROCREADY_COMPLETE", shell=shell))


def add_values(command: Any, path: str = "") -> None:
    """Only a call that completes pays for this. A parameter without values here completes file names."""
    path = f"{path} {command.name}".strip()
    for each in getattr(command, "commands", {}).values():
        add_values(each, path)
    for parameter in command.params:
        keys = (f"{path} {parameter.name}", *parameter.opts)
        if values := next((_VALUES[key] for key in keys if key in _VALUES), None):
            model = TyperOption(param_decls=["--model"], autocompletion=_matching(values))
            parameter.shell_complete = model.shell_complete


def _matching(values: Callable[[], Iterable[str]]) -> Callable[[Any, Any, str], list[str]]:
    def complete(_: Any, __: Any, typed: str) -> list[str]:
        earlier, comma, last = typed.rpartition(",")
        return [earlier + comma + each for each in dict.fromkeys(values()) if each.startswith(last)]

    return complete


def _targets() -> list[str]:
    from rocready.catalog import targets

    return [each.gfx for each in targets()]


def _systems() -> list[str]:
    from rocready.machine.systems.places import known_names

    return ["linux", *known_names()]


def _shells() -> Iterable[str]:
    from rocready.machine.environment.shells import SHELLS

    return SHELLS


def _programs() -> list[str]:
    from rocready.conformance.cases import find_cases

    return [case.name for case in find_cases()]


def _workloads() -> list[str]:
    from rocready.schemas import RESULTS
    from rocready.tuning.bench.workloads import WORKLOADS

    more = (name.removeprefix("bench ") for name in RESULTS if name.startswith("bench "))
    return [*(each.name for each in WORKLOADS), *more]


def _schemas() -> list[str]:
    from rocready.schemas import RESULTS

    return [name.split()[0] for name in RESULTS]


def _entries() -> list[str]:
    from rocready import journal

    return [entry.id for entry in journal.history().entries]


_VALUES: dict[str, Callable[[], Iterable[str]]] = {
    "--arch": _targets,
    "--os": _systems,
    "--shell": _shells,
    "gpus query": _targets,
    "conformance names": _programs,
    "bench workloads": _workloads,
    "schema command": _schemas,
    "completion shell": lambda: _SHELLS,
    "undo which": _entries,
}
"""By option, or by command and parameter."""
