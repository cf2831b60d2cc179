#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profile/read/capture/enclosure.h"
#include "profile/read/capture/host_records.h"

namespace npuscope::profile::capture {

// The records inside a node call, as indexes into `HostRecords`. Of several of a kind, the last counts.
struct NodeContents {
  std::uint32_t node = kNone;
  std::uint32_t tensors = kNone;
  std::uint32_t attributes = kNone;
  std::uint32_t contexts = kNone;
  std::uint32_t collective = kNone;
};

// The records inside a communication call.
struct TransferContents {
  std::uint32_t contexts = kNone;
  // By context.
  std::span<TransferInfo> infos;
};

// One thread's calls by level, each with the records that it encloses.
class ThreadCalls {
 public:
  // Reorders the thread's part of `records.transfers`.
  ThreadCalls(HostRecords& records, std::uint32_t thread);

  Enclosure acl() const { return {calls_, acl_}; }
  Enclosure models() const { return {calls_, models_}; }
  Enclosure nodes() const { return {calls_, nodes_}; }
  Enclosure transfers() const { return {calls_, transfers_}; }

  // By position in the level.
  std::vector<NodeContents> node_contents;
  std::vector<TransferContents> transfer_contents;

 private:
  void attach_to_nodes(const HostRecords& records, std::uint32_t thread);
  void attach_to_transfers(HostRecords& records, std::uint32_t thread);

  std::span<const ApiCall> calls_;
  std::vector<std::uint32_t> acl_;
  std::vector<std::uint32_t> models_;
  std::vector<std::uint32_t> nodes_;
  std::vector<std::uint32_t> transfers_;
};

// One thread's part of rows that are sorted by thread.
template <class Rows>
auto of_thread(Rows& rows, std::uint32_t thread) {
  return std::span(std::ranges::equal_range(rows, thread, {}, &Rows::value_type::thread));
}

}  // namespace npuscope::profile::capture
