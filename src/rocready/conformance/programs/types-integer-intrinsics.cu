// Every integer, SIMD-in-a-word and dynamic-programming intrinsic, over edge values.
#include <cstdio>
#include <vector>

#define CHECKS(X) \
  X(__clz(a)) X(__clzll(w)) X(__ffs(a)) X(__ffsll(w)) X(__popc(a) - 33) X(__popcll(w) - 65) X(__brev(a)) \
  X(__brevll(w)) X(__byte_perm(a, b, c)) X(__mul24(a, b)) X(__umul24(a, b)) X(__mulhi(a, b)) \
  X(__umulhi(a, b)) X(__mul64hi(w, v)) X(__umul64hi(w, v)) X(__hadd(s, t)) X(__rhadd(s, t)) \
  X(__uhadd(a, b)) X(__urhadd(a, b)) X(__sad(s, t, c)) X(__usad(a, b, c)) X(__funnelshift_l(a, b, c % 70)) \
  X(__funnelshift_lc(a, b, c % 70)) X(__funnelshift_r(a, b, c % 70)) X(__funnelshift_rc(a, b, c % 70)) \
  X(__fns(a, b % 32, int(c % 9) - 4)) X(min(a, t)) X(max(s, b)) X(min(s, t)) X(max(w, (long long)v)) \
  X(min((short)a, (char)b)) X(umin(s, t)) X(llmax(w, v)) X(__dp4a(a, b, c)) X(__dp4a(s, t, u)) \
  X(__dp2a_lo(a, b, c)) X(__dp2a_lo(s, t, u)) X(__dp2a_hi(a, b, c)) X(__dp2a_hi(s, t, u)) X(__vabs2(a)) \
  X(__vabs4(a)) X(__vabsss2(a)) X(__vabsss4(a)) X(__vneg2(a)) X(__vneg4(a)) X(__vnegss2(a)) X(__vnegss4(a)) \
  X(__vadd2(a, b)) X(__vadd4(a, b)) X(__vaddss2(a, b)) X(__vaddss4(a, b)) X(__vaddus2(a, b)) \
  X(__vaddus4(a, b)) X(__vsub2(a, b)) X(__vsub4(a, b)) X(__vsubss2(a, b)) X(__vsubss4(a, b)) \
  X(__vsubus2(a, b)) X(__vsubus4(a, b)) X(__vhaddu2(a, b)) X(__vhaddu4(a, b)) X(__vseteq2(a, b)) \
  X(__vseteq4(a, b)) X(__vsetne2(a, b)) X(__vsetne4(a, b)) X(__vcmpeq2(a, b)) X(__vcmpeq4(a, b)) \
  X(__vcmpne2(a, b)) X(__vcmpne4(a, b)) X(__vabsdiffs2(a, b)) X(__vabsdiffs4(a, b)) X(__vabsdiffu2(a, b)) \
  X(__vabsdiffu4(a, b)) X(__vavgs2(a, b)) X(__vavgs4(a, b)) X(__vavgu2(a, b)) X(__vavgu4(a, b)) \
  X(__vmaxs2(a, b)) X(__vmaxs4(a, b)) X(__vmaxu2(a, b)) X(__vmaxu4(a, b)) X(__vmins2(a, b)) \
  X(__vmins4(a, b)) X(__vminu2(a, b)) X(__vminu4(a, b)) X(__vsads2(a, b)) X(__vsads4(a, b)) \
  X(__vsadu2(a, b)) X(__vsadu4(a, b)) X(__vsetges2(a, b)) X(__vsetges4(a, b)) X(__vsetgeu2(a, b)) \
  X(__vsetgeu4(a, b)) X(__vsetgts2(a, b)) X(__vsetgts4(a, b)) X(__vsetgtu2(a, b)) X(__vsetgtu4(a, b)) \
  X(__vsetles2(a, b)) X(__vsetles4(a, b)) X(__vsetleu2(a, b)) X(__vsetleu4(a, b)) X(__vsetlts2(a, b)) \
  X(__vsetlts4(a, b)) X(__vsetltu2(a, b)) X(__vsetltu4(a, b)) X(__vcmpges2(a, b)) X(__vcmpges4(a, b)) \
  X(__vcmpgeu2(a, b)) X(__vcmpgeu4(a, b)) X(__vcmpgts2(a, b)) X(__vcmpgts4(a, b)) X(__vcmpgtu2(a, b)) \
  X(__vcmpgtu4(a, b)) X(__vcmples2(a, b)) X(__vcmples4(a, b)) X(__vcmpleu2(a, b)) X(__vcmpleu4(a, b)) \
  X(__vcmplts2(a, b)) X(__vcmplts4(a, b)) X(__vcmpltu2(a, b)) X(__vcmpltu4(a, b)) X(__vimin3_s32(s, t, u)) \
  X(__vimin3_u16x2(a, b, c)) X(__vimin3_s16x2_relu(a, b, c)) X(__vimin_s32_relu(s, t)) \
  X(__viaddmin_u32(a, b, c)) X(__viaddmin_s16x2(a, b, c)) X(__viaddmin_s32_relu(s / 2, t / 2, u)) \
  X(__vibmin_u32(a, b, &p), p) X(__vibmin_s16x2(a, b, &p, &q), p, q) X(__vimax3_s32(s, t, u)) \
  X(__vimax3_u16x2(a, b, c)) X(__vimax3_s16x2_relu(a, b, c)) X(__vimax_s32_relu(s, t)) \
  X(__viaddmax_u32(a, b, c)) X(__viaddmax_s16x2(a, b, c)) X(__viaddmax_s32_relu(s / 2, t / 2, u)) \
  X(__vibmax_u32(a, b, &p), p) X(__vibmax_s16x2(a, b, &p, &q), p, q)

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
constexpr int cases = 512;

__host__ __device__ unsigned long long mix(unsigned long long x) {
  x = (x + 1) * 0x9e3779b97f4a7c15ull;
  x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9ull;
  return x ^ x >> 32;
}

__constant__ unsigned edges[16] = {0,          1,          0xffffffff, 0x80000000, 0x7fffffff, 0x80808080,
                                   0x7f7f7f7f, 0x80008000, 0x7fff7fff, 0x00800000, 0x00ffffff, 0x01000001,
                                   0xff00ff00, 0x0001ffff, 0x81fe027f, 0x12345678};

__device__ unsigned long long bits(unsigned long long value, const bool &p = false, const bool &q = false) {
  return value + p * 977ull + q * 7919ull;
}

__global__ void run(unsigned long long *results) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned a = i < 256 ? edges[i % 16] : mix(i), b = i < 256 ? edges[i / 16] : mix(i + 1000);
  const unsigned c = i % 3 ? mix(i + 2000) : edges[i / 3 % 16];
  const int s = a, t = b, u = c;
  const unsigned long long w = (unsigned long long)a << 32 | b, v = (unsigned long long)b << 32 | c;
  bool p, q;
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
