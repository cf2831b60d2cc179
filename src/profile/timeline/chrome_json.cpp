#include "profile/timeline/chrome_json.h"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "base/progress.h"
#include "io/deflate.h"
#include "io/json_writer.h"
#include "io/number_text.h"
#include "profile/timeline/trace_file.h"

namespace npuscope::profile::timeline {

namespace {

// How a rank's events are told from those of the ranks before.
struct Numbering {
  Nanos base = 0;
  std::uint32_t first_process = 1;
  std::uint64_t first_arrow = 1;
};

// Spells a layout. Without a numbering, in the vendor's form.
class ChromeEvents {
 public:
  ChromeEvents(const Layout& layout, std::optional<Numbering> numbering, const std::string& prefix)
      : layout_(layout),
        timeline_(layout.timeline()),
        numbering_(numbering),
        pids_(timeline_.processes.size()) {
    std::uint32_t next = numbering ? numbering->first_process : 0;
    for (const std::uint32_t index : layout.processes()) add_process(index, next++, prefix);
    add_lanes();
    for (const Source& source : timeline_.sources) {
      Spelling& spelling = spellings_.emplace_back();
      spelling.kind = fmt::format(R"(,"ph":"{}"{},"args":{{)", source.is_counter ? 'C' : 'X',
                                  source.category.empty() ? "" : R"(,"cat":)" + to_json(source.category));
      for (const std::string& key : source.keys) spelling.keys.push_back(to_json(key) + ':');
    }
    for (const FlowKind& kind : timeline_.flow_kinds) {
      flow_heads_.push_back(fmt::format(",\n{{\"cat\":{},\"name\":{}", to_json(kind.category),
                                        to_json(kind.name.empty() ? kind.category : kind.name)));
    }
  }

  // Every event but the file's first follows a comma.
  void write(PieceFile& file, bool is_first) const {
    if (metadata_.empty()) return;
    file.write(std::string_view(metadata_).substr(is_first ? 1 : 0));
    Progress progress("writing the timeline", layout_.piece_count());
    file.write(layout_.piece_count(), [&](std::size_t piece, TextBuffer& out) {
      layout_.for_piece(piece, [&](const Event& event) { put_event(out, event); });
      progress.advance();
    });
  }

 private:
  struct Spelling {
    std::string kind;
    std::vector<std::string> keys;
  };

  void add_metadata(std::string_view name, std::uint32_t pid, std::int64_t tid, std::string_view key,
                    const Value& value) {
    metadata_ +=
        fmt::format(",\n{{\"name\":\"{}\",\"pid\":{},\"tid\":{},\"ph\":\"M\",\"args\":{{\"{}\":{}}}}}", name,
                    pid, tid, key, to_json(value));
  }

  void add_process(std::uint32_t index, std::uint32_t number, const std::string& prefix) {
    const Process& process = timeline_.processes[index];
    const std::uint32_t pid = pids_[index] = numbering_ ? number : process.id;
    add_metadata("process_name", pid, 0, "name", prefix + process.name);
    add_metadata("process_labels", pid, 0, "labels", label_of(process));
    add_metadata("process_sort_index", pid, 0, "sort_index",
                 numbering_ ? std::int64_t{number} : process.sort_index);
  }

  void add_lanes() {
    std::set<std::pair<std::uint32_t, std::int64_t>> taken;
    std::vector<bool> is_empty(timeline_.tracks.size(), true);
    for (const Lane& lane : layout_.lanes()) {
      const Track& track = timeline_.tracks[lane.track];
      const std::uint32_t pid = pids_[track.process];
      std::int64_t tid = track.id;
      if (numbering_ && !lane.is_counter) {
        // Viewers take 32 bits, and a further lane needs a thread of its own.
        constexpr std::int64_t kFirstMadeUpId = 1 << 30;
        if (tid < 0 || tid >= kFirstMadeUpId || !taken.emplace(pid, tid).second)
          tid = kFirstMadeUpId + static_cast<std::int64_t>(lane_heads_.size());
      }
      lane_heads_.push_back(fmt::format(R"(,"pid":{},"tid":{},"ts":)", pid, tid));
      if (!lane.is_counter) add_track(track, tid);
      is_empty[lane.track] = false;
    }
    // The vendor's form names all four tracks of the overlap analysis, used or not.
    const std::vector<std::uint32_t> shown = layout_.processes();
    for (std::size_t index = 0; index < is_empty.size() && !numbering_; ++index) {
      const Track& track = timeline_.tracks[index];
      if (is_empty[index] && std::ranges::count(shown, track.process) > 0) add_track(track, track.id);
    }
  }

  void add_track(const Track& track, std::int64_t tid) {
    add_metadata("thread_name", pids_[track.process], tid, "name", track.name);
    add_metadata("thread_sort_index", pids_[track.process], tid, "sort_index",
                 track.sort_index.value_or(track.id));
  }

  void put_place(TextBuffer& out, const Event& event) const {
    out.put(lane_heads_[event.lane]);
    char* next = out.reserve(kLongestNumber);
    if (numbering_) return out.advance_to(write_microseconds(next, event.place.start - numbering_->base));
    *next = '"';
    next = write_microseconds(next + 1, event.place.start);
    *next = '"';
    out.advance_to(next + 1);
  }

  void put_event(TextBuffer& out, const Event& event) const {
    const Lane& lane = layout_.lanes()[event.lane];
    out.put(",\n{\"name\":");
    put_json_string(out, lane.is_counter ? timeline_.tracks[lane.track].name : event.content.name);
    put_place(out, event);
    if (!lane.is_counter) {
      out.put(R"(,"dur":)");
      out.advance_to(write_microseconds(out.reserve(kLongestNumber), event.place.duration));
    }
    const Spelling& spelling = spellings_[event.source];
    out.put(spelling.kind);
    bool is_first = true;
    for (std::size_t index = 0; index < spelling.keys.size(); ++index) {
      const Cell& cell = event.content.arguments[index];
      if (std::holds_alternative<Missing>(cell)) continue;
      if (!std::exchange(is_first, false)) out.put(',');
      out.put(spelling.keys[index]);
      put_json_cell(out, cell, plain_column_);
    }
    out.put("}}");

    const Arrow* started = nullptr;
    for (const ArrowEnd end : layout_.arrows_at(event.id)) {
      const Arrow& arrow = timeline_.arrows[end.arrow];
      if (end.is_start && !numbering_) {
        const Arrow* before = std::exchange(started, &arrow);
        if (before != nullptr && before->kind == arrow.kind && before->vendor_id == arrow.vendor_id) continue;
      }
      put_arrow_end(out, event, end);
    }
  }

  void put_arrow_end(TextBuffer& out, const Event& event, ArrowEnd end) const {
    const Arrow& arrow = timeline_.arrows[end.arrow];
    const fmt::format_int digits(numbering_ ? numbering_->first_arrow + end.arrow : arrow.vendor_id);
    const std::string_view id(digits.data(), digits.size());
    const std::string_view head = flow_heads_[arrow.kind];
    const bool is_msprof_form = !numbering_ && timeline_.flow_kinds[arrow.kind].name.empty();
    if (is_msprof_form) {
      out.put(head.substr(0, head.size() - 1));
      out.put(id);
      out.put(R"(","id":")");
      out.put(id);
      out.put('"');
    } else {
      out.put(head);
      out.put(R"(,"id":)");
      out.put(id);
    }
    put_place(out, event);
    // torch_npu binds both ends to the enclosing slice, which is the default for a start.
    if (!end.is_start || (!numbering_ && !is_msprof_form)) out.put(R"(,"bp":"e")");
    out.put(end.is_start ? R"(,"ph":"s"})" : R"(,"ph":"f"})");
  }

  const Layout& layout_;
  const Timeline& timeline_;
  const std::optional<Numbering> numbering_;
  const ColumnInfo plain_column_;
  std::vector<std::uint32_t> pids_;
  std::string metadata_;
  std::vector<std::string> lane_heads_;
  std::vector<std::string> flow_heads_;
  std::vector<Spelling> spellings_;
};

class ChromeFile final : public TraceFile {
 public:
  ChromeFile(OutputSet& outputs, const std::filesystem::path& path, Nanos base, bool is_gzip)
      : file_(outputs, path, is_gzip), numbering_{base} {
    file_.write(fmt::format(R"({{"displayTimeUnit":"ns","baseTimeNanoseconds":{},"traceEvents":[)", base));
  }

  void add(const Layout& layout, const std::string& prefix) override {
    ChromeEvents(layout, numbering_, prefix).write(file_, numbering_.first_process == 1);
    numbering_.first_process += layout.processes().size();
    numbering_.first_arrow += layout.timeline().arrows.size();
  }

  void close() override {
    file_.write("\n]}\n");
    file_.close();
  }

 private:
  PieceFile file_;
  Numbering numbering_;
};

}  // namespace

std::unique_ptr<TraceFile> open_chrome_json(OutputSet& outputs, const std::filesystem::path& path, Nanos base,
                                            bool is_gzip) {
  return std::make_unique<ChromeFile>(outputs, path, base, is_gzip);
}

std::size_t write_vendor_json(OutputSet& outputs, const std::filesystem::path& path,
                              const Timeline& timeline) {
  const Layout layout(timeline);
  PieceFile file(outputs, path);
  file.write("[");
  ChromeEvents(layout, std::nullopt, "").write(file, true);
  file.write("]");
  file.close();
  return layout.event_count();
}

}  // namespace npuscope::profile::timeline
