#include "base/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace npuscope {

Error usage_error(const std::string& message) { return {ErrorKind::usage, message}; }

Error input_error(const std::filesystem::path& file, std::string_view cause) {
  return {ErrorKind::input, fmt::format("{}: {}", file.native(), cause)};
}

Error errno_error(ErrorKind kind, const std::filesystem::path& file, std::string_view action) {
  const int code = errno;
  return {kind, fmt::format("{}: {}: {}", file.native(), action, std::generic_category().message(code))};
}

}  // namespace npuscope
