#include "profile/read/capture/names.h"

#include "base/text.h"
#include "profile/read/capture/enumerations.h"

namespace npuscope::profile::capture {

namespace {

constexpr std::string_view kHashDictionary = "additional.hash_dic";
constexpr std::string_view kTypeDictionary = "additional.type_info_dic";
constexpr std::string_view kAffects = "names, which appear as numbers";

std::uint64_t type_key(std::uint64_t level, std::uint32_t type) { return level << 32 | type; }

template <class Visit>
void for_each_entry(const Side& host, std::string_view name, Losses& losses, Visit visit) {
  for (const Series& series : host.series) {
    if (series.name != name) continue;
    const std::string text = read_text(series, kAffects, losses);
    for (std::string_view line : split(text, '\n')) {
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
        visit(line.substr(0, colon), line.substr(colon + 1));
      }
    }
  }
}

}  // namespace

Names::Names(const Side& host, StringPool& strings, Losses& losses) : host_(host), strings_(strings) {
  for_each_entry(host, kHashDictionary, losses, [&](std::string_view key, std::string_view text) {
    if (const auto hash = parse_number<std::uint64_t>(key)) hashes_[*hash] = strings.intern(text);
  });
  for_each_entry(host, kTypeDictionary, losses, [&](std::string_view key, std::string_view text) {
    const std::size_t underscore = key.find('_');
    const auto level = parse_number<std::uint16_t>(key.substr(0, underscore));
    const auto type = parse_number<std::uint32_t>(key.substr(underscore + 1));
    if (level && type) types_[type_key(*level, *type)] = strings.intern(text);
  });
  has_types_ = !types_.empty();
}

StringId Names::of_hash(std::uint64_t hash) {
  if (hash == 0) return StringId::none;
  if (const auto found = hashes_.find(hash); found != hashes_.end()) return found->second;
  ++unresolved_hashes_;
  return hashes_[hash] = strings_.intern(std::to_string(hash));
}

StringId Names::of_optional_hash(std::uint64_t hash) {
  const auto found = hashes_.find(hash);
  return found != hashes_.end() ? found->second : strings_.intern(std::to_string(hash));
}

StringId Names::of_type(std::uint16_t level, std::uint32_t type) {
  StringId& name = types_[type_key(level, type)];
  if (name == StringId::none) {
    name = strings_.intern(level == kRuntimeLevel ? runtime_task_name(type) : std::to_string(type));
    // Real dictionaries lack a few types, so only the loss of the whole file counts.
    unresolved_types_ += has_types_ ? 0 : 1;
  }
  return name;
}

void Names::report_unresolved(Losses& losses) const {
  losses.add({"missing_name",
              unresolved_hashes_,
              "name",
              host_.file_of(kHashDictionary),
              {},
              "the dictionary additional.hash_dic is missing or lacks these names",
              "operator and kernel names, which appear as numbers"});
  losses.add({"missing_name",
              unresolved_types_,
              "name",
              host_.file_of(kTypeDictionary),
              {},
              "the dictionary additional.type_info_dic is missing",
              "the names of calls and of rare task types, which appear as numbers"});
}

}  // namespace npuscope::profile::capture
