#include "records.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <utility>

#include "io/number_text.h"
#include "tensor/pieces.h"
#include "tensor/sketch.h"

namespace npuscope::python {

namespace {

constexpr std::size_t kUsualLength = 400;

void put_extreme(std::string& out, double number, DTypeKind kind) {
  if (kind == DTypeKind::boolean) {
    out += number != 0 ? "true" : "false";
  } else if (kind == DTypeKind::integer) {
    out += fmt::format("{:.0f}", number);
  } else {
    put_real(out, number);
  }
}

}  // namespace

void put_real(std::string& out, double number) {
  if (std::isnan(number)) {
    out += "NaN";
  } else if (std::isinf(number)) {
    out += number > 0 ? "Infinity" : "-Infinity";
  } else {
    std::array<char, kLongestNumber> digits;
    out.append(digits.data(), write_real(digits.data(), number, std::nullopt));
  }
}

std::string statistics_json(const Tensor& tensor) {
  if (tensor.count() == 0) return R"("Max": null, "Min": null, "Mean": null, "Norm": null)";
  TensorSketch sketch;
  const TensorStatistics statistics = tensor_statistics(tensor, sketch);
  const TensorStatistics::Summary summary = statistics.with_non_finite();
  const DTypeKind kind = dtype_kind(tensor.dtype());

  std::string out;
  out.reserve(kUsualLength);
  put_extreme(out += R"("Max": )", summary.max, kind);
  put_extreme(out += R"(, "Min": )", summary.min, kind);
  if (kind == DTypeKind::boolean) {
    out += R"(, "Mean": null, "Norm": null)";
  } else {
    put_real(out += R"(, "Mean": )", summary.mean);
    put_real(out += R"(, "Norm": )", summary.norm);
  }
  for (const auto& [key, count] : {std::pair{"NaNs", statistics.nans},
                                   {"PosInfs", statistics.positive_infinities},
                                   {"NegInfs", statistics.negative_infinities},
                                   {"Zeros", statistics.zeros}}) {
    if (count > 0) out += fmt::format(R"(, "{}": {})", key, count);
  }
  const char* separator = R"(, "Sketch": [)";
  for (const double sum : sketch) put_real(out += std::exchange(separator, ", "), sum);
  return out += ']';
}

std::uint64_t xor_of_words(const Tensor& tensor) {
  std::array<char, sizeof(std::uint64_t)> lanes{};
  std::size_t position = 0;
  for_row_major_parts(tensor, [&](std::string_view part) {
    for (const char byte : part) lanes[position++ % lanes.size()] ^= byte;
  });
  return std::bit_cast<std::uint64_t>(lanes);
}

}  // namespace npuscope::python
