"""Valid CUDA that clang takes only after an edit."""

from rocready.port import port
from rocready.verify import Run, verify
from support.projects import KERNEL, port_files

PROGRAM = r"""
#include <cstdint>
#include <cstdio>
static inline uint64_t __rdtsc();
static uint64_t inline
__rdtsc() { return 40; }
inline int _mm_pause(void) { return 2; }
static __constant__ int *slot[1], scale = 1; // Set by the host.
namespace n {
__device__ static int offset;
}
__global__ void k() { *slot[0] = scale + n::offset; }
int main() {
  int *p, ticks = __rdtsc(), pause = _mm_pause();
  cudaMallocManaged(&p, 4);
  cudaMemcpyToSymbol(slot, &p, sizeof p);
  cudaMemcpyToSymbol(scale, &ticks, 4);
  cudaMemcpyToSymbol(n::offset, &pause, 4);
  k<<<1, 1>>>();
  cudaDeviceSynchronize();
  printf("%d\n", *p);
}
"""


def test_own_intrinsics_and_static_symbols_in_relocatable_code(tmp_path):
    files = {"a.cu": PROGRAM, "Makefile": "a:\n\tnvcc -rdc=true a.cu -o a\n", "expected": "42\n"}
    port_files(tmp_path, files)
    assert port(tmp_path / "out", check=False).changes == []
    result = verify(tmp_path / "out", archs="gfx1100", run=Run("./a", expect=tmp_path / "out/expected"))
    assert (result.findings, result.targets[0].matched) == ([], True)


def test_what_needs_no_edit_stays(tmp_path):
    text = KERNEL + (
        "#include <x86intrin.h>\nstatic inline long now() { _mm_pause(); return __rdtsc(); }\n"
        "static __constant__ int used;\nvoid set(int *p) { cudaMemcpyToSymbol(used, p, 4); }\n"
    )
    port_files(tmp_path, {"a.cu": text, "Makefile": "a:\n\tnvcc a.cu\n"})
    assert (tmp_path / "out/a.cu").read_text() == text
