"""What `port` writes, what it keeps and what it refuses."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rocready.port import port
from rocready.port.project import MAX_FILE_BYTES
from support.cli import assert_refused, rocready, rocready_json
from support.projects import KERNEL, PROGRAM, found, port_files, shell, snapshot, write

SPACED = KERNEL + "void f() { fill << <1, 1>> > (0); }\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCREADY_HOME", str(tmp_path / "home"))
    root = write(
        tmp_path / "我的 project",
        {
            "src/核 a.cu": b"\xef\xbb\xbf" + SPACED.replace("\n", "\r\n").encode(),
            "src/latin.cu": b"// caf\xe9\n" + SPACED.encode()[:-1],
            "src/blob.h": bytes(range(256)),
            "data.bin": bytes(range(256)),
            "build.sh": "#!/bin/sh\nnvcc -c src/latin.cu\n",
            "Makefile": "all:\n\tnvcc -c src/latin.cu\n",
            ".gitignore": "bin/\n*.so\n*.a\nlib64\n",
        },
    )
    (root / "empty").mkdir(mode=0o700)
    (root / "build.sh").chmod(0o750)
    (root / "loop").symlink_to("loop")
    (root / "src/up").symlink_to("..")
    (root / "alias.cu").symlink_to("src/latin.cu")
    return root


def test_only_the_needed_bytes_change(project, tmp_path):
    before = snapshot(project)
    result = port(project, output=tmp_path / "out", check=False)
    after = snapshot(tmp_path / "out")
    assert snapshot(project) == before
    edited = {path for path in before if before[path] != after[path]}
    assert edited == {"src/核 a.cu", "src/latin.cu", "build.sh", "Makefile"}
    assert edited == {change.path for change in result.changes if change.action == "modify"}
    for path in ("src/核 a.cu", "src/latin.cu"):
        assert after[path][0] == before[path][0].replace(b"<< <", b"<<<").replace(b">> >", b">>>")
    assert after["build.sh"][1] == before["build.sh"][1]
    assert all(path.startswith("hip_compat") for path in after.keys() - before.keys())
    assert found(result, "binary-file") == [("warning", "src/blob.h", None)]


def test_the_diff_is_a_patch_that_makes_the_same_tree(project, tmp_path):
    port(project, output=tmp_path / "out", check=False)
    before = snapshot(project)
    (tmp_path / "port.patch").write_bytes(port(project, check=False).diff.encode(errors="surrogateescape"))
    assert snapshot(project) == before
    shell("git init -q && git apply --whitespace=nowarn ../port.patch && chmod 750 build.sh", project)
    assert "hip_compat" not in shell("git status --short --ignored | grep '^!!' || true", project)
    shell("rm -rf .git", project)
    assert snapshot(project) == snapshot(tmp_path / "out")


def test_diff_on_the_command_line_keeps_stdout_for_the_patch(project):
    done = rocready("port", project, "--diff", "--no-check")
    assert done.returncode == 0
    assert done.stdout == port(project, check=False).diff.replace("\r\n", "\n")
    assert "Translated" in done.stderr


def test_in_place_twice_then_undo(project):
    before = snapshot(project)
    assert rocready_json("port", project, "--in-place", "--no-check")["changes"]
    ported = snapshot(project)
    assert rocready_json("port", project, "--in-place", "--no-check")["changes"] == []
    assert snapshot(project) == ported
    assert rocready("undo", "--yes").returncode == 0
    assert snapshot(project) == before


def test_undo_keeps_later_edits(project):
    port(project, in_place=True, check=False)
    write(project, {"Makefile": "mine"})
    edited = snapshot(project)
    assert rocready("undo", "--yes").returncode != 0
    assert snapshot(project) == edited


def test_findings_of_an_in_place_port_point_into_the_edited_file(project):
    write(project, {"w.cu": "const int warpSize = 32;\n#include <cudnn.h>\n"})
    assert found(port(project, in_place=True, check=False), "nvidia-only-library") == [("error", "w.cu", 4)]


def test_only_used_headers_and_libraries_are_carried(tmp_path):
    port_files(tmp_path, {"a.cu": "#include <cooperative_groups.h>\n// #include <cub/cub.cuh>\n"})
    compat = tmp_path / "out/hip_compat"
    assert (compat / "include/cooperative_groups.h").is_file()
    assert "MIT" in (compat / "LICENSE").read_text()
    assert not [
        path for path in compat.rglob("*") if any(word in path.name for word in ("cub", "fft", "cmake"))
    ]


def test_a_second_port_adds_new_headers_and_keeps_edited_ones(tmp_path):
    port_files(tmp_path, {"a.cu": KERNEL})
    changes = {"b.cu": "#include <cublas_v2.h>\n", "hip_compat/include/cuda_runtime.h": "// mine\n"}
    result = port(write(tmp_path / "out", changes), output=tmp_path / "again", check=False)
    assert (tmp_path / "again/hip_compat/lib64/libcublas.so").read_text() == "INPUT(-lhipblas)\n"
    assert (tmp_path / "again/hip_compat/include/cuda_runtime.h").read_text() == "// mine\n"
    assert found(result, "compat-differs")


def test_links_that_leave_the_tree_are_kept_and_never_written_through(project, tmp_path):
    outside = write(tmp_path / "outside", {"k.cu": SPACED})
    (project / "shared").symlink_to("../outside")
    (project / "k.cu").symlink_to(outside / "k.cu")
    (project / "absolute").symlink_to(project / "src")
    result = port(project, output=tmp_path / "deep/out", check=False)
    assert (tmp_path / "deep/out/shared").resolve() == outside
    assert os.readlink(tmp_path / "deep/out/absolute") == "src"
    assert [path for _, path, _ in found(result, "outside-link")] == ["k.cu", "shared"]
    port(project, in_place=True, check=False)
    assert (outside / "k.cu").read_text() == SPACED


def test_one_file_brings_the_headers_beside_it(tmp_path):
    files = {
        "a.cu": '#include "inc/k.cuh"\n',
        "inc/k.cuh": '#include "n.h"\n',
        "inc/n.h": KERNEL,
        "other.cu": "",
    }
    result = port(write(tmp_path / "src", files) / "a.cu", output=tmp_path / "out", archs="gfx942")
    assert [(unit.path, unit.status) for unit in result.units] == [("a.cu", "compiled")]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.cu", "hip_compat", "inc"]


def test_version_control_and_build_folders_are_not_copied(tmp_path):
    files = {"a.cu": KERNEL, ".git/HEAD": "", "build/CMakeCache.txt": "", "build/CMakeFiles/Id.cu": KERNEL}
    result = port_files(tmp_path, files)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.cu", "hip_compat"]
    assert found(result, "generated-folder") == [("note", "build", None)]


def test_a_file_past_the_limit_is_copied_but_not_read(tmp_path):
    result = port_files(tmp_path, {"a.cu": b" " * (MAX_FILE_BYTES + 1)})
    assert found(result, "file-too-large") == [("error", "a.cu", None)]
    assert (tmp_path / "out/a.cu").stat().st_size == MAX_FILE_BYTES + 1
    assert_refused(rocready("port", tmp_path / "src/a.cu", "--diff"), "16 MiB")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing -o out", "does not exist"),
        ("plain -o out", "no CUDA source"),
        ("plain/notes.txt -o out", "no CUDA source"),
        ("hip -o out", "no CUDA source"),
        ("cuda -o plain", "not empty"),
        ("cuda -o plain/notes.txt", "not a folder"),
        ("cuda -o plain/notes.txt/out", "notes.txt"),
        ("cuda -o cuda/out", "inside the source"),
        ("cuda -o link/out", "inside the source"),
        ("cuda -o out --arch gfx9999", "unknown target"),
        ("cuda", "choose one of"),
        ("cuda -o out --in-place", "choose one of"),
        ("taken --in-place", "is in the way"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, arguments, cause):
    files = {
        "cuda/a.cu": PROGRAM,
        "plain/notes.txt": "cudaMalloc",
        "plain/a.c": "// #include <cuda.h>\n",
        "hip/a.cpp": "#include <hip/hip_runtime.h>\n" + PROGRAM,
        "taken/a.cu": PROGRAM,
        "taken/hip_compat/mine.txt": "",
    }
    root = write(tmp_path / "work", files)
    (root / "link").symlink_to("cuda")
    before = snapshot(root)
    done = rocready("port", *arguments.split(), cwd=root, env={"ROCREADY_HOME": tmp_path / "home"})
    assert_refused(done, cause)
    assert done.stderr.count("\n") == 1
    assert snapshot(root) == before


PIECES = [
    "nvcc ",
    "/usr/local/cuda",
    "/bin/nvcc",
    "$(X)",
    "${X}",
    "$$",
    "'",
    '"',
    "#",
    "\\",
    "\n",
    "\r\n",
    "\t",
    "(",
]
PIECES += [
    ")",
    "{",
    "}",
    ";",
    "=",
    " ",
    "project(",
    " CUDA",
    "<< <",
    ">> >",
    "ifeq ",
    "else\n",
    "-I",
    "-D",
    "é",
    "/*",
]
text = st.lists(st.sampled_from(PIECES), max_size=30).map(lambda pieces: "".join(pieces).encode())


@settings(max_examples=60)
@given(st.fixed_dictionaries(dict.fromkeys(("a.cu", "Makefile", "build.sh", "CMakeLists.txt"), text)))
def test_porting_a_port_changes_nothing(files):
    with tempfile.TemporaryDirectory() as folder:
        port_files(Path(folder), files)
        assert port(Path(folder, "out"), check=False).changes == []


def test_git_takes_the_linker_scripts_as_they_are_whatever_the_project_does_with_libraries(tmp_path):
    rules = {".gitattributes": "*.so filter=lfs\n", ".gitignore": "*.so\n"}
    port_files(tmp_path, {"a.cu": KERNEL, **rules})
    script = "hip_compat/lib64/libcudart.so"
    answer = shell(
        f"git init -q && git check-attr filter {script} && ! git check-ignore -q {script}", tmp_path / "out"
    )
    assert answer == f"{script}: filter: unset\n"
