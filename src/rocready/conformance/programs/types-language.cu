// What nvcc accepts and HIP does not: vector layouts, a program's own overloads, hinted accesses, host math.
struct CUstream_st;
#include <cstdio>
#include <cuComplex.h>
#include <cuda_runtime.h>
#include <math_constants.h>

#define LAYOUT(T) printf("%s %zu/%zu %zu/%zu %zu/%zu %zu/%zu\n", #T, sizeof(T##1), alignof(T##1), sizeof(T##2), \
                         alignof(T##2), sizeof(T##3), alignof(T##3), sizeof(T##4), alignof(T##4));

enum { MASK1 = 1, HW_ID = 2 };
int cudaInit(int device) { return device + MASK1 + HW_ID; }

template <class T> __host__ __device__ T max(T a, T b) { return a.x > b.x ? a : b; }
__host__ __device__ float2 operator*(float2 a, float2 b) { return cuCmulf(a, b); }
__host__ __device__ float2 &operator+=(float2 &a, float2 b) { return a = cuCaddf(a, b); }

// A maximum of magnitudes, so that it shows whose function ran.
__device__ float atomicMax(float *address, float value) {
  return __int_as_float(atomicMax((int *)address, __float_as_int(fabsf(value))));
}

struct Shared {
  float4 in, out[4];
  float largest;
  double total;
  unsigned counters[4];
  unsigned short flag;
  long long lowest;
  float2 product;
  int sizes;
};

template <int A, int B> struct Bounds {
  static const int threads = A * B;
};

__global__ void __launch_bounds__(Bounds<8, 8>::threads, 4) work(Shared *s, const __grid_constant__ int3 step) {
  __shared__ int local;
  const dim3 block(blockDim);
  const uint3 thread = threadIdx;
  atomicMax(&s->largest, -1.5f * thread.x);
  atomicAdd_block(&s->total, 0.25 * step.z);
  atomicInc_system(&s->counters[0], 9);
  atomicDec_block(&s->counters[1], 9);
  atomicOr_system(&s->counters[2], 1u << thread.x % 20);
  atomicAdd(&s->counters[3], atomicCAS(&s->flag, (unsigned short)0, (unsigned short)7) == 0);
  atomicMin(&s->lowest, -(1ll << 40) * thread.x);
  if (thread.x != block.x - 1) return;
  __nanosleep(100);
  __stcs(&s->out[0], __ldg(&s->in));
  __stcg(&s->out[1], __ldcs(&s->in));
  __stwt(&s->out[2], __ldcv(&s->in));
  __stwb(&s->out[3], max(make_float4(0, 0, 0, 0), __ldcg(&s->in)));
  s->product += make_float2(0, 1) * make_float2(0, 1);
  s->sizes = sizeof(rsqrt(4.0f)) * 1000 + sizeof(min(1u, 2)) * 100 + __isShared(&local) * 10 + __isGlobal(s);
}

int main() {
  LAYOUT(char) LAYOUT(ushort) LAYOUT(int) LAYOUT(float)
  printf("double2 %zu, double3 %zu\n", alignof(double2), alignof(double3));
  struct float3 elided[2] = {1, 2, 3, 4, 5, 6};
  const int2 named = {.x = 7, .y = 8};
  const uint3 size = dim3(2, 3);
  printf("%g %d %u %u %d %d\n", elided[1].y, named.y, size.z, dim3(size).y, make_char2(-1, 0).x, cudaInit(0));
  printf("%g %g %u %llu\n", min(1.5f, 2.5f), max(0.25, 0.125f), min(-1, 2u), max(1ull << 40, 5ll));
  for (double x : {1e-9, 0.3, 0.75, 0.999}) {
    printf("%.11g %.11g %.11g %.11g ", rsqrt(x), rcbrt(x), sinpi(x + 7), cospi(x - 3));
    printf("%.11g %.11g %.11g %.11g %.11g\n", erfinv(-x), erfcinv(2 * x), erfcx(40 * x), normcdf(x), normcdfinv(x));
  }
  const cuDoubleComplex quotient = cuCdiv(make_cuDoubleComplex(1e300, 2e300), make_cuDoubleComplex(3e300, -4e300));
  printf("%.6f %.6f %.6f %.6f\n", cuCreal(quotient), cuCimag(quotient), cuCabs(quotient), CUDART_SQRT_HALF);
  printf("%s %s %d\n", cudaGetErrorName(cudaSuccess), cudaGetErrorName(cudaErrorMemoryAllocation),
         cudaErrorMisalignedAddress);

  CUstream_st *stream;
  Shared *host, *device;
  if (cudaStreamCreate(&stream) || cudaMallocHost(&host, sizeof(Shared)) || cudaMalloc(&device, sizeof(Shared))) return 1;
  *host = Shared{{1, 2, 3, 4}};
  int3 step = {1, 2, 3};
  void *arguments[] = {&device, &step};
  cudaMemcpyAsync(device, host, sizeof(Shared), cudaMemcpyHostToDevice, stream);
  if (cudaLaunchKernel(work, 1, 64, arguments, 0, stream) || cudaStreamSynchronize(stream)) return 1;
  cudaMemcpy(host, device, sizeof(Shared), cudaMemcpyDeviceToHost);
  printf("%g %g %g %g\n", host->out[0].x, host->out[1].y, host->out[2].z, host->out[3].w);
  printf("%g %g %u %u %x %u %lld\n", host->largest, host->total, host->counters[0], host->counters[1],
         host->counters[2], host->counters[3], host->lowest);
  printf("%g %g %d\n", host->product.x, host->product.y, host->sizes);
  return 0;
}
