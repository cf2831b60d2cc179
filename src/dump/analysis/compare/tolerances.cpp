#include "dump/analysis/compare/tolerances.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace npuscope::dump {

namespace {

double parse_tolerance(std::string_view text, std::string_view setting) {
  const bool is_percent = text.ends_with('%');
  const auto number = parse_number<double>(trim(text.substr(0, text.size() - (is_percent ? 1 : 0))));
  if (!number || !(*number >= 0)) {
    throw usage_error(fmt::format(
        "--tolerance {}: give a relative error of 0 or more, as in 1e-3, bfloat16=2% or softmax=0.05",
        setting));
  }
  return is_percent ? *number / 100 : *number;
}

}  // namespace

Tolerances::Tolerances(const std::vector<std::string>& settings) {
  for (const std::string_view setting : settings) {
    const std::size_t sign = setting.rfind('=');
    const double tolerance = parse_tolerance(trim(setting.substr(sign + 1)), setting);
    const std::string_view key = sign == std::string_view::npos ? "" : trim(setting.substr(0, sign));
    if (key.empty()) {
      general_ = tolerance;
    } else if (const DType dtype = parse_dtype(key); dtype != DType::unknown) {
      by_dtype_.emplace(by_dtype_.begin(), dtype, tolerance);
    } else {
      by_name_.insert(by_name_.begin(), {std::string(key), fmt::format("*{}*", key), tolerance});
    }
  }
}

bool Tolerances::Named::fits(const Dump& dump, const Entry& entry) const {
  return std::ranges::any_of(std::array{entry.name, entry.module_path}, [&](StringId text) {
    return ::fnmatch(pattern.c_str(), std::string(dump.strings[text]).c_str(), FNM_CASEFOLD) == 0;
  });
}

std::optional<double> Tolerances::for_output(const Comparison& comparison, const Row& row) const {
  for (const Named& named : by_name_) {
    if (named.fits(comparison.target, comparison.target.entries[row.entry])) return named.tolerance;
  }
  for (const auto& [dtype, tolerance] : by_dtype_) {
    if (dtype == parse_dtype(comparison.target.strings[comparison.item_of(row).dtype]) ||
        dtype == parse_dtype(comparison.golden.strings[comparison.partner_of(row)->dtype])) {
      return tolerance;
    }
  }
  return general_;
}

std::vector<std::string> Tolerances::unused_names(const Dump& dump) const {
  std::vector<std::string> names;
  for (const Named& named : by_name_) {
    if (std::ranges::none_of(dump.entries, [&](const Entry& entry) { return named.fits(dump, entry); })) {
      names.push_back(named.name);
    }
  }
  return names;
}

}  // namespace npuscope::dump
