"""Python packages that are made for CUDA."""

import fnmatch
import functools
import re
from collections.abc import Collection
from typing import Annotated, Literal

import msgspec

from rocready.catalog.pytorch import TorchChannel, torch_channels
from rocready.catalog.tables import Record, table

__all__ = ["Package", "TorchChannel", "package", "packages", "provider", "torch_channels"]

Words = Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9*?.\[\]-]+( [a-z0-9*?.\[\]-]+)*$")]
Import = Annotated[str, msgspec.Meta(pattern=r"^[\w.]+=[a-z0-9-]+$")]
Repository = Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9._/-]+=[a-z0-9-]+$")]
Status = Literal["replace", "drop", "cuda-only", "rebuild", "outdated"]


class Package(Record, frozen=True, kw_only=True):
    TABLE = "packages"
    KEY = ("names", "extra")

    names: Words
    """Patterns for normalised names."""
    extra: Words | None = None
    """Where only this extra of the package is made for CUDA."""
    status: Status
    """`swap` takes its place; it is not needed; nothing installable does; its usual wheel is for CUDA;
    it is for AMD, but `swap` has succeeded it."""
    swap: Words | None = None
    advice: str
    imports: tuple[Import, ...] = ()
    """`module=package`, where the two names differ."""
    repositories: tuple[Repository, ...] = ()
    """`repository=package`, where the two names differ. `owner/repository` for a name that is too common."""
    index: str | None = None
    """Where its AMD version is published."""
    targets: tuple[str, ...] = ()
    """Those that its AMD version is known to serve."""

    def __post_init__(self) -> None:
        if (self.status in ("replace", "outdated")) != (self.swap is not None):
            raise ValueError(f"{self.names}: a swap goes with the status replace or outdated, and no other")


def packages() -> tuple[Package, ...]:
    return table(Package)


def package(name: str, extras: Collection[str] = ()) -> Package | None:
    """What is known against the normalised `name` with these extras, on AMD."""
    for record in packages():
        if _pattern(record.names).match(name) and (not record.extra or fnmatch.filter(extras, record.extra)):
            return record
    return None


def provider(module: str) -> str:
    """The normalised name of a package that gives this import."""
    pairs = (each.partition("=") for record in packages() for each in record.imports)
    return next((name for given, _, name in pairs if given == module), module.lower().replace("_", "-"))


def built_from(repository: str) -> str | None:
    """The package in the repository `owner/name`, if it is known under another name than that."""
    pairs = (each.partition("=") for record in packages() for each in record.repositories)
    return next((name for given, _, name in pairs if f"/{repository.lower()}".endswith(f"/{given}")), None)


@functools.cache
def _pattern(names: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, names.split())))
