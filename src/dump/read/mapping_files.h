#pragma once

#include <filesystem>

#include "dump/mapping.h"

namespace npuscope::dump {

// msprobe's YAML files. An empty path is not read.
struct MappingFiles {
  std::filesystem::path data;
  std::filesystem::path cell;
  std::filesystem::path api;
  std::filesystem::path layer;
};

// Throws an input error that gives the line and the expected form.
Mapping read_mapping(const MappingFiles& files);

}  // namespace npuscope::dump
