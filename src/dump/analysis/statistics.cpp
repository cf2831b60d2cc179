#include "dump/analysis/statistics.h"

#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "base/parallel.h"
#include "io/number_text.h"
#include "tensor/statistics.h"

namespace npuscope::dump {

void complete_statistics(Dump& dump) {
  struct Gap {
    Item* item;
    std::string failure;
  };
  std::vector<Gap> gaps;
  for (Item& item : dump.items) {
    if (item.file != StringId::none && !to_real(item.statistics.max)) gaps.push_back({&item});
  }
  parallel_for(gaps.size(), [&](std::size_t index) {
    Item& item = *gaps[index].item;
    try {
      const TensorStatistics statistics = tensor_statistics(dump.open(dump, item));
      const auto [max, min, mean, norm] = statistics.with_non_finite();
      if (statistics.count > 0) item.statistics = {max, min, mean, norm};
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
      gaps[index].failure = error.what();
    }
  });
  for (const auto& [item, failure] : gaps) {
    if (failure.empty()) continue;
    dump.losses.add({"unreadable_tensor", 1, "tensor", dump.path.string(), std::nullopt, failure,
                     "that tensor, which was not examined"});
    item->file = StringId::none;
  }
}

// Mean and norm say nothing here: those of a finite float16 tensor may overflow.
NonFinite non_finite_of(const Dump& dump, const Item& item) {
  const double max = to_real(item.statistics.max).value_or(0);
  const double min = to_real(item.statistics.min).value_or(max);
  const Details none;
  const Details& counts = item.details != kNone ? dump.details[item.details] : none;
  if (std::isnan(max) || std::isnan(min) || counts.nans > 0U) return {.nan = true};
  return {.positive = (std::isinf(max) && max > 0) || counts.positive_infinities > 0U,
          .negative = (std::isinf(min) && min < 0) || counts.negative_infinities > 0U};
}

bool is_lowest_float(const Number& number) {
  constexpr double kLowestFloat16 = -65504;
  constexpr double kLargestScore = 512;
  constexpr double kLowestWideFloat = -3.38e38;
  const double value = to_real(number).value_or(0);
  return value <= kLowestWideFloat || std::abs(value - kLowestFloat16) < kLargestScore;
}

std::uint64_t fingerprint(const Item& item) {
  const auto bits = [](const Number& number) {
    return std::bit_cast<std::uint64_t>(to_real(number).value_or(0));
  };
  return Hash()(std::array{item.elements, bits(item.statistics.max), bits(item.statistics.min)});
}

std::string python_text(const Number& number) {
  if (const auto* flag = std::get_if<bool>(&number)) return *flag ? "True" : "False";
  if (const auto* integer = std::get_if<std::int64_t>(&number)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&number)) {
    std::array<char, kLongestNumber> text{};
    return {text.data(), write_real(text.data(), *real, std::nullopt)};
  }
  return "None";
}

std::string summary_text(const Dump& dump, const Item& item) {
  if (item.kind == ItemKind::text) return std::string(dump.strings[item.text]);
  if (item.kind != ItemKind::tensor) return python_text(item.statistics.max);
  const auto& [max, min, mean, norm] = item.statistics;
  std::string text;
  for (const auto& [label, number] : {std::pair("max", max), {"min", min}, {"mean", mean}, {"norm", norm}}) {
    if (const auto real = to_real(number)) {
      text += fmt::format("{}{} {:.5g}", text.empty() ? "" : ", ", label, *real);
    }
  }
  return text.empty() ? std::string(dump.strings[item.checksum]) : text;
}

}  // namespace npuscope::dump
