#include "io/folder.h"

#include <string.h>  // strverscmp
#include <unistd.h>

#include <algorithm>

#include "base/error.h"

namespace npuscope {

std::vector<FolderEntry> list_folder(const std::filesystem::path& folder) {
  std::vector<FolderEntry> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error); !error && entry != end(entry);
       entry.increment(error)) {
    std::error_code broken_link;
    entries.push_back({entry->path().filename(), entry->is_directory(broken_link)});
  }
  std::sort(entries.begin(), entries.end(), [](const FolderEntry& left, const FolderEntry& right) {
    return ::strverscmp(left.name.c_str(), right.name.c_str()) < 0;
  });
  return entries;
}

void require_readable(const std::filesystem::path& path) {
  if (::access(path.c_str(), R_OK) != 0) throw errno_error(ErrorKind::input, path, "cannot read it");
}

}  // namespace npuscope
