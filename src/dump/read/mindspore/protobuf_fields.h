#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>

namespace npuscope::dump::mindspore {

// Walks a message. Each getter consumes the current field, and gives nothing if its wire type is another,
// so one reader serves schemas that differ. Damage throws a protozero::exception.
class Fields {
 public:
  explicit Fields(std::string_view message) : reader_(std::to_address(message.begin()), message.size()) {}

  bool next() {
    if (is_pending_) reader_.skip();
    is_pending_ = reader_.next();
    return is_pending_;
  }
  std::uint32_t number() const { return reader_.tag(); }
  bool is_bytes() const { return reader_.wire_type() == protozero::pbf_wire_type::length_delimited; }
  std::size_t remaining() const { return reader_.length(); }

  std::string_view bytes() {
    if (!take(protozero::pbf_wire_type::length_delimited)) return {};
    const protozero::data_view view = reader_.get_view();
    return {view.data(), view.size()};
  }
  std::int64_t integer() { return take(protozero::pbf_wire_type::varint) ? reader_.get_int64() : 0; }

  // These call `visit` for a single value, or for each of a packed run.
  template <class Visit>
  void integers(Visit visit) {
    if (take(protozero::pbf_wire_type::varint)) {
      visit(reader_.get_int64());
    } else if (take(protozero::pbf_wire_type::length_delimited)) {
      for (const std::int64_t value : reader_.get_packed_int64()) visit(value);
    }
  }
  template <class Visit>
  void floats(Visit visit) {
    if (take(protozero::pbf_wire_type::fixed32)) {
      visit(reader_.get_float());
    } else if (take(protozero::pbf_wire_type::length_delimited)) {
      for (const float value : reader_.get_packed_float()) visit(value);
    }
  }
  template <class Visit>
  void doubles(Visit visit) {
    if (take(protozero::pbf_wire_type::fixed64)) {
      visit(reader_.get_double());
    } else if (take(protozero::pbf_wire_type::length_delimited)) {
      for (const double value : reader_.get_packed_double()) visit(value);
    }
  }

 private:
  bool take(protozero::pbf_wire_type type) {
    if (!is_pending_ || reader_.wire_type() != type) return false;
    is_pending_ = false;
    return true;
  }

  protozero::pbf_reader reader_;
  bool is_pending_ = false;
};

// The first length-delimited field of that number, or empty.
inline std::string_view bytes_field(std::string_view message, std::uint32_t number) {
  for (Fields fields(message); fields.next();) {
    if (fields.number() == number && fields.is_bytes()) return fields.bytes();
  }
  return {};
}

}  // namespace npuscope::dump::mindspore
