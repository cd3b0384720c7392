// mma.sync in each shape and type, ldmatrix, stmatrix and movmatrix, in three warps.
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

__device__ uint32_t noise(uint32_t n) {
  n = (n + threadIdx.x * 64 + 1) * 0x9e3779b9u;
  return (n ^ n >> 15) * 0x85ebca6bu;
}

// A register of each type. Floats hold small whole numbers, so that the order of a sum does not matter.
__device__ float whole(uint32_t n) { return (int)(noise(n) >> 16) % 7 - 3; }
__device__ uint32_t narrow(uint32_t n, int width, int mantissa, int bias) {
  uint32_t word = 0;
  for (int shift = 0; shift < 32; shift += width) {
    uint32_t bits = __float_as_uint(whole(n + 1000 * shift)), magnitude = bits & 0x7fffffff;
    uint32_t element = magnitude ? (magnitude - ((127 - bias) << 23)) >> (23 - mantissa) : 0;
    word |= (element | bits >> 31 << (width - 1)) << shift;
  }
  return word;
}
__device__ uint32_t f16(uint32_t n) { return narrow(n, 16, 10, 15); }
__device__ uint32_t bf16(uint32_t n) { return narrow(n, 16, 7, 127); }
__device__ uint32_t e4m3(uint32_t n) { return narrow(n, 8, 3, 7); }
__device__ uint32_t e5m2(uint32_t n) { return narrow(n, 8, 2, 15); }
__device__ uint32_t f32(uint32_t n) { return __float_as_uint(whole(n)); }
__device__ uint32_t tf32(uint32_t n) {
  return whole(n) ? f32(n) | noise(n) >> 19 : 0;
}  // The low bits do not count.
__device__ double f64(uint32_t n) { return whole(n); }
__device__ uint32_t s32(uint32_t n) { return 0x7fff0000 + (noise(n) >> 15); }  // Near both ends of the range.
__device__ uint32_t any(uint32_t n) { return noise(n); }
#define MAKE_f16 f16
#define MAKE_bf16 bf16
#define MAKE_e4m3 e4m3
#define MAKE_e5m2 e5m2
#define MAKE_f32 f32
#define MAKE_tf32 tf32
#define MAKE_f64 f64
#define MAKE_s32 s32
#define MAKE_s8 any
#define MAKE_u8 any
#define MAKE_s4 any
#define MAKE_u4 any
#define MAKE_b1 any

__device__ uint64_t bits(uint32_t x) { return x; }
__device__ uint64_t bits(double x) { return __double_as_longlong(x); }

// The operands are always eight of D, eight of A, four of B and eight of C; an instruction names those it
// needs.
#define D2 "{%0, %1}"
#define D4 "{%0, %1, %2, %3}"
#define D8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define A1 "{%8}"
#define A2 "{%8, %9}"
#define A4 "{%8, %9, %10, %11}"
#define A8 "{%8, %9, %10, %11, %12, %13, %14, %15}"
#define B1 "{%16}"
#define B2 "{%16, %17}"
#define B4 "{%16, %17, %18, %19}"
#define C2 "{%20, %21}"
#define C4 "{%20, %21, %22, %23}"
#define C8 "{%20, %21, %22, %23, %24, %25, %26, %27}"
#define FOUR(constraint, array, at) \
  constraint(array[at]), constraint(array[at + 1]), constraint(array[at + 2]), constraint(array[at + 3])
#define KIND_f16 "r"
#define KIND_f32 "r"
#define KIND_s32 "r"
#define KIND_f64 "d"
#define MMA(shape, TD, TA, TB, TC, tail, ND, NA, NB, NC)                                             \
  {                                                                                                  \
    decltype(MAKE_##TD(0)) d[8] = {}, in[20] = {};                                                   \
    fill(in, NA, 0, MAKE_##TA), fill(in, NB, 8, MAKE_##TB), fill(in, NC, 12, MAKE_##TC);             \
    asm volatile("mma.sync.aligned." shape "." #TD "." #TA "." #TB "." #TC tail " " D##ND ", " A##NA \
                 ", " B##NB ", " C##NC ";"                                                           \
                 : FOUR("+" KIND_##TD, d, 0), FOUR("+" KIND_##TD, d, 4)                              \
                 : FOUR(KIND_##TD, in, 0), FOUR(KIND_##TD, in, 4), FOUR(KIND_##TD, in, 8),           \
                   FOUR(KIND_##TD, in, 12), FOUR(KIND_##TD, in, 16));                                \
    uint64_t sum = 0;                                                                                \
    for (int i = 0; i < ND; i++) sum = (sum ^ sum >> 31) * 1000003 + bits(d[i]);                     \
    RECORD(shape "." #TD "." #TA "." #TB "." #TC tail, sum);                                         \
  }

template <class T>
__device__ void fill(T *registers, int count, int first, T (*make)(uint32_t)) {
  for (int i = first; i < first + count; i++) registers[i] = make(i);
}

__global__ void products(Log log) {
  int check = 0;
  MMA("m16n8k8.row.col", f32, f16, f16, f32, "", 4, 2, 1, 4);
  MMA("m16n8k16.row.col", f32, f16, f16, f32, "", 4, 4, 2, 4);
  MMA("m16n8k8.row.col", f16, f16, f16, f16, "", 2, 2, 1, 2);
  MMA("m16n8k16.row.col", f16, f16, f16, f16, "", 2, 4, 2, 2);
  MMA("m16n8k8.row.col", f32, bf16, bf16, f32, "", 4, 2, 1, 4);
  MMA("m16n8k16.row.col", f32, bf16, bf16, f32, "", 4, 4, 2, 4);
  MMA("m16n8k4.row.col", f32, tf32, tf32, f32, "", 4, 2, 1, 4);
  MMA("m16n8k8.row.col", f32, tf32, tf32, f32, "", 4, 4, 2, 4);
  MMA("m16n8k32.row.col", f32, e4m3, e5m2, f32, "", 4, 4, 2, 4);
  MMA("m8n8k4.row.col", f64, f64, f64, f64, "", 2, 1, 1, 2);
  MMA("m16n8k4.row.col", f64, f64, f64, f64, "", 4, 2, 1, 4);
  MMA("m16n8k16.row.col", f64, f64, f64, f64, "", 4, 8, 4, 4);
  MMA("m8n8k16.row.col", s32, s8, u8, s32, "", 2, 1, 1, 2);
  MMA("m16n8k16.row.col.satfinite", s32, u8, s8, s32, "", 4, 2, 1, 4);
  MMA("m16n8k32.row.col", s32, s8, s8, s32, "", 4, 4, 2, 4);
  MMA("m8n8k32.row.col", s32, s4, u4, s32, "", 2, 1, 1, 2);
  MMA("m16n8k64.row.col", s32, u4, s4, s32, "", 4, 4, 2, 4);
  MMA("m8n8k128.row.col", s32, b1, b1, s32, ".xor.popc", 2, 1, 1, 2);
  MMA("m16n8k256.row.col", s32, b1, b1, s32, ".and.popc", 4, 4, 2, 4);
  MMA("m8n8k4.row.col", f32, f16, f16, f32, "", 8, 2, 2, 8);
  MMA("m8n8k4.col.row", f32, f16, f16, f32, "", 8, 2, 2, 8);
  MMA("m8n8k4.row.row", f16, f16, f16, f16, "", 4, 2, 2, 4);
  MMA("m8n8k4.col.col", f32, f16, f16, f16, "", 8, 2, 2, 4);
}

#define MOVE(text)                                                                           \
  __syncthreads();                                                                           \
  for (int i = 0; i < 4; i++) tile[threadIdx.x][i] = noise(i), r[i] = noise(i + 4);          \
  __syncthreads();                                                                           \
  asm volatile(text ";"                                                                      \
               : FOUR("+r", r, 0)                                                            \
               : "r"((uint32_t)__cvta_generic_to_shared(row)), "l"(row)                      \
               : "memory");                                                                  \
  __syncthreads();                                                                           \
  sum = 0;                                                                                   \
  for (int i = 0; i < 4; i++) sum = (sum * 1000003 + r[i]) * 1000003 + tile[threadIdx.x][i]; \
  RECORD(text, sum)

__global__ void moves(Log log) {
  __shared__ __align__(16) uint32_t tile[96][4];
  int check = 0;
  uint32_t r[4], *row = tile[threadIdx.x * 5 % 96];
  uint64_t sum;
  MOVE("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%4]");
  MOVE("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%4]");
  MOVE("ldmatrix.sync.aligned.x4.m8n8.shared.b16 {%0, %1, %2, %3}, [%4]");
  MOVE("ldmatrix.sync.aligned.m8n8.x4.trans.b16 {%0, %2, %1, %3}, [%5]");
  MOVE("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%4], {%0}");
  MOVE("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%4], {%0, %1, %2, %3}");
  MOVE("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1");
}

int main(int argc, char **) {
  for (auto kernel : {products, moves}) run(kernel, 1, 96, argc > 1);
}
