// NVRTC and the driver API: a header, a macro, a template by its lowered name, and 32-lane warps at run time.
#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#define OK(call)                                      \
  if (const int status = (call)) {                    \
    printf("line %d: status %d\n", __LINE__, status); \
    exit(1);                                          \
  }

const char* const kHeader = "__device__ inline int scaled(int value) { return value * SCALE; }";
const char* const kSource = R"(
#include "scale.h"
namespace sums {
template <class T> __global__ void by_warp(T* out) {
  T value = scaled(threadIdx.x);
  for (int offset = warpSize / 2; offset; offset /= 2) value += __shfl_down_sync(0xffffffff, value, offset);
  const unsigned thirds = __ballot_sync(0xffffffff, threadIdx.x % 3 == 0);
  if (threadIdx.x % warpSize == 0) out[threadIdx.x / 16] = value, out[threadIdx.x / 16 + 1] = thirds;
}
}
)";

int main() {
  const char *header_name = "scale.h", *expression = "sums::by_warp<long long>", *symbol;
  const char* options[] = {"--gpu-architecture=sm_90", "-DSCALE=3", "--std=c++17"};
  nvrtcProgram program;
  size_t size;
  OK(nvrtcCreateProgram(&program, kSource, "sums.cu", 1, &kHeader, &header_name));
  OK(nvrtcAddNameExpression(program, expression));
  OK(nvrtcCompileProgram(program, 3, options));
  OK(nvrtcGetLoweredName(program, expression, &symbol));
  OK(nvrtcGetCUBINSize(program, &size));
  std::vector<char> code(size);
  OK(nvrtcGetCUBIN(program, code.data()));
  printf("%s\n", symbol);

  CUdevice device;
  CUcontext context;
  CUmodule module;
  CUfunction kernel;
  CUdeviceptr memory;
  long long out[6];
  OK(cuInit(0));
  OK(cuDeviceGet(&device, 0));
  OK(cuDevicePrimaryCtxRetain(&context, device));
  OK(cuCtxSetCurrent(context));
  OK(cuModuleLoadData(&module, code.data()));
  OK(cuModuleGetFunction(&kernel, module, symbol));
  OK(cuMemAlloc(&memory, 2 * sizeof out));
  CUdeviceptr second_half = memory + sizeof out;
  void* arguments[] = {&second_half};
  OK(cuLaunchKernel(kernel, 1, 1, 1, 96, 1, 1, 0, nullptr, arguments, nullptr));
  OK(cuMemcpyDtoH(out, second_half, sizeof out));
  for (int warp = 0; warp < 3; ++warp) printf("warp %d: %lld %08llx\n", warp, out[2 * warp], out[2 * warp + 1]);
  OK(nvrtcDestroyProgram(&program));
}
