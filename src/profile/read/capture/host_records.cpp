#include "profile/read/capture/host_records.h"

#include <map>

#include "base/grouping.h"
#include "base/parallel.h"

namespace npuscope::profile::capture {

namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;
using Compact = Record<64>;
using Additional = Record<256>;

constexpr std::string_view kNamesAndShapes = "operators' names, types and shapes";
constexpr std::string_view kCommunication = "communication operators";
constexpr uint16_t kDeviceIdMask = 0xFFF;

// Decodes one name's records of the common 24-byte header into rows.
class Decoder {
 public:
  Decoder(const Side& host, Losses& losses) : host_(host), losses_(losses) {}

  // `decode(record, row, series)` fills a row's own fields, and returns false if they cannot be true.
  template <std::size_t Size, class Row, class Decode>
  void read(std::string_view name, std::string_view affects, std::vector<Row>& rows, Decode decode) {
    reserve_large(rows, rows.size() + host_.bytes(name) / Size);
    uint64_t impossible = 0;
    host_.for_each_record(
        name, kHostFraming<Size>, affects, losses_, [&](std::string_view bytes, const Series& series) {
          const Record<Size> record(bytes.data());
          Row row;
          if constexpr (requires { row.thread; }) row.thread = record.template get<uint32_t, 8>();
          if constexpr (requires { row.time; }) row.time = record.template get<uint64_t, 16>();
          if (host_.clock.is_possible(record.template get<uint64_t, 16>()) && decode(record, row, series)) {
            rows.push_back(std::move(row));
          } else {
            ++impossible;
          }
        });
    host_.report_impossible(name, impossible, affects, losses_);
    if constexpr (requires(Row row) { row.thread + row.time; }) {
      for (const auto& [thread, group] : group_rows(rows, &Row::thread))
        sort_nearly_sorted(group, &Row::time);
    }
  }

 private:
  const Side& host_;
  Losses& losses_;
};

void read_calls(const Side& host, HostRecords& records, Losses& losses) {
  constexpr std::string_view kName = "api_event.data";
  constexpr std::string_view kAffects =
      "api_statistic, and the names of the operators launched in those calls";
  constexpr uint64_t kEventMark = ~uint64_t{0};
  reserve_large(records.calls, host.bytes(kName) / 40);
  std::map<std::tuple<uint16_t, uint32_t, uint32_t, uint32_t, uint64_t>, Ticks> open_events;
  uint64_t impossible = 0;
  host.for_each_record(kName, kHostFraming<40>, kAffects, losses, [&](std::string_view bytes, const Series&) {
    const Record<40> record(bytes.data());
    ApiCall call{record.get<uint64_t, 16>(), record.get<uint64_t, 24>(), record.get<uint64_t, 32>(),
                 record.get<uint32_t, 8>(),  record.get<uint32_t, 4>(),  record.get<uint16_t, 2>()};
    // The call during which profiling began has no start.
    if (call.time == 0) return;
    if (call.end == kEventMark) {
      const auto [event, is_first] = open_events.try_emplace(
          {call.level, call.type, call.thread, record.get<uint32_t, 12>(), call.item}, call.time);
      if (is_first) return;
      call.end = std::max(call.time, event->second);
      call.time = std::min(call.time, event->second);
      call.is_event_pair = true;
      open_events.erase(event);
    }
    if (call.time <= call.end && host.clock.is_possible(call.time) && host.clock.is_possible(call.end)) {
      records.calls.push_back(call);
    } else {
      ++impossible;
    }
  });
  host.report_impossible(kName, impossible, kAffects, losses);
  for (const auto& [thread, calls] : group_rows(records.calls, &ApiCall::thread)) {
    // Of calls that begin together, the outer one comes first.
    sort_nearly_sorted(calls,
                       [](const ApiCall& call) { return std::tuple(call.time, -call.level, ~call.end); });
  }
}

void read_tracks(const Side& host, HostRecords& records, Losses& losses) {
  constexpr uint32_t kPayloadWithBlocks = 40;
  const bool has_unique_ids = host.chip->has_unique_task_ids();
  const auto decode = [&](Compact record, TaskTrack& row, const Series&) {
    const auto device = record.get<uint16_t, 24>();
    row.device = device & kDeviceIdMask;
    row.is_dpu = device >> 12 == 1;
    row.stream = record.get<uint16_t, 26>();
    row.task_id = has_unique_ids ? record.get<uint32_t, 28>() : record.get<uint16_t, 28>();
    row.flip_count = has_unique_ids ? 0 : record.get<uint16_t, 30>();
    row.type = record.get<uint16_t, 32>();
    row.kernel_hash = record.get<uint64_t, 40>();
    if (record.get<uint32_t, 12>() == kPayloadWithBlocks) {
      row.blocks = record.get<uint16_t, 48>() | (record.get<uint8_t, 52>() & 7) << 16;
    }
    return record.get<uint32_t, 32>() == row.type;
  };
  Decoder(host, losses)
      .read<64>("compact.task_track", "op_summary, and names in task_time", records.tracks, decode);
  records.has_lost_tracks = !losses.empty();
}

void read_nodes(const Side& host, HostRecords& records, Losses& losses) {
  const auto decode = [](Compact record, NodeInfo& row, const Series& series) {
    row.facts = {record.get<uint64_t, 24>(), record.get<uint64_t, 36>(),      record.get<uint32_t, 32>(),
                 record.get<uint32_t, 44>(), record.get<uint32_t, 48>() != 0, series.is_aging};
    return true;
  };
  const auto decode_attributes = [](Compact record, AttributeInfo& row, const Series&) {
    row.name_hash = record.get<uint64_t, 24>();
    row.text_hash = record.get<uint64_t, 36>();
    return true;
  };
  Decoder decoder(host, losses);
  decoder.read<64>("compact.node_basic_info", kNamesAndShapes, records.nodes, decode);
  decoder.read<64>("compact.node_attr_info", "operators' attributes", records.attributes, decode_attributes);
}

void read_copies(const Side& host, HostRecords& records, Losses& losses) {
  const auto decode = [](Compact record, CopyInfo& row, const Series&) {
    row.bytes = record.get<uint64_t, 24>();
    row.most_bytes_a_task = record.get<uint64_t, 32>();
    row.direction = record.get<uint16_t, 40>();
    return true;
  };
  Decoder(host, losses).read<64>("compact.memcpy_info", "the sizes of copies", records.copies, decode);
}

void read_tensors(const Side& host, HostRecords& records, Losses& losses) {
  constexpr uint32_t kMostTensors = 5;
  StringPool& pool = records.tensor_bytes;
  const auto decode = [&](Additional record, TensorInfo& row, const Series&) {
    const auto count = record.get<uint32_t, 32>();
    row.name_hash = record.get<uint64_t, 24>();
    row.bytes = pool.intern(record.bytes<36>().substr(0, count * kTensorBytes));
    return count <= kMostTensors;
  };
  auto& rows = records.tensors;
  Decoder(host, losses).read<256>("additional.tensor_info", "operators' shapes", rows, decode);

  // An operator with more tensors than one record holds continues in the next.
  const auto key = [&](std::size_t row) {
    return std::tie(rows[row].thread, rows[row].time, rows[row].name_hash);
  };
  std::size_t kept = 0;
  std::string joined;
  for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    while (end < rows.size() && key(end) == key(begin)) ++end;
    if (end - begin > 1) {
      joined.clear();
      for (std::size_t row = begin; row < end; ++row) joined += pool[rows[row].bytes];
      rows[begin].bytes = pool.intern(joined);
    }
    rows[kept++] = rows[begin];
  }
  rows.resize(kept);
}

void read_contexts(const Side& host, HostRecords& records, Losses& losses) {
  constexpr uint32_t kMostIds = 55;
  const auto decode = [&](Additional record, ContextInfo& row, const Series&) {
    const auto count = record.get<uint32_t, 32>();
    if (count > kMostIds) return false;
    row.level = record.get<uint16_t, 2>();
    row.name_hash = record.get<uint64_t, 24>();
    row.first = records.context_ids.size();
    row.count = count;
    ByteCursor ids(record.bytes<36>());
    for (uint32_t index = 0; index < count; ++index) records.context_ids.push_back(*ids.read<uint32_t>());
    return true;
  };
  Decoder(host, losses)
      .read<256>("additional.context_id_info", "mixed kernels and communication", records.contexts, decode);
}

void read_communication(const Side& host, HostRecords& records, Losses& losses) {
  const auto decode_transfer = [](Additional record, TransferInfo& row, const Series&) {
    row.name_hash = record.get<uint64_t, 24>();
    row.group_hash = record.get<uint64_t, 40>();
    row.local_rank = record.get<uint32_t, 48>();
    row.remote_rank = record.get<uint32_t, 52>();
    row.group_size = record.get<uint32_t, 56>();
    row.plane = record.get<uint32_t, 64>();
    row.context = record.get<uint32_t, 68>();
    row.notify_id = record.get<uint64_t, 72>();
    row.estimated_us = record.get<double, 88>();
    row.bytes = record.get<uint64_t, 112>();
    row.data_type = record.get<uint32_t, 124>();
    row.link = record.get<uint32_t, 128>();
    row.transport = record.get<uint32_t, 132>();
    row.rdma_kind = record.get<uint32_t, 136>();
    return true;
  };
  const auto decode_op = [](Compact record, CollectiveInfo& row, const Series&) {
    row = decode_collective(record);
    return true;
  };
  Decoder decoder(host, losses);
  decoder.read<256>("additional.hccl_info", kCommunication, records.transfers, decode_transfer);
  decoder.read<64>("compact.hccl_op_info", kCommunication, records.collectives, decode_op);
}

void read_captured_ops(const Side& host, std::string_view name, Framing framing, HostRecords& records,
                       Losses& losses) {
  uint64_t impossible = 0;
  host.for_each_record(
      name, framing, kNamesAndShapes, losses, [&](std::string_view bytes, const Series& series) {
        ByteCursor cursor(bytes);
        const auto record = cursor.record<88>();
        if (!record) return void(++impossible);
        const std::size_t count =
            std::min<std::size_t>(record->get<uint32_t, 84>(), cursor.remaining() / kTensorBytes);
        const NodeFacts facts{record->get<uint64_t, 48>(),      record->get<uint64_t, 56>(),
                              record->get<uint32_t, 40>(),      record->get<uint32_t, 44>(),
                              record->get<uint32_t, 80>() != 0, series.is_aging};
        records.captured_ops.push_back({record->get<uint64_t, 16>(), facts, record->get<uint32_t, 24>(),
                                        record->get<uint32_t, 28>(), record->get<uint32_t, 32>(),
                                        record->get<uint32_t, 36>(),
                                        std::string(*cursor.take(count * kTensorBytes))});
      });
  host.report_impossible(name, impossible, kNamesAndShapes, losses);
}

void read_graphs(const Side& host, HostRecords& records, Losses& losses) {
  const auto decode_name = [](Additional record, ModelName& row, const Series&) {
    row.name_hash = record.get<uint64_t, 24>();
    return true;
  };
  const auto decode_stream = [](Compact record, CapturedStream& row, const Series&) {
    row.is_destroyed = record.get<uint16_t, 24>() == 1;
    row.stream = record.get<uint16_t, 26>();
    row.model = record.get<uint16_t, 30>();
    row.device = record.get<uint16_t, 32>();
    return true;
  };
  const auto decode_logical = [](Additional record, LogicalStream& row, const Series&) {
    ByteCursor ids(record.bytes<32>());
    const auto count = record.get<uint32_t, 28>();
    if (count > ids.remaining() / sizeof(uint32_t)) return false;
    row.id = record.get<uint32_t, 24>();
    for (uint32_t index = 0; index < count; ++index) row.physical.push_back(*ids.read<uint32_t>());
    return true;
  };
  Decoder decoder(host, losses);
  decoder.read<256>("additional.logic_stream_info", "the timeline's streams", records.logical_streams,
                    decode_logical);
  decoder.read<256>("additional.graph_id_map", "models' names", records.model_names, decode_name);
  decoder.read<64>("compact.capture_stream_info", "model ids", records.captured_streams, decode_stream);
  read_captured_ops(host, "additional.capture_op_info", kHostFraming<256>, records, losses);
  read_captured_ops(host, "variable.capture_op_info", kVariableHostFraming, records, losses);
}

void read_dpu_tracks(const Side& host, HostRecords& records, Losses& losses) {
  const auto decode = [&](Compact record, DpuTrack& row, const Series&) {
    row.end = record.get<uint64_t, 16>();
    row.device = record.get<uint16_t, 24>() & kDeviceIdMask;
    row.stream = record.get<uint16_t, 26>();
    row.task_id = record.get<uint32_t, 28>();
    row.type = record.get<uint32_t, 32>();
    row.start = record.get<uint64_t, 40>();
    return row.start <= row.end && host.clock.is_possible(row.start);
  };
  Decoder(host, losses).read<64>("compact.dpu_track", "dpu_task", records.dpu_tracks, decode);
}

}  // namespace

HostRecords read_host_records(const Side& host, Losses& losses) {
  // Each fills members of its own.
  constexpr std::array kReaders = {read_calls,  read_tracks,     read_tensors,
                                   read_nodes,  read_contexts,   read_communication,
                                   read_graphs, read_dpu_tracks, read_copies};
  HostRecords records;
  std::array<Losses, kReaders.size()> found;
  parallel_for(kReaders.size(), [&](std::size_t index) { kReaders[index](host, records, found[index]); });
  for (const Losses& part : found) losses.append(part);
  return records;
}

CollectiveInfo decode_collective(Compact record) {
  return {.time = record.get<uint64_t, 16>(),
          .algorithm_hash = record.get<uint64_t, 26>(),
          .element_count = record.get<uint64_t, 34>(),
          .group_hash = record.get<uint64_t, 42>(),
          .thread = record.get<uint32_t, 8>(),
          .data_type = record.get<uint8_t, 25>(),
          .is_relayed = (record.get<uint8_t, 24>() & 1) != 0,
          .is_retried = (record.get<uint8_t, 24>() & 2) != 0};
}

bool has_wide_stream_ids(const Side& host, Losses& losses) {
  bool is_wide = false;
  host.for_each_record("compact.expand_stream_spec", kHostFraming<64>, "stream and task ids", losses,
                       [&](std::string_view bytes, const Series&) {
                         is_wide = Compact(bytes.data()).get<uint8_t, 24>() == 1;
                       });
  return is_wide;
}

}  // namespace npuscope::profile::capture
