#include "profile/read/framework/record_files.h"

#include <utility>

#include "base/error.h"
#include "base/mapped_file.h"

namespace npuscope::profile::framework {

namespace {

constexpr std::size_t kHeaderSize = 6;
constexpr std::size_t kBytesBetweenReleases = std::size_t{16} << 20;

struct Tagged {
  std::uint16_t tag = 0;
  std::string_view bytes;
};

std::optional<Tagged> take_tagged(ByteCursor& cursor) {
  const auto header = cursor.record<kHeaderSize>();
  const auto bytes = header ? cursor.take(header->get<std::uint32_t, 2>()) : std::nullopt;
  return bytes ? std::optional(Tagged{header->get<std::uint16_t, 0>(), *bytes}) : std::nullopt;
}

std::optional<std::string_view> take_record(ByteCursor& cursor, std::optional<std::size_t> size) {
  if (size) return cursor.take(*size);
  const auto tagged = take_tagged(cursor);
  return tagged ? std::optional(tagged->bytes) : std::nullopt;
}

void read_records(const std::filesystem::path& path, std::optional<std::size_t> size,
                  const std::string& affects, Losses& losses, const RecordFiles::Visit& visit) {
  const MappedFile file(path);
  std::size_t whole_until = 0;
  std::size_t released = 0;
  Loss impossible{"impossible_record", 0, "record", path, {}, "A time or a size cannot be", affects};
  for (std::size_t offset = 0; offset < file.size();) {
    ByteCursor cursor(file.bytes().substr(offset));
    const auto record = take_record(cursor, size);
    const Verdict verdict = record ? visit(*record) : Verdict::no_record;
    // Inside damage, only a record that makes sense shows that the damage is over.
    if (verdict == Verdict::no_record || (verdict == Verdict::impossible && offset > whole_until)) {
      ++offset;
      continue;
    }
    if (offset > whole_until) {
      losses.add({"damaged_bytes", offset - whole_until, "byte", path, whole_until,
                  "These bytes are no records", affects});
    }
    if (verdict == Verdict::impossible && impossible.count++ == 0) impossible.offset = offset;
    whole_until = offset += cursor.offset();
    if (offset - released < kBytesBetweenReleases) continue;
    file.release(released, offset - released);
    released = offset;
  }
  losses.add(std::move(impossible));
  losses.add({"cut_tail", file.size() - whole_until, "byte", path, whole_until,
              "The file ends in bytes that are no whole record", affects});
}

}  // namespace

std::optional<Texts> texts_of(std::string_view record, std::size_t fixed_size) {
  ByteCursor cursor(record);
  if (!cursor.take(fixed_size)) return std::nullopt;
  Texts texts;
  for (std::size_t count = 0; cursor.remaining() > 0; ++count) {
    const auto text = take_tagged(cursor);
    if (!text || count == kTagCount) return std::nullopt;
    if (text->tag < kTagCount) texts[text->tag] = text->bytes;
  }
  return texts;
}

void RecordFiles::read(std::string_view name, std::optional<std::size_t> size, std::string_view affects,
                       const Visit& visit) const {
  const std::filesystem::path path = folder / name;
  std::error_code ignored;
  if (!exists(symlink_status(path, ignored))) return;
  try {
    read_records(path, size, std::string(affects), losses, visit);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input) throw;
    losses.add({"unreadable_file", 1, "file", path, {}, error.what(), std::string(affects)});
  }
}

}  // namespace npuscope::profile::framework
