"""`rocready hipify`"""

import itertools
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from rocready import __version__
from rocready.cli.common import Json, Yes, finish, next_line

if TYPE_CHECKING:
    from rocready.port.hipify import HipifiedFile, HipifyResult


class PerlStyleCommand(TyperCommand):
    """Reads options as hipify-perl does: one dash or two, in any case, and cut short where that is clear."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {
            name.lstrip("-"): each for each in self.get_params(ctx) for name in each.opts if "-" in name
        }
        spelled: list[str] = []
        words = iter(args)
        for word in words:
            name, equals, value = word.lstrip("-").partition("=")
            name = name.lower()
            found = [name] if name in options else [each for each in options if each.startswith(name)]
            if word == "--":
                spelled += [word, *words]
            elif not word.startswith("-") or not name:
                spelled.append(word)
            elif len(found) != 1:
                spelled.append(f"--{name}")  # As a long option, so that the refusal names all of it.
            else:
                option = options[found[0]]
                spelled.append(max(option.opts, key=len) + equals + value)
                if not equals and not getattr(option, "is_flag", False):
                    spelled += itertools.islice(words, 1)
        return super().parse_args(ctx, spelled)


COMMAND_CLASS = PerlStyleCommand


def _show_version(asked: bool) -> None:
    if asked:
        from rocready.port.hipify.names import hip_release

        print(f"HIP version {hip_release()} (rocready {__version__})")
        raise typer.Exit


def _switch(name: str, help: str) -> Any:
    return typer.Option(f"--{name}", help=help)


def _commas(name: str, help: str) -> Any:
    return typer.Option(f"--{name}", metavar="A,B", help=help)


def hipify(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CUDA source files.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, not to stdout.")
    ] = None,
    inplace: Annotated[bool, _switch("inplace", "Change each file, and keep FILE.prehip.")] = False,
    examine: Annotated[bool, _switch("examine", "Print statistics and write nothing.")] = False,
    no_output: Annotated[bool, _switch("no-output", "Print no source.")] = False,
    print_stats: Annotated[bool, _switch("print-stats", "Count the renames, on stderr.")] = False,
    quiet: Annotated[bool, _switch("quiet-warnings", "Report nothing, and exit with 0.")] = False,
    roc: Annotated[bool, _switch("roc", "Use rocBLAS and MIOpen.")] = False,
    miopen: Annotated[bool, _switch("miopen", "Use MIOpen for cuDNN.")] = False,
    launch_macro: Annotated[
        bool, _switch("hip-kernel-execution-syntax", "Write hipLaunchKernelGGL.")
    ] = False,
    chevrons: Annotated[bool, _switch("cuda-kernel-execution-syntax", "Keep <<<...>>> (default).")] = False,
    experimental: Annotated[bool, _switch("experimental", "Always so: no name is held back.")] = False,
    exclude_dirs: Annotated[list[str] | None, _commas("exclude-dirs", "Skip files in these folders.")] = None,
    exclude_files: Annotated[list[str] | None, _commas("exclude-files", "Skip these files.")] = None,
    whitelist: Annotated[list[str] | None, _commas("whitelist", "Do not report these names.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the HIP version.")
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Translate files to plain HIP source. Takes hipify-perl's flags, with one dash or two."""
    from rocready.port.hipify import Options
    from rocready.port.hipify import hipify as hipify_files

    result = hipify_files(
        files,
        Options(roc, miopen, launch_macro, frozenset(_split(whitelist))),
        in_place=inplace and not examine,
        output=None if examine else output,
        exclude_dirs=_split(exclude_dirs),
        exclude_files=_split(exclude_files),
    )
    if not (inplace or output or examine or no_output or as_json):
        sys.stdout.buffer.writelines(file.data for file in result.files)
        sys.stdout.flush()
    summary = list(_statistics(result)) if print_stats or examine else []
    if quiet:
        result.findings = []
    elif result.files:
        summary.append(_next(result, None if examine else output, in_place=inplace and not examine))
    finish(result, summary, as_json=as_json, stderr=True)


def _next(result: "HipifyResult", output: Path | None, *, in_place: bool) -> str:
    written = (str(output or file.path) for file in result.files if b"__global__" in file.data)
    unit = next((path for path in written if path.endswith((".hip", ".cu", ".cpp"))), None)
    if unit and (output or in_place):
        return next_line("kernels", unit, why="compiles it for AMD")
    folder = Path(result.files[0].path).parent
    return next_line("port", folder, "--diff", why="ports the build too, and keeps it working on NVIDIA")


def _split(values: list[str] | None) -> list[str]:
    return [part for value in values or () for part in value.split(",") if part]


def _statistics(result: "HipifyResult") -> Iterator[str]:
    """In hipify-perl's layout, which scripts read."""
    warnings = Counter(finding.path for finding in result.findings if finding.severity != "note")
    for file in result.files:
        yield from (
            _block(file.path, [file], warnings[file.path]) if file.renamed or warnings[file.path] else ()
        )
    if len(result.files) > 1:
        yield from _block("GLOBAL", result.files, warnings.total())


def _block(name: str, files: Sequence["HipifiedFile"], warnings: int) -> Iterator[str]:
    counts: Counter[str] = Counter()
    for rename in (each for file in files for each in file.renamed):
        counts[f"{rename.cuda} => {rename.hip}"] += rename.count
    yield ""
    yield f"[HIPIFY] info: file '{name}' statistics:"
    yield f"  CONVERTED refs count: {counts.total()}"
    yield f"  TOTAL lines of code: {sum(file.lines for file in files)}"
    yield f"  WARNINGS: {warnings}"
    yield "[HIPIFY] info: CONVERTED refs by names:"
    yield from (f"  {pair}: {count}" for pair, count in sorted(counts.items()))
