#include "dump/analysis/compare/vendor_cells.h"

#include <fmt/format.h>
#include <zlib.h>

#include <cmath>

#include "base/text.h"
#include "dump/analysis/statistics.h"

namespace npuscope::dump::vendor_cells {

namespace {

using namespace std::string_view_literals;

constexpr Cell kNoneCell = "None"sv;
constexpr Cell kNanCell = "Nan"sv;
constexpr Cell kUnsupported = "unsupported"sv;
constexpr int kMetricDecimals = 12;
constexpr double kNearlyParallel = 0.9999;
constexpr int kNearlyParallelDecimals = 6;

// msprobe shows no value for these.
bool is_valueless(const Dump& dump, const Item& item) {
  const std::string_view type = dump.strings[item.dtype];
  return item.text == StringId::none || type == "slice" || type == "torch.Size" ||
         type == "torch.memory_format";
}

bool names_ranks(const Dump& dump, const Item& item) {
  const std::string_view slot = dump.strings[item.slot];
  return item.kind != ItemKind::tensor &&
         (slot.ends_with(".src") || slot.ends_with(".dst") || slot.ends_with(".group_src") ||
          slot.ends_with(".group_dst") || dump.strings[item.dtype] == "torch.ProcessGroup");
}

// The space keeps a spreadsheet from taking "-inf" for a formula.
Cell real_cell(double value) {
  if (std::isinf(value)) return value > 0 ? " inf"sv : " -inf"sv;
  return std::isnan(value) ? kNanCell : Cell(value);
}

const Number& number_of(const Item& item, Statistic which) {
  return item.kind == ItemKind::tensor ? item.statistics.*which : item.statistics.max;
}

double rounded(double value, int decimals) {
  return parse_number<double>(fmt::format("{:.{}f}", value, decimals)).value_or(value);
}

// The two numbers if both are finite and differ; otherwise what both of their cells say.
std::variant<std::array<double, 2>, Cell> contrast(const Comparison& comparison, const Row& row,
                                                   Statistic which) {
  const Item& item = comparison.item_of(row);
  const Item* const other = comparison.partner_of(row);
  if (other == nullptr) return Cell();
  const Number& own = number_of(item, which);
  const Number& theirs = number_of(*other, which);
  const auto is_numeric = [](const Number& number) {
    return to_real(number) && !std::holds_alternative<bool>(number);
  };
  if (!is_numeric(own) || !is_numeric(theirs)) {
    const auto text_of = [&](const Dump& dump, const Item& value) {
      return value.kind == ItemKind::text && !is_valueless(dump, value) ? dump.strings[value.text] : ""sv;
    };
    const auto is_device = [](std::string_view text) {
      return contains(text, "npu") || contains(text, "cpu") || contains(text, "cuda");
    };
    const std::string_view text = text_of(comparison.target, item);
    const std::string_view other_text = text_of(comparison.golden, *other);
    if (own == theirs && text == other_text) return Cell(std::int64_t{0});
    return is_device(text) && is_device(other_text) ? Cell() : Cell("Diff"sv);
  }
  const double target = *to_real(own);
  const double golden = *to_real(theirs);
  if (own == theirs || (std::isnan(target) && std::isnan(golden))) return Cell(std::int64_t{0});
  if (std::isnan(target) || std::isnan(golden)) return kNanCell;
  if (std::isinf(target) || std::isinf(golden)) return Cell(std::isinf(target) ? target : -golden);
  return std::array{target, golden};
}

}  // namespace

Cell dtype(const Dump& dump, const Item* item) {
  if (item == nullptr) return {};
  if (item->kind == ItemKind::none) return kNoneCell;
  const std::string_view type = dump.strings[item->dtype];
  if (item->kind == ItemKind::tensor || type == "slice" || type == "ellipsis" || type == "torch.Size" ||
      names_ranks(dump, *item)) {
    return type;
  }
  if (item->kind == ItemKind::text)
    return is_valueless(dump, *item) ? "<class 'NoneType'>"sv : "<class 'str'>"sv;
  if (std::holds_alternative<bool>(item->statistics.max)) return "<class 'bool'>"sv;
  return std::holds_alternative<double>(item->statistics.max) ? "<class 'float'>"sv : "<class 'int'>"sv;
}

Cell shape(const Dump& dump, const Item* item) {
  if (item == nullptr) return {};
  if (item->kind == ItemKind::none) return kNoneCell;
  if (item->kind == ItemKind::tensor) return dump.strings[item->shape];
  const std::string_view type = dump.strings[item->dtype];
  return type == "torch.Size" ? dump.strings[item->text] : type == "slice" ? "(3,)"sv : "[]"sv;
}

Cell statistic(const Dump& dump, const Item* item, Statistic which) {
  if (item == nullptr) return {};
  if (item->kind == ItemKind::text) return is_valueless(dump, *item) ? kNoneCell : dump.strings[item->text];
  const Number& number = number_of(*item, which);
  if (const auto* real = std::get_if<double>(&number)) return real_cell(*real);
  if (const auto* integer = std::get_if<std::int64_t>(&number)) return *integer;
  if (const auto* flag = std::get_if<bool>(&number)) return *flag;
  return kNoneCell;
}

Cell checksum(const Dump& dump, const Item* item, TextStore& store) {
  if (item == nullptr || item->kind == ItemKind::none) return {};
  if (item->checksum != StringId::none) return dump.strings[item->checksum];
  if (item->kind == ItemKind::tensor || dump.strings[item->dtype] == "torch.memory_format")
    return "00000000"sv;
  std::string text = item->kind == ItemKind::number ? python_text(item->statistics.max)
                                                    : std::string(dump.strings[item->text]);
  if (!names_ranks(dump, *item)) {
    text = fmt::format("{:08x}", ::crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
  }
  return std::string_view(store.emplace_front(std::move(text)));
}

Cell statistic_difference(const Comparison& comparison, const Row& row, Statistic which) {
  const auto pair = contrast(comparison, row, which);
  if (const auto* cell = std::get_if<Cell>(&pair)) return *cell;
  const auto [target, golden] = std::get<0>(pair);
  return target - golden;
}

Cell statistic_percentage(const Comparison& comparison, const Row& row, Statistic which, TextStore& store) {
  const auto pair = contrast(comparison, row, which);
  if (const auto* cell = std::get_if<Cell>(&pair)) return *cell;
  const auto [target, golden] = std::get<0>(pair);
  if (golden == 0) return target == 0 ? 0 : std::numeric_limits<double>::infinity();
  return std::string_view(store.emplace_front(python_text(std::abs((target - golden) / golden * 100)) + '%'));
}

Cell metric(const Comparison& comparison, const Row& row, Metric which) {
  const Item& item = comparison.item_of(row);
  if (row.difference.mismatch == Mismatch::shape && item.file != StringId::none) return "shape unmatched"sv;
  if (row.tensor_pair == kNone || item.elements == 0) return kUnsupported;
  const TensorPair& pair = comparison.tensor_pairs[row.tensor_pair];
  const TensorDistance& distance = pair.real_distance ? *pair.real_distance : pair.distance;
  if (!pair.failure.empty()) return kUnsupported;
  if (item.elements == 1) {
    if (which != Metric::max_error && which != Metric::max_relative_error) return kUnsupported;
    if (distance.non_finite > 0) {
      const bool is_infinite = distance.infinity_mismatches + distance.infinity_sign_mismatches > 0;
      return is_infinite ? real_cell(std::numeric_limits<double>::infinity()) : kNanCell;
    }
  }
  if (distance.nan_mismatches + distance.infinity_mismatches > 0) return {};
  const auto share = [&](std::int64_t count) {
    return static_cast<double>(count) / static_cast<double>(distance.count);
  };
  switch (which) {
    case Metric::cosine: {
      const double cosine = rounded(distance.cosine(), kMetricDecimals);
      return real_cell(cosine > kNearlyParallel ? rounded(cosine, kNearlyParallelDecimals) : cosine);
    }
    case Metric::distance:
      return real_cell(distance.euclidean());
    case Metric::max_error:
      return real_cell(rounded(distance.max_abs_error, kMetricDecimals));
    case Metric::max_relative_error:
      return real_cell(rounded(distance.max_relative_error, kMetricDecimals));
    case Metric::one_thousandth:
      return rounded(share(distance.within_one_thousandth), kMetricDecimals);
    case Metric::five_thousandths:
      return rounded(share(distance.within_five_thousandths), kMetricDecimals);
  }
  return {};
}

std::string python_list(std::span<const std::string> texts) {
  std::string list = "[";
  for (const std::string& text : texts) {
    const char quote = contains(text, "'") && !contains(text, "\"") ? '"' : '\'';
    list.append(list.size() > 1 ? ", " : "").append(1, quote);
    for (const char byte : text) {
      if (byte == quote || byte == '\\' || byte == '\n' || byte == '\t') list += '\\';
      list += byte == '\n' ? 'n' : byte == '\t' ? 't' : byte;
    }
    list += quote;
  }
  return list + ']';
}

}  // namespace npuscope::dump::vendor_cells
