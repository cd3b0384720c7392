"""A CSV file as a profiler wrote it, or as a spreadsheet saved it again in any locale."""

import codecs
import csv
import functools
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from decimal import Decimal

from rocready.machine.text import encoding_of
from rocready.tuning.profiles.recording import NoProfile, Unreadable

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 50
_GROUPING = re.compile("[ '\u00a0\u202f\u2009\u2019]")
_NUMBER = re.compile(r"[+-]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})([eE][+-]?\d{1,3})?", re.ASCII)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MARKED = re.compile(r"[+-]?\d+([.,]\d+)+([eE][+-]?\d+)?%?")
TOTAL = re.compile(r"(?i)(grand |sub)?totals?:?|sum|summe|gesamt")

csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))  # Template kernels have very long names.


def key(title: str) -> str:
    """`Kernel_Name`, `KernelName` and ` kernel name` are one column."""
    return re.sub(r"[\W_]", "", title).lower()


def saved_encoding(data: bytes) -> str:
    """A spreadsheet or an editor on Windows may also save in its code page."""
    encoding = encoding_of(data)
    try:
        codecs.getincrementaldecoder(encoding)().decode(data[: 1 << 20])
    except UnicodeError:
        return "cp1252" if encoding == "utf-8-sig" else encoding
    return encoding


class Table:
    def __init__(self, data: bytes, is_header: Callable[[set[str]], bool]) -> None:
        self._data = data
        self._encoding = saved_encoding(data)
        self.line = 0
        self._skipped, self._delimiter, self.titles = self._find_header(is_header)
        self.columns = {key(title): index for index, title in reversed(list(enumerate(self.titles))) if title}

    def column(self, *keys: str) -> int | None:
        return next((self.columns[each] for each in keys if each in self.columns), None)

    def rows(self) -> Iterator[list[str]]:
        """The rows of data, without empty ones, repeated headers, notes and a spreadsheet's own total."""
        width, first = max(self.columns.values()) + 1, min(self.columns.values())
        reader = self._reader(strict=True)
        try:
            for row in reader:
                self.line = self._skipped + reader.line_num  # type: ignore[attr-defined]
                if (
                    len(row) >= width
                    and row[first]
                    and row[width - 1].isdigit()
                    and row[first][0] not in "TtSsGg"
                ):
                    yield row
                    continue
                filled = [cell for cell in map(str.strip, row) if cell]
                if (
                    not filled
                    or filled[0].startswith(("#", "```"))
                    or (filled[0] == self.titles[first] and key(filled[-1]) in self.columns)
                ):
                    continue
                if (
                    TOTAL.fullmatch(filled[0])
                    and len(filled) < len(self.columns)
                    and (len(row) >= width or self._ends_whole)
                ):
                    continue
                if len(row) < width and not (self._ends_whole and self._delimiter != ","):
                    raise Unreadable(f"is cut off: line {self.line} has {len(row)} of {width} columns")
                yield row + [""] * (width - len(row))
        except csv.Error as error:
            line = self.line + 1 if self.line else self._skipped + 1
            raise Unreadable(f"is cut off or damaged at line {line}: {error}") from None

    def whole(self, row: list[str], column: int | None) -> int:
        """0 where the table has no such column."""
        if column is None:
            return 0
        cell = row[column]
        if cell.isascii() and cell.isdigit() and len(cell) < 21:
            return int(cell)
        return int(self.number(row, column, whole=True).to_integral_value())

    def number(self, row: list[str], column: int, *, whole: bool = False) -> Decimal:
        """The exponent of the result tells how many digits the cell kept."""
        text = (
            _GROUPING.sub("", unicodedata.normalize("NFKC", row[column]).strip())
            .strip('="')
            .removesuffix("%")
        )
        mark = _decimal_mark(text)
        if _EITHER.fullmatch(text):
            mark = self._decimal_mark or (None if whole else "." if self._delimiter == "," else "?")
        if mark == "?":
            raise self.fault(
                row, column, "which could have a decimal or a thousands mark: save it without grouping"
            )
        for grouping in {".", ","} - {mark}:
            if grouping in text and not re.match(
                rf"[+-]?\d{{1,3}}([{grouping}]\d{{2,3}})*[{grouping}]\d{{3}}(?!\d)", text
            ):
                raise self.fault(row, column, "which is no number")
            text = text.replace(grouping, "")
        if not _NUMBER.fullmatch(text := text.replace(",", ".")):
            raise self.fault(row, column, "which is no number")
        if not 0 <= (value := Decimal(text)) < 1 << 64:
            raise self.fault(row, column, "which is out of range")
        return value

    def fault(self, row: list[str], column: int, cause: str) -> Unreadable:
        if not row[column].strip():
            return Unreadable(f"is cut off or damaged: line {self.line} has no {self.titles[column]}")
        return Unreadable(f"has {row[column][:40]!r} for {self.titles[column]} at line {self.line}, {cause}")

    @functools.cached_property
    def _ends_whole(self) -> bool:
        return self._data[-2:].strip(b"\0")[-1:] in (b"\n", b"\r")

    @functools.cached_property
    def _decimal_mark(self) -> str | None:
        """From the first number in the file that can be read in one way only."""
        cells = (_GROUPING.sub("", cell) for row in self._reader(strict=False) for cell in row)
        clear = (cell for cell in cells if _MARKED.fullmatch(cell) and not _EITHER.fullmatch(cell))
        return next(map(_decimal_mark, clear), None)

    def _lines(self) -> Iterator[str]:
        text = io.TextIOWrapper(io.BytesIO(self._data), self._encoding, errors="replace", newline=None)
        return (line.lstrip("\ufeff").replace("\x1a", "") for line in text)

    def _reader(self, *, strict: bool) -> Iterator[list[str]]:
        lines = itertools.islice(self._lines(), self._skipped, None)
        # A space between a closing quote and the delimiter is harmless, but strict reading refuses it.
        padded = re.compile(f'" +(?={re.escape(self._delimiter)}|$)')
        tidy = (padded.sub('"', line) if '" ' in line else line for line in lines)
        return csv.reader(tidy, delimiter=self._delimiter, skipinitialspace=True, strict=strict)

    def _find_header(self, is_header: Callable[[set[str]], bool]) -> tuple[int, str, list[str]]:
        for number, line in enumerate(itertools.islice(self._lines(), _MOST_TITLE_LINES), 1):
            for delimiter in _DELIMITERS if "\0" not in line else ():
                cells = next(csv.reader([line[: 1 << 20]], delimiter=delimiter, skipinitialspace=True), [])
                if is_header(set(map(key, cells))):
                    return number, delimiter, [cell.strip() for cell in cells]
        first = next((line.strip() for line in itertools.islice(self._lines(), 50) if line.strip()), "")
        if b"\n" not in self._data and re.match(r'"?(Kind|Name|Index|Domain|Correlation_Id|Guid)"?,', first):
            raise Unreadable("is cut off in its header")
        raise NoProfile(
            "is no profile that rocready knows: it has no header with names and times of kernels, copies or "
            f"calls. It starts with {first[:60]!r}"
        )


def _decimal_mark(text: str) -> str | None:
    marks = re.findall("[.,]", text)
    if not marks:
        return None
    return marks[-1] if marks.count(marks[-1]) == 1 else "." if marks[-1] == "," else ","
