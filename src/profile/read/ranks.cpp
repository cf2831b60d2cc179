#include "profile/read/ranks.h"

#include <algorithm>

#include "io/folder.h"
#include "profile/read/capture/capture.h"

namespace npuscope::profile {

namespace {

namespace fs = std::filesystem;

// Enough for <job>/<node>/<worker>_ascend_pt/PROF_*, without walking a whole disk.
constexpr int kDeepestFolder = 4;

void search(const fs::path& folder, int depth, std::vector<RankSource>& found) {
  const std::vector<FolderEntry> entries = list_folder(folder);
  if (auto capture = capture::recognise(folder, entries)) return found.push_back(std::move(*capture));
  if (depth == kDeepestFolder) return;
  for (const FolderEntry& entry : entries) {
    if (entry.is_folder && !entry.name.starts_with('.')) search(folder / entry.name, depth + 1, found);
  }
}

}  // namespace

std::vector<RankSource> find_ranks(const fs::path& path, Prefer) {
  require_readable(path);
  if (auto capture = capture::recognise_part(path)) return {std::move(*capture)};
  std::vector<RankSource> found;
  search(path, 0, found);
  std::ranges::stable_sort(found, {}, [](const RankSource& source) { return source.rank.value_or(kNone); });
  return found;
}

}  // namespace npuscope::profile
