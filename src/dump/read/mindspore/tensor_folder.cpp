#include "dump/read/mindspore/tensor_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/hash_map.h"
#include "base/large_vector.h"
#include "base/parallel.h"
#include "base/text.h"
#include "dump/read/mindspore/dump_data.h"
#include "dump/read/mindspore/list_file.h"
#include "dump/read/mindspore/statistic_csv.h"
#include "io/open_folder.h"
#include "tensor/tensor_file.h"

namespace npuscope::dump::mindspore {

namespace {

constexpr std::string_view kMappingFile = "mapping.csv";
constexpr std::size_t kFilesInATask = 256;
// Holds any .npy header that a framework writes, and most DumpData headers.
constexpr std::size_t kStartBytes = 1024;
constexpr std::size_t kNpyPreamble = 12;
// The device rounds a buffer up to whole blocks, and may add one.
constexpr std::uint64_t kDeviceBlock = 32;

// The operators' arguments that `save_kernel_args` writes, or a graph or order file that was copied here.
bool is_companion(std::string_view name) {
  return name.ends_with(".json") || name.ends_with(".ir") || name.ends_with(".pb") ||
         contains(name, "execution_order_graph_");
}

// Reads a run of a folder's files on one thread.
class FileReader {
 public:
  explicit FileReader(const std::filesystem::path& path) : path_(path) {}

  void read(const OpenFolder& folder, const std::string& file, std::string_view intended_name) {
    file_ = &file;
    auto name = parse_file_name(intended_name);
    if (!name) {
      if (!is_companion(intended_name)) losses.add(stray_loss(path_ / file));
      return;
    }
    const auto start = folder.read_start(file, buffer_);
    if (name->kind == FileKind::overflow_record) return read_overflow_record(name->tensor.launch);
    if (!start) lose("unreadable_file", std::strerror(errno));
    if (name->kind == FileKind::dump_data) {
      if (start) read_launch(name->tensor.launch, *start);
      return;
    }
    StoredTensor& tensor = tensors.emplace_back();
    tensor.name = name->tensor;
    tensor.file = file;
    tensor.shape = std::move(name->shape);
    tensor.is_damaged =
        !start || !(name->kind == FileKind::npy ? read_npy(tensor, *start) : read_bin(tensor, *start));
  }

  std::vector<StoredTensor> tensors;
  std::vector<OverflowRecord> overflows;
  std::forward_list<std::string> header_names;
  bool has_dump_data = false;
  Losses losses;

 private:
  bool lose(std::string kind, std::string detail, std::optional<std::uint64_t> offset = std::nullopt) {
    losses.add({.kind = std::move(kind),
                .unit = "tensor",
                .file = path_ / *file_,
                .offset = offset,
                .detail = std::move(detail),
                .affects = "every result that needs its values"});
    return false;
  }

  bool check_size(const StoredTensor& tensor, std::uint64_t size, std::uint64_t slack) {
    if (element_size(tensor.dtype) == 0) {
      return lose("unreadable_dtype",
                  fmt::format("elements of type {} cannot be read", dtype_name(tensor.dtype)));
    }
    const auto needed = byte_count(tensor.dtype, tensor.shape);
    if (needed && *needed <= size && size - *needed <= slack) return true;
    return lose(needed > size ? "cut_tensor" : "tensor_size_mismatch",
                fmt::format("it has {} of elements, where {} {} needs {}", counted(size, "byte"),
                            dtype_name(tensor.dtype), shape_text(tensor.shape),
                            needed ? with_thousands(*needed) : "an impossible number"));
  }

  bool read_npy(StoredTensor& tensor, const OpenFolder::FileStart& start) {
    // A line feed ends the header. Its length, in the first bytes, may look like one.
    const bool has_header = start.bytes.find('\n', kNpyPreamble) != std::string_view::npos;
    try {
      NpyHeader header =
          read_npy_header(has_header ? TensorBytes::borrowed(start.bytes.data(), start.bytes.size())
                                     : TensorBytes::of_file(path_ / *file_));
      tensor.dtype = header.dtype;
      tensor.shape = std::move(header.shape);
      return check_size(tensor, start.file_size - header.data_offset, 0);
    } catch (const Error& error) {
      return lose("cut_tensor", error.what());
    }
  }

  bool read_bin(StoredTensor& tensor, const OpenFolder::FileStart& start) {
    tensor.dtype = parse_dtype(tensor.name.dtype);
    tensor.offset = 0;
    return check_size(tensor, start.file_size, 0);
  }

  void read_launch(Launch launch, const OpenFolder::FileStart& start) {
    has_dump_data = true;
    TensorBytes whole;
    if (dump_data_header_end(start.bytes, start.file_size) > start.bytes.size()) {
      whole = TensorBytes::of_file(path_ / *file_);
    }
    auto data = read_dump_data(whole.view().empty() ? start.bytes : whole.view());
    if (!data) {
      lose("cut_tensor", "its DumpData header is cut or damaged, so all tensors of that operator are lost");
      return;
    }
    if (!data->op_name.empty()) launch.op_name = header_names.emplace_front(data->op_name);
    for (auto& [tensor, size] : data->parts) {
      // An optional input that was not given.
      if (size == 0) continue;
      tensor.name.launch = launch;
      tensor.file = *file_;
      if (*tensor.offset + size > start.file_size) {
        tensor.is_damaged =
            !lose("cut_tensor", "the file ends within its " + counted(size, "byte"), tensor.offset);
      } else {
        tensor.is_damaged = !check_size(tensor, size, size % kDeviceBlock == 0 ? 2 * kDeviceBlock - 1 : 0);
      }
      tensors.push_back(std::move(tensor));
    }
  }

  // Its name alone says that a task overflowed, so a payload that cannot be decoded loses nothing.
  void read_overflow_record(const Launch& launch) {
    OverflowRecord& record = overflows.emplace_back(OverflowRecord{launch});
    const TensorBytes whole = TensorBytes::of_file(path_ / *file_);
    const auto data = read_dump_data(whole.view());
    if (!data || data->parts.empty()) return;
    const auto& [tensor, size] = data->parts.back();
    if (*tensor.offset < whole.view().size())
      record.report = read_overflow_payload(whole.view().substr(*tensor.offset, size));
  }

  const std::filesystem::path& path_;
  const std::string* file_ = nullptr;
  std::array<char, kStartBytes> buffer_{};
};

void add_failure(Losses& losses, const std::filesystem::path& path, const Error& error) {
  if (error.kind() != ErrorKind::input) throw error;
  losses.add({.kind = "unreadable_file",
              .unit = "file",
              .file = path,
              .detail = error.what(),
              .affects = "the tensors in it"});
}

bool has_file(const TensorFolder& folder, std::string_view name) {
  return std::ranges::find(folder.files, name, &FolderEntry::name) != folder.files.end();
}

// A name too long for the file system is stored as a number; mapping.csv has the intended one.
HashMap<std::string_view, std::string_view> read_mapping(TensorFolder& folder) {
  HashMap<std::string_view, std::string_view> intended;
  if (!has_file(folder, kMappingFile)) return intended;
  folder.mapping_lines = read_list_file(folder.place.path / kMappingFile, folder.losses);
  for (const std::string_view line : folder.mapping_lines) {
    const std::size_t comma = line.find(',');
    if (comma != std::string_view::npos) intended[trim(line.substr(0, comma))] = trim(line.substr(comma + 1));
  }
  return intended;
}

// The entries stay in place: freeing many names is several times faster in the order of their allocation.
std::vector<const FolderEntry*> by_name(const std::vector<FolderEntry>& files) {
  std::vector<const FolderEntry*> sorted;
  sorted.reserve(files.size());
  for (const FolderEntry& file : files) sorted.push_back(&file);
  std::ranges::sort(sorted, {}, &FolderEntry::name);
  return sorted;
}

void read_files(TensorFolder& folder) {
  const auto intended = read_mapping(folder);
  const std::filesystem::path& path = folder.place.path;
  const std::string& only_file = folder.place.only_file;
  const std::vector<const FolderEntry*> files = by_name(folder.files);
  std::vector<std::optional<FileReader>> readers((folder.files.size() + kFilesInATask - 1) / kFilesInATask);
  parallel_ranges(folder.files.size(), kFilesInATask, [&](std::size_t begin, std::size_t end) {
    // Threads that open files through one descriptor contend for its reference count.
    const OpenFolder open(path);
    FileReader& reader = readers[begin / kFilesInATask].emplace(path);
    reader.tensors.reserve(end - begin);
    for (std::size_t index = begin; index < end; ++index) {
      const FolderEntry& file = *files[index];
      if (file.name == kMappingFile || file.name == kStatisticFile) continue;
      if (!only_file.empty() && file.name != only_file) continue;
      const auto mapped = intended.empty() ? intended.end() : intended.find(file.name);
      try {
        reader.read(open, file.name, mapped == intended.end() ? std::string_view(file.name) : mapped->second);
      } catch (const Error& error) {
        add_failure(reader.losses, path / file.name, error);
      }
    }
  });
  reserve_large(folder.tensors, folder.files.size());
  for (auto& reader : readers) {
    std::ranges::move(reader->tensors, std::back_inserter(folder.tensors));
    std::ranges::move(reader->overflows, std::back_inserter(folder.overflows));
    folder.header_names.splice_after(folder.header_names.before_begin(), reader->header_names);
    folder.has_dump_data |= reader->has_dump_data;
    folder.losses.append(reader->losses);
    reader.reset();
  }
}

}  // namespace

TensorFolder read_tensor_folder(const FolderPlace& place, std::string_view mindspore_version) {
  TensorFolder folder{.place = place};
  std::filesystem::path reading = place.path;
  try {
    folder.files = OpenFolder(place.path).entries();
    const bool is_only_csv = to_lower(place.only_file).ends_with(".csv");
    if (!is_only_csv) read_files(folder);
    if (is_only_csv || (place.only_file.empty() && has_file(folder, kStatisticFile))) {
      reading /= is_only_csv ? place.only_file : kStatisticFile;
      std::ranges::move(read_statistic_csv(reading, mindspore_version, folder.row_texts, folder.losses),
                        std::back_inserter(folder.tensors));
    }
  } catch (const Error& error) {
    add_failure(folder.losses, reading, error);
  }
  return folder;
}

}  // namespace npuscope::dump::mindspore
