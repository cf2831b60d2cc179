#include "dump/read/msprobe/json_members.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "base/progress.h"

namespace npuscope::dump::msprobe {

namespace {

// The collector itself stops at 400.
constexpr int kDeepestNesting = 512;
constexpr std::size_t kReleaseEvery = 8 << 20;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr auto kIsStructural = [] {
  std::array<bool, 256> is_structural{};
  for (const unsigned char byte : std::string_view("\"{}[],")) is_structural[byte] = true;
  return is_structural;
}();

}  // namespace

JsonMembers::JsonMembers(const std::filesystem::path& path, Losses& losses, std::string affects)
    : path_(path), file_(path), text_(file_.bytes()), losses_(losses), affects_(std::move(affects)) {
  accept(kByteOrderMark);
  if (!accept("{")) throw input_error(path, text_.empty() ? "is empty" : "is not a JSON object");
}

bool JsonMembers::read(const Visit& visit, std::string_view inner_key, const Visit& visit_inner) {
  if (!read_object(visit, inner_key, visit_inner)) {
    losses_.add({"cut_dump", std::max<std::size_t>(text_.size() - position_, 1), "byte", path_.string(),
                 position_, "the file breaks off; what comes before this point was used", affects_});
  }
  return entered_;
}

bool JsonMembers::read_object(const Visit& visit, std::string_view inner_key, const Visit& visit_inner) {
  while (!accept("}")) {
    if (visit_inner && enter(inner_key)) {
      if (!read_object(visit_inner, {}, {})) return false;
    } else if (const auto end = end_of_member()) {
      parse_member(*end, visit);
    } else {
      return false;
    }
    accept(",");
  }
  return true;
}

bool JsonMembers::accept(std::string_view token) {
  position_ = std::min(text_.find_first_not_of(" \n\r\t", position_), text_.size());
  if (!text_.substr(position_).starts_with(token)) return false;
  position_ += token.size();
  return true;
}

bool JsonMembers::enter(std::string_view key) {
  const std::size_t start = position_;
  if (accept(fmt::format("\"{}\"", key)) && accept(":") && accept("{")) return entered_ = true;
  position_ = start;
  return false;
}

std::optional<std::size_t> JsonMembers::end_of_member() const {
  int depth = 0;
  for (std::size_t at = position_; at < text_.size(); ++at) {
    const char byte = text_[at];
    if (!kIsStructural[static_cast<unsigned char>(byte)]) continue;
    if (byte == '"') {
      for (++at; at < text_.size() && text_[at] != '"';) at += text_[at] == '\\' ? 2 : 1;
    } else if (byte == ',') {
      if (depth == 0) return at;
    } else if (byte == '{' || byte == '[') {
      if (++depth > kDeepestNesting) {
        throw input_error(path_,
                          fmt::format("is nested more than {} deep at byte {}; no collector writes that",
                                      kDeepestNesting, at));
      }
    } else if (--depth <= 0) {
      if (depth < 0 && byte == ']') return std::nullopt;
      return depth < 0 ? at : at + 1;
    }
  }
  return std::nullopt;
}

void JsonMembers::parse_member(std::size_t end, const Visit& visit) {
  member_.assign(1, '{').append(text_.substr(position_, end - position_)).append(1, '}');
  const std::size_t length = member_.size();
  member_.append(simdjson::SIMDJSON_PADDING, ' ');
  try {
    simdjson::ondemand::document document = parser_.iterate(member_.data(), length, member_.size());
    for (simdjson::ondemand::field field : document.get_object()) {
      const std::string_view key = field.unescaped_key();
      visit(key, field.value());
    }
  } catch (const simdjson::simdjson_error&) {
    losses_.add({"damaged_entry", 1, "entry", path_.string(), position_,
                 "it is not valid JSON, or not what the collector writes", affects_});
  }
  position_ = end;
  if (position_ - released_ > kReleaseEvery) {
    throw_if_interrupted();
    file_.release(released_, position_ - released_);
    released_ = position_;
  }
}

}  // namespace npuscope::dump::msprobe
