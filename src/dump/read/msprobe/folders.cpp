#include "dump/read/msprobe/folders.h"

#include <algorithm>

#include "base/text.h"
#include "io/folder.h"

namespace npuscope::dump::msprobe {

namespace {

namespace fs = std::filesystem;

// Enough for <job>/<run>/pynative/step0/rank0, without walking a whole disk.
constexpr int kDeepestFolder = 4;

std::optional<std::uint32_t> number_after(std::string_view prefix, const fs::path& folder) {
  const std::string name = to_lower(folder.filename().string());
  if (!name.starts_with(prefix)) return std::nullopt;
  return parse_number<std::uint32_t>(std::string_view(name).substr(prefix.size()));
}

Unit unit_of(const fs::path& file) {
  const fs::path folder = fs::absolute(file).lexically_normal().parent_path();
  Unit unit{.path = file,
            .kind = "msprobe_dump",
            .step = number_after("step", folder.parent_path()),
            .rank = number_after("rank", folder)};
  return unit;
}

void search(const fs::path& folder, int depth, std::vector<Unit>& found) {
  const std::vector<FolderEntry> entries = list_folder(folder);
  for (const char* name : {"dump.json", "debug.json"}) {
    if (std::ranges::find(entries, name, &FolderEntry::name) != entries.end()) {
      return found.push_back(unit_of(folder / name));
    }
  }
  if (depth == kDeepestFolder) return;
  for (const FolderEntry& entry : entries) {
    if (entry.is_folder && !entry.name.starts_with('.')) search(folder / entry.name, depth + 1, found);
  }
}

}  // namespace

std::vector<Unit> find_units(const fs::path& path) {
  std::vector<Unit> found;
  search(path, 0, found);
  return found;
}

}  // namespace npuscope::dump::msprobe
