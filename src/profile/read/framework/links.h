#pragma once

#include "profile/framework.h"
#include "profile/read/host_links.h"

namespace npuscope::profile::framework {

// Follows work on the thread that launches kernels back to the thread that queued it.
class TaskQueue {
 public:
  // Also tells each dequeue its enqueue.
  TaskQueue(const std::vector<HostEvent>& events, std::vector<EventDetails>& details);

  // Where what happens at `place` was queued. Nothing outside a dequeue whose enqueue is known.
  std::optional<HostPlace> origin(HostPlace place) const;

 private:
  const std::vector<HostEvent>& events_;
  const std::vector<EventDetails>& details_;
  Nesting dequeues_;
};

// Gives operators their launches and steps, and lists the other tasks that the framework issued.
void link_launches(const TaskQueue& queue, Profile& profile, Framework& framework);

}  // namespace npuscope::profile::framework
