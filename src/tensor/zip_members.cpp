#include "tensor/zip_members.h"

#include <algorithm>

#include "base/bytes.h"

namespace npuscope {

namespace {

constexpr std::string_view kEndSignature = "PK\5\6";
constexpr std::string_view kZip64LocatorSignature = "PK\6\7";
constexpr std::string_view kZip64EndSignature = "PK\6\6";
constexpr std::string_view kEntrySignature = "PK\1\2";
constexpr std::string_view kLocalSignature = "PK\3\4";
constexpr std::size_t kEndSize = 22;
constexpr std::size_t kZip64LocatorSize = 20;
constexpr std::size_t kZip64EndSize = 56;
constexpr std::size_t kEntrySize = 46;
constexpr std::size_t kLocalSize = 30;
constexpr std::size_t kLongestComment = 0xFFFF;
constexpr std::size_t kMostMembers = 0xFFFF;
constexpr std::uint16_t kZip64FieldId = 1;
// Stands for a number that is in the ZIP64 field.
constexpr std::uint32_t kDeferred = 0xFFFFFFFF;

template <std::size_t Size>
std::optional<Record<Size>> record_at(std::string_view bytes, std::uint64_t offset,
                                      std::string_view signature) {
  if (offset > bytes.size() || !bytes.substr(offset).starts_with(signature)) return std::nullopt;
  return ByteCursor(bytes.substr(offset)).record<Size>();
}

std::optional<std::uint64_t> directory_offset(std::string_view bytes) {
  const std::size_t tail = bytes.size() - std::min(bytes.size(), kEndSize + kLongestComment);
  const std::size_t found = bytes.substr(tail).rfind(kEndSignature);
  if (found == std::string_view::npos) return std::nullopt;
  const std::size_t end = tail + found;
  // An offset below zero wraps to one past the end, where there is no record.
  if (const auto locator =
          record_at<kZip64LocatorSize>(bytes, end - kZip64LocatorSize, kZip64LocatorSignature)) {
    const auto end64 = record_at<kZip64EndSize>(bytes, locator->get<std::uint64_t, 8>(), kZip64EndSignature);
    return end64 ? std::optional(end64->get<std::uint64_t, 48>()) : std::nullopt;
  }
  const auto record = record_at<kEndSize>(bytes, end, kEndSignature);
  return record ? std::optional<std::uint64_t>(record->get<std::uint32_t, 16>()) : std::nullopt;
}

std::string_view zip64_field(std::string_view extra_fields) {
  ByteCursor cursor(extra_fields);
  while (const auto head = cursor.record<4>()) {
    const auto content = cursor.take(head->get<std::uint16_t, 2>());
    if (content && head->get<std::uint16_t, 0>() == kZip64FieldId) return *content;
  }
  return {};
}

}  // namespace

ZipMembers::ZipMembers(TensorBytes archive) : archive_(std::move(archive)) {
  const std::string_view bytes = archive_.view();
  auto offset = directory_offset(bytes);
  if (!offset) throw archive_.error("is cut short or damaged: its zip directory is missing");
  while (const auto entry = record_at<kEntrySize>(bytes, *offset, kEntrySignature)) {
    ByteCursor cursor(bytes.substr(*offset + kEntrySize));
    const auto name = cursor.take(entry->get<std::uint16_t, 28>());
    const auto extra_fields = cursor.take(entry->get<std::uint16_t, 30>());
    if (!name || !extra_fields || members_.size() == kMostMembers) {
      throw archive_.error("has a damaged zip directory");
    }
    ByteCursor wide(zip64_field(*extra_fields));
    const auto resolve = [&](std::uint32_t number) -> std::uint64_t {
      return number == kDeferred ? wide.read<std::uint64_t>().value_or(number) : number;
    };
    const std::uint64_t size = resolve(entry->get<std::uint32_t, 24>());
    const std::uint64_t packed_size = resolve(entry->get<std::uint32_t, 20>());
    members_.push_back({.name = name->substr(name->find('/') + 1),
                        .is_stored = entry->get<std::uint16_t, 10>() == 0 && packed_size == size,
                        .size = size,
                        .header_offset = resolve(entry->get<std::uint32_t, 42>())});
    *offset += kEntrySize + cursor.offset() + entry->get<std::uint16_t, 32>();
  }
}

std::optional<TensorBytes> ZipMembers::find(std::string_view name) const {
  const auto member = std::ranges::find(members_, name, &Member::name);
  if (member == members_.end()) return std::nullopt;
  if (!member->is_stored) {
    throw archive_.error("has a compressed or damaged zip member; torch.save writes them uncompressed");
  }
  const auto local = record_at<kLocalSize>(archive_.view(), member->header_offset, kLocalSignature);
  if (!local) throw archive_.error("has a damaged zip member");
  const std::size_t header_size =
      kLocalSize + local->get<std::uint16_t, 26>() + local->get<std::uint16_t, 28>();
  return archive_.part(member->header_offset + header_size, member->size);
}

}  // namespace npuscope
