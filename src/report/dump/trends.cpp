#include "report/dump/trends.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "dump/analysis/lookup.h"
#include "dump/analysis/measurement.h"
#include "report/cells.h"
#include "tensor/scan.h"

namespace npuscope::report {

namespace {

using dump::Dump;
using dump::Measurement;

constexpr std::size_t kMostTensors = 1000;
constexpr std::size_t kMostSteps = 24;
constexpr std::size_t kBins = 24;
constexpr int kDigits = 6;

struct Sample {
  std::string tensor;
  std::optional<std::uint32_t> step;
  Measurement measurement;
  std::vector<std::int64_t> histogram;
};

// All of them, the most wanted first.
std::vector<dump::TensorPlace> rank_tensors(const Dump& dump, const std::vector<std::string>& first) {
  HashMap<StringId, std::size_t> priorities;
  for (const std::string& name : first) priorities.try_emplace(dump.strings.find(name), priorities.size());
  std::vector<std::pair<std::size_t, dump::TensorPlace>> ranked;
  for (std::uint32_t position = 0; position < dump.entries.size(); ++position) {
    const dump::Entry& entry = dump.entries[position];
    const auto named = priorities.find(entry.name);
    for (std::uint32_t index = entry.first_item; index < entry.first_item + entry.item_count; ++index) {
      const dump::Item& item = dump.items[index];
      if (item.kind != dump::ItemKind::tensor || item.absent) continue;
      const bool is_parameter = item.role == dump::Role::parameter || entry.kind == dump::EntryKind::value;
      const std::size_t later = is_parameter ? 0 : item.role == dump::Role::output ? 1 : 2;
      ranked.push_back({named == priorities.end() ? first.size() + later : named->second, {position, index}});
    }
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& tensor) { return tensor.first; });
  std::vector<dump::TensorPlace> places;
  places.reserve(ranked.size());
  for (const auto& tensor : ranked) places.push_back(tensor.second);
  return places;
}

Sample sample_of(const Dump& dump, const dump::Entry& entry, const dump::Item& item) {
  Sample sample{dump.name_of(entry, item), dump.step, dump::measure(dump, item, {})};
  if (item.file == StringId::none) return sample;
  try {
    const Tensor elements = dump.open(dump, item);
    sample.measurement = dump::measure(scan_tensor(elements, {}));
    const auto low = sample.measurement.min.exact();
    const auto high = sample.measurement.max.exact();
    if (low && high) sample.histogram = tensor_histogram(elements, {*low, *high}, low == high ? 1 : kBins);
  } catch (const Error& error) {
    // The watchpoints' pass over all tensors has listed it as a loss.
    if (error.kind() != ErrorKind::input) throw;
  }
  return sample;
}

void sample_step(const Dump& dump, const Dump& shown, std::span<const dump::TensorPlace> places,
                 std::vector<Sample>& samples) {
  HashMap<StringId, const dump::Entry*> entries;
  for (const dump::Entry& entry : dump.entries) entries[entry.name] = &entry;
  std::vector<std::optional<Sample>> found(places.size());
  parallel_for(places.size(), [&](std::size_t index) {
    const auto entry =
        entries.find(dump.strings.find(shown.strings[shown.entries[places[index].entry].name]));
    if (entry == entries.end()) return;
    const dump::Item* const item =
        find_slot(dump, *entry->second, shown.strings[shown.items[places[index].item].slot]);
    if (item != nullptr && !item->absent) found[index] = sample_of(dump, *entry->second, *item);
  });
  for (std::optional<Sample>& sample : found) {
    if (sample) samples.push_back(std::move(*sample));
  }
}

Table sample_table(std::vector<Sample> samples) {
  const auto figure = [](dump::Estimate Measurement::* estimate) {
    return [estimate](const Sample& sample) {
      const auto value = (sample.measurement.*estimate).exact();
      return value ? std::optional(rounded(*value, kDigits)) : std::nullopt;
    };
  };
  return TableOf<Sample>("trends", "Tensors from step to step", std::move(samples))
      .add({"tensor", "Its entry and slot"}, &Sample::tensor)
      .add({"step", "The step"}, &Sample::step)
      .add({"max", "The largest element"}, figure(&Measurement::max))
      .add({"min", "The smallest element"}, figure(&Measurement::min))
      .add({"mean", "The mean"}, figure(&Measurement::mean))
      .add({"l2_norm", "The L2 norm"}, figure(&Measurement::norm))
      .add({"not_finite", "NaNs and infinities"},
           [](const Sample& sample) { return sample.measurement.non_finite.exact(); })
      .add({"histogram", "The finite elements in equal ranges from min to max"},
           [](const Sample& sample) { return fmt::format("{}", fmt::join(sample.histogram, " ")); })
      .table();
}

}  // namespace

Value tensor_trends(const Dump& shown, std::span<const dump::Unit> units,
                    const std::vector<std::string>& first) {
  const std::vector<dump::TensorPlace> places = rank_tensors(shown, first);
  const auto chosen = std::span(places).first(std::min(places.size(), kMostTensors));
  std::vector<const dump::Unit*> steps;
  for (const dump::Unit& unit : units) {
    if (unit.rank == shown.rank) steps.push_back(&unit);
  }
  const std::size_t stride = (steps.size() + kMostSteps - 1) / kMostSteps;
  std::vector<Sample> samples;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (steps[index]->step == shown.step) {
      if (index == 0 || steps[index - 1]->step != shown.step) sample_step(shown, shown, chosen, samples);
    } else if (index % stride == 0) {
      try {
        sample_step(steps[index]->read(), shown, chosen, samples);
      } catch (const Error& error) {
        // The search for an overflow has listed the step as a loss.
        if (error.kind() != ErrorKind::input) throw;
      }
    }
  }
  return Value::Object{{"rank", shown.rank},
                       {"tensors", places.size()},
                       {"stride", stride},
                       {"samples", sample_table(std::move(samples))}};
}

}  // namespace npuscope::report
