// Half, bfloat16 and FP8: conversions in every rounding mode, arithmetic, and comparisons with NaN.
#include <cstdio>
#include <vector>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#define MODES(X, f, ...) X(f##_rn(__VA_ARGS__)) X(f##_rz(__VA_ARGS__)) X(f##_ru(__VA_ARGS__)) X(f##_rd(__VA_ARGS__))
#define FORMAT_CHECKS(X, H) \
  MODES(X, __float2##H, f) MODES(X, __##H##2int, a) MODES(X, __##H##2ushort, a) MODES(X, __##H##2ll, a) \
  MODES(X, __int2##H, n) MODES(X, __ull2##H, n) X(__double2##H(d)) X(__##H##2float(a)) \
  X(__##H##2char_rz(a)) X(__##H##2uint_rn(a)) X(__##H##2short_ru(a)) X(__short2##H##_rz(n)) X(__hadd(a, b)) \
  X(__hsub(a, b)) X(__hmul(a, b)) X(__hdiv(a, b)) X(__hfma(a, b, c)) X(__hadd_rn(__hmul_rn(a, b), c)) \
  X(__hneg(a)) X(__habs(a)) X(__hadd_sat(a, b)) X(__hmul_sat(a, b)) X(__hfma_sat(a, b, c)) \
  X(__hfma_relu(a, b, c)) X(__hmax(a, b)) X(__hmin(a, b)) X(__hmax_nan(a, b)) X(__hisinf(a)) X(__hisnan(a)) \
  X(__heq(a, b)) X(__hne(a, b)) X(__hneu(a, b)) X(__hlt(a, b)) X(__hgeu(a, b)) X(__hequ(a, b)) X(a != b) \
  X(a <= b) X(a - b) X(hrint(a)) X(hfloor(a)) X(__hadd2(p, q)) X(__hmul2(p, q)) X(__hfma2(p, q, p)) \
  X(__hcmadd(p, q, p)) X(__hmin2(p, q)) X(__hgt2(p, q)) X(__hne2(p, q)) X(__hleu2_mask(p, q)) \
  X(__hbneu2(p, q)) X(__hbgtu2(p, q)) X(__hisnan2(p)) X(p == q) X(p < q) X(__lowhigh2highlow(p)) \
  X(__highs2##H##2(p, q)) X(__floats2##H##2_rn(f, -f)) X(__shfl_xor_sync(~0u, p, 5)) \
  X(__shfl_down_sync(~0u, a, 3))
#define FP8_CHECKS(X) \
  X(__nv_cvt_float_to_fp8(f, __NV_NOSAT, __NV_E4M3)) \
  X(__nv_cvt_double_to_fp8(d, __NV_SATFINITE, __NV_E4M3)) X(__half(__nv_cvt_fp8_to_halfraw(i, __NV_E4M3))) \
  X(__nv_cvt_float_to_fp8(f, __NV_NOSAT, __NV_E5M2)) \
  X(__nv_cvt_double_to_fp8(d, __NV_SATFINITE, __NV_E5M2)) X(__half(__nv_cvt_fp8_to_halfraw(i, __NV_E5M2))) \
  X(__nv_fp8_e4m3(f).__x) X(float(__nv_fp8_e5m2(half_values.a))) X(int(__nv_fp8_e4m3(n))) \
  X(__nv_fp8x2_e4m3(make_float2(f, 3)).__x) X(float4(__nv_fp8x4_e5m2(make_float4(1, 2, 3, f))).w) \
  X(__nv_bfloat16(half_values.a))
#define CHECKS(X) FORMAT_CHECKS(X, half) FORMAT_CHECKS(X, bfloat16) FP8_CHECKS(X)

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
constexpr int cases = 768;

__host__ __device__ unsigned long long mix(unsigned long long x) {
  x = (x + 1) * 0x9e3779b97f4a7c15ull;
  x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9ull;
  return x ^ x >> 32;
}

// NaNs differ in their payload from GPU to GPU.
__device__ unsigned long long bits(float x) { return x != x ? 1 : __float_as_uint(x); }
__device__ unsigned long long bits(double x) { return x != x ? 1 : __double_as_longlong(x); }
template <class T> __device__ unsigned long long bits(T x) { return x; }
__device__ unsigned long long bits(__half x) { return bits(__half2float(x)); }
__device__ unsigned long long bits(__nv_bfloat16 x) { return bits(__bfloat162float(x)); }
__device__ unsigned long long bits(__half2 x) { return bits(x.x) << 32 | bits(x.y); }
__device__ unsigned long long bits(__nv_bfloat162 x) { return bits(x.x) << 32 | bits(x.y); }

__constant__ unsigned short edges[16] = {0x0000, 0x8000, 0x0001, 0x3c00, 0x3f80, 0xbe00, 0x4020, 0x4100,
                                         0x7bff, 0x7c00, 0xfc00, 0x7f7f, 0x7f80, 0xff80, 0x7fff, 0x0400};
__constant__ float floats[16] = {0.0f,   -0.0f,   448.0f, 464.0f, 465.0f,  57344.0f, 61440.0f,  65519.0f,
                                 65520.0f, -1e-8f, 1e-45f, 3.4e38f, 0x1p-10f, 0x1p-25f, -INFINITY, NAN};

template <class One, class Two> struct Values {
  One a, b, c;
  Two p, q;
  __device__ static One some(int i, int edge, int seed) {
    const unsigned short random = mix(i * 3 + seed);
    const unsigned short bits = i < 256 ? edges[edge % 16] : i < 512 ? random : (random & 0x87ff) | 0x4000;
    One value;
    memcpy(&value, &bits, 2);
    return value;
  }
  __device__ Values(int i) : a(some(i, i, 0)), b(some(i, i / 16, 1)), c(some(i, mix(i) % 16, 2)), p(a, c), q(b, a) {}
};

__global__ void run(unsigned long long *results) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  // Many of these lie halfway between two narrow values; the double is then just beside the tie.
  const unsigned random = (mix(i) & (0x87ffffff << i % 22 | 0x80000000) & 0x8fffffff) + 0x38000000;
  const float f = i < 16 ? floats[i] : __uint_as_float(random);
  const double d = __dmul_rn(f, 1 + (i % 3 - 1) * 0x1p-40);
  const long long n = (long long)mix(i) >> i % 64;
  const Values<__half, __half2> half_values(i);
  const Values<__nv_bfloat16, __nv_bfloat162> bfloat16_values(i);
#define STORE(...) results[check++ * cases + i] = bits(__VA_ARGS__);
  int check = 0;
  {
    const auto [a, b, c, p, q] = half_values;
    FORMAT_CHECKS(STORE, half)
  }
  {
    const auto [a, b, c, p, q] = bfloat16_values;
    FORMAT_CHECKS(STORE, bfloat16)
  }
  FP8_CHECKS(STORE)
}

int main(int argc, char **) {
  unsigned long long *results;
  if (cudaMalloc(&results, checks * cases * 8)) return 1;
  run<<<cases / 128, 128>>>(results);
  return report(results, checks, cases, names, argc > 1);
}
