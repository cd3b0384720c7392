"""Quote values, and write variable settings for each shell and file format.

A value arrives exactly as it was given, or is refused with `InputError`.
"""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Literal, get_args

import msgspec

from rocready.errors import InputError

Shell = Literal["bash", "zsh", "fish", "powershell", "cmd", "dotenv", "docker", "dockerfile"]
"""`bash` is any POSIX shell. `docker` is a file for `docker run --env-file`."""
SHELLS: tuple[Shell, ...] = get_args(Shell)
_ALIASES: dict[str, Shell] = {
    **dict.fromkeys(("sh", "dash", "ash", "ksh", "posix"), "bash"),
    **dict.fromkeys(("pwsh", "ps", "ps1"), "powershell"),
    **dict.fromkeys(("bat", "batch"), "cmd"),
    **dict.fromkeys((".env", "env"), "dotenv"),
    **dict.fromkeys(("podman", "env-file"), "docker"),
    "containerfile": "dockerfile",
}
_PLAIN = re.compile(r"[A-Za-z0-9_./:,+@-]+")
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Setting(msgspec.Struct, frozen=True):
    name: str
    value: str | None
    """`None` removes the variable."""
    reason: str = ""
    prepend: bool = False
    """The value is a folder that goes in front of those that the variable lists."""


def applied(settings: Iterable[Setting], environment: Mapping[str, str]) -> dict[str, str]:
    result = dict(environment)
    for each in settings:
        if each.value is None:
            result.pop(each.name, None)
        else:
            rest = result.get(each.name) if each.prepend else None
            result[each.name] = os.pathsep.join([each.value, rest]) if rest else each.value
    return result


def shell_named(name: str) -> Shell | None:
    """For a name as people type it, or a shell's path: `pwsh`, `.env`, `/bin/zsh`, `CMD.EXE`."""
    plain = re.split(r"[/\\]", name.strip().lower())[-1].removesuffix(".exe").lstrip("-")
    return next((shell for shell in SHELLS if shell == plain), _ALIASES.get(plain))


def quote(value: str, shell: Shell) -> str:
    """`value` as one word of a command, or as the right side of an assignment in a file."""
    if "\0" in value:
        raise InputError("a value cannot hold a NUL character")
    if shell in ("bash", "zsh"):
        return _posix(value)
    if shell == "fish":
        return value if _PLAIN.fullmatch(value) else "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"
    if shell == "powershell":
        return _powershell(value)
    if CONTROL.search(value):
        raise _cannot(value, shell, "a line break or a control character")
    if shell == "cmd":
        # Each of them is escaped one way in a batch file and another at the prompt.
        if re.search('["%!]', value):
            raise _cannot(value, shell, '", % or !')
        return f'"{value}"'
    if shell == "dockerfile":
        return '"' + re.sub(r'["\\$]', r"\\\g<0>", value) + '"'
    return value if shell == "docker" else _dotenv(value)


def statement(setting: Setting, shell: Shell) -> str | None:
    """The line that makes this setting. `None`: the format cannot remove or extend a variable."""
    name, value = setting.name, setting.value
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name):
        raise InputError(f"{name[:80]!r} cannot be the name of a variable")
    if value is None:
        return _REMOVE[shell].format(name=name) if shell in _REMOVE else None
    forms = _PREPEND if setting.prepend else _ASSIGN
    if shell not in forms:
        return None
    word = quote(value, shell)
    return forms[shell].format(name=name, word=word, inside=word[1:-1])


def comment(text: str, shell: Shell) -> str:
    """One line that does nothing, whatever `text` holds."""
    text = CONTROL.sub(" ", text)
    if shell in ("zsh", "cmd"):
        # At its prompt zsh takes a pasted # for a command, and cmd expands what follows rem.
        text = re.sub(r"[^\w .,:/+-]", "", text.replace(";", ","))
    if shell in ("powershell", "cmd"):
        text = text.encode("ascii", "replace").decode().replace("?", "_")
    return f"{'rem' if shell == 'cmd' else '#'} {text}".rstrip("\\ ")


def render(settings: Iterable[Setting], shell: Shell, *, reasons: bool = True) -> list[str]:
    """Lines for a script or a file: each setting, after a comment with its reason."""
    lines = []
    for setting in settings:
        line = statement(setting, shell)
        if reasons and setting.reason:
            lines.append(comment(f"{setting.name}: {setting.reason}", shell))
        todo = f"Add {setting.value} to" if setting.prepend else "Unset"
        lines.append(line or comment(f"{todo} {setting.name} yourself: this format cannot.", shell))
    return lines


_ASSIGN: dict[Shell, str] = {
    "bash": "export {name}={word}",
    "zsh": "export {name}={word}",
    "fish": "set -gx {name} {word}",
    "powershell": "$env:{name} = {word}",
    "cmd": 'set "{name}={inside}"',
    "dotenv": "{name}={word}",
    "docker": "{name}={word}",
    "dockerfile": "ENV {name}={word}",
}
_PREPEND: dict[Shell, str] = {
    "bash": 'export {name}={word}"${{{name}:+:${name}}}"',
    "zsh": 'export {name}={word}"${{{name}:+:${name}}}"',
    "fish": "set -gx {name} {word} ${name}",
    "powershell": "$env:{name} = {word} + [IO.Path]::PathSeparator + $env:{name}",
    "cmd": 'set "{name}={inside};%{name}%"',
    "dockerfile": 'ENV {name}="{inside}${{{name}:+:${name}}}"',
}
_REMOVE: dict[Shell, str] = {
    "bash": "unset {name}",
    "zsh": "unset {name}",
    "fish": "set -e {name}",
    "powershell": "$env:{name} = $null",
    "cmd": 'set "{name}="',
}


def _posix(value: str) -> str:
    """Unlike `shlex.quote`, it also suits zsh, which expands `=word` and may read `''` as a quote."""
    parts = (part if not part or _PLAIN.fullmatch(part) else f"'{part}'" for part in value.split("'"))
    return "\\'".join(parts) or "''"


def _powershell(value: str) -> str:
    """Always ASCII: Windows PowerShell reads UTF-8 as a code page in which some bytes are quotes."""
    if re.fullmatch("[ -~]*", value):
        return "'" + value.replace("'", "''") + "'"

    def escaped(match: re.Match[str]) -> str:
        units = match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        return "".join(f"$([char]0x{unit})" for unit in units)

    return '"' + re.sub("[^ -~]", escaped, re.sub('[`"$]', r"`\g<0>", value)) + '"'


def _dotenv(value: str) -> str:
    """Only the spellings on which a shell, python-dotenv and Compose agree."""
    if _PLAIN.fullmatch(value):
        return value
    if not re.search(r"'|\$\{|\\\\|\\$", value):
        return f"'{value}'"
    if not re.search(r'["$`\\]', value):
        return f'"{value}"'
    raise _cannot(value, "dotenv", "these quotes, backslashes or dollar signs")


def _cannot(value: str, shell: Shell, what: str) -> InputError:
    return InputError(f"{value[:80]!r} cannot be written safely for {shell}, as it holds {what}")
