"""`speak` and `bench` import PyTorch, so rocready itself has to go into the environment that has it."""

import importlib.metadata
import os
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec

from rocready.machine.setup.project import Needs
from rocready.report import Finding


class _Repository(msgspec.Struct):
    vcs: str
    commit_id: str


class _Origin(msgspec.Struct):
    """pip's `direct_url.json`."""

    url: str
    vcs_info: _Repository | None = None


def add_rocready(needs: Needs | None, extra: str, python: str, *, here: bool) -> Needs:
    """`needs`, and this copy of rocready with `extra`. `python` is the environment's interpreter."""
    needs = needs or Needs("")
    if address := _own_address(here):
        needs.requirements.append(f"rocready[{extra}] @ {address}")
        needs.extra = extra
    else:
        # Never by its name alone: an index may have someone else's package of that name.
        message = f"The plan leaves out rocready[{extra}]: the source of this rocready is not at hand there."
        fix = f"Afterwards, in a clone of rocready, run `{python} -m pip install '.[{extra}]'`."
        needs.findings.append(Finding("setup-own-source", "warning", message, fix=fix))
    return needs


def _own_address(here: bool) -> str | None:
    try:
        text = importlib.metadata.distribution("rocready").read_text("direct_url.json")
        origin = msgspec.json.decode(text or "", type=_Origin)
    except (importlib.metadata.PackageNotFoundError, msgspec.DecodeError):
        return None
    parts = urlsplit(origin.url)
    if parts.scheme == "file" and not (here and os.path.exists(url2pathname(parts.path))):
        return None
    return (
        f"{origin.vcs_info.vcs}+{origin.url}@{origin.vcs_info.commit_id}" if origin.vcs_info else origin.url
    )
