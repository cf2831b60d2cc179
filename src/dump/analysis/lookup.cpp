#include "dump/analysis/lookup.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace npuscope::dump {

namespace {

// Files spell a name's '/' as "--" or '_', and its '.' and ' ' as '_'.
void spell_plainly(std::string_view name, std::string& plain) {
  plain.clear();
  for (std::size_t index = 0; index < name.size(); ++index) {
    const char letter = name[index];
    const bool is_double_dash = name.substr(index).starts_with("--");
    plain += is_double_dash || letter == '/' || letter == '.' || letter == ' ' ? '_' : letter;
    if (is_double_dash) ++index;
  }
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('/') + 1); }

bool is_word_character(char character) { return std::isalnum(static_cast<unsigned char>(character)) != 0; }

// From the start of a word, and not up to the middle of a number.
bool contains_part(std::string_view name, std::string_view part) {
  for (std::size_t at = name.find(part); at != std::string_view::npos; at = name.find(part, at + 1)) {
    const std::size_t end = at + part.size();
    const bool cuts_word = at > 0 && is_word_character(name[at - 1]) && is_word_character(name[at]);
    const bool cuts_number = end > 0 && end < name.size() && is_digit(name[end - 1]) && is_digit(name[end]);
    if (!cuts_word && !cuts_number) return true;
  }
  return false;
}

class NamePattern {
 public:
  explicit NamePattern(std::string_view pattern) {
    spell_plainly(pattern, whole_);
    spell_plainly(last_part(pattern), last_);
    lower_ = to_lower(whole_);
  }

  bool names(std::string_view name) {
    spell_plainly(name, plain_);
    // A dump without its graph may know only the last part of a name.
    if (plain_ == whole_ || plain_ == last_) return true;
    spell_plainly(last_part(name), plain_);
    return plain_ == whole_;
  }

  bool occurs_in(std::string_view name) {
    spell_plainly(name, plain_);
    return contains_part(to_lower(plain_), lower_);
  }

 private:
  std::string whole_;
  std::string last_;
  std::string lower_;
  std::string plain_;
};

std::vector<std::uint32_t> matching_entries(const Dump& dump, std::string_view text, bool is_exact) {
  NamePattern pattern(text);
  std::vector<std::uint32_t> found;
  for (std::uint32_t index = 0; index < dump.entries.size(); ++index) {
    const Entry& entry = dump.entries[index];
    const std::string_view name = dump.strings[entry.name];
    // A constant, such as "Default--data-1", belongs to no scope.
    if (contains(text, "/") && is_constant(dump, entry) && name != text) continue;
    if (is_exact ? pattern.names(name) : pattern.occurs_in(name)) found.push_back(index);
  }
  return found;
}

const Item* main_tensor(const Dump& dump, const Entry& entry) {
  const Item* first = nullptr;
  for (const Item& item : dump.items_of(entry)) {
    if (item.kind != ItemKind::tensor) continue;
    if (item.role == Role::output) return &item;
    if (first == nullptr && !item.inferred) first = &item;
  }
  return first;
}

struct Reading {
  std::string_view entry;
  // Empty for the main tensor.
  std::string slot;
};

// Names contain dots too, so each one may be where the slot starts.
std::vector<Reading> readings_of(std::string_view name) {
  std::vector<Reading> readings{{name}};
  for (std::size_t at = name.size(); at-- > 1;) {
    if (name[at] != '.' && name[at] != ':') continue;
    std::string slot(name.substr(at + 1));
    std::ranges::replace(slot, ':', '.');
    if (name[at] == ':' && parse_number<int>(slot)) slot.insert(0, "output.");
    if (!slot.empty()) readings.push_back({name.substr(0, at), std::move(slot)});
  }
  return readings;
}

}  // namespace

std::vector<std::uint32_t> find_entries(const Dump& dump, std::string_view pattern) {
  const std::vector<std::uint32_t> named = matching_entries(dump, pattern, true);
  return named.empty() ? matching_entries(dump, pattern, false) : named;
}

bool is_called_from(const Dump& dump, const Entry& entry, std::string_view place) {
  const std::uint32_t stack =
      entry.stack == kNone && entry.forward != kNone ? dump.entries[entry.forward].stack : entry.stack;
  if (stack == kNone) return false;
  const std::size_t colon = place.rfind(':');
  const auto line =
      colon == std::string_view::npos ? std::nullopt : parse_number<std::uint32_t>(place.substr(colon + 1));
  const std::string_view file = line ? place.substr(0, colon) : place;
  return std::ranges::any_of(dump.stacks[stack], [&](const Frame& frame) {
    const std::string_view path = dump.strings[frame.file];
    const bool is_file = path == file || (path.ends_with(file) && path[path.size() - file.size() - 1] == '/');
    return is_file && line.value_or(frame.line) == frame.line;
  });
}

const Item* find_slot(const Dump& dump, const Entry& entry, std::string_view slot) {
  for (const Item& item : dump.items_of(entry)) {
    if (item.kind == ItemKind::tensor && dump.strings[item.slot] == slot) return &item;
  }
  return nullptr;
}

TensorMatches find_tensors(const Dump& dump, std::string_view name) {
  const std::vector<Reading> readings = readings_of(name);
  for (const bool is_exact : {true, false}) {
    for (const Reading& reading : readings) {
      TensorMatches matches{.is_exact = is_exact};
      for (const std::uint32_t index : matching_entries(dump, reading.entry, is_exact)) {
        const Entry& entry = dump.entries[index];
        const Item* item =
            reading.slot.empty() ? main_tensor(dump, entry) : find_slot(dump, entry, reading.slot);
        if (item != nullptr)
          matches.places.push_back({index, static_cast<std::uint32_t>(item - dump.items.data())});
      }
      if (!matches.places.empty()) return matches;
    }
  }
  return {};
}

bool is_constant(const Dump& dump, const Entry& entry) { return dump.strings[entry.op] == "Constant"; }

std::string_view operator_type(const Dump& dump, const Entry& entry) {
  std::string_view type = dump.strings[entry.op];
  type.remove_prefix(type.rfind('.') + 1);
  // PyTorch marks an in-place call so.
  if (type.ends_with('_')) type.remove_suffix(1);
  return type;
}

Category category_of(const Dump& dump, const Entry& entry, const Item& item) {
  if (item.role == Role::parameter) return Category::weight;
  if (entry.phase == Phase::parameter_gradient) return Category::gradient;
  if (item.role != Role::output) return Category::other;
  if (entry.category != Category::other || entry.graph != kNone) return entry.category;
  if (entry.phase == Phase::backward) return Category::gradient;
  std::string type(operator_type(dump, entry));
  std::erase(type, '_');
  return operator_category({}, type);
}

}  // namespace npuscope::dump
