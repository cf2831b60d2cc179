#include "api/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/tensor_sections.h"
#include "base/text.h"
#include "dump/analysis/lookup.h"
#include "tensor/tensor_file.h"

namespace npuscope::api {

namespace {

constexpr std::int64_t kMostBins = 10'000;
constexpr std::size_t kMatchesShown = 10;

std::vector<std::int64_t> as_list(std::optional<std::int64_t> number) {
  return number ? std::vector{*number} : std::vector<std::int64_t>();
}

std::vector<Step> latest_first(const RankSteps& rank, std::optional<std::int64_t> only) {
  std::vector<Step> steps = rank.steps(as_list(only));
  std::ranges::reverse(steps);
  return steps;
}

// The tensor that a name was found to mean.
struct Found {
  RankSteps* rank = nullptr;
  Step step;
  std::string entry;
  std::string slot;
  bool is_exact = false;
};

Error ambiguity(const TensorOptions& options, const dump::Dump& dump,
                const std::vector<dump::TensorPlace>& places) {
  std::string names;
  for (const dump::TensorPlace& place : std::span(places).first(std::min(places.size(), kMatchesShown))) {
    names += "\n  " + dump.name_of(dump.entries[place.entry], dump.items[place.item]);
  }
  return usage_error(fmt::format("'{}' matches {}; give one name in full:{}{}", options.name,
                                 counted(places.size(), "tensor"), names,
                                 places.size() > kMatchesShown ? "\n  ..." : ""));
}

// A name given in full wins, in whatever step, over one that it is only part of.
Found find_tensor(const TensorOptions& options, std::vector<RankSteps>& ranks) {
  std::optional<Found> partial;
  std::optional<Error> refusal;
  for (RankSteps& rank : ranks) {
    for (const Step step : latest_first(rank, options.step)) {
      const dump::Dump* const dump = rank.read(step);
      rank.keep_only(dump);
      if (dump == nullptr) continue;
      const auto [places, is_exact] = dump::find_tensors(*dump, options.name);
      if (places.size() > 1 && is_exact) throw ambiguity(options, *dump, places);
      if (places.size() > 1 && !refusal) refusal = ambiguity(options, *dump, places);
      if (places.size() != 1) continue;
      Found found{&rank, step, std::string(dump->strings[dump->entries[places[0].entry].name]),
                  std::string(dump->strings[dump->items[places[0].item].slot]), is_exact};
      if (is_exact) return found;
      if (!partial) partial = std::move(found);
    }
    rank.keep_only(nullptr);
    if (refusal) throw Error(*refusal);
    if (partial) return *partial;
  }
  for (const RankSteps& rank : ranks) {
    if (!rank.losses().empty()) throw Error(ErrorKind::input, rank.losses().entries().front().detail);
  }
  throw input_error(options.path,
                    fmt::format("the tensor '{}' is absent from {}", options.name,
                                options.step ? fmt::format("step {}", *options.step) : "every dumped step"));
}

struct InStep {
  const dump::Dump* dump = nullptr;
  const dump::Entry* entry = nullptr;
  // Null if the step lacks the tensor.
  const dump::Item* item = nullptr;
};

InStep look_up(const Found& found, Step step) {
  InStep at{found.rank->read(step)};
  found.rank->keep_only(at.dump);
  if (at.dump == nullptr) return at;
  const auto entry =
      std::ranges::find(at.dump->entries, at.dump->strings.find(found.entry), &dump::Entry::name);
  if (entry == at.dump->entries.end()) return at;
  at.entry = &*entry;
  at.item = dump::find_slot(*at.dump, *entry, found.slot);
  return at;
}

// Throws an input error if the tensor is damaged.
TensorState state_of(const InStep& at, const std::optional<Tensor>& previous = std::nullopt) {
  const dump::Dump& dump = *at.dump;
  if (at.item->absent) {
    throw input_error(dump.path,
                      fmt::format("the tensor {} is absent{}: its file is damaged",
                                  dump.name_of(*at.entry, *at.item), place_text(dump.step, dump.rank)));
  }
  if (at.item->file == StringId::none) return {dump.step, std::nullopt, dump::measure(dump, *at.item, {})};
  const Tensor elements = dump.open(dump, *at.item);
  ScanRequest request{.wants_deviation = true, .closeness = {{}}};
  if (previous && previous->shape() == elements.shape()) request.previous = previous;
  return {dump.step, elements, dump::measure(scan_tensor(elements, request))};
}

const Tensor& elements_of(const TensorState& state, const TensorOptions& options) {
  if (state.elements) return *state.elements;
  throw input_error(options.path,
                    fmt::format("the elements of '{}' are absent{}: only statistics were dumped",
                                options.name, place_text(state.step, {})));
}

TensorState earlier_state(const TensorOptions& options, const Found& found, const TensorState& current) {
  std::vector<Step> steps = latest_first(*found.rank, options.since);
  if (!options.since) std::erase_if(steps, [&](Step step) { return step >= current.step; });
  for (const Step step : steps) {
    const InStep at = look_up(found, step);
    if (at.item == nullptr) continue;
    TensorState earlier = state_of(at);
    const Shape before = elements_of(earlier, options).shape();
    const Shape now = elements_of(current, options).shape();
    if (before == now) return earlier;
    throw input_error(options.path, fmt::format("'{}' has shape {}{} but {}{}, so there is no change to show",
                                                options.name, shape_text(before), place_text(step, {}),
                                                shape_text(now), place_text(current.step, {})));
  }
  throw input_error(options.path, fmt::format("the tensor '{}' is absent from {}", options.name,
                                              options.since ? fmt::format("step {}", *options.since)
                                                            : "every earlier step"));
}

void add_trend_of(const Found& found, Answer& answer) {
  std::vector<TensorState> states;
  std::vector<std::uint32_t> absent;
  std::optional<Tensor> previous;
  for (const Step step : found.rank->steps()) {
    const InStep at = look_up(found, step);
    try {
      if (at.item != nullptr) {
        previous = std::exchange(states.emplace_back(state_of(at, previous)).elements, std::nullopt);
        continue;
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
      answer.losses.add({.kind = "unreadable_tensor",
                         .unit = "tensor",
                         .file = at.dump->path.string(),
                         .detail = error.what(),
                         .affects = "the trend"});
    }
    absent.push_back(step.value_or(0));
  }
  add_trend(states, answer);
  answer.facts.set("absent_steps", absent);
  if (!absent.empty())
    answer.say(fmt::format("  Absent from step {}", fmt::join(absent, ", ")), Tone::warning);
}

void add_identity(const std::string& name, DType dtype, const Shape& shape, const std::string& place,
                  Answer& answer) {
  answer.facts.set("tensor", name).set("dtype", dtype_name(dtype)).set("shape", shape);
  answer.say(fmt::format("{}{}: {} {}", name, place, dtype_name(dtype), shape_text(shape)), Tone::heading);
}

TensorState introduce(const InStep& at, Answer& answer) {
  const dump::Dump& dump = *at.dump;
  TensorState state = state_of(at);
  // A dump may store a type that NumPy lacks in a wider one.
  DType dtype = parse_dtype(dump.strings[at.item->dtype]);
  if (dtype == DType::unknown && state.elements) dtype = state.elements->dtype();
  const std::string source = dump.source_line(*at.entry);
  answer.facts.set("name", dump.strings[at.entry->name])
      .set("step", dump.step)
      .set("rank", dump.rank)
      .set("source", source);
  add_identity(dump.name_of(*at.entry, *at.item), dtype,
               state.elements ? state.elements->shape() : dump.shape_of(*at.item),
               place_text(dump.step, dump.rank), answer);
  if (!source.empty()) answer.say("  at " + source);
  answer.losses.append(dump.losses);
  return state;
}

void add_views(const TensorOptions& options, const TensorState& state,
               const std::optional<TensorState>& earlier, Answer& answer) {
  add_statistics(state, answer);
  add_histogram(state, options.bins, answer);
  std::optional<EarlierElements> before;
  if (earlier) before = {*earlier->elements, add_change(state, *earlier, options.tolerance, answer)};
  if (options.slice.empty() && options.output.empty()) return;
  const Tensor& elements = elements_of(state, options);
  const Slice slice = parse_slice(options.slice, elements.shape());
  if (options.output.empty()) return add_slice(elements, slice, before, answer);
  OutputSet outputs;
  write_npy(outputs, options.output, sliced(elements, slice));
  outputs.commit();
  answer.facts.set("output", options.output.string());
  answer.say("Wrote " + options.output.string(), Tone::heading);
}

Answer lone_tensor(const TensorOptions& options) {
  if (std::filesystem::is_directory(options.path) || options.change || options.since || options.trend) {
    throw usage_error("give a dump and the NAME of a tensor in it; only a .npy or .pt file needs no name");
  }
  const Tensor elements = read_tensor_file(options.path);
  Answer answer;
  add_identity(options.path.filename().string(), elements.dtype(), elements.shape(), "", answer);
  add_views(options, {{}, elements, dump::measure(scan_tensor(elements, {.wants_deviation = true}))}, {},
            answer);
  return answer;
}

}  // namespace

Answer tensor(const TensorOptions& options) {
  if (options.bins < 0 || options.bins > kMostBins)
    throw usage_error(fmt::format("bins must be from 0 to {}", kMostBins));
  if (std::isnan(options.tolerance) || options.tolerance < 0 || options.tolerance > 1)
    throw usage_error("the tolerance must be from 0 to 1");
  require_outside(options.output, options.path);
  if (options.name.empty()) return lone_tensor(options);

  // This only refuses a step that is not there: the others stay at hand for the change and the trend.
  if (options.step) dump::choose_units(options.path, as_list(options.step), as_list(options.rank));
  std::vector<RankSteps> ranks = RankSteps::of(dump::choose_units(options.path, {}, as_list(options.rank)));
  const Found found = find_tensor(options, ranks);
  const InStep at = look_up(found, found.step);
  require_outside(options.output, at.dump->path);
  Answer answer;
  const TensorState state = introduce(at, answer);
  if (!found.is_exact)
    answer.say(fmt::format("No tensor is named '{}'; this is the only one that matches.", options.name),
               Tone::warning);
  std::optional<TensorState> earlier;
  if (options.change || options.since) earlier = earlier_state(options, found, state);
  add_views(options, state, earlier, answer);
  if (options.trend) add_trend_of(found, answer);
  answer.losses.append(found.rank->losses());
  return answer;
}

}  // namespace npuscope::api
