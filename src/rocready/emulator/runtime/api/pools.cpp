// Stream-ordered allocation. A pool keeps no freed memory, so that a use after the free is caught.
#include <algorithm>
#include <map>
#include <set>

#include "api/allocation.h"
#include "api/streams.h"

struct ihipMemPoolHandle_t : rocready::api::Handle<ihipMemPoolHandle_t> {
  size_t max_size = 0;
  uint64_t used = 0, used_high = 0, reserved_high = 0, release_threshold = 0;
  std::map<hipMemPoolAttr, int> reuse_disabled;
};

namespace rocready::api {
namespace {

struct Pools {
  ihipMemPoolHandle_t standard;
  ihipMemPoolHandle_t of_graphs;
  hipMemPool_t current = &standard;
  std::map<void*, hipMemPool_t> owners;
  std::set<void*> being_freed;
  std::set<void*> graph_addresses;
  std::map<void*, std::shared_ptr<GraphMemory>> handed_out;
};

void count_use(ihipMemPoolHandle_t& pool, size_t size) {
  pool.used += size;
  pool.used_high = std::max(pool.used_high, pool.used);
  pool.reserved_high = std::max(pool.reserved_high, pool.used);
}

void* allocate_in_order(size_t size, ihipMemPoolHandle_t& pool, hipStream_t stream) {
  if (size == 0) return nullptr;
  if (stream_of(stream).capture) {
    hipMemAllocNodeParams params = {};
    params.poolProps.allocType = hipMemAllocationTypePinned;
    params.poolProps.location.type = hipMemLocationTypeDevice;
    params.bytesize = size;
    const auto memory = std::make_shared<GraphMemory>(params);
    submit(stream, AllocateWork{memory});
    return memory->params.dptr;
  }
  require(pool.max_size == 0 || pool.used + size <= pool.max_size, hipErrorOutOfMemory);
  // A loop that never synchronises must not pile up the memory that it has freed.
  if (!lasting<Pools>().being_freed.empty()) wait_for_all();
  void* pointer = allocate_checked(size, memory::Kind::Device);
  lasting<Pools>().owners[pointer] = &pool;
  count_use(pool, size);
  return pointer;
}

uint64_t& pool_counter(ihipMemPoolHandle_t& pool, hipMemPoolAttr attribute) {
  switch (attribute) {
    case hipMemPoolAttrReleaseThreshold: return pool.release_threshold;
    case hipMemPoolAttrReservedMemCurrent:
    case hipMemPoolAttrUsedMemCurrent: return pool.used;
    case hipMemPoolAttrReservedMemHigh: return pool.reserved_high;
    case hipMemPoolAttrUsedMemHigh: return pool.used_high;
    default: fail(hipErrorInvalidValue);
  }
}

bool is_reuse_policy(hipMemPoolAttr attribute) {
  return attribute == hipMemPoolReuseFollowEventDependencies ||
         attribute == hipMemPoolReuseAllowOpportunistic ||
         attribute == hipMemPoolReuseAllowInternalDependencies;
}

hipMemPoolAttr as_pool_attribute(hipGraphMemAttributeType attribute) {
  switch (attribute) {
    case hipGraphMemAttrUsedMemCurrent: return hipMemPoolAttrUsedMemCurrent;
    case hipGraphMemAttrUsedMemHigh: return hipMemPoolAttrUsedMemHigh;
    case hipGraphMemAttrReservedMemCurrent: return hipMemPoolAttrReservedMemCurrent;
    case hipGraphMemAttrReservedMemHigh: return hipMemPoolAttrReservedMemHigh;
    default: fail(hipErrorInvalidValue);
  }
}

void set_pool_counter(ihipMemPoolHandle_t& pool, hipMemPoolAttr attribute, const void* value) {
  const uint64_t number = at(static_cast<const uint64_t*>(value));
  uint64_t& counter = pool_counter(pool, attribute);
  require(&counter != &pool.used && (number == 0 || attribute == hipMemPoolAttrReleaseThreshold));
  counter = number;
}

}  // namespace

GraphMemory::GraphMemory(const hipMemAllocNodeParams& asked) : params(asked) {
  require(asked.bytesize > 0 && asked.poolProps.location.id == 0);
  params.accessDescs = nullptr;
  params.accessDescCount = 0;
  params.dptr = allocate_checked(asked.bytesize, memory::Kind::Device);
  lasting<Pools>().graph_addresses.insert(params.dptr);
}

GraphMemory::~GraphMemory() {
  lasting<Pools>().graph_addresses.erase(params.dptr);
  enqueue([pointer = params.dptr] { memory::release(pointer); });
}

void hand_out(const std::shared_ptr<GraphMemory>& memory) {
  Pools& pools = lasting<Pools>();
  if (pools.handed_out.insert({memory->params.dptr, memory}).second) {
    count_use(pools.of_graphs, memory->params.bytesize);
  }
}

bool is_handed_out(const GraphMemory& memory) {
  return lasting<Pools>().handed_out.count(memory.params.dptr);
}

Ticket free_in_order(void* pointer) {
  Pools& pools = lasting<Pools>();
  const memory::Allocation allocation = allocation_of(pointer);
  if (pools.graph_addresses.count(pointer)) {
    require(pools.handed_out.erase(pointer));
    pools.of_graphs.used -= allocation.size;
    return enqueue([] {});
  }
  require(allocation.base == reinterpret_cast<uintptr_t>(pointer) && memory::in_arena(allocation.base) &&
          !(allocation.flags & memory::kOutlivesReset) && pools.being_freed.insert(pointer).second);
  if (const auto owner = pools.owners.extract(pointer);
      owner && ihipMemPoolHandle_t::exists(owner.mapped())) {
    owner.mapped()->used -= allocation.size;
  }
  return enqueue([pointer] {
    memory::release(pointer);
    const std::lock_guard lock(api_mutex());
    lasting<Pools>().being_freed.erase(pointer);
  });
}

void reset_pools() {
  Pools& pools = lasting<Pools>();
  pools.standard = pools.of_graphs = {};
  pools.current = &pools.standard;
  pools.owners.clear();
  pools.handed_out.clear();
}

}  // namespace rocready::api

using namespace rocready;
using namespace rocready::api;

extern "C" {

hipError_t hipMallocAsync(void** pointer, size_t size, hipStream_t stream) {
  return entry([&] {
    at(pointer) = nullptr;
    *pointer = allocate_in_order(size, *lasting<Pools>().current, stream);
  });
}

hipError_t hipMallocFromPoolAsync(void** pointer, size_t size, hipMemPool_t pool, hipStream_t stream) {
  return entry([&] {
    at(pointer) = nullptr;
    *pointer = allocate_in_order(size, live(pool), stream);
  });
}

hipError_t hipFreeAsync(void* pointer, hipStream_t stream) {
  return entry([&] {
    if (!pointer) return;
    require(!stream_of(stream).capture || lasting<Pools>().graph_addresses.count(pointer));
    submit(stream, FreeWork{pointer});
  });
}

hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties) {
  return entry([&] {
    require(pool && at(properties).allocType == hipMemAllocationTypePinned);
    require(properties->location.type == hipMemLocationTypeDevice && properties->location.id == 0);
    refuse_during_capture();
    *pool = new ihipMemPoolHandle_t;
    (*pool)->max_size = properties->maxSize;
  });
}

hipError_t hipMemPoolDestroy(hipMemPool_t pool) {
  return entry([&] {
    Pools& pools = lasting<Pools>();
    require(&live(pool) != &pools.standard);
    refuse_during_capture();
    if (pools.current == pool) pools.current = &pools.standard;
    delete pool;
  });
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int device) {
  return entry([&] {
    require_device(device);
    at(pool) = &lasting<Pools>().standard;
  });
}

hipError_t hipDeviceGetMemPool(hipMemPool_t* pool, int device) {
  return entry([&] {
    require_device(device);
    at(pool) = lasting<Pools>().current;
  });
}

hipError_t hipDeviceSetMemPool(int device, hipMemPool_t pool) {
  return entry([&] {
    require_device(device);
    refuse_during_capture();
    lasting<Pools>().current = &live(pool);
  });
}

hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t) {
  return entry([&] { live(pool); });
}

hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return entry([&] {
    if (is_reuse_policy(attribute)) {
      at(static_cast<int*>(value)) = !live(pool).reuse_disabled[attribute];
    } else {
      at(static_cast<uint64_t*>(value)) = pool_counter(live(pool), attribute);
    }
  });
}

hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return entry([&] {
    if (!is_reuse_policy(attribute)) return set_pool_counter(live(pool), attribute, value);
    live(pool).reuse_disabled[attribute] = !at(static_cast<int*>(value));
  });
}

// The one device always has full access to its own pools.
hipError_t hipMemPoolSetAccess(hipMemPool_t pool, const hipMemAccessDesc* wanted, size_t count) {
  return entry([&] {
    live(pool);
    for (size_t index = 0; index < count; ++index) {
      require_device((&at(wanted))[index].location.id);
      require(wanted[index].flags == hipMemAccessFlagsProtReadWrite, hipErrorInvalidDevice);
    }
  });
}

hipError_t hipMemPoolGetAccess(hipMemAccessFlags* flags, hipMemPool_t pool, hipMemLocation* location) {
  return entry([&] {
    live(pool);
    require(at(location).type == hipMemLocationTypeDevice && location->id == 0);
    at(flags) = hipMemAccessFlagsProtReadWrite;
  });
}

hipError_t hipDeviceGetGraphMemAttribute(int device, hipGraphMemAttributeType attribute, void* value) {
  return entry([&] {
    require_device(device);
    at(static_cast<uint64_t*>(value)) =
        pool_counter(lasting<Pools>().of_graphs, as_pool_attribute(attribute));
  });
}

hipError_t hipDeviceSetGraphMemAttribute(int device, hipGraphMemAttributeType attribute, void* value) {
  return entry([&] {
    require_device(device);
    set_pool_counter(lasting<Pools>().of_graphs, as_pool_attribute(attribute), value);
  });
}

hipError_t hipDeviceGraphMemTrim(int device) {
  return entry([&] { require_device(device); });
}

}  // extern "C"
