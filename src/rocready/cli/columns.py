"""A report's table as lines of text."""

from collections.abc import Iterator

from rocready.report.page import Table
from rocready.report.terminal import aligned


def table_lines(table: Table) -> Iterator[str]:
    """An empty line, the title and the rows. Under a header, all columns but the first are set right."""
    yield from ("", table.title)
    rows = [row for row in (table.header, *table.rows) if row]
    yield from aligned(rows, figures=bool(table.header), indent="  ")
