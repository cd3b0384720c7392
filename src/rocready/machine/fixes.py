"""What to do about a problem, as data that can be shown for the user's shell or carried out."""

import re
import shlex
from typing import Literal

import msgspec


class Command(msgspec.Struct, frozen=True, tag="command", tag_field="kind"):
    words: tuple[str, ...]
    """The word `$USER` stands for the user's login name, which a snapshot does not hold."""
    root: bool = False


class SetVariable(msgspec.Struct, frozen=True, tag="set", tag_field="kind"):
    name: str
    value: str


class UnsetVariable(msgspec.Struct, frozen=True, tag="unset", tag_field="kind"):
    name: str
    set_in: str | None = None
    """`FILE:LINE` of the assignment, where it is known."""


class AddToPath(msgspec.Struct, frozen=True, tag="add-to-path", tag_field="kind"):
    folder: str


Action = Command | SetVariable | UnsetVariable | AddToPath


class Fix(msgspec.Struct, frozen=True, omit_defaults=True):
    summary: str
    actions: tuple[Action, ...] = ()
    then: Literal["log in again", "restart"] | None = None
    safe: bool = False
    """The actions are the whole fix, remove nothing and can be taken back, so a program may apply them."""


def as_root(*words: str) -> Command:
    return Command(words, root=True)


def ollama_vulkan(integrated: bool, *, windows: bool) -> str:
    """Ollama's server does not read the variables of the shell in which its client runs."""
    names = "OLLAMA_VULKAN=1" + " and OLLAMA_IGPU_ENABLE=1" * integrated
    where = "among your account's variables" if windows else "with `sudo systemctl edit ollama`"
    return f"set {names} for its server, {where}, and restart it"


def describe(fix: Fix, *, windows: bool, root: bool = False) -> str:
    """The summary, and a line to paste for each action: PowerShell on Windows, else a POSIX shell."""
    lines = [one_line(fix.summary)]
    lines += [f"    {_powershell(action) if windows else _shell(action, root)}" for action in fix.actions]
    if fix.then:
        lines.append(f"  Then {fix.then}.")
    return "\n".join(lines)


def one_line(text: str) -> str:
    """A value from the machine must not start a line of its own, where it could pass for a command."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


def _shell(action: Action, root: bool) -> str:
    def quoted(word: str) -> str:
        if word == "$USER":
            return '"$USER"'
        return f"~/{quoted(word[2:])}" if word.startswith("~/") else shlex.quote(one_line(word))

    if isinstance(action, Command):
        return "sudo " * (action.root and not root) + " ".join(map(quoted, action.words))
    if isinstance(action, SetVariable):
        return f"export {quoted(action.name)}={quoted(action.value)}"
    if isinstance(action, AddToPath):
        return f'export PATH={quoted(action.folder)}:"$PATH"'
    also = f"  # and remove it from {one_line(action.set_in)}" if action.set_in else ""
    return f"unset {quoted(action.name)}{also}"


def _powershell(action: Action) -> str:
    def literal(word: str) -> str:
        word = word.replace("/", "\\") if word[1:3] == ":/" else word
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", one_line(word)) + "'"

    if isinstance(action, Command):
        line = " ".join(
            word if re.fullmatch(r"[\w+-][\w.=+-]*", word) else literal(word) for word in action.words
        )
        return f"& {line}" if line.startswith("'") else line
    if isinstance(action, AddToPath):
        name, value = (
            "Path",
            f"{literal(action.folder + ';')} + [Environment]::GetEnvironmentVariable('Path', 'User')",
        )
    else:
        name, value = action.name, literal(action.value) if isinstance(action, SetVariable) else "$null"
    return f"[Environment]::SetEnvironmentVariable({literal(name)}, {value}, 'User')"
