#include "dump/read/mindspore/file_name.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace npuscope::dump::mindspore {

namespace {

// Task, stream and timestamp; the parts of a split task add four more.
constexpr std::size_t kLaunchNumbers = 3;
constexpr std::size_t kMostLaunchNumbers = 7;

// Removes and returns what follows the last separator. Without one, `text` stays.
std::optional<std::string_view> pop_field(std::string_view& text, char separator) {
  const std::size_t position = text.rfind(separator);
  if (position == std::string_view::npos) return std::nullopt;
  const std::string_view field = text.substr(position + 1);
  text.remove_suffix(field.size() + 1);
  return field;
}

std::optional<Role> parse_role(std::string_view text) {
  if (text == "input") return Role::input;
  if (text == "output") return Role::output;
  return std::nullopt;
}

// aclnn operators write their name before their type.
bool is_swapped(const Launch& launch) {
  const bool is_name = contains(launch.op_type, "-op") ||
                       (launch.op_type.starts_with("aclnn") && contains(launch.op_type, "_"));
  return is_name && !contains(launch.op_name, "-op");
}

// "<type>.<name>.<task>[.<stream>].<timestamp>[.<four more>]". Only a parameter's name keeps its dots.
std::optional<Launch> parse_launch(std::string_view text) {
  const std::size_t dot = text.find('.');
  if (dot == std::string_view::npos) return std::nullopt;
  Launch launch{.op_type = text.substr(0, dot), .op_name = text.substr(dot + 1)};
  const std::size_t most = launch.op_type == kParameterType ? kLaunchNumbers : kMostLaunchNumbers;
  std::array<std::uint64_t, kMostLaunchNumbers> from_right{};
  std::size_t count = 0;
  for (std::string_view rest = launch.op_name; count < most; launch.op_name = rest) {
    const auto field = pop_field(rest, '.');
    if (!field) break;
    const auto number = field->empty() && count == 0 ? 0 : parse_number<std::uint64_t>(*field);
    if (!number) break;
    from_right[count++] = *number;
  }
  if (count < kLaunchNumbers - 1 || launch.op_name.empty()) return std::nullopt;
  launch.task = static_cast<std::uint32_t>(from_right[--count]);
  if (count > 1) launch.stream = static_cast<std::uint32_t>(from_right[--count]);
  launch.timestamp = from_right[--count];
  if (is_swapped(launch)) std::swap(launch.op_type, launch.op_name);
  return launch;
}

// "<launch>.<input|output>.<slot>[.<format>[.<dtype>]]"
std::optional<TensorName> parse_npy_stem(std::string_view stem) {
  std::array<std::string_view, 4> from_right;
  for (std::size_t count = 0; count < from_right.size(); ++count) {
    const auto field = pop_field(stem, '.');
    if (!field) break;
    from_right[count] = *field;
    const auto role = parse_role(*field);
    if (!role || count == 0) continue;
    const auto slot = parse_number<std::uint32_t>(from_right[count - 1]);
    const auto launch = parse_launch(stem);
    if (!slot || !launch) break;
    return TensorName{.launch = *launch,
                      .role = *role,
                      .slot = *slot,
                      .format = count >= 2 ? from_right[count - 2] : "",
                      .dtype = count == 3 ? from_right[0] : ""};
  }
  return std::nullopt;
}

// "<name>_<input|output>_<slot>_shape_<sizes>_<type>_<format>", where name and format may hold underscores.
std::optional<FileName> parse_bin_stem(std::string_view stem) {
  constexpr std::string_view kShapeMark = "_shape_";
  const std::size_t mark = stem.rfind(kShapeMark);
  if (mark == std::string_view::npos) return std::nullopt;
  std::string_view name = stem.substr(0, mark);
  const auto slot = parse_number<std::uint32_t>(pop_field(name, '_').value_or(""));
  const auto role = parse_role(pop_field(name, '_').value_or(""));
  if (!slot || !role) return std::nullopt;
  FileName file{.kind = FileKind::bin, .tensor = {.launch = {.op_name = name}, .role = *role, .slot = *slot}};
  std::string_view rest = stem.substr(mark + kShapeMark.size());
  for (std::size_t end = rest.find('_'); end != std::string_view::npos; end = rest.find('_')) {
    const std::string_view field = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    if (const auto size = parse_number<std::int64_t>(field)) {
      file.shape.push_back(*size);
      continue;
    }
    file.tensor.dtype = field;
    file.tensor.format = rest;
    if (file.shape == Shape{0}) file.shape.clear();
    return file;
  }
  return std::nullopt;
}

}  // namespace

void replace_dashes(std::string& name, char replacement) {
  const auto are_dashes = [](char left, char right) { return left == '-' && right == '-'; };
  for (auto dashes = name.begin();
       (dashes = std::adjacent_find(dashes, name.end(), are_dashes)) != name.end();) {
    dashes = name.erase(dashes);
    *dashes = replacement;
  }
}

std::optional<FileName> parse_file_name(std::string_view name) {
  std::string_view stem = name;
  const std::string_view extension = pop_field(stem, '.').value_or("");
  if (extension == "bin") return parse_bin_stem(stem);
  const bool is_overflow_record = name.starts_with("Opdebug.");
  if (extension == "npy" || (is_overflow_record && extension == "json")) {
    const auto tensor = parse_npy_stem(stem);
    if (!tensor) return std::nullopt;
    return FileName{is_overflow_record ? FileKind::overflow_record : FileKind::npy, *tensor};
  }
  const auto launch = extension.empty() ? std::nullopt : parse_launch(name);
  if (!launch) return std::nullopt;
  return FileName{is_overflow_record ? FileKind::overflow_record : FileKind::dump_data, {.launch = *launch}};
}

}  // namespace npuscope::dump::mindspore
