"""AMD's libraries on the emulator. The `lib-*` conformance programs compare results with NVIDIA's."""

import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocready.emulator.host_libraries.arrays import BFLOAT16, INT, Array
from support.emulator import build, emulate

SOURCE = Path(__file__).parent / "programs" / "libraries.hip"


@pytest.mark.parametrize("case", re.findall(r"^CASE\((ok_\w+)\)", SOURCE.read_text(), re.MULTILINE))
def test_a_call_answers(toolchain, case):
    ran = emulate(toolchain, build(toolchain, SOURCE, ["gfx942"]), "gfx942", case)
    assert (ran.status, ran.stdout, ran.stderr) == (0, "done\n", "")


def test_modules_in_the_programs_folder_are_not_imported(toolchain, tmp_path, monkeypatch):
    program = build(toolchain, SOURCE, ["gfx942"])
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    assert emulate(toolchain, program, "gfx942", "ok_wide_and_mixed_forms").stdout == "done\n"


class Memory:
    """The program's side of the link."""

    def __init__(self, values):
        self.bytes = bytearray(values.tobytes())

    def read(self, address, size, space):
        return self.bytes[address : address + size]

    def write(self, address, data, space):
        self.bytes[address : address + len(data)] = data


@given(st.integers(0, 5), st.integers(0, 5), st.sampled_from([-2, -1, 1, 3]), st.integers(0, 3))
def test_a_strided_store_reaches_its_elements_and_no_others(rows, columns, step, gap):
    leading, expected = rows * abs(step) + gap, np.arange(200, dtype="i4")
    memory = Memory(expected)
    array = Array(memory, 40, INT, (rows, columns), (step, leading))
    values = -np.arange(1, rows * columns + 1).reshape(rows, columns)
    array.store(values)
    for row, column in np.ndindex(rows, columns):
        place = row * step if step > 0 else (rows - 1 - row) * -step
        expected[10 + place + column * leading] = values[row, column]
    assert memory.bytes == expected.tobytes()
    assert array.load().tolist() == values.tolist()


def test_bfloat16_rounds_to_nearest_even():
    values = [1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-20, -np.inf, np.nan]
    assert BFLOAT16.encode(values).tolist() == [0x3F80, 0x3F82, 0x3F81, 0xFF80, 0x7FFF]
