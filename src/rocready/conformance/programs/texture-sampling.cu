// Every kind of texture, address mode, format and filter, hashed bit for bit at pseudo-random coordinates.
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call)                                                  \
  if (cudaError_t status = (call)) {                                 \
    fprintf(stderr, "CUDA error %d at line %d\n", status, __LINE__); \
    exit(1);                                                         \
  }

constexpr int kCount = 256;
enum Fetch { k1D, k2D, k3D, k1DLayered, k2DLayered, kCube, kCubeLayered, kGather, kLod };

unsigned next() {
  static unsigned state = 1;
  return (state = state * 1664525 + 1013904223) >> 8;
}

__global__ void sample(cudaTextureObject_t tex, Fetch fetch, const float4* at, float4* out) {
  const float4 p = at[threadIdx.x];
  const int layer = threadIdx.x % 6 - 1;
  float4& result = out[threadIdx.x];
  if (fetch == k1D) result = tex1D<float4>(tex, p.x);
  if (fetch == k2D) tex2D(&result, tex, p.x, p.y);
  if (fetch == k3D) result = tex3D<float4>(tex, p.x, p.y, p.z);
  if (fetch == k1DLayered) result = tex1DLayered<float4>(tex, p.x, layer);
  if (fetch == k2DLayered) result = tex2DLayered<float4>(tex, p.x, p.y, layer);
  if (fetch == kCube) result = texCubemap<float4>(tex, p.x, p.y, p.z);
  if (fetch == kCubeLayered) result = texCubemapLayered<float4>(tex, p.x, p.y, p.z, threadIdx.x % 2);
  if (fetch == kGather) result = tex2Dgather<float4>(tex, p.x, p.y, 2);
  if (fetch == kLod) result = tex2DLod<float4>(tex, p.x, p.y, p.w * 2);
}

__global__ void integers(cudaTextureObject_t bytes, cudaTextureObject_t shorts, float4* out) {
  const char4 c = tex2D<char4>(bytes, threadIdx.x % 9, threadIdx.x / 40);
  const unsigned short s = tex1Dfetch<unsigned short>(shorts, (int)threadIdx.x - 3);
  out[threadIdx.x] = make_float4(c.x, c.y + 256 * c.z, c.w, s);
}

float4 *coordinates, *results;

void print(const char* name) {
  std::vector<float> out(4 * kCount);
  CHECK(cudaMemcpy(out.data(), results, sizeof(float4) * kCount, cudaMemcpyDeviceToHost));
  unsigned hash = 0;
  for (float value : out) {
    unsigned bits = 0;
    if (value != 0) memcpy(&bits, &value, sizeof(bits));
    hash = (hash ^ hash >> 15) * 2654435761u + bits;
  }
  printf("%s: %.6f %.6f hash %08x\n", name, out[4], out[401], hash);
}

cudaTextureObject_t create(cudaResourceDesc resource, cudaTextureDesc sampling) {
  cudaTextureObject_t tex;
  CHECK(cudaCreateTextureObject(&tex, &resource, &sampling, nullptr));
  return tex;
}

void run(const char* name, cudaResourceDesc resource, cudaTextureDesc sampling, Fetch fetch, float low,
         float high) {
  std::vector<float> at(4 * kCount);
  for (float& x : at) x = low + (high - low) * (next() % 65536 / 65536.0f);
  CHECK(cudaMemcpy(coordinates, at.data(), sizeof(float4) * kCount, cudaMemcpyHostToDevice));
  const cudaTextureObject_t tex = create(resource, sampling);
  sample<<<1, kCount>>>(tex, fetch, coordinates, results);
  print(name);
  CHECK(cudaDestroyTextureObject(tex));
}

// Floats are small whole numbers, so that a filter's sum is exact in any order.
void fill(cudaArray_t array) {
  cudaChannelFormatDesc format;
  cudaMemcpy3DParms copy = {};
  CHECK(cudaArrayGetInfo(&format, &copy.extent, nullptr, array));
  if (!copy.extent.height) copy.extent.height = 1;
  if (!copy.extent.depth) copy.extent.depth = 1;
  const size_t row = copy.extent.width * (format.x + format.y + format.z + format.w) / 8;
  std::vector<unsigned char> bytes(row * copy.extent.height * copy.extent.depth);
  for (size_t i = 0; i < bytes.size() * 8 / format.x; i++) {
    if (format.f != cudaChannelFormatKindFloat) {
      for (int b = 0; b < format.x / 8; b++) bytes[i * format.x / 8 + b] = next();
    } else if (format.x == 16) {
      ((__half*)bytes.data())[i] = __float2half(next() % 200 - 100.0f);
    } else {
      ((float*)bytes.data())[i] = next() % 200 - 100.0f;
    }
  }
  copy.srcPtr = make_cudaPitchedPtr(bytes.data(), row, copy.extent.width, copy.extent.height);
  copy.dstArray = array;
  copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
}

cudaResourceDesc array(cudaChannelFormatDesc format, int width, int height, int depth, unsigned flags = 0) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  CHECK(cudaMalloc3DArray(&resource.res.array.array, &format, make_cudaExtent(width, height, depth), flags));
  fill(resource.res.array.array);
  return resource;
}

cudaTextureDesc sampling(int address, bool filter, bool normalized) {
  cudaTextureDesc desc = {};
  for (auto& mode : desc.addressMode) mode = (cudaTextureAddressMode)address;
  desc.filterMode = filter ? cudaFilterModeLinear : cudaFilterModePoint;
  desc.normalizedCoords = normalized;
  return desc;
}

int main() {
  CHECK(cudaMalloc(&coordinates, sizeof(float4) * kCount));
  CHECK(cudaMalloc(&results, sizeof(float4) * kCount));
  const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float4>();
  const cudaResourceDesc plane = array(floats, 7, 5, 0, cudaArrayTextureGather);
  const cudaResourceDesc line = array(floats, 11, 0, 0), volume = array(floats, 5, 6, 3);
  char name[60];
  for (int variant = 0; variant < 16; variant++) {
    const bool filter = variant & 1, normalized = variant & 2;
    cudaTextureDesc desc = sampling(variant / 4, filter, normalized);
    desc.borderColor[0] = 3, desc.borderColor[3] = -7;
    snprintf(name, sizeof(name), "2-D address %d filter %d normalized %d", variant / 4, filter, normalized);
    run(name, plane, desc, k2D, -2, normalized ? 3 : 9);
  }
  const cudaTextureDesc point = sampling(cudaAddressModeClamp, false, false);
  const cudaTextureDesc linear = sampling(cudaAddressModeClamp, true, false);
  const cudaTextureDesc wrapped = sampling(cudaAddressModeWrap, true, true);
  run("1-D", line, linear, k1D, -1, 12);
  run("1-D wrapped", line, wrapped, k1D, -2, 3);
  run("3-D point", volume, point, k3D, -1, 7);
  run("3-D wrapped", volume, wrapped, k3D, -2, 3);
  run("1-D layers", array(floats, 6, 0, 3, cudaArrayLayered), linear, k1DLayered, -1, 7);
  run("2-D layers", array(floats, 6, 4, 3, cudaArrayLayered), wrapped, k2DLayered, -1, 2);
  run("cube", array(floats, 4, 4, 6, cudaArrayCubemap), point, kCube, -1, 1);
  run("cubes", array(floats, 4, 4, 12, cudaArrayCubemap | cudaArrayLayered), point, kCubeLayered, -1, 1);
  run("gather", plane, linear, kGather, -1, 8);
  run("two channels", array(cudaCreateChannelDesc<float2>(), 7, 5, 0), linear, k2D, 0, 6);
  run("half", array(cudaCreateChannelDescHalf4(), 7, 5, 0), linear, k2D, 0, 6);

  cudaTextureDesc scaled = point;
  scaled.readMode = cudaReadModeNormalizedFloat;
  const cudaResourceDesc bytes = array(cudaCreateChannelDesc<char4>(), 7, 5, 0);
  run("signed bytes", bytes, scaled, k2D, 0, 6);
  scaled.filterMode = cudaFilterModeLinear;
  run("filtered bytes", array(cudaCreateChannelDesc<uchar4>(), 7, 5, 0), scaled, k2D, 0, 6);
  run("filtered shorts", array(cudaCreateChannelDesc<ushort2>(), 7, 5, 0), scaled, k2D, 0, 6);

  cudaResourceDesc mipmap = {};
  mipmap.resType = cudaResourceTypeMipmappedArray;
  CHECK(cudaMallocMipmappedArray(&mipmap.res.mipmap.mipmap, &floats, make_cudaExtent(13, 6, 0), 4));
  for (int level = 0; level < 4; level++) {
    cudaArray_t image;
    CHECK(cudaGetMipmappedArrayLevel(&image, mipmap.res.mipmap.mipmap, level));
    fill(image);
  }
  cudaTextureDesc levels = wrapped;
  levels.maxMipmapLevelClamp = 3;
  run("nearest level", mipmap, levels, kLod, -0.5f, 2);
  levels.filterMode = cudaFilterModePoint;
  levels.mipmapFilterMode = cudaFilterModeLinear;
  levels.mipmapLevelBias = 0.5f;
  run("blended levels", mipmap, levels, kLod, -0.5f, 2);
  CHECK(cudaFreeMipmappedArray(mipmap.res.mipmap.mipmap));

  cudaResourceDesc pitched = {};
  pitched.resType = cudaResourceTypePitch2D;
  auto& rows = pitched.res.pitch2D;
  rows.desc = floats, rows.width = 7, rows.height = 5;
  CHECK(cudaMallocPitch(&rows.devPtr, &rows.pitchInBytes, 7 * sizeof(float4), 5));
  CHECK(cudaMemcpy2DFromArray(rows.devPtr, rows.pitchInBytes, plane.res.array.array, 0, 0, 7 * sizeof(float4), 5,
                              cudaMemcpyDeviceToDevice));
  run("pitched", pitched, linear, k2D, -1, 8);

  cudaResourceDesc memory = {};
  memory.resType = cudaResourceTypeLinear;
  memory.res.linear = {coordinates, cudaCreateChannelDesc<unsigned short>(), 400};
  integers<<<1, kCount>>>(create(bytes, point), create(memory, point), results);
  print("integers");

  cudaTextureObject_t refused;
  printf("filtered integers: %d\n", cudaCreateTextureObject(&refused, &bytes, &linear, nullptr));
  printf("normalized floats: %d\n", cudaCreateTextureObject(&refused, &plane, &scaled, nullptr));
}
