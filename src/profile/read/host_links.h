#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "profile/profile.h"

// Ties what a device ran to what the host did.
namespace npuscope::profile {

struct HostPlace {
  std::uint32_t thread = 0;
  Nanos time = 0;
};

// The order of `Profile::calls` and `Profile::host_events`.
template <class Event>
void sort_by_thread(std::vector<Event>& events) {
  std::ranges::stable_sort(
      events, {}, [](const Event& event) { return std::tuple(event.thread, event.start, -event.duration); });
}

// Finds the innermost of a thread's nested events at a time.
class Nesting {
 public:
  // Takes those of `events`, sorted by thread, for which `counts(event)` holds.
  template <class Event, class Counts>
  Nesting(const std::vector<Event>& events, Counts counts) {
    for (std::uint32_t index = 0; index < events.size(); ++index) {
      const Event& event = events[index];
      if (counts(event)) add({event.thread, {event.start, event.end()}, index});
    }
  }

  // An index into the events.
  std::optional<std::uint32_t> innermost(HostPlace place) const;

 private:
  struct Node {
    std::uint32_t thread = 0;
    Interval span;
    std::uint32_t event = 0;
    std::uint32_t parent = kNone;
  };
  void add(Node node);
  std::uint32_t enclosing(std::uint32_t node, HostPlace place) const;

  std::vector<Node> nodes_;
};

// Over the host events of kind `op`.
Nesting framework_ops(const Profile& profile);

struct HostStep {
  std::uint32_t id = 0;
  Interval span;
};

// The "ProfilerStep#n" ranges among the host events.
std::vector<HostStep> marked_steps(const Profile& profile);

// Records the steps' spans on the host. Unless the operators have steps already, each gets the step that
// launched it. Call it after `finish_ops`.
void add_host_steps(std::vector<HostStep> steps, Profile& profile);

}  // namespace npuscope::profile
