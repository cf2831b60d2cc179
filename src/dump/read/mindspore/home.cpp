#include "dump/read/mindspore/home.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "dump/read/mindspore/file_name.h"
#include "dump/read/mindspore/statistic_csv.h"
#include "io/open_folder.h"

namespace npuscope::dump::mindspore {

namespace {

namespace fs = std::filesystem;

constexpr int kDeepestHome = 2;
// From a file in layout D up to its time folder.
constexpr int kFarthestAncestor = 6;

// Unlike `list_folder` this does not sort, for it may meet a folder of a million tensors.
std::vector<FolderEntry> entries_of(const fs::path& folder) {
  try {
    return OpenFolder(folder).entries();
  } catch (const Error&) {
    return {};
  }
}

template <class Test>
bool has_folder(const std::vector<FolderEntry>& entries, Test test) {
  return std::ranges::any_of(entries,
                             [&](const FolderEntry& entry) { return entry.is_folder && test(entry.name); });
}

bool is_number(std::string_view name) { return number_after("", name).has_value(); }
bool is_iteration(std::string_view name) { return number_after("iteration_", name).has_value(); }

bool has_rank_metadata(const fs::path& folder) {
  std::error_code error;
  return fs::is_directory(folder / ".dump_metadata", error) ||
         fs::is_directory(folder / "execution_order", error);
}

bool is_rank_folder(const fs::path& folder) {
  return has_rank_metadata(folder) || has_folder(entries_of(folder), [&](const std::string& net) {
           return net == "graphs" || has_folder(entries_of(folder / net), is_number);
         });
}

std::optional<Layout> layout_of_device(const fs::path& folder) {
  const std::vector<FolderEntry> entries = entries_of(folder);
  if (has_folder(entries, is_iteration)) return Layout::a;
  if (has_folder(entries, parse_async_graph_folder)) return Layout::b;
  std::error_code error;
  if (fs::is_directory(folder / "../.metadata", error)) return Layout::b;
  if (fs::is_directory(folder / "../../.metadata", error) || fs::is_directory(folder / "graphs", error))
    return Layout::a;
  return std::nullopt;
}

bool is_run_folder(const fs::path& parent, const std::string& name) {
  return is_time_folder(name) && has_folder(entries_of(parent / name), is_number);
}

std::optional<Home> home_at(const fs::path& folder, const std::vector<FolderEntry>& entries) {
  for (const auto& [name, is_folder] : entries) {
    if (!is_folder) continue;
    if (number_after("rank_", name) && is_rank_folder(folder / name)) return Home{folder, Layout::c};
    if (number_after("device_", name)) {
      if (const auto layout = layout_of_device(folder / name)) return Home{folder, *layout};
    }
    if (is_run_folder(folder, name)) {
      return Home{is_number(folder.filename().string()) ? folder.parent_path() : folder, Layout::d};
    }
  }
  if (has_folder(entries, [&](const std::string& name) {
        return is_iteration(name) &&
               std::ranges::any_of(entries_of(folder / name), [](const FolderEntry& file) {
                 return parse_file_name(file.name).has_value();
               });
      })) {
    return Home{folder, Layout::a, true};
  }
  return has_rank_metadata(folder) ? std::optional(Home{folder, Layout::c, true}) : std::nullopt;
}

std::optional<Home> home_above(const fs::path& path) {
  std::optional<Home> outermost;
  fs::path folder = path;
  for (int level = 0; level <= kFarthestAncestor && folder.has_relative_path(); ++level) {
    const std::string name = folder.filename();
    folder = folder.parent_path();
    if (number_after("rank_", name) || number_after("device_", name) || is_time_folder(name)) {
      if (auto home = home_at(folder, entries_of(folder))) return home;
    } else if (!outermost && (is_iteration(name) || (level <= 3 && has_rank_metadata(folder)))) {
      outermost = home_at(folder, entries_of(folder));
    }
  }
  return outermost;
}

void add_homes_below(const fs::path& folder, int depth, std::vector<Home>& homes) {
  const std::vector<FolderEntry> entries = entries_of(folder);
  if (auto home = home_at(folder, entries)) {
    if (std::ranges::find(homes, home->folder, &Home::folder) == homes.end())
      homes.push_back(*std::move(home));
    return;
  }
  for (const FolderEntry& entry : entries) {
    if (entry.is_folder && depth < kDeepestHome) add_homes_below(folder / entry.name, depth + 1, homes);
  }
}

bool is_loose(const fs::path& path) {
  const auto is_dump_file = [](const FolderEntry& entry) {
    if (entry.is_folder) return false;
    // Names like "log.txt.1.2" look like DumpData, but for their small timestamp.
    constexpr std::uint64_t kEarliestTimestamp = 1'000'000'000'000;
    const auto name = parse_file_name(entry.name);
    return name ? name->kind != FileKind::dump_data || name->tensor.launch.timestamp > kEarliestTimestamp
                : entry.name == kStatisticFile;
  };
  std::error_code error;
  if (fs::is_directory(path, error)) return std::ranges::any_of(entries_of(path), is_dump_file);
  return is_dump_file({path.filename()}) || is_statistic_csv(path);
}

}  // namespace

std::optional<std::uint32_t> number_after(std::string_view prefix, std::string_view name) {
  const auto number =
      name.starts_with(prefix) ? parse_number<std::uint32_t>(name.substr(prefix.size())) : std::nullopt;
  return number == kNone ? std::nullopt : number;
}

bool is_time_folder(std::string_view name) {
  return name.size() == std::string_view("YYYYMMDDhhmmss").size() && parse_number<std::uint64_t>(name);
}

std::optional<AsyncGraphFolder> parse_async_graph_folder(std::string_view name) {
  constexpr std::string_view kMark = "_graph_";
  const std::size_t mark = name.rfind(kMark);
  const auto graph = mark == std::string_view::npos ? std::nullopt : number_after(kMark, name.substr(mark));
  return graph ? std::optional(AsyncGraphFolder{name.substr(0, mark), *graph}) : std::nullopt;
}

std::optional<Home> find_home(const fs::path& path) {
  if (auto home = home_above(path)) return home;
  if (is_loose(path) && !home_at(path, entries_of(path))) return Home{path, Layout::loose, true};
  std::vector<Home> homes;
  add_homes_below(path, 0, homes);
  if (homes.size() > 1) {
    std::vector<std::string> names;
    names.reserve(homes.size());
    for (const Home& home : homes) names.push_back(home.folder.lexically_relative(path));
    std::ranges::sort(names);
    throw input_error(
        path, fmt::format("holds several graph dumps ({}); give one of them", fmt::join(names, ", ")));
  }
  return homes.empty() ? std::nullopt : std::optional(homes.front());
}

}  // namespace npuscope::dump::mindspore
