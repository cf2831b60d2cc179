#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "profile/layers/structure.h"

namespace npuscope::profile {

// What a step spends in one communication group.
struct GroupUse {
  // The last three digits of the group's hash, as operators' names have them.
  std::optional<std::uint32_t> number;
  // Empty unless the metadata describes the group.
  Group group;
  std::uint32_t operators = 0;
  Nanos time = 0;
  // The kind of part that has most of that time.
  PartKind main_part = PartKind::other;
};

// Of a name such as "hcom_allReduce__612_4_1".
std::optional<std::uint32_t> group_number(std::string_view op_name);
const Group* group_with_number(const Settings& settings, std::optional<std::uint32_t> number);

// By falling time.
std::vector<GroupUse> find_group_uses(const Profile& profile, const OpClasses& classes,
                                      const StepStructure& step);

}  // namespace npuscope::profile
