#include "dump/read/mindspore/list_file.h"

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/text.h"

namespace npuscope::dump::mindspore {

std::vector<std::string> read_list_file(const std::filesystem::path& file, Losses& losses) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::vector<std::string> lines;
  try {
    const MappedFile mapped(file);
    std::string_view text = mapped.bytes();
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    for (const std::string_view line : split(text, '\n')) {
      if (!trim(line).empty()) lines.emplace_back(trim(line));
    }
  } catch (const Error& error) {
    losses.add({.kind = "unreadable_file",
                .unit = "file",
                .file = file,
                .detail = error.what(),
                .affects = "the order or the names of tensors"});
  }
  return lines;
}

}  // namespace npuscope::dump::mindspore
