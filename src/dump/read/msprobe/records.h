#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>

#include "dump/dump.h"

namespace npuscope::dump::msprobe {

// Also reads Python's bare NaN, Infinity and -Infinity. Anything but a number or a bool is absent.
Number read_number(simdjson::ondemand::value value);

// Turns the records of Python values into items of the dump's last entry.
class RecordReader {
 public:
  explicit RecordReader(Dump& dump) : dump_(dump) {}

  // A list or a dictionary gives an item for each record in it, with the index or key added to `slot`.
  void read(simdjson::ondemand::value value, std::string_view slot, Role role);

 private:
  void read_value(simdjson::ondemand::value value);
  void read_member(simdjson::ondemand::value value, std::string_view key);
  void read_record(simdjson::ondemand::object record);
  bool read_tensor_field(std::string_view key, simdjson::ondemand::value value, Item& item);
  void read_detail(std::string_view key, simdjson::ondemand::value value, Item& item);
  void read_argument(simdjson::ondemand::value value, Item& item);
  void read_transfer(simdjson::ondemand::object record);
  void add(Item item);

  Dump& dump_;
  std::string slot_;
  Role role_ = Role::input;
  Shape shape_;
};

}  // namespace npuscope::dump::msprobe
