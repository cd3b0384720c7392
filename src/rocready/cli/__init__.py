"""The command line. Each command is one thin module that imports its feature only when called."""

import codecs
import importlib
import io
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from rocready import __version__
from rocready.errors import InputError

COMMANDS = (
    "gpus",
    "doctor",
    "explain",
    "setup",
    "env",
    "run",
    "libs",
    "inspect",
    "audit",
    "port",
    "hipify",
    "verify",
    "emulate",
    "conformance",
    "kernels",
    "profile",
    "bench",
    "speak",
    "serve",
    "toolchain",
    "undo",
    "schema",
    "completion",
)
"""In the order of the help. Each names a module here, and a function or a `typer.Typer` in that module.

The module may also define `CONTEXT`, its context settings, and `COMMAND_CLASS`.
"""


class _LazyCommands(Mapping[str, Any]):
    """Loads a command when it is asked for, so that a call pays for its own command alone."""

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)

    def __getitem__(self, name: str) -> Any:
        if name not in COMMANDS:
            raise KeyError(name)
        module = vars(importlib.import_module(f"{__name__}.{name}"))
        holder = typer.Typer(rich_markup_mode=None)
        if isinstance(module[name], typer.Typer):
            holder.add_typer(module[name], name=name)
        else:
            register = holder.command(cls=module.get("COMMAND_CLASS"), context_settings=module.get("CONTEXT"))
            register(module[name])
        command = typer.main.get_group(holder).commands[name]
        if "_ROCREADY_COMPLETE" in os.environ:
            from rocready.cli.completion import add_values

            add_values(command)
        return command


class _Group(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _LazyCommands()
        super().__init__(**settings)

    def get_params(self, ctx: Any) -> list[Any]:
        options: list[Any] = super().get_params(ctx)
        for each in options:  # typer's own still work, but `completion` has taken their place.
            each.hidden = each.name in ("install_completion", "show_completion")
        return options

    def invoke(self, ctx: Any) -> Any:
        """When the reader leaves, as `head` does, end as other programs do, and not as for a finding."""
        try:
            try:
                return super().invoke(ctx)
            finally:
                if sys.stdout:
                    sys.stdout.flush()
        except BrokenPipeError:
            _drop_output()
            raise typer.Exit(141) from None


app = typer.Typer(
    cls=_Group,
    help="Get GPU software running on AMD, and show that it does.",
    epilog="Start with `rocready port` for a CUDA project, or `rocready doctor` for a failing GPU.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(context: typer.Context, asked: bool) -> None:
    if asked and not context.resilient_parsing:
        print(f"rocready {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _escape(error: Any) -> tuple[str | bytes, int]:
    """A file name's own bytes go out as they came. What the stream's encoding lacks is spelled out."""
    try:
        return codecs.lookup_error("surrogateescape")(error)
    except UnicodeError:
        return codecs.backslashreplace_errors(error)


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        codecs.register_error("rocready", _escape)
        sys.stdout.reconfigure(errors="rocready")
    try:
        app(prog_name="rocready")
    except KeyboardInterrupt:  # While typer was starting; it handles the later ones.
        sys.exit(130)
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _drop_output()
        where = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes) else ""
        _fail(f"{where}{error.strerror or error}")
    sys.exit(0)


def _drop_output() -> None:
    """Python would try again at exit what could not be written, and complain."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _fail(message: str) -> NoReturn:
    from rocready.report.terminal import printable

    print(printable(f"rocready: {message}"), file=sys.stderr)
    sys.exit(2)
