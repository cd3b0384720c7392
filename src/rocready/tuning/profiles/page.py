"""The HTML page of a profile: the common report, with a timeline that needs no script."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rocready.report.as_html import template, to_html
from rocready.report.page import Page
from rocready.tuning.names import short_name
from rocready.tuning.profiles.reading import Profile
from rocready.tuning.profiles.recording import Span
from rocready.tuning.profiles.results import ProfileResult
from rocready.tuning.profiles.summary import by_device, duration
from rocready.tuning.profiles.tabulating import tables

MOST_BARS = 12_000
"""In one timeline. Past that, neighbours are drawn as one bar."""
_MOST_LANES, _MOST_RUNS, _COLOURS = 32, 4, 6
_ZOOMS = (1, 10, 100)


@dataclass
class _Bar:
    left: float
    width: float
    style: str
    tip: str
    fill: float = 1
    """How much of a joined bar is busy."""


@dataclass
class _Timeline:
    title: str
    length: int
    lanes: dict[str, list[_Bar]]
    left_out: int


def to_page(title: str, result: ProfileResult, run: Profile, earlier: Profile | None) -> str:
    colours = {row.name: f"k{number}" for number, row in enumerate(result.kernels[:_COLOURS])}
    named = [("Now" if earlier else "", spans) for spans in run.runs[:_MOST_RUNS]]
    named += [("Before", spans) for spans in earlier.runs[:_MOST_RUNS]] if earlier else []
    windows = [_window(spans) for _, spans in named]
    longest = max((end - start for start, end in windows), default=0)
    timelines = [
        _timeline(name, spans, start, longest if earlier else end - start, colours)
        for (name, spans), (start, end) in zip(named, windows, strict=True)
    ]
    layout = template(Path(__file__).with_name("timeline.html"), duration=duration, short=short_name)
    lead = layout.render(timelines=timelines, colours=colours, shares=result.shares, zooms=_ZOOMS)
    return to_html(Page("profile", title, result.findings, tables=list(tables(result, 30, 110))), lead)


def _window(spans: list[Span]) -> tuple[int, int]:
    """Around the GPU's work: start-up on the host would squeeze it into a corner."""
    work = [span for span in spans if span.kind in ("kernel", "copy")] or spans
    start, end = work[0].start, max(span.end for span in work)
    start = max(spans[0].start, start - (end - start) // 20)
    return start, max(end, start + 1)


def _timeline(title: str, run: list[Span], start: int, length: int, colours: dict[str, str]) -> _Timeline:
    lanes: dict[str, list[Span]] = defaultdict(list)
    for device, spans in sorted(by_device(run).items()):
        for span in sorted(spans, key=lambda span: (span.kind == "copy", len(span.lane), span.lane)):
            lanes[f"GPU {device} " + ("copies" if span.kind == "copy" else f"queue {span.lane}")].append(span)
    for span in run:
        if span.kind not in ("kernel", "copy") and span.end >= start and span.start <= start + length:
            what = {"api": "Host", "hsa": "HSA", "marker": "Markers"}.get(span.kind, "Other")
            lanes[f"{what} {span.lane}"].append(span)
    shown = dict(list(lanes.items())[:_MOST_LANES])
    crowded = sum(map(len, shown.values())) > MOST_BARS
    grain = length * len(shown) / MOST_BARS if crowded else 0
    bars = {
        name: list(_bars(sorted(spans, key=lambda span: span.start), start, length, grain, colours))
        for name, spans in shown.items()
    }
    return _Timeline(title, length, bars, len(lanes) - len(shown))


def _bars(
    spans: list[Span], origin: int, length: int, grain: float, colours: dict[str, str]
) -> Iterator[_Bar]:
    groups: dict[float, list[Span]] = defaultdict(list)
    for index, span in enumerate(spans):
        groups[(span.start - origin) // grain if grain else index].append(span)
    for group in groups.values():
        start, end = group[0].start, max(span.end for span in group)
        times: Counter[str] = Counter()
        for span in group:
            times[span.name] += span.end - span.start
        [(name, _)] = times.most_common(1)
        tip = f"{short_name(name, 100)}: {duration(end - start)}, at {duration(start - origin)}"
        left, right = (100 * min(max(each - origin, 0), length) / length for each in (start, end))
        kind = group[0].kind
        bar = _Bar(left, right - left, colours.get(name, kind) if kind == "kernel" else kind, tip)
        if len(group) > 1:
            bar.tip = f"{len(group):,} together, mostly {tip}"
            bar.fill = min(1, max(0.1, times.total() / max(1, end - start)))
        yield bar
