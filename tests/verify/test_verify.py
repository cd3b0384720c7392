"""The ladder, through the command line."""

import dataclasses

import pytest

from rocready.verify.running import gpu_environment
from support.cli import assert_refused, rocready, rocready_json
from support.projects import CONFORMANCE, KERNEL, PROGRAM, port_files, snapshot, write

# Plain HIP: a reduction that starts at offset 16 misses half of a 64-lane wavefront.
REDUCTION = {
    "sum.hip": r"""
        #include <hip/hip_runtime.h>
        #include <cstdio>
        __global__ void sum(int *total, int extra) {
          int v = 1;
          for (int d = 16; d; d /= 2) v += __shfl_down(v, d);
          if (threadIdx.x % warpSize == 0) atomicAdd(total + extra, v);
        }
        int main(int argc, char **) {
          int *total, host = 0;
          (void)hipMalloc(&total, 4);
          (void)hipMemset(total, 0, 4);
          sum<<<1, 128>>>(total, argc - 1);
          (void)hipMemcpy(&host, total, 4, hipMemcpyDeviceToHost);
          printf("start\nsum %d\n", host);
        }
    """,
    "Makefile": "sum: sum.hip\n\thipcc $< -o $@\n",
    "expected.txt": "start\nsum 128\n",
}


def verdicts(result):
    return [(each["arch"], each["reached"], each["matched"]) for each in result["targets"]]


def kinds(result):
    return [each["id"] for each in result["findings"]]


@pytest.fixture
def reduction(tmp_path):
    return write(tmp_path / "hip", REDUCTION)


def test_wrong_at_64_and_right_at_32(reduction):
    before = snapshot(reduction)
    result = rocready_json(
        "verify", reduction, "--run", "./sum", "--expect", reduction / "expected.txt", status=1
    )
    assert verdicts(result) == [("gfx942", "emulated", False), ("gfx1100", "emulated", True)]
    message = result["findings"][0]["message"]
    assert "line 2" in message and "sum 128" in message and "sum 64" in message
    assert snapshot(reduction) == before


def test_without_expected_output_the_widths_are_compared_each_in_a_fresh_tree(reduction):
    result = rocready_json("verify", reduction, "--run", "test -e out || ./sum > out; cat out", status=1)
    assert verdicts(result) == [("gfx942", "emulated", False), ("gfx1100", "emulated", False)]
    assert kinds(result) == ["wrong-output"]


@pytest.mark.parametrize(
    ("command", "status", "reached", "matched", "kind"),
    [
        ("./sum", 0, "emulated", None, "not-compared"),
        ("echo sum 128", 1, "linked", None, "no-kernel-ran"),
        ("./sum; exit 3", 1, "emulated", False, "run-failed"),
        ("./sum beyond; true", 1, "emulated", False, "out-of-bounds"),
    ],
)
def test_what_a_run_shows(reduction, command, status, reached, matched, kind):
    result = rocready_json("verify", reduction, "--arch", "gfx1100", "--run", command, status=status)
    assert (verdicts(result), kinds(result)) == ([("gfx1100", reached, matched)], [kind])
    if kind == "out-of-bounds":
        assert (result["findings"][0]["path"], result["findings"][0]["line"]) == ("sum.hip", 7)
        assert result["findings"][0]["fix"].startswith("Guard the access.")


def test_a_failed_build_names_its_first_error(tmp_path):
    files = {"src/a.cu": KERNEL + "int x = WANTED;\n", "src/Makefile": "a:\n\tnvcc -c a.cu\n"}
    port_files(tmp_path, files)
    result = rocready_json("verify", tmp_path / "out", "--arch", "gfx942", "--run", "true", status=1)
    assert verdicts(result) == [("gfx942", "translated", None)]
    assert [(each["path"], each["line"]) for each in result["findings"]] == [("src/a.cu", 2)]


def test_only_what_the_build_makes_counts(tmp_path):
    port_files(tmp_path, {"a.cu": PROGRAM})
    options = ("--arch", "gfx942", "--build")
    first = rocready_json("verify", tmp_path / "out", "--workdir", tmp_path / "w", *options, "nvcc -c a.cu")
    assert (verdicts(first), kinds(first)) == ([("gfx942", "compiled", None)], ["not-linked"])
    assert (tmp_path / "w/a.o").is_file()
    second = rocready_json("verify", tmp_path / "w", *options, "true", status=1)
    assert (verdicts(second), kinds(second)) == ([("gfx942", "translated", None)], ["no-gpu-code"])


def test_a_program_that_only_calls_a_library_links_and_runs(tmp_path):
    source = CONFORMANCE / "lib-cusparse.cu"
    files = {"a.cu": source.read_text(), "Makefile": "a: a.cu\n\tnvcc -std=c++17 a.cu -lcusparse -o a\n"}
    options = ("--run", "./a", "--expect", source.with_suffix(".expected"), "--no-check")
    result = rocready_json("port", write(tmp_path / "in", files), "-o", tmp_path / "out", *options)
    assert verdicts(result) == [("gfx942", "emulated", True), ("gfx1100", "emulated", True)]
    assert "no-own-kernels" in kinds(result)


def test_code_for_another_target_does_not_count(reduction):
    build = "hipcc --offload-arch=gfx1100 sum.hip -o sum"
    result = rocready_json("verify", reduction, "--build", build, status=1)
    assert verdicts(result) == [("gfx942", "translated", None), ("gfx1100", "linked", None)]


def test_a_build_that_hangs_is_ended(reduction):
    result = rocready_json(
        "verify", reduction, "--build", "sleep 600 & sleep 600", "--timeout", "0.2", status=1
    )
    assert "did not end" in result["findings"][0]["message"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing", "does not exist"),
        ("hip/sum.hip", "not a folder"),
        ("cuda", "rocready port"),
        ("hip --workdir cuda", "not empty"),
        ("hip --workdir hip/w", "inside the source"),
        ("hip --expect hip/expected.txt", "needs --run"),
        ("hip --run x --expect missing", "cannot read the expected output"),
        ("hip --run x --ignore (", "regular expression"),
        ("hip --timeout 0", "timeout"),
    ],
)
def test_bad_input(reduction, tmp_path, arguments, cause):
    write(tmp_path, {"cuda/a.cu": PROGRAM, "cuda/Makefile": "a:\n\tnvcc a.cu\n"})
    before = snapshot(tmp_path)
    assert_refused(rocready("verify", *arguments.split(), cwd=tmp_path), cause)
    assert snapshot(tmp_path) == before


def test_a_matching_gpu_is_preferred_to_the_emulator(tmp_path, toolchain):
    nodes = {
        f"sys/class/kfd/kfd/topology/nodes/{node}/properties": f"gfx_target_version {version}\n"
        for node, version in ((0, 0), (2, 110003), (10, 110000))
    }
    installed = dataclasses.replace(toolchain, origin="installed")
    assert gpu_environment("gfx1100", installed, write(tmp_path, nodes)) is None
    write(tmp_path, {"dev/kfd": ""})
    assert gpu_environment("gfx1100", installed, tmp_path) == {"ROCR_VISIBLE_DEVICES": "1"}
    assert gpu_environment("gfx942", installed, tmp_path) is None
    assert gpu_environment("gfx1100", dataclasses.replace(toolchain, origin="debian"), tmp_path) is None
