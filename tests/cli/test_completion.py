"""Tab, pressed in real shells."""

import os
import shlex
import shutil
import subprocess

import pytest

from support.terminal import ROCREADY, Terminal

TYPED = {
    "conf": "conformance",
    "libs list --ar": "libs list --arch",
    "port --arch gfx942,gfx125": "port --arch gfx942,gfx1250",
    "bench comp": "bench compare",
    "explain trai": "explain train.log",
}
START = {
    "bash": (["--norc", "-i"], 'eval "$(rocready completion bash)"'),
    "zsh": (["-f", "-i"], 'autoload compinit; compinit -u -D; eval "$(rocready completion zsh)"'),
}


@pytest.fixture
def path(tmp_path):
    """A `rocready` that completes, and that otherwise shows the words that it was given."""
    (tmp_path / "train.log").touch()
    (tmp_path / "bin").mkdir()
    program = tmp_path / "bin/rocready"
    real = f'[ -n "$_ROCREADY_COMPLETE" ] || [ "$1" = completion ] && exec {shlex.join(ROCREADY)} "$@"'
    program.write_text(f'#!/bin/sh\n{real}\necho "got <$*>"\n')
    program.chmod(0o755)
    return f"{program.parent}{os.pathsep}{os.environ['PATH']}"


def installed(shell):
    return shutil.which(shell) or pytest.skip(f"{shell} is not installed")


@pytest.mark.parametrize("shell", START)
def test_tab(shell, path, tmp_path):
    options, start = START[shell]
    terminal = Terminal([installed(shell), *options], cwd=tmp_path, PATH=path, HISTFILE=os.devnull)
    terminal.type(f"{start}; echo $((6*7))ready\n").wait_for("42ready")
    for typed, whole in TYPED.items():
        terminal.type(f"rocready {typed}\t\n").wait_for(f"got <{whole}>")
    assert terminal.type("exit\n").end()[0] == 0


def test_fish(path, tmp_path):
    asked = "; ".join(f"complete -C 'rocready {typed}'" for typed in TYPED)
    command = [installed("fish"), "-N", "-c", f"rocready completion fish | source; {asked}"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    offered = [line.partition("\t")[0] for line in done.stdout.splitlines()]
    assert offered == [whole.split()[-1] for whole in TYPED.values()], done.stderr
