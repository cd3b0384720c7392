"""What `rocready gpus` prints: a list, a card in full, cards side by side, and the release history."""

import itertools
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rocready.catalog.describe import Details, Gpu
from rocready.catalog.frameworks import Framework
from rocready.catalog.query import Dated, GpusResult, ReleasesResult
from rocready.catalog.rocm import SYSTEMS, Release, System
from rocready.report.terminal import aligned, width

_WIDTH = min(110, width())
_UNKNOWN = "?"
_SYSTEMS: dict[System, str] = {"linux": "Linux", "windows": "Windows", "wsl2": "WSL2"}
_FRAMEWORKS: dict[Framework, str] = {
    "pytorch": "PyTorch",
    "jax": "JAX",
    "tensorflow": "TensorFlow",
    "vllm": "vLLM",
    "llama.cpp": "llama.cpp",
    "stable-diffusion": "Stable Diffusion",
    "whisper": "Whisper",
}
_LEVELS = {"official": "yes", "unofficial": "unlisted", "unsupported": "no"}
_MARKS = {"primary": "", "derived": "*", "secondary": "*", "unconfirmed": "?"}
_BASES = {
    "primary": "from AMD",
    "derived": "derived from AMD's figures",
    "secondary": "from a secondary source",
    "unconfirmed": "unconfirmed",
}
_FIGURES = "* not AMD's figure. ? unknown or unconfirmed. Dense rates; FP16 on CDNA is for matrices."
_STATES = (
    "official: AMD supports it. available: a build has code for the target. override: only by claiming "
    "another target. unconfirmed: it may work. none: no ROCm build is known."
)


def framed(result: GpusResult, body: Iterable[str]) -> Iterator[str]:
    if model := result.model:
        yield (
            f"{model.billions:g} billion parameters at {model.precision} ({model.bits:g} bits) need about "
            f"{model.needed_gib:.1f} GiB: {model.weights_gib:.1f} for the weights, "
            f"and {model.overhead_percent:g}% more to run them."
        )
        yield ""
    yield from body
    yield _age(result)


def listing(gpus: Sequence[Gpu]) -> Iterator[str]:
    """One line for each card. Those without any figures follow by name."""
    measured = [gpu for gpu in gpus if gpu.compute_units or gpu.vram_gib or gpu.fit or len(gpus) <= 20]
    if measured:
        fits = any(gpu.fit for gpu in gpus)
        header = ["Card", "Target", "Arch", "Wave", "GiB", "GB/s", "FP16", "Watts", *_SYSTEMS.values()]
        rows = [header + ["Cards", "Spare GiB"] * fits]
        for gpu in measured:
            figures = (_figure(gpu, each) for each in ("bandwidth_gb_s", "fp16_tflops", "tdp_w"))
            levels = ("some" if system in gpu.partly else _LEVELS[gpu.support[system]] for system in SYSTEMS)
            fit = [str(gpu.fit.cards_needed), f"{gpu.fit.spare_gib:.1f}"] if gpu.fit else []
            chip = (_gfx(gpu), gpu.architecture, str(gpu.wavefront))
            rows.append([_name(gpu), *chip, _memory(gpu), *figures, *levels, *fit])
        yield from aligned(rows)
        yield ""
        yield _FIGURES
        yield "yes: on AMD's list. some: in some processors. unlisted: AMD only builds for its target."
    shown = set(map(id, measured))
    if rest := [gpu for gpu in gpus if id(gpu) not in shown]:
        by_target: dict[str, list[str]] = {}
        for gpu in rest:
            by_target.setdefault(gpu.gfx, []).append(gpu.name.removeprefix("Radeon "))
        yield from ("", "Known by name and target only:")
        yield from _labelled((gfx, ", ".join(names)) for gfx, names in by_target.items())
    if gpus:
        yield ""


def side_by_side(gpus: Sequence[Gpu]) -> Iterator[str]:
    columns = [{"": _name(gpu), **_hardware(gpu), **_software(gpu)} for gpu in gpus]
    rows = [[label, *(column[label] or _UNKNOWN for column in columns)] for label in columns[0]]
    yield from aligned([row for row in rows if set(row[1:]) != {_UNKNOWN}])
    yield from ("", _FIGURES, "Frameworks are as on Linux.", *textwrap.wrap(_STATES, _WIDTH))
    yield from (f"{gpu.name}: {gpu.note}." for gpu in gpus if gpu.note)
    yield ""


def in_full(gpus: Sequence[Gpu], *, sources: bool) -> Iterator[str]:
    for gpu in gpus:
        yield _name(gpu)
        rows = [(label, value) for label, value in _hardware(gpu).items() if value]
        rated = gpu.bandwidth_gb_s or gpu.fp32_tflops or gpu.fp16_tflops or gpu.fp8_tflops
        rows.append(("Rates", _BASES[gpu.basis if rated else "unconfirmed"]))
        rows.append(("PCI ids", ", ".join(f"1002:{each}" for each in gpu.pci_ids)))
        rows.append(("Note", gpu.note or ""))
        if gpu.details:
            rows.append(("Processors", ", ".join(gpu.details.processors)))
            for each in gpu.details.installations:
                count = f"{each.count:,}{_MARKS[each.basis]} in " if each.count else ""
                rows.append(("Installed", f"{count}{each.name}, {each.site} (checked {each.checked})"))
        yield from _labelled(rows)
        if gpu.details:
            yield from _support(gpu.gfx, gpu.details)
            yield from _frameworks(gpu.details)
        if gpu.details and sources:
            yield from ("", "Sources", *(f"  {source}" for source in gpu.details.sources))
        yield ""
    if gpus:
        yield from (_FIGURES, *textwrap.wrap(_STATES, _WIDTH))


def history(result: ReleasesResult, *, details: bool) -> Iterator[str]:
    """Each release with the change to its Linux list, or with the targets that were asked for."""
    if details:
        for each in result.releases:
            yield f"ROCm {each.version}, {each.date} ({each.stream})"
            facts = {
                "Linux targets": " ".join(each.targets),
                "Distributions": each.distributions,
                "Windows": each.windows,
                "WSL2": each.wsl2,
                "PyTorch": each.torch,
            }
            yield from _labelled((label, value or "unconfirmed") for label, value in facts.items())
            yield from _labelled(("Source", source) for source in each.source.split())
    else:
        rows = [["ROCm", "Date", "Line", *(result.targets or ["Linux targets"])]]
        last = None
        for each in result.releases:
            listed = [
                {True: "yes", False: "no", None: "unconfirmed"}[each.supports(gfx)] for gfx in result.targets
            ]
            rows.append([each.version, str(each.date), each.stream, *(listed or [_change(last, each)])])
            last = each if each.targets else last
        yield from aligned(rows)
    yield from ("", "A target is listed for Linux if any one product with it is.", _age(result))


def _change(last: Release | None, release: Release) -> str:
    if not last or not release.targets:
        return " ".join(release.targets) or "unconfirmed"
    changes = [f"+{gfx}" for gfx in release.targets if gfx not in last.targets]
    changes += [f"-{gfx}" for gfx in last.targets if gfx not in release.targets]
    return f"as {last.version} {' '.join(changes)}".strip()


def _hardware(gpu: Gpu) -> dict[str, str | None]:
    def figure(field: str, unit: str) -> str | None:
        return f"{_figure(gpu, field)} {unit}".strip() if getattr(gpu, field) else None

    dies = f", in {gpu.dies} dies" if gpu.dies > 1 else ""
    price, fit = gpu.price, gpu.fit
    return {
        "Target": _gfx(gpu) + (f" or {gpu.other_gfx}" if gpu.other_gfx and not gpu.processor else ""),
        "Architecture": gpu.architecture,
        "Wavefront": str(gpu.wavefront),
        "Compute units": figure("compute_units", ""),
        "Memory": f"{_memory(gpu)} GiB{dies}" if gpu.vram_gib else _memory(gpu),
        "Bandwidth": figure("bandwidth_gb_s", "GB/s"),
        "FP32": figure("fp32_tflops", "TFLOPS"),
        "FP16": figure("fp16_tflops", "TFLOPS"),
        "FP8": figure("fp8_tflops", "TFLOPS"),
        "Power": figure("tdp_w", "W"),
        "Launch price": f"${price.usd:,}{_MARKS[price.basis]} on {price.date}" if price else None,
        "The model": f"fits in {fit.cards_needed}, {fit.spare_gib:.1f} GiB spare" if fit else None,
    }


def _software(gpu: Gpu) -> dict[str, str]:
    cells: dict[str, str] = {
        f"ROCm on {name}": "in some processors" if system in gpu.partly else gpu.support[system]
        for system, name in _SYSTEMS.items()
    }
    if gpu.details:
        cells |= {name: gpu.details.frameworks[key]["linux"].state for key, name in _FRAMEWORKS.items()}
    return cells


def _support(gfx: str, details: Details) -> Iterator[str]:
    rows = []
    for system, each in details.systems.items():
        versions = f": {_versions(each.versions)}" if each.versions else ""
        rows.append(
            (_SYSTEMS[system], f"{each.level}. {each.reason}{versions}. {each.note or ''}".strip(" ."))
        )
    spans = {state: _spans(details.releases, state) for state in (True, None)}
    listed = f"{gfx} is listed for Linux in {spans[True]}" if spans[True] else f"No confirmed list has {gfx}"
    rows.append(("Releases", listed + (f". Unconfirmed: {spans[None]}" if spans[None] else "")))
    for label, confirmed in (("PyTorch builds", True), ("  unconfirmed", False)):
        builds = (each for each in details.torch_builds if each.confirmed == confirmed)
        names = (f"{each.name} ({_ends(each.versions)})" if each.versions else each.name for each in builds)
        rows.append((label, ", ".join(names) or "none" * confirmed))
    lacking = [
        name for name, built in (("hipBLASLt", details.hipblaslt), ("RCCL", details.rccl)) if not built
    ]
    if details.systems["linux"].level != "unsupported":
        rows.append(("Not built for it", ", ".join(lacking)))
    for override in details.overrides:
        rows.append(("Override", f"{override.value or 'others'}: {override.verdict}. {override.detail}"))
    sdks = ", ".join(dict.fromkeys(pack.hip_sdk for pack in details.rocblas_packs))
    rows.append(
        ("rocBLAS packs", sdks and f"from the community, for Windows programs built with HIP SDK {sdks}")
    )
    yield from ("", "ROCm", *_labelled(rows))


def _frameworks(details: Details) -> Iterator[str]:
    rows = [["Frameworks", *_SYSTEMS.values()]]
    ways = []
    for key, name in _FRAMEWORKS.items():
        standings = details.frameworks[key]
        rows.append([f"  {name}", *(standings[system].state for system in SYSTEMS)])
        ways += list(dict.fromkeys(way for each in standings.values() for way in each.ways))
    yield from ("", *aligned(rows))
    if ways:
        yield from ("", *(f"  {way}" for way in ways))


def _versions(names: Sequence[str]) -> str:
    """`ubuntu 22.04, 24.04; rhel 9.8`."""
    groups = itertools.groupby((name.partition("-") for name in names), key=lambda parts: parts[0])
    return "; ".join(f"{name} {', '.join(parts[2] for parts in group)}".strip() for name, group in groups)


def _spans(releases: dict[str, bool | None], wanted: bool | None) -> str:
    runs = itertools.groupby(releases, key=releases.get)
    return ", ".join(_ends(list(versions)) for state, versions in runs if state is wanted)


def _ends(versions: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys((versions[0], versions[-1])))


def _name(gpu: Gpu) -> str:
    return f"{gpu.name} in the {gpu.processor}" if gpu.processor else gpu.name


def _mark(gpu: Gpu, field: str) -> str:
    if field in gpu.unconfirmed or field in gpu.secondary:
        return _MARKS["unconfirmed" if field in gpu.unconfirmed else "secondary"]
    return "" if field in ("gfx", "compute_units", "vram_gib") else _MARKS[gpu.basis]


def _gfx(gpu: Gpu) -> str:
    return gpu.gfx + _mark(gpu, "gfx")


def _memory(gpu: Gpu) -> str:
    return "shared" if gpu.integrated and not gpu.vram_gib else _figure(gpu, "vram_gib")


def _figure(gpu: Gpu, field: str) -> str:
    value = getattr(gpu, field)
    return f"{value:g}{_mark(gpu, field)}" if value else _UNKNOWN


def _age(result: Dated) -> str:
    days = {0: "today", 1: "1 day ago"}.get(result.age_days, f"{result.age_days} days ago")
    own = f", with your records from {result.user_file}" if result.user_file else ""
    return f"Data checked {result.checked} ({days}){own}."


def _labelled(rows: Iterable[tuple[str, str]]) -> Iterator[str]:
    for label, value in rows:
        first = f"  {label:<18}"
        yield from textwrap.wrap(
            value,
            _WIDTH,
            initial_indent=first,
            subsequent_indent=" " * len(first),
            break_long_words=False,
            break_on_hyphens=False,
        )
