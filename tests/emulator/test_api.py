"""The emulator's HIP runtime, through programs that call it."""

import re
from pathlib import Path

import pytest

from rocready import process
from rocready.emulator import build_environment
from rocready.emulator.stand_ins import hip_library, stand_in_for
from support.emulator import build, emulate
from support.projects import shell, write

PROGRAMS = Path(__file__).parent / "programs"
SELF_CHECKING = re.findall(r"^CASE\((ok_\w+)\)", (PROGRAMS / "api.hip").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def api(toolchain):
    return build(toolchain, PROGRAMS / "api.hip")


def hipcc(toolchain, archs, *arguments, environment=None):
    environment = environment or build_environment(toolchain, archs)
    done = process.run([toolchain.root / "bin/hipcc", "-w", *arguments], env=environment)
    assert done.ok, done.text


@pytest.mark.parametrize(
    ("case", "arch"),
    [*((case, "gfx942") for case in SELF_CHECKING), ("ok_arrays_need_image_support", "gfx1100")],
)
def test_behaves_as_hip_does(toolchain, api, case, arch):
    ran = emulate(toolchain, api, arch, case)
    assert (ran.status, ran.stdout, ran.stderr) == (0, "done\n", "")


def test_a_reduction_from_offset_16_is_wrong_at_64_lanes_and_right_at_32(toolchain, api):
    assert emulate(toolchain, api, "gfx942", "reduction").stdout == "512\ndone\n"
    assert emulate(toolchain, api, "gfx1100", "reduction").stdout == "1024\ndone\n"


@pytest.mark.parametrize(
    "answer",
    [
        "gfx942:sramecc+:xnack- 9.4 wave 64/64 lds 65536 blocks 8/3/32 static 16384 registers 131072",
        "gfx1100 11.0 wave 32/32 lds 65536 blocks 8/3/64 static 16384 registers 196608",
    ],
)
def test_queries_answer_for_the_target(toolchain, api, answer):
    assert emulate(toolchain, api, re.split("[: ]", answer)[0], "device").stdout == f"{answer}\ndone\n"


@pytest.mark.parametrize(("arch", "answer"), [("gfx1100", "0 0"), ("gfx1103", "1 1")])
def test_only_a_gpu_in_a_processor_shares_the_hosts_memory(toolchain, api, arch, answer):
    assert emulate(toolchain, api, arch, "integrated").stdout == f"{answer}\ndone\n"


def test_kernels_print_when_they_are_waited_for_or_at_exit(toolchain, api):
    lines = emulate(toolchain, api, "gfx942", "print_order").stdout.splitlines()
    assert lines == ["launched", "device 1", "synchronised", "done", "device 2"]


def test_allocations_work_without_the_checks(toolchain, api):
    assert emulate(toolchain, api, "gfx942", "ok_random_allocations", checks=False).stdout == "done\n"


def test_a_program_without_code_for_the_target_gets_hips_error(toolchain, api):
    ran = emulate(toolchain, api, "gfx1030", "device")
    assert "is 209, not hipSuccess" in ran.stderr
    assert [(fault.id, fault.message) for fault in ran.faults] == [
        ("no-code-for-target", "this program holds no device code for gfx1030, only for gfx1100, gfx942")
    ]


@pytest.mark.parametrize("form", ["--offload-compress", "--no-gpu-bundle-output"])
def test_a_module_is_loaded_from_a_file(toolchain, api, tmp_path, form):
    module = tmp_path / "module.co"
    hipcc(toolchain, ["gfx942"], "--genco", form, PROGRAMS / "module.hip", "-o", module)
    assert module.read_bytes()[:4] == (b"CCOB" if form == "--offload-compress" else b"\x7fELF")
    assert emulate(toolchain, api, "gfx942", "module", module).stdout == "109 509 15\ndone\n"
    assert emulate(toolchain, api, "gfx1100", "module", module).stdout == "hipErrorNoBinaryForGpu\ndone\n"
    module.write_bytes(module.read_bytes()[:200])
    assert emulate(toolchain, api, "gfx942", "module", module).stdout == "hipErrorInvalidImage\ndone\n"


def test_code_built_without_ir_is_refused_in_plain_words(toolchain, api, tmp_path):
    module = tmp_path / "module.co"
    plain = toolchain.environment(["gfx942"])
    hipcc(toolchain, [], "--genco", PROGRAMS / "module.hip", "-o", module, environment=plain)
    ran = emulate(toolchain, api, "gfx942", "module", module)
    assert (ran.status, [fault.id for fault in ran.faults]) == (1, ["bad-code-object"])
    assert "rocready emulate" in ran.stderr


def test_the_per_thread_default_stream_can_be_captured(toolchain, tmp_path):
    (tmp_path / "own.hip").write_text(
        """
        #include "cases.h"
        __global__ void add(int* value) { ++*value; }
        CASE(capture) {
          int* value = on_device<int>(1);
          hipGraph_t graph;
          hipGraphExec_t exec;
          OK(hipStreamBeginCapture(0, hipStreamCaptureModeGlobal));
          add<<<1, 1>>>(value);
          OK(hipStreamEndCapture(0, &graph));
          OK(hipGraphInstantiateWithFlags(&exec, graph, 0));
          for (int round = 0; round < 3; ++round) OK(hipGraphLaunch(exec, 0));
          EXPECT(fetch(value), 3);
        }
        """
    )
    options = ["-fgpu-default-stream=per-thread", "--offload-compress", f"-I{PROGRAMS}"]
    hipcc(toolchain, ["gfx942"], *options, tmp_path / "own.hip", "-o", tmp_path / "own")
    ran = emulate(toolchain, tmp_path / "own", "gfx942", "capture")
    assert (ran.status, ran.stdout, ran.stderr) == (0, "done\n", "")


def test_a_program_linked_against_rocms_versioned_symbols_loads_the_emulator(toolchain, tmp_path):
    files = {
        "hip.c": "int hipGetDeviceCount(int *count) { return 100; }",
        "versions": "hip_4.2 { global: hipGetDeviceCount; };",
        "main.c": "int hipGetDeviceCount(int *); int main() { int n = 0; return hipGetDeviceCount(&n) + n; }",
    }
    soname = stand_in_for(hip_library(toolchain)).soname
    shell(
        f"gcc -shared -fPIC hip.c -Wl,--version-script=versions,-soname,{soname} -o {soname} && "
        f"gcc main.c ./{soname} -Wl,--enable-new-dtags,-rpath,$PWD -o main",
        write(tmp_path, files),
    )
    assert process.run([tmp_path / "main"]).status == 100
    ran = emulate(toolchain, tmp_path / "main", "gfx942")
    assert (ran.status, ran.stderr) == (1, "")
