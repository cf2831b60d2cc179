#pragma once

#include <string>
#include <vector>

#include "base/hash_map.h"
#include "profile/profile.h"
#include "profile/read/host_links.h"
#include "profile/read/trace/trace_events.h"

namespace npuscope::profile::trace {

// A trace's events by what they are, before they are tied to each other. Text is in the profile's pool.
struct Timeline {
  struct FrameworkEvent : HostEvent {
    TensorList inputs;
  };
  struct Kernel {
    Op op;
    OpInfo info;
    // On a GPU: what ties it to its launch, and its process group if it communicates.
    std::optional<std::int64_t> correlation;
    StringId group{};
  };
  // An arrow from the host to a kernel's start.
  struct Flow {
    std::optional<HostPlace> origin;
    std::optional<Nanos> arrival;
  };
  struct MemoryEvent {
    HostPlace place;
    std::int64_t address = 0;
    // Negative for a release.
    std::int64_t bytes = 0;
    std::int64_t total_allocated = 0;
    std::int64_t total_reserved = 0;
  };

  std::vector<FrameworkEvent> events;
  std::vector<Kernel> kernels;
  std::vector<MemoryEvent> memory;
  HashMap<std::string, Flow> framework_flows;
  HashMap<std::string, Flow> call_flows;
  HashMap<std::int64_t, HostPlace> gpu_launches;

  // Calls and frequencies go straight to the profile. False for an event with impossible times.
  bool add(const TraceEvent& event, bool wants_kernels, Profile& profile);
};

}  // namespace npuscope::profile::trace
