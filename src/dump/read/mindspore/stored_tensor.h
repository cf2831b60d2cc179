#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "dump/read/mindspore/file_name.h"

namespace npuscope::dump::mindspore {

// A row of statistic.csv.
struct RecordedStatistics {
  Statistics statistics;
  Details details;
  std::string checksum;
};

// A tensor that a file or a row describes.
struct StoredTensor {
  TensorName name;
  const std::filesystem::path* folder = nullptr;
  // Empty for a row.
  std::string_view file;
  DType dtype = DType::unknown;
  // As stored.
  Shape shape;
  std::optional<Shape> host_shape;
  std::int64_t groups = 1;
  // Where its bare elements start. A .npy file says so itself.
  std::optional<std::uint64_t> offset;
  bool is_damaged = false;
  std::unique_ptr<RecordedStatistics> recorded;
};

// Nothing if no file could hold so many.
std::optional<std::uint64_t> byte_count(DType dtype, const Shape& shape);

// Maps the elements, in host layout if `host_shape` is known. Throws an input error.
Tensor open_tensor(const StoredTensor& stored);

}  // namespace npuscope::dump::mindspore
