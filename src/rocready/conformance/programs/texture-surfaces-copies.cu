// Surfaces with each boundary mode, the copies to and from arrays, and the queries of arrays and objects.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#define CHECK(call)                                                  \
  if (cudaError_t status = (call)) {                                 \
    fprintf(stderr, "CUDA error %d at line %d\n", status, __LINE__); \
    exit(1);                                                         \
  }

constexpr int kWidth = 8, kHeight = 6, kRow = kWidth * sizeof(int);

__global__ void edges(cudaSurfaceObject_t from, cudaSurfaceObject_t to) {
  const int x = ((int)threadIdx.x - 2) * 4, y = (int)threadIdx.y - 2;
  int clamped;
  surf2Dread(&clamped, from, x - 4, y + 1, cudaBoundaryModeClamp);
  surf2Dwrite(clamped * 1000 + surf2Dread<int>(from, x + 8, y - 1, cudaBoundaryModeZero), to, x, y,
              cudaBoundaryModeZero);
}

__global__ void shapes(cudaSurfaceObject_t volume, cudaSurfaceObject_t layers, cudaSurfaceObject_t cube) {
  const int x = threadIdx.x * 4, y = threadIdx.y, z = threadIdx.z;
  const int a = surf3Dread<int>(volume, x, y, z), b = surf2DLayeredread<int>(layers, x, y, z);
  surfCubemapwrite(a * 3 + b, cube, x, y, z);
  surf3Dwrite(b - x, volume, x, y, z);
  surf2DLayeredwrite(make_uchar4(a, y, z, 1), layers, x, y, z);
}

cudaMemcpy3DParms whole(cudaArray_t array) {
  cudaMemcpy3DParms copy = {};
  CHECK(cudaArrayGetInfo(nullptr, &copy.extent, nullptr, array));
  if (!copy.extent.depth) copy.extent.depth = 1;
  copy.kind = cudaMemcpyDefault;
  return copy;
}

void print(const char* name, const std::vector<int>& values) {
  unsigned hash = 0;
  for (int value : values) hash = hash * 31 + value;
  printf("%s: %d %d hash %08x\n", name, values.front(), values.back(), hash);
}

void print(const char* name, cudaArray_t array) {
  cudaMemcpy3DParms copy = whole(array);
  std::vector<int> values(copy.extent.width * copy.extent.height * copy.extent.depth);
  copy.srcArray = array;
  copy.dstPtr = make_cudaPitchedPtr(values.data(), copy.extent.width * 4, copy.extent.width, copy.extent.height);
  CHECK(cudaMemcpy3D(&copy));
  print(name, values);
}

cudaArray_t counting(int first, int width, int height, int depth, unsigned flags = 0) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaArray_t array;
  CHECK(cudaMalloc3DArray(&array, &format, make_cudaExtent(width, height, depth),
                          flags | cudaArraySurfaceLoadStore));
  cudaMemcpy3DParms copy = whole(array);
  std::vector<int> values(width * height * copy.extent.depth);
  std::iota(values.begin(), values.end(), first);
  copy.srcPtr = make_cudaPitchedPtr(values.data(), width * 4, width, height);
  copy.dstArray = array;
  CHECK(cudaMemcpy3D(&copy));
  return array;
}

cudaSurfaceObject_t surface_of(cudaArray_t array) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  cudaSurfaceObject_t surface = 0;
  CHECK(cudaCreateSurfaceObject(&surface, &resource));
  return surface;
}

int main() {
  cudaArray_t a = counting(1, kWidth, kHeight, 0), b = counting(100, kWidth, kHeight, 0);
  const cudaSurfaceObject_t surface = surface_of(a);
  edges<<<1, dim3(kWidth + 4, kHeight + 4)>>>(surface, surface_of(b));
  print("edges", b);

  cudaArray_t volume = counting(1, 6, 6, 6), layers = counting(500, 6, 6, 6, cudaArrayLayered);
  cudaArray_t cube = counting(0, 6, 6, 6, cudaArrayCubemap);
  shapes<<<1, dim3(6, 6, 6)>>>(surface_of(volume), surface_of(layers), surface_of(cube));
  print("volume", volume);
  print("layers", layers);
  print("cube", cube);

  std::vector<int> host(40);
  std::iota(host.begin(), host.end(), 7000);
  CHECK(cudaMemcpyToArray(a, 8, 1, host.data(), 17 * 4, cudaMemcpyHostToDevice));
  print("run in", a);
  CHECK(cudaMemcpy2DToArray(a, 12, 3, host.data(), 20, 16, 3, cudaMemcpyHostToDevice));
  print("rectangle in", a);
  CHECK(cudaMemcpy2DArrayToArray(b, 4, 1, a, 8, 2, 20, 4));
  print("rectangle across", b);
  CHECK(cudaMemcpyFromArray(host.data(), b, 4, 2, 21 * 4, cudaMemcpyDeviceToHost));
  print("run out", host);
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaMemcpy2DFromArrayAsync(host.data(), 24, a, 4, 1, 12, 5, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaStreamSynchronize(stream));
  print("rectangle out", host);
  printf("past the row: %d\n", cudaMemcpy2DToArray(a, 8, 0, host.data(), kRow, kRow, 2, cudaMemcpyHostToDevice));

  // Positions count texels in an array and bytes behind a pointer.
  cudaMemcpy3DParms copy = {};
  copy.srcArray = volume;
  copy.srcPos = make_cudaPos(1, 2, 3);
  CHECK(cudaMalloc3D(&copy.dstPtr, make_cudaExtent(40, 5, 4)));
  copy.dstPos = make_cudaPos(8, 1, 1);
  copy.extent = make_cudaExtent(4, 3, 2);
  copy.kind = cudaMemcpyDeviceToDevice;
  CHECK(cudaMemcpy3DAsync(&copy, stream));
  copy.srcArray = nullptr;
  copy.srcPtr = copy.dstPtr;
  copy.srcPos = copy.dstPos;
  copy.dstPtr = {};
  copy.dstArray = layers;
  copy.dstPos = make_cudaPos(2, 0, 4);
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t executable;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy));
  CHECK(cudaGraphInstantiate(&executable, graph, 0));
  CHECK(cudaGraphLaunch(executable, stream));
  CHECK(cudaStreamSynchronize(stream));
  print("box by a graph", layers);
  copy.dstPos.z = 5;
  printf("past the last layer: %d\n", cudaMemcpy3D(&copy));

  cudaChannelFormatDesc format;
  cudaExtent extent;
  unsigned flags;
  CHECK(cudaArrayGetInfo(&format, &extent, &flags, a));
  printf("info: %d %d kind %d, %zu %zu %zu, flags %u\n", format.x, format.y, format.f, extent.width,
         extent.height, extent.depth, flags);
  cudaResourceDesc resource;
  CHECK(cudaGetSurfaceObjectResourceDesc(&resource, surface));
  printf("same array: %d\n", resource.res.array.array == a);
  format = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat);
  cudaArray_t refused;
  printf("three channels: %d\n", cudaMallocArray(&refused, &format, 4, 4));
  CHECK(cudaDestroySurfaceObject(surface));
  CHECK(cudaFreeArray(a));
}
