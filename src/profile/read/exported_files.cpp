#include "profile/read/exported_files.h"

#include <map>

#include "base/text.h"

namespace npuscope::profile {

namespace {

namespace fs = std::filesystem;

// <table>[_slice_<number>][_<stamp>].<extension>
struct FileName {
  std::string plain;
  std::optional<std::uint32_t> slice;
  std::uint64_t stamp = 0;
};

FileName parse_name(std::string_view name) {
  constexpr std::size_t kStampDigits = 14;
  constexpr std::string_view kSlice = "_slice_";
  const std::string lower = to_lower(name);
  std::string_view stem = std::string_view(lower).substr(0, lower.find('.'));
  const std::string_view extension = std::string_view(lower).substr(stem.size());
  FileName parsed;
  if (const std::size_t at = stem.rfind('_');
      at != std::string_view::npos && stem.size() - at > kStampDigits) {
    parsed.stamp = parse_number<std::uint64_t>(stem.substr(at + 1)).value_or(0);
    if (parsed.stamp != 0) stem = stem.substr(0, at);
  }
  if (const std::size_t at = stem.rfind(kSlice); at != std::string_view::npos) {
    parsed.slice = parse_number<std::uint32_t>(stem.substr(at + kSlice.size()));
    if (parsed.slice) stem = stem.substr(0, at);
  }
  parsed.plain = std::string(stem).append(extension);
  return parsed;
}

}  // namespace

std::string plain_name(std::string_view name) { return parse_name(name).plain; }

ExportedFiles::Parts parts_of(std::string_view name, const fs::path& folder,
                              const std::vector<FolderEntry>& entries) {
  struct Version {
    std::uint64_t stamp = 0;
    fs::path path;
  };
  std::map<std::optional<std::uint32_t>, Version> newest;
  for (const FolderEntry& entry : entries) {
    if (entry.is_folder || !name.starts_with(to_lower(entry.name.substr(0, 2)))) continue;
    const FileName parsed = parse_name(entry.name);
    if (parsed.plain != name || parsed.stamp < newest[parsed.slice].stamp) continue;
    newest[parsed.slice] = {parsed.stamp, folder / entry.name};
  }
  // An export stamps its slices in order, so an earlier stamp marks what an earlier export left.
  ExportedFiles::Parts parts;
  std::uint64_t stamp = 0;
  bool is_whole = false;
  for (const auto& [slice, version] : newest) {
    if (version.stamp < stamp || (is_whole && version.stamp == stamp)) break;
    if (is_whole) parts.clear();
    parts.push_back(version.path);
    stamp = version.stamp;
    is_whole = !slice;
  }
  return parts;
}

void ExportedFiles::add_from(const fs::path& folder, const std::vector<FolderEntry>& entries) {
  const auto add_parts = [&](Parts& parts, std::string_view name) {
    if (parts.empty()) parts = parts_of(name, folder, entries);
  };
  // The last in order of name, which is the newest.
  const auto add_file = [&](fs::path& path, std::string_view prefix, std::string_view extension) {
    for (auto entry = entries.rbegin(); path.empty() && entry != entries.rend(); ++entry) {
      const bool fits = entry->name.starts_with(prefix) && entry->name.ends_with(extension);
      if (fits && !entry->is_folder) path = folder / entry->name;
    }
  };
  add_parts(kernels, "kernel_details.csv");
  add_parts(kernels, "op_summary.csv");
  add_parts(step_times, "step_trace_time.csv");
  add_parts(allocations, "operator_memory.csv");
  add_parts(memory_samples, "memory_record.csv");
  add_parts(call_totals, "api_statistic.csv");
  add_parts(trace, "trace_view.json");
  add_parts(trace, "trace_view.json.gz");
  add_parts(trace, "msprof.json");
  add_file(profiler_info, "profiler_info", ".json");
  add_file(metadata, "profiler_metadata.json", ".json");
  add_file(communication, "communication.json", ".json");
  add_file(matrix, "communication_matrix.json", ".json");
  add_file(database, "ascend_pytorch_profiler", ".db");
  add_file(database, "ascend_mindspore_profiler", ".db");
  add_file(database, "msprof", ".db");
  add_file(analysis_database, "analysis.db", ".db");
  add_file(analysis_database, "communication_analyzer.db", ".db");
}

}  // namespace npuscope::profile
