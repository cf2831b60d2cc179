#pragma once

#include <array>
#include <string>
#include <string_view>

#include "dump/analysis/compare/comparison.h"

namespace npuscope::dump {

enum class Result : std::uint8_t { pass, warning, error, not_compared };
inline constexpr std::array<std::string_view, 4> kResultNames = {"pass", "warning", "error", "not compared"};

Result result_of(const Row& row);

// Why, as a clause. Empty if there is nothing to say.
std::string message_of(const Comparison& comparison, const Row& row);

bool differ_in_dtype(const Comparison& comparison, const Row& row);

}  // namespace npuscope::dump
