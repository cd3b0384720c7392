// The runtime API. Cases named `ok_*` check themselves.
#include <atomic>
#include <cstring>
#include <fstream>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "cases.h"

__global__ void add(int* value, int amount) { atomicAdd(value, amount); }

__global__ void __launch_bounds__(128) bounded(int* value) { atomicAdd(value, 1); }

__global__ void with_shared(int* value) {
  __shared__ int tile[4096];
  tile[threadIdx.x] = *value;
  __syncthreads();
  *value = tile[*value];
}

__global__ void say(int number) { printf("device %d\n", number); }

__global__ void ends_of(unsigned char* bytes, size_t size) { bytes[size - 1] = bytes[0] + 1; }

__global__ void await(volatile int* flags) {
  flags[0] = 1;
  while (!flags[1]) continue;
}

__global__ void sum_from_offset_16(int* total) {
  int value = 1;
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down(value, offset);
  if (threadIdx.x % warpSize == 0) atomicAdd(total, value);
}

CASE(reduction) {
  int* total = on_device<int>(1);
  sum_from_offset_16<<<4, 256>>>(total);
  printf("%d\n", fetch(total));
}

CASE(device) {
  hipDeviceProp_t p;
  int wavefront, blocks, limited;
  OK(hipGetDeviceProperties(&p, 0));
  OK(hipDeviceGetAttribute(&wavefront, hipDeviceAttributeWarpSize, 0));
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 256, 0));
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&limited, with_shared, 64, 4096));
  hipFuncAttributes f;
  OK(hipFuncGetAttributes(&f, (const void*)with_shared));
  EXPECT(f.numRegs > 0 && f.numRegs < 32, true);
  printf("%s %d.%d wave %d/%d lds %zu blocks %d/%d/%d static %zu registers %d\n", p.gcnArchName, p.major,
         p.minor, p.warpSize, wavefront, p.sharedMemPerBlock, blocks, limited, p.maxBlocksPerMultiProcessor,
         f.sharedSizeBytes, p.regsPerMultiprocessor);
}

CASE(integrated) {
  hipDeviceProp_t p;
  OK(hipGetDeviceProperties(&p, 0));
  printf("%d %d\n", p.integrated, p.canUseHostPointerForRegisteredMem);
}

CASE(ok_queries_that_differ_from_cudas) {
  hipDeviceProp_t p;
  int value;
  unsigned flags;
  OK(hipGetDeviceProperties(&p, 0));
  OK(hipDeviceGetAttribute(&value, hipDeviceAttributeUnifiedAddressing, 0));
  EXPECT(p.unifiedAddressing, 0);
  EXPECT(value, 1);
  OK(hipDeviceGetAttribute(&value, hipDeviceAttributeMaxTextureCubemap, 0));
  EXPECT(value, 0);
  for (auto refused : {hipDeviceAttributeTccDriver, hipDeviceAttributeSingleToDoublePrecisionPerfRatio,
                       hipDeviceAttributeClockInstructionRate, hipDeviceAttributeMaxSurface2D}) {
    EXPECT(hipDeviceGetAttribute(&value, refused, 0), hipErrorInvalidValue);
  }
  EXPECT(hipStreamGetFlags(nullptr, &flags), hipErrorInvalidValue);
  OK(hipStreamGetFlags(hipStreamPerThread, &flags));
}

CASE(ok_flags_are_checked) {
  static char page[4096];
  hipEvent_t event;
  void* pointer;
  unsigned flags;
  EXPECT(hipSetDeviceFlags(hipDeviceScheduleSpin | hipDeviceScheduleYield), hipErrorInvalidValue);
  EXPECT(hipEventCreateWithFlags(&event, hipEventReleaseToDevice | hipEventReleaseToSystem),
         hipErrorInvalidValue);
  EXPECT(hipExtMallocWithFlags(&pointer, 8, 5), hipErrorInvalidValue);
  EXPECT(hipExtMallocWithFlags(&pointer, 16, hipMallocSignalMemory), hipErrorInvalidValue);
  EXPECT(hipHostRegister(page, sizeof page, hipHostRegisterIoMemory), hipErrorInvalidValue);
  OK(hipHostRegister(page, sizeof page, hipHostRegisterMapped));
  EXPECT(hipHostGetFlags(&flags, page), hipErrorInvalidValue);
  char* on_card = on_device<char>(1);
  OK(hipHostGetDevicePointer(&pointer, on_card, 0));
  EXPECT(pointer, on_card);
  hipGraph_t graph;
  hipGraphExec_t exec;
  constexpr int kBoth = hipGraphInstantiateFlagAutoFreeOnLaunch | hipGraphInstantiateFlagUseNodePriority;
  OK(hipGraphCreate(&graph, 0));
  EXPECT(hipGraphInstantiateWithFlags(&exec, graph, kBoth), hipErrorInvalidValue);
  OK(hipGraphInstantiateWithFlags(&exec, graph, hipGraphInstantiateFlagUseNodePriority));
  OK(hipMallocManaged(&pointer, 4));
  OK(hipMemAdvise(pointer, 4, hipMemAdviseSetReadMostly, 7));
  EXPECT(hipMemAdvise(pointer, 4, hipMemAdviseUnsetPreferredLocation, 7), hipErrorInvalidDevice);
}

CASE(print_order) {
  say<<<1, 1>>>(1);
  printf("launched\n");
  OK(hipDeviceSynchronize());
  printf("synchronised\n");
  say<<<1, 1>>>(2);
}

CASE(ok_launch_limits) {
  int* value = on_device<int>(1);
  add<<<1, 1025>>>(value, 1);
  OK(hipDeviceSynchronize());
  EXPECT(hipPeekAtLastError(), hipErrorInvalidConfiguration);
  EXPECT(hipGetLastError(), hipErrorInvalidConfiguration);
  OK(hipGetLastError());
  add<<<0, 1>>>(value, 1);
  EXPECT(hipGetLastError(), hipErrorInvalidConfiguration);
  add<<<1 << 23, 512>>>(value, 1);
  EXPECT(hipGetLastError(), hipErrorInvalidConfiguration);
  add<<<1, 1, 65537>>>(value, 1);
  EXPECT(hipGetLastError(), hipErrorInvalidValue);
  bounded<<<1, 129>>>(value);
  EXPECT(hipGetLastError(), hipErrorLaunchFailure);
  void* arguments[] = {&value};
  EXPECT(hipLaunchKernel((const void*)puts, 1, 1, arguments, 0, nullptr), hipErrorInvalidDeviceFunction);
  EXPECT(hipLaunchCooperativeKernel((const void*)bounded, 1 << 20, 64, arguments, 0, nullptr),
         hipErrorCooperativeLaunchTooLarge);
  EXPECT(hipFuncSetAttribute((const void*)with_shared, hipFuncAttributeMaxDynamicSharedMemorySize, 49153),
         hipErrorInvalidValue);
  EXPECT(fetch(value), 0);
  OK(hipLaunchCooperativeKernel((const void*)bounded, 3, 128, arguments, 0, nullptr));
  add<<<1, 1024, 65536>>>(value, 1);
  EXPECT(fetch(value), 3 * 128 + 1024);
}

CASE(ok_stale_handles) {
  hipStream_t stream;
  hipEvent_t event, never;
  hipGraph_t graph;
  OK(hipStreamCreate(&stream));
  OK(hipEventCreate(&event));
  OK(hipEventCreate(&never));
  OK(hipGraphCreate(&graph, 0));
  OK(hipEventRecord(event, stream));
  float time;
  EXPECT(hipEventElapsedTime(&time, event, never), hipErrorInvalidHandle);
  OK(hipStreamDestroy(stream));
  OK(hipEventDestroy(event));
  OK(hipGraphDestroy(graph));
  int device;
  EXPECT(hipStreamGetDevice(stream, &device), hipErrorContextIsDestroyed);
  EXPECT(hipEventSynchronize(event), hipErrorInvalidHandle);
  EXPECT(hipGraphDestroy(graph), hipErrorIllegalState);
  EXPECT(hipMalloc((void**)nullptr, 4), hipErrorInvalidValue);
  EXPECT(hipFree(on_device<char>(8) + 1), hipErrorInvalidValue);
  EXPECT(hipMemset(&time, 0, 4), hipErrorInvalidValue);
  EXPECT(hipMemcpyToSymbol((const void*)&time, &time, 4), hipErrorInvalidSymbol);
  EXPECT(hipMemcpy(&time, &time, 4, hipMemcpyKind(7)), hipErrorInvalidMemcpyDirection);
}

CASE(ok_host_and_kernel_talk) {
  volatile int* flags;
  OK(hipHostMalloc((void**)&flags, 8));
  flags[0] = flags[1] = 0;
  hipEvent_t start, end;
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&end));
  OK(hipEventRecord(start));
  await<<<1, 1>>>(flags);
  OK(hipEventRecord(end));
  while (!flags[0]) std::this_thread::yield();
  EXPECT(hipEventQuery(end), hipErrorNotReady);
  OK(hipGetLastError());
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  flags[1] = 1;
  while (hipStreamQuery(nullptr) == hipErrorNotReady) continue;
  float time;
  OK(hipEventElapsedTime(&time, start, end));
  EXPECT(time >= 20, true);
}

CASE(ok_streams_wait_for_each_other) {
  int* value;
  OK(hipMallocManaged(&value, 4));
  *value = 0;
  hipStream_t first, second;
  hipEvent_t event;
  OK(hipStreamCreateWithFlags(&first, hipStreamNonBlocking));
  OK(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
  OK(hipEventCreate(&event));
  add<<<1, 1, 0, first>>>(value, 5);
  OK(hipStreamAddCallback(first, [](hipStream_t, hipError_t, void* v) { *(int*)v *= 3; }, value, 0));
  OK(hipEventRecord(event, first));
  OK(hipStreamWaitEvent(second, event));
  OK(hipStreamSynchronize(second));
  EXPECT(*value, 15);
  add<<<1, 1, 0, hipStreamPerThread>>>(value, 1);
  OK(hipStreamSynchronize(nullptr));
  EXPECT(*value, 16);
}

CASE(ok_a_stream_keeps_its_attributes) {
  hipStream_t stream;
  hipStreamAttrValue value;
  OK(hipStreamCreateWithPriority(&stream, hipStreamDefault, -5));
  OK(hipStreamGetAttribute(stream, hipStreamAttributePriority, &value));
  EXPECT(value.priority, -1);
  value.syncPolicy = hipSyncPolicyYield;
  OK(hipStreamSetAttribute(stream, hipStreamAttributeSynchronizationPolicy, &value));
  EXPECT(hipStreamSetAttribute(stream, hipStreamAttributeAccessPolicyWindow, &value), hipErrorInvalidValue);
  value = {};
  OK(hipStreamGetAttribute(stream, hipStreamAttributeSynchronizationPolicy, &value));
  EXPECT(value.syncPolicy, hipSyncPolicyYield);
}

CASE(ok_pageable_source_may_be_reused) {
  int *value = on_device<int>(1), source = 4;
  OK(hipMemcpyAsync(value, &source, 4, hipMemcpyHostToDevice));
  source = 9;
  EXPECT(fetch(value), 4);
}

CASE(ok_many_host_threads) {
  int* total = on_device<int>(1);
  std::vector<std::thread> threads;
  for (int index = 0; index < 6; ++index) {
    threads.emplace_back([=] {
      for (int round = 0; round < 1500; ++round) {
        add<<<1, 2, 0, hipStreamPerThread>>>(total, 1);
        if (round % 100 == 0) OK(hipFree(on_device<int>(round + 1)));
      }
    });
  }
  for (auto& thread : threads) thread.join();
  EXPECT(fetch(total), 6 * 1500 * 2);
}

CASE(ok_capture_rules) {
  int *value = on_device<int>(1), *other;
  hipStream_t stream, side;
  hipEvent_t event;
  hipGraph_t graph;
  OK(hipStreamCreate(&stream));
  OK(hipStreamCreate(&side));
  OK(hipEventCreate(&event));
  EXPECT(hipStreamBeginCapture(nullptr, hipStreamCaptureModeGlobal), hipErrorStreamCaptureUnsupported);
  EXPECT(hipStreamEndCapture(stream, &graph), hipErrorIllegalState);

  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  add<<<1, 1, 0, stream>>>(value, 1);
  EXPECT(hipMalloc(&other, 4), hipErrorStreamCaptureUnsupported);
  EXPECT(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated);

  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
  OK(hipMalloc(&other, 4));
  OK(hipEventRecord(event, stream));
  OK(hipStreamWaitEvent(side, event));
  add<<<1, 1, 0, side>>>(value, 1);
  EXPECT(hipStreamEndCapture(side, &graph), hipErrorStreamCaptureUnmatched);
  EXPECT(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureUnjoined);
  EXPECT(fetch(value), 0);

  hipGraphNode_t nodes[2];
  hipGraphExec_t exec;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddEmptyNode(&nodes[0], graph, nullptr, 0));
  OK(hipGraphAddEmptyNode(&nodes[1], graph, nodes, 1));
  OK(hipGraphAddDependencies(graph, nodes + 1, nodes, 1));
  EXPECT(hipGraphInstantiateWithFlags(&exec, graph, 0), hipErrorInvalidValue);
}

// CUDA allows the copy and the fill: the capture is relaxed, on a stream that does not block.
CASE(ok_no_thread_may_block_during_a_capture) {
  int *value = on_device<int>(1), copy;
  hipStream_t stream;
  hipGraph_t graph;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  const auto breaks_it = [&](auto call, hipError_t error) {
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
    std::thread([&] { EXPECT(call(), error); }).join();
    EXPECT(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated);
  };
  breaks_it([&] { return hipMemcpy(&copy, value, 4, hipMemcpyDefault); }, hipErrorStreamCaptureImplicit);
  breaks_it([&] { return hipMemset(value, 0, 4); }, hipErrorStreamCaptureImplicit);
  breaks_it(hipDeviceSynchronize, hipErrorStreamCaptureUnsupported);
}

CASE(ok_settings_wait_for_the_end_of_a_capture) {
  hipStream_t stream;
  hipGraph_t graph;
  hipMemPool_t pool;
  hipStreamCaptureStatus status;
  void* managed;
  OK(hipMallocManaged(&managed, 4));
  OK(hipStreamCreate(&stream));
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  EXPECT(hipDeviceSetCacheConfig(hipFuncCachePreferL1), hipErrorStreamCaptureUnsupported);
  EXPECT(hipDeviceSetSharedMemConfig(hipSharedMemBankSizeDefault), hipErrorStreamCaptureUnsupported);
  EXPECT(hipStreamIsCapturing(nullptr, &status), hipErrorStreamCaptureImplicit);
  OK(hipStreamIsCapturing(stream, &status));
  EXPECT(status, hipStreamCaptureStatusActive);
  EXPECT(hipDeviceSetMemPool(0, pool), hipErrorStreamCaptureUnsupported);
  EXPECT(hipMemAdvise(managed, 4, hipMemAdviseSetReadMostly, 0), hipErrorStreamCaptureUnsupported);
  EXPECT(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated);
  OK(hipDeviceSetCacheConfig(hipFuncCachePreferL1));
}

CASE(ok_a_user_object_lives_as_long_as_its_graphs) {
  static std::atomic<int> destroyed;
  hipUserObject_t object;
  hipGraph_t graph;
  hipGraphExec_t exec;
  OK(hipUserObjectCreate(&object, nullptr, [](void*) { ++destroyed; }, 2, hipUserObjectNoDestructorSync));
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphRetainUserObject(graph, object, 1, hipGraphUserObjectMove));
  OK(hipUserObjectRelease(object, 1));
  OK(hipGraphInstantiateWithFlags(&exec, graph, 0));
  OK(hipGraphDestroy(graph));
  OK(hipDeviceSynchronize());
  EXPECT(destroyed, 0);
  OK(hipGraphExecDestroy(exec));
  OK(hipDeviceSynchronize());
  EXPECT(destroyed, 1);
}

CASE(ok_fills_of_every_width) {
  uint64_t* value = on_device<uint64_t>(1);
  OK(hipStreamWriteValue64(nullptr, value, 0x1122334455667788, 0));
  OK(hipMemsetD16(value, 0xabcd, 3));
  OK(hipMemsetD32(value, 0x01020304, 1));
  EXPECT(fetch(value), 0x1122abcd01020304);
}

CASE(ok_arrays_need_image_support) {
  int supported, rows[3][4], part[2][2];
  for (int index = 0; index < 12; ++index) rows[index / 4][index % 4] = index;
  OK(hipDeviceGetAttribute(&supported, hipDeviceAttributeImageSupport, 0));
  const hipChannelFormatDesc format = hipCreateChannelDesc<int>();
  hipArray_t array;
  EXPECT(hipMallocArray(&array, &format, 4, 3), supported ? hipSuccess : hipErrorNotSupported);
  if (!supported) return;
  OK(hipMemcpy2DToArray(array, 0, 0, rows, 16, 16, 3, hipMemcpyHostToDevice));
  hipMemcpy3DParms copy = {};
  copy.srcArray = array;
  copy.srcPos = {2, 1, 0};
  copy.dstPtr = {part, 8, 2, 2};
  copy.extent = {2, 2, 1};
  copy.kind = hipMemcpyDeviceToHost;
  OK(hipMemcpy3D(&copy));
  EXPECT(part[0][0] * 100 + part[1][1], 611);
  copy.srcPos.x = 3;
  EXPECT(hipMemcpy3D(&copy), hipErrorInvalidValue);
  OK(hipFreeArray(array));
}

// Every allocation keeps its first and last byte while others come and go, and none takes a byte more.
CASE(ok_random_allocations) {
  std::mt19937 random(1);
  std::vector<std::pair<unsigned char*, size_t>> live;
  for (int step = 0; step < 3000; ++step) {
    const size_t size = 2 + random() % (size_t{4} << random() % 22);
    unsigned char* bytes;
    OK(step % 3 ? hipMalloc(&bytes, size) : hipMallocManaged(&bytes, size));
    EXPECT(uintptr_t(bytes) % 256, 0);
    EXPECT(hipMemset(bytes + 1, 0, size), hipErrorInvalidValue);
    OK(hipMemset(bytes, size % 200, 1));
    ends_of<<<1, 1>>>(bytes, size);
    live.push_back({bytes, size});
    while (!live.empty() && random() % 200 < live.size()) {
      std::swap(live[random() % live.size()], live.back());
      const auto [old, length] = live.back();
      live.pop_back();
      EXPECT(fetch(old + length - 1), length % 200 + 1);
      OK(hipFree(old));
    }
  }
}

CASE(ok_freed_memory_is_given_back) {
  constexpr size_t kSize = 64 << 20;
  for (int round = 0; round < 8; ++round) {
    char* block;
    OK(hipFree(on_device<char>(kSize)));
    OK(hipMallocAsync(&block, kSize, nullptr));
    OK(hipMemsetAsync(block, 1, kSize));
    OK(hipFreeAsync(block, nullptr));
  }
  for (int round = 0; round < 100000; ++round) on_device<int>(4);
  // getrusage's peak would include that of the process that started this one.
  std::ifstream status("/proc/self/status");
  std::string word;
  long peak = 0;
  while (status >> word && word != "VmHWM:") {}
  status >> peak;
  EXPECT(peak > 64 * 1024 && peak < 250 * 1024, true);
}

CASE(ok_reset_frees_everything) {
  size_t before, during, after, total;
  OK(hipMemGetInfo(&before, &total));
  char* block = on_device<char>(1 << 20);
  OK(hipMemGetInfo(&during, &total));
  OK(hipDeviceReset());
  OK(hipMemGetInfo(&after, &total));
  EXPECT(before - during, 1 << 20);
  EXPECT(after, before);
  EXPECT(hipFree(block), hipErrorInvalidValue);
}

CASE(module) {
  hipCtx_t context, current;
  hipModule_t module;
  hipFunction_t function;
  OK(hipInit(0));
  OK(hipCtxCreate(&context, 0, 0));
  OK(hipCtxGetCurrent(&current));
  EXPECT(current, context);
  EXPECT(hipModuleLoad(&module, "no such file"), hipErrorFileNotFound);
  EXPECT(hipModuleLoadData(&module, "neither a bundle nor a code object"), hipErrorInvalidImage);
  if (const hipError_t error = hipModuleLoad(&module, case_argument))
    return (void)puts(hipGetErrorName(error));
  EXPECT(hipModuleGetFunction(&function, module, "missing"), hipErrorNotFound);
  OK(hipModuleGetFunction(&function, module, "scaled"));
  void *bias, *calls;
  OK(hipModuleGetGlobal(&bias, nullptr, module, "bias"));
  OK(hipModuleGetGlobal(&calls, nullptr, module, "calls"));
  struct {
    char factor;
    int* out;
  } packed = {3, on_device<int>(4)};
  void* parameters[] = {&packed.factor, &packed.out};
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, nullptr, parameters, nullptr));
  printf("%d", fetch(packed.out + 3));
  size_t size = sizeof packed;
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   HIP_LAUNCH_PARAM_END};
  OK(hipMemsetD32(bias, 500, 1));
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 4, 1, 1, 0, nullptr, nullptr, extra));
  printf(" %d", fetch(packed.out + 3));
  printf(" %d\n", fetch((int*)calls));
  OK(hipModuleUnload(module));
  OK(hipCtxDestroy(context));
}
