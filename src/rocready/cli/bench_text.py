"""The tables that the `bench` commands print."""

from collections.abc import Iterator
from statistics import median
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rocready.tuning.bench.comparing import Comparison
    from rocready.tuning.bench.results import Benchmark, Measurement
    from rocready.tuning.bench.tuning import Tuning


def run_lines(run: "Benchmark") -> Iterator[str]:
    ranks = len(run.machines) > 1
    header = ["workload", "case", *["rank"] * ranks, "result", "spread", "of peak", "memory", "error"]
    rows = [[each.workload, each.case, *[str(each.rank)] * ranks, *_cells(each)] for each in run.results]
    return framed(run, header, rows)


def framed(run: "Benchmark", header: list[str], rows: list[list[str]]) -> Iterator[str]:
    """A table, with the machine above it and the skipped cases below."""
    from rocready.report.terminal import aligned

    for each in dict.fromkeys(
        (one.device.name, one.device.arch, one.versions["torch"]) for one in run.machines
    ):
        yield "{} ({}), PyTorch {}, size {}".format(*each, run.size)
    yield from aligned([header, *rows] if rows else [])
    for label, reason in dict.fromkeys(
        (f"{one.workload} {one.case}".strip(), one.reason) for one in run.skipped
    ):
        yield f"Skipped {label}: {reason}"


def next_step(saved: bool, output: str | None) -> list[str]:
    files = " BEFORE AFTER" if output else ""
    return [f"Next: make your change, run this again, and then `rocready bench compare{files}`."] * saved


def _cells(result: "Measurement") -> list[str]:
    share = f"{result.share_of_peak:.0%}" if result.share_of_peak else "-"
    return [f"{figure(result.value)} {result.unit}", f"{result.spread:.1%}", share, *memory_and_error(result)]


def memory_and_error(result: "Measurement") -> list[str]:
    from rocready.archives.reading import size_text

    error = "not finite" if result.error is None else f"{result.error:.0e}" if result.error else "0"
    memory = size_text(result.peak_memory_bytes) if result.peak_memory_bytes else "-"
    return [memory, error + " WRONG" * (not result.correct)]


def comparison_lines(result: "Comparison") -> Iterator[str]:
    from rocready.report.terminal import aligned
    from rocready.tuning.bench.plotting import bar, reach_of

    yield from (f"  {each}" for each in result.differences)
    reach, rows = (
        reach_of(result),
        [["case", "before", "after", "time", "99% interval", "   faster | slower", ""]],
    )
    for each in result.results:
        figures = [figure(each.before), f"{figure(each.value)} {each.unit}", f"{each.change:+.1%}"]
        interval = f"{each.low:+.1%} to {each.high:+.1%}"
        rows.append([result.label(each), *figures, interval, bar(each, reach), each.verdict])
    yield from aligned([[cell.replace("\n", "?") for cell in row] for row in rows])
    faster, slower = (sum(each.verdict == word for each in result.results) for word in ("faster", "slower"))
    if faster or slower:
        yield f"{faster} faster, {slower} slower, {len(result.results) - faster - slower} with no change."
    elif result.results:
        yield f"No change of {result.threshold * 100:g}% or more stands out from the noise."


def tuning_lines(result: "Tuning", measure: str) -> Iterator[str]:
    from rocready.report.terminal import aligned

    rows = [["setting", measure, "spread", "time"]]
    for each in result.trials:
        if each.rejected:
            rows.append([each.label, "-", "-", f"rejected: {each.rejected}"])
        else:
            change = "" if each.change is None else f"{each.change:+.1%}"
            rows.append([each.label, figure(median(each.figures)), f"{each.spread:.1%}", change])
    yield from aligned(rows)
    if not result.winner:
        yield "No setting made it faster by more than the noise."
        return
    yield f"Winner: {result.winner.label}, with {-(result.winner.change or 0):.1%} less time on further runs."
    if result.saved:
        yield "`rocready run` and `rocready env` now use it. `rocready undo` takes that back."


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
