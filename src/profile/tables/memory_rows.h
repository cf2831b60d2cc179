#pragma once

#include <optional>
#include <vector>

#include "profile/framework.h"

// Memory as torch_npu lists it, in its files and in its database alike.
namespace npuscope::profile {

// Indices into `memory_samples`: those of the whole process first.
std::vector<std::uint32_t> listed_samples(const Profile& profile);

// The process's samples know only what is reserved.
std::optional<std::int64_t> allocated_in(const Profile& profile, const MemorySample& sample);

inline std::optional<Nanos> time_between(std::optional<Nanos> start, std::optional<Nanos> end) {
  return start && end ? std::optional(*end - *start) : std::nullopt;
}

}  // namespace npuscope::profile
