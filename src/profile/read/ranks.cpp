#include "profile/read/ranks.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "io/folder.h"
#include "profile/read/capture/capture.h"
#include "profile/read/exported.h"
#include "profile/read/framework/framework_folder.h"
#include "profile/read/lone_file.h"

namespace npuscope::profile {

namespace {

namespace fs = std::filesystem;
using Entries = std::vector<FolderEntry>;

// Enough for <job>/<node>/<worker>_ascend_pt/PROF_*, without walking a whole disk.
constexpr int kDeepestFolder = 4;
// A folder is not opened file by file once this many have turned out to be something else.
constexpr int kMostMisses = 32;
constexpr std::string_view kFrameworkOutput = "ASCEND_PROFILER_OUTPUT";
constexpr std::string_view kMsprofOutput = "mindstudio_profiler_output";

bool has_entry(const Entries& entries, std::string_view name) {
  return std::ranges::find(entries, name, &FolderEntry::name) != entries.end();
}

// The number after `word` in a name such as "rank_3_ascend_pt" or "profiler_info_3.json".
std::optional<std::uint32_t> number_after(std::string_view word, const fs::path& path) {
  const std::string name = to_lower(path.filename().native());
  std::size_t start = name.find(word);
  if (start == std::string::npos) return std::nullopt;
  start = std::min(name.find_first_not_of("_-", start + word.size()), name.size());
  return parse_number<std::uint32_t>(name.substr(start, name.find_first_not_of("0123456789", start) - start));
}

std::optional<std::uint32_t> rank_by_name(const ExportedFiles& files, const fs::path& path) {
  if (const auto rank = number_after("profiler_info", files.profiler_info)) return rank;
  if (const auto rank = number_after("_profiler", files.database)) return rank;
  const fs::path whole = fs::absolute(path / "").lexically_normal().parent_path();
  if (const auto rank = number_after("rank", whole)) return rank;
  const bool is_in_rank_folder = whole.parent_path().filename().string().starts_with("rank");
  return is_in_rank_folder ? number_after("rank", whole.parent_path()) : std::nullopt;
}

RankSource exported_source(const fs::path& path, const ExportedFiles& files,
                           const std::optional<RankSource>& raw = std::nullopt) {
  const bool is_text = !files.kernels.empty() || (files.database.empty() && files.trace.empty());
  RankSource source{path,
                    is_text                  ? "exported_text"
                    : files.database.empty() ? "trace"
                                             : "exported_database",
                    rank_by_name(files, path)};
  if (raw && !files.has_ops()) source.kind = raw->kind;
  if (raw && !source.rank) source.rank = raw->rank;
  source.read = [path, files, read_raw = raw ? raw->read : nullptr](const ReadOptions& options) {
    return read_exported(path, files, options, read_raw);
  };
  return source;
}

// What a framework's folder holds before it is parsed.
RankSource raw_source(const fs::path& folder, const ExportedFiles& files,
                      const std::optional<RankSource>& capture) {
  RankSource raw = framework::source_of(folder, files, capture);
  if (const auto rank = number_after("profiler_info", files.profiler_info)) raw.rank = rank;
  return raw;
}

void add_msprof_exports(const fs::path& folder, const Entries& entries, ExportedFiles& files) {
  files.add_from(folder / kMsprofOutput);
  files.add_from(folder / "analyze");
  files.add_from(folder, entries);
}

// A published capture may have lost its raw data and kept what msprof exported from it.
RankSource with_exports_in_reserve(RankSource raw, const Entries& entries) {
  ExportedFiles files;
  add_msprof_exports(raw.path, entries, files);
  if (!files.has_ops()) return raw;
  raw.read = [files, path = raw.path, read = std::move(raw.read)](const ReadOptions& options) {
    try {
      Profile profile = read(options);
      if (!profile.ops.empty() || !profile.tasks.empty() || !profile.calls.empty()) return profile;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
    }
    Profile profile = read_exported(path, files, options, nullptr);
    profile.notes.emplace_back(
        "The capture's raw data is missing or unreadable, so its exported files were read.");
    return profile;
  };
  return raw;
}

bool is_framework_folder(const fs::path& folder, const Entries& entries) {
  const auto is_part = [](const FolderEntry& entry) {
    return entry.name == kFrameworkOutput || entry.name == framework::kRecordFolder ||
           (entry.name.starts_with("profiler_info") && entry.name.ends_with(".json"));
  };
  // An empty one is a rank that failed, which users must hear of.
  const auto holds_ranks = [](const FolderEntry& entry) { return entry.name.ends_with("_ascend_pt"); };
  return std::ranges::any_of(entries, is_part) ||
         (folder.native().ends_with("_ascend_pt") && std::ranges::none_of(entries, holds_ranks));
}

ExportedFiles framework_files(const fs::path& folder, const Entries& entries) {
  ExportedFiles files;
  files.add_from(folder / kFrameworkOutput);
  files.add_from(folder, entries);
  return files;
}

// MindSpore dumps a step into device_<n>/iteration_<i>, or into <rank or device>/<net>/<graph>/<i>.
bool is_graph_dump_step(const fs::path& folder, std::string_view name) {
  if (name.starts_with("iteration_")) return folder.filename().string().starts_with("device_");
  const std::string device = folder.parent_path().parent_path().filename();
  return parse_number<unsigned>(name) && parse_number<unsigned>(folder.filename().string()) &&
         (device.starts_with("rank_") || device.starts_with("device_"));
}

class Search {
 public:
  explicit Search(Prefer prefer) : prefer_(prefer) {}

  // Files that lie about, as those of an earlier `export` do, count only where there is nothing better.
  std::vector<RankSource> results() && { return std::move(whole_.empty() ? loose_ : whole_); }

  // False if the folder holds dumps of tensors, which can be millions of files.
  bool visit(const fs::path& folder, int depth) {
    const Entries entries = list_folder(folder);
    if (has_entry(entries, "dump.json") || has_entry(entries, "execution_order")) return false;
    if (auto capture = capture::recognise(folder, entries)) {
      whole_.push_back(with_exports_in_reserve(std::move(*capture), entries));
    } else if (is_framework_folder(folder, entries)) {
      add_framework_folder(folder, entries);
    } else if (has_entry(entries, kMsprofOutput)) {
      ExportedFiles files;
      add_msprof_exports(folder, entries, files);
      whole_.push_back(exported_source(folder, files));
    } else {
      add_loose_files(folder, entries, depth == 0);
      return depth == kDeepestFolder || visit_subfolders(folder, entries, depth + 1);
    }
    return true;
  }

 private:
  bool visit_subfolders(const fs::path& folder, const Entries& entries, int depth) {
    const std::size_t found_before = whole_.size() + loose_.size();
    // After "step0" has turned out to be a dump, "step1" is not entered.
    std::set<std::string> dump_patterns;
    for (const FolderEntry& entry : entries) {
      if (!entry.is_folder || entry.name.starts_with('.') || is_graph_dump_step(folder, entry.name)) continue;
      std::string pattern = entry.name;
      std::erase_if(pattern, [](char letter) { return letter >= '0' && letter <= '9'; });
      if (dump_patterns.contains(pattern) || visit(folder / entry.name, depth)) continue;
      if (pattern == "step" || pattern.starts_with("rank")) dump_patterns.insert(pattern);
    }
    return dump_patterns.empty() || whole_.size() + loose_.size() > found_before;
  }

  void add_framework_folder(const fs::path& folder, const Entries& entries) {
    ExportedFiles files = framework_files(folder, entries);
    std::vector<RankSource> captures;
    for (const FolderEntry& entry : entries) {
      if (!entry.is_folder || !entry.name.starts_with("PROF_") || (files.has_ops() && prefer_ != Prefer::raw))
        continue;
      const Entries inside = list_folder(folder / entry.name);
      if (auto capture = capture::recognise(folder / entry.name, inside)) {
        captures.push_back(std::move(*capture));
      } else {
        add_msprof_exports(folder / entry.name, inside, files);
      }
    }
    if (captures.empty()) {
      const bool has_only_records = !files.has_results() && has_entry(entries, framework::kRecordFolder);
      return whole_.push_back(has_only_records ? raw_source(folder, files, std::nullopt)
                                               : exported_source(folder, files));
    }
    for (const RankSource& capture : captures) {
      const RankSource raw = raw_source(folder, files, capture);
      const bool adds_results = prefer_ == Prefer::exported && files.has_results();
      whole_.push_back(adds_results ? exported_source(folder, files, raw) : raw);
    }
  }

  void add_loose_files(const fs::path& folder, const Entries& entries, bool is_given) {
    ExportedFiles files;
    files.add_from(folder, entries);
    if (files.has_results()) return loose_.push_back(exported_source(folder, files));
    int misses = 0;
    for (const FolderEntry& entry : entries) {
      const std::string_view name = entry.name;
      const bool is_table = (name.ends_with(".csv") || name.ends_with(".db")) &&
                            (is_given || contains(name, "kernel_details") || contains(name, "op_summary"));
      if (entry.is_folder || !(is_table || name.ends_with(".json") || name.ends_with(".json.gz"))) continue;
      if (const auto lone = recognise_file(folder / name)) {
        loose_.push_back(exported_source(folder / name, lone->files));
        if (lone->rank) loose_.back().rank = lone->rank;
      } else if (++misses == kMostMisses) {
        return;
      }
    }
  }

  Prefer prefer_;
  std::vector<RankSource> whole_;
  std::vector<RankSource> loose_;
};

// The profile of one file: with its other slices, and with its companions if it lies where it was written.
std::vector<RankSource> sources_of_file(const fs::path& path) {
  const fs::path folder = fs::absolute(path).lexically_normal().parent_path();
  auto lone = recognise_file(path);
  if (!lone) {
    // A damaged file of a known name gets its reader's error, which says more than "no profile".
    lone.emplace().files.add_from(path.parent_path(), {{path.filename()}});
    if (!lone->files.has_results()) return {};
  }
  ExportedFiles files = lone->files;
  if (contains(path.filename().native(), "_slice_")) {
    ExportedFiles::Parts& parts = files.kernels.empty() ? files.trace : files.kernels;
    parts = parts_of(plain_name(path.filename().native()), folder, list_folder(folder));
  }
  if (folder.filename() == kFrameworkOutput) {
    files.add_from(folder);
    files.add_from(folder.parent_path());
    if (!lone->files.database.empty()) files.kernels.clear();
  }
  RankSource source = exported_source(path, files);
  if (lone->rank) source.rank = lone->rank;
  return {std::move(source)};
}

}  // namespace

std::vector<RankSource> find_ranks(const fs::path& path, Prefer prefer) {
  require_readable(path);
  if (auto capture = capture::recognise_part(path)) return {std::move(*capture)};
  if (!fs::is_directory(path)) return sources_of_file(path);

  const fs::path whole = fs::absolute(path / "").lexically_normal().parent_path();
  Search search(prefer);
  search.visit(whole.filename() == kFrameworkOutput || whole.filename() == framework::kRecordFolder
                   ? whole.parent_path()
                   : path,
               0);
  std::vector<RankSource> found = std::move(search).results();
  std::ranges::stable_sort(found, {}, [](const RankSource& source) { return source.rank.value_or(kNone); });
  return found;
}

}  // namespace npuscope::profile
