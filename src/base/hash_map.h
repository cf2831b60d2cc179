#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace npuscope {

// Hashes text, and any value without padding by its bytes. The standard hash of an integer is the
// integer itself, which an open-addressing table cannot use.
struct Hash {
  std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
  std::size_t operator()(const std::string& text) const { return (*this)(std::string_view(text)); }

  template <class T>
    requires std::has_unique_object_representations_v<T> && (!std::is_convertible_v<T, std::string_view>)
  std::size_t operator()(const T& value) const {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      const auto product = static_cast<unsigned __int128>(static_cast<std::uint64_t>(value)) * kMultiplier;
      return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
    } else {
      return (*this)(std::string_view(reinterpret_cast<const char*>(&value), sizeof(T)));
    }
  }

  static constexpr std::uint64_t kMultiplier = 0x9E3779B97F4A7C15;
};

// Change a value through `it.value()`, not `it->second`. Never let its order reach an output.
template <class Key, class Mapped>
using HashMap = tsl::robin_map<Key, Mapped, Hash>;

}  // namespace npuscope
