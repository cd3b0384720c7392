// What AMD's libraries refuse, and the calls that have no NVIDIA recording to compare with.
#include <hip/hiprtc.h>
#include <hipblas/hipblas.h>
#include <hipfft/hipfft.h>
#include <hiprand/hiprand.h>

#include <cstring>
#include <thread>
#include <vector>

#include "cases.h"

constexpr auto N = HIPBLAS_OP_N;
const float one = 1;

hipblasHandle_t blas() {
  hipblasHandle_t handle;
  EXPECT(hipblasCreate(&handle), 0);
  return handle;
}

CASE(ok_bad_arguments_are_refused) {
  const hipblasHandle_t h = blas();
  float* x = on_device<float>(64);
  EXPECT(hipblasSgemm(h, N, N, 5, 7, 3, &one, x, 4, x, 4, &one, x, 8), HIPBLAS_STATUS_INVALID_VALUE);
  EXPECT(hipblasSgemm(h, N, N, -1, 7, 3, &one, x, 4, x, 4, &one, x, 8), HIPBLAS_STATUS_INVALID_VALUE);
  EXPECT(hipblasSgemm(h, N, N, 2, 2, 2, nullptr, x, 4, x, 4, &one, x, 8), HIPBLAS_STATUS_INVALID_VALUE);
  // CUBLAS_OP_T as a number.
  EXPECT(hipblasSgemv(h, hipblasOperation_t(1), 2, 2, &one, x, 2, x, 1, &one, x, 1), HIPBLAS_STATUS_INVALID_ENUM);
  // cuBLAS has this product of bytes with a result in floats, and rocBLAS does not.
  EXPECT(hipblasGemmEx(h, N, N, 4, 4, 4, &one, x, HIP_R_8I, 4, x, HIP_R_8I, 4, &one, x, HIP_R_32F, 4,
                       HIPBLAS_COMPUTE_32F, HIPBLAS_GEMM_DEFAULT),
         HIPBLAS_STATUS_NOT_SUPPORTED);
  EXPECT(strcmp(hipblasStatusToString(HIPBLAS_STATUS_NOT_SUPPORTED), "HIPBLAS_STATUS_NOT_SUPPORTED"), 0);
  EXPECT(hipblasDestroy(h), 0);
  EXPECT(hipblasSscal(h, 4, &one, x, 1), HIPBLAS_STATUS_NOT_INITIALIZED);

  hipfftHandle plan;
  EXPECT(hipfftCreate(&plan), 0);
  EXPECT(hipfftExecC2C(plan, (hipfftComplex*)x, (hipfftComplex*)x, HIPFFT_FORWARD), HIPFFT_INVALID_PLAN);
  hiprandGenerator_t generator;
  EXPECT(hiprandCreateGenerator(&generator, HIPRAND_RNG_PSEUDO_DEFAULT), 0);
  EXPECT(hiprandSetQuasiRandomGeneratorDimensions(generator, 2), HIPRAND_STATUS_TYPE_ERROR);
}

CASE(ok_empty_work_touches_nothing) {
  float norm = 5;
  EXPECT(hipblasSgemm(blas(), N, N, 0, 7, 3, &one, nullptr, 1, nullptr, 3, &one, nullptr, 1), 0);
  EXPECT(hipblasSnrm2(blas(), 0, nullptr, 1, &norm), 0);
  EXPECT(norm, 0);
}

CASE(ok_wide_and_mixed_forms) {
  const float values[] = {3, -4, 1, 2, -12, 5};
  float *x = on_device<float>(6), result[2];
  int64_t place = -1;
  EXPECT(hipblasSetVector(6, sizeof(float), values, 1, x, 1), 0);
  EXPECT(hipblasIsamax_64(blas(), 6, x, 1, &place), 0);
  EXPECT(place, 5);
  EXPECT(hipblasNrm2StridedBatchedEx(blas(), 2, x, HIP_R_32F, 1, 4, 2, result, HIP_R_32F, HIP_R_32F), 0);
  EXPECT(result[0] * 100 + result[1], 513);
  EXPECT(hipblasAxpyEx(blas(), 2, &one, HIP_R_32F, x, HIP_R_32F, 1, x + 4, HIP_R_32F, 1, HIP_R_32F), 0);
  EXPECT(fetch(x + 4), -9);
}

CASE(ok_a_result_for_the_host_cannot_be_captured) {
  const hipblasHandle_t h = blas();
  float *x = on_device<float>(4), sum;
  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  EXPECT(hipblasSetStream(h, stream), 0);
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  EXPECT(hipblasSasum(h, 4, x, 1, &sum), HIPBLAS_STATUS_EXECUTION_FAILED);
}

CASE(ok_threads_share_the_library) {
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([value = i + 1.f] {
      const hipblasHandle_t h = blas();
      float* x = on_device<float>(2);
      EXPECT(hipblasSetVector(1, sizeof value, &value, 1, x, 1), 0);
      for (int round = 0; round < 50; ++round) EXPECT(hipblasSaxpy(h, 1, &one, x, 1, x + 1, 1), 0);
      EXPECT(fetch(x + 1), 50 * value);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

CASE(ok_a_compile_error_is_in_the_log) {
  hiprtcProgram program;
  size_t size;
  EXPECT(hiprtcCreateProgram(&program, "\n__global__ void k() { missing(); }", "k.hip", 0, nullptr, nullptr), 0);
  EXPECT(hiprtcCompileProgram(program, 0, nullptr), HIPRTC_ERROR_COMPILATION);
  EXPECT(hiprtcGetProgramLogSize(program, &size), 0);
  std::vector<char> log(size);
  EXPECT(hiprtcGetProgramLog(program, log.data()), 0);
  EXPECT(strstr(log.data(), "k.hip:2:23: error: use of undeclared identifier 'missing'") != nullptr, true);
}

CASE(ok_a_given_header_wins_over_one_on_the_include_path) {
  hiprtcProgram program;
  char folder[] = "/tmp/headers-XXXXXX";
  const std::string include = std::string("-I") + mkdtemp(folder), file = std::string(folder) + "/given.h";
  fclose(fopen(file.c_str(), "w"));
  const char *name = "given.h", *content = "#define GIVEN 1", *option = include.c_str();
  EXPECT(hiprtcCreateProgram(&program, "#include <given.h>\nint a = GIVEN;", "k.hip", 1, &content, &name), 0);
  const hiprtcResult compiled = hiprtcCompileProgram(program, 1, &option);
  remove(file.c_str());
  remove(folder);
  EXPECT(compiled, 0);
}

CASE(ok_a_program_is_compiled_for_the_devices_full_name) {
  hipDeviceProp_t device;
  hiprtcProgram program;
  hipModule_t module;
  hipFunction_t function;
  size_t size;
  OK(hipGetDeviceProperties(&device, 0));
  const std::string target = std::string("--gpu-architecture=") + device.gcnArchName;
  const char* options[] = {target.c_str(), "-DVALUE=7"};
  const char* source = "extern \"C\" __global__ void k(int* out) { *out = VALUE; }";
  EXPECT(hiprtcCreateProgram(&program, source, "k.hip", 0, nullptr, nullptr), 0);
  EXPECT(hiprtcCompileProgram(program, 2, options), 0);
  EXPECT(hiprtcGetCodeSize(program, &size), 0);
  std::vector<char> code(size);
  EXPECT(hiprtcGetCode(program, code.data()), 0);
  OK(hipModuleLoadData(&module, code.data()));
  OK(hipModuleGetFunction(&function, module, "k"));
  int* out = on_device<int>(1);
  void* parameters[] = {&out};
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr));
  EXPECT(fetch(out), 7);
}
