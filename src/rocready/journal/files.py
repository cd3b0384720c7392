"""File writes that a kill or a power cut cannot leave half done."""

import contextlib
import os
import secrets
import shutil
import stat
import sys
from pathlib import Path
from typing import IO

Owner = tuple[int, int]


def write_atomically(
    path: Path,
    content: bytes | Path | IO[bytes],
    *,
    mode: int | None = None,
    owner: Owner | None = None,
    scratch: Path | None = None,
    follow_link: bool = True,
) -> None:
    """Give `path` this content (or that of this file) in one step, by default through a symbolic link.

    An existing file keeps its mode, and where the system allows it its owner and extended attributes, unless
    `mode` or `owner` says otherwise. `scratch` names the temporary file, for a caller that has to find it
    again after a kill.
    """
    path = Path(os.path.realpath(path)) if follow_link else path
    scratch = scratch or path.with_name(f".rocready-{secrets.token_hex(6)}.tmp")
    with contextlib.suppress(FileNotFoundError):
        old = path.lstat()
        mode = stat.S_IMODE(old.st_mode) if mode is None and not stat.S_ISLNK(old.st_mode) else mode
        owner = owner or (old.st_uid, old.st_gid)
    # A file with a mode of its own may be private, so nobody else reads it before that mode is set.
    first_mode = 0o666 if mode is None else 0o600
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)) as out:
            if isinstance(content, Path):
                with content.open("rb") as source:
                    shutil.copyfileobj(source, out)
            elif isinstance(content, bytes | bytearray | memoryview):
                out.write(content)
            else:
                shutil.copyfileobj(content, out)
            out.flush()
            _copy_attributes(path, scratch)
            set_owner(scratch, owner)  # Before the mode: a change of owner clears the set-user-id bit.
            if mode is not None:
                scratch.chmod(mode)
            os.fsync(out.fileno())
        os.replace(scratch, path)
    except BaseException:
        with contextlib.suppress(OSError):
            scratch.unlink()
        raise
    sync_folder(path.parent)


def set_owner(path: Path, owner: Owner | None) -> None:
    """Hand `path` to `owner`, or at least to its group, as far as this user may."""
    if owner is None or sys.platform == "win32":
        return
    for user in (owner[0], -1):
        with contextlib.suppress(OSError):
            os.chown(path, user, owner[1], follow_symlinks=False)
            return


def sync_folder(folder: Path) -> None:
    """Put a folder's list of names on the disk. Windows and some network file systems cannot."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _copy_attributes(source: Path, target: Path) -> None:
    """Extended attributes hold access lists and SELinux labels."""
    if sys.platform != "linux":
        return
    with contextlib.suppress(OSError):
        for name in os.listxattr(source):
            with contextlib.suppress(OSError):
                os.setxattr(target, name, os.getxattr(source, name))
