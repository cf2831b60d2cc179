#pragma once

#include <filesystem>
#include <optional>

#include "profile/read/exported_files.h"

namespace npuscope::profile {

// A file that is a profile by itself, whatever its name.
struct LoneFile {
  ExportedFiles files;
  std::optional<std::uint32_t> rank;
};

// Judges by the first bytes. Nothing for any other file, or one that cannot be read.
std::optional<LoneFile> recognise_file(const std::filesystem::path& path);

}  // namespace npuscope::profile
