"""Download a model's files from Hugging Face or ModelScope, or from a mirror of either."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote, urlencode

import httpx
from filelock import FileLock, Timeout

from rocready import download
from rocready.archives import size_text
from rocready.errors import InputError
from rocready.report import Progress
from rocready.speech import checksums
from rocready.speech.release import File, Release
from rocready.tuning.models import verify_weights

HUBS = {"huggingface": "Hugging Face", "modelscope": "ModelScope"}
_OTHER_WAYS = {
    "huggingface": "HF_ENDPOINT names a mirror; --hub modelscope or --model FOLDER is another way",
    "modelscope": "MODELSCOPE_ENDPOINT names a mirror; --hub huggingface or --model FOLDER is another way",
}


def address(hub: str, release: Release, name: str) -> str:
    """With the layouts and the variables of the hubs' own clients."""
    revision = release.revisions[hub]
    if hub == "huggingface":
        endpoint = _endpoint("HF_ENDPOINT") or "https://huggingface.co"
        return f"{endpoint}/{release.repository}/resolve/{revision}/{quote(name)}"
    endpoint = (
        _endpoint("MODELSCOPE_ENDPOINT") or _endpoint("MODELSCOPE_DOMAIN") or "https://www.modelscope.cn"
    )
    query = urlencode({"Revision": revision, "FilePath": name})
    return f"{endpoint}/api/v1/models/{release.repository}/repo?{query}"


def forbidden(offline: bool) -> str | None:
    """The option or variable that forbids downloads."""
    if offline:
        return "--offline"
    return (
        "HF_HUB_OFFLINE"
        if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true")
        else None
    )


def complete(folder: Path, release: Release, *, hub: str, offline: bool, progress: Progress) -> None:
    """Fetch what `folder` lacks or holds damaged. A file gets its name only once its checksum is right."""
    if not (wanted := _lacking(folder, release)):
        return
    if reason := forbidden(offline):
        raise InputError(
            f"the model is not downloaded ({wanted[0]} is missing or damaged in {folder}), "
            f"and {reason} forbids that: --model FOLDER takes a copy"
        )
    folder.mkdir(parents=True, exist_ok=True)
    with _alone(folder, progress):
        if not (wanted := _lacking(folder, release)):
            return
        _announce(folder, release, wanted, hub, progress)
        try:
            with download.client() as client:
                for name in wanted:
                    _fetch(client, address(hub, release, name), folder / name, release.files[name], progress)
        except download.ERRORS as error:
            raise InputError(
                f"cannot get the model from {HUBS[hub]}: {download.explain(error)}. "
                f"The same command goes on from here. {_OTHER_WAYS[hub]}"
            ) from error


def _endpoint(variable: str) -> str:
    value = os.environ.get(variable, "").strip().rstrip("/")
    return f"https://{value}" if value and "://" not in value else value


def _lacking(folder: Path, release: Release) -> list[str]:
    names = []
    for name, file in release.files.items():
        try:
            checksums.verify(folder / name, file.sha256)
        except (InputError, OSError):
            names.append(name)
    return names


@contextlib.contextmanager
def _alone(folder: Path, progress: Progress) -> Iterator[None]:
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        progress.notice("Waiting for another rocready that is downloading the model.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _announce(folder: Path, release: Release, names: Sequence[str], hub: str, progress: Progress) -> None:
    for name in names:
        if (folder / name).exists():
            progress.notice(f"{folder / name} is damaged or changed, and is downloaded again.")
            (folder / name).unlink()
    left = sum(max(0, release.files[name].size - _size(_partial(folder / name))) for name in names)
    if (free := shutil.disk_usage(folder).free) < left:
        raise InputError(
            f"the model needs {size_text(left)} in {folder}, and {size_text(free)} is free: "
            "ROCREADY_HOME moves the cache"
        )
    progress.notice(f"Downloading {release.repository} ({size_text(left)}) from {HUBS[hub]} into {folder}.")


def _fetch(client: httpx.Client, url: str, path: Path, file: File, progress: Progress) -> None:
    partial = _partial(path)
    path.parent.mkdir(exist_ok=True)
    try:
        while (had := _size(partial)) < file.size:
            try:
                download.download(client, url, partial, progress, limit=file.size)
                break
            except httpx.TransportError:
                if _size(partial) <= had:  # A line that drops is tried again for as long as it gains.
                    raise
        verify_weights(partial, file.sha256)
    except (InputError, download.TooLong):
        partial.unlink(missing_ok=True)
        raise InputError(
            f"the download of {path.name} does not have the official SHA-256, and was deleted: "
            "try again, or use another mirror or --hub"
        ) from None
    partial.replace(path)
    checksums.remember(path, file.sha256)


def _partial(path: Path) -> Path:
    return path.with_name(f"{path.name}.part")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
