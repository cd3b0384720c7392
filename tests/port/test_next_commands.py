"""The way from `audit` to `kernels`, taken by pasting the last line of each command."""

import shlex

import pytest

from support.archives import write_tree
from support.binaries import library
from support.cli import rocready
from support.projects import KERNEL, write
from support.repositories import commit, git

PROGRAM = KERNEL + "int main() { int *p; cudaMalloc(&p, 4); fill<<<1, 1>>>(p); }\n"
PROJECT = {"a.cu": PROGRAM, "b.cu": KERNEL, "Makefile": "app: a.cu\n\tnvcc a.cu -o app\n"}


def following(text):
    last = text.splitlines()[-1]
    assert last.startswith("Next: rocready "), text
    return shlex.split(last, comments=True)[2:]


def test_each_command_names_the_next_and_keeps_the_card(tmp_path):
    write(tmp_path / "my app", PROJECT)
    calls = [["audit", "my app/", "--arch", "7900xtx", "--offline"]]
    for _ in range(5):
        done = rocready(*calls[-1], *["--no-check"] * (calls[-1][0] == "port"), cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        calls.append(following(done.stdout))
    assert list(map(shlex.join, calls[1:])) == [
        "port 'my app' -o 'my app-amd' --arch gfx1100",
        "verify 'my app-amd' --arch gfx1100",
        "verify 'my app-amd' --arch gfx1100 --run ./app",
        "kernels 'my app-amd' --arch gfx1100",
        "profile -- PROGRAM",
    ]
    assert "fill in a.cu" in done.stdout and "fill in b.cu" in done.stdout


def test_after_a_failure_or_a_patch(tmp_path):
    write(tmp_path / "p", {"a.cu": "#include <cudnn.h>\n" + KERNEL})
    patch = rocready("port", "p", "--diff", "--no-check", cwd=tmp_path)
    assert (following(patch.stderr), "Next:" in patch.stdout) == (["port", "p", "--in-place"], False)
    failed = rocready("port", "p", "-o", "q", "--arch", "gfx942", "--no-check", cwd=tmp_path)
    assert following(failed.stdout) == ["port", "q", "--in-place", "--arch", "gfx942"]
    failed = rocready("verify", "q", "--build", "false", cwd=tmp_path)
    assert following(failed.stdout) == ["verify", "q", "--build", "false", "--workdir", "q-build"]


def test_a_repository_without_a_checkout_is_cloned_first(tmp_path):
    commit(tmp_path / "work", PROJECT)
    git(tmp_path, "clone", "--bare", "work", "app.git")
    done = rocready("audit", "app.git", "--arch", "gfx942", "--offline", cwd=tmp_path)
    assert "    git clone --recursive app.git app\n" in done.stdout
    assert following(done.stdout) == ["port", "app", "-o", "app-amd", "--arch", "gfx942"]


@pytest.mark.parametrize(
    ("content", "arch", "call"),
    [
        (library("gfx1100"), "gfx1100", "kernels lib.so"),
        (library("gfx1100"), "gfx1030", "gpus gfx1030"),
        (library(needs=["libcudart.so.12"]), "gfx1030", "audit OWNER/NAME"),
    ],
    ids=["runs", "lacks the card", "cuda"],
)
def test_after_inspect(tmp_path, content, arch, call):
    write_tree(tmp_path, {"lib.so": content})
    assert following(rocready("inspect", "lib.so", "--arch", arch, cwd=tmp_path).stdout) == call.split()


def test_hipify_names_it_on_stderr_alone(tmp_path):
    write(tmp_path, {"a.cu": KERNEL})
    printed = rocready("hipify", "a.cu", cwd=tmp_path)
    assert (following(printed.stderr), "Next:" in printed.stdout) == (["port", ".", "--diff"], False)
    assert following(rocready("hipify", "a.cu", "-o", "a.hip", cwd=tmp_path).stderr) == ["kernels", "a.hip"]
