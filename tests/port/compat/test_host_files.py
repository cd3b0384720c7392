"""The headers in files that gcc and g++ build."""

import ctypes
import math
from fractions import Fraction

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rocready.process import run
from support.compat import host, succeeded

HEADERS = """
    cuda.h cuda_runtime.h cuda_runtime_api.h cuda_profiler_api.h cudaProfiler.h device_launch_parameters.h
    driver_types.h vector_types.h vector_functions.h host_defines.h math_constants.h cuComplex.h
    cuda_fp16.h cuda_bf16.h cuda_fp8.h
""".split()  # noqa: SIM905
INCLUDES = "".join(f"#include <{name}>\n" for name in HEADERS)
STRICT = ("-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only")
USES = """
    typedef struct CUstream_st *Stream;
    int use(Stream stream, CUdeviceptr address, const float *data) {
      struct cudaDeviceProp properties;
      CUDA_MEMCPY2D copy;
      CUresult result = cuMemAlloc(&address, 64);
      cudaGetDeviceProperties(&properties, 0);
      cudaStreamSynchronize(stream);
      copy.dstDevice = address + 16;
      if (result == CUDA_SUCCESS) result = cuMemcpyHtoDAsync(address + 4, data, 4, stream);
      if (result != CUDA_ERROR_OUT_OF_MEMORY) result = cuMemcpy2D(&copy);
      return result + (int)cuCabsf(make_cuComplex(make_float4(1, 2, 3, 4).w, CUDART_PI_F));
    }
"""


def test_c(toolchain, tmp_path):
    succeeded(host(toolchain, tmp_path, INCLUDES + USES, "-std=c99", *STRICT, compiler="gcc"))


@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_cpp_inside_extern_c(toolchain, tmp_path, standard):
    overloads = "void check(CUresult) {}\nvoid check(cudaError_t) {}\n"
    text = f'struct CUevent_st;\nextern "C" {{\n{INCLUDES}}}\n{USES}{overloads}CUevent_st *e = cudaEvent_t();'
    succeeded(host(toolchain, tmp_path, text, f"-std={standard}", *STRICT))


def test_device_queries_describe_logical_warps(toolchain, tmp_path):
    """HIP's two queries are the lowest boundary here: they answer as a gfx942 does."""
    text = """
        #include <cstdio>
        #include <cuda.h>
        #include <cuda_runtime.h>
        hipError_t hipGetDeviceProperties(hipDeviceProp_t *p, int device) {
          p->warpSize = 64, p->major = 9, p->minor = 4, p->multiProcessorCount = 304;
          return device ? hipErrorInvalidDevice : hipSuccess;
        }
        hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t, int) {
          return *value = 64, hipSuccess;
        }
        int main() {
          cudaDeviceProp p;
          int warp, major, minor, other, version;
          const int missing = cudaGetDeviceProperties(&p, 1);
          cudaGetDeviceProperties(&p, 0);
          cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, 0);
          cuDeviceGetAttribute(&other, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
          cuDeviceComputeCapability(&major, &minor, 0);
          cudaRuntimeGetVersion(&version);
          printf("%d %d %d.%d %d ", missing, p.warpSize, p.major, p.minor, p.multiProcessorCount);
          printf("%d %d.%d %d %d", warp, major, minor, other, version == CUDART_VERSION);
          cudaDeviceGetAttribute(&warp, cudaDevAttrClusterLaunch, 0);
          cuDeviceGetAttribute(&other, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS, 0);
          printf(" %d %d", warp, other);
        }
    """
    succeeded(host(toolchain, tmp_path, text, "-DHIP_COMPAT_CUDA_ARCH=860", "-o", "app"))
    assert succeeded(run([tmp_path / "app"])) == "101 32 8.6 304 32 8.6 64 1 0 65536"


def test_queries_that_hip_refuses_have_cudas_answers(toolchain, tmp_path):
    text = """
        #include <stdio.h>
        #include <cuda.h>
        #include <cuda_runtime_api.h>
        hipError_t hipGetDeviceProperties(hipDeviceProp_t *p, int device) {
          p->major = 11, p->unifiedAddressing = p->singleToDoublePrecisionPerfRatio = 0;
          return hipSuccess;
        }
        hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t which, int device) {
          *value = 9;
          return which == hipDeviceAttributeWarpSize || which == hipDeviceAttributeComputeCapabilityMajor
                     ? hipSuccess : hipErrorInvalidValue;
        }
        hipError_t hipStreamGetFlags(hipStream_t stream, unsigned *flags) {
          return stream ? (*flags = *(unsigned *)stream, hipSuccess) : hipErrorInvalidValue;
        }
        hipError_t hipStreamGetPriority(hipStream_t stream, int *priority) {
          return *priority = stream ? *(int *)stream : 0, hipSuccess;
        }
        int main(void) {
          struct cudaDeviceProp p;
          int tcc = 7, ratio = 7, priority = 7;
          unsigned null = 7, legacy = 7, own = 7, stream = 1;
          int failed = cudaGetDeviceProperties(&p, 0) | cudaDeviceGetAttribute(&tcc, cudaDevAttrTccDriver, 0);
          failed |= cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, 0);
          failed |= cudaStreamGetFlags(0, &null) | cuStreamGetFlags(CU_STREAM_LEGACY, &legacy);
          failed |= cudaStreamGetFlags((cudaStream_t)&stream, &own);
          failed |= cudaStreamGetPriority(cudaStreamLegacy, &priority);
          printf("%d %d %d %d ", p.unifiedAddressing, p.singleToDoublePrecisionPerfRatio, tcc, ratio);
          printf("%u %u %u %d", null, legacy, own, priority);
          return failed;
        }
    """
    succeeded(host(toolchain, tmp_path, text, "-o", "app", compiler="gcc"))
    assert succeeded(run([tmp_path / "app"])) == "1 32 0 2 0 0 1 0"


def test_a_graph_is_instantiated_with_one_flag_at_most(toolchain, tmp_path):
    text = """
        #include <stdio.h>
        #include <cuda.h>
        #include <cuda_runtime_api.h>
        hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *e, hipGraph_t g, unsigned long long flags) {
          return printf("%llu ", flags), hipSuccess;
        }
        int main(void) {
          const int hint = cudaGraphInstantiateFlagUseNodePriority;
          const int both = hint | cudaGraphInstantiateFlagAutoFreeOnLaunch;
          cudaGraphInstantiate(0, 0, both);
          cudaGraphInstantiateWithFlags(0, 0, both);
          cuGraphInstantiateWithFlags(0, 0, both);
          cuGraphInstantiate(0, 0, hint);
        }
    """
    succeeded(host(toolchain, tmp_path, text, "-o", "app", compiler="gcc"))
    assert succeeded(run([tmp_path / "app"])) == "1 1 1 8 "


def test_limits_that_hip_refuses_are_remembered(toolchain, tmp_path):
    text = """
        #include <stdio.h>
        #include <cuda_runtime_api.h>
        hipError_t hipDeviceSetLimit(enum hipLimit_t limit, size_t value) { return hipErrorUnsupportedLimit; }
        hipError_t hipDeviceGetLimit(size_t *value, enum hipLimit_t limit) { return hipErrorUnknown; }
        int main(void) {
          size_t size = 0;
          if (cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 4096)) return 1;
          if (cudaDeviceGetLimit(&size, cudaLimitPrintfFifoSize)) return 2;
          printf("%zu %d", size, cudaDeviceSetLimit(cudaLimitStackSize, 1));
        }
    """
    succeeded(host(toolchain, tmp_path, text, "-o", "app", compiler="gcc"))
    assert succeeded(run([tmp_path / "app"])) == "4096 215"


def test_launch_settings_are_kept_per_function_across_files(toolchain, tmp_path):
    (tmp_path / "shape.c").write_text(
        "#include <cuda.h>\nint shape(CUfunction f, int x) { return cuFuncSetBlockShape(f, x, 2, 1); }\n"
    )
    text = """
        #include <stdio.h>
        #include <cuda.h>
        int shape(CUfunction, int);
        hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gx, unsigned gy, unsigned gz, unsigned x,
                                         unsigned y, unsigned z, unsigned shared, hipStream_t stream,
                                         void **arguments, void **extra) {
          printf("%ux%u %ux%u %u %zu ", gx, gy, x, y, shared, *(size_t *)extra[3]);
          printf("%d %g\\n", ((int *)extra[1])[0], ((float *)extra[1])[1]);
          return hipSuccess;
        }
        int main(void) {
          CUfunction f = (CUfunction)8, g = (CUfunction)16;
          if (shape(f, 32) || shape(g, 64) || cuParamSetSize(f, 8) || cuFuncSetSharedSize(g, 128)) return 1;
          if (cuParamSeti(f, 0, 7) || cuParamSetf(f, 4, 0.5f)) return 2;
          if (cuLaunchGrid(f, 3, 4) || cuLaunch(g)) return 3;
          printf("%d %d", cuParamSeti(f, 4093, 0), cuLaunch(NULL));
        }
    """
    succeeded(host(toolchain, tmp_path, text, "shape.c", "-o", "app", compiler="gcc"))
    assert succeeded(run([tmp_path / "app"])) == "3x4 32x2 0 8 7 0.5\n1x1 64x2 128 0 0 0\n1 400"


@pytest.fixture(scope="module")
def narrow(toolchain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("narrow")
    text = """
        #include <cuda_fp8.h>
        extern "C" double round_trip(int format, int mode, double x) {
          const float f = x;
          const __half h[] = {__double2half(x), __float2half_rz(f), __float2half_ru(f), __float2half_rd(f)};
          const nv_bfloat16 b[] = {x, __float2bfloat16_rz(f), __float2bfloat16_ru(f), __float2bfloat16_rd(f)};
          const double results[] = {h[mode], b[mode], double(__nv_fp8_e4m3(x)), double(__nv_fp8_e5m2(x))};
          return results[format];
        }
    """
    succeeded(host(toolchain, folder, text, "-shared", "-fPIC", "-Wl,--no-undefined", "-o", "narrow.so"))
    function = ctypes.CDLL(str(folder / "narrow.so")).round_trip
    function.argtypes, function.restype = [ctypes.c_int, ctypes.c_int, ctypes.c_double], ctypes.c_double
    return function


# Mantissa bits, least exponent and largest value of half, bfloat16, E4M3 and E5M2.
FORMATS = [(10, -14, 65504), (7, -126, (2 - 2**-7) * 2**127), (3, -6, 448), (2, -14, 57344)]
MODES = [round, math.trunc, math.ceil, math.floor]


def rounded(value, format_, mode):
    digits, least, largest = FORMATS[format_]
    unit = Fraction(2) ** (max(math.frexp(value)[1] - 1, least) - digits)
    result = float(MODES[mode](Fraction(value) / unit) * unit)
    if abs(result) <= largest:
        return result
    outward = format_ < 2 and (mode == 0 or mode == (2 if value > 0 else 3))
    return math.copysign(math.inf if outward else largest, value)


# Few digits make ties likely.
short_floats = st.builds(math.ldexp, st.integers(-8191, 8191), st.integers(-40, 8) | st.integers(-149, 115))


@settings(max_examples=1000)
@given(short_floats, st.sampled_from([0, 2**-40, -(2**-40)]))
@example(65520.0, 0)
@example(464.0, 2**-40)
@example(2.0**-25, 2**-40)
def test_narrow_floats_round_correctly(narrow, value, nudge):
    for format_ in range(4):
        assert narrow(format_, 0, value * (1 + nudge)) == rounded(value * (1 + nudge), format_, 0)
    for format_, mode in [(f, m) for f in (0, 1) for m in (1, 2, 3)]:
        assert narrow(format_, mode, value) == rounded(value, format_, mode)
