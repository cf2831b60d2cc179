#include "profile/read/capture/capture.h"

#include <algorithm>

#include "base/text.h"

namespace npuscope::profile::capture {

namespace {

namespace fs = std::filesystem;

bool is_side_name(std::string_view name) {
  return name == "host" || (name.starts_with("device_") && parse_number<std::uint16_t>(name.substr(7)));
}

}  // namespace

std::optional<RankSource> recognise(const fs::path& folder, const std::vector<FolderEntry>& entries) {
  const auto is_side = [&](const FolderEntry& entry) {
    return entry.is_folder && is_side_name(entry.name) && fs::exists(folder / entry.name / "sample.json");
  };
  if (std::ranges::none_of(entries, is_side)) return std::nullopt;
  return RankSource{folder, "capture", std::nullopt,
                    [folder](const ReadOptions&) { return Profile{folder}; }};
}

std::optional<RankSource> recognise_part(const fs::path& path) {
  const fs::path side = fs::weakly_canonical(path);
  if (!is_side_name(side.filename().native())) return std::nullopt;
  return recognise(side.parent_path(), list_folder(side.parent_path()));
}

}  // namespace npuscope::profile::capture
