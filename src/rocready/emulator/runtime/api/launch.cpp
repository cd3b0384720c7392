// Kernel launches. The checks, their order and their error codes are those of ROCm's runtime.
#include <cxxabi.h>

#include <cstdio>
#include <cstring>

#include "api/device.h"
#include "api/streams.h"
#include "report.h"
#include "settings.h"

namespace rocready::api {
namespace {

struct Configuration {
  dim3 grid, block;
  size_t lds_bytes;
  hipStream_t stream;
};

// A stack, because the arguments of one launch may make another.
std::vector<Configuration>& configurations() {
  static thread_local auto* const stack = new std::vector<Configuration>;
  return *stack;
}

// `kernel<<<...>>>(...)` has no result, so the program learns of a refusal only if it asks.
thread_local bool launched_with_chevrons = false;

uint64_t volume(dim3 size) { return uint64_t{size.x} * size.y * size.z; }

bool is_valid_shape(dim3 grid, dim3 block) {
  const auto fits = [](uint64_t blocks, uint64_t threads) {
    return blocks > 0 && threads > 0 && threads <= kMaxThreadsPerBlock && blocks * threads <= UINT32_MAX;
  };
  constexpr unsigned kGfx12Rows = 1 << 16;
  return fits(grid.x, block.x) && fits(grid.y, block.y) && fits(grid.z, block.z) &&
         volume(block) <= kMaxThreadsPerBlock &&
         (settings().major < 12 || (grid.y <= kGfx12Rows && grid.z <= kGfx12Rows));
}

std::vector<char> pack_arguments(const engine::Kernel& kernel, void** parameters, void** extra) {
  std::vector<char> packed(kernel.argument_bytes);
  require(!(parameters && extra) && (parameters || extra || kernel.arguments.empty()));
  if (extra) {
    require(extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER && extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE &&
            extra[4] == HIP_LAUNCH_PARAM_END && (extra[1] || packed.empty()));
  }
  for (size_t index = 0; index < kernel.arguments.size(); ++index) {
    const auto [offset, size] = kernel.arguments[index];
    const void* value = extra ? static_cast<char*>(extra[1]) + offset : parameters[index];
    require(value);
    std::memcpy(packed.data() + offset, value, size);
  }
  return packed;
}

// The module API says hipErrorInvalidValue where the runtime API says hipErrorInvalidConfiguration.
KernelWork module_kernel_work(hipFunction_t function, dim3 grid, dim3 block, size_t lds_bytes,
                              void** parameters, void** extra, bool cooperative) {
  require(function, hipErrorInvalidHandle);
  require(is_valid_shape(grid, block));
  return kernel_work(function, grid, block, lds_bytes, parameters, extra, cooperative);
}

void submit_timed(hipStream_t stream, KernelWork work, hipEvent_t start, hipEvent_t end) {
  if (start) submit(stream, RecordWork{start});
  submit(stream, std::move(work));
  if (end) submit(stream, RecordWork{end});
}

void note_refusal(const void* function, dim3 grid, dim3 block, size_t lds_bytes, hipError_t error) {
  // The other errors have been reported where they arose.
  if (error == hipErrorNoBinaryForGpu || device_error != hipSuccess) return;
  const auto text = [](dim3 size) {
    return "(" + std::to_string(size.x) + "," + std::to_string(size.y) + "," + std::to_string(size.z) + ")";
  };
  const char* name = hipKernelNameRefByPtr(function, nullptr);
  char* readable = name ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr) : nullptr;
  report_unless_checked("kernel " +
                        std::string(readable ? readable
                                    : name   ? name
                                             : "?") +
                        " did not run, and the "
                        "program never checked: " +
                        settings().gfx + " refuses its launch with grid " + text(grid) + ", block " +
                        text(block) + " and " + std::to_string(lds_bytes) +
                        " bytes of dynamic shared memory (" + hipGetErrorName(error) + ")");
  std::free(readable);
}

// The other attributes are hints about caches and scheduling.
bool asks_for_cooperation(const hipLaunchAttribute* attributes, unsigned count) {
  require(attributes || count == 0);
  for (unsigned index = 0; index < count; ++index) {
    if (attributes[index].id == hipLaunchAttributeCooperative) return attributes[index].val.cooperative;
  }
  return false;
}

}  // namespace

KernelWork kernel_work(const void* given, dim3 grid, dim3 block, size_t lds_bytes, void** parameters,
                       void** extra, bool cooperative) {
  const ihipModuleSymbol_t& function = function_of(given);
  const engine::Kernel& kernel = *function.kernel;
  require(is_valid_shape(grid, block), hipErrorInvalidConfiguration);
  require(lds_bytes <= settings().lds_bytes && lds_bytes + kernel.static_lds_bytes <= settings().lds_bytes);
  std::vector<char> arguments = pack_arguments(kernel, parameters, extra);
  require(volume(block) <= kernel.max_threads_per_block, hipErrorLaunchFailure);
  if (cooperative) {
    const uint64_t room = multiprocessors() * blocks_per_multiprocessor(function, volume(block), lds_bytes);
    require(volume(grid) <= room, hipErrorCooperativeLaunchTooLarge);
  }
  return {function.module,     &kernel, given, grid, block, unsigned(lds_bytes), cooperative,
          std::move(arguments)};
}

void perform(const KernelWork& work) {
  engine::Launch launch;
  launch.grid = {work.grid.x, work.grid.y, work.grid.z};
  launch.block = {work.block.x, work.block.y, work.block.z};
  launch.dynamic_lds_bytes = work.lds_bytes;
  launch.arguments = work.arguments.data();
  launch.cooperative = work.cooperative;
  launch.stack_bytes = lasting<Limits>().stack_bytes;
  launch.heap_bytes = lasting<Limits>().heap_bytes;
  note_launch();
  const auto fault = work.module->run(*work.kernel, launch);
  if (!fault) return;
  // A program can mean to trap or to assert, and go on to handle the error. Nothing else is survived.
  if (fault->id != "trap" && fault->id != "assertion")
    stop(fault->id, fault->message, fault->path, fault->line);
  std::fflush(stdout);
  report(fault->id, fault->message, fault->path, fault->line);
  // A failed assertion ends in a trap, so HIP never says hipErrorAssert.
  device_error.store(hipErrorLaunchFailure);
}

}  // namespace rocready::api

using namespace rocready;
using namespace rocready::api;

extern "C" {

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t lds_bytes, hipStream_t stream) {
  configurations().push_back({grid, block, lds_bytes, stream});
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* lds_bytes, hipStream_t* stream) {
  if (configurations().empty()) return refuse(hipErrorMissingConfiguration);
  const Configuration top = configurations().back();
  configurations().pop_back();
  *grid = top.grid;
  *block = top.block;
  *lds_bytes = top.lds_bytes;
  *stream = top.stream;
  launched_with_chevrons = true;
  return hipSuccess;
}

hipError_t hipExtLaunchKernel(const void* function, dim3 grid, dim3 block, void** parameters,
                              size_t lds_bytes, hipStream_t stream, hipEvent_t start, hipEvent_t end, int) {
  return entry(
      [&] { submit_timed(stream, kernel_work(function, grid, block, lds_bytes, parameters), start, end); });
}

hipError_t hipLaunchKernel(const void* function, dim3 grid, dim3 block, void** parameters, size_t lds_bytes,
                           hipStream_t stream) {
  const hipError_t error =
      hipExtLaunchKernel(function, grid, block, parameters, lds_bytes, stream, nullptr, nullptr, 0);
  // An empty grid loses no work, and CUDA refuses it too.
  if (std::exchange(launched_with_chevrons, false) && error != hipSuccess && volume(grid) > 0) {
    note_refusal(function, grid, block, lds_bytes, error);
  }
  return error;
}

hipError_t hipLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** parameters,
                                      unsigned lds_bytes, hipStream_t stream) {
  return entry(
      [&] { submit(stream, kernel_work(function, grid, block, lds_bytes, parameters, nullptr, true)); });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                                 hipStream_t stream, void** parameters, void** extra) {
  return entry([&] {
    submit(stream, module_kernel_work(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                                      lds_bytes, parameters, extra, false));
  });
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                            unsigned grid_z, unsigned block_x, unsigned block_y,
                                            unsigned block_z, unsigned lds_bytes, hipStream_t stream,
                                            void** parameters) {
  return entry([&] {
    submit(stream, module_kernel_work(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                                      lds_bytes, parameters, nullptr, true));
  });
}

// Its grid is counted in threads.
EXPORTED hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t all_x, uint32_t all_y,
                                             uint32_t all_z, uint32_t block_x, uint32_t block_y,
                                             uint32_t block_z, size_t lds_bytes, hipStream_t stream,
                                             void** parameters, void** extra, hipEvent_t start,
                                             hipEvent_t end, uint32_t) {
  return entry([&] {
    const dim3 block(std::min(block_x, all_x), std::min(block_y, all_y), std::min(block_z, all_z));
    require(volume(block) > 0, hipErrorInvalidConfiguration);
    require(all_x % block.x == 0 && all_y % block.y == 0 && all_z % block.z == 0);
    const dim3 grid(all_x / block.x, all_y / block.y, all_z / block.z);
    submit_timed(stream, module_kernel_work(function, grid, block, lds_bytes, parameters, extra, false),
                 start, end);
  });
}

hipError_t hipLaunchKernelExC(const hipLaunchConfig_t* config, const void* function, void** parameters) {
  return entry([&] {
    require(config, hipErrorInvalidConfiguration);
    submit(config->stream,
           kernel_work(function, config->gridDim, config->blockDim, config->dynamicSmemBytes, parameters,
                       nullptr, asks_for_cooperation(config->attrs, config->numAttrs)));
  });
}

hipError_t hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG* given, hipFunction_t function, void** parameters,
                                void** extra) {
  return entry([&] {
    const HIP_LAUNCH_CONFIG& config = at(given);
    submit(config.hStream,
           module_kernel_work(function, {config.gridDimX, config.gridDimY, config.gridDimZ},
                              {config.blockDimX, config.blockDimY, config.blockDimZ}, config.sharedMemBytes,
                              parameters, extra, asks_for_cooperation(config.attrs, config.numAttrs)));
  });
}

}  // extern "C"
