#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "dump/dump.h"

// What the names of a dump's files say. The views point into the name.
namespace npuscope::dump::mindspore {

inline constexpr std::string_view kParameterType = "Parameter";

// One run of one node.
struct Launch {
  // Empty in a .bin file's name.
  std::string_view op_type;
  // Short or whole, and with its slashes spelled as the version does.
  std::string_view op_name;
  std::uint32_t task = 0;
  std::optional<std::uint32_t> stream;
  // Microseconds; 0 where there is none.
  std::uint64_t timestamp = 0;
};

struct TensorName {
  Launch launch;
  Role role = Role::output;
  std::uint32_t slot = 0;
  std::string_view format;
  // The type before it was widened for NumPy; empty before 2.4.
  std::string_view dtype;
};

enum class FileKind : std::uint8_t { npy, bin, dump_data, overflow_record };

struct FileName {
  FileKind kind = FileKind::npy;
  // Of a DumpData file or an overflow record, only the launch.
  TensorName tensor;
  // Of a .bin file.
  Shape shape;
};

// Old versions spell a slash as "--".
void replace_dashes(std::string& name, char replacement);

// Nothing if the name is in none of the schemes.
std::optional<FileName> parse_file_name(std::string_view name);

}  // namespace npuscope::dump::mindspore
