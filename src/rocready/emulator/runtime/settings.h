// The emulated device and the options of a run, as `rocready.emulator.run_environment` passes them.
#pragma once

#include <cstddef>
#include <string>

namespace rocready {

struct Settings {
  std::string gfx;
  std::string card;
  std::string clang;
  unsigned major = 0;  // gfx1201 is 12.0.1, gfx90a is 9.0.10.
  unsigned minor = 0;
  unsigned stepping = 0;
  unsigned wavefront = 0;
  size_t lds_bytes = 0;
  unsigned compute_units = 0;
  size_t vram_bytes = 0;
  bool textures = false;
  bool integrated = false;
  bool checks = true;
  double time_limit = 0;  // Seconds that one kernel may run; 0 is no limit.
  unsigned threads = 1;   // Host threads that run workgroups.
};

// Stops the program if it was not started through rocready.
const Settings& settings();

// The variable ROCREADY_EMULATOR_<name>. Stops the program if it is not set.
std::string setting(const char* name);

}  // namespace rocready
