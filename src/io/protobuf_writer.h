#pragma once

#include <cstdint>
#include <cstring>
#include <protozero/varint.hpp>
#include <string_view>

#include "io/text_buffer.h"

namespace npuscope {

// Writes protobuf fields. Made for millions of tiny messages: protozero's own writer leaves five bytes for
// each length and then moves the message, while this one guesses one byte.
class ProtobufWriter {
 public:
  explicit ProtobufWriter(TextBuffer& out) : out_(out) {}

  // Also for signed numbers, flags and enumerations.
  void number(std::uint32_t field, std::uint64_t value) {
    out_.advance_to(put_varint(put_key(field, kVarint), value));
  }

  // A double or a fixed64.
  template <class Number>
  void fixed(std::uint32_t field, Number value) {
    static_assert(sizeof value == 8);
    char* const next = put_key(field, kEightBytes);
    std::memcpy(next, &value, sizeof value);
    out_.advance_to(next + sizeof value);
  }

  void bytes(std::uint32_t field, std::string_view value) {
    out_.advance_to(put_varint(put_key(field, kSized), value.size()));
    out_.put(value);
  }

  // Whatever `fill` appends is the message.
  template <class Fill>
  void message(std::uint32_t field, Fill fill) {
    out_.advance_to(put_key(field, kSized) + 1);
    const std::size_t start = out_.text().size();
    fill();
    const std::size_t size = out_.text().size() - start;
    char* const body = out_.reserve(protozero::max_varint_length) - size;
    if (size >= kOneByteLimit) [[unlikely]] {
      const int extra = protozero::length_of_varint(size) - 1;
      std::memmove(body + extra, body, size);
      out_.advance_to(body + extra + size);
    }
    put_varint(body - 1, size);
  }

 private:
  static constexpr std::uint32_t kVarint = 0;
  static constexpr std::uint32_t kEightBytes = 1;
  static constexpr std::uint32_t kSized = 2;
  static constexpr std::size_t kOneByteLimit = 128;

  static char* put_varint(char* next, std::uint64_t value) {
    return next + protozero::add_varint_to_buffer(next, value);
  }
  // Leaves room for a number after it.
  char* put_key(std::uint32_t field, std::uint32_t type) {
    return put_varint(out_.reserve(std::size_t{2} * protozero::max_varint_length), field << 3 | type);
  }

  TextBuffer& out_;
};

}  // namespace npuscope
