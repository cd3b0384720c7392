// Wrong programs that ignore errors. A comment names the case that must be blamed on its line.
#include <hipblas/hipblas.h>
#include <roctracer/roctx.h>

#include <cassert>
#include <cstring>

#include "cases.h"

__global__ void store(int* values, int shift) {
  const int lane = threadIdx.x;
  values[lane + shift] = 1;  // past_the_end before_the_start after_free after_async_free host_memory
}

__global__ void spin(volatile int* flag) {
  while (*flag >= 0) *flag = (*flag + 1) & 255;
}

__global__ void insist(int limit) {
  assert(threadIdx.x < limit);  // assertion
}

CASE(past_the_end) { store<<<1, 10>>>(on_device<int>(10), 1); }

CASE(before_the_start) { store<<<1, 10>>>(on_device<int>(10), -1); }

CASE(after_free) {
  int* values = on_device<int>(10);
  hipFree(values);
  on_device<int>(10);
  store<<<1, 1>>>(values, 0);
}

CASE(after_async_free) {
  int* values;
  hipMallocAsync(&values, 40, nullptr);
  hipFreeAsync(values, nullptr);
  store<<<1, 1>>>(values, 0);
}

CASE(host_memory) { store<<<1, 1>>>(new int[10], 0); }

CASE(read_on_host) {
  volatile int* values = on_device<int>(10);
  printf("before\n");
  printf("%d\n", values[2]);  // read_on_host
}

CASE(memcpy_on_host) {
  static char copy[4096];
  memcpy(copy, on_device<char>(4096), 4096 - strlen(case_argument));  // memcpy_on_host
  puts(copy);
}

CASE(copy_after_free) {
  int *values = on_device<int>(10), value;
  hipFree(values);
  hipMemcpy(&value, values, 4, hipMemcpyDeviceToHost);  // copy_after_free
  printf("%d\n", value);
}

CASE(runaway) { spin<<<1, 1>>>(on_device<int>(1)); }

CASE(assertion) {
  insist<<<1, 4>>>(3);
  printf("%s\n", hipGetErrorName(hipDeviceSynchronize()));
  EXPECT(hipDeviceReset(), hipErrorLaunchFailure);
  EXPECT(hipGetLastError(), hipErrorLaunchFailure);
  EXPECT(hipFree(nullptr), hipErrorLaunchFailure);
}

CASE(destroyed_stream) {
  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  OK(hipStreamDestroy(stream));
  hipStreamSynchronize(stream);  // destroyed_stream
  printf("went on\n");
}

CASE(refused_launch) { store<<<1, 1, 100000>>>(on_device<int>(1), 0); }

CASE(runtime_call) {
  hipIpcMemHandle_t handle;
  hipIpcGetMemHandle(&handle, on_device<int>(1));  // runtime_call
  printf("went on\n");
}

hipblasHandle_t blas() {
  hipblasHandle_t handle;
  hipblasCreate(&handle);
  return handle;
}

CASE(library_call) {
  float one = 1, *values = on_device<float>(10);
  hipblasSspr(blas(), HIPBLAS_FILL_MODE_UPPER, 2, &one, values, 1, values);  // library_call
  printf("went on\n");
}

CASE(library_past_the_end) {
  float one = 1;
  hipblasSscal(blas(), 6, &one, on_device<float>(10), 2);  // library_past_the_end
  printf("went on\n");
}

CASE(library_on_host_memory) {
  float one = 1, values[4] = {};
  hipblasSscal(blas(), 4, &one, values, 1);  // library_on_host_memory
  printf("went on\n");
}

CASE(library_factor_on_device) {
  float* values = on_device<float>(10);
  hipblasSscal(blas(), 4, values, values, 1);  // library_factor_on_device
  printf("went on\n");
}

CASE(markers) {
  EXPECT(roctxRangePush("outer"), 0);
  EXPECT(roctxRangePush("inner"), 1);
  EXPECT(roctxRangePop(), 1);
}

CASE(null_pointer_on_host) { *(volatile int*)(on_device<int>(1) ? nullptr : cases.begin()->second) = 1; }
