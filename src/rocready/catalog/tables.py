"""Reading the catalogue: the files in `data/`, with the user's own records laid over them."""

import csv
import datetime
import functools
import os
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar, get_origin

import msgspec

from rocready.home import config_dir, expanded

Text = Annotated[str, msgspec.Meta(min_length=1, max_length=2000)]


class Record(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A row of the file `data/TABLE.tsv`. A field that is `None` or empty is unknown."""

    TABLE: ClassVar[str]
    KEY: ClassVar[tuple[str, ...]]
    """The fields that tell one row from another."""

    source: Text
    """Addresses, separated by spaces."""
    checked: datetime.date


R = TypeVar("R", bound=Record)


@functools.cache
def table(kind: type[R]) -> tuple[R, ...]:
    """Every record of `kind`. It is read once, when first asked for."""
    if path := user_file():
        from rocready.catalog.extension import extended

        return extended(kind, path)
    return shipped(kind)


@functools.cache
def shipped(kind: type[R]) -> tuple[R, ...]:
    hints: dict[str, Any] = kind.__annotations__
    lists = {name for name, hint in hints.items() if get_origin(hint) is tuple}
    with (Path(__file__).parent / "data" / f"{kind.TABLE}.tsv").open(encoding="utf-8", newline="") as file:
        header, *lines = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    rows = [
        {
            name: cell.split(";") if name in lists else cell
            for name, cell in zip(header, line, strict=True)
            if cell
        }
        for line in lines
    ]
    many: Any = tuple[kind, ...]  # type: ignore[valid-type]
    records: tuple[R, ...] = msgspec.convert(rows, many, strict=False)
    return records


def user_file() -> Path | None:
    """The user's own records, if there are any. A file that `ROCREADY_CATALOG` names has to exist."""
    if named := os.environ.get("ROCREADY_CATALOG"):
        return expanded(named)
    path = config_dir() / "catalog.toml"
    return path if os.path.exists(path) else None
