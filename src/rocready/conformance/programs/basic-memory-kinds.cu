// Pools, registered and managed memory, symbols, offset 3-D copies, pointer attributes and common errors.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>
#include <cuda_runtime.h>

#define CHECK(call)                                                          \
  do {                                                                       \
    if (cudaError_t error = (call)) {                                        \
      fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(error)); \
      exit(1);                                                               \
    }                                                                        \
  } while (0)

__managed__ int counter = 40;
__device__ int table[6] = {1, 2, 3, 4, 5, 6};

__global__ void add_table(int *values) {
  values[threadIdx.x] += table[threadIdx.x];
  atomicAdd(&counter, 1);
}

void show(const char *label, const int *values, int count) {
  printf("%s:", label);
  for (int index = 0; index < count; ++index) printf(" %d", values[index]);
  printf("\n");
}

const char *kind_of(const void *pointer) {
  cudaPointerAttributes attributes;
  CHECK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type == cudaMemoryTypeDevice    ? "device"
         : attributes.type == cudaMemoryTypeHost    ? "host"
         : attributes.type == cudaMemoryTypeManaged ? "managed"
                                                    : "unregistered";
}

void registered_and_symbols() {
  alignas(4096) static int host[1024];
  printf("plain memory is %s\n", kind_of(host));
  CHECK(cudaHostRegister(host, sizeof host, cudaHostRegisterMapped));
  printf("registered memory is %s\n", kind_of(host + 3));
  int *mapped, *address, patch[] = {30, 40}, tail[2];
  CHECK(cudaHostGetDevicePointer((void **)&mapped, host, 0));
  CHECK(cudaMemcpyToSymbol(table, patch, sizeof patch, 2 * sizeof(int)));
  CHECK(cudaGetSymbolAddress((void **)&address, table));
  CHECK(cudaMemset(address, 0, sizeof(int)));
  add_table<<<1, 6>>>(mapped);
  CHECK(cudaDeviceSynchronize());
  show("registered", host, 6);
  CHECK(cudaMemcpyFromSymbol(tail, table, sizeof tail, 3 * sizeof(int)));
  show("from the symbol", tail, 2);
  size_t size;
  CHECK(cudaGetSymbolSize(&size, table));
  printf("the symbol has %zu bytes, the counter is %d\n", size, counter);
  CHECK(cudaHostUnregister(host));
}

void pools() {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool;
  cudaStream_t stream;
  CHECK(cudaMemPoolCreate(&pool, &properties));
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  int *block, *managed;
  uint64_t used, high;
  CHECK(cudaMallocManaged(&managed, 6 * sizeof(int)));
  CHECK(cudaMallocFromPoolAsync((void **)&block, 4096, pool, stream));
  CHECK(cudaMemsetAsync(block, 1, 4096, stream));
  counter = 100;
  add_table<<<1, 6, 0, stream>>>(block);
  CHECK(cudaMemcpyAsync(managed, block, 6 * sizeof(int), cudaMemcpyDefault, stream));
  printf("pool memory is %s, managed memory is %s\n", kind_of(block), kind_of(managed));
  CHECK(cudaFreeAsync(block, stream));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &high));
  show("pool", managed, 6);
  printf("in use %d, at most %d, the counter is %d\n", (int)used, (int)high, counter);
  CHECK(cudaMemPoolDestroy(pool));
  CHECK(cudaFree(managed));
}

void boxes() {
  constexpr int kX = 5, kY = 4, kZ = 3;
  std::vector<int> host(kX * kY * kZ), back(3 * 2 * 2);
  for (size_t index = 0; index < host.size(); ++index) host[index] = index;
  cudaPitchedPtr box;
  CHECK(cudaMalloc3D(&box, make_cudaExtent(kX * 4, kY, kZ)));
  CHECK(cudaMemset3D(box, 0xff, make_cudaExtent(kX * 4, kY, kZ)));
  cudaMemcpy3DParms in = {}, out = {};
  in.srcPtr = make_cudaPitchedPtr(host.data(), kX * 4, kX, kY);
  in.srcPos = make_cudaPos(2 * 4, 1, 0);
  in.dstPtr = box;
  in.dstPos = make_cudaPos(1 * 4, 2, 1);
  in.extent = make_cudaExtent(2 * 4, 2, 2);
  in.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&in));
  CHECK(cudaMemset2D((char *)box.ptr + box.pitch * (2 * kY + 2) + 8, box.pitch, 0, 4, 2));
  out.srcPtr = box;
  out.srcPos = make_cudaPos(0, 2, 1);
  out.dstPtr = make_cudaPitchedPtr(back.data(), 3 * 4, 3, 2);
  out.extent = make_cudaExtent(3 * 4, 2, 2);
  out.kind = cudaMemcpyDeviceToHost;
  CHECK(cudaMemcpy3D(&out));
  show("box", back.data(), back.size());
  CHECK(cudaFree(box.ptr));
}

void errors() {
  int *small, *huge, host[8] = {};
  CHECK(cudaMalloc(&small, 16));
  printf("too much memory: %d\n", cudaMalloc(&huge, size_t{1} << 50) == cudaErrorMemoryAllocation);
  CHECK(cudaMemset(small, 0, 16));
  printf("the error stays: %d\n", cudaPeekAtLastError() == cudaErrorMemoryAllocation);
  (void)cudaGetLastError();
  printf("until it is read: %d\n", cudaGetLastError() == cudaSuccess);
  printf("long copy: %s\n", cudaGetErrorString(cudaMemcpy(small, host, sizeof host, cudaMemcpyHostToDevice)));
  printf("narrow pitch: %s\n", cudaGetErrorString(cudaMemcpy2D(small, 4, host, 8, 8, 2, cudaMemcpyHostToDevice)));
  printf("no such device: %s\n", cudaGetErrorString(cudaSetDevice(99)));
  CHECK(cudaFree(small));
  printf("second free: %s\n", cudaGetErrorString(cudaFree(small)));
}

int main() {
  registered_and_symbols();
  pools();
  boxes();
  errors();
  return 0;
}
