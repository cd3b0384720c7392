// CUB's warp classes and warp-striped layouts in a block of 96 threads, beside Thrust's CUDA system.
#include <cstdio>
#include <cub/cub.cuh>
#include <cuda_bf16.h>
#include <cuda/functional>
#include <cuda/std/tuple>
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/for_each.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/system/cuda/error.h>
#include <thrust/system/cuda/execution_policy.h>

using namespace cub;

constexpr int THREADS = 96, ITEMS = 3, WARPS = THREADS / 32, CHECKS = 15;

struct Less {
  __device__ bool operator()(int a, int b) const { return a < b; }
};

__global__ void layouts(const int *in, int *out) {
  using Load = BlockLoad<int, THREADS, ITEMS, BLOCK_LOAD_WARP_TRANSPOSE>;
  using Store = BlockStore<int, THREADS, ITEMS, BLOCK_STORE_WARP_TRANSPOSE>;
  using Exchange = BlockExchange<int, THREADS, ITEMS>;
  using Sort = BlockRadixSort<int, THREADS, ITEMS>;
  using Reduce = BlockReduce<int, THREADS>;
  using LoadWarp = WarpLoad<int, ITEMS, WARP_LOAD_STRIPED>;
  __shared__ union {
    Load::TempStorage load;
    Store::TempStorage store;
    Exchange::TempStorage exchange;
    Sort::TempStorage sort;
    Reduce::TempStorage reduce;
    LoadWarp::TempStorage loadWarp[WARPS];
    WarpExchange<int, ITEMS>::TempStorage exchangeWarp[WARPS];
    WarpMergeSort<int, ITEMS>::TempStorage sortWarp[WARPS];
    WarpScan<int>::TempStorage scan[WARPS];
    WarpReduce<int>::TempStorage reduceWarp[WARPS];
    WarpReduce<int, 8>::TempStorage reduceOctet[THREADS / 8];
  } storage;
  int thread = threadIdx.x, warp = thread / 32, lane = thread % 32, items[ITEMS];
  auto record = [&] {
    StoreDirectBlocked(thread, out, items);
    out += THREADS * ITEMS;
    __syncthreads();
  };

  Load(storage.load).Load(in, items, 280, -1);
  record();
  Exchange(storage.exchange).BlockedToWarpStriped(items, items);
  record();
  LoadDirectWarpStriped(thread, in, items, 250, -2);
  record();
  Exchange(storage.exchange).WarpStripedToBlocked(items, items);
  record();
  StoreDirectWarpStriped(thread, out, items);
  out += THREADS * ITEMS;
  Store(storage.store).Store(out, items);
  out += THREADS * ITEMS;
  __syncthreads();
  LoadWarp(storage.loadWarp[warp]).Load(in + warp * 32 * ITEMS, items);
  record();
  WarpExchange<int, ITEMS>(storage.exchangeWarp[warp]).BlockedToStriped(items, items);
  record();
  WarpMergeSort<int, ITEMS>(storage.sortWarp[warp]).Sort(items, Less());
  record();
  Sort(storage.sort).SortDescending(items);
  record();

  int v = in[thread];
  WarpScan<int>(storage.scan[warp]).ExclusiveSum(v, items[0], items[1]);
  items[2] = WarpScan<int>(storage.scan[warp]).Broadcast(v, 5);
  record();
  int partial = WarpReduce<int>(storage.reduceWarp[warp]).Sum(v, 20);
  int segment = WarpReduce<int>(storage.reduceWarp[warp]).HeadSegmentedSum(v, lane % 7 == 0);
  __syncthreads();
  int peak = WarpReduce<int, 8>(storage.reduceOctet[thread / 8]).Reduce(v, cuda::maximum<>());
  items[0] = lane == 0 ? partial : 0;
  items[1] = lane % 7 == 0 ? segment : 0;
  items[2] = lane % 8 == 0 ? peak : 0;
  record();
  items[0] = ShuffleUp<32>(v, 2, 4, ~0u);
  items[1] = ShuffleDown<32>(v, 3, 20, ~0u);
  items[2] = ShuffleIndex<32>(v, 9, ~0u);
  record();
  int sum = Reduce(storage.reduce).Sum(v);
  items[0] = thread == 0 ? sum : 0;
  items[1] = WarpMask<8>(lane / 8);
  record();
}

struct Rotate {
  template <class Pair> __device__ void operator()(Pair pair) const {
    thrust::complex<float> z(cuda::std::get<0>(pair), 1);
    thrust::get<1>(pair) = (z * z).real() + thrust::abs(thrust::complex<float>(0, 4));
  }
};

int main() {
  constexpr int TILE = THREADS * ITEMS;
  thrust::host_vector<int> values(TILE);
  for (int i = 0; i < TILE; i++) values[i] = i * 53 % 211;
  thrust::device_vector<int> in = values, out(TILE * CHECKS);
  layouts<<<1, THREADS>>>(in.data().get(), out.data().get());
  CubDebugExit(cudaDeviceSynchronize());

  cudaStream_t stream;
  CubDebugExit(cudaStreamCreate(&stream));
  auto pairs = thrust::make_zip_iterator(thrust::make_tuple(in.begin(), out.end() - TILE));
  thrust::for_each(thrust::cuda::par.on(stream), pairs, pairs + TILE, Rotate());
  CubDebugExit(cudaStreamDestroy(stream));

  values = out;
  for (int check = 0; check < CHECKS; check++) {
    unsigned long long hash = 0;
    for (int i = 0; i < TILE; i++) hash = hash * 131 + values[check * TILE + i];
    printf("check %d: [100]=%d checksum %llx\n", check, values[check * TILE + 100], hash);
  }

  // A maximum below zero shows where the reduction starts.
  thrust::device_vector<__nv_bfloat16> negative(thrust::host_vector<__nv_bfloat16>(100, -2.5f));
  __nv_bfloat16 *data = negative.data().get();
  size_t bytes = 0;
  CubDebugExit(DeviceReduce::Max(nullptr, bytes, data + 1, data, 99));
  CubDebugExit(DeviceReduce::Max(out.data().get(), bytes, data + 1, data, 99));
  printf("bfloat16 maximum %g\n", __bfloat162float(negative[0]));
  printf("success is %d\n", thrust::system::error_code(cudaSuccess, thrust::cuda_category()).value());
  return 0;
}
