// cuda::std's containers and bit operations in device code, atomics, barriers, pipelines and <nv/target>.
#include <cstdio>
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/cmath>
#include <cuda/functional>
#include <cuda/latch>
#include <cuda/pipeline>
#include <cuda/semaphore>
#include <cuda/std/array>
#include <cuda/std/bit>
#include <cuda/std/complex>
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <cuda/std/optional>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <cuda/std/utility>
#include <nv/target>

namespace cg = cooperative_groups;
namespace cs = cuda::std;

constexpr int THREADS = 96, RESULTS = 40;
using Results = cs::span<long long>;

__host__ __device__ int side() {
  NV_IF_TARGET(NV_IS_DEVICE, (int a = 1, b = 1; return a + b;), (return 1;))
}

__host__ __device__ int generation() {
  NV_DISPATCH_TARGET(NV_PROVIDES_SM_120, (return 120;), NV_PROVIDES_SM_60, (return 60;), NV_IS_HOST, return 0;)
}

template <class T> __device__ long long limitBits() {
  using limits = cs::numeric_limits<T>;
  long long hash = limits::digits * 100 + limits::digits10 * 10 + limits::max_digits10;
  hash = hash * 131 + limits::max_exponent - limits::min_exponent;
  hash = hash * 131 + limits::max_exponent10 - limits::min_exponent10;
  T values[] = {limits::min(), limits::max(), limits::lowest(), limits::epsilon(), limits::infinity()};
  for (T value : values) hash = hash * 31 + __float_as_int(value);
  return hash;
}

__global__ void library(Results out, int seven) {
  int n = 0;
  cs::tuple<int, float> t = cs::make_tuple(seven, 2.5f), u;
  u = t;
  int a;
  float b;
  cs::tie(a, b) = u;
  cs::tie(cs::ignore, b) = cs::make_pair(1, b * 2);
  auto [first, second, third] = cs::tuple_cat(t, cs::tuple<char>('x'));
  out[n++] = a + b + first + second + third + (t == u) + cs::tuple_size<decltype(t)>::value;
  out[n++] = cs::apply([](int x, float y) { return x * y * 2; }, t);
  cs::pair<int, long long> p{seven, 1}, q;
  q = p;
  q.second++;
  cs::swap(p, q);
  out[n++] = cs::get<1>(p) * 10 + (q < p) + cs::exchange(a, 3) * 100;
  cs::array<int, 5> values;
  values.fill(seven);
  cs::span<int> view(values);
  view.subspan(1, 2).back() = 100;
  view.last<1>()[0] = -3;
  for (int value : values) out[n] = out[n] * 3 + value;
  n++;
  unsigned bits = seven << 9;
  out[n++] = cs::popcount(bits) + 10 * cs::countl_zero(bits) + 1000 * cs::countr_zero(bits);
  out[n++] = cs::bit_ceil(bits) + cs::bit_floor(bits) + cs::rotr(bits, 10) + cs::rotl(cs::uint8_t(seven), 7);
  out[n++] = cs::bit_cast<int>(seven * 1.0f);
  cs::complex<float> z(seven, 2);
  z *= cs::conj(z) + 1.0f;
  out[n++] = z.real() * 100 + z.imag();
  out[n++] = cuda::ceil_div(seven, 2) + cuda::maximum<>()(seven, 9) * cuda::minimum<int>()(seven, 9);
  out[n++] = cuda::proclaim_return_type<int>([=](int x) { return x + seven; })(1);
  out[n++] = limitBits<__half>();
  out[n++] = limitBits<__nv_bfloat16>();
  cs::optional<int> maybe;
  out[n++] = maybe.value_or(3) + (maybe == cs::nullopt);
  maybe = seven;
  out[n++] = maybe.value() + (maybe == 7) + (maybe == cs::make_optional(7));
  maybe.reset();
  out[n++] = maybe.has_value() ? -1 : cs::invoke(cs::plus<>(), maybe.emplace(5), 1);
  out[n++] = side() * 1000 + generation();
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> lock(1);
__device__ cuda::atomic<float, cuda::thread_scope_device> weight(0);
__device__ cs::atomic<unsigned char> small(0);

__global__ void atomics(Results out) {
  __shared__ cuda::atomic<int, cuda::thread_scope_block> counter;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) counter = 0;
  __syncthreads();
  counter++;
  counter -= 3;
  weight.fetch_add(0.25f, cuda::memory_order_relaxed);
  small.fetch_add(3);
  cuda::atomic_ref<long long>(out[0]).fetch_min(-i * 7 % 100);
  cuda::atomic_ref<long long, cuda::thread_scope_device> product(out[1]);
  long long old = product.load(cuda::memory_order_acquire);
  while (!product.compare_exchange_weak(old, (old + 1) * 3 % 1000003, cuda::memory_order_acq_rel)) {
  }
  cs::atomic_ref<long long> mask(out[2]);
  mask |= 1ll << i % 50;
  __syncthreads();
  if (threadIdx.x == 0) {
    lock.acquire();
    out[3] += counter;
    if (++out[4] == gridDim.x) out[5] = (long long)weight.load() * 1000 + small;
    lock.release();
  }
}

__global__ void staged(Results out) {
  constexpr int STAGES = 2, ROUNDS = 5;
  __shared__ int source[THREADS * ROUNDS];
  __shared__ alignas(16) int buffer[STAGES][THREADS];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
  auto block = cg::this_thread_block();
  int rank = block.thread_rank(), other = THREADS - 1 - rank;
  auto add = [&](int slot, long long value) {
    cuda::atomic_ref<long long>(out[slot]).fetch_add(value * (rank + 1));
  };
  for (int i = rank; i < THREADS * ROUNDS; i += THREADS) source[i] = i * i % 89;
  if (rank == 0) init(&barrier, block.size());
  block.sync();

  for (int round = 0; round < ROUNDS; round++) {
    cuda::memcpy_async(block, buffer[0], source + round * THREADS, sizeof buffer[0], barrier);
    barrier.arrive_and_wait();
    add(0, buffer[0][other]);
    auto token = barrier.arrive();
    barrier.wait(cs::move(token));
  }

  auto pipe = cuda::make_pipeline(block, &state);
  for (int used = 0, fetched = 0; used < ROUNDS; used++) {
    for (; fetched < ROUNDS && fetched < used + STAGES; fetched++) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, buffer[fetched % STAGES], source + fetched * THREADS, sizeof buffer[0], pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    add(1, buffer[used % STAGES][other] * (used + 1));
    pipe.consumer_release();
  }
  block.sync();

  auto own = cuda::make_pipeline();
  own.producer_acquire();
  cuda::memcpy_async(&buffer[0][rank], &source[other], cuda::aligned_size_t<4>(4), own);
  own.producer_commit();
  cuda::pipeline_consumer_wait_prior<0>(own);
  add(2, buffer[0][rank]);
  block.sync();
  if (rank == 0) {
    __pipeline_memcpy_async(buffer[1], out.data(), 16, 8);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[3] = buffer[1][0] + buffer[1][2] + 1;
  }
}

template <class Launch> bool run(const char *name, Launch launch) {
  long long *d_out, out[RESULTS];
  cudaMalloc(&d_out, sizeof out);
  cudaMemset(d_out, 0, sizeof out);
  launch(Results(d_out, RESULTS));
  if (cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost) != cudaSuccess) return false;
  for (int i = 0; i < RESULTS; i++)
    if (out[i]) printf("%s %d: %lld\n", name, i, out[i]);
  return cudaFree(d_out) == cudaSuccess;
}

int main() {
  cuda::latch<cuda::thread_scope_system> latch(2);
  latch.count_down();
  cuda::atomic<double> onHost(1.5);
  onHost += 2;
  printf("host: %d %d %d %g\n", side(), generation(), latch.try_wait(), onHost.load());
  bool ok = run("library", [](Results out) { library<<<1, 1>>>(out, 7); }) &&
            run("atomics", [](Results out) { atomics<<<3, THREADS>>>(out); }) &&
            run("staged", [](Results out) { staged<<<1, THREADS>>>(out); });
  return ok ? 0 : 1;
}
