#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace npuscope {

enum class ErrorKind : std::uint8_t { usage, input, output, interrupted };

// Ends a command. The message names the file, the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

Error usage_error(const std::string& message);
Error input_error(const std::filesystem::path& file, std::string_view cause);
// For a failed system call: "<file>: <action>: <what errno says>".
Error errno_error(ErrorKind kind, const std::filesystem::path& file, std::string_view action);

}  // namespace npuscope
