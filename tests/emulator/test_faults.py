"""Wrong programs are stopped, and the report says where."""

import re
import signal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocready import catalog, process
from rocready.emulator import launched_kernels, read_faults, run_environment
from support.emulator import build, emulate

SOURCE = Path(__file__).parent / "programs" / "faults.hip"


@pytest.fixture(scope="module")
def faults(toolchain):
    return build(toolchain, SOURCE, ["gfx942"])


def line_of(case):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if re.search(rf"// .*\b{case}\b", line))


@pytest.mark.parametrize(
    ("case", "kind", "words"),
    [
        ("past_the_end", "out-of-bounds", "offset 40, just past the end of a device allocation of 40 bytes"),
        ("before_the_start", "out-of-bounds", "4 bytes before the start of a device allocation of 40 bytes"),
        ("after_free", "use-after-free", "store"),
        ("after_async_free", "use-after-free", "40 bytes that was freed"),
        ("host_memory", "invalid-address", "not device, pinned, managed or registered memory"),
        ("read_on_host", "device-pointer-on-host", "8 bytes into a device allocation of 40 bytes"),
        ("memcpy_on_host", "device-pointer-on-host", "in case_memcpy_on_host()"),
        ("copy_after_free", "use-after-free", "a copy reads 4 bytes"),
        ("destroyed_stream", "use-after-free", "a stream that was destroyed"),
        ("assertion", "assertion", "threadIdx.x < limit"),
        ("runtime_call", "not-emulated", "hipIpcGetMemHandle is not emulated"),
        ("library_call", "not-emulated", "hipblasSspr is not emulated"),
        ("library_past_the_end", "out-of-bounds", "hipblasSscal reads 44 bytes at offset 0, ending 4 bytes"),
        ("library_on_host_memory", "invalid-address", "not device, pinned, managed or registered memory"),
        ("library_factor_on_device", "device-pointer-on-host", "where it takes a host pointer"),
    ],
)
def test_a_bug_is_reported_with_its_line(toolchain, faults, case, kind, words):
    ran = emulate(toolchain, faults, "gfx942", case)
    (fault,) = ran.faults
    assert (ran.status, fault.id, fault.path, fault.line) == (1, kind, str(SOURCE), line_of(case))
    assert words in fault.message
    assert f"{SOURCE}:{fault.line}: error: {fault.message} [{kind}]" in ran.stderr
    assert "went on" not in ran.stdout


def test_what_was_printed_before_a_fault_is_kept(toolchain, faults):
    assert emulate(toolchain, faults, "gfx942", "read_on_host").stdout == "before\n"


def test_a_failed_assertion_is_an_error_that_outlasts_a_reset(toolchain, faults):
    assert emulate(toolchain, faults, "gfx942", "assertion").stdout == "hipErrorLaunchFailure\ndone\n"


def test_a_refused_launch_that_is_never_checked_is_a_fault(toolchain, faults):
    ran = emulate(toolchain, faults, "gfx942", "refused_launch")
    assert (ran.status, ran.stdout, [fault.id for fault in ran.faults]) == (1, "done\n", ["unchecked-launch"])
    assert "store(int*, int)" in ran.stderr
    assert "100000 bytes of dynamic shared memory" in ran.stderr


def test_the_time_limit_ends_a_runaway_kernel(toolchain, faults):
    ran = emulate(toolchain, faults, "gfx942", "runaway", time_limit=0.2)
    assert (ran.status, [fault.id for fault in ran.faults]) == (1, ["time-limit"])


@pytest.mark.parametrize("case", ["past_the_end", "read_on_host"])
def test_the_checks_can_be_turned_off(toolchain, faults, case):
    ran = emulate(toolchain, faults, "gfx942", case, checks=False)
    assert (ran.status, ran.faults) == (0, [])


def test_another_crash_stays_a_crash(toolchain, faults):
    ran = emulate(toolchain, faults, "gfx942", "null_pointer_on_host")
    assert (ran.status, ran.faults) == (-signal.SIGSEGV, [])


def test_profiler_markers_do_not_stop_a_program(toolchain, faults):
    assert emulate(toolchain, faults, "gfx942", "markers").stdout == "done\n"


def test_the_report_tells_whether_a_kernel_ran(toolchain, faults, tmp_path):
    report = tmp_path / "report"
    environment = run_environment(toolchain, catalog.target("gfx942"), report=report)
    process.run([faults, "read_on_host"], env=environment)
    assert not launched_kernels(report)
    process.run([faults, "past_the_end"], env=environment)
    assert launched_kernels(report)
    assert [fault.id for fault in read_faults(report)] == ["device-pointer-on-host", "out-of-bounds"]


def test_paths_in_the_project_become_relative_and_repeats_are_dropped(tmp_path):
    report = tmp_path / "report"
    assert read_faults(report) == []
    inside = ["1", "deadlock", "one\ntwo", f"{tmp_path}/src/a.cu", "7"]
    outside = ["1", "trap", "three", "/elsewhere/b.h", "0"]
    report.write_text("\0".join([*inside, *inside, *outside, "1", "cut short"]))
    found = [(each.id, each.message, each.path, each.line) for each in read_faults(report, tmp_path)]
    assert found == [("deadlock", "one\ntwo", "src/a.cu", 7), ("trap", "three", "/elsewhere/b.h", None)]


@given(st.lists(st.sampled_from([b"1", b"", b"12"]) | st.binary(max_size=8), max_size=20))
def test_any_report_can_be_read(tmp_path_factory, fields):
    report = tmp_path_factory.getbasetemp() / "any-report"
    report.write_bytes(b"\0".join(fields))
    assert all(fault.severity == "error" and fault.line != 0 for fault in read_faults(report))
