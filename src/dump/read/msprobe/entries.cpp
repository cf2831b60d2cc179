#include "dump/read/msprobe/entries.h"

#include <algorithm>

#include "base/error.h"
#include "dump/read/msprobe/json_members.h"
#include "dump/read/msprobe/names.h"
#include "dump/read/msprobe/records.h"

namespace npuscope::dump::msprobe {

namespace {

namespace json = simdjson::ondemand;

// To make room for the items at once: a little less than is usual.
constexpr std::size_t kBytesInARecord = 200;
constexpr std::size_t kMostReserved = 1 << 22;

struct Section {
  std::string_view key;
  std::string_view slot;
  Role role;
};

// 1.0.1 names a backward entry's gradients after the forward values that they belong to.
constexpr std::array kSections = {
    Section{"input_args", "input", Role::input},   Section{"input_kwargs", "input", Role::input},
    Section{"output", "output", Role::output},     Section{"input", "input", Role::input},
    Section{"grad_output", "input", Role::input},  Section{"parameters", "parameters", Role::parameter},
    Section{"grad_input", "output", Role::output},
};

void read_sections(json::object sections, Dump& dump, RecordReader& records) {
  Entry& entry = dump.entries.back();
  for (json::field field : sections) {
    const std::string_view key = field.unescaped_key();
    const auto* const section = std::ranges::find(kSections, key, &Section::key);
    if (entry.phase == Phase::parameter_gradient) {
      if (field.value().type() != json::json_type::array) continue;
      for (const json::value gradient : field.value().get_array()) records.read(gradient, key, Role::output);
    } else if (section != kSections.end()) {
      if (!field.value().is_scalar()) records.read(field.value(), section->slot, section->role);
    } else if (key == "is_nan") {
      entry.overflowed = to_real(read_number(field.value())).value_or(0) != 0;
    }
  }
  const std::span items = std::span(dump.items).subspan(entry.first_item);
  if (!std::ranges::is_sorted(items, {}, &Item::role)) std::ranges::stable_sort(items, {}, &Item::role);
}

void read_entry(std::string_view name, json::value value, Dump& dump, RecordReader& records) {
  const EntryName parsed = parse_entry_name(name);
  const Entry& entry = dump.add_entry({.name = dump.strings.intern(name),
                                       .op = dump.strings.intern(parsed.op),
                                       .kind = parsed.kind,
                                       .phase = parsed.phase});
  try {
    if (parsed.kind == EntryKind::value) {
      records.read(value, "", Role::output);
    } else {
      read_sections(value.get_object(), dump, records);
    }
  } catch (const simdjson::simdjson_error&) {
    dump.items.resize(entry.first_item);
    dump.entries.pop_back();
    throw;
  }
}

}  // namespace

void read_entries(const std::filesystem::path& file, Dump& dump) {
  const auto read_setting = [&](std::string_view key, json::value value) {
    if (value.type() != json::json_type::string) return;
    const std::string_view text = value.get_string();
    if (key == "task") dump.task = text;
    if (key == "level") dump.level = text;
    if (key == "framework") dump.framework = text;
  };
  std::error_code unknown;
  const std::uintmax_t bytes = std::filesystem::file_size(file, unknown);
  if (!unknown) dump.items.reserve(std::min<std::uintmax_t>(bytes / kBytesInARecord, kMostReserved));
  RecordReader records(dump);
  const bool has_data = JsonMembers(file, dump.losses, "the entries there")
                            .read(read_setting, "data", [&](std::string_view name, json::value value) {
                              read_entry(name, value, dump, records);
                            });
  if (!has_data) throw input_error(file, "has no \"data\" object, so it is not a dump or is cut before that");

  // Only 1.0.1 does not name its framework.
  if (dump.framework.empty()) {
    const bool is_mindspore = dump.strings.find("Float32") != StringId::none ||
                              dump.strings.find("Float16") != StringId::none ||
                              dump.strings.find("BFloat16") != StringId::none;
    dump.framework = is_mindspore ? "mindspore" : "pytorch";
    dump.inputs_measured_late = true;
  }
}

}  // namespace npuscope::dump::msprobe
