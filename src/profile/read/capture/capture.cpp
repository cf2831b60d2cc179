#include "profile/read/capture/capture.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "io/json_reader.h"
#include "profile/read/capture/read_capture.h"
#include "profile/read/capture/side.h"

namespace npuscope::profile::capture {

namespace {

namespace fs = std::filesystem;

bool is_side_name(std::string_view name) { return name == "host" || device_of_folder(name); }

bool holds(const fs::path& folder, std::string_view part) {
  return std::ranges::any_of(list_folder(folder),
                             [&](const FolderEntry& entry) { return contains(entry.name, part); });
}

std::optional<std::uint32_t> stated_rank(const fs::path& side) {
  const auto device = device_of_folder(side.filename().native());
  try {
    const auto rank =
        read_json(side / (device ? "info.json." + std::to_string(*device) : "info.json"))["rank_id"]
            .integer();
    return rank && *rank >= 0 && *rank < kNone ? std::optional<std::uint32_t>(*rank) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // Reading the capture will list the file as lost.
  }
}

}  // namespace

std::optional<RankSource> recognise(const fs::path& folder, const std::vector<FolderEntry>& entries) {
  // With its slices cleared, a capture is still worth naming in an error, unless its exported tables are
  // left.
  const bool has_tables = std::ranges::count(entries, "mindstudio_profiler_output", &FolderEntry::name) > 0;
  for (const FolderEntry& entry : entries) {
    if (!entry.is_folder || !is_side_name(entry.name)) continue;
    const fs::path side = folder / entry.name;
    if (!holds(side / "data", ".slice_") && (has_tables || !holds(side, "sample.json"))) continue;
    const auto rank = stated_rank(side);
    return RankSource{folder, "capture", rank, [folder, rank](const ReadOptions& options) {
                        Profile profile = read_capture(folder, options);
                        profile.rank = profile.session.rank = rank;
                        return profile;
                      }};
  }
  return std::nullopt;
}

std::optional<RankSource> recognise_part(const fs::path& path) {
  std::error_code error;
  fs::path side = fs::canonical(path, error);
  // A side's own files and its slices, but not the tables that an export left there.
  if (!fs::is_directory(side, error) && side.extension() != ".csv" && side.extension() != ".db")
    side = side.parent_path();
  if (side.filename() == "data") side = side.parent_path();
  if (!is_side_name(side.filename().native())) return std::nullopt;
  return recognise(side.parent_path(), list_folder(side.parent_path()));
}

}  // namespace npuscope::profile::capture
