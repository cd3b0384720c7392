"""How the commands behave at a terminal, in a pipe and under Ctrl-C."""

import os
import re
import subprocess
import time

import pytest

from rocready import __version__, journal
from support.cli import assert_refused, rocready
from support.projects import PROGRAM
from support.terminal import ROCREADY, Terminal

LOG = "rocBLAS error: Cannot read /opt/rocm/lib/rocblas/library/TensileLibrary.dat for GPU arch : gfx1031\n"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCREADY_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log").write_text(LOG)


def test_version():
    assert rocready("--version").stdout == f"rocready {__version__}\n"


@pytest.mark.parametrize("call", ["explain log", "undo"])
def test_no_color(call):
    coloured = Terminal([*ROCREADY, *call.split()]).end()[1]
    plain = Terminal([*ROCREADY, *call.split()], NO_COLOR=1).end()[1]
    assert "\x1b" in coloured
    assert plain == re.sub(r"\x1b\[[0-9;]*m", "", coloured)


@pytest.mark.parametrize("call", ["gpus instinct", "explain log"])
def test_a_narrow_terminal_loses_no_word_and_breaks_no_command(call):
    narrow = Terminal([*ROCREADY, *call.split()], columns=60, NO_COLOR=1).end()[1]
    whole = rocready(*call.split()).stdout
    assert max(len(line) for line in narrow.splitlines() if "`" not in line) <= 60
    assert set(narrow.split()) == set(whole.split())
    assert re.findall("`.*?`", narrow) == re.findall("`.*?`", whole)


@pytest.mark.parametrize("call", ["gpus --json", "gpus 780m", "explain log", "undo", "explain -"])
def test_a_reader_that_leaves_is_no_error(call):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*ROCREADY, *call.split()], input=b"x", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_full_disk_is_named_once():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*ROCREADY, "gpus", "780m"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "rocready: No space left on device\n")


def test_ctrl_c_while_reading():
    status, text = Terminal([*ROCREADY, "explain", "-"]).wait_for("Ctrl-D").type("\x03").end()
    assert (status, "Traceback" in text) == (130, False)


def test_ctrl_c_at_a_question_changes_nothing(tmp_path):
    journal.apply([journal.Change(tmp_path / "log", b"new")], summary="a test", root=tmp_path)
    status, text = Terminal([*ROCREADY, "undo"]).wait_for("[y/N]").type("\x03").end()
    assert (status, (tmp_path / "log").read_text()) == (130, "new")
    assert text.endswith("Nothing was changed.\n")


def test_unknown_names_are_refused():
    assert_refused(rocready("completion", "tcsh"), "give bash")
    assert_refused(rocready("schema", "libs"), "libs list")


def test_ctrl_c_while_compiling_leaves_no_file(tmp_path, toolchain, monkeypatch):
    monkeypatch.delenv("ROCREADY_HOME")
    (scratch := tmp_path / "tmp").mkdir()
    (tmp_path / "a.cu").write_text(PROGRAM)
    terminal = Terminal([*ROCREADY, "emulate", "a.cu"], TMPDIR=scratch).wait_for("Building a.cu")
    deadline = time.monotonic() + 60
    while not any("-gfx" in name for *_, names in os.walk(scratch) for name in names):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert terminal.type("\x03").end()[0] == 130
    assert list(scratch.iterdir()) == []
