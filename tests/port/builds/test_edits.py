"""The edits to build files, and the flags that are read from them."""

import pytest

from rocready.port.builds.command import build_command
from rocready.port.builds.settings import Settings
from rocready.port.project import Project
from support.projects import KERNEL, PROGRAM, found, port_files, shell, write


def edited(tmp_path, name, text):
    port_files(tmp_path, {"a.cu": KERNEL, name: text.encode()})
    return (tmp_path / "out" / name).read_text()


@pytest.mark.parametrize(
    ("line", "cuda", "hip"),
    [
        ("X = /usr/local/cuda-11.2/bin/nvcc", "/usr/local/cuda-11.2/bin/nvcc", "@/bin/nvcc"),
        ("V = 12\nX = -I/usr/local/cuda-$(V)/include", "-I/usr/local/cuda-12/include", "-I@/include"),
        ("X = -Wl,-rpath,/opt/cuda/lib64 # /opt/cuda", "-Wl,-rpath,/opt/cuda/lib64", "-Wl,-rpath,@/lib64"),
        ("X = -L/sw/cuda/9.0/targets/x86_64-linux/lib -lcuda", None, "-L@/lib -lcuda"),
        ("T = /tools\nX = $(T)/bin/nvcc", "/tools/bin/nvcc", "@/bin/nvcc"),
        ("CUDA_PATH := /nowhere\nX = $(CUDA_PATH)/bin/nvcc", "/nowhere/bin/nvcc", "@/bin/nvcc"),
        ("X := $(shell PATH=/none; command -v nvcc)", "", "@/bin/nvcc"),
        ("X = nvcc src/cuda/include /opt/cuda/samples /opt/cudatools", None, None),
        ("CUDA_DIR = gpu\nX = nvcc $(CUDA_DIR)", "nvcc gpu", "nvcc gpu"),
        ("N = nvcc\nX := $(notdir $(lastword $(MAKEFILE_LIST)))", "Makefile", "Makefile"),
    ],
)
def test_make_values_with_and_without_the_switch(tmp_path, toolchain, line, cuda, hip):
    edited(tmp_path, "Makefile", f"{line}\nall:\n\t@echo $(X)\n")
    out, written = tmp_path / "out", line.partition(" = ")[2]
    assert shell("make -s", out).strip() == (written if cuda is None else cuda)
    on_amd = shell("make -s USE_HIP=1", out, ROCM_PATH=str(toolchain.root)).strip()
    assert on_amd == (hip or written).replace("@", f"{out}/hip_compat")


@pytest.mark.parametrize(
    "word", ["/opt/cuda/bin/nvcc", '"/opt/cuda/bin/nvcc"', "'/opt/cuda/bin/nvcc'", "$T/bin/nvcc"]
)
def test_script_paths_in_each_kind_of_quotes(tmp_path, toolchain, word):
    folder = tmp_path / "it's here"
    assert "# /opt/cuda/bin\n" in edited(folder, "x/b.sh", f"T=/opt/cuda\nprintf %s {word} # /opt/cuda/bin\n")
    assert shell("sh x/b.sh", folder / "out") == "/opt/cuda/bin/nvcc"
    on_amd = shell("sh x/b.sh", folder / "out", USE_HIP="1", ROCM_PATH=str(toolchain.root))
    assert on_amd == f"{folder}/out/hip_compat/bin/nvcc"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("docs/Makefile", "# needs no nvcc\nall:\n\tsphinx-build . out\n"),
        ("install.sh", "#!/bin/sh\nln -s /usr/local/cuda-12 /usr/local/cuda\n"),
        ("help.sh", "cat <<'END'\nnvcc -c /usr/local/cuda/x.cu\nEND\n"),
        ("CMakeLists.txt", "# project(x CUDA)\nproject(x CXX)\n"),
    ],
)
def test_files_that_build_no_cuda_stay(tmp_path, name, text):
    assert edited(tmp_path, name, text) == text


def test_a_batch_script_keeps_its_directives_first_and_its_own_toolkit_yields(tmp_path):
    head = "#!/bin/sh\n\n#SBATCH -n 1\n"
    text = edited(tmp_path, "job.sh", head + "CUDA_HOME=$HOME/kit\n$CUDA_HOME/bin/nvcc a.cu\n")
    assert text.startswith(head + "if [")
    assert text.endswith('"${HIP_COMPAT:-$CUDA_HOME}"/bin/nvcc a.cu\n')


def test_the_switch_goes_below_the_licence_and_only_into_the_top_cmake_file(tmp_path):
    lower = "enable_language(CUDA)\nadd_library(k k.cu)\n"
    top = "# Licence\ncmake_minimum_required(\n VERSION 3.18) # new\nproject(x)\nadd_subdirectory(k)\n"
    port_files(tmp_path, {"CMakeLists.txt": top, "k/CMakeLists.txt": lower, "k/k.cu": KERNEL})
    assert (tmp_path / "out/k/CMakeLists.txt").read_text() == lower
    assert (
        (tmp_path / "out/CMakeLists.txt").read_text().startswith(top.partition("project")[0] + "\nif(USE_HIP")
    )


def test_builds_that_need_a_look(tmp_path):
    files = {
        "a.cu": KERNEL,
        "SConstruct": "\nx = 'nvcc'",
        "a.vcxproj": "<NVCC/>",
        "Makefile": "CC = nvcc\nUSE_HIP ?= 0",
    }
    result = port_files(tmp_path, files)
    assert found(result, "build-not-ported") == [("warning", "SConstruct", 2), ("note", "a.vcxproj", 1)]
    assert found(result, "own-hip-switch") == [("warning", "Makefile", 2)]


@pytest.mark.parametrize(
    "files",
    [
        {
            "Makefile": "include flags.mk\nifeq ($(MODE),fast)\nF += -DN=2\nelse\nF += -DSLOW\nendif\n"
            "%.o: %.cu\n\tnvcc $(F) $(addprefix -I,inc) -c $<\n",
            "flags.mk": "MODE ?= fast\nF := -std=c++20 \\\n -DS='\"a, b\"' -dc",
        },
        {
            "build.sh": 'N=${N:-2}\nif [ "$1" ]; then\n N=3\nfi\n'
            "nvcc -D N=$N -DS='\"a, b\"' -Iinc -std=c++20 -dc src/a.cu\nnvcc -DB b.cu"
        },
        {
            "CMakeLists.txt": "set(CMAKE_CUDA_STANDARD 20)\nset(V 2)\n"
            "if(X)\nadd_definitions(-DSLOW)\nendif()\n"
            'target_compile_definitions(t PUBLIC N=${V} "S=\\"a, b\\"")\nset(CUDA_SEPARABLE_COMPILATION ON)',
            "src/CMakeLists.txt": "target_include_directories(t PRIVATE"
            " ${PROJECT_SOURCE_DIR}/inc /usr/local/cuda/include)",
        },
    ],
)
def test_flags_are_read_from_the_build(tmp_path, files):
    options = Settings(Project(write(tmp_path, {"src/a.cu": KERNEL, "inc/a.h": "", **files}))).options(
        "src/a.cu"
    )
    assert (options.lists["D"], options.lists["I"]) == (["N=2", 'S="a, b"'], ["inc"])
    assert (options.values["std"], options.relocatable) == ("c++20", True)


def test_a_makefile_that_explodes_is_read_quickly_and_runs_nothing(tmp_path):
    doubling = "".join(f"V{n + 1} = $(V{n}) $(V{n}) $(V{n}) $(V{n})\n" for n in range(60))
    text = f"V0 := $(shell touch {tmp_path}/ran) x\n{doubling}all:\n\tnvcc -DA $(V60)\ninclude Makefile\n"
    project = Project(write(tmp_path, {"a.cu": KERNEL, "Makefile": text}))
    assert Settings(project).options("a.cu").lists["D"] == ["A"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Makefile": "", "b.sh": "nvcc -c a.cu"}, "make"),
        ({"docs/Makefile": "", "test.sh": "nvcc -c a.cu", "build.sh": "nvcc -c a.cu"}, "bash build.sh"),
        ({"my src/Makefile": "", "my src/k.cu": ""}, "make -C 'my src'"),
        ({"-b; x.cu": PROGRAM}, "hip_compat/bin/nvcc './-b; x.cu' a.cu -O2 -rdc=true -o './-b; x'"),
        ({"m.cpp": "#include <cufft.h>\nint main() {}"}, "hip_compat/bin/nvcc m.cpp a.cu -O2 -lcufft -o m"),
        (
            {"Makefile": "GPU = 0\nifeq ($(GPU), 1)\nL = -lcudart\nendif\nifdef NO_CUDA\nNVCC =\nendif"},
            "make GPU=1",
        ),
        ({"Makefile": "USE_CUDA ?= 1\nifeq ($(USE_CUDA),1)\nCC = nvcc\nendif"}, "make"),
        (
            {"CMakeLists.txt": 'project(x)\noption(X_WITH_CUDA "" OFF)\noption(GPU "" ON)\noption(CUDNN "")'},
            "cmake -S . -B build -DCMAKE_BUILD_TYPE=Release -DX_WITH_CUDA=ON && cmake --build build",
        ),
        ({"Makefile": "ifeq ($(BUILD_CUDA),1)\nT += dir_cudaUtil\nendif"}, "make BUILD_CUDA=1"),
        (
            {"Makefile": "include g.mk", "g.mk": 'ifeq "yes" "$(strip $(GPU))"\nS = a.cu\nendif'},
            "make GPU=yes",
        ),
        ({"Makefile": "CUDA = 0\nifneq ($(CUDA),0)\nCC = nvcc\nendif"}, "make CUDA=1"),
        ({"Makefile": "ifneq ($(CUDA),1)\nS := $(S:a.cu=)\nendif\nifdef GPU\nL = -lOpenCL\nendif"}, "make"),
        ({"Makefile": "O = obj\n.PHONY: all\n$(O)/a.o: a.cu\n\tnvcc -c a.cu\nall: app\n"}, "make all"),
        ({"Makefile": "%.o: %.cu\n\tnvcc -c $<\napp: a.o\nall: app docs\n"}, "make"),
        ({"flags.sh": "nvcc --version | cut -d, -f 1"}, "hip_compat/bin/nvcc -c a.cu -O2 -o a.o"),
        ({}, "hip_compat/bin/nvcc -c a.cu -O2 -o a.o"),
    ],
)
def test_the_build_command_is_worked_out(tmp_path, files, command):
    assert build_command(Project(write(tmp_path, {"a.cu": KERNEL, **files}))) == command


def test_a_folder_with_its_own_makefile_takes_no_macros_from_above(tmp_path):
    rule = "%.o: %.cu\n\tnvcc -D{} -c $<\n".format
    files = {"Makefile": rule("OUTER"), "dev/Makefile": rule("INNER"), "dev/a.cu": KERNEL, "src/b.cu": KERNEL}
    settings = Settings(Project(write(tmp_path, files)))
    assert [settings.options(unit).lists["D"] for unit in ("dev/a.cu", "src/b.cu")] == [["INNER"], ["OUTER"]]
