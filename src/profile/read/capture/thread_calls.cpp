#include "profile/read/capture/thread_calls.h"

#include "base/large_vector.h"
#include "profile/read/capture/names.h"

namespace npuscope::profile::capture {

ThreadCalls::ThreadCalls(HostRecords& records, std::uint32_t thread) : calls_(records.calls) {
  for (const ApiCall& call : of_thread(records.calls, thread)) {
    std::vector<std::uint32_t>* level = nullptr;
    if (call.level == kNodeLevel) level = &nodes_;
    if (call.level == kAclLevel) level = &acl_;
    if (call.level == kModelLevel) level = &models_;
    if (call.level == kCommunicationLevel) level = &transfers_;
    if (level == nullptr || call.time == call.end) continue;
    // Only node calls nest.
    if (level != &nodes_ && !level->empty() && call.time < calls_[level->back()].end) continue;
    level->push_back(&call - calls_.data());
  }
  attach_to_nodes(records, thread);
  attach_to_transfers(records, thread);
}

void ThreadCalls::attach_to_nodes(const HostRecords& records, std::uint32_t thread) {
  reserve_large(node_contents, nodes_.size());
  node_contents.resize(nodes_.size());
  const auto attach = [&](const auto& rows, std::uint32_t NodeContents::* slot, auto find_call) {
    Enclosure enclosure = nodes();
    for (const auto& row : of_thread(rows, thread)) {
      const std::uint32_t position = find_call(enclosure, row);
      if (position != kNone) node_contents[position].*slot = &row - rows.data();
    }
  };
  // A record belongs to the outermost call, unless it names the operator of the innermost.
  const auto by_name = [](Enclosure& enclosure, const auto& row) {
    const std::uint32_t inner = enclosure.innermost(row.time);
    return inner == kNone || enclosure.call(inner).item == row.name_hash ? inner
                                                                         : enclosure.outermost(row.time);
  };
  attach(records.nodes, &NodeContents::node,
         [](Enclosure& enclosure, const NodeInfo& row) { return enclosure.innermost(row.time); });
  attach(records.tensors, &NodeContents::tensors, by_name);
  attach(records.attributes, &NodeContents::attributes, by_name);
  attach(records.contexts, &NodeContents::contexts, [&](Enclosure& enclosure, const ContextInfo& row) {
    return row.level == kCommunicationLevel ? kNone : by_name(enclosure, row);
  });
  attach(records.collectives, &NodeContents::collective,
         [](Enclosure& enclosure, const CollectiveInfo& row) { return enclosure.outermost(row.time); });
}

void ThreadCalls::attach_to_transfers(HostRecords& records, std::uint32_t thread) {
  transfer_contents.resize(transfers_.size());
  Enclosure enclosure = transfers();
  for (const ContextInfo& row : of_thread(records.contexts, thread)) {
    const std::uint32_t position = row.level == kCommunicationLevel ? enclosure.innermost(row.time) : kNone;
    if (position != kNone) transfer_contents[position].contexts = &row - records.contexts.data();
  }
  enclosure = transfers();
  for (TransferInfo& row : of_thread(records.transfers, thread)) {
    const std::uint32_t position = enclosure.innermost(row.time);
    if (position == kNone) continue;
    std::span<TransferInfo>& infos = transfer_contents[position].infos;
    infos = {infos.empty() ? &row : infos.data(), &row + 1};
  }
  for (const TransferContents& contents : transfer_contents)
    sort_nearly_sorted(contents.infos, &TransferInfo::context);
}

}  // namespace npuscope::profile::capture
