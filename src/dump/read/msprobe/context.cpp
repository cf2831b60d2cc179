#include "dump/read/msprobe/context.h"

#include "base/error.h"
#include "base/hash_map.h"
#include "base/text.h"
#include "dump/read/msprobe/json_members.h"
#include "dump/read/msprobe/names.h"

namespace npuscope::dump::msprobe {

namespace {

namespace json = simdjson::ondemand;

// "File <path>, line <n>, in <function>, \n <code>". Anything else is kept whole as the code.
Frame parse_frame(std::string_view text, StringPool& strings) {
  constexpr std::string_view kFile = "File ";
  constexpr std::string_view kLine = ", line ";
  constexpr std::string_view kIn = ", in ";
  constexpr std::string_view kCode = ", \n ";
  const std::size_t code = text.find(kCode);
  const std::size_t in = text.rfind(kIn, code);
  const std::size_t line = text.rfind(kLine, in);
  if (!text.starts_with(kFile) || line >= in || in >= code || code >= text.size()) {
    return {.code = strings.intern(text)};
  }
  const auto between = [&](std::size_t start, std::string_view label, std::size_t end) {
    return text.substr(0, end).substr(start + label.size());
  };
  return {strings.intern(between(0, kFile, line)),
          parse_number<std::uint32_t>(between(line, kLine, in)).value_or(0),
          strings.intern(between(in, kIn, code)), strings.intern(between(code, kCode, text.size()))};
}

class ContextReader {
 public:
  explicit ContextReader(Dump& dump) : dump_(dump), entry_by_name_(dump.strings.size(), kNone) {
    for (std::uint32_t index = 0; index < dump.entries.size(); ++index) {
      entry_by_name_[static_cast<std::size_t>(dump.entries[index].name)] = index;
    }
  }

  void link_calls() {
    HashMap<StringId, std::uint32_t> latest_call;
    for (std::uint32_t index = 0; index < dump_.entries.size(); ++index) {
      Entry& entry = dump_.entries[index];
      const std::string_view name = dump_.strings[entry.name];
      if (entry.kind == EntryKind::module) {
        entry.module_path = note_module(parse_entry_name(name));
        if (entry.phase == Phase::forward) latest_call[entry.op] = index;
      }
      if (entry.phase == Phase::backward) entry.forward = find(forward_name(name));
      if (entry.phase == Phase::parameter_gradient && latest_call.contains(entry.op)) {
        entry.forward = latest_call[entry.op];
      }
    }
  }

  // Today's members are `"0": [[names], [frames]]`, older ones `name: [frames]`.
  void read_stack(std::string_view key, json::value value) {
    if (value.type() != json::json_type::array) return;
    std::vector<std::uint32_t> callers;
    std::uint32_t stack = kNone;
    if (parse_number<std::uint64_t>(key)) {
      bool are_names = true;
      for (json::value part : value.get_array()) {
        if (std::exchange(are_names, false)) {
          for (const std::string_view name : part.get_array()) callers.push_back(find(name));
        } else if (part.type() == json::json_type::array) {
          stack = read_frames(part.get_array());
        }
      }
    } else {
      callers.push_back(find(key));
      stack = read_frames(value.get_array());
    }
    for (const std::uint32_t caller : callers) {
      if (caller != kNone) dump_.entries[caller].stack = stack;
    }
  }

  // The value is the module's name, null, or under Megatron `[name, micro step]`.
  void read_parent(std::string_view name, json::value value) {
    if (value.type() == json::json_type::array) {
      for (json::value part : value.get_array()) {
        if (part.type() == json::json_type::string) set_parent(name, part.get_string());
      }
    } else if (value.type() == json::json_type::string) {
      set_parent(name, value.get_string());
    }
  }

 private:
  std::uint32_t find(std::string_view name) const {
    const auto id = static_cast<std::size_t>(dump_.strings.find(name));
    return id < entry_by_name_.size() ? entry_by_name_[id] : kNone;
  }

  StringId note_module(const EntryName& module) {
    const StringId path = dump_.strings.intern(module.module_path);
    if (!dump_.module_classes.contains(path)) {
      dump_.module_classes[path] = dump_.strings.intern(module.module_class);
    }
    return path;
  }

  void set_parent(std::string_view name, std::string_view parent_name) {
    const EntryName parent = parse_entry_name(parent_name);
    if (parent.kind != EntryKind::module) return;
    const StringId path = note_module(parent);
    const std::uint32_t index = find(name);
    if (index == kNone) return;
    Entry& entry = dump_.entries[index];
    entry.parent = find(parent_name);
    if (entry.kind != EntryKind::module) entry.module_path = path;
  }

  // The older file repeats a stack for every call, so equal ones are stored once.
  std::uint32_t read_frames(json::array frames) {
    std::vector<std::string_view> texts;
    std::string joined;
    for (const std::string_view text : frames) joined.append(texts.emplace_back(text)).append(1, '\0');
    const auto [known, is_new] = stack_ids_.emplace(std::move(joined), dump_.stacks.size());
    if (is_new) {
      Stack& stack = dump_.stacks.emplace_back();
      for (const std::string_view text : texts) stack.push_back(parse_frame(text, dump_.strings));
    }
    return known->second;
  }

  Dump& dump_;
  std::vector<std::uint32_t> entry_by_name_;
  HashMap<std::string, std::uint32_t> stack_ids_;
};

void read_if_present(Dump& dump, std::string_view name, const std::string& affects,
                     const JsonMembers::Visit& visit) {
  const std::filesystem::path file = dump.path / name;
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored)) return;
  try {
    JsonMembers(file, dump.losses, affects).read(visit);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input) throw;
    dump.losses.add({"unreadable_dump", 1, "file", file.string(), std::nullopt, error.what(), affects});
  }
}

}  // namespace

void read_context(Dump& dump) {
  ContextReader reader(dump);
  reader.link_calls();
  read_if_present(dump, "stack.json", "source lines",
                  [&](std::string_view key, json::value value) { reader.read_stack(key, value); });
  read_if_present(dump, "construct.json", "module paths",
                  [&](std::string_view key, json::value value) { reader.read_parent(key, value); });
  // The collector files a backward call under whichever module's hook fired last.
  for (Entry& entry : dump.entries) {
    if (entry.forward != kNone) entry.module_path = dump.entries[entry.forward].module_path;
  }
}

}  // namespace npuscope::dump::msprobe
