#include "dump/dump.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace npuscope::dump {

int distance_from_user(std::string_view file) {
  constexpr std::array kFrameworks = {"/torch/", "/torch_npu/", "/mindspore/", "/msprobe/",
                                      "/npuscope/pytorch"};
  const bool installed = contains(file, "-packages/") || contains(file, "/lib/python");
  const bool is_framework =
      std::ranges::any_of(kFrameworks, [&](const char* folder) { return contains(file, folder); });
  if (file.starts_with('<')) return 1;
  return is_framework ? (installed ? 3 : 2) : 0;
}

std::optional<double> to_real(const Number& number) {
  if (const auto* real = std::get_if<double>(&number)) return *real;
  if (const auto* integer = std::get_if<std::int64_t>(&number)) return static_cast<double>(*integer);
  if (const auto* flag = std::get_if<bool>(&number)) return *flag ? 1.0 : 0.0;
  return std::nullopt;
}

std::string Dump::name_of(const Entry& entry, const Item& item) const {
  std::string name(strings[entry.name]);
  if (!strings[item.slot].empty()) name.append(1, '.').append(strings[item.slot]);
  return name;
}

Shape parse_shape(std::string_view text) {
  Shape shape;
  if (text.size() < 2) return shape;
  for (const std::string_view size : split(text.substr(1, text.size() - 2), ',')) {
    shape.push_back(parse_number<std::int64_t>(trim(size)).value_or(0));
  }
  return shape;
}

const Frame* Dump::source_of(const Entry& entry) const {
  const std::uint32_t stack =
      entry.stack == kNone && entry.forward != kNone ? entries[entry.forward].stack : entry.stack;
  if (stack == kNone || stacks[stack].empty()) return nullptr;
  return &*std::ranges::min_element(
      stacks[stack], {}, [&](const Frame& frame) { return distance_from_user(strings[frame.file]); });
}

std::string Dump::source_line(const Entry& entry) const {
  const Frame* const frame = source_of(entry);
  return frame != nullptr ? fmt::format("{}:{}", strings[frame->file], frame->line) : std::string();
}

Entry& Dump::add_entry(Entry entry) {
  entry.first_item = static_cast<std::uint32_t>(items.size());
  entry.item_count = 0;
  return entries.emplace_back(entry);
}

Item& Dump::add_item(const Item& item) {
  ++entries.back().item_count;
  return items.emplace_back(item);
}

void Dump::set_shape(Item& item, std::span<const std::int64_t> shape) {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), "[{}]", fmt::join(shape, ", "));
  item.shape = strings.intern({text.data(), text.size()});
  item.elements = 1;
  for (const std::int64_t size : shape)
    item.elements *= static_cast<std::uint64_t>(std::max<std::int64_t>(size, 0));
}

}  // namespace npuscope::dump
