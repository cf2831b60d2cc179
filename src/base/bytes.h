#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string_view>

namespace npuscope {

static_assert(std::endian::native == std::endian::little, "every format that we read is little-endian");

// A record of known size. Its fields' bounds are checked at compile time.
template <std::size_t Size>
class Record {
 public:
  explicit Record(const char* data) : data_(data) {}

  template <class T, std::size_t Offset>
  T get() const {
    static_assert(Offset + sizeof(T) <= Size);
    T value;
    std::memcpy(&value, data_ + Offset, sizeof(T));
    return value;
  }

  template <std::size_t Offset, std::size_t Length = Size - Offset>
  std::string_view bytes() const {
    static_assert(Offset + Length <= Size);
    return {data_ + Offset, Length};
  }

 private:
  const char* data_;
};

// Reads bytes of unknown length. A read past the end gives nothing and consumes nothing.
class ByteCursor {
 public:
  explicit ByteCursor(std::string_view bytes) : bytes_(bytes) {}

  std::size_t offset() const { return offset_; }
  std::size_t remaining() const { return bytes_.size() - offset_; }

  std::optional<std::string_view> take(std::size_t count) {
    if (count > remaining()) return std::nullopt;
    offset_ += count;
    return bytes_.substr(offset_ - count, count);
  }

  template <std::size_t Size>
  std::optional<Record<Size>> record() {
    const auto taken = take(Size);
    return taken ? std::optional(Record<Size>(taken->data())) : std::nullopt;
  }

  template <class T>
  std::optional<T> read() {
    const auto taken = record<sizeof(T)>();
    return taken ? std::optional(taken->template get<T, 0>()) : std::nullopt;
  }

 private:
  std::string_view bytes_;
  std::size_t offset_ = 0;
};

}  // namespace npuscope
