#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace npuscope {

struct FolderEntry {
  std::string name;
  // Links are followed.
  bool is_folder = false;
};

// In natural order of name ("rank2" before "rank10"). Empty for what is no folder or cannot be read.
std::vector<FolderEntry> list_folder(const std::filesystem::path& folder);

// Throws an input error with the system's reason unless `path` can be read.
void require_readable(const std::filesystem::path& path);

}  // namespace npuscope
