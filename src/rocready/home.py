"""Where rocready keeps its own files. `ROCREADY_HOME` moves all of them."""

import os
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    """Files that can be made again: toolchains and compile results. Not created here."""
    return _moved("cache") or platformdirs.user_cache_path("rocready", appauthor=False)


def state_dir() -> Path:
    """Files that must not be lost: the journal. Not created here."""
    return _moved("state") or platformdirs.user_state_path("rocready", appauthor=False)


def config_dir() -> Path:
    """Files that the user writes: their own catalogue records. Not created here."""
    return _moved("config") or platformdirs.user_config_path("rocready", appauthor=False)


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as a shell reads it. `Path.expanduser` would raise for a file named `~draft.txt`."""
    return Path(os.path.expanduser(path))


def _moved(name: str) -> Path | None:
    home = os.environ.get("ROCREADY_HOME")
    return expanded(home).absolute() / name if home else None
