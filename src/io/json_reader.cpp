#include "io/json_reader.h"

#include <simdjson.h>

#include "base/error.h"
#include "base/mapped_file.h"

namespace npuscope {

namespace {

constexpr std::size_t kLargestFile = 256 << 20;

// simdjson has refused deep nesting by now, so the recursion is bounded.
Value to_value(simdjson::dom::element element) {
  using Type = simdjson::dom::element_type;
  switch (element.type()) {
    case Type::ARRAY: {
      Value::Array items;
      for (const auto item : simdjson::dom::array(element)) items.push_back(to_value(item));
      return items;
    }
    case Type::OBJECT: {
      Value::Object members;
      for (const auto [key, value] : simdjson::dom::object(element)) {
        members.push_back({std::string(key), to_value(value)});
      }
      return members;
    }
    case Type::INT64:
      return static_cast<std::int64_t>(element);
    case Type::UINT64:
      return std::to_string(static_cast<std::uint64_t>(element));
    case Type::DOUBLE:
      return static_cast<double>(element);
    case Type::STRING:
      return std::string_view(element);
    case Type::BOOL:
      return static_cast<bool>(element);
    default:
      return {};
  }
}

}  // namespace

Value read_json(const std::filesystem::path& path) {
  const MappedFile file(path);
  if (file.size() > kLargestFile) throw input_error(path, "is larger than 256 MiB, the limit for metadata");
  return parse_json(file.bytes(), path);
}

Value parse_json(std::string_view json, const std::filesystem::path& path) {
  // Windows editors put a byte-order mark first.
  if (json.starts_with("\xEF\xBB\xBF")) json.remove_prefix(3);
  const simdjson::padded_string text(json);
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (const auto error = parser.parse(text).get(root)) {
    throw input_error(path, std::string("is not valid JSON: ") + simdjson::error_message(error));
  }
  return to_value(root);
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

}  // namespace npuscope
