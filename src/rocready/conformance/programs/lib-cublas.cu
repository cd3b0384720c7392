// cuBLAS levels 1 to 3, batches, mixed precision, pointer modes and graphs, on integers, so results are exact.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

#define OK(call)                                        \
  if (const int status = (call)) {                      \
    printf("line %d: status %d\n", __LINE__, status);   \
    exit(1);                                            \
  }

constexpr int kCount = 256;
constexpr auto N = CUBLAS_OP_N, T = CUBLAS_OP_T, C = CUBLAS_OP_C;
constexpr auto kUpper = CUBLAS_FILL_MODE_UPPER, kLower = CUBLAS_FILL_MODE_LOWER;
constexpr auto kLeft = CUBLAS_SIDE_LEFT, kRight = CUBLAS_SIDE_RIGHT;
constexpr auto kUnit = CUBLAS_DIAG_UNIT, kNonUnit = CUBLAS_DIAG_NON_UNIT;
cublasHandle_t h;
unsigned seed = 1;

// Managed memory with integers from -3 to 3.
template <class Real>
Real* filled(int count = kCount) {
  Real* data;
  OK(cudaMallocManaged(&data, count * sizeof(Real)));
  for (int i = 0; i < count; ++i) data[i] = Real(float(int((seed = seed * 1664525 + 1013904223) >> 20) % 7 - 3));
  return data;
}

// The digest covers the padding too, which no routine may touch.
template <class Real>
void show(const char* name, const Real* data, int count = kCount) {
  OK(cudaDeviceSynchronize());
  unsigned digest = 0;
  for (int i = 0; i < count; ++i) digest = digest * 31 + unsigned(std::lround(float(data[i]) * 8.0));
  printf("%-22s %08x  %ld %ld %ld\n", name, digest, std::lround(float(data[0])), std::lround(float(data[1])),
         std::lround(float(data[2])));
}

#define CASE(name, call)                                            \
  {                                                                 \
    Real *ra = filled<Real>(), *rb = filled<Real>(), *rc = filled<Real>(); \
    [[maybe_unused]] E *a = (E*)ra, *b = (E*)rb, *c = (E*)rc;       \
    OK(call);                                                       \
    show(name, rc);                                                 \
  }

template <class E>
E** pointers(E* first, int step) {
  E** all;
  OK(cudaMallocManaged(&all, 3 * sizeof(E*)));
  for (int i = 0; i < 3; ++i) all[i] = first + (2 - i) * step;
  return all;
}

template <class E>
E* with_diagonal(E* matrix, int leading) {
  for (int i = 0; i < 4; ++i) matrix[i * leading + i] = i % 2 ? 1 : -2;
  return matrix;
}

void real_routines() {
  using Real = float;
  using E = float;
  const float two = 2, minus = -3, zero = 0;
  CASE("saxpy", cublasSaxpy(h, 20, &two, a, 2, c, 3));
  CASE("saxpy backwards", cublasSaxpy(h, 20, &two, a, -2, c, 1));
  CASE("sscal", cublasSscal(h, 20, &minus, c, 2));
  CASE("scopy", cublasScopy(h, 20, a, 1, c, -3));
  CASE("sswap", cublasSswap(h, 20, c, 2, c + 100, 1));
  CASE("srot", cublasSrot(h, 20, c, 2, c + 100, 1, &two, &minus));
  CASE("sgemv", cublasSgemv(h, N, 5, 7, &two, a, 6, b, 2, &minus, c, 3));
  CASE("sgemv transposed", cublasSgemv(h, T, 5, 7, &two, a, 6, b, -1, &zero, c, 1));
  CASE("sger", cublasSger(h, 5, 7, &two, a, 2, b, 1, c, 6));
  CASE("ssymv", cublasSsymv(h, kLower, 5, &two, a, 6, b, 1, &minus, c, 2));
  CASE("ssyr", cublasSsyr(h, kUpper, 5, &two, a, 2, c, 6));
  CASE("ssyr2", cublasSsyr2(h, kLower, 5, &two, a, 2, b, 1, c, 6));
  CASE("strmv", cublasStrmv(h, kUpper, T, kUnit, 5, a, 6, c, 2));
  CASE("strsv", cublasStrsv(h, kLower, N, kNonUnit, 4, with_diagonal(a, 6), 6, c, 1));
  CASE("sgemm", cublasSgemm(h, N, N, 5, 7, 3, &two, a, 6, b, 4, &minus, c, 8));
  CASE("sgemm transposed", cublasSgemm(h, T, T, 5, 7, 3, &two, a, 6, b, 9, &minus, c, 5));
  CASE("sgemm over NaN", cublasSgemm(h, N, T, 5, 7, 3, &two, a, 6, b, 9, &zero, (c[1] = NAN, c), 5));
  CASE("sgemm with k 0", cublasSgemm(h, N, N, 5, 7, 0, &two, a, 6, b, 4, &minus, c, 8));
  CASE("sgemm strided", cublasSgemmStridedBatched(h, N, T, 4, 5, 3, &two, a, 4, 20, b, 5, 0, &minus, c, 5, 30, 3));
  CASE("sgemm batched", cublasSgemmBatched(h, T, N, 4, 5, 3, &two, pointers(a, 20), 4, pointers(b, 25), 5, &minus,
                                           pointers(c, 30), 5, 3));
  CASE("ssymm", cublasSsymm(h, kRight, kUpper, 4, 5, &two, a, 6, b, 4, &minus, c, 5));
  CASE("ssyrk", cublasSsyrk(h, kLower, T, 5, 3, &two, a, 4, &minus, c, 6));
  CASE("ssyr2k", cublasSsyr2k(h, kUpper, N, 5, 3, &two, a, 6, b, 5, &minus, c, 6));
  CASE("strmm", cublasStrmm(h, kRight, kLower, T, kNonUnit, 4, 5, &two, a, 6, b, 4, c, 5));
  CASE("strsm left", cublasStrsm(h, kLeft, kUpper, T, kNonUnit, 4, 5, &two, with_diagonal(a, 6), 6, c, 5));
  CASE("strsm right", cublasStrsm(h, kRight, kLower, N, kUnit, 5, 4, &two, a, 6, c, 5));
  CASE("sgeam", cublasSgeam(h, T, N, 4, 5, &two, a, 6, &minus, b, 4, c, 5));
  CASE("sdgmm", cublasSdgmm(h, kRight, 4, 5, a, 6, b, 2, c, 5));
  CASE("set matrix", cublasSetMatrix(4, 5, sizeof(E), a, 6, c, 5));
  CASE("get vector", cublasGetVector(20, sizeof(E), a, 3, c, 2));

  float *x = filled<float>(), *y = filled<float>(), dot, norm, sum;
  int largest, smallest;
  x[14] = -9;
  OK(cublasSdot(h, 100, x, 2, y, 1, &dot));
  OK(cublasSnrm2(h, 100, x, 2, &norm));
  OK(cublasSasum(h, 100, x, 2, &sum));
  OK(cublasIsamax(h, 100, x, 2, &largest));
  OK(cublasIsamin(h, 100, x, 2, &smallest));
  printf("dot %g, norm %.3f, sum %g, largest %d, smallest %d\n", dot, norm, sum, largest, smallest);
}

void complex_routines() {
  using Real = double;
  using E = cuDoubleComplex;
  const E alpha = {2, -1}, beta = {-1, 3};
  const double two = 2, minus = -3;
  CASE("zaxpy", cublasZaxpy(h, 20, &alpha, a, 2, c, 3));
  CASE("zdscal", cublasZdscal(h, 20, &minus, c, 2));
  CASE("zgemv adjoint", cublasZgemv(h, C, 5, 7, &alpha, a, 6, b, 1, &beta, c, 1));
  CASE("zgerc", cublasZgerc(h, 5, 7, &alpha, a, 2, b, 1, c, 6));
  CASE("zhemv", cublasZhemv(h, kUpper, 5, &alpha, a, 6, b, 1, &beta, c, 2));
  CASE("zher", cublasZher(h, kLower, 5, &two, a, 1, c, 6));
  CASE("zher2", cublasZher2(h, kUpper, 5, &alpha, a, 1, b, 2, c, 6));
  CASE("zgemm", cublasZgemm(h, C, T, 5, 7, 3, &alpha, a, 6, b, 9, &beta, c, 5));
  CASE("zhemm", cublasZhemm(h, kLeft, kLower, 4, 5, &alpha, a, 6, b, 4, &beta, c, 5));
  CASE("zherk", cublasZherk(h, kUpper, C, 5, 3, &two, a, 4, &minus, c, 6));
  CASE("zher2k", cublasZher2k(h, kLower, N, 5, 3, &alpha, a, 6, b, 5, &minus, c, 6));
  CASE("zsyrk", cublasZsyrk(h, kUpper, T, 5, 3, &alpha, a, 4, &beta, c, 6));
  CASE("ztrsm", cublasZtrsm(h, kLeft, kLower, C, kUnit, 4, 5, &alpha, a, 6, c, 5));

  E *x = (E*)filled<double>(), *y = (E*)filled<double>(), plain, conjugated;
  double norm, sum;
  int largest;
  OK(cublasZdotu(h, 50, x, 2, y, 1, &plain));
  OK(cublasZdotc(h, 50, x, 2, y, 1, &conjugated));
  OK(cublasDznrm2(h, 50, x, 2, &norm));
  OK(cublasDzasum(h, 50, x, 2, &sum));
  OK(cublasIzamax(h, 50, x, 2, &largest));
  printf("dotu %g %g, dotc %g %g, norm %.6f, sum %g, largest %d\n", plain.x, plain.y, conjugated.x, conjugated.y,
         norm, sum, largest);
}

template <class In, class Out, class Scale>
void mixed(const char* name, cudaDataType in, cudaDataType out, cublasComputeType_t compute) {
  In *a = filled<In>(), *b = filled<In>();
  Out* c = filled<Out>();
  const Scale alpha = Scale(1.f), beta = Scale(1.f);
  OK(cublasGemmEx(h, T, N, 8, 4, 16, &alpha, a, in, 16, b, in, 16, &beta, c, out, 8, compute, CUBLAS_GEMM_DEFAULT));
  OK(cublasGemmStridedBatchedEx(h, T, N, 4, 4, 16, &alpha, a, in, 16, 64, b, in, 16, 64, &beta, c + 64, out, 4, 32,
                                3, compute, CUBLAS_GEMM_DEFAULT));
  show(name, c);
}

void factors() {
  double *a = filled<double>(), *inverse = filled<double>(), *b = filled<double>();
  int *pivots = filled<int>(), *info = filled<int>(), argument;
  // Pivots must not tie.
  for (int i = 0; i < kCount; ++i) a[i] += i * i % 17 / 31.0;
  double **all = pointers(a, 30), **sides = pointers(b, 30), **inverses = pointers(inverse, 30);
  OK(cublasDgetrfBatched(h, 4, all, 5, pivots, info, 3));
  OK(cublasDgetrsBatched(h, T, 4, 2, all, 5, pivots, sides, 4, &argument, 3));
  OK(cublasDgetriBatched(h, 4, all, 5, pivots, inverses, 4, info + 3, 3));
  show("dgetrf", a);
  show("dgetrf pivots", pivots);
  show("dgetrs", b);
  show("dgetri", inverse);
  show("info", info);
}

__global__ void add_one(float* value) { *value += 1; }

void graph() {
  float *x = filled<float>(), *y = filled<float>(), *scale = filled<float>();
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  OK(cudaStreamCreate(&stream));
  OK(cublasSetStream(h, stream));
  OK(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
  OK(cublasSdot(h, 4, x, 1, y, 1, scale + 1));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add_one<<<1, 1, 0, stream>>>(scale);
  OK(cublasSaxpy(h, 100, scale, x, 1, y, 1));
  OK(cublasSdot(h, 100, x, 1, y, 1, scale + 2));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
  for (int i = 0; i < 5; ++i) OK(cudaGraphLaunch(runnable, stream));
  show("graph", y);
  show("device scalars", scale);
}

int main() {
  OK(cublasCreate(&h));
  real_routines();
  complex_routines();
  mixed<__half, __half, __half>("half", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F);
  mixed<__half, float, float>("half to float", CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  mixed<__nv_bfloat16, __nv_bfloat16, float>("bfloat16", CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
  mixed<float, float, float>("tf32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  mixed<signed char, int, int>("int8", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
  factors();
  graph();
  OK(cublasDestroy(h));
}
