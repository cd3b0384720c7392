# SPDX-License-Identifier: MIT
"""Read nvcc's command line."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from . import BuildError


def _table(text: str) -> dict[str, str]:
    """Maps every spelling in `first|other` to the first."""
    return {name: entry.split("|")[0] for entry in text.split() for name in entry.split("|")}


_PHASES = _table("""
    c|compile E|preprocess M|generate-dependencies MM|generate-nonsystem-dependencies dlink|device-link
    lib link run ptx cubin fatbin
""")
_SWITCHES = _table("""
    dc|device-c dw|device-w g|debug G|device-debug lineinfo|generate-line-info use_fast_math shared
    MD|generate-dependencies-with-compile MMD|generate-nonsystem-dependencies-with-compile pg|profile
    MP|generate-dependency-targets w|disable-warnings v|verbose dryrun V|version h|help hip-env
    nodlink|no-device-link noeh|no-exceptions code-ls|list-gpu-code arch-ls|list-gpu-arch
""")
_VALUES = _table("""
    o|output-file odir|output-directory x std O|optimize ccbin|compiler-bindir MF|dependency-output
    MT|dependency-target-name rdc|relocatable-device-code fmad ftz prec-div prec-sqrt default-stream
    ftemplate-depth hip-print
""")
_LISTS = _table("""
    I|include-path isystem|system-include include|pre-include D|define-macro U|undefine-macro l|library
    L|library-path Xcompiler|compiler-options Xlinker|linker-options optf|options-file run-args
""")
# These choose NVIDIA targets, tune NVIDIA's tools or switch on what clang always allows.
_IGNORED_SWITCHES = _table("""
    expt-relaxed-constexpr extended-lambda expt-extended-lambda m64 keep save-temps restrict src-in-ptx
    source-in-ptx forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts
    allow-unsupported-compiler Wno-deprecated-gpu-targets res-usage resource-usage dlto dlink-time-opt lto
    gen-opt-lto extra-device-vectorization keep-device-functions objtemp objdir-as-tempdir use-local-env
    ewp extensible-whole-program no-compress err-no display-error-number no-err-no no-display-error-number
    Wdefault-stream-launch Wmissing-launch-bounds Wext-lambda-captures-this noprof dont-use-profile
    nohdinitlist no-host-device-initializer-list nohdmoveforward no-host-device-move-forward jobserver
    no-align-double reloc-ptx relocatable-ptx
""")
_IGNORED_VALUES = _table("""
    arch gpu-architecture code gpu-code gencode generate-code Xptxas ptxas-options Xnvlink nvlink-options
    Xcudafe Xfatbin Xcicc Xarchive archive-options maxrregcount cudart cudadevrt keep-dir t threads m machine
    Werror diag-suppress diag-warn diag-error split-compile split-compile-extended dopt Ofc Ofast-compile
    opt-info optimization-info ftemplate-backtrace-limit time compress-mode static-global-template-stub
    device-entity-has-hidden-visibility brief-diag brief-diagnostics jtd jump-table-density frandom-seed
    target-dir target-directory ldir libdevice-directory arbin archiver-binary device-stack-protector
""")
_REFUSED = _table("optix-ir ltoir cuda m32")
_JOINED = ("I", "D", "U", "L", "l", "O", "o", "isystem")
_MAX_OPTION_FILES = 64


@dataclass
class Options:
    """One command line. Options go by their short name, without the dash."""

    phase: str = "link"
    switches: set[str] = field(default_factory=set)
    values: dict[str, str] = field(default_factory=dict)
    lists: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in _LISTS.values()})
    inputs: list[str] = field(default_factory=list)
    host: list[str] = field(default_factory=list)
    """Flags meant for the host compiler."""

    @property
    def relocatable(self) -> bool:
        return "dc" in self.switches or self.values.get("rdc") == "true"


def parse(arguments: Sequence[str]) -> Options:
    options = Options()
    pending = list(reversed(arguments))
    while pending:
        argument = pending.pop()
        if argument.startswith("@"):
            argument = "-optf=" + argument[1:]
        if re.fullmatch(r"-l\S+(\s+-\S+)+\s*", argument):  # Builds for nvcc give several as one argument.
            pending += reversed(argument.split())
            continue
        name, equals, value = argument.lstrip("-").partition("=")
        if not argument.startswith("-"):
            options.inputs += [argument] if argument else []
        elif name in _REFUSED:
            raise BuildError(f"{argument} has no counterpart on AMD GPUs")
        elif name in _PHASES:
            options.phase = _PHASES[name]
        elif name in _SWITCHES:
            options.switches.add(_SWITCHES[name])
        elif name in _VALUES or name in _LISTS or name in _IGNORED_VALUES:
            if name == "Werror" and not equals and not _names_warnings(pending):
                continue
            if not equals and not pending:
                raise BuildError(f"{argument} needs a value")
            pending += reversed(_store(options, name, value if equals else pending.pop()))
        elif name not in _IGNORED_SWITCHES and not re.fullmatch(r"-t\d+", argument):
            joined = next((short for short in _JOINED if argument.startswith("-" + short)), None)
            if joined:
                _store(options, joined, argument[len(joined) + 1 :])
            else:
                options.host.append(argument)
    if options.switches & {"dc", "dw"} and options.phase == "link":
        options.phase = "c"
    return options


def _names_warnings(pending: list[str]) -> bool:
    """Tells nvcc's `-Werror KIND` from the host compiler's bare `-Werror`."""
    return bool(pending) and re.fullmatch(r"[a-z][a-z,-]*", pending[-1]) is not None


def _store(options: Options, name: str, value: str) -> list[str]:
    """Record one option, and return any further arguments that it brings."""
    if name in _VALUES:
        options.values[_VALUES[name]] = value
    elif name in _LISTS:
        name, items = _LISTS[name], list(_split_commas(value))
        if name in ("Xcompiler", "Xlinker"):
            items = [word for item in items for word in _split_words(item)]
        elif name != "D":
            items = [item.strip('"') for item in items]
        (options.host if name == "Xcompiler" else options.lists[name]).extend(items)
        if name == "optf":
            if len(options.lists[name]) > _MAX_OPTION_FILES:
                raise BuildError(f"more than {_MAX_OPTION_FILES} option files: does {value} name itself?")
            return [word for path in items for word in _read_words(path)]
    return []


def _split_commas(value: str) -> Iterator[str]:
    """nvcc splits lists at commas that are neither quoted nor escaped, except after `-Wl`."""
    if re.match(r"-W[lap],", value):
        yield value
        return
    for item in re.findall(r'(?:\\.|"(?:\\.|[^"\\])*"|[^,])+', value, re.DOTALL):
        yield item.replace("\\,", ",")


def _split_words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise BuildError(f"cannot read the options {text!r}: {error}") from None


def _read_words(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return _split_words(file.read())
    except OSError as error:
        raise BuildError(f"cannot read the option file {path}: {error.strerror}") from None
