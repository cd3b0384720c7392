// The entry points that copy and fill linear and pitched memory.
#include "api/streams.h"

using namespace rocready;
using namespace rocready::api;

namespace {

CopyWork copy_2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                 hipMemcpyKind kind) {
  require(width <= to_pitch && width <= from_pitch, hipErrorInvalidPitchValue);
  return copy_work(Side{to, to_pitch, height}, Side{from, from_pitch, height}, {width, height, 1}, kind);
}

CopyWork copy_2d(const hip_Memcpy2D& p) {
  return copy_work(HIP_MEMCPY3D{
      p.srcXInBytes,  p.srcY,   0, 0, p.srcMemoryType, p.srcHost, p.srcDevice, p.srcArray, p.srcPitch, 0,
      p.dstXInBytes,  p.dstY,   0, 0, p.dstMemoryType, p.dstHost, p.dstDevice, p.dstArray, p.dstPitch, 0,
      p.WidthInBytes, p.Height, 1});
}

template <class T>
FillWork fill_2d(void* to, size_t pitch, T value, size_t width, size_t height) {
  return fill_work({static_cast<char*>(to), pitch, 0}, {width, height, 1}, sizeof(T), value);
}

FillWork fill_3d(hipPitchedPtr to, int value, hipExtent extent) {
  return fill_work({static_cast<char*>(to.ptr), to.pitch, to.pitch * to.ysize}, extent, 1, uint8_t(value));
}

}  // namespace

// Each transfer comes as NAME, which waits, and NAMEAsync, which takes a stream after the same parameters.
#define COPY(name, work, ...)                               \
  hipError_t name(__VA_ARGS__) {                            \
    return entry([&] { submit_and_wait(work); });           \
  }                                                         \
  hipError_t name##Async(__VA_ARGS__, hipStream_t stream) { \
    return entry([&] { submit_copy(stream, work); });       \
  }
#define FILL(name, work, ...)                               \
  hipError_t name(__VA_ARGS__) {                            \
    return entry([&] { submit_and_wait(work); });           \
  }                                                         \
  hipError_t name##Async(__VA_ARGS__, hipStream_t stream) { \
    return entry([&] { submit(stream, work); });            \
  }

extern "C" {

COPY(hipMemcpy, copy_work(to, from, size, kind), void* to, const void* from, size_t size, hipMemcpyKind kind)
COPY(hipMemcpyHtoD, copy_work(to, from, size, hipMemcpyHostToDevice), void* to, const void* from, size_t size)
COPY(hipMemcpyDtoH, copy_work(to, from, size, hipMemcpyDeviceToHost), void* to, void* from, size_t size)
COPY(hipMemcpyDtoD, copy_work(to, from, size, hipMemcpyDeviceToDevice), void* to, void* from, size_t size)
COPY(hipMemcpyPeer,
     (require_device(to_device | from_device), copy_work(to, from, size, hipMemcpyDeviceToDevice)), void* to,
     int to_device, const void* from, int from_device, size_t size)
COPY(hipMemcpyToSymbol, copy_to_symbol(symbol, from, size, offset, kind), const void* symbol,
     const void* from, size_t size, size_t offset, hipMemcpyKind kind)
COPY(hipMemcpyFromSymbol, copy_from_symbol(to, symbol, size, offset, kind), void* to, const void* symbol,
     size_t size, size_t offset, hipMemcpyKind kind)
COPY(hipMemcpy2D, copy_2d(to, to_pitch, from, from_pitch, width, height, kind), void* to, size_t to_pitch,
     const void* from, size_t from_pitch, size_t width, size_t height, hipMemcpyKind kind)
COPY(hipMemcpyParam2D, copy_2d(at(params)), const hip_Memcpy2D* params)
COPY(hipMemcpy3D, copy_work(at(params)), const hipMemcpy3DParms* params)
COPY(hipDrvMemcpy3D, copy_work(at(params)), const HIP_MEMCPY3D* params)

hipError_t hipDrvMemcpy2DUnaligned(const hip_Memcpy2D* params) { return hipMemcpyParam2D(params); }

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t size, hipMemcpyKind kind,
                               hipStream_t stream) {
  return entry([&] {
    forbid_in_capture(stream_of(stream));
    submit(stream, copy_work(to, from, size, kind));
    wait_for(stream_of(stream).last);
  });
}

FILL(hipMemset, fill_2d<uint8_t>(to, 0, value, size, 1), void* to, int value, size_t size)
FILL(hipMemsetD8, fill_2d(to, 0, value, count, 1), void* to, unsigned char value, size_t count)
FILL(hipMemsetD16, fill_2d(to, 0, value, count, 1), void* to, unsigned short value, size_t count)
FILL(hipMemsetD32, fill_2d(to, 0, value, count, 1), void* to, int value, size_t count)
FILL(hipMemset2D, fill_2d<uint8_t>(to, pitch, value, width, height), void* to, size_t pitch, int value,
     size_t width, size_t height)
FILL(hipMemset3D, fill_3d(to, value, extent), hipPitchedPtr to, int value, hipExtent extent)

hipError_t hipStreamWriteValue32(hipStream_t stream, void* to, uint32_t value, unsigned) {
  return hipMemsetD32Async(to, value, 1, stream);
}

hipError_t hipStreamWriteValue64(hipStream_t stream, void* to, uint64_t value, unsigned) {
  return entry([&] { submit(stream, fill_2d(to, 0, value, 1, 1)); });
}

}  // extern "C"

#undef COPY
#undef FILL
