// Graphs built node by node: child graphs, clones, updates, disabled nodes, forked capture, graph memory.
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define CHECK(call)                                                          \
  do {                                                                       \
    if (cudaError_t error = (call)) {                                        \
      fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(error)); \
      exit(1);                                                               \
    }                                                                        \
  } while (0)

constexpr int kCount = 4;
int *data, *pinned;
cudaStream_t stream;

__global__ void affine(int *values, int factor, int offset) {
  values[threadIdx.x] = values[threadIdx.x] * factor + offset + threadIdx.x;
}

void CUDART_CB show(void *label) {
  printf("%s: %d %d %d %d\n", *static_cast<const char **>(label), pinned[0], pinned[1], pinned[2], pinned[3]);
}

const char *label;

void launch(cudaGraphExec_t exec, const char *name) {
  label = name;
  CHECK(cudaGraphLaunch(exec, stream));
  CHECK(cudaStreamSynchronize(stream));
}

void by_hand() {
  cudaGraph_t graph, child, copy;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphCreate(&child, 0));
  int factor = 2, offset = 1;
  void *arguments[] = {&data, &factor, &offset};
  cudaKernelNodeParams kernel = {};
  kernel.func = (void *)affine;
  kernel.gridDim = dim3(1);
  kernel.blockDim = dim3(kCount);
  kernel.kernelParams = arguments;
  cudaMemsetParams fill = {};
  fill.dst = data;
  fill.value = 5;
  fill.elementSize = 4;
  fill.width = kCount;
  fill.height = 1;
  cudaHostNodeParams host = {show, &label};

  // Added last to first, so that only the edges give the order.
  cudaGraphNode_t print, fetch, nested, inner, scale, clear;
  CHECK(cudaGraphAddHostNode(&print, graph, nullptr, 0, &host));
  CHECK(cudaGraphAddMemcpyNode1D(&fetch, graph, nullptr, 0, pinned, data, kCount * 4, cudaMemcpyDeviceToHost));
  CHECK(cudaGraphAddKernelNode(&inner, child, nullptr, 0, &kernel));
  CHECK(cudaGraphAddChildGraphNode(&nested, graph, nullptr, 0, child));
  CHECK(cudaGraphDestroy(child));
  factor = 10;
  CHECK(cudaGraphAddKernelNode(&scale, graph, nullptr, 0, &kernel));
  CHECK(cudaGraphAddMemsetNode(&clear, graph, nullptr, 0, &fill));
  const cudaGraphNode_t chain[] = {clear, scale, nested, fetch, print};
#if CUDART_VERSION >= 13000
  CHECK(cudaGraphAddDependencies(graph, chain, chain + 1, nullptr, 4));
#else
  CHECK(cudaGraphAddDependencies(graph, chain, chain + 1, 4));
#endif
  size_t nodes, roots;
  CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
  CHECK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  printf("%zu nodes, %zu root\n", nodes, roots);

  cudaGraphExec_t exec;
  CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  launch(exec, "built");
  factor = 100;
  CHECK(cudaGraphKernelNodeSetParams(scale, &kernel));
  launch(exec, "graph changed");
  CHECK(cudaGraphExecKernelNodeSetParams(exec, scale, &kernel));
  launch(exec, "executable changed");
  CHECK(cudaGraphNodeSetEnabled(exec, scale, 0));
  launch(exec, "disabled");
  CHECK(cudaGraphNodeSetEnabled(exec, scale, 1));

  cudaGraphNode_t twin;
  CHECK(cudaGraphClone(&copy, graph));
  CHECK(cudaGraphNodeFindInClone(&twin, clear, copy));
  fill.value = 7;
  CHECK(cudaGraphMemsetNodeSetParams(twin, &fill));
  cudaGraphExecUpdateResultInfo result;
  CHECK(cudaGraphExecUpdate(exec, copy, &result));
  launch(exec, "updated from a clone");
  CHECK(cudaGraphAddEmptyNode(&twin, copy, nullptr, 0));
  const bool refused = cudaGraphExecUpdate(exec, copy, &result) == cudaErrorGraphExecUpdateFailure;
  printf("new shape: refused %d, topology %d\n", refused, result.result == cudaGraphExecUpdateErrorTopologyChanged);
  (void)cudaGetLastError();
  CHECK(cudaGraphDestroy(copy));
  CHECK(cudaGraphDestroy(graph));
  launch(exec, "after its graph is gone");
  CHECK(cudaGraphExecDestroy(exec));
}

void by_capture() {
  cudaStream_t side;
  cudaEvent_t fork, join;
  CHECK(cudaStreamCreate(&side));
  CHECK(cudaEventCreate(&fork));
  CHECK(cudaEventCreate(&join));
  CHECK(cudaMemset(data, 0, kCount * 4));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  int *scratch;
  CHECK(cudaMallocAsync(&scratch, kCount * 4, stream));
  CHECK(cudaMemcpyAsync(scratch, data, kCount * 4, cudaMemcpyDeviceToDevice, stream));
  CHECK(cudaEventRecord(fork, stream));
  CHECK(cudaStreamWaitEvent(side, fork));
  affine<<<1, 2, 0, stream>>>(scratch, 2, 1);
  affine<<<1, 2, 0, side>>>(scratch + 2, 3, 5);
  cudaStreamCaptureStatus status;
  CHECK(cudaStreamIsCapturing(side, &status));
  printf("the side stream is captured: %d\n", status == cudaStreamCaptureStatusActive);
  CHECK(cudaEventRecord(join, side));
  CHECK(cudaStreamWaitEvent(stream, join));
  CHECK(cudaMemcpyAsync(data, scratch, kCount * 4, cudaMemcpyDeviceToDevice, stream));
  CHECK(cudaFreeAsync(scratch, stream));
  CHECK(cudaMemcpyAsync(pinned, data, kCount * 4, cudaMemcpyDeviceToHost, stream));
  CHECK(cudaLaunchHostFunc(stream, show, &label));
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
  for (int round = 0; round < 3; ++round) launch(exec, "captured");
  CHECK(cudaGraphExecDestroy(exec));
  CHECK(cudaGraphDestroy(graph));
}

int main() {
  CHECK(cudaMalloc(&data, kCount * 4));
  CHECK(cudaMallocHost(&pinned, kCount * 4));
  CHECK(cudaStreamCreate(&stream));
  by_hand();
  by_capture();
  return 0;
}
