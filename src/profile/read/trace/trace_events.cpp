#include "profile/read/trace/trace_events.h"

#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "io/byte_masks.h"
#include "io/decimal_text.h"
#include "io/gzip_reader.h"

namespace npuscope::profile::trace {

namespace {

namespace json = simdjson::ondemand;

constexpr unsigned kWindowBytes = 2 << 20;
// For one event, and for what precedes the events.
constexpr std::size_t kLongestPart = 64 << 20;
constexpr std::size_t kEventsInATask = 512;

constexpr std::pair<std::string_view, Arg> kArgNames[] = {
    {"level", Arg::level},
    {"item_id", Arg::item},
    {"Task Type", Arg::task_type},
    {"Task Id", Arg::task_id},
    {"Model Id", Arg::model},
    {"alg_type", Arg::algorithm},
    {"MHz", Arg::mhz},
    {"correlation", Arg::correlation},
    {"device", Arg::device},
    {"stream", Arg::stream},
    {"Input Dims", Arg::input_dims},
    {"Input type", Arg::input_types},
    {"Process Group Name", Arg::group},
    {"Bytes", Arg::bytes},
    {"Addr", Arg::address},
    {"Device Type", Arg::device_type},
    {"Total Allocated", Arg::total_allocated},
    {"Total Reserved", Arg::total_reserved},
};

// Finds the objects of an array by their braces alone, so that one broken event costs no other.
struct Objects {
  std::vector<std::string_view> whole;
  // Where the next search must start.
  std::size_t consumed = 0;
  bool has_ended = false;
};

// The bytes that follow a backslash which is not itself escaped. `carry` is that for the next block's first.
std::uint64_t escaped_bytes(std::uint64_t backslashes, bool& carry) {
  std::uint64_t escaped = std::exchange(carry, false) ? 1 : 0;
  for (backslashes &= ~escaped; backslashes != 0;) {
    const std::uint64_t first = backslashes & (0 - backslashes);
    escaped |= first << 1;
    carry = first << 1 == 0;
    backslashes &= ~(first | first << 1);
  }
  return escaped;
}

// A bracket of a damaged event must not pass for the end.
bool closes_events(std::string_view text, std::size_t bracket) {
  const std::string_view before = trim(text.substr(0, bracket));
  return (before.empty() || before.ends_with('}') || before.ends_with(',')) &&
         !trim(text.substr(bracket + 1)).starts_with('{');
}

Objects find_objects(std::string_view text) {
  Objects objects;
  std::size_t depth = 0;
  std::size_t start = 0;
  std::uint64_t quoted = 0;
  bool is_escaped = false;
  for (std::size_t offset = 0; offset < text.size(); offset += ByteBlock::kSize) {
    const ByteBlock block(text.substr(offset));
    quoted = between_pairs(block.equal('"') & ~escaped_bytes(block.equal('\\'), is_escaped), quoted);
    // No string spans lines: profilers have left quotes in names unescaped.
    for (const std::uint64_t line_ends = block.equal('\n'); (quoted & line_ends) != 0;) {
      quoted ^= ~std::uint64_t{0} << std::countr_zero(quoted & line_ends);
    }
    std::uint64_t marks = (block.equal('{') | block.equal('}') | block.equal(']')) & ~quoted;
    for (; marks != 0; marks &= marks - 1) {
      const std::size_t at = offset + std::countr_zero(marks);
      if (text[at] == '{') {
        if (depth == 0) start = at;
        ++depth;
      } else if (text[at] == '}' && depth > 0) {
        --depth;
        if (depth == 0) objects.whole.push_back(text.substr(start, at + 1 - start));
      }
      objects.has_ended = text[at] == ']' && depth == 0 && closes_events(text, at);
      if (objects.has_ended) return objects;
    }
  }
  objects.consumed = depth == 0 ? text.size() : start;
  return objects;
}

// Escaped text is rare, and only that needs a copy.
std::string_view spelling_of(json::value value, TextStore& store) {
  if (value.type() == json::json_type::array) return json::array(value.get_array()).raw_json();
  const std::string_view token = trim(value.raw_json_token());
  if (token.size() < 2 || token.front() != '"') return token;
  if (!contains(token, "\\")) return token.substr(1, token.size() - 2);
  return store.emplace_front(std::string_view(value.get_string()));
}

// Keys that we use have no escapes.
bool is_key(json::raw_json_string key, std::string_view name) { return key.unsafe_is_equal(name); }

void parse_args(json::value args, TraceEvent& event, TextStore& store) {
  if (args.type() != json::json_type::object) return;
  for (json::field field : args.get_object()) {
    const json::raw_json_string key = field.key();
    for (const auto& [name, arg] : kArgNames) {
      if (*key.raw() != name.front() || !is_key(key, name)) continue;
      event.args[static_cast<std::size_t>(arg)] = spelling_of(field.value(), store);
      break;
    }
  }
}

// `text` is followed by simdjson's padding.
std::optional<TraceEvent> parse_event(std::string_view text, json::parser& parser, TextStore& store) try {
  TraceEvent event;
  json::document document = parser.iterate(text, text.size() + simdjson::SIMDJSON_PADDING);
  for (json::field field : document.get_object()) {
    const json::raw_json_string key = field.key();
    const auto spelling = [&] { return spelling_of(field.value(), store); };
    if (is_key(key, "ph")) event.phase = spelling();
    if (is_key(key, "name")) event.name = spelling();
    if (is_key(key, "cat")) event.category = spelling();
    if (is_key(key, "pid")) event.process = spelling();
    if (is_key(key, "tid")) event.thread = spelling();
    if (is_key(key, "id")) event.id = spelling();
    if (is_key(key, "ts")) event.time = parse_microseconds(spelling());
    if (is_key(key, "dur")) event.duration = parse_microseconds(spelling());
    if (is_key(key, "args")) parse_args(field.value(), event, store);
  }
  return event;
} catch (const simdjson::simdjson_error&) {
  return std::nullopt;
}

// Just past the bracket that opens the events.
std::size_t start_of_events(std::string_view text) {
  const std::size_t first = text.find_first_of("[{");
  if (first == std::string_view::npos) return first;
  const std::size_t bracket = text[first] == '[' ? first : text.find('[', text.find(R"("traceEvents")"));
  return bracket == std::string_view::npos ? bracket : bracket + 1;
}

}  // namespace

std::string for_each_event(const std::filesystem::path& path, Losses& losses,
                           const std::function<bool(const TraceEvent&)>& visit) {
  GzipReader reader(path);
  std::string window;
  while (start_of_events(window) == std::string_view::npos) {
    if (window.size() > kLongestPart || !reader.append(window, kWindowBytes))
      throw input_error(path, "has no trace events");
  }
  const std::string head = window.substr(0, start_of_events(window));
  window.erase(0, head.size());

  Loss malformed{
      "malformed_row", 0, "event", path, {}, "cut or malformed", "the timeline and what is derived from it"};
  std::vector<std::optional<TraceEvent>> events;
  for (std::size_t offset = head.size();;) {
    const std::size_t size = window.size();
    window.append(simdjson::SIMDJSON_PADDING, ' ');
    const Objects objects = find_objects(std::string_view(window).substr(0, size));
    events.resize(objects.whole.size());
    std::vector<TextStore> stores(events.size() / kEventsInATask + 1);
    parallel_ranges(events.size(), kEventsInATask, [&](std::size_t begin, std::size_t end) {
      json::parser parser;
      for (std::size_t index = begin; index < end; ++index) {
        events[index] = parse_event(objects.whole[index], parser, stores[begin / kEventsInATask]);
      }
    });
    for (std::size_t index = 0; index < events.size(); ++index) {
      if (events[index] && visit(*events[index])) continue;
      if (malformed.count++ == 0) malformed.offset = offset + (objects.whole[index].data() - window.data());
    }
    if (objects.has_ended) break;
    window.resize(size);
    window.erase(0, objects.consumed);
    offset += objects.consumed;
    if (window.size() <= kLongestPart && reader.append(window, kWindowBytes)) continue;
    losses.add({"cut_trace", 1, "file", path, offset,
                "the trace breaks off here; the events before were read", "whatever came later in the file"});
    break;
  }
  losses.add(std::move(malformed));
  return head;
}

}  // namespace npuscope::profile::trace
