#include "base/string_pool.h"

#include <memory_resource>

#include "base/hash_map.h"

namespace npuscope {

struct StringPool::Storage {
  // Keeping the hash saves a visit to the text on growth and on most misses.
  using Entry = std::pair<std::string_view, StringId>;
  tsl::robin_map<std::string_view, StringId, Hash, std::equal_to<>, std::allocator<Entry>, true> ids;
  std::pmr::monotonic_buffer_resource arena;
};

StringPool::StringPool() : texts_{""}, storage_(std::make_unique<Storage>()) {}
StringPool::StringPool(StringPool&&) noexcept = default;
StringPool& StringPool::operator=(StringPool&&) noexcept = default;
StringPool::~StringPool() = default;

StringId StringPool::intern(std::string_view text) {
  if (const StringId known = find(text); known != StringId::none) return known;
  auto* copy = static_cast<char*>(storage_->arena.allocate(text.size() + 1, 1));
  text.copy(copy, text.size());
  const auto id = static_cast<StringId>(texts_.size());
  storage_->ids.emplace(texts_.emplace_back(copy, text.size()), id);
  return id;
}

StringId StringPool::find(std::string_view text) const {
  const auto found = storage_->ids.find(text);
  return found == storage_->ids.end() ? StringId::none : found->second;
}

std::vector<StringId> StringPool::absorb(const StringPool& other) {
  std::vector<StringId> ids(other.size(), StringId::none);
  for (std::size_t index = 1; index < other.size(); ++index) ids[index] = intern(other.texts_[index]);
  return ids;
}

}  // namespace npuscope
