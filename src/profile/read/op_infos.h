#pragma once

#include "base/hash_map.h"
#include "profile/profile.h"

namespace npuscope::profile {

// Adds each distinct description to a profile once.
class OpInfoIndex {
 public:
  explicit OpInfoIndex(Profile& profile) : infos_(profile.op_infos) {}

  std::uint32_t operator()(const OpInfo& info) {
    const auto [entry, is_new] = indices_.try_emplace(info, infos_.size());
    if (is_new) infos_.push_back(info);
    return entry->second;
  }

 private:
  std::vector<OpInfo>& infos_;
  HashMap<OpInfo, std::uint32_t> indices_;
};

}  // namespace npuscope::profile
