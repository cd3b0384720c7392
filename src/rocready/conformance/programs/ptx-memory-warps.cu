// PTX loads, stores, atomics, cp.async, special registers, and warp and block instructions.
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

__device__ __align__(16) uint32_t cells[96 * 4];
__constant__ uint32_t table[4] = {11, 22, 33, 44};

__device__ uint32_t noise(uint32_t n) { return (n + 1) * 0x9e3779b9u ^ n * n << 13; }
__device__ uint64_t both(uint32_t low, uint32_t high) { return (uint64_t)high << 32 | low; }
__device__ uint64_t digest(const uint32_t *p) { return both(p[0] + 3 * p[2], p[1] + 5 * p[3]); }

// %1 and %2 are this thread's sixteen bytes of global and of shared memory. Each check starts from the same
// values, and records its result and what is in memory afterwards.
#define ACCESS(text)                                                                            \
  for (int i = 0; i < 4; i++) global[i] = noise(4 * t + i), shared[i] = noise(4 * t + i + 500); \
  asm volatile(                                                                                 \
      "{ .reg .b32 a, b, c, d; .reg .b16 h, k; .reg .b64 w, x; .reg .f32 e, f; .reg .pred p;"   \
      "mov.b32 a, 0; mov.b32 b, 0;" text "; mov.b64 %0, {a, b}; }"                              \
      : "=l"(result)                                                                            \
      : "l"(global), "r"(address), "r"(noise(t + 900)), "r"(t)                                  \
      : "memory");                                                                              \
  RECORD(text, result + 7 * digest(global) + 11 * digest(shared))

__global__ void accesses(Log log) {
  __shared__ __align__(16) uint32_t tile[96 * 4];
  int check = 0;
  uint32_t t = threadIdx.x, *global = cells + 4 * t, *shared = tile + 4 * t;
  uint32_t address = __cvta_generic_to_shared(shared);
  uint64_t result;
  ACCESS("ld.global.u8 a, [%1+5]; ld.s8 b, [%1 + 7]");
  ACCESS("ld.global.cg.s16 a, [%1+2]; ld.global.cs.u32 b, [%1+12]");
  ACCESS("ld.global.cv.v2.u32 {a, b}, [%1+8]");
  ACCESS("ld.global.lu.L2::128B.v4.b32 {c, a, d, b}, [%1]");
  ACCESS("ld.global.L1::evict_last.v4.u8 {a, _, b, c}, [%1+4]");
  ACCESS("ld.volatile.global.v2.u64 {w, x}, [%1]; mov.b64 {a, b}, x");
  ACCESS("ld.acquire.gpu.global.s32 w, [%1+4]; mov.b64 {a, b}, w");
  ACCESS("ld.relaxed.sys.v4.u32 {a, c, d, b}, [%1]");
  ACCESS("ld.shared.v2.f32 {e, f}, [%2+8]; mov.b32 a, f; ld.volatile.shared.u16 b, [%2+2]");
  ACCESS("add.u32 c, %2, 16; ld.shared::cta.u32 a, [c+-4]");
  ACCESS("createpolicy.fractional.L2::evict_first.b64 w, 1.0; ld.global.L2::cache_hint.u32 a, [%1], w");
  ACCESS("prefetch.global.L2 [%1]; cvta.to.global.u64 w, %1; ld.global.u32 a, [w+4]");
  ACCESS(
      "cvt.u64.u32 w, %2; cvta.shared.u64 w, w; ld.u32 a, [w+4]; cvta.to.shared.u64 x, w; st.shared.u32 [x], "
      "9");
  ACCESS(
      "cvt.u64.u32 w, %2; cvta.shared.u64 w, w; isspacep.shared p, w; selp.u32 a, 1, 0, p;"
      "isspacep.global p, %1; selp.u32 b, 1, 0, p");
  ACCESS("st.global.u8 [%1+1], %3; st.global.wt.u16 [%1+6], %3; st.global.cs.u32 [%1+8], -1");
  ACCESS("st.global.cg.v4.u32 [%1], {%3, %4, 0, %3}");
  ACCESS(
      "st.release.gpu.global.v2.u32 [%1+8], {%3, %4}; fence.acq_rel.gpu; membar.gl; fence.sc.cta; "
      "membar.sys");
  ACCESS("st.shared.v2.b16 [%2+4], {1, 2}; st.volatile.shared.f32 [%2+8], 0f3F800000");
  ACCESS("atom.global.add.u32 a, [%1], %3; atom.shared.min.s32 b, [%2+4], %3");
  ACCESS("atom.max.u32 a, [%1], %3; atom.acq_rel.sys.global.exch.b32 b, [%1+8], %4");
  ACCESS("atom.global.inc.u32 a, [%1], %3; atom.shared.dec.u32 b, [%2], %3");
  ACCESS(
      "atom.global.and.b32 a, [%1], %3; atom.cta.shared.or.b32 b, [%2], %3; red.global.xor.b32 [%1+4], %3");
  ACCESS(
      "mov.b64 x, {%4, %3}; atom.global.min.s64 w, [%1], x; red.shared.add.u64 [%2+8], x; mov.b64 {a, b}, w");
  ACCESS("ld.u32 c, [%1]; and.b32 d, %4, 1; add.u32 c, c, d; atom.acquire.gpu.cas.b32 a, [%1], c, %3");
  ACCESS("ld.u16 h, [%1+2]; atom.global.cas.b16 k, [%1+2], h, 77; cvt.u32.u16 a, k");
  ACCESS("st.f32 [%1], 1.5; cvt.rn.f32.u32 e, %4; atom.global.add.f32 f, [%1], e; mov.b32 a, f");
  ACCESS("st.f64 [%1], 1.5; red.release.gpu.global.add.f64 [%1], 0.1");
  ACCESS("st.u32 [%1], 0x3c004100; and.b32 c, %3, 0xb3ff33ff; atom.global.add.noftz.f16x2 a, [%1], c");
  ACCESS("st.u32 [%1], 0x3f804100; mov.b16 h, 0x3e81; red.global.add.noftz.bf16 [%1+2], h");
  ACCESS("st.v2.f32 [%1], {1.5, 2.5}; cvt.rn.f32.u32 e, %4; red.global.add.v2.f32 [%1], {e, e}");
  ACCESS("st.u32 [%1], 0x3c004100; mov.b16 h, 0x4000; red.global.max.noftz.v2.f16 [%1], {h, h}");
  ACCESS(
      ".reg .b128 q; ld.global.b128 q, [%1]; mov.b128 {w, x}, q; mov.b128 q, {x, 5}; st.shared.b128 [%2], q");
  ACCESS(".reg .b8 y<4>; mov.b32 {y0, y1, y2, y3}, %3; mov.b32 a, {y3, y0, y2, y1}; cvt.s32.s8 b, y2");
  ACCESS("cp.async.ca.shared.global [%2+4], [%1+8], 4; cp.async.wait_all");
  ACCESS("cp.async.ca.shared.global.L2::128B [%2+8], [%1], 8; cp.async.commit_group; cp.async.wait_group 0");
  ACCESS("rem.u32 c, %4, 17; cp.async.cg.shared.global [%2], [%1], 16, c; cp.async.wait_all");
  ACCESS("setp.lt.u32 p, %4, 40; cp.async.cg.shared.global [%2], [%1], 16, p; cp.async.wait_all");
  ACCESS(
      "createpolicy.fractional.L2::evict_last.b64 w;"
      "cp.async.cg.shared.global.L2::cache_hint [%2], [%1], 16, w; cp.async.wait_all");
  uint32_t value;
  asm("{ .reg .u64 c; cvta.to.const.u64 c, %1; ld.const.u32 %0, [c]; }" : "=r"(value) : "l"(table + t % 4));
  RECORD("ld.const", value);
  asm("ld.global.nc.u32 %0, [%1+%2];" : "=r"(value) : "l"(cells + 4 * t), "n"(3 * sizeof(int)));
  RECORD("ld.global.nc", value);
}

// %1 differs in every thread, and %2 has few values.
#define TOGETHER(text)                                                                       \
  asm volatile(                                                                              \
      "{ .reg .b32 a, b; .reg .b64 w; .reg .pred p, q; setp.eq.u32 q, %2, 0; mov.pred p, 0;" \
      "mov.b32 a, 0;" text "; selp.b32 b, 1, 0, p; mov.b64 %0, {a, b}; }"                    \
      : "=l"(result)                                                                         \
      : "r"(noise(t)), "r"(t < 32   ? 0                                                      \
                           : t < 64 ? t % 3                                                  \
                                    : 1));                                                   \
  RECORD(text, result)
#define SPECIAL(name) TOGETHER("mov.u32 a, %%" #name)

__global__ void warps(Log log) {
  int check = 0;
  uint32_t t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  uint64_t result;
  SPECIAL(tid.x);
  SPECIAL(tid.y);
  SPECIAL(tid.z);
  SPECIAL(ntid.y);
  SPECIAL(ctaid.x);
  SPECIAL(nctaid.x);
  SPECIAL(laneid);
  SPECIAL(lanemask_eq);
  SPECIAL(lanemask_le);
  SPECIAL(lanemask_lt);
  SPECIAL(lanemask_ge);
  SPECIAL(lanemask_gt);
  TOGETHER("mov.u32 a, WARP_SZ");
  TOGETHER("mov.u32 a, %%warpid; mov.u32 b, %%nwarpid; setp.lt.u32 p, a, b; mov.u32 a, 0");
  TOGETHER("mov.u32 a, %%smid; mov.u32 b, %%nsmid; setp.lt.u32 p, a, b; mov.u32 a, 0");
  TOGETHER(".reg .b64 x; mov.u64 w, %%clock64; nanosleep.u32 50; mov.u64 x, %%clock64; setp.ge.u64 p, x, w");
  TOGETHER(".reg .b64 x; mov.u64 w, %%globaltimer; mov.u64 x, %%globaltimer; setp.ge.u64 p, x, w");
  TOGETHER("mov.u32 a, %%clock; mov.u32 b, %%clock; sub.u32 b, b, a; setp.ge.s32 p, b, 0; mov.u32 a, 0");
  TOGETHER("shfl.sync.up.b32 a|p, %1, 3, 0, -1");
  TOGETHER("shfl.sync.up.b32 a|p, %1, 2, 0x1800, -1");
  TOGETHER("shfl.sync.down.b32 a|p, %1, 5, 31, 0xffffffff");
  TOGETHER("shfl.sync.down.b32 a|p, %1, %2, 0x101f, -1");
  TOGETHER("shfl.sync.down.b32 a|p, %1, 1, 20, -1");
  TOGETHER("shfl.sync.bfly.b32 a|p, %1, 9, 0x181f, -1");
  TOGETHER("shfl.sync.idx.b32 a|p, %1, %1, 0x1c1f, -1");
  TOGETHER("shfl.sync.idx.b32 a, %1, 37, 31, -1");
  TOGETHER("vote.sync.all.pred p, q, -1");
  TOGETHER("vote.sync.any.pred p, !q, -1");
  TOGETHER("vote.sync.uni.pred p, q, -1");
  TOGETHER("vote.sync.ballot.b32 a, q, -1");
  TOGETHER("vote.sync.ballot.b32 b, q, -1; @q vote.sync.ballot.b32 a, q, b");
  TOGETHER("match.any.sync.b32 a, %2, -1");
  TOGETHER("cvt.u64.u32 w, %2; shl.b64 w, w, 40; match.all.sync.b64 a|p, w, -1");
  TOGETHER("redux.sync.add.s32 a, %1, -1");
  TOGETHER("redux.sync.min.s32 a, %1, -1");
  TOGETHER("redux.sync.max.u32 a, %1, -1");
  TOGETHER("redux.sync.xor.b32 a, %1, -1");
  TOGETHER("redux.sync.or.b32 a, %2, -1; redux.sync.and.b32 b, %2, -1; mad.lo.u32 a, a, 8, b");
  TOGETHER("bar.warp.sync -1; activemask.b32 a");
  TOGETHER("elect.sync b|p, -1; vote.sync.ballot.b32 a, p, -1; shr.b32 a, a, b; mov.pred p, 0");
  TOGETHER("bar.red.popc.u32 a, 0, q");
  TOGETHER("barrier.red.and.pred p, 0, q");
  TOGETHER("bar.red.or.pred p, 1, !q");
  __shared__ uint32_t passed[96];
  passed[t] = noise(t);
  asm volatile("bar.sync 2;" ::: "memory");
  RECORD("bar.sync", passed[95 - t]);
}

// Two teams of two warps. Each first meets by itself; then one hands values to the other.
__global__ void teams(Log log) {
  __shared__ uint32_t box[128];
  int check = 0;
  uint32_t t = threadIdx.x, team = t / 64, sum = 0;
  for (int round = 0; round < 3 + team; round++) {
    box[t] = noise(t + round);
    asm volatile("bar.sync %0, 64;" ::"r"(team + 1) : "memory");
    sum = sum * 3 + box[t ^ 63];
    asm volatile("barrier.sync.aligned %0, %1;" ::"r"(team + 1), "n"(64) : "memory");
  }
  RECORD("bar.sync with a count", sum);
  for (int round = 0; round < 3; round++) {
    if (team == 1) {
      box[t] = noise(sum + round);
      asm volatile("bar.arrive 3, 128; bar.sync 4, 128;" ::: "memory");
    } else {
      asm volatile("bar.sync 3, 128;" ::: "memory");
      sum = sum * 3 + box[127 - t];
      asm volatile("bar.arrive 4, 128;" ::: "memory");
    }
  }
  RECORD("bar.arrive", sum);
}

int main(int argc, char **) {
  run(accesses, 1, 96, argc > 1);
  run(teams, 3, 128, argc > 1);
  run(warps, 2, dim3(6, 8, 2), argc > 1);
}
