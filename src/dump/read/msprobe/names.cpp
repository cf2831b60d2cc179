#include "dump/read/msprobe/names.h"

#include "base/text.h"

namespace npuscope::dump::msprobe {

namespace {

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

void drop_last_part(std::string_view& name) {
  const std::size_t dot = name.rfind('.');
  name = name.substr(0, dot == std::string_view::npos ? 0 : dot);
}

bool drop_number(std::string_view& name) {
  const bool has_number = contains(name, ".") && parse_number<std::uint64_t>(last_part(name)).has_value();
  if (has_number) drop_last_part(name);
  return has_number;
}

}  // namespace

EntryName parse_entry_name(std::string_view name) {
  EntryName parsed{.op = name};
  const bool number_is_last = drop_number(parsed.op);
  const std::string_view direction = last_part(parsed.op);
  if (direction == "backward") {
    parsed.phase = Phase::backward;
  } else if (direction == "parameters_grad") {
    parsed.phase = Phase::parameter_gradient;
  } else if (direction != "forward") {
    return {.op = name, .kind = direction == "debug" ? EntryKind::value : EntryKind::op};
  }
  drop_last_part(parsed.op);
  if (!number_is_last) drop_number(parsed.op);

  if (parsed.op.starts_with("Module.") || parsed.op.starts_with("Cell.")) {
    parsed.kind = EntryKind::module;
    parsed.module_class = last_part(parsed.op);
    parsed.module_path = parsed.op.substr(parsed.op.find('.') + 1);
    drop_last_part(parsed.module_path);
  }
  return parsed;
}

std::string forward_name(std::string_view backward_name) {
  constexpr std::string_view kBackward = "backward";
  std::string name(backward_name);
  return name.replace(name.rfind(kBackward), kBackward.size(), "forward");
}

}  // namespace npuscope::dump::msprobe
