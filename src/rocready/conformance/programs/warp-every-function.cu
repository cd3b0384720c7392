// Every warp function, with widths, disjoint masks and divergence, in 2-D blocks of three warps.
#include <cstdio>
#include <vector>

#define CHECKS(X) \
  X(__shfl_sync(all, v, r)) X(__shfl_sync(all, wide, -3, 8)) X(__shfl_up_sync(all, v, 5)) \
  X(__shfl_up_sync(all, real, lane % 7, 4)) X(__shfl_down_sync(all, v, 17)) \
  X(__shfl_down_sync(all, wide, r % 40, 16)) X(__shfl_xor_sync(all, real, 21)) \
  X(__shfl_xor_sync(all, v, 12, 8)) X(__shfl_xor_sync(all, v, r % 64, 4)) \
  X(__shfl_sync(all, (char)v, warpSize - 1)) X(__ballot_sync(all, r & 1)) X(__any_sync(all, i == 37)) \
  X(__all_sync(all, i != 70)) X(__uni_sync(all, i < 48)) X(__match_any_sync(all, r % 5)) \
  X(__match_any_sync(all, wide & 3ll << 40)) X(__match_all_sync(all, i / 48, &flag), flag) \
  X(__reduce_add_sync(all, v)) X(__reduce_min_sync(all, v)) X(__reduce_max_sync(all, r)) \
  X(__reduce_xor_sync(all, r)) X(__reduce_and_sync(all, r | 0xf0f0)) X(__reduce_or_sync(all, r & 0x1111)) \
  X(__ballot_sync(group, r & 2)) X(__all_sync(group, lane % 3 || r % 9)) X(__any_sync(group, r % 9 == 0)) \
  X(__shfl_sync(group, v, __ffs(group) - 1)) X(__match_any_sync(group, (r % 2) * 0.5)) \
  X(__match_all_sync(group, lane % 3, &flag), flag) X(__reduce_add_sync(group, r)) \
  X(__reduce_min_sync(group, v)) X(__reduce_max_sync(group, v)) X(chosen ? __ballot_sync(some, r & 4) : 0) \
  X(chosen ? __reduce_add_sync(some, v) : 0) X(chosen ? __match_any_sync(some, r % 3) : 0) \
  X(__syncthreads_count(r & 1)) X(__syncthreads_and(i != 5)) X(__syncthreads_or(i == 150))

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
constexpr int cases = 192;

__host__ __device__ unsigned long long mix(unsigned long long x) {
  x = (x + 1) * 0x9e3779b97f4a7c15ull;
  x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9ull;
  return x ^ x >> 32;
}

__device__ unsigned long long bits(long long value, const int &flag = 0) { return value + flag * 977ull; }

__global__ void __launch_bounds__(96, 2) run(unsigned long long *results) {
  const uint3 thread = threadIdx;
  const int i = blockIdx.x * 96 + thread.y * blockDim.x + thread.x, lane = i % warpSize;
  const unsigned r = mix(i);
  const int v = mix(i + 1000);
  const long long wide = mix(i + 2000);
  const double real = v * 4.0;
  const bool chosen = r % 3 != 0 && i / 32 != 1;
  const unsigned all = 0xffffffff, group = 0x49249249u << lane % 3, some = __ballot_sync(all, chosen);
  int flag;
#define STORE(...) results[check++ * cases + i] = bits(__VA_ARGS__);
  int check = 0;
  CHECKS(STORE)
}

int main(int argc, char **) {
  unsigned long long *results;
  if (cudaMalloc(&results, checks * cases * 8)) return 1;
  run<<<2, dim3(12, 8)>>>(results);
  return report(results, checks, cases, names, argc > 1);
}
