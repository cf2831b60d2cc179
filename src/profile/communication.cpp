#include "profile/communication.h"

#include <algorithm>

#include "base/text.h"

namespace npuscope::profile {

void Transfer::add(const Packets& more) {
  const auto same = std::ranges::find(packets, more.megabytes_each, &Packets::megabytes_each);
  if (same == packets.end()) return packets.push_back(more);
  same->count += more.count;
  same->ms += more.ms;
}

Transfer& CommunicationOp::transfer_by(std::string_view transport) {
  const auto found = std::ranges::find(transfers, transport, &Transfer::transport);
  return found != transfers.end() ? *found : transfers.emplace_back(Transfer{std::string(transport)});
}

std::string kind_of(std::string_view op_name) {
  for (const std::string_view prefix : {"hcom_", "Hcom", "ncclDevKernel_", "ncclKernel_"}) {
    if (op_name.starts_with(prefix)) op_name.remove_prefix(prefix.size());
  }
  return to_lower(op_name.substr(0, op_name.find_first_of("_-(")));
}

bool is_point_to_point(std::string_view op_name) {
  const std::string kind = kind_of(op_name);
  return kind.starts_with("send") || kind.starts_with("receive") || kind.starts_with("batchsendrecv");
}

}  // namespace npuscope::profile
