// Runs one kernel, and prints what ran it: one line for each field of results.Device.
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cstdio>

__global__ void answer(int *out) { *out = 42; }

static bool failed(cudaError_t status) {
  if (status != cudaSuccess) std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  return status != cudaSuccess;
}

int main() {
  hipDeviceProp_t device;
  int version = 0, found = 0, *out = nullptr;
  if (failed(hipGetDeviceProperties(&device, 0)) || failed(hipRuntimeGetVersion(&version))) return 1;
  if (failed(cudaMalloc(&out, sizeof found))) return 1;
  answer<<<1, 1>>>(out);
  if (failed(cudaGetLastError()) || failed(cudaMemcpy(&found, out, sizeof found, cudaMemcpyDeviceToHost))) return 1;
  if (found != 42) return std::fputs("the kernel wrote nothing\n", stderr), 1;
  // Only the emulator's library has this symbol, however it came to be loaded.
  const char *ran_on = dlsym(RTLD_DEFAULT, "rocready_not_emulated") ? "emulator" : "gpu";
  std::printf("%s\n%s\n%s\n%d\n%d\n", ran_on, device.name, device.gcnArchName, device.warpSize, version);
}
