#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/hash_map.h"
#include "profile/read/framework/events.h"

namespace npuscope::profile::framework {

namespace {

using std::uint32_t;
using std::uint64_t;

constexpr std::string_view kAffects = "Python calls";
// Between a module's class and what tells its instances apart.
constexpr std::string_view kInstanceMark = "######";

struct Transition {
  Nanos time = 0;
  uint64_t key = 0;
  bool is_return = false;
};

using Names = HashMap<uint64_t, std::string>;

Names read_names(const RecordFiles& files) {
  Names names;
  files.read("torch.python_tracer_hash", {}, kAffects, [&](std::string_view bytes) {
    const auto texts = texts_of(bytes, sizeof(uint64_t));
    if (!texts || !(*texts)[1]) return Verdict::no_record;
    names[fixed_part<sizeof(uint64_t)>(bytes).get<uint64_t, 0>()] = *(*texts)[1];
    return Verdict::taken;
  });
  return names;
}

// Numbers the modules of each class as one thread meets them.
class Callees {
 public:
  Callees(const Names& names, StringPool& strings) : names_(names), strings_(strings) {}

  void name(uint64_t key, Event& event) {
    const auto [entry, is_new] = known_.try_emplace(key);
    if (is_new) entry.value() = describe(key);
    std::tie(event.name, event.details.instance) = entry->second;
  }

 private:
  std::pair<StringId, uint32_t> describe(uint64_t key) {
    const auto found = names_.find(key);
    if (found == names_.end()) return {strings_.intern(std::to_string(key)), kNone};
    const std::string& text = found->second;
    const std::size_t mark = text.find(kInstanceMark);
    if (mark == std::string::npos) return {strings_.intern(text), kNone};
    auto& instances = modules_[text.substr(0, mark)];
    const uint32_t instance = instances.try_emplace(text, instances.size()).first->second;
    return {strings_.intern(fmt::format("nn.Module: {}_{}", text.substr(0, mark), instance)), instance};
  }

  const Names& names_;
  StringPool& strings_;
  HashMap<uint64_t, std::pair<StringId, uint32_t>> known_;
  std::map<std::string, std::map<std::string, uint32_t>> modules_;
};

void replay(uint32_t thread, std::span<const Transition> transitions, const Names& names, Events& events) {
  Callees callees(names, events.strings);
  std::vector<std::size_t> stack;
  std::int64_t id = 0;
  for (const Transition& transition : transitions) {
    if (!transition.is_return) {
      // A call that never returns lasts until the thread's last record.
      Event event{
          {transition.time, transitions.back().time - transition.time, {}, thread, HostEventKind::python},
          {id, stack.empty() ? 0 : events.list[stack.back()].details.id}};
      callees.name(transition.key, event);
      stack.push_back(events.list.size());
      events.list.push_back(event);
    } else if (!stack.empty()) {
      Event& event = events.list[stack.back()];
      event.duration = transition.time - event.start;
      stack.pop_back();
    }
    ++id;
  }
}

}  // namespace

void read_python_calls(const RecordFiles& files, Events& events) {
  constexpr std::size_t kSize = 33;
  // A call and a return of Python code, and the same of C code.
  constexpr std::uint8_t kKinds = 4;
  std::map<uint32_t, std::vector<Transition>> by_thread;
  files.read("torch.python_tracer_func", kSize, kAffects, [&](std::string_view bytes) {
    const auto record = fixed_part<kSize>(bytes);
    const auto time = files.clock.checked_time(record.get<uint64_t, 0>());
    const auto kind = record.get<std::uint8_t, 32>();
    if (!time || kind >= kKinds) return Verdict::impossible;
    by_thread[record.get<uint32_t, 8>()].push_back({*time, record.get<uint64_t, 24>(), kind % 2 == 1});
    return Verdict::taken;
  });
  const Names names = read_names(files);
  for (auto& [thread, transitions] : by_thread) {
    std::ranges::stable_sort(transitions, {}, &Transition::time);
    replay(thread, transitions, names, events);
  }
}

}  // namespace npuscope::profile::framework
