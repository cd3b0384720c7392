// PTX integer, bit, carry, comparison and video instructions on all triples of twelve edge values.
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

__constant__ uint64_t edges[12] = {0,
                                   1,
                                   7,
                                   31,
                                   32,
                                   0x100000041,
                                   ~0ull,
                                   0x7fffffff7fffffff,
                                   0x8000000080000000,
                                   0x0123456700ff8000,
                                   0xfedcba98f6a47fff,
                                   0x9e3779b94f81c213};

// The operands' names hold their constraints: h has 16 bits, r 32 and l 64.
#define SETUP                                                                                      \
  int check = 0;                                                                                   \
  uint64_t la = edges[blockIdx.x], lb = edges[threadIdx.x / 12], lc = edges[threadIdx.x % 12], ld; \
  uint32_t ra = la, rb = lb, rc = lc, rd;                                                          \
  uint16_t ha = la, hb = lb, hc = lc, hd;                                                          \
  (void)ha, (void)hb, (void)hc, (void)hd, (void)ld
#define TEST(text, D, A, B, C)                                      \
  asm("{" text ";}" : "=" #D(D##d) : #A(A##a), #B(B##b), #C(C##c)); \
  RECORD(text, D##d)
#define ONE(name, R) TEST(name " %0, %1", R, R, R, R)
#define TWO(name, R) TEST(name " %0, %1, %2", R, R, R, R)
#define THREE(name, R) TEST(name " %0, %1, %2, %3", R, R, R, R)
#define WORD(text) TEST(text, r, r, r, r)

__global__ void arithmetic(Log log) {
  SETUP;
  TWO("add.s16", h);
  TWO("add.sat.s32", r);
  TWO("add.u64", l);
  TWO("add.s16x2", r);
  TWO("sub.u16", h);
  TWO("sub.sat.s32", r);
  TWO("sub.s64", l);
  TWO("mul.lo.u16", h);
  TWO("mul.hi.s16", h);
  TWO("mul.hi.u32", r);
  TWO("mul.hi.s32", r);
  TWO("mul.lo.s64", l);
  TWO("mul.hi.u64", l);
  TWO("mul.hi.s64", l);
  TEST("mul.wide.s16 %0, %1, %2", r, h, h, h);
  TEST("mul.wide.u32 %0, %1, %2", l, r, r, r);
  TEST("mad.wide.u16 %0, %1, %2, %3", r, h, h, r);
  TEST("mad.wide.s32 %0, %1, %2, %3", l, r, r, l);
  THREE("mad.lo.s32", r);
  THREE("mad.hi.u32", r);
  THREE("mad.hi.sat.s32", r);
  THREE("mad.hi.s64", l);
  TWO("mul24.lo.s32", r);
  TWO("mul24.hi.s32", r);
  TWO("mul24.hi.u32", r);
  THREE("mad24.lo.u32", r);
  THREE("mad24.hi.sat.s32", r);
  THREE("sad.s16", h);
  THREE("sad.u32", r);
  THREE("sad.s64", l);
  ONE("abs.s16", h);
  ONE("abs.s32", r);
  ONE("neg.s64", l);
  TWO("min.s16", h);
  TWO("min.u32", r);
  TWO("max.s64", l);
  TWO("min.relu.s32", r);
  TWO("max.u16x2", r);
  TWO("min.s16x2.relu", r);
  THREE("dp4a.u32.u32", r);
  THREE("dp4a.s32.u32", r);
  THREE("dp4a.s32.s32", r);
  THREE("dp2a.lo.u32.s32", r);
  THREE("dp2a.hi.s32.u32", r);
  TEST("cvt.s64.s8 %0, %1", l, r, r, r);
  TEST("cvt.u32.s16 %0, %1", r, h, h, h);
  TEST("cvt.u32.u64 %0, %1", r, l, l, l);
  WORD("cvt.s8.u32 %0, %1");
  WORD("cvt.sat.u8.s32 %0, %1");
  TEST("cvt.sat.s32.u64 %0, %1", r, l, l, l);
  TEST("cvt.sat.u64.s32 %0, %1", l, r, r, r);
  TWO("cvt.pack.sat.s16.s32", r);
  THREE("cvt.pack.sat.u8.s32.b32", r);
  THREE("cvt.pack.sat.s4.s32.b32", r);
  if (lb == 0) hb = rb = lb = 3;  // A quotient by zero is unspecified.
  if (hb == 0) hb = 5;
  TWO("div.u16", h);
  TWO("div.s32", r);
  TWO("div.u64", l);
  TWO("rem.s32", r);
  TWO("rem.s64", l);
}

#define TABLE(bits) WORD("lop3.b32 %0, %1, %2, %3, " #bits)

__global__ void bits(Log log) {
  SETUP;
  TWO("and.b16", h);
  TWO("or.b32", r);
  TWO("xor.b64", l);
  ONE("not.b16", h);
  ONE("cnot.b32", r);
  TABLE(0x96);
  TABLE(0xCA);
  TABLE(0xD2);
  TABLE(0x01);
  TABLE(255);
  TABLE((0xf0 & 0xcc) | 0xaa);
  TABLE(0x1B);
  TEST("shl.b16 %0, %1, %2", h, h, r, r);
  TWO("shl.b32", r);
  TEST("shl.b64 %0, %1, %2", l, l, r, r);
  TEST("shr.s16 %0, %1, %2", h, h, r, r);
  TWO("shr.u32", r);
  TWO("shr.s32", r);
  TEST("shr.b64 %0, %1, %2", l, l, r, r);
  TEST("shr.s64 %0, %1, %2", l, l, r, r);
  THREE("shf.l.wrap.b32", r);
  THREE("shf.l.clamp.b32", r);
  THREE("shf.r.wrap.b32", r);
  THREE("shf.r.clamp.b32", r);
  ONE("popc.b32", r);
  ONE("clz.b32", r);
  ONE("brev.b32", r);
  ONE("brev.b64", l);
  TEST("popc.b64 %0, %1", r, l, l, l);
  TEST("clz.b64 %0, %1", r, l, l, l);
  ONE("bfind.u32", r);
  ONE("bfind.s32", r);
  ONE("bfind.shiftamt.u32", r);
  TEST("bfind.s64 %0, %1", r, l, l, l);
  TEST("bfind.shiftamt.s64 %0, %1", r, l, l, l);
  THREE("bfe.u32", r);
  THREE("bfe.s32", r);
  WORD("bfi.b32 %0, %1, 0x5a5aa5a5, %2, %3");
  TWO("bmsk.wrap.b32", r);
  TWO("bmsk.clamp.b32", r);
  TWO("szext.wrap.s32", r);
  TWO("szext.clamp.s32", r);
  TWO("szext.clamp.u32", r);
  THREE("prmt.b32", r);
  THREE("prmt.b32.f4e", r);
  THREE("prmt.b32.b4e", r);
  THREE("prmt.b32.rc8", r);
  THREE("prmt.b32.ecl", r);
  THREE("prmt.b32.ecr", r);
  THREE("prmt.b32.rc16", r);
  TEST("mov.b64 %0, {%1, %2}", l, r, r, r);
  TEST("mov.b64 %0, {%1, %2, %3, %1}", l, h, h, h);
  TEST("mov.b64 {_, %0}, %1", r, l, l, l);
  TEST("mov.b32 {%0, _}, %1", h, r, r, r);
  TWO("set.lt.u32.s32", r);
  TWO("set.hs.s32.u32", r);
  TWO("set.ne.f32.b32", r);
  THREE("slct.b32.s32", r);
  WORD(
      ".reg .pred p, q; setp.gt.s32 p, %3, 7; setp.lo.xor.u32 p|q, %1, %2, !p; selp.b32 %0, 2, 4, p;"
      " @q add.s32 %0, %0, 1");
  TEST(
      ".reg .pred p, q; setp.le.s64 p, %1, %2; setp.eq.b16 q, %3, 1; not.pred q, q; and.pred p, p, q;"
      " selp.u64 %0, %1, -2, p",
      l, l, l, h);
  rb &= 0xff, rc &= 0xff;  // The range of a field's position and length.
  TEST("bfe.u64 %0, %1, %2, %3", l, l, r, r);
  TEST("bfe.s64 %0, %1, %2, %3", l, l, r, r);
  TEST("bfi.b64 %0, %1, 0x5a5aa5a512345678, %2, %3", l, l, r, r);
  rb &= 31, rc = threadIdx.x % 12 - 5;
  THREE("fns.b32", r);
}

// Each chain ends by reading the flag, so that it is checked too.
#define CHAIN(text, R, type) TEST(".reg ." type " t; " text " addc." type " %0, t, t", R, R, R, R)

__global__ void carries(Log log) {
  SETUP;
  CHAIN("add.cc.u32 t, %1, %2; addc.cc.u32 t, t, %3;", r, "u32");
  CHAIN("add.cc.s64 t, %1, %2; addc.cc.s64 t, t, %3;", l, "u64");
  CHAIN("sub.cc.u32 t, %1, %2; subc.cc.u32 t, t, %3;", r, "u32");
  CHAIN("add.cc.u32 t, %1, %2; subc.cc.u32 t, t, %3;", r, "u32");
  CHAIN("sub.cc.u64 t, %1, %2; subc.cc.u64 t, %3, t; subc.u64 t, t, 0;", l, "u64");
  CHAIN("mad.lo.cc.u32 t, %1, %2, %3; madc.hi.cc.u32 t, %1, %2, t;", r, "u32");
  CHAIN("mad.hi.cc.s32 t, %1, %2, %3; madc.lo.cc.s32 t, %1, %3, t;", r, "u32");
  CHAIN("mad.lo.cc.u64 t, %1, %2, %3; madc.hi.cc.s64 t, %1, %2, t; madc.hi.u64 t, t, %3, %1;", l, "u64");
}

__global__ void video(Log log) {
  SETUP;
  TWO("vadd.s32.s32.s32.sat", r);
  TWO("vsub.s32.s32.s32.sat", r);
  THREE("vabsdiff.s32.s32.s32.add", r);
  WORD("vadd.s32.s32.u32 %0, %1.b3, %2.h1");
  WORD("vsub.u32.s32.s32 %0, %1.h0, %2.b2");
  THREE("vmin.s32.s32.s32.min", r);
  THREE("vmax.u32.u32.u32.max", r);
  THREE("vmax.s32.s32.s32.add", r);
  THREE("vshl.u32.u32.u32.clamp.add", r);
  THREE("vshr.u32.u32.u32.clamp.add", r);
  WORD("vshl.u32.u32.u32.wrap %0, %1.b1, %2.b0");
  TWO("vshr.s32.s32.u32.clamp", r);
  TWO("vset.s32.u32.lt", r);
  WORD("vset.u32.u32.ge.add %0, %1.b1, %2.b3, %3");
  WORD("vmad.u32.u32.u32 %0, %1.h0, %2.h1, %3");
  THREE("vmad.s32.s32.s32.sat", r);
  WORD("vmad.s32.s32.u32.po %0, %1.b2, %2.h0, %3");
  THREE("vmad.u32.u32.u32", r);
  THREE("vadd2.s32.s32.s32.sat", r);
  THREE("vsub2.u32.u32.u32.sat", r);
  THREE("vavrg2.s32.s32.s32", r);
  THREE("vabsdiff2.u32.u32.u32.add", r);
  THREE("vmin2.s32.s32.u32", r);
  THREE("vset2.s32.s32.le", r);
  WORD("vmax2.u32.u32.u32 %0.h1, %1.h30, %2.h12, %3");
  THREE("vadd4.u32.u32.u32", r);
  THREE("vsub4.s32.s32.s32.sat", r);
  THREE("vavrg4.u32.u32.u32", r);
  THREE("vabsdiff4.u32.u32.u32.add", r);
  THREE("vabsdiff4.s32.s32.s32.sat", r);
  THREE("vmax4.s32.s32.s32", r);
  THREE("vset4.u32.u32.ne.add", r);
  THREE("vset4.s32.s32.gt", r);
  WORD("vmin4.s32.u32.s32.add %0.b20, %1.b7052, %2.b1136, %3");
}

int main(int argc, char **) {
  for (auto kernel : {arithmetic, bits, carries, video}) run(kernel, 12, 144, argc > 1);
}
