#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace npuscope::dump {

// The groups of nodes that searches and watchpoints address.
enum class Category : std::uint8_t { other, weight, gradient, activation };

inline constexpr std::array<std::string_view, 4> kCategoryNames = {"other", "weight", "gradient",
                                                                   "activation"};
inline std::string_view category_name(Category category) {
  return kCategoryNames[static_cast<std::size_t>(category)];
}

// Both also take names as files spell them, with '_' for each '/' and '.'.
Category operator_category(std::string_view full_name, std::string_view type);
// A layer's own parameter is a weight; an optimiser's state and a graph's input are not.
Category parameter_category(std::string_view name);

}  // namespace npuscope::dump
