"""What the rest of rocready, and users' builds, rely on a toolchain for."""

import os
import re
import shlex

import pytest

from rocready.binaries import gpu_targets
from rocready.process import run

KERNEL = """
#include <hip/hip_runtime.h>
__device__ float twice(float x);
__global__ void kernel(float *x) { *x = twice(*x); }
int main() { kernel<<<1, 1>>>(nullptr); }
"""
TWICE = "__attribute__((device)) float twice(float x) { return 2 * x; }\n"
CALLS = {
    "amdhip64": "hipMalloc",
    "hipblas": "hipblasSgemm",
    "hipblaslt": "hipblasLtMatmul",
    "hipfft": "hipfftExecC2C",
    "hiprand": "hiprandGenerateUniform",
    "hipsparse": "hipsparseSpMV",
    "hipsolver": "hipsolverDnSgetrf",
    "hiprtc": "hiprtcCompileProgram",
    "rccl": "ncclAllReduce",
    "roctx64": "roctxRangePushA",
    "rocblas": "rocblas_sgemm",
    "MIOpen": "miopenCreate",
}
PACKAGES = [
    "hip",
    "hipblas",
    "hipblaslt",
    "hipcub",
    "hipfft",
    "hiprand",
    "hiprtc",
    "hipsolver",
    "hipsparse",
    "rccl",
]


@pytest.fixture
def shell(toolchain, tmp_path):
    def shell(command, archs=("gfx942",), ok=True):
        done = run(command, cwd=tmp_path, env=toolchain.environment(archs))
        assert done.ok == ok, done.text
        return done

    return shell


@pytest.fixture
def fetched(toolchain):
    if toolchain.origin != "debian":
        pytest.skip("about the toolchain that is fetched from Debian")
    return toolchain


def program_calling(*names):
    declared = "".join(f'extern "C" void {name}();\n' for name in names)
    return declared + "int main() {" + "".join(f"{name}();" for name in names) + "}"


def test_clang_links_relocatable_device_code_and_openmp(shell, tmp_path):
    (tmp_path / "a.hip").write_text(KERNEL)
    (tmp_path / "b.hip").write_text(
        TWICE + "#include <omp.h>\nint threads() { return omp_get_max_threads(); }"
    )
    flags = '--rocm-path="$ROCM_PATH" --offload-arch=gfx1100 -isystem "$ROCM_PATH/include" -fgpu-rdc -fopenmp'
    shell(f'"$HIPCXX" -x hip {flags} a.hip b.hip -o app')
    assert gpu_targets(tmp_path / "app") == ["gfx1100"]


def test_hipcc_takes_its_default_targets_from_the_environment(shell, tmp_path):
    (tmp_path / "my kernel.cpp").write_text(KERNEL + TWICE)
    (tmp_path / "plain.c").write_text("int class;")
    shell("hipcc 'my kernel.cpp' plain.c -o app.cu", archs=["gfx90a", "gfx1201"])
    assert gpu_targets(tmp_path / "app.cu") == ["gfx1201", "gfx90a"]
    planned = shell("hipcc -### --offload-arch=gfx1030 -c 'my kernel.cpp'").text
    assert "gfx1030" in planned and "gfx942" not in planned


def test_cmake_finds_the_hip_language_and_packages(shell, tmp_path):
    (tmp_path / "a.hip").write_text(KERNEL + TWICE)
    (tmp_path / "host.cpp").write_text(
        "#include <hipblas/hipblas.h>\nint main() { return hipblasCreate(0); }"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(p CXX HIP)\n"
        + "".join(f"find_package({name} REQUIRED)\n" for name in PACKAGES)
        + "add_executable(app a.hip)\nadd_executable(host host.cpp)\n"
        + "target_link_libraries(host hip::host roc::hipblas)\n"
    )
    shell("cmake -B build -DCMAKE_HIP_ARCHITECTURES=gfx1100 && cmake --build build")
    assert gpu_targets(tmp_path / "build/app") == ["gfx1100"]


def test_gcc_links_every_library_and_rejects_what_is_not_there(shell, tmp_path):
    link = 'g++ main.cpp -L"$ROCM_PATH/lib" ' + " ".join(f"-l{name}" for name in CALLS)
    (tmp_path / "main.cpp").write_text(program_calling(*CALLS.values()))
    shell(link)
    missing = ["hipMallocNothing", "ncclNothing", "hipblasLtNothing", "cudaMalloc"]
    (tmp_path / "main.cpp").write_text(program_calling(*missing))
    complaint = shell(link, ok=False).text
    assert [name for name in missing if name in complaint] == missing


def test_a_stub_lets_a_program_count_no_gpus(fetched, shell, tmp_path):
    declarations = (
        'extern "C" int hipGetDeviceCount(int *), printf(const char *, ...), __hipRegisterFatBinary();'
    )
    body = (
        'int n = 1; __hipRegisterFatBinary(); int status = hipGetDeviceCount(&n); printf("%d %d", status, n);'
    )
    (tmp_path / "main.cpp").write_text(f"{declarations} int main() {{ {body} }}")
    shell('g++ main.cpp -L"$ROCM_PATH/lib" -lamdhip64 -Wl,-rpath,"$ROCM_PATH/lib" -o app')
    assert shell("./app").stdout == b"100 0"


def test_program_run_against_a_stub_stops_and_runs_against_a_real_library(fetched, shell, tmp_path):
    (tmp_path / "main.cpp").write_text(program_calling("hipMalloc"))
    shell('g++ main.cpp -L"$ROCM_PATH/lib" -lamdhip64 -Wl,-rpath,"$ROCM_PATH/lib" -o app')
    [soname] = re.findall(
        r"(libamdhip64\.so\.\d+) is one of rocready's link stubs", shell("./app", ok=False).text
    )
    (tmp_path / "real.c").write_text('int puts(const char *); void hipMalloc(void) { puts("real"); }')
    (tmp_path / "versions").write_text("hip_4.2 { hipMalloc; };")
    shell(f"gcc -shared -fPIC real.c -Wl,--version-script=versions -o {soname}")
    assert shell("LD_LIBRARY_PATH=. ./app").text == "real\n"


def test_fetched_programs_load_only_the_c_and_cxx_runtime_from_the_system(fetched, shell):
    for name in ("clang++", "ld.lld", "clang-offload-bundler", "llvm-ar", "llvm-objdump"):
        listed = shell(f"ldd {shlex.quote(str(fetched.tool(name)))}").text
        outside = {
            library.partition(".")[0]
            for library, path in re.findall(r"(\S+) => (.*)", listed)
            if not os.path.realpath(path).startswith(str(fetched.root.resolve()))
        }
        assert outside <= {"libc", "libm", "libresolv", "libstdc++", "libgcc_s"}
    planned = shell('"$HIPCXX" -### -x hip --offload-arch=gfx942 -fopenmp /dev/null').text
    assert not re.search(r'["L]/usr/(lib/llvm|lib/clang|include/clang|bin/(clang|ll|ld\.lld))', planned)


def test_fetched_links_stay_inside(fetched):
    links = [path for path in fetched.root.rglob("*") if path.is_symlink()]
    assert links
    assert [path for path in links if not path.resolve().is_relative_to(fetched.root.resolve())] == []


def test_companion_tools(toolchain, shell, tmp_path):
    (tmp_path / "a.cu").write_text("cudaFree(p);\n")
    assert b"hipFree(p);" in shell("hipify-perl a.cu").stdout
    assert shell("hipconfig --version").text.startswith(toolchain.version)
    assert "amdgcn" in run([toolchain.tool("llvm-objdump"), "--version"]).text
