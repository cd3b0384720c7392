"""Take personal details out of what users send in. We collect few, but paths and messages hold names."""

import contextlib
import getpass
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable
from typing import Any

import msgspec

from rocready.home import cache_dir
from rocready.machine.host import slashed
from rocready.machine.snapshot import ENVIRONMENT, Snapshot

_HOMES = re.compile(
    r"(?:/var|/usr)?/home/[^/\s:'\"]+|/root(?=/)|(?:\b[A-Za-z]:|/mnt/[a-z])[/\\]+Users[/\\]+[^/\\:'\"]+"
)
_UUID = re.compile(r"GPU-[0-9a-f-]{8,}", re.IGNORECASE)
_PATH = re.compile(r"(?:(?<![\w./])|(?<=-[IL]))(?:/[^\s/:'\",()]+){2,}|/~")
_SYSTEM_FOLDERS = ("/opt/rocm", "/usr/", "/etc/", "/dev/", "/sys/", "/lib/")


def anonymous(snapshot: Snapshot) -> Snapshot:
    """A copy without the names of the user, the host, the user's project and processes, or GPU serials."""
    home = slashed(os.path.expanduser("~"))
    words = _own_names()
    prefix = snapshot.python.prefix if snapshot.python and snapshot.python.virtual else ""

    def in_paths(text: str) -> str:
        for folder, short in ((prefix, ENVIRONMENT), (home, "~")):
            if len(folder) > 3:
                pattern = r"[/\\]+".join(map(re.escape, folder.split("/")))
                text = re.sub(rf"(?<![\w/]){pattern}(?![\w.-])", short, text)
        text = _UUID.sub("GPU-<id>", _HOMES.sub("~", text))
        # A name such as `ubuntu` or `rocm` is also a word of the system's, and must stay one there.
        return (
            text
            if text.startswith(_SYSTEM_FOLDERS)
            else re.sub(rf"(?<=[/\\])({words})(?=[/\\]|$)", "<name>", text)
        )

    copy = msgspec.convert(_each_text(msgspec.to_builtins(snapshot), in_paths), Snapshot)
    copy.label = ""
    copy.runtime_error = copy.runtime_error and _in_prose(copy.runtime_error)
    copy.unchecked = {probe: _in_prose(reason) for probe, reason in copy.unchecked.items()}
    if copy.python and copy.python.run:
        copy.python.run.detail = _in_prose(copy.python.run.detail)
    for holder in copy.holders:
        holder.name = ""
    for device in copy.devices:
        device.group = device.group if device.group in ("render", "video", "root") else None
    return copy


def anonymous_text(text: str) -> str:
    """A program's output with those names taken out, and any path but the system's cut to its last part."""

    def last_part(path: re.Match[str]) -> str:
        return path[0] if path[0].startswith(_SYSTEM_FOLDERS) else path[0].rpartition("/")[2]

    # These may have spaces in their names, which would end a path.
    folders = {os.path.expanduser("~"), sys.prefix, tempfile.gettempdir(), str(cache_dir()), os.getcwd()}
    for folder in sorted(folders, key=len, reverse=True):
        if not f"{folder}/".startswith(("//", *_SYSTEM_FOLDERS)):
            text = re.sub(rf"{re.escape(folder)}(?![\w.-])", "/~", text)
    return _in_prose(_UUID.sub("GPU-<id>", _PATH.sub(last_part, _HOMES.sub("/~", text))))


def _own_names() -> str:
    """A pattern for the names of the user and the host."""
    names = [platform.node(), platform.node().partition(".")[0]]
    with contextlib.suppress(KeyError, OSError, ImportError):
        names.append(getpass.getuser())
    return "|".join(re.escape(name) for name in names if name and name != "root") or "(?!)"


def _in_prose(text: str) -> str:
    text = re.sub(r"\S+(?= is (not )?member of)", "<name>", text)
    return re.sub(rf"(?<![\w/-])({_own_names()})(?![\w-])", "<name>", text)


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
