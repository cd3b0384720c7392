"""The nvcc stand-in's reading of command lines."""

import ast
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocready.port.compat.nvcc import BuildError
from rocready.port.compat.nvcc.options import parse
from rocready.port.libraries import COMPAT_SOURCE
from support.projects import KERNEL, port_files, shell


def read(line):
    return parse(shlex.split(line))


@pytest.mark.parametrize("line", ["-Ia -Ib", "-I a,b", "-I=a --include-path b", "--include-path=a,b"])
def test_spellings_of_a_list(line):
    assert read(line).lists["I"] == ["a", "b"]


def test_commas_inside_a_definition():
    assert read(r"""-DA=1,B '-DS="x, y"' '-DL=1\,2'""").lists["D"] == ["A=1", "B", 'S="x, y"', "L=1,2"]


def test_host_flags():
    line = r"""-Xcompiler ,\"-fPIC\",\"-g\" --compiler-options '-Wall -O3' -Xcompiler=-Wl,-z,now -pthread"""
    assert read(line).host == ["-fPIC", "-g", "-Wall", "-O3", "-Wl,-z,now", "-pthread"]


def test_nvidia_options_take_their_values_with_them():
    options = read(
        "-arch sm_80 -Xptxas -O1 -Werror all-warnings -maxrregcount=32 -t0 -m64 -lineinfo -Werror a.cu"
    )
    assert (options.inputs, options.host, options.values, options.lists["l"]) == (["a.cu"], [], {}, [])


def test_option_files(tmp_path):
    (tmp_path / "list").write_text('-I"a b"\n-DX')
    assert parse(["--options-file", str(tmp_path / "list"), "-Ic"]).lists["I"] == ["a b", "c"]
    (tmp_path / "list").write_text(f"@{tmp_path}/list")
    with pytest.raises(BuildError, match="name itself"):
        parse([f"@{tmp_path}/list"])


@pytest.mark.parametrize(("line", "cause"), [("-o", "needs a value"), ("-optix-ir a.cu", "no counterpart")])
def test_refusals(line, cause):
    with pytest.raises(BuildError, match=cause):
        read(line)


@given(
    st.lists(st.sampled_from(["-I", "-o", "-c", "-", "--", "", "-Xcompiler", "'", "a,b", "-D", "=", "-arch"]))
)
def test_any_command_line_is_read_or_refused(arguments):
    try:
        assert parse([*arguments, "-dryrun", "last.cu"]).inputs[-1] == "last.cu"
    except BuildError as error:
        assert "cannot read the options" in str(error)


def test_it_is_written_for_python_3_8():
    files = [COMPAT_SOURCE / "bin/nvcc", *COMPAT_SOURCE.glob("nvcc/*.py")]
    trees = [ast.parse(file.read_text(), feature_version=(3, 8)) for file in files]
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    assert not [node.module for node in nodes if "rocready" in (node.module or "")]


def test_dependencies_and_device_code(tmp_path, toolchain):
    port_files(tmp_path, {"a.cu": '#include "my k.h"\n', "my k.h": KERNEL})
    out, env = tmp_path / "out", toolchain.environment(["gfx942"])
    rule = shell("hip_compat/bin/nvcc -MM a.cu", out, **env)
    assert rule.startswith("a.o : a.cu \\\n")
    assert "    my\\ k.h" in rule
    shell("hip_compat/bin/nvcc -ptx a.cu", out, **env)
    assert b"gfx942" in (out / "a.ptx").read_bytes()
    assert not list(out.rglob("__pycache__"))


def test_fast_math_stays_out_of_device_code_and_fmad_is_obeyed(tmp_path, toolchain):
    port_files(tmp_path, {"a.cu": KERNEL})
    line = "hip_compat/bin/nvcc --dryrun -c a.cu -Xcompiler -ffast-math,-Werror --fmad=false 2>&1"
    command = shell(line, tmp_path / "out", **toolchain.environment(["gfx942"])).splitlines()[-1]
    assert "-Xarch_host -ffast-math" in command
    assert "-ffp-contract=off" in command
    assert " -Werror" not in command


def test_libraries_that_come_as_one_argument_are_split():
    options = parse(["-lcudart -lcublas -L/x", "-Imy -folder"])
    assert [options.lists[name] for name in "lLI"] == [["cudart", "cublas"], ["/x"], ["my -folder"]]


def test_a_library_given_to_the_linker_follows_the_objects(tmp_path, toolchain):
    port_files(
        tmp_path,
        {
            "a.cu": KERNEL,
            "f.c": "int f(void) { return 7; }",
            "m.c": "int f(void); int main() { return f(); }",
        },
    )
    build = "gcc -c f.c && ar rc libf.a f.o && hip_compat/bin/nvcc m.c -Xlinker=libf.a -o m"
    assert shell(f"{build} && {{ ./m; echo $?; }}", tmp_path / "out", ROCM_PATH=str(toolchain.root)) == "7\n"
