"""Find the calls of rocready in a text, and read them with the real command line."""

import re
import shlex
from typing import NamedTuple

import typer

from rocready.cli import app

ROOT = typer.main.get_command(app)
_CALL = re.compile(r"(?:^|[$|;&(] ?|run: |bin/|--label |\]' )rocready (?=[a-z-])")
_CODE = re.compile(r"^```(\w*)\n(.*?)^```|(?<=\n\n)((?: {4}[^\n]*\n)+)|`([^`]+)`", re.DOTALL | re.MULTILINE)


class Call(NamedTuple):
    words: tuple[str, ...]
    whole: bool
    """It stands in a block of code. Prose may name a command without its arguments."""


def calls_in(markdown):
    for language, fenced, indented, inline in _CODE.findall(markdown):
        if language not in ("python", "toml", "json"):
            lines = (fenced + indented).replace("\\\n", " ").splitlines() or [" ".join(inline.split())]
            for line in lines:
                line = line.strip().replace("\\|", "|").removeprefix("Next: ")
                yield from (Call(_words(line[found.end() :]), not inline) for found in _CALL.finditer(line))


def _words(text):
    reader = shlex.shlex(text, posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    words = []
    for word in reader:
        if word and not word.strip("();<>|&"):
            break
        words.append(word)
    return tuple(words)


def parse(words):
    """The name of the command that `words` call. Raises what the command line would, and runs nothing."""
    command, words, context = ROOT, list(words), None
    name = "rocready"
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        context = command.context_class(command, info_name=name, parent=context, **command.context_settings)
        name = words.pop(0)
        command = command.commands[name]
    return " ".join(command.make_context(name, words, context).command_path.split()[1:])


def leaves():
    """Every command, by its whole name."""
    from rocready.cli.bench import _more

    for name, command in ROOT.commands.items():
        below = typer.main.get_group(_more) if name == "bench" else command
        yield from ((f"{name} {inner}", each) for inner, each in getattr(below, "commands", {}).items())
        if not hasattr(command, "commands"):
            yield name, command
