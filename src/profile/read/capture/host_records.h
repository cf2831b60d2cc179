#pragma once

#include <cstdint>
#include <vector>

#include "base/string_pool.h"
#include "profile/read/capture/side.h"

// The host's records, decoded. Only thread and time tie them to each other, and times stay in ticks
// until they are tied, because a record may follow its call by one tick.
namespace npuscope::profile::capture {

struct ApiCall {
  Ticks time = 0;
  Ticks end = 0;
  std::uint64_t item = 0;
  std::uint32_t thread = 0;
  std::uint32_t type = 0;
  std::uint16_t level = 0;
  // Made of two events.
  bool is_event_pair = false;
};

// The host's record of a task that it put on a stream.
struct TaskTrack {
  Ticks time = 0;
  std::uint64_t kernel_hash = 0;
  std::uint32_t thread = 0;
  std::uint32_t task_id = 0;
  // A block word, or 0 if the record has none. A SIMT kernel has its grid there instead.
  std::uint32_t blocks = 0;
  std::uint16_t device = 0;
  std::uint16_t stream = 0;
  std::uint16_t flip_count = 0;
  std::uint16_t type = 0;
  bool is_dpu = false;
};

// What the graph engine or a captured graph says of an operator.
struct NodeFacts {
  std::uint64_t name_hash = 0;
  std::uint64_t type_hash = 0;
  std::uint32_t core = 0;
  // A block word: the count, and above it the ratio of mixed blocks.
  std::uint32_t blocks = 0;
  bool is_hf32 = false;
  bool is_dynamic = false;
};

struct NodeInfo {
  Ticks time = 0;
  NodeFacts facts;
  std::uint32_t thread = 0;
};

struct TensorInfo {
  Ticks time = 0;
  std::uint64_t name_hash = 0;
  std::uint32_t thread = 0;
  // The tensors' raw bytes, in `HostRecords::tensor_bytes`.
  StringId bytes{};
};

struct AttributeInfo {
  Ticks time = 0;
  std::uint64_t name_hash = 0;
  std::uint64_t text_hash = 0;
  std::uint32_t thread = 0;
};

// An asynchronous copy. It has the thread and time of its tasks, of which a large one needs several.
struct CopyInfo {
  Ticks time = 0;
  std::uint64_t bytes = 0;
  std::uint64_t most_bytes_a_task = 0;
  std::uint32_t thread = 0;
  std::uint16_t direction = 0;
};

struct LogicalStream {
  std::uint32_t id = 0;
  std::vector<std::uint32_t> physical;
};

struct ContextInfo {
  Ticks time = 0;
  std::uint64_t name_hash = 0;
  std::uint32_t thread = 0;
  // In `HostRecords::context_ids`. At communication level they are the first and last of a range.
  std::uint32_t first = 0;
  std::uint16_t count = 0;
  std::uint16_t level = 0;
};

// One task of a communication operator.
struct TransferInfo {
  Ticks time = 0;
  std::uint64_t name_hash = 0;
  std::uint64_t group_hash = 0;
  std::uint64_t notify_id = 0;
  std::uint64_t bytes = 0;
  double estimated_us = 0;
  std::uint32_t thread = 0;
  std::uint32_t local_rank = 0;
  std::uint32_t remote_rank = 0;
  std::uint32_t group_size = 0;
  std::uint32_t plane = 0;
  std::uint32_t context = 0;
  std::uint32_t data_type = 0;
  std::uint32_t link = 0;
  std::uint32_t transport = 0;
  std::uint32_t rdma_kind = 0;
};

struct CollectiveInfo {
  Ticks time = 0;
  std::uint64_t algorithm_hash = 0;
  std::uint64_t element_count = 0;
  std::uint64_t group_hash = 0;
  std::uint32_t thread = 0;
  std::uint8_t data_type = 0;
  bool is_relayed = false;
  bool is_retried = false;
};

struct ModelName {
  Ticks time = 0;
  std::uint64_t name_hash = 0;
  std::uint32_t thread = 0;
};

// A stream that belongs to a captured graph from this time on, or ceases to.
struct CapturedStream {
  Ticks time = 0;
  std::uint16_t device = 0;
  std::uint16_t stream = 0;
  std::uint16_t model = 0;
  bool is_destroyed = false;
};

struct CapturedOp {
  Ticks time = 0;
  NodeFacts facts;
  std::uint32_t model = 0;
  std::uint32_t device = 0;
  std::uint32_t stream = 0;
  std::uint32_t task_id = 0;
  std::string tensor_bytes;
};

struct DpuTrack {
  Ticks start = 0;
  Ticks end = 0;
  std::uint32_t thread = 0;
  std::uint32_t task_id = 0;
  std::uint32_t type = 0;
  std::uint16_t device = 0;
  std::uint16_t stream = 0;
};

struct HostRecords {
  std::vector<ApiCall> calls;
  std::vector<TaskTrack> tracks;
  std::vector<NodeInfo> nodes;
  std::vector<TensorInfo> tensors;
  StringPool tensor_bytes;
  std::vector<AttributeInfo> attributes;
  std::vector<CopyInfo> copies;
  std::vector<LogicalStream> logical_streams;
  std::vector<ContextInfo> contexts;
  std::vector<std::uint32_t> context_ids;
  std::vector<TransferInfo> transfers;
  std::vector<CollectiveInfo> collectives;
  std::vector<ModelName> model_names;
  std::vector<CapturedStream> captured_streams;
  std::vector<CapturedOp> captured_ops;
  std::vector<DpuTrack> dpu_tracks;
  // Some of `tracks` were lost.
  bool has_lost_tracks = false;
};

inline constexpr std::size_t kTensorBytes = 44;

// Those with a thread come sorted by thread, then by time.
HostRecords read_host_records(const Side& host, Losses& losses);

// The AI CPU writes this record too.
CollectiveInfo decode_collective(Record<64> record);

// Whether the device's records have 15 bits for the stream rather than 11.
bool has_wide_stream_ids(const Side& host, Losses& losses);

}  // namespace npuscope::profile::capture
