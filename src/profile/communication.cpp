#include "profile/communication.h"

#include "base/text.h"

namespace npuscope::profile {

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
