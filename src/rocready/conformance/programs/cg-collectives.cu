// Coalesced groups, partitions, run-time and multi-warp tiles, scans, atomic updates and group copies.
#include <cstdio>
#include <vector>
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>

namespace cg = cooperative_groups;

constexpr int THREADS = 256, CHECKS = 16;

// Each thread records one value per check.
struct Recorder {
  long long *out;
  int next = 0;
  __device__ void operator()(long long value) {
    out[next++ * THREADS + cg::this_thread_block().thread_rank()] = value;
  }
};

struct Wide {
  double x;
  short y;
};

__device__ int valueOf(int rank) { return rank * 37 % 101 - 40; }

__global__ void smallTiles(long long *out) {
  Recorder record{out};
  auto block = cg::this_thread_block();
  int v = valueOf(block.thread_rank());
  auto warp = cg::tiled_partition<32>(block);
  cg::thread_block_tile<8> octet = cg::tiled_partition<8>(warp);
  record(octet.meta_group_rank() * 100 + octet.meta_group_size());
  record(octet.shfl(v, 11));
  record(octet.shfl_up(v, 3));
  record(octet.shfl_down(v, 3));
  record(octet.shfl_xor(v, 5));
  record(octet.ballot(v > 0));
  record(octet.any(v > 55) * 2 + octet.all(v > -35));
  record(octet.match_any(v & 3));
  int same;
  unsigned all = octet.match_all(block.thread_rank() / 12, same);
  record(all * 2 + (same != 0));
  Wide wide = warp.shfl_down(Wide{v * 0.5, short(v)}, 17);
  record((long long)(wide.x * 2) * 1000 + wide.y);
  record(cg::exclusive_scan(octet, v, cg::greater<int>()));
  record(__float_as_int(cg::reduce(warp, 1.0f / (v + 41), cg::plus<float>())));
  record(cg::reduce(octet, v, [](int a, int b) { return a ^ b; }));
  record(cg::invoke_one_broadcast(octet, [&] { return int(block.thread_rank() / 8); }));
  record(cg::this_thread().size() + cg::this_thread().thread_rank());
}

__global__ void coalesced(long long *out) {
  Recorder record{out};
  int rank = cg::this_thread_block().thread_rank(), v = valueOf(rank);
  if (v % 3 == 0) return;
  cg::coalesced_group active = cg::coalesced_threads();
  record(active.thread_rank() * 100 + active.size());
  record(active.shfl(v, 4));
  record(active.shfl_up(v, 2));
  record(active.shfl_down(v, 5));
  record(active.ballot(v > 0));
  record(active.match_any(v & 3));
  record(cg::reduce(active, v, cg::less<int>()));
  record(cg::exclusive_scan(active, v));
  cg::coalesced_group four = cg::tiled_partition(active, 4);
  record(four.meta_group_rank() * 100 + four.thread_rank() * 10 + four.size());
  record(cg::inclusive_scan(four, v));
}

__device__ int genericSum(cg::thread_group group, int *scratch, int v) {
  int rank = group.thread_rank();
  for (int step = group.size() / 2; step > 0; step /= 2) {
    scratch[rank] = v;
    group.sync();
    if (rank < step) v += scratch[rank + step];
    cg::sync(group);
  }
  return v;
}

__global__ void partitions(long long *out) {
  __shared__ int scratch[THREADS];
  Recorder record{out};
  auto block = cg::this_thread_block();
  int rank = block.thread_rank(), v = valueOf(rank);
  auto warp = cg::tiled_partition<32>(block);
  auto side = cg::binary_partition(warp, v > 5);
  record(side.meta_group_rank() * 10000 + side.meta_group_size() * 1000 + side.size());
  record(cg::reduce(side, v, cg::plus<int>()));
  auto label = cg::labeled_partition(warp, (v + 40) % 5);
  record(label.meta_group_rank() * 10 + label.meta_group_size());
  record(cg::inclusive_scan(label, v) * 100 + label.thread_rank());
  record(genericSum(block, scratch, v));
  record(genericSum(cg::tiled_partition(block, 16), scratch + rank / 16 * 16, v));
  auto grid = cg::this_grid();
  record(grid.thread_rank() * 1000 + grid.num_blocks() + block.dim_threads().y + block.thread_index().y);
}

__global__ void largeTiles(long long *out) {
  __shared__ int scratch[THREADS], counter, copied[THREADS];
  __shared__ cg::block_tile_memory<THREADS> memory;
  Recorder record{out};
  auto block = cg::this_thread_block(memory);
  int rank = block.thread_rank(), v = valueOf(rank);
  if (rank == 0) counter = 0;
  auto half = cg::tiled_partition<128>(block);
  auto quarter = cg::tiled_partition<64>(half);
  record(quarter.meta_group_rank() * 1000 + half.thread_rank());
  record(cg::reduce(half, v, cg::plus<int>()));
  record(cg::inclusive_scan(half, v));
  record(cg::exclusive_scan(quarter, v));
  record(half.shfl(v, 77));
  record(quarter.any(rank == 100) * 2 + quarter.all(rank != 200));
  int total = 0;
  for (unsigned round = 0; round <= half.meta_group_rank() * 2; round++) {
    scratch[rank] = v + round;
    half.sync();
    total += scratch[rank ^ 96];
    half.sync();
  }
  record(total);

  cuda::atomic_ref<int, cuda::thread_scope_block> shared(counter);
  auto warp = cg::tiled_partition<32>(block);
  block.sync();
  int offset = cg::exclusive_scan_update(warp, shared, rank % 3);
  record(offset - warp.shfl(offset, 0));
  cg::reduce_update_async(warp, shared, v, cg::plus<int>());
  block.sync();
  record(counter);
  cg::memcpy_async(block, copied, scratch, sizeof scratch);
  cg::wait(block);
  record(copied[THREADS - 1 - rank]);
}

bool run(const char *name, void (*kernel)(long long *)) {
  std::vector<long long> out(CHECKS * THREADS);
  long long *d_out;
  size_t bytes = out.size() * sizeof(long long);
  cudaMalloc(&d_out, bytes);
  cudaMemset(d_out, 0, bytes);
  kernel<<<1, dim3(THREADS / 4, 4)>>>(d_out);
  if (cudaMemcpy(out.data(), d_out, bytes, cudaMemcpyDeviceToHost) != cudaSuccess) return false;
  for (int check = 0; check < CHECKS; check++) {
    unsigned long long hash = 0;
    for (int i = 0; i < THREADS; i++) hash = hash * 131 + out[check * THREADS + i];
    if (hash) printf("%s %d: [45]=%lld checksum %llx\n", name, check, out[check * THREADS + 45], hash);
  }
  return cudaFree(d_out) == cudaSuccess;
}

int main() {
  bool ok = run("small tiles", smallTiles) && run("coalesced", coalesced) && run("partitions", partitions) &&
            run("large tiles", largeTiles);
  return ok ? 0 : 1;
}
