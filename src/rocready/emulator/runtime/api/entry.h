// What every HIP entry point shares: the lock, error codes, and handles that can be checked.
#pragma once

#include <hip/hip_runtime_api.h>

#include <atomic>
#include <mutex>
#include <string>
#include <utility>

// For an entry point that HIP's public headers do not declare.
#define EXPORTED __attribute__((visibility("default")))

namespace rocready::api {

// Ends the current entry point with `error`.
[[noreturn]] void fail(hipError_t error);

inline void require(bool condition, hipError_t error = hipErrorInvalidValue) {
  if (!condition) fail(error);
}

// What an argument points to. A null pointer is hipErrorInvalidValue.
template <class T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// There is one device.
inline void require_device(int device) { require(device == 0, hipErrorInvalidDevice); }

// Stops the program and names `what`.
[[noreturn]] void not_emulated(const std::string& what);

// One lock guards all of the API's state. It is released while work runs and while a thread waits for it.
std::mutex& api_mutex();

// Releases the lock for as long as it lives, to run a kernel or the program's own code.
class OutsideApi {
 public:
  OutsideApi();
  ~OutsideApi();

 private:
  bool was_inside_;
};

// After a trap or a failed assertion in a kernel, every call fails with this, hipDeviceReset too.
inline std::atomic<hipError_t> device_error{hipSuccess};

// Set for the length of a call to one of the `_spt` entry points, where the null stream is the thread's own.
inline thread_local bool per_thread_call = false;

// A refused launch. It is reported as the program exits, unless the program asks for the last error first.
void report_unless_checked(const std::string& message);

hipError_t enter(void (*body)(const void*), const void* closure);

// Runs `body` under the lock, turns `fail` into the return value and keeps HIP's last error.
template <class Body>
hipError_t entry(const Body& body) {
  return enter([](const void* closure) { (*static_cast<const Body*>(closure))(); }, &body);
}

inline hipError_t refuse(hipError_t error) {
  return entry([&] { fail(error); });
}

// State that is never destroyed, because programs call HIP from their own static destructors.
template <class T>
T& lasting() {
  static T& only = *new T;
  return only;
}

void remember_handle(const void* handle, const void* kind);
void forget_handle(const void* handle);
bool is_handle(const void* handle, const void* kind);

// The base of what a program holds a pointer to, so that a stale or wrong one is an error and not a crash.
template <class T>
struct Handle {
  Handle() { remember_handle(static_cast<T*>(this), &kind); }
  Handle(const Handle&) : Handle() {}
  Handle& operator=(const Handle&) { return *this; }
  ~Handle() { forget_handle(static_cast<T*>(this)); }

  static bool exists(const void* handle) { return is_handle(handle, &kind); }

 private:
  static inline char kind;
};

template <class T>
T& live(T* handle, hipError_t error = hipErrorInvalidValue) {
  require(T::exists(handle), error);
  return *handle;
}

}  // namespace rocready::api
