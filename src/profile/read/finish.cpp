#include "profile/read/finish.h"

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>

namespace npuscope::profile {

namespace {

template <class T>
void reorder(std::vector<T>& items, const std::vector<std::uint32_t>& order) {
  if (items.empty()) return;
  std::vector<T> ordered;
  ordered.reserve(items.size());
  for (const std::uint32_t index : order) ordered.push_back(items[index]);
  items = std::move(ordered);
}

void sort_ops(Profile& profile) {
  const auto key = [](const Op& op) { return std::pair(op.device, op.start); };
  if (std::ranges::is_sorted(profile.ops, {}, key)) return;
  const auto order = std::make_shared<std::vector<std::uint32_t>>(profile.ops.size());
  std::iota(order->begin(), order->end(), 0);
  std::ranges::stable_sort(*order, {}, [&](std::uint32_t index) { return key(profile.ops[index]); });
  reorder(profile.ops, *order);
  reorder(profile.launches, *order);
  std::vector<std::uint32_t> places(order->size());
  for (std::uint32_t place = 0; place < order->size(); ++place) places[(*order)[place]] = place;
  for (Collective& collective : profile.collectives) collective.op = places[collective.op];
  std::ranges::stable_sort(profile.collectives, {}, &Collective::op);
  for (Counter& counter : profile.counters) {
    counter.value = [order, value = std::move(counter.value)](std::size_t op) { return value((*order)[op]); };
  }
}

void add_devices_and_steps(Profile& profile) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, Interval> spans;
  Interval* span = nullptr;
  const Op* previous = nullptr;
  for (const Op& op : profile.ops) {
    if (previous == nullptr || op.device != previous->device || op.step != previous->step) {
      span = &spans.try_emplace({op.device, op.step}, Interval{op.start, op.end()}).first->second;
    }
    span->end = std::max(span->end, op.end());
    previous = &op;
  }
  const bool has_steps = !profile.steps.empty();
  for (const auto& [key, steps_span] : spans) {
    const auto [device, step] = key;
    if (std::ranges::count(profile.devices, device, &Device::id) == 0) profile.devices.push_back({device});
    if (step != kNone && !has_steps)
      profile.steps.push_back({.id = step, .device = device, .span = steps_span});
  }
  std::ranges::stable_sort(profile.steps, {},
                           [](const Step& step) { return std::pair(step.device, step.span.start); });
}

}  // namespace

StringId intern_field(StringPool& strings, std::string_view text) {
  if (text.empty() || text == "N/A" || text == "#N/A") return StringId::none;
  while (text.size() >= 2 && text.front() == '"' && text.back() == '"')
    text = text.substr(1, text.size() - 2);
  return strings.intern(text);
}

StringId intern_core(StringPool& strings, std::string_view core, std::string_view op_name) {
  const bool is_unknown = core.empty() || core == "N/A";
  if (core == "HCCL" || (is_unknown && op_name.starts_with("hcom_"))) core = kCommunicationCore;
  return intern_field(strings, core);
}

Counter exported_counter(const std::string& name, decltype(Counter::value) value) {
  return {name, "A hardware counter", name.ends_with("cycles"), std::move(value)};
}

void finish_ops(Profile& profile) {
  sort_ops(profile);
  add_devices_and_steps(profile);
  const auto has_type = [&](const OpInfo& info) {
    return info.type != StringId::none && profile.strings[info.core] != kCommunicationCore;
  };
  if (!profile.level && !profile.ops.empty()) profile.level = std::ranges::any_of(profile.op_infos, has_type);
}

}  // namespace npuscope::profile
