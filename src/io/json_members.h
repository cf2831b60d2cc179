#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "io/json_writer.h"
#include "io/number_text.h"

namespace npuscope {

// The members of one JSON object.
class Members {
 public:
  explicit Members(TextBuffer& out) : out_(out) { out_.put('{'); }
  Members(const Members&) = delete;
  Members& operator=(const Members&) = delete;
  ~Members() { out_.put('}'); }

  // For a name that needs no escapes.
  TextBuffer& key(std::string_view name) {
    out_.put(std::exchange(is_first_, false) ? "\"" : ", \"");
    out_.put(name);
    out_.put("\": ");
    return out_;
  }
  TextBuffer& foreign_key(std::string_view name) {
    if (!std::exchange(is_first_, false)) out_.put(", ");
    put_json_string(out_, name);
    out_.put(": ");
    return out_;
  }
  void number(std::string_view name, double value, std::optional<int> decimals = std::nullopt) {
    key(name);
    if (value == 0) return out_.put('0');
    out_.advance_to(write_real(out_.reserve(kLongestNumber), value, decimals));
  }

 private:
  TextBuffer& out_;
  bool is_first_ = true;
};

}  // namespace npuscope
