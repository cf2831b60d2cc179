#include "base/value.h"

#include "base/text.h"

namespace npuscope {

namespace {

template <class T>
const T& or_empty(const T* found) {
  static const T empty;
  return found != nullptr ? *found : empty;
}

}  // namespace

Value::Value() = default;
Value::Value(bool flag) : data_(flag) {}
Value::Value(std::int64_t number) : data_(number) {}
Value::Value(double number) : data_(number) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(std::string_view text) : data_(std::string(text)) {}
Value::Value(const char* text) : data_(std::string(text)) {}
Value::Value(Duration duration) : data_(duration) {}
Value::Value(Timestamp timestamp) : data_(timestamp) {}
Value::Value(Array items) : data_(std::move(items)) {}
Value::Value(Object members) : data_(std::move(members)) {}
Value::Value(Table table) : data_(std::move(table)) {}
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

Value& Value::set(std::string_view key, Value value) {
  if (!std::holds_alternative<Object>(data_)) data_ = Object();
  auto& object = std::get<Object>(data_);
  for (Member& member : object) {
    if (member.key == key) {
      member.value = std::move(value);
      return *this;
    }
  }
  object.push_back({std::string(key), std::move(value)});
  return *this;
}

const Value& Value::operator[](std::string_view key) const {
  for (const Member& member : members()) {
    if (member.key == key) return member.value;
  }
  return or_empty<Value>(nullptr);
}

const Value& Value::at(std::size_t index) const {
  return or_empty(index < items().size() ? &items()[index] : nullptr);
}

const Value::Array& Value::items() const { return or_empty(std::get_if<Array>(&data_)); }
const Value::Object& Value::members() const { return or_empty(std::get_if<Object>(&data_)); }
std::string_view Value::text() const { return or_empty(std::get_if<std::string>(&data_)); }

std::optional<std::int64_t> Value::integer() const {
  if (const auto* number = std::get_if<std::int64_t>(&data_)) return *number;
  return parse_number<std::int64_t>(trim(text()));
}

std::optional<double> Value::real() const {
  if (const auto* number = std::get_if<double>(&data_)) return *number;
  if (const auto* number = std::get_if<std::int64_t>(&data_)) return static_cast<double>(*number);
  return parse_number<double>(trim(text()));
}

}  // namespace npuscope
