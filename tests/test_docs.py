"""Every call that the docs show is read by the real command line, and is run where that can be done."""

import contextlib
import glob
import io
import json
import os
import re
import shutil
import sys
from pathlib import Path

import jsonschema
import pytest
import typer

from rocready.cli import app
from rocready.errors import InputError
from rocready.home import cache_dir
from rocready.schemas import RESULTS, json_schema
from support import profiles
from support.cli import rocready
from support.commands import Call, calls_in, leaves, parse
from support.projects import write

TOP = Path(__file__).parents[1]
PAGES = sorted([*TOP.glob("*.md"), *TOP.glob("docs/*.md"), *TOP.glob("examples/*.md")])
CALLS = sorted({call for page in PAGES for call in calls_in(page.read_text("utf-8"))})

NEVER = re.compile(
    r"speak|serve|bench(?! compare)|libs install|conformance(?! --list| --emulate)|audit \S+/\w"
    r"|profile .*-- |.*(--apply|--write|--fix|--forget|COMMAND|\[|\bID\b| -$)|inspect torch"
)
"""They need a card, a model, a network or an answer, or they would change this machine."""
COMPILING = re.compile(r"port|verify|emulate|kernels|conformance --emulate|audit .*--compile")
SLOW = os.environ.get("ROCREADY_TEST_ALL_DOCS")

PROGRAM = """
    #include <cstdio>
    __global__ void gemm() { printf("ran\\n"); }
    int main() { gemm<<<1, 1>>>(); cudaDeviceSynchronize(); }
"""
PROJECT = {
    "kernel.cu": PROGRAM,
    "Makefile": "app: kernel.cu\n\tnvcc kernel.cu -o app\n",
    "expected.txt": "ran\n",
}


def label(call):
    return " ".join(call.words)


def check_words(call):
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            return parse(call.words)
    except typer.Exit:  # --version
        return None
    except Exception as error:
        if call.whole or type(error).__name__ not in (
            "MissingParameter",
            "NoArgsIsHelpError",
            "BadOptionUsage",
        ):
            raise
    return None


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What the docs' examples name."""
    root = tmp_path_factory.mktemp("docs")
    for folder in (".", "src", "SRC", "my-project", "myproject", "one", "two", "three"):
        write(root / folder, PROJECT)
    hip = "#include <hip/hip_runtime.h>\n" + PROGRAM.replace("cuda", "hip")
    write(
        root,
        dict.fromkeys(("reduce.cu", "solver.cu"), PROGRAM) | dict.fromkeys(("reduce.hip", "FILE.hip"), hip),
    )
    logs = dict.fromkeys(("server.log", "train.log", "their.log"), "HIP error: invalid device function\n")
    write(root, logs | {"train.py": "", "FOLDER/a": ""})
    for name in ("all.txt", "their-machine.json"):
        shutil.copy(TOP / "tests/machine/snapshot-format-1.json", root / name)
    for name in ("before.json", "after.json"):
        shutil.copy(TOP / "tests/tuning/bench/run-format-1.json", root / name)
    shutil.copy(TOP / "tests/tuning/profiles/pytorch-h100.json", root / "trace.json")
    for name in ("results", "before", "after"):
        (root / name).mkdir()
        profiles.csv_folder(root / name)
    return root


@pytest.fixture
def home(files, tmp_path, monkeypatch):
    """A copy of `files` to work in, and a new journal beside the real cache."""
    cache_dir().mkdir(parents=True, exist_ok=True)
    (tmp_path / "cache").symlink_to(cache_dir())
    monkeypatch.setenv("ROCREADY_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]))
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))


def run_here(words):
    """In this process, since starting one takes longer than most of these commands."""
    output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(output):
        status = app(list(words), prog_name="rocready", standalone_mode=False)
    return status or 0, output.buffer.getvalue().decode()


def test_the_calls_are_found_and_a_wrong_one_is_refused():
    page = '`rocready gpus\n--fast`\n\n    eval "$(rocready env)"\n\n```sh\na | rocready explain - # b\n```\n'
    assert [label(call) for call in calls_in(page)] == ["gpus --fast", "env", "explain -"]
    assert len(CALLS) > 100
    for words in ("gpus --fast", "bench compare --fast", "libs install", "libs remove", "fix"):
        with pytest.raises(Exception, match=r"fast|source|remove|fix"):
            check_words(Call(tuple(words.split()), True))


@pytest.mark.parametrize("call", CALLS, ids=label)
def test_call(call, request):
    name, line = check_words(call), label(call)
    if name is None or NEVER.match(line) or (COMPILING.match(line) and not SLOW):
        return
    if len(call.words) == len(name.split()) and not call.whole and name not in ("gpus", "doctor", "undo"):
        return  # Prose that names a command.
    if "--plot" in call.words:
        pytest.importorskip("matplotlib")
    request.getfixturevalue("home")
    if name == "verify" or "--baseline" in call.words or "USE_HIP" in line:
        made = ("kernels", ".", "--save-baseline", "kernels.json") if name == "kernels" else ()
        port = ("port", "SRC", "-o", call.words[1]) if name == "verify" else ("port", ".", "--in-place")
        assert rocready(*(made or (*port, "--no-check"))).returncode == 0
    if name in ("run", "emulate"):  # They give the terminal to a program.
        done = rocready(*call.words)
        assert done.returncode == 0, done.stderr
        return
    words = [each for word in call.words for each in (sorted(glob.glob(word)) if "/*" in word else [word])]
    try:
        status, _ = run_here(words)
    except InputError as error:
        absent = [word for word in call.words[1:] if word[0] != "-" and not os.path.exists(word)]
        if any(word in str(error) for word in absent if re.search(r"[./_]", word)):
            pytest.skip(f"its file is not among the examples: {error}")
        raise
    assert status in ((0, 1) if name in ("doctor", "explain", "setup", "audit") else (0,))
    if name in RESULTS and not COMPILING.match(line) and not re.search(r" (-o|--env|-inplace)\b", line):
        jsonschema.validate(json.loads(run_here([*words, "--json"])[1]), json_schema(name))


def test_the_calls_that_messages_name_exist():
    sources = [*TOP.glob("src/rocready/**/*.py"), *TOP.glob("src/rocready/**/*.toml")]
    named = {
        each for path in sources for each in re.findall(r"`rocready [^`{\"\n]*`", path.read_text("utf-8"))
    }
    calls = list(calls_in(" ".join(named)))
    assert len(calls) > 30
    for call in calls:
        check_words(call)


def test_the_options_in_tables_exist():
    known = {name for _, each in leaves() for one in each.params for name in (*one.opts, *one.secondary_opts)}
    for page in PAGES:
        for table in re.findall(r"^\| Option \|.*?\n\n", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
            assert set(re.findall(r"(?m)(?:^\| |, )`(--[a-z0-9-]+)", table)) <= known, page.name


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
        targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose)
        assert [each for each in targets if not (page.parent / each).exists()] == [], page.name


def test_the_demo_prints_what_the_readmes_show(toolchain, tmp_path):
    recipe = (TOP / "Makefile").read_text().replace("\\\n", "")
    (words,) = re.findall(r"/rocready (port .*)", recipe)
    shutil.copytree(TOP / "examples", tmp_path / "examples")
    done = rocready(*words.split(), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    shown = done.stdout.partition("Next: ")[0]
    for name in ("README.md", "README.zh-CN.md"):
        assert f"```\n{shown}```" in (TOP / name).read_text("utf-8")
