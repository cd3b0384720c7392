// The ways in which projects write inline PTX: macros, state across statements, labels and operand forms.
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

// A carry chain through small functions, and one through macros.
__device__ __forceinline__ uint32_t add_cc(uint32_t a, uint32_t b) {
  uint32_t r;
  asm volatile("add.cc.u32 %0, %1, %2;" : "=r"(r) : "r"(a), "r"(b));
  return r;
}
__device__ __forceinline__ uint32_t addc_cc(uint32_t a, uint32_t b)
{ asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
#define BORROW_FIRST(c, a, b) asm volatile("sub.cc.u64 %0, %1, %2;" : "=l"(c) : "l"(a), "l"(b) : "memory");
#define BORROW_NEXT(c, a) \
  asm volatile("subc.cc.u64 %0, %0, %1;" /* in place */ \
               : "+l"(c) : "l"(a))

#define ASM asm volatile
#define STRING(x) #x
#define EXPANDED(x) STRING(x)
#define SHIFT 5
#if defined(_WIN64) || defined(__LP64__)
#define POINTER "l"
#else
#define POINTER "r"
#endif
#ifdef NEVER_DEFINED
#define COMBINE "or"
#else
#define COMBINE "xor"
#endif
#define ROTATE(x, n) \
  ({ uint32_t out_; asm("shf.l.wrap.b32 %0, %1, %1, " #n ";" : "=r"(out_) : "r"(x)); out_; })
#define ROTATE_TWICE(x, n) (ROTATE(x, n) ^ ROTATE(x, 3))
#define DEFINE(name, type, letter)                                                    \
  __device__ type name##_of(type a, type b) {                                         \
    asm(#name "." SUFFIX_##type " %0, %0, %1;" : "+" letter(a) : letter(b));          \
    return a;                                                                         \
  }
#define SUFFIX_int "s32"
#define SUFFIX_float "f32"
#define EACH(X) X(max, int, "r") X(min, float, "f")
EACH(DEFINE)
#define APPLY(statement) statement;

template <int Table> __device__ int lop3(int a, int b, int c) {
  asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(a) : "r"(a), "r"(b), "r"(c), "n"(Table));
  return a;
}

__device__ uint32_t words[64];

__global__ void forms(Log log) {
  int check = 0;
  uint32_t t = threadIdx.x, x = (t + 1) * 0x9e3779b9u, y = t % 3 ? ~x : t, r, s;
  words[t] = y;

  uint32_t limbs[4] = {x, ~0u, y, t % 2 ? ~0u : 7};
  limbs[0] = add_cc(limbs[0], y + t % 2);
  for (int i = 1; i < 4; i++) limbs[i] = addc_cc(limbs[i], i == 2 ? x : 0);
  r = addc_cc(0, 0);
  RECORD("carry through functions", limbs[0] + 3ull * limbs[1] + 5ull * limbs[2] + 7ull * limbs[3] + 11 * r);

  uint64_t wide[3] = {0, t % 2, 9}, *next = wide + 1;
  BORROW_FIRST(wide[0], (uint64_t)x, (uint64_t)y)
  BORROW_NEXT(*next, 0ull);
  BORROW_NEXT(wide[t % 2 * 2], next - wide + 1ull);
  RECORD("borrow through macros", wide[0] + 3 * wide[1] + 5 * wide[2]);

  asm volatile("{ .reg .pred %top; .reg .b32 kept;");
  asm volatile("setp.lt.u32 %top, %0, %1; mov.b32 kept, %0;" ::"r"(x), "r"(y));
  for (int i = 0; i < 4; i++)
    asm volatile("@%top xor.b32 %0, %0, kept;" : "+r"(limbs[i]));
  asm volatile("{ .reg .pred %top; setp.eq.u32 %top, %0, 1;" ::"r"(t % 2));
  if (t < 40) asm volatile("@%top mov.b32 %0, 1;" : "+r"(limbs[0])); else limbs[0] = 2;
  asm volatile("}");
  asm volatile("@!%top mov.b32 %0, 3; }" : "+r"(limbs[1]));
  RECORD("registers across statements", limbs[0] + 3ull * limbs[1] + 5ull * limbs[2]);

  asm("{\n\t"
      ".reg .u32 n<2>;  // a comment; with a semicolon\n\t"
      ".reg .pred done;\n\t"
      "mov.u32 n0, %1; mov.u32 %0, 0;\n"
      "AGAIN:\n\t"
      "setp.eq.u32 done, n0, 0;\n\t"
      "@done bra END;\n\t"
      "{ .reg .u32 n1; mul.lo.u32 n1, n0, n0; add.u32 %0, %0, n1; }\n\t"
      "sub.u32 n0, n0, 1; /* next */\n\t"
      "bra.uni AGAIN;\n"
      "END:\n\t"
      "}"
      : "=r"(r)
      : "r"(t % 9));
  RECORD("a loop", r);

  r = x, s = y;
  asm("mov.b32 %0, %3; mov.b32 %1, %2;" : "=r"(r), "=r"(s) : "r"(r), "r"(s));
  RECORD("inputs are read first", r + 3ull * s);
  asm("mad.lo.u32 %0, %1, 010, %2;" : "=r"(r) : "r"(x) "r"(y));
  RECORD("an octal number, and no comma", r);
  s = t;
  asm("mad.lo.u32 %0, %1, %1, %2 * 2 - (1 << 2);" : "=r"(r) : "r"(s++), "n"(-SHIFT));
  RECORD("an input with an effect", r + 1000000ull * s);
  const uint32_t *pointer;
  asm("mad.wide.u32 %0, %1, 4, %2;" : "=l"(pointer) : "r"(t), "l"(&words[0]));
  asm volatile("" : "+l"(pointer), "+r"(r) : : "memory");
  RECORD("a pointer as an output", *pointer);
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(r) : POINTER(pointer) : "memory");
  RECORD("a constraint from a macro", r);
  asm(R"({ .reg .v2 .u32 v; mov.b32 v.x, %1; mov.b32 v.y, %2; sub.u32 %0, v.y, v.x; })"
      : "=r"(r) : "r"(x), "r"(y));
  RECORD("a raw string and a vector register", r);

  ASM("shr.u32 %0, %1, " EXPANDED(SHIFT) ";" : "=r"(r) : "r"(x));
  RECORD("a stringified constant", r);
  asm(COMBINE ".b32 %0, %1, %2;" : "=r"(r) : "r"(x), "r"(y));
  RECORD("text with two definitions", r);
  asm(
#if SHIFT > 4
      "add.u32 %0, %1, %2;"
#else
      "sub.u32 %0, %1, %2;"
#endif
      : "=r"(r) : "r"(x), "r"(y));
  RECORD("a conditional in the statement", r);
  RECORD("nested macros", ROTATE_TWICE(x + 1, 7));
  RECORD("functions from macros", max_of((int)x, (int)y) + (int)min_of(t * 2.0f, 50.0f));
  APPLY(asm("mul.hi.u32 %0, %1, %2;" : "=r"(r) : "r"(x), "r"(y)))
  RECORD("in a macro's argument", r);
  RECORD("a template's constant", (uint32_t)lop3<(0xf0 & 0xcc) | 0xaa>(x, y, t));

  if (t % 4 == 1) asm volatile("exit;");
  RECORD("exit", t + 1);
}

int main(int argc, char **) { run(forms, 1, 64, argc > 1); }
