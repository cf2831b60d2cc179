#pragma once

#include <filesystem>
#include <forward_list>
#include <optional>
#include <string>
#include <vector>

#include "base/losses.h"
#include "base/string_pool.h"
#include "dump/read/mindspore/layout.h"
#include "dump/read/mindspore/overflow_record.h"
#include "dump/read/mindspore/stored_tensor.h"
#include "io/folder.h"

namespace npuscope::dump::mindspore {

struct OverflowRecord {
  Launch launch;
  // If its payload could be decoded.
  std::optional<DeviceOverflow> report;
};

// What one folder holds, from the names and headers of its files. Its texts stay in place when it is moved.
struct TensorFolder {
  FolderPlace place;
  std::vector<StoredTensor> tensors;
  std::vector<OverflowRecord> overflows;
  bool has_dump_data = false;
  Losses losses;

  std::vector<FolderEntry> files;
  std::vector<std::string> mapping_lines;
  std::forward_list<std::string> header_names;
  StringPool row_texts;
};

// A file that cannot be used is a loss; if its name tells which tensor it was, that one is marked damaged.
TensorFolder read_tensor_folder(const FolderPlace& place, std::string_view mindspore_version);

}  // namespace npuscope::dump::mindspore
