#include "dump/read/msprobe/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace npuscope::dump::msprobe {

namespace {

namespace json = simdjson::ondemand;

// Every item repeats the keys above it, so a long key could otherwise fill the memory.
constexpr std::size_t kLongestSlot = 4096;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool has_text(json::object& object, std::string_view key) {
  auto value = object.find_field_unordered(key);
  const bool found = value.error() == simdjson::SUCCESS && value.type() == json::json_type::string;
  object.reset().value();
  return found;
}

// A list of integers and Nones as Python prints it.
std::string list_text(json::array list) {
  std::string text = "[";
  for (const json::value element : list) {
    if (text.size() > 1) text += ", ";
    const Number number = read_number(element);
    const auto* const integer = std::get_if<std::int64_t>(&number);
    text += integer != nullptr ? std::to_string(*integer) : "None";
  }
  return text + ']';
}

}  // namespace

Number read_number(json::value value) {
  const std::string_view token = value.raw_json_token();
  if (token.starts_with("NaN")) return std::nan("");
  if (token.starts_with("Infinity")) return kInfinity;
  if (token.starts_with("-Infinity")) return -kInfinity;
  const json::json_type type = value.type();
  if (type == json::json_type::boolean) return static_cast<bool>(value.get_bool());
  if (type != json::json_type::number) return {};
  if (!contains(token, ".")) {
    if (const auto integer = parse_number<std::int64_t>(trim(token))) return *integer;
  }
  return static_cast<double>(value.get_double());
}

void RecordReader::read(json::value value, std::string_view slot, Role role) {
  slot_ = slot;
  role_ = role;
  read_value(value);
}

void RecordReader::read_value(json::value value) {
  const json::json_type type = value.type();
  if (type == json::json_type::array) {
    std::size_t index = 0;
    for (const json::value element : value.get_array())
      read_member(element, fmt::format_int(index++).c_str());
  } else if (type == json::json_type::object) {
    json::object object = value.get_object();
    if (has_text(object, "type")) return read_record(object);
    if (has_text(object, "class_type")) return read_transfer(object);
    for (json::field field : object) {
      const std::string_view key = field.unescaped_key();
      read_member(field.value(), key);
    }
  } else {
    add({.kind = ItemKind::none});
  }
}

void RecordReader::read_member(json::value value, std::string_view key) {
  const std::size_t length = slot_.size();
  if (length + key.size() > kLongestSlot) throw simdjson::simdjson_error(simdjson::CAPACITY);
  slot_.append(length > 0 ? "." : "").append(key);
  read_value(value);
  slot_.resize(length);
}

void RecordReader::read_record(json::object record) {
  Item item{.kind = ItemKind::text};
  std::string_view type;
  for (json::field field : record) {
    const std::string_view key = field.unescaped_key();
    if (key == "type") {
      type = field.value().get_string();
    } else if (key == "value" || key == "format" || key == "group_ranks") {
      read_argument(field.value(), item);
    } else if (!read_tensor_field(key, field.value(), item)) {
      read_detail(key, field.value(), item);
    }
  }
  if (item.dtype == StringId::none) {
    item.dtype = dump_.strings.intern(type);
  } else {
    item.kind = ItemKind::tensor;
  }
  add(item);
}

bool RecordReader::read_tensor_field(std::string_view key, json::value value, Item& item) {
  const auto text = [&] {
    return value.type() == json::json_type::string ? dump_.strings.intern(value.get_string())
                                                   : StringId::none;
  };
  if (key == "Max") {
    item.statistics.max = read_number(value);
  } else if (key == "Min") {
    item.statistics.min = read_number(value);
  } else if (key == "Mean") {
    item.statistics.mean = read_number(value);
  } else if (key == "Norm") {
    item.statistics.norm = read_number(value);
  } else if (key == "dtype") {
    item.dtype = text();
  } else if (key == "shape" && value.type() == json::json_type::array) {
    shape_.clear();
    // The sizes of a nested or a symbolic tensor are not numbers.
    for (const json::value size : value.get_array()) {
      const Number number = read_number(size);
      shape_.push_back(std::holds_alternative<std::int64_t>(number) ? std::get<std::int64_t>(number) : -1);
    }
    dump_.set_shape(item, shape_);
  } else if (key == "requires_grad") {
    if (const auto flag = to_real(read_number(value))) item.requires_grad = *flag != 0;
  } else if (key == "md5") {
    item.checksum = text();
  } else if (key == "data_name") {
    item.file = text();
    if (dump_.strings[item.file] == "-1") item.file = StringId::none;
  } else {
    return false;
  }
  return true;
}

// The keys that npuscope's own collector adds.
void RecordReader::read_detail(std::string_view key, json::value value, Item& item) {
  const auto details = [&]() -> Details& {
    if (item.details == kNone) {
      item.details = static_cast<std::uint32_t>(dump_.details.size());
      dump_.details.push_back({0, 0, 0, 0});
    }
    return dump_.details[item.details];
  };
  if (key == "NaNs") details().nans = value.get_uint64().value();
  if (key == "PosInfs") details().positive_infinities = value.get_uint64().value();
  if (key == "NegInfs") details().negative_infinities = value.get_uint64().value();
  if (key == "Zeros") details().zeros = value.get_uint64().value();
  if (key == "Sketch" && value.type() == json::json_type::array) {
    Sketch& sketch = details().sketch.emplace();
    std::size_t count = 0;
    for (const json::value sum : value.get_array()) {
      if (count < sketch.size()) sketch[count++] = to_real(read_number(sum)).value_or(0);
    }
  }
}

void RecordReader::read_argument(json::value value, Item& item) {
  if (value.raw_json_token().starts_with('"')) {
    item.text = dump_.strings.intern(value.get_string());
  } else if (value.raw_json_token().starts_with('[')) {
    item.text = dump_.strings.intern(list_text(value.get_array()));
  } else {
    item.statistics.max = read_number(value);
    if (to_real(item.statistics.max)) item.kind = ItemKind::number;
  }
}

// One operation of a batch of sends and receives stands for its tensor, with a text such as "isend 3".
void RecordReader::read_transfer(json::object record) {
  const std::size_t items_before = dump_.items.size();
  std::string_view operation;
  std::optional<double> peer;
  for (json::field field : record) {
    const std::string_view key = field.unescaped_key();
    if (key == "tensor") read_value(field.value());
    if (key == "op") operation = field.value().get_string();
    if (key == "peer") peer = to_real(read_number(field.value()));
  }
  if (dump_.items.size() > items_before && peer) {
    dump_.items.back().text = dump_.strings.intern(fmt::format("{} {}", operation, *peer));
  }
}

void RecordReader::add(Item item) {
  item.slot = dump_.strings.intern(slot_);
  item.role = role_;
  dump_.add_item(item);
}

}  // namespace npuscope::dump::msprobe
