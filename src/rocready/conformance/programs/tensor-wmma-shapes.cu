// WMMA in every shape and type: results, and which lane holds which element. Of the three warps, the first
// two multiply together and then one at a time, and the third has no neighbour.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <climits>
#include <cstdio>
#include <cstring>
#include <type_traits>

using namespace nvcuda::wmma;
using experimental::precision::b1;
using experimental::precision::s4;
using experimental::precision::u4;
using precision::tf32;

constexpr int kWarps = 3, kTile = 32 * 40;

struct Memory {
  alignas(32) unsigned char a[kWarps * kTile * 8], b[kWarps * kTile * 8], c[kWarps * kTile * 8];
  unsigned lanes[kWarps * 32];
  int sizes[3];
} host, *device;

unsigned next() {
  static unsigned state = 1;
  return (state = state * 1664525 + 1013904223) >> 8;
}

template <class Fragment>
__device__ unsigned hashed(unsigned hash, const Fragment& fragment) {
  unsigned words[sizeof(fragment.x) / 4];
  memcpy(words, fragment.x, sizeof(words));
  for (unsigned word : words) hash = (hash ^ hash >> 15) * 2654435761u + word;
  return hash;
}

template <int M, int N, int K, class T, class OrderA, class OrderB, class Sum>
__global__ void multiply(Memory* memory, unsigned stride, bool option) {
  fragment<matrix_a, M, N, K, T, OrderA> a;
  fragment<matrix_b, M, N, K, T, OrderB> b;
  fragment<accumulator, M, N, K, Sum> c;
  using Stored = typename decltype(a)::storage_element_type;
  const int warp = threadIdx.x / 32;
  Sum* sums = (Sum*)memory->c + warp * kTile;
  load_matrix_sync(a, (const Stored*)memory->a + warp * kTile, stride);
  load_matrix_sync(b, (const Stored*)memory->b + warp * kTile, stride);
  load_matrix_sync(c, sums, 40, option ? mem_col_major : mem_row_major);
  if constexpr (std::is_same_v<T, tf32>) {
    for (int i = 0; i < a.num_elements; i++) a.x[i] = __float_to_tf32(a.x[i]);  // B is cut short instead.
  }
  for (int round = 0; round < 3; round++) {
    if (round > 0 && round != warp % 2 + 1) continue;
    if constexpr (std::is_same_v<T, b1>) {
      bmma_sync(c, a, b, c, option ? experimental::bmmaBitOpAND : experimental::bmmaBitOpXOR);
    } else if constexpr (std::is_same_v<Sum, int>) {
      mma_sync(c, a, b, c, option);
    } else {
      mma_sync(c, a, b, c);
    }
    if (round == 0) memory->lanes[threadIdx.x] = hashed(hashed(hashed(0, a), b), c);
    if (round == 0 && warp == 1) fill_fragment(a, 3);
    __syncwarp();
  }
  store_matrix_sync(sums, c, 40, option ? mem_row_major : mem_col_major);
  memory->sizes[0] = a.num_elements, memory->sizes[1] = b.num_storage_elements, memory->sizes[2] = c.num_elements;
}

// Every sum is exact, so its order does not matter.
template <class T>
void fill(unsigned char* bytes, bool is_sum) {
  for (int i = 0; i < kWarps * kTile; i++) {
    T value;
    if constexpr (std::is_integral_v<T>) {
      const int sums[] = {INT_MAX - 50, INT_MIN + 50, int(next() % 999)};
      value = is_sum ? sums[i % 3] : next() * 257;
    } else {
      value = T(next() % 8 - 3.5f + (std::is_same_v<T, float> && !is_sum ? next() % 8 / 4096.0f : 0));
    }
    memcpy(bytes + i * sizeof(T), &value, sizeof(T));
  }
}

template <int M, int N, int K, class T, class Stored, class Sum, class OrderA = row_major, class OrderB = col_major>
void run(const char* name, bool option, unsigned stride = 32) {
  fill<Stored>(host.a, false);
  fill<Stored>(host.b, false);
  fill<Sum>(host.c, true);
  if constexpr (std::is_same_v<T, tf32>) {
    for (int i = 0; i < kWarps * kTile; i++) ((float*)host.b)[i] = (next() % 4 + 1) * 1.0005f;
  }
  cudaMemcpy(device, &host, sizeof(host), cudaMemcpyHostToDevice);
  multiply<M, N, K, T, OrderA, OrderB, Sum><<<1, kWarps * 32>>>(device, stride, option);
  const cudaError_t status = cudaMemcpy(&host, device, sizeof(host), cudaMemcpyDeviceToHost);
  unsigned stored = 0, lanes = 0;
  for (size_t i = 0; i < kWarps * kTile * sizeof(Sum); i++) stored = stored * 31 + host.c[i];
  for (unsigned hash : host.lanes) lanes = lanes * 31 + hash;
  printf("%dx%dx%d %s: status %d, elements %d %d %d, first %.4f, stored %08x, lanes %08x\n", M, N, K, name, status,
         host.sizes[0], host.sizes[1], host.sizes[2], (double)((Sum*)host.c)[2], stored, lanes);
}

int main() {
  cudaMalloc(&device, sizeof(host));
  using bf16 = __nv_bfloat16;
  run<16, 16, 16, half, half, float>("half", false);
  run<16, 16, 16, half, half, half, col_major, row_major>("half sums", true);
  run<32, 8, 16, half, half, float, row_major, row_major>("half", true);
  run<8, 32, 16, half, half, float, col_major, col_major>("half", false);
  run<16, 16, 16, bf16, bf16, float, col_major, row_major>("bfloat16", false);
  run<8, 32, 16, bf16, bf16, float>("bfloat16", true);
  run<16, 16, 16, signed char, signed char, int>("signed, saturating", true);
  run<32, 8, 16, signed char, signed char, int, col_major, row_major>("signed", false);
  run<8, 32, 16, unsigned char, unsigned char, int, row_major, row_major>("unsigned", false);
  run<16, 16, 8, tf32, float, float, row_major, row_major>("tf32", false);
  run<8, 8, 4, double, double, double, col_major, col_major>("double", true);
  run<8, 8, 32, s4, int, int>("s4", false, 64);
  run<8, 8, 32, u4, unsigned, int>("u4, saturating", true, 64);
  run<8, 8, 128, b1, unsigned, int>("xor", false, 256);
  run<8, 8, 128, b1, unsigned, int>("and", true, 256);
}
