#pragma once

#include <cstdint>
#include <string_view>

#include "profile/profile.h"

// The vendor's numbers and names for the layers of CANN.
namespace npuscope::profile {

inline constexpr std::uint16_t kAclLevel = 20000;
inline constexpr std::uint16_t kModelLevel = 15000;
inline constexpr std::uint16_t kNodeLevel = 10000;
inline constexpr std::uint16_t kCommunicationLevel = 5500;
inline constexpr std::uint16_t kRuntimeLevel = 5000;

struct CallLevel {
  std::uint16_t number = 0;
  std::string_view name;
  // What a timeline puts before a call's name.
  std::string_view prefix = "Api";
};

inline constexpr CallLevel kCallLevels[] = {{kRuntimeLevel, "runtime", "Runtime"},
                                            {kCommunicationLevel, "communication", "Communication"},
                                            {6000, "aicpu"},
                                            {kNodeLevel, "node", "Node"},
                                            {kModelLevel, "model", "Model"},
                                            {kAclLevel, "acl", "AscendCL"},
                                            {20500, "msproftx"},
                                            {25000, "pta"},
                                            {30000, "pytorch"}};

// One that we do not know has no name.
constexpr CallLevel call_level(std::uint16_t number) {
  for (const CallLevel& level : kCallLevels) {
    if (level.number == number) return level;
  }
  return {number};
}

// A communication call goes by its operator.
inline StringId api_name(const Call& call) {
  return call.level == kCommunicationLevel && call.item != StringId::none ? call.item : call.name;
}

}  // namespace npuscope::profile
