#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace npuscope {

// `none` stands for absent text, which is not the same as empty text.
enum class StringId : std::uint32_t { none = 0 };  // NOLINT(performance-enum-size): an index

// Stores each distinct text once. Views stay valid for the pool's life, also when it is moved.
// Any number of threads may read; threads that add text use a pool each and `absorb` them afterwards.
class StringPool {
 public:
  StringPool();
  StringPool(StringPool&&) noexcept;
  StringPool& operator=(StringPool&&) noexcept;
  ~StringPool();

  StringId intern(std::string_view text);
  StringId find(std::string_view text) const;
  // Adds all of `other`. The result maps each of its ids, as an index, to ours.
  std::vector<StringId> absorb(const StringPool& other);

  // Empty for `none`.
  std::string_view operator[](StringId id) const { return texts_[static_cast<std::size_t>(id)]; }
  std::optional<std::string_view> get(StringId id) const {
    return id == StringId::none ? std::nullopt : std::optional((*this)[id]);
  }
  // One more than the largest id.
  std::size_t size() const { return texts_.size(); }

 private:
  struct Storage;
  std::vector<std::string_view> texts_;
  std::unique_ptr<Storage> storage_;
};

}  // namespace npuscope
