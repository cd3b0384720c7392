#include "settings.h"

#include <cstdlib>

#include "report.h"

namespace rocready {
namespace {

unsigned long long number(const char* name) { return std::strtoull(setting(name).c_str(), nullptr, 10); }

Settings read_settings() {
  Settings read;
  read.gfx = setting("GFX");
  read.card = setting("CARD");
  read.clang = setting("CLANG");
  const size_t length = read.gfx.size();
  if (length < 6) stop("emulator-setup", "'" + read.gfx + "' is not a gfx target");
  read.major = std::strtoul(read.gfx.substr(3, length - 5).c_str(), nullptr, 10);
  read.minor = std::strtoul(read.gfx.substr(length - 2, 1).c_str(), nullptr, 16);
  read.stepping = std::strtoul(read.gfx.substr(length - 1).c_str(), nullptr, 16);
  read.wavefront = number("WAVEFRONT");
  read.lds_bytes = number("LDS_BYTES");
  read.compute_units = number("COMPUTE_UNITS");
  read.vram_bytes = number("VRAM_BYTES");
  read.textures = number("TEXTURES");
  read.integrated = number("INTEGRATED");
  read.checks = number("CHECKS");
  // Whole milliseconds, because the program's locale decides how a decimal point is read.
  read.time_limit = number("TIME_LIMIT_MS") / 1000.0;
  read.threads = number("THREADS");
  return read;
}

}  // namespace

std::string setting(const char* name) {
  const std::string variable = std::string("ROCREADY_EMULATOR_") + name;
  const char* value = std::getenv(variable.c_str());
  if (!value) stop("emulator-setup", variable + " is not set: start this program with `rocready emulate`");
  return value;
}

const Settings& settings() {
  // Never destroyed: programs call HIP from their own static destructors.
  static const Settings& read = *new Settings(read_settings());
  return read;
}

}  // namespace rocready
