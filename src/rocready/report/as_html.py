"""A report as one HTML page that needs no network and runs no script."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from rocready import __version__
from rocready.report.finding import Finding
from rocready.report.page import Page

_LINE_CHARS = 400
# Controls, undecodable bytes, and the marks that reorder the text around them.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")


class _DiffLine(NamedTuple):
    kind: str
    old: int | None
    new: int | None
    text: str


def template(file: Path, **filters: Callable[..., object]) -> jinja2.Template:
    """One that escapes every value, and fails on a name that it was not given."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= filters
    return environment.from_string(file.read_text("utf-8"))


def to_html(page: Page, lead: str = "") -> str:
    """`lead` is HTML, already escaped, that goes above the tables."""
    files = Path(__file__).parent
    layout = template(files / "page.html", clip=_clip, dedent=textwrap.dedent, diff_lines=_diff_lines)
    numbered = list(enumerate(page.worst_first(), 1))
    groups: dict[tuple[str, str], list[tuple[int, Finding]]] = defaultdict(list)
    by_path: dict[str | None, list[int]] = defaultdict(list)
    for number, finding in numbered:
        groups[finding.severity, finding.id].append((number, finding))
        by_path[finding.path].append(number)
    html = layout.render(
        page=page,
        lead=Markup(lead),
        style=Markup(files.joinpath("page.css").read_text("utf-8")),
        version=__version__,
        counts=Counter(finding.severity for _, finding in numbered),
        groups=groups,
        by_path=dict(by_path),
    )
    return _UNSHOWABLE.sub("\ufffd", html)


def _clip(line: str) -> str:
    """Generated source can have megabytes on a line."""
    extra = len(line) - _LINE_CHARS
    return f"{line[:_LINE_CHARS]} … ({extra} more characters)" if extra > 0 else line


def _diff_lines(hunks: str) -> list[_DiffLine]:
    return list(_numbered(hunks.removesuffix("\n").split("\n")))


def _numbered(lines: list[str]) -> Iterator[_DiffLine]:
    old = new = 0
    for line in lines:
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            yield _DiffLine("hunk", None, None, line)
            continue
        kind = {"+": "added", "-": "removed"}.get(line[:1], "kept")
        yield _DiffLine(kind, None if kind == "added" else old, None if kind == "removed" else new, line)
        old += kind != "added"
        new += kind != "removed"
