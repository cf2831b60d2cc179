#pragma once

#include <simdjson.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "base/losses.h"
#include "base/mapped_file.h"

namespace npuscope::dump::msprobe {

// Reads a file that is one JSON object, a member at a time. simdjson alone stops at 4 GiB, and gives
// nothing of a file that is cut or damaged anywhere.
class JsonMembers {
 public:
  // Throws a simdjson error for a member that it cannot use.
  using Visit = std::function<void(std::string_view key, simdjson::ondemand::value value)>;

  // `affects` describes the losses. Throws an input error if the file is no object, or is nested absurdly.
  JsonMembers(const std::filesystem::path& path, Losses& losses, std::string affects);

  // Visits the members in order. Those of the member named `inner_key` go to `visit_inner` one by one.
  // Returns whether there was such a member.
  bool read(const Visit& visit, std::string_view inner_key = {}, const Visit& visit_inner = {});

 private:
  bool read_object(const Visit& visit, std::string_view inner_key, const Visit& visit_inner);
  bool accept(std::string_view token);
  bool enter(std::string_view key);
  std::optional<std::size_t> end_of_member() const;
  void parse_member(std::size_t end, const Visit& visit);

  std::filesystem::path path_;
  MappedFile file_;
  std::string_view text_;
  std::size_t position_ = 0;
  std::size_t released_ = 0;
  bool entered_ = false;
  Losses& losses_;
  std::string affects_;
  simdjson::ondemand::parser parser_;
  std::string member_;
};

}  // namespace npuscope::dump::msprobe
