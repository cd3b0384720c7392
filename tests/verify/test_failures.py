"""What a failed build's log is taken to mean."""

import pytest

from rocready.verify import verify
from support.projects import KERNEL, port_files


@pytest.mark.parametrize(
    ("command", "fix"),
    [
        ("nvcc -c new.cpp", "Run `rocready port --in-place` on it again."),
        ("g++ -c other.cpp", "Install the development package that has absent/absent.h,"),
        ("g++ -c thc.cpp", "write C10_CUDA_CHECK for THCudaCheck"),
        ("nvcc -lcufft main.c", "Run `rocready port --in-place` on it again."),
        ("g++ main.c -labsent", "Install the development package that has libabsent."),
        ("absent-tool --version", "Install absent-tool, which the build runs."),
        ("make -f tool.mk", "Install absent-tool, which the build runs."),
        ("python3 -c 'import absent'", "Activate a Python environment that has absent."),
        ("g++ -std=c++17 -c old.cpp", "Remove it, or build with -std=gnu++14 in CXXFLAGS."),
        ("echo checking for x... not found; false", "Mend the first error."),
    ],
)
def test_the_fix_names_what_the_build_lacks(tmp_path, command, fix):
    port_files(tmp_path, {"a.cu": KERNEL})
    added = {
        "new.cpp": "#include <cuda/std/span>\n",
        "other.cpp": "#include <absent/absent.h>\n",
        "thc.cpp": "#include <THC/THC.h>\n",
        "main.c": "int main() {}\n",
        "tool.mk": "all:\n\tabsent-tool x\n",
        "old.cpp": "void f() throw(int);\n",
    }
    for name, text in added.items():
        (tmp_path / "out" / name).write_text(text)
    (finding,) = verify(tmp_path / "out", archs="gfx1100", build=command).findings
    assert (finding.id, fix in finding.fix) == ("build-failed", True), finding
