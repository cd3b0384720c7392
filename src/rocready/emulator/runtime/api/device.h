// The emulated device's limits, and how many blocks of a kernel fit on it.
#pragma once

#include "api/modules.h"

namespace rocready::api {

constexpr unsigned kMaxThreadsPerBlock = 1024;

// What hipDeviceSetLimit changes.
struct Limits {
  std::atomic<size_t> stack_bytes{1024};
  std::atomic<size_t> heap_bytes{size_t{8} << 20};
};

// As HIP counts them: on RDNA, a multiprocessor is a pair of compute units.
unsigned multiprocessors();

unsigned registers_per_multiprocessor();

unsigned blocks_per_multiprocessor(const ihipModuleSymbol_t& function, unsigned block_size, size_t lds_bytes);

// How much a program can allocate: the card's memory, or less on a host that has less.
size_t usable_memory();

}  // namespace rocready::api
