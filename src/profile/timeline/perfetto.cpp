#include "base/hash_map.h"
#include "base/progress.h"
#include "io/deflate.h"
#include "io/protobuf_writer.h"
#include "profile/timeline/perfetto_fields.h"
#include "profile/timeline/trace_file.h"

namespace npuscope::profile::timeline::perfetto {

namespace {

// How a rank's events are told from those of the ranks before.
struct Numbering {
  Nanos base = 0;
  std::uint64_t first_arrow = 1;
  // For each lane. A counter has a track for each series, from this one on.
  std::vector<std::uint64_t> tracks;
};

constexpr std::uint32_t kDescriptorSequence = 1;

template <class Fill>
void put_packet(ProtobufWriter& out, std::uint32_t sequence, Fill fill) {
  out.message(Trace::kPacket, [&] {
    fill();
    out.number(Packet::kSequence, sequence);
  });
}

void put_compressed(TextBuffer& buffer, std::initializer_list<std::string_view> packets) {
  ProtobufWriter out(buffer);
  out.message(Trace::kPacket,
              [&] { out.message(Packet::kCompressedPackets, [&] { put_zlib_stream(buffer, packets); }); });
}

// Says what the wall clock shows when the trace begins.
void put_base(ProtobufWriter& out, Nanos base) {
  const auto put_clock = [&](int clock, Nanos time) {
    out.message(Snapshot::kClock, [&] {
      out.number(Clock::kId, clock);
      out.number(Clock::kTimestamp, time);
    });
  };
  put_packet(out, kDescriptorSequence, [&] {
    out.message(Packet::kClockSnapshot, [&] {
      put_clock(Clock::kTraceTime, 0);
      put_clock(Clock::kRealTime, base);
    });
  });
}

// Numbers the texts of one kind, from 1.
class Dictionary {
 public:
  std::uint32_t id_of(std::string_view text) {
    const auto [entry, is_new] = ids_.try_emplace(text, texts_.size() + 1);
    if (is_new) texts_.emplace_back(text);
    return entry->second;
  }

  void put(ProtobufWriter& out, Field field) const {
    std::uint32_t id = 0;
    for (const std::string& text : texts_) {
      out.message(field, [&] {
        out.number(Interned::kId, ++id);
        out.bytes(Interned::kText, text);
      });
    }
  }

 private:
  HashMap<std::string_view, std::uint32_t> ids_;
  std::vector<std::string> texts_;
};

double as_real(const Cell& cell) {
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*integer);
  if (const auto* duration = std::get_if<Duration>(&cell)) return to_us(duration->ns);
  if (const auto* time = std::get_if<Timestamp>(&cell)) return to_us(time->ns);
  const auto* real = std::get_if<double>(&cell);
  return real == nullptr ? 0 : *real;
}

// One piece of a layout. It has its own dictionaries, so that pieces are made side by side.
class Sequence {
 public:
  Sequence(const Layout& layout, const Numbering& numbering, std::uint32_t id, std::string& storage)
      : layout_(layout), numbering_(numbering), id_(id), events_(storage), out_(events_) {}

  void add(const Event& event) {
    lane_ = event.lane;
    if (event.source != source_) start_source(event.source);
    if (layout_.lanes()[lane_].is_counter) return put_samples(event);
    // Readers sort packets by time, and keep the order of those with one time.
    put_event(event.place.start, TrackEvent::kBegin, 0, [&] { put_content(event); });
    put_event(event.place.start + event.place.duration, TrackEvent::kEnd, 0, [] {});
  }

  void finish(TextBuffer& out) const {
    std::string storage;
    TextBuffer head(storage);
    ProtobufWriter state(head);
    put_packet(state, id_, [&] {
      state.number(Packet::kFlags, Packet::kStateIsCleared);
      state.message(Packet::kInternedData, [&] {
        categories_.put(state, Interned::kCategories);
        names_.put(state, Interned::kEventNames);
        keys_.put(state, Interned::kAnnotationNames);
        texts_.put(state, Interned::kAnnotationTexts);
      });
    });
    put_compressed(out, {head.text(), events_.text()});
  }

 private:
  void start_source(std::uint32_t index) {
    source_ = index;
    const Source& source = layout_.timeline().sources[index];
    category_ = source.category.empty() ? 0 : categories_.id_of(source.category);
    key_ids_.clear();
    for (const std::string& key : source.keys) key_ids_.push_back(keys_.id_of(key));
  }

  template <class Fill>
  void put_event(Nanos time, int type, std::size_t series, Fill fill) {
    put_packet(out_, id_, [&] {
      out_.number(Packet::kTimestamp, time - numbering_.base);
      out_.message(Packet::kTrackEvent, [&] {
        out_.number(TrackEvent::kType, type);
        out_.number(TrackEvent::kTrack, numbering_.tracks[lane_] + series);
        fill();
      });
    });
  }

  void put_samples(const Event& event) {
    for (std::size_t series = 0; series < key_ids_.size(); ++series) {
      const Cell& cell = event.content.arguments[series];
      if (std::holds_alternative<Missing>(cell)) continue;
      put_event(event.place.start, TrackEvent::kCounter, series,
                [&] { out_.fixed(TrackEvent::kCounterValue, as_real(cell)); });
    }
  }

  void put_content(const Event& event) {
    if (category_ != 0) out_.number(TrackEvent::kCategory, category_);
    out_.number(TrackEvent::kName, names_.id_of(event.content.name));
    for (std::size_t index = 0; index < key_ids_.size(); ++index) {
      const Cell& cell = event.content.arguments[index];
      if (std::holds_alternative<Missing>(cell)) continue;
      out_.message(TrackEvent::kAnnotation, [&] {
        out_.number(Annotation::kName, key_ids_[index]);
        put_value(cell);
      });
    }
    for (const ArrowEnd end : layout_.arrows_at(event.id))
      out_.fixed(end.is_start ? TrackEvent::kFlow : TrackEvent::kEndingFlow,
                 numbering_.first_arrow + end.arrow);
  }

  void put_value(const Cell& cell) {
    if (const auto* text = std::get_if<std::string_view>(&cell))
      return out_.number(Annotation::kText, texts_.id_of(*text));
    if (const auto* integer = std::get_if<std::int64_t>(&cell))
      return out_.number(Annotation::kInteger, *integer);
    if (const auto* flag = std::get_if<bool>(&cell)) return out_.number(Annotation::kFlag, *flag ? 1 : 0);
    out_.fixed(Annotation::kReal, as_real(cell));
  }

  const Layout& layout_;
  const Numbering& numbering_;
  const std::uint32_t id_;
  TextBuffer events_;
  ProtobufWriter out_;
  Dictionary categories_, names_, keys_, texts_;
  std::uint32_t lane_ = kNone;
  std::uint32_t source_ = kNone;
  std::uint32_t category_ = 0;
  std::vector<std::uint32_t> key_ids_;
};

class PerfettoFile final : public TraceFile {
 public:
  PerfettoFile(OutputSet& outputs, const std::filesystem::path& path, Nanos base)
      : file_(outputs, path), numbering_{base} {
    file_.write(1, [&](std::size_t, TextBuffer& buffer) {
      ProtobufWriter out(buffer);
      put_base(out, base);
    });
  }

  void add(const Layout& layout, const std::string& prefix) override {
    file_.write(1, [&](std::size_t, TextBuffer& out) { put_descriptors(out, layout, prefix); });
    Progress progress("writing the timeline", layout.piece_count());
    file_.write(layout.piece_count(), [&](std::size_t piece, TextBuffer& out) {
      thread_local std::string storage;
      Sequence sequence(layout, numbering_, next_sequence_ + piece, storage);
      layout.for_piece(piece, [&](const Event& event) { sequence.add(event); });
      sequence.finish(out);
      progress.advance();
    });
    next_sequence_ += layout.piece_count();
    numbering_.first_arrow += layout.timeline().arrows.size();
  }

  void close() override { file_.close(); }

 private:
  template <class Fill>
  std::uint64_t put_track(ProtobufWriter& out, Fill fill) {
    put_packet(out, kDescriptorSequence, [&] {
      out.message(Packet::kTrackDescriptor, [&] {
        out.number(TrackDescriptor::kUuid, next_track_);
        fill();
      });
    });
    return next_track_++;
  }

  void put_descriptors(TextBuffer& file, const Layout& layout, const std::string& prefix) {
    const Timeline& timeline = layout.timeline();
    std::string storage;
    TextBuffer packets(storage);
    ProtobufWriter out(packets);
    std::vector<std::uint64_t> parents(timeline.processes.size());
    for (const std::uint32_t index : layout.processes()) {
      parents[index] = put_track(out, [&] {
        out.number(TrackDescriptor::kChildOrdering, TrackDescriptor::kByRank);
        out.message(TrackDescriptor::kProcess, [&] {
          out.number(ProcessDescriptor::kPid, next_process_++);
          out.bytes(ProcessDescriptor::kName, prefix + timeline.processes[index].name);
          out.bytes(ProcessDescriptor::kLabel, label_of(timeline.processes[index]));
        });
      });
    }
    numbering_.tracks.clear();
    for (const Lane& lane : layout.lanes()) {
      const Track& track = timeline.tracks[lane.track];
      const auto put_child = [&](const std::string& name) {
        put_track(out, [&] {
          out.number(TrackDescriptor::kParent, parents[track.process]);
          out.bytes(TrackDescriptor::kName, name);
          out.number(TrackDescriptor::kRank, static_cast<std::int32_t>(track.sort_index.value_or(track.id)));
          if (lane.is_counter) out.bytes(TrackDescriptor::kCounter, "");
        });
      };
      numbering_.tracks.push_back(next_track_);
      if (lane.is_counter) {
        for (const std::string& key : layout.first_source(lane).keys) put_child(track.name + ' ' + key);
      } else {
        put_child(track.name);
      }
    }
    put_compressed(file, {packets.text()});
  }

  PieceFile file_;
  Numbering numbering_;
  std::uint32_t next_sequence_ = kDescriptorSequence + 1;
  std::uint32_t next_process_ = 1;
  std::uint64_t next_track_ = 1;
};

}  // namespace

}  // namespace npuscope::profile::timeline::perfetto

namespace npuscope::profile::timeline {

std::unique_ptr<TraceFile> open_perfetto(OutputSet& outputs, const std::filesystem::path& path, Nanos base) {
  return std::make_unique<perfetto::PerfettoFile>(outputs, path, base);
}

}  // namespace npuscope::profile::timeline
