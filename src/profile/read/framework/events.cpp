#include "profile/read/framework/events.h"

#include <algorithm>

#include "base/hash_map.h"
#include "io/json_reader.h"
#include "profile/read/finish.h"

namespace npuscope::profile::framework {

namespace {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;

// The three forms that a record of torch.op_range has had, the newest first.
struct OperatorLayout {
  std::size_t fixed_size;
  // Tags.
  std::size_t name, types, shapes, stack, modules, flops;
};
constexpr std::size_t kSizeWithScope = 58;
constexpr OperatorLayout kOperatorLayouts[] = {
    {kSizeWithScope, 2, 3, 4, 8, 9, 10}, {kSizeWithScope, 3, 4, 5, 8, 9, 10}, {57, 3, 4, 5, 6, 7, 8}};
// at::RecordScope::USER_SCOPE.
constexpr char kUserScope = 7;

// Checks and rewrites each distinct text once.
class TextIds {
 public:
  TextIds(StringPool& strings, bool is_list) : strings_(strings), is_list_(is_list) {}

  StringId operator()(std::optional<std::string_view> text) {
    if (!text) return StringId::none;
    const auto [entry, is_new] = ids_.try_emplace(*text);
    if (is_new) entry.value() = strings_.intern(is_utf8(*text) ? spelled(*text) : "N/A");
    return entry->second;
  }

 private:
  std::string spelled(std::string_view text) const {
    std::string result;
    for (const char letter : text) is_list_&& letter == ';' ? result += kItemSeparator : result += letter;
    return result;
  }

  StringPool& strings_;
  bool is_list_;
  // Its keys are views of the file.
  HashMap<std::string_view, StringId> ids_;
};

std::optional<Event> event_of(const capture::Clock& clock, uint64_t start_ticks, uint64_t end_ticks) {
  const auto start = clock.checked_time(start_ticks);
  const auto end = clock.checked_time(end_ticks);
  if (!start || !end || !is_possible_span(start, *end - *start)) return std::nullopt;
  return Event{{*start, *end - *start}};
}

// One end of an enqueue or a dequeue.
struct Mark {
  Nanos time = 0;
  int64_t correlation = 0;
  uint32_t thread = 0;
  StringId name{};
  bool is_dequeue = false;
  bool is_end = false;
};

std::vector<Mark> read_marks(const RecordFiles& files, Events& events) {
  constexpr std::size_t kFixedSize = 40;
  constexpr uint64_t kKinds = 4;
  std::vector<Mark> marks;
  TextIds names(events.strings, false);
  files.read("torch.op_mark", {}, "the links from framework operators to kernels",
             [&](std::string_view bytes) {
               const auto texts = texts_of(bytes, kFixedSize);
               if (!texts) return Verdict::no_record;
               const auto record = fixed_part<kFixedSize>(bytes);
               const auto time = files.clock.checked_time(record.get<uint64_t, 0>());
               const auto kind = record.get<uint64_t, 8>();
               if (!time || kind >= kKinds) return Verdict::impossible;
               if (!events.process_id) events.process_id = record.get<uint32_t, 32>();
               marks.push_back({*time, record.get<int64_t, 16>(), record.get<uint32_t, 24>(),
                                names((*texts)[1] ? (*texts)[1] : (*texts)[2]), kind >= 2, kind % 2 == 1});
               return Verdict::taken;
             });
  if (!std::ranges::is_sorted(marks, {}, &Mark::time)) std::ranges::stable_sort(marks, {}, &Mark::time);
  return marks;
}

}  // namespace

void read_operators(const RecordFiles& files, Events& events) {
  TextIds plain(events.strings, false);
  TextIds list(events.strings, true);
  files.read("torch.op_range", {}, "framework operators and steps", [&](std::string_view bytes) {
    for (const OperatorLayout& layout : kOperatorLayouts) {
      const auto texts = texts_of(bytes, layout.fixed_size);
      if (!texts || !(*texts)[layout.name]) continue;
      const auto record = fixed_part<56>(bytes);
      auto event = event_of(files.clock, record.get<uint64_t, 0>(), record.get<uint64_t, 8>());
      if (!event) return Verdict::impossible;
      if (!events.process_id) events.process_id = record.get<uint32_t, 24>();
      event->name = plain((*texts)[layout.name]);
      event->thread = record.get<uint32_t, 32>();
      event->details = {.id = record.get<int64_t, 16>(),
                        .origin = record.get<int64_t, 48>(),
                        .types = list((*texts)[layout.types]),
                        .shapes = list((*texts)[layout.shapes]),
                        .stack = list((*texts)[layout.stack]),
                        .modules = plain((*texts)[layout.modules]),
                        .flops = plain((*texts)[layout.flops]),
                        .is_user_range = layout.fixed_size == kSizeWithScope && bytes[56] == kUserScope};
      events.list.push_back(*event);
      return Verdict::taken;
    }
    return Verdict::no_record;
  });
}

// A mark without its partner is no loss: the queue is busy when the profiler starts and stops.
void read_queue(const RecordFiles& files, Events& events) {
  StringPool& strings = events.strings;
  const std::vector<Mark> marks = read_marks(files, events);
  HashMap<int64_t, StringId> dequeued_names;
  for (const Mark& mark : marks) {
    if (mark.is_dequeue && mark.is_end) dequeued_names[mark.correlation] = mark.name;
  }
  struct Side {
    std::string_view word;
    HostEventKind kind;
    HashMap<uint64_t, Nanos> starts;
    HashMap<StringId, StringId> titles;
  };
  Side sides[] = {{"Enqueue", HostEventKind::enqueue}, {"Dequeue", HostEventKind::dequeue}};
  for (const Mark& mark : marks) {
    Side& side = sides[mark.is_dequeue ? 1 : 0];
    const uint64_t key = uint64_t{mark.thread} << 32 | static_cast<uint32_t>(mark.name);
    if (!mark.is_end) side.starts[key] = mark.time;
    const auto start = side.starts.find(key);
    if (!mark.is_end || start == side.starts.end()) continue;
    // Only the dequeue knows what was queued.
    const StringId name = mark.is_dequeue ? mark.name : dequeued_names[mark.correlation];
    StringId& title = side.titles[name];
    if (title == StringId::none)
      title = strings.intern(
          std::string(side.word).append(name == StringId::none ? "" : "@").append(strings[name]));
    if (is_possible_span(start->second, mark.time - start->second)) {
      events.list.push_back(
          {{start->second, mark.time - start->second, title, mark.thread, side.kind}, {mark.correlation}});
    }
    side.starts.erase(start);
  }
}

void read_garbage_collections(const RecordFiles& files, Events& events) {
  constexpr std::size_t kSize = 24;
  files.read("torch.gc_record", kSize, "Python's garbage collections", [&](std::string_view bytes) {
    const auto record = fixed_part<kSize>(bytes);
    auto event = event_of(files.clock, record.get<uint64_t, 8>(), record.get<uint64_t, 16>());
    if (!event) return Verdict::impossible;
    event->name = events.strings.intern("GC");
    // The record names only the process, whose id its first thread shares.
    event->thread = record.get<uint32_t, 0>();
    event->kind = HostEventKind::garbage_collection;
    events.list.push_back(*event);
    return Verdict::taken;
  });
}

}  // namespace npuscope::profile::framework
