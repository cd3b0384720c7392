// PTX arithmetic, comparisons and conversions on f32, f64, f16, bf16, tf32 and fp8, over edge values.
#include <cstdint>
#include <cstdio>
#include <vector>

// Every thread records one value for each check. A check prints as a hash; with an argument, as its values.
constexpr int kChecks = 400, kName = 96;
struct Log {
  uint64_t *values;
  char *names;
};

__device__ __noinline__ void record(Log log, int check, const char *name, uint64_t value) {
  unsigned size = blockDim.x * blockDim.y * blockDim.z;
  unsigned thread = blockIdx.x * size + (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  log.values[check * gridDim.x * size + thread] = value;
  for (int i = 0; thread == 0 && i < kName - 1 && name[i]; i++) log.names[check * kName + i] = name[i];
}
#define RECORD(name, value) record(log, check++, name, value)

void run(void (*kernel)(Log), int blocks, dim3 block, bool verbose) {
  size_t threads = blocks * block.x * block.y * block.z;
  std::vector<uint64_t> values(kChecks * threads);
  std::vector<char> names(kChecks * kName);
  Log log;
  cudaMalloc(&log.values, values.size() * 8);
  cudaMalloc(&log.names, names.size());
  cudaMemset(log.values, 0, values.size() * 8);
  cudaMemset(log.names, 0, names.size());
  kernel<<<blocks, block>>>(log);
  cudaMemcpy(values.data(), log.values, values.size() * 8, cudaMemcpyDeviceToHost);
  cudaMemcpy(names.data(), log.names, names.size(), cudaMemcpyDeviceToHost);
  if (cudaError_t error = cudaGetLastError()) printf("error %d\n", (int)error);
  for (int check = 0; check < kChecks && names[check * kName]; check++) {
    uint64_t hash = 0;
    printf("%s:", &names[check * kName]);
    for (size_t i = 0; i < threads; i++) {
      hash = (hash ^ hash >> 29 ^ values[check * threads + i]) * 0x9e3779b97f4a7c15ull + 1;
      if (verbose) printf(" %llx", (unsigned long long)values[check * threads + i]);
    }
    printf(" %016llx\n", (unsigned long long)hash);
  }
  cudaFree(log.values);
  cudaFree(log.names);
}

__constant__ uint32_t singles[16] = {0,          0x80000000, 0x3f800000, 0xbfc00000, 0x40200000, 0x3eaaaaab,
                                     0x00000003, 0x807fffff, 0x7f7fffff, 0xff800000, 0x7fc00000, 0x3f801000,
                                     0xcf000001, 0x477ff000, 0x33818000, 0x43e88000};
__constant__ uint64_t doubles[16] = {0,
                                     0x8000000000000000,
                                     0x3ff0000000000000,
                                     0xbff8000000000000,
                                     0x4004000000000000,
                                     0x3fd5555555555555,
                                     0x0000000000000003,
                                     0xb6a8000000000001,
                                     0x7fefffffffffffff,
                                     0xfff0000000000000,
                                     0x7ff8000000000000,
                                     0x3ff0020000000001,
                                     0xc1e0000000100000,
                                     0x43e0000000000001,
                                     0x3ff0000010000000,
                                     0x47effffff0000001};
// These serve as f16, as bf16 and as pairs of fp8.
__constant__ uint16_t halves[16] = {0,      0x8000, 0x3c00, 0xbf80, 0x4100, 0x3555, 0x0003, 0x807f,
                                    0x7bff, 0xfc00, 0x7fff, 0x3f88, 0x7f80, 0x7f7f, 0x3c01, 0xc3c3};
__constant__ uint64_t integers[16] = {0,
                                      1,
                                      ~0ull,
                                      2049,
                                      0x01000001,
                                      0x7fffffff,
                                      0x80000001,
                                      65520,
                                      0x0020000000000001,
                                      0x7fffffffffffffff,
                                      0x8000000000000001,
                                      0xfffffffffefffffd,
                                      0x1000001000000001,
                                      0xffffff7fffffffff,
                                      257,
                                      0xffffffffffff8001};

// Which NaN an instruction gives is not specified, so each format has a function that makes them all one.
__device__ uint64_t f32(float x) { return x != x ? 1 : __float_as_uint(x); }
__device__ uint64_t f64(double x) { return x != x ? 1 : __double_as_longlong(x); }
__device__ uint64_t f16(uint32_t x) { return (x & 0x7fff) > 0x7c00 ? 1 : x & 0xffff; }
__device__ uint64_t bf16(uint32_t x) { return (x & 0x7fff) > 0x7f80 ? 1 : x & 0xffff; }
__device__ uint64_t f16x2(uint32_t x) { return f16(x) | f16(x >> 16) << 16; }
__device__ uint64_t bf16x2(uint32_t x) { return bf16(x) | bf16(x >> 16) << 16; }
__device__ uint64_t tf32(uint32_t x) { return f32(__uint_as_float(x & 0xffffe000)); }
__device__ uint64_t bits(uint64_t x) { return x; }

// The operands' names hold their constraints.
#define SETUP                                                                                         \
  int check = 0, i = threadIdx.x / 16, j = threadIdx.x % 16, k = (blockIdx.x * 3 + i + j * 5) % 16;   \
  float fa = __uint_as_float(singles[i]), fb = __uint_as_float(singles[j]);                           \
  float fc = __uint_as_float(singles[k]), fd = 0;                                                     \
  double da = __longlong_as_double(doubles[i]), db = __longlong_as_double(doubles[j]);                \
  double dc = __longlong_as_double(doubles[k]), dd = 0;                                               \
  uint16_t ha = halves[i], hb = halves[j], hc = halves[k], hd = 0;                                    \
  uint32_t ra = ha | hc << 16, rb = hb | ha << 16, rc = hc | hb << 16, rd = 0;                        \
  uint64_t la = integers[i], lb = la, lc = la, ld = 0;                                                \
  (void)fb, (void)fc, (void)fd, (void)da, (void)db, (void)dc, (void)dd, (void)hd, (void)rb, (void)rc, \
      (void)rd, (void)lb, (void)lc, (void)ld
#define TEST(text, format, D, S)                                    \
  asm("{" text ";}" : "=" #D(D##d) : #S(S##a), #S(S##b), #S(S##c)); \
  RECORD(text, format(D##d))
#define ONE(name, format, R) TEST(name "." #format " %0, %1", format, R, R)
#define TWO(name, format, R) TEST(name "." #format " %0, %1, %2", format, R, R)
#define THREE(name, format, R) TEST(name "." #format " %0, %1, %2, %3", format, R, R)
#define CVT(name, format, D, S) TEST("cvt." name " %0, %1", format, D, S)

__global__ void arithmetic(Log log) {
  SETUP;
  TWO("add", f32, f);
  TWO("add.rz.ftz", f32, f);
  TWO("sub.rm", f32, f);
  TWO("add.sat", f32, f);
  TWO("mul.rp", f32, f);
  TWO("mul.ftz", f32, f);
  THREE("fma.rn", f32, f);
  THREE("fma.rz.sat", f32, f);
  THREE("mad.rm.ftz", f32, f);
  TWO("div.rn", f32, f);
  TWO("div.rz.ftz", f32, f);
  ONE("rcp.rp", f32, f);
  ONE("sqrt.rm", f32, f);
  ONE("neg.ftz", f32, f);
  ONE("abs", f32, f);
  TWO("copysign", f32, f);
  TWO("min", f32, f);
  TWO("max.ftz", f32, f);
  TWO("max.NaN", f32, f);
  TWO("min.xorsign.abs", f32, f);
  TWO("add.rp", f64, d);
  TWO("mul.rz", f64, d);
  THREE("fma.rm", f64, d);
  TWO("div.rn", f64, d);
  ONE("rcp.rn", f64, d);
  ONE("sqrt.rp", f64, d);
  TWO("max", f64, d);
  ONE("neg", f64, d);
  TWO("add", f16, h);
  TWO("sub.ftz", f16x2, r);
  TWO("mul.rn", f16x2, r);
  TWO("mul.sat", f16, h);
  THREE("fma.rn", f16x2, r);
  THREE("fma.rn.relu", f16, h);
  THREE("fma.rn.ftz.sat", f16, h);
  ONE("neg", f16x2, r);
  ONE("abs", f16, h);
  TWO("min", f16x2, r);
  TWO("max.NaN", f16, h);
  TWO("add", bf16, h);
  TWO("sub.rn", bf16x2, r);
  TWO("mul", bf16x2, r);
  THREE("fma.rn", bf16, h);
  THREE("fma.rn.relu", bf16x2, r);
  ONE("neg", bf16, h);
  TWO("max", bf16x2, r);
  TWO("max.NaN.xorsign.abs", bf16x2, r);
  hb = 0x3f88, hc = 0x0080 | hc & 0x8000, ha = 0x3f80 + threadIdx.x % 128;  // Products that are ties.
  THREE("fma.rn", bf16, h);
  TEST("mad.rn.f32 %0, %1, 0f40490FDB, -0.1", f32, f, f);
  TEST("mul.f64 %0, %1, 0d3FF8000000000000", f64, d, d);
  TEST("xor.b32 %0, %1, 0x80000001", f32, f, f);
  TEST("mov.b32 %0, %1", bits, r, f);
  TEST("mov.b64 %0, {%1, %2}", f64, d, r);
}

#define HOLDS(text, S) TEST(".reg .pred p, q; " text "; selp.u32 %0, 1, 0, p", bits, r, S)

__global__ void comparisons(Log log) {
  SETUP;
  HOLDS("setp.eq.f32 p, %1, %2", f);
  HOLDS("setp.ne.f32 p, %1, %2", f);
  HOLDS("setp.lt.ftz.f32 p, %1, %2", f);
  HOLDS("setp.geu.f32 p, %1, %2", f);
  HOLDS("setp.neu.f64 p, %1, %2", d);
  HOLDS("setp.num.f64 p, %1, %2", d);
  HOLDS("setp.nan.f16 p, %1, %2", h);
  HOLDS("setp.gt.f16x2 q|p, %1, %2", r);
  HOLDS("setp.leu.bf16 p, %1, %2", h);
  HOLDS("testp.finite.f32 p, %1", f);
  HOLDS("testp.infinite.f64 p, %1", d);
  HOLDS("testp.number.f32 p, %1", f);
  HOLDS("testp.notanumber.f64 p, %1", d);
  HOLDS("testp.normal.f32 p, %1", f);
  HOLDS("testp.subnormal.f32 p, %1", f);
  TEST("set.le.f32.f64 %0, %1, %2", f32, f, d);
  TEST("set.gtu.u32.f32 %0, %1, %2", bits, r, f);
  TEST("set.lt.f16x2.f16x2 %0, %1, %2", bits, r, r);
  TEST("set.equ.u32.bf16x2 %0, %1, %2", bits, r, r);
  TEST("set.ge.f16.f32 %0, %1, %2", bits, h, f);
  TEST("slct.ftz.f32.f32 %0, %1, %2, %3", f32, f, f);
}

__global__ void conversions(Log log) {
  SETUP;
  CVT("rni.s32.f32", bits, r, f);
  CVT("rzi.u32.f32", bits, r, f);
  CVT("rmi.ftz.s32.f32", bits, r, f);
  CVT("rpi.s64.f32", bits, l, f);
  CVT("rni.sat.s8.f32", bits, r, f);
  CVT("rni.u8.f32", bits, r, f);
  CVT("rzi.s16.f32", bits, h, f);
  CVT("rmi.s32.f64", bits, r, d);
  CVT("rni.u64.f64", bits, l, d);
  CVT("rzi.u16.f64", bits, h, d);
  CVT("rni.s32.f16", bits, r, h);
  CVT("rpi.s32.bf16", bits, r, h);
  CVT("rni.f32.f32", f32, f, f);
  CVT("rmi.f64.f64", f64, d, d);
  CVT("rzi.f16.f16", f16, h, h);
  CVT("sat.f32.f32", f32, f, f);
  CVT("ftz.f64.f32", f64, d, f);
  CVT("f32.f16", f32, f, h);
  CVT("f32.bf16", f32, f, h);
  CVT("f64.f16", f64, d, h);
  CVT("rn.f32.f64", f32, f, d);
  CVT("rz.f32.f64", f32, f, d);
  CVT("rp.ftz.f32.f64", f32, f, d);
  CVT("rn.f16.f64", f16, h, d);
  CVT("rn.f16.f32", f16, h, f);
  CVT("rz.f16.f32", f16, h, f);
  CVT("rm.f16.f32", f16, h, f);
  CVT("rn.relu.f16.f32", f16, h, f);
  CVT("rn.satfinite.f16.f32", f16, h, f);
  CVT("rn.bf16.f32", bf16, h, f);
  CVT("rz.bf16.f32", bf16, h, f);
  CVT("rn.bf16.f16", bf16, h, h);
  CVT("rna.tf32.f32", tf32, r, f);
  CVT("rn.tf32.f32", tf32, r, f);
  CVT("rz.relu.tf32.f32", tf32, r, f);
  CVT("rna.satfinite.tf32.f32", tf32, r, f);
  TEST("cvt.rn.f16x2.f32 %0, %1, %2", f16x2, r, f);
  TEST("cvt.rn.relu.bf16x2.f32 %0, %1, %2", bf16x2, r, f);
  TEST("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2", bits, h, f);
  TEST("cvt.rn.satfinite.relu.e5m2x2.f32 %0, %1, %2", bits, h, f);
  CVT("rn.satfinite.e4m3x2.f16x2", bits, h, r);
  CVT("rn.f16x2.e4m3x2", f16x2, r, h);
  CVT("rn.f16x2.e5m2x2", f16x2, r, h);
  CVT("rn.f32.s64", f32, f, l);
  CVT("rz.f32.u64", f32, f, l);
  CVT("rm.f32.s64", f32, f, l);
  CVT("rp.f64.s64", f64, d, l);
  CVT("rz.f64.u64", f64, d, l);
  ra = la;
  CVT("rp.f32.s32", f32, f, r);
  CVT("rz.f32.u32", f32, f, r);
  CVT("rn.f32.s8", f32, f, r);
  CVT("rn.f16.s32", f16, h, r);
  CVT("rz.f16.u16", f16, h, r);
  CVT("rn.bf16.u32", bf16, h, r);
  CVT("rn.f64.u32", f64, d, r);
}

// An approximation is checked against the exact function, and for the values that it must give exactly.
#define NEAR(text, exact, tolerance)                \
  asm("{" text ";}" : "=f"(fd) : "f"(fa), "f"(fb)); \
  RECORD(text, fabs(fd - (exact)) <= (tolerance) * (1 + fabs(exact)))
#define NEAR_F16(name, exact)                                                                   \
  NEAR(".reg .f16 h; cvt.rn.f16.f32 h, %1; " name ".f16 h, h; cvt.f32.f16 %0, h", exact, 1e-2); \
  NEAR(".reg .b32 t; .reg .b16 h; cvt.rn.f16x2.f32 t, %1, %2; " name                            \
       ".f16x2 t, t; mov.b32 {_, h}, t;"                                                        \
       " cvt.f32.f16 %0, h",                                                                    \
       exact, 1e-2)

__global__ void approximations(Log log) {
  int check = 0;
  float fa = (threadIdx.x + 1) / 83.0f, fb = 1.7f, fc = 0, fd;
  double x = fa, dd;
  NEAR("rcp.approx.f32 %0, %1", 1 / x, 1e-6);
  NEAR("rcp.approx.ftz.f32 %0, %1", 1 / x, 1e-6);
  NEAR("sqrt.approx.ftz.f32 %0, %1", sqrt(x), 1e-6);
  NEAR("rsqrt.approx.f32 %0, %1", 1 / sqrt(x), 1e-6);
  NEAR("rsqrt.approx.ftz.f32 %0, %1", 1 / sqrt(x), 1e-6);
  NEAR("div.approx.ftz.f32 %0, %1, %2", x / fb, 1e-6);
  NEAR("div.full.f32 %0, %1, %2", x / fb, 1e-6);
  NEAR("ex2.approx.ftz.f32 %0, %1", exp2(x), 1e-6);
  NEAR("ex2.approx.f32 %0, %1", exp2(x), 1e-6);
  NEAR("lg2.approx.ftz.f32 %0, %1", log2(x), 1e-6);
  NEAR("sin.approx.f32 %0, %1", sin(x), 1e-5);
  NEAR("cos.approx.ftz.f32 %0, %1", cos(x), 1e-5);
  NEAR("tanh.approx.f32 %0, %1", tanh(x), 1e-3);
  NEAR_F16("ex2.approx", exp2(x));
  NEAR_F16("tanh.approx", tanh(x));
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(dd) : "d"(x));
  RECORD("rcp.approx.ftz.f64", fabs(dd * x - 1) < 1e-5);
  asm("rsqrt.approx.f64 %0, %1;" : "=d"(dd) : "d"(x));
  RECORD("rsqrt.approx.f64", fabs(dd * sqrt(x) - 1) < 1e-5);
  const uint32_t special[4] = {0x80000000, 0x00000100, 0xff800000, 0x7f800000};
  fa = __uint_as_float(special[threadIdx.x % 4]);
  ONE("rcp.approx.ftz", f32, f);
  ONE("ex2.approx.ftz", f32, f);
  ONE("lg2.approx.ftz", f32, f);
  ONE("rsqrt.approx.ftz", f32, f);
  ONE("sqrt.approx.ftz", f32, f);
}

int main(int argc, char **) {
  run(arithmetic, 4, 256, argc > 1);
  for (auto kernel : {comparisons, conversions, approximations}) run(kernel, 1, 256, argc > 1);
}
