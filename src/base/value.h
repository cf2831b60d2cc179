#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/table.h"
#include "base/time.h"

namespace npuscope {

struct Member;

// A tree like JSON's, whose leaves may also be times and whole tables.
class Value {
 public:
  using Array = std::vector<Value>;
  using Object = std::vector<Member>;
  using Data = std::variant<Missing, bool, std::int64_t, double, std::string, Duration, Timestamp, Array,
                            Object, Table>;

  Value();
  Value(bool flag);
  Value(std::int64_t number);
  Value(double number);
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(Duration duration);
  Value(Timestamp timestamp);
  Value(Array items);
  Value(Object members);
  Value(Table table);
  template <std::integral T>
  Value(T number) : Value(static_cast<std::int64_t>(number)) {}
  template <class T>
  Value(const std::optional<T>& maybe) : Value(maybe ? Value(*maybe) : Value()) {}
  template <class T>
  Value(const std::vector<T>& items) : Value(Array(items.begin(), items.end())) {}

  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  const Data& data() const { return data_; }
  bool is_missing() const { return data_.index() == 0; }

  // Makes this an object if it is not one, and adds or replaces a member.
  Value& set(std::string_view key, Value value);

  // Lenient readers: what is absent or of another type is missing or empty.
  const Value& operator[](std::string_view key) const;
  const Value& at(std::size_t index) const;
  const Array& items() const;
  const Object& members() const;
  std::string_view text() const;
  // The vendor's files spell numbers with and without quotes, so both of these also read text.
  std::optional<std::int64_t> integer() const;
  std::optional<double> real() const;

 private:
  Data data_;
};

struct Member {
  std::string key;
  Value value;
};

}  // namespace npuscope
