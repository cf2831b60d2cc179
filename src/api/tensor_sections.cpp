#include "api/tensor_sections.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/bytes.h"
#include "base/text.h"
#include "tensor/distance.h"

namespace npuscope::api {

namespace {

using dump::Measurement;

constexpr std::int64_t kMostSliceElements = 100'000;
constexpr std::size_t kLongestBar = 40;

struct Field {
  const char* name;
  const char* meaning;
  dump::Estimate Measurement::* estimate;
  bool is_count = false;

  Cell of(const Measurement& measurement) const {
    const auto value = (measurement.*estimate).exact();
    return !value ? Cell() : is_count ? Cell(std::int64_t{std::llround(*value)}) : Cell(*value);
  }
};

constexpr auto kFields = std::to_array<Field>({
    {"max", "The largest element", &Measurement::max},
    {"min", "The smallest element", &Measurement::min},
    {"mean", "The mean", &Measurement::mean},
    {"abs_mean", "The mean magnitude", &Measurement::abs_mean},
    {"sd", "The sample standard deviation", &Measurement::deviation},
    {"l2_norm", "The L2 norm", &Measurement::norm},
    {"negative_count", "Elements below zero", &Measurement::negatives, true},
    {"zero_count", "Elements equal to zero", &Measurement::zeros, true},
    {"positive_count", "Elements above zero", &Measurement::positives, true},
    {"nan_count", "NaNs", &Measurement::nans, true},
    {"negative_inf_count", "Negative infinities", &Measurement::negative_infinities, true},
    {"positive_inf_count", "Positive infinities", &Measurement::positive_infinities, true},
});

Value statistics_facts(const Measurement& measurement) {
  Value facts;
  facts.set("count", std::llround(measurement.count));
  for (const Field& field : kFields) {
    const auto value = (measurement.*field.estimate).exact();
    facts.set(field.name, value && field.is_count ? Value(std::llround(*value)) : Value(value));
  }
  return facts;
}

// A row for each statistic and a column for each measurement.
Table statistics_side_by_side(const std::vector<std::pair<std::string, Measurement>>& columns) {
  Table table("statistics", "Statistics", kFields.size());
  table.add({"statistic"}, [](std::size_t row) { return kFields[row].name; });
  for (const auto& column : columns) {
    table.add({column.first},
              [measurement = column.second](std::size_t row) { return kFields[row].of(measurement); });
  }
  return table;
}

std::string bar(double share) {
  std::string text;
  for (auto left = std::lround(std::ceil(share * kLongestBar)); left > 0; --left) text += "█";
  return text;
}

// A double would round the last digits of a 64-bit integer away.
Cell element_cell(const Tensor& tensor, std::int64_t position) {
  if (tensor.dtype() == DType::int64) {
    std::string scratch;
    return *ByteCursor(tensor.elements(position, 1, scratch)).read<std::int64_t>();
  }
  const double value = tensor.value(position);
  if (tensor.dtype() == DType::boolean) return value != 0;
  const bool is_whole = dtype_kind(tensor.dtype()) == DTypeKind::integer && value < 0x1p63;
  return is_whole ? Cell(static_cast<std::int64_t>(value)) : Cell(value);
}

// A matrix with the tensor's own indices at its edges. Further axes go down the side.
Table slice_grid(const Tensor& part, const Slice& slice) {
  const auto last_range = std::ranges::find(slice.rbegin(), slice.rend(), true, &SliceAxis::is_range);
  const bool is_matrix = part.axes().size() >= 2;
  const std::int64_t width = is_matrix ? last_range->size : 1;
  const std::size_t across = slice.rend() - last_range - 1;
  Table grid("slice", "The elements of a slice", part.count() / width);
  grid.add({"index"}, [=](std::size_t row) {
    const Shape index = index_of(slice, row * width);
    std::string text;
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
      text += (axis == 0 ? "" : ", ") + (is_matrix && axis == across ? ":" : std::to_string(index[axis]));
    }
    return '[' + text + ']';
  });
  for (std::int64_t column = 0; column < width; ++column) {
    grid.add({is_matrix ? std::to_string(last_range->begin + column) : "value"},
             [=](std::size_t row) { return element_cell(part, row * width + column); });
  }
  return grid;
}

}  // namespace

void add_statistics(const TensorState& state, Answer& answer) {
  const Measurement& measurement = state.measurement;
  answer.facts.set("statistics", statistics_facts(measurement));
  if (measurement.non_finite.low > 0) {
    answer.say(state.elements ? "It holds NaN or infinity; the statistics are of its finite elements."
                              : "It holds NaN or infinity.",
               Tone::bad);
  }
  if (!state.elements)
    answer.say("Its elements are absent: these are the statistics that were dumped.", Tone::warning);
  answer.say("Statistics", Tone::heading);
  answer.show(statistics_side_by_side({{"value", measurement}}));
}

void add_histogram(const TensorState& state, std::size_t bins, Answer& answer) {
  const auto low = state.measurement.min.exact();
  const auto high = state.measurement.max.exact();
  if (!state.elements || !low || !high || bins == 0) return;
  if (low == high) bins = 1;
  const std::vector<std::int64_t> counts = tensor_histogram(*state.elements, {*low, *high}, bins);
  const auto edge = [=](std::size_t bin) {
    return std::lerp(*low, *high, static_cast<double>(bin) / static_cast<double>(bins));
  };
  Table table("histogram", "The finite elements in equal ranges", bins);
  table.add({"from", "The range's lower end"}, edge)
      .add({"to", "Its upper end, which only the last range includes"},
           [=](std::size_t bin) { return edge(bin + 1); })
      .add({"count", "The elements in it"}, [=](std::size_t bin) { return counts[bin]; });
  answer.facts.set("histogram", table);
  const auto most = static_cast<double>(std::ranges::max(counts));
  table.add({""}, [=](std::size_t bin) { return bar(static_cast<double>(counts[bin]) / most); });
  answer.say("Histogram", Tone::heading);
  answer.show(table);
}

double add_change(const TensorState& current, const TensorState& previous, double tolerance, Answer& answer) {
  const TensorDistance distance = tensor_distance(*current.elements, *previous.elements);
  const double negligible = tolerance == 0 ? 0 : tolerance * distance.max_abs_error;
  const TensorScan differences = scan_difference(*current.elements, *previous.elements, negligible);
  const Measurement difference = dump::measure(differences);
  const double ratio = scan_tensor(*current.elements, {.previous = previous.elements, .closeness = {{}}})
                           .changes.front()
                           .update_ratio(kUpdateRatioEpsilon);
  const std::int64_t changed = differences.statistics.count - differences.statistics.zeros;
  answer.facts.set("change", Value::Object{{"since", previous.step},
                                           {"changed_count", changed},
                                           {"max_abs_change", distance.max_abs_error},
                                           {"relative_l2", distance.relative_l2()},
                                           {"abs_mean_update_ratio", ratio},
                                           {"previous", statistics_facts(previous.measurement)},
                                           {"difference", statistics_facts(difference)}});
  const std::string before = fmt::format("step {}", previous.step.value_or(0));
  answer.say("Change since " + before, Tone::heading);
  answer.say(fmt::format("  {} of {} changed, by at most {:g}; relative L2 {:g}, update ratio {:g}",
                         with_thousands(changed), counted(differences.statistics.count, "element"),
                         distance.max_abs_error, distance.relative_l2(), ratio));
  if (differences.statistics.nans > 0) {
    answer.say(fmt::format("  The sizes of change leave out {} whose difference is NaN.",
                           counted(differences.statistics.nans, "element")),
               Tone::warning);
  }
  answer.show(
      statistics_side_by_side({{before, previous.measurement},
                               {fmt::format("step {}", current.step.value_or(0)), current.measurement},
                               {"difference", difference}}));
  return negligible;
}

void add_slice(const Tensor& tensor, const Slice& slice, const std::optional<EarlierElements>& earlier,
               Answer& answer) {
  const Tensor part = sliced(tensor, slice);
  if (part.count() > kMostSliceElements) {
    throw usage_error(
        fmt::format("the slice has {}; at most {} can be shown, so narrow it or export it with -o",
                    counted(part.count(), "element"), with_thousands(kMostSliceElements)));
  }
  Table table("slice", "The elements of the slice, in row-major order", part.count());
  table
      .add({"index", "Its place in the whole tensor"},
           [=](std::size_t row) { return shape_text(index_of(slice, row)); })
      .add({"value", "The element"}, [=](std::size_t row) { return element_cell(part, row); });
  if (earlier) {
    const Tensor before = sliced(earlier->tensor, slice);
    table
        .add({"previous", "The element in the earlier step"},
             [=](std::size_t row) { return element_cell(before, row); })
        .add({"difference", "The change, or 0 if it is within the tolerance"},
             [=, negligible = earlier->negligible_change](std::size_t row) {
               const double difference = part.value(row) - before.value(row);
               return std::abs(difference) <= negligible ? 0 : difference;
             });
  }
  answer.facts.set("slice", table).set("slice_shape", part.shape());
  answer.say("Slice of shape " + shape_text(part.shape()), Tone::heading);
  if (part.count() > 0) answer.show(earlier ? table : slice_grid(part, slice));
}

void add_trend(const std::vector<TensorState>& states, Answer& answer) {
  TableOf<TensorState> rows("trend", "The tensor in every step that has it", states);
  rows.add({"step", "The step"}, &TensorState::step);
  for (const Field& field : kFields) {
    rows.add({field.name, field.meaning},
             [&field](const TensorState& state) { return field.of(state.measurement); });
  }
  rows.add({"abs_mean_update_ratio", "The mean change since the row before, over the mean magnitude then"},
           [](const TensorState& state) {
             const auto& changes = state.measurement.changes;
             return changes.empty() || changes.front().finite == 0
                        ? std::nullopt
                        : std::optional(changes.front().update_ratio(kUpdateRatioEpsilon));
           });
  answer.facts.set("trend", rows.table());
  const auto norm_of = [](const TensorState& state) {
    const double norm = state.measurement.norm.exact().value_or(0);
    return std::isfinite(norm) ? norm : 0;
  };
  double most = std::numeric_limits<double>::min();
  for (const TensorState& state : states) most = std::max(most, norm_of(state));
  rows.add({"norm"}, [=](const TensorState& state) {
    return state.measurement.non_finite.low > 0 ? "not finite" : bar(norm_of(state) / most / 2);
  });
  answer.say("Trend", Tone::heading);
  answer.show(rows.table().head(states.size(),
                                {"step", "max", "min", "mean", "l2_norm", "abs_mean_update_ratio", "norm"}));
}

}  // namespace npuscope::api
