#include "dump/read/msprobe/folders.h"

#include <algorithm>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "dump/read/msprobe/context.h"
#include "dump/read/msprobe/entries.h"
#include "io/folder.h"
#include "tensor/tensor_file.h"

namespace npuscope::dump::msprobe {

namespace {

namespace fs = std::filesystem;

// Enough for <job>/<run>/pynative/step0/rank0, without walking a whole disk.
constexpr int kDeepestFolder = 4;
constexpr std::string_view kTensorFolder = "dump_tensor_data";
// The settings come first, and a path is among them.
constexpr std::size_t kLongestHeader = 8192;

std::optional<std::uint32_t> number_after(std::string_view prefix, const fs::path& folder) {
  const std::string name = to_lower(folder.filename().string());
  if (!name.starts_with(prefix)) return std::nullopt;
  return parse_number<std::uint32_t>(std::string_view(name).substr(prefix.size()));
}

// The folder that the dump names is not used: the dump may have been moved.
Tensor open_tensor(const Dump& dump, const Item& item) {
  const std::string_view name = dump.strings[item.file];
  if (name.find_first_of(std::string_view("/\0", 2)) != std::string_view::npos || name == "..") {
    throw input_error(dump.path, "names a tensor file outside the dump: " + std::string(name));
  }
  const fs::path file = dump.path / kTensorFolder / name;
  Tensor tensor = read_tensor_file(file);
  if (static_cast<std::uint64_t>(tensor.count()) != item.elements) {
    throw input_error(file, "has the shape " + shape_text(tensor.shape()) + ", but the dump recorded " +
                                std::string(dump.strings[item.shape]));
  }
  return tensor;
}

Dump read_dump(const Unit& unit) {
  Dump dump{.path = unit.path.parent_path(), .step = unit.step, .rank = unit.rank, .open = open_tensor};
  read_entries(unit.path, dump);
  read_context(dump);
  return dump;
}

// A dump.json that was copied under another name.
bool looks_like_dump(const fs::path& file) {
  const MappedFile mapped(file);
  const std::string_view header = mapped.bytes().substr(0, kLongestHeader);
  return contains(header, R"("task")") && contains(header, R"("level")") && contains(header, R"("data")");
}

Unit unit_of(const fs::path& file) {
  const fs::path folder = fs::absolute(file).lexically_normal().parent_path();
  Unit unit{.path = file,
            .kind = kKind,
            .step = number_after("step", folder.parent_path()),
            .rank = number_after("rank", folder)};
  unit.read = [unit] { return read_dump(unit); };
  return unit;
}

void search(const fs::path& folder, int depth, std::vector<Unit>& found) {
  const std::vector<FolderEntry> entries = list_folder(folder);
  for (const char* name : {"dump.json", "debug.json"}) {
    if (std::ranges::find(entries, name, &FolderEntry::name) != entries.end()) {
      return found.push_back(unit_of(folder / name));
    }
  }
  // A rank that has lost its dump.json is to be reported, not overlooked.
  if (std::ranges::find(entries, "construct.json", &FolderEntry::name) != entries.end()) {
    return found.push_back(unit_of(folder / "dump.json"));
  }
  if (depth == kDeepestFolder) return;
  for (const FolderEntry& entry : entries) {
    if (entry.is_folder && !entry.name.starts_with('.')) search(folder / entry.name, depth + 1, found);
  }
}

}  // namespace

std::vector<Unit> find_units(const fs::path& path) {
  const fs::path name = path.filename();
  std::vector<Unit> found;
  if (name == "stack.json" || name == "construct.json" || name == kTensorFolder) {
    search(fs::absolute(path).parent_path(), kDeepestFolder, found);
  } else if (!fs::is_regular_file(path)) {
    search(path, 0, found);
  } else if (name == "dump.json" || name == "debug.json" || looks_like_dump(path)) {
    found.push_back(unit_of(path));
  }
  return found;
}

}  // namespace npuscope::dump::msprobe
