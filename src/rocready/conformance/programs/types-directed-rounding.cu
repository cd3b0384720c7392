// Arithmetic and conversions in the four rounding modes, over overflow, underflow, cancellation and NaN.
#include <cfloat>
#include <cmath>
#include <cstdio>
#include <vector>

#define MODES(X, f, ...) X(f##_rn(__VA_ARGS__)) X(f##_rz(__VA_ARGS__)) X(f##_ru(__VA_ARGS__)) X(f##_rd(__VA_ARGS__))
#define CHECKS(X) \
  MODES(X, __fadd, a, b) MODES(X, __fsub, a, b) MODES(X, __fmul, a, b) MODES(X, __fdiv, a, b) \
  MODES(X, __frcp, a) MODES(X, __fsqrt, a) MODES(X, __fmaf, a, b, c) MODES(X, __dadd, x, y) \
  MODES(X, __dsub, x, y) MODES(X, __dmul, x, y) MODES(X, __ddiv, x, y) MODES(X, __drcp, x) \
  MODES(X, __dsqrt, x) MODES(X, __fma, x, y, z) MODES(X, __float2int, a) MODES(X, __float2uint, a) \
  MODES(X, __float2ll, a) MODES(X, __float2ull, a) MODES(X, __double2int, x) MODES(X, __double2uint, x) \
  MODES(X, __double2ll, x) MODES(X, __double2ull, x) MODES(X, __double2float, x) MODES(X, __int2float, n) \
  MODES(X, __uint2float, n) MODES(X, __ll2float, n) MODES(X, __ull2float, n) MODES(X, __ll2double, n) \
  MODES(X, __ull2double, n) X(__frsqrt_rn(a)) X(__saturatef(a)) X(min(a, b) + 0.0f) X(max(a, y) + 0.0) \
  X(__fadd_rn(__fmul_rn(a, b), c)) X(__dadd_rn(__dmul_rn(x, y), z))

// Prints a checksum of each check's results. With an argument it prints every result, to find a difference.
int report(const unsigned long long *device_results, int checks, int cases, const char *const *names, bool all) {
  std::vector<unsigned long long> results(checks * cases);
  if (cudaMemcpy(results.data(), device_results, results.size() * 8, cudaMemcpyDeviceToHost)) return 1;
  for (int check = 0; check < checks; ++check) {
    unsigned long long sum = 0;
    for (int i = 0; i < cases; ++i) {
      const unsigned long long result = results[check * cases + i];
      if (all) printf("%s [%d] %llx\n", names[check], i, result);
      sum = (sum ^ result ^ result >> 32) * 0x100000001b3ull + 1;
    }
    printf("%016llx %s\n", sum, names[check]);
  }
  return 0;
}

#define NAME(...) #__VA_ARGS__,
const char *const names[] = {CHECKS(NAME)};
constexpr int checks = sizeof(names) / sizeof(*names);
constexpr int cases = 1536;

__host__ __device__ unsigned long long mix(unsigned long long x) {
  x = (x + 1) * 0x9e3779b97f4a7c15ull;
  x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9ull;
  return x ^ x >> 32;
}

// NaNs differ in their payload from GPU to GPU.
__device__ unsigned long long bits(float x) { return x != x ? 1 : __float_as_uint(x); }
__device__ unsigned long long bits(double x) { return x != x ? 1 : __double_as_longlong(x); }
template <class T> __device__ unsigned long long bits(T x) { return x; }

__constant__ float floats[16] = {0.0f,   -0.0f, 1.0f,  -1.0f,  3.0f,    2.5f,     -0.5f,    2147483648.0f,
                                 1e-45f, 1e19f, -1e-20f, FLT_MIN, FLT_MAX, -FLT_MAX, INFINITY, NAN};
__constant__ double doubles[16] = {0.0,    -0.0,  1.0,     -1.0,    3.0,     2.5,      -0.5,     4294967295.5,
                                   5e-324, 1e155, -1e-160, DBL_MIN, DBL_MAX, -DBL_MAX, INFINITY, NAN};

// First pairs of edge values, then any bits, then numbers of moderate size.
__device__ float some_float(int i, int edge, int seed) {
  const unsigned random = mix(i * 3 + seed);
  if (i < 512) return floats[edge % 16];
  return __uint_as_float(i < 1024 ? random : (random & 0x8fffffff) | 0x40000000);
}

__device__ double some_double(int i, int edge, int seed) {
  const unsigned long long random = mix(i * 3 + seed);
  if (i < 512) return doubles[edge % 16];
  return __longlong_as_double(i < 1024 ? random : (random & 0x83ffffffffffffff) | 0x4000000000000000);
}

__global__ void run(unsigned long long *results) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float a = some_float(i, i, 0), b = some_float(i, i / 16, 1);
  const double x = some_double(i, i, 0), y = some_double(i, i / 16, 1);
  // Every fifth addend cancels the product as far as it can.
  const float c = i % 5 ? some_float(i, mix(i) % 16, 2) : -__fmul_rn(a, b);
  const double z = i % 5 ? some_double(i, mix(i) % 16, 2) : -__dmul_rn(x, y);
  const long long n = (long long)mix(i) >> i % 64;
#define STORE(...) results[check++ * cases + i] = bits(__VA_ARGS__);
  int check = 0;
  CHECKS(STORE)
}

int main(int argc, char **) {
  unsigned long long *results;
  if (cudaMalloc(&results, checks * cases * 8)) return 1;
  run<<<cases / 128, 128>>>(results);
  return report(results, checks, cases, names, argc > 1);
}
