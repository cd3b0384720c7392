// cuFFT in one to three dimensions: real and complex, in place, batched, strided, and in a stream.
#include <cufft.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

#define OK(call)                                      \
  if (const int status = (call)) {                    \
    printf("line %d: status %d\n", __LINE__, status); \
    exit(1);                                          \
  }

constexpr int kCount = 1024;
unsigned seed = 7;

template <class Real>
Real* filled() {
  Real* data;
  OK(cudaMallocManaged(&data, kCount * sizeof(Real)));
  for (int i = 0; i < kCount; ++i) data[i] = int((seed = seed * 1664525 + 1013904223) >> 20) % 7 - 3;
  return data;
}

// A weighted sum of `rows` rows, coarse enough that rounding does not show.
template <class Real>
void show(const char* name, const Real* data, int length = kCount, int rows = 1, int pitch = 0) {
  OK(cudaDeviceSynchronize());
  double sum = 0;
  for (int i = 0; i < rows * length; ++i) sum += data[i / length * pitch + i % length] * std::sin(i + 1.0);
  printf("%-24s %.1f\n", name, sum);
}

__global__ void scale(float* data, float factor) { data[blockIdx.x * blockDim.x + threadIdx.x] *= factor; }

int main() {
  cufftHandle plan;
  float *a = filled<float>(), *b = filled<float>();
  OK(cufftPlan1d(&plan, 30, CUFFT_C2C, 3));
  OK(cufftExecC2C(plan, (cufftComplex*)a, (cufftComplex*)b, CUFFT_FORWARD));
  show("1-D forward", b);
  OK(cufftExecC2C(plan, (cufftComplex*)a, (cufftComplex*)a, CUFFT_INVERSE));
  show("1-D inverse in place", a);
  OK(cufftDestroy(plan));

  a = filled<float>(), b = filled<float>();
  OK(cufftPlan1d(&plan, 15, CUFFT_R2C, 4));
  OK(cufftExecR2C(plan, a, (cufftComplex*)b));
  show("odd real", b);
  OK(cufftExecR2C(plan, a, (cufftComplex*)a));
  show("odd real in place", a);
  OK(cufftPlan1d(&plan, 15, CUFFT_C2R, 4));
  OK(cufftExecC2R(plan, (cufftComplex*)a, a));
  show("back in place", a, 15, 4, 16);

  cudaStream_t stream;
  cufftHandle back;
  size_t work;
  a = filled<float>(), b = filled<float>();
  float* c = filled<float>();
  OK(cudaStreamCreate(&stream));
  OK(cufftCreate(&plan));
  OK(cufftMakePlan2d(plan, 6, 8, CUFFT_R2C, &work));
  OK(cufftPlan2d(&back, 6, 8, CUFFT_C2R));
  OK(cufftSetStream(plan, stream));
  OK(cufftSetStream(back, stream));
  OK(cufftExecR2C(plan, a, (cufftComplex*)b));
  show("2-D real", b);
  scale<<<4, 256, 0, stream>>>(b, 1 / 48.f);
  OK(cufftExecC2R(back, (cufftComplex*)b, c));
  show("2-D round trip", c, 48);
  show("2-D input", a, 48);

  double *x = filled<double>(), *y = filled<double>(), *z = filled<double>();
  OK(cufftPlan3d(&plan, 3, 4, 5, CUFFT_Z2Z));
  OK(cufftExecZ2Z(plan, (cufftDoubleComplex*)x, (cufftDoubleComplex*)y, CUFFT_INVERSE));
  show("3-D complex", y);
  OK(cufftPlan3d(&plan, 3, 4, 6, CUFFT_D2Z));
  OK(cufftExecD2Z(plan, x, (cufftDoubleComplex*)x));
  show("3-D real in place", x);
  OK(cufftPlan3d(&plan, 3, 4, 6, CUFFT_Z2D));
  OK(cufftExecZ2D(plan, (cufftDoubleComplex*)x, z));
  show("3-D back", z);

  int lengths[] = {4, 6}, in[] = {5, 7}, out[] = {4, 8}, column[] = {8};
  x = filled<double>(), y = filled<double>();
  OK(cufftPlanMany(&plan, 2, lengths, in, 2, 80, out, 3, 100, CUFFT_Z2Z, 3));
  OK(cufftExecZ2Z(plan, (cufftDoubleComplex*)x, (cufftDoubleComplex*)y, CUFFT_FORWARD));
  show("strided", y);
  y = filled<double>();
  OK(cufftPlanMany(&plan, 1, column, column, 5, 1, column, 5, 1, CUFFT_D2Z, 5));
  OK(cufftExecD2Z(plan, x, (cufftDoubleComplex*)y));
  show("columns", y);
  y = filled<double>();
  OK(cufftPlanMany(&plan, 2, lengths, nullptr, 9, 9, nullptr, 9, 9, CUFFT_D2Z, 2));
  OK(cufftExecD2Z(plan, x, (cufftDoubleComplex*)y));
  show("packed batch", y);
  printf("negative length refused: %d\n", cufftPlan1d(&plan, -4, CUFFT_C2C, 1) == CUFFT_INVALID_SIZE);
}
