#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "dump/read/mindspore/stored_tensor.h"

// The files of an asynchronous dump: all inputs and outputs of one launch behind a protobuf header.
namespace npuscope::dump::mindspore {

struct DumpData {
  struct Part {
    // Without its launch and file.
    StoredTensor tensor;
    // What the header claims, which a cut file lacks.
    std::uint64_t size = 0;
  };
  // The whole name with its slashes; the oldest files have none.
  std::string_view op_name;
  // Inputs, then outputs.
  std::vector<Part> parts;
};

// How much of a file `read_dump_data` needs, judged from its start.
std::uint64_t dump_data_header_end(std::string_view start, std::uint64_t file_size);

// Nothing if the header is damaged.
std::optional<DumpData> read_dump_data(std::string_view header);

}  // namespace npuscope::dump::mindspore
