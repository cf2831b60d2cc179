#pragma once

#include <vector>

#include "profile/framework.h"
#include "profile/read/framework/record_files.h"

// Each of these reads one kind of event, and appends it.
namespace npuscope::profile::framework {

struct Event : HostEvent {
  EventDetails details;
};

struct Events {
  std::vector<Event> list;
  StringPool& strings;
  std::optional<std::uint32_t> process_id;
};

void read_operators(const RecordFiles& files, Events& events);
void read_queue(const RecordFiles& files, Events& events);
void read_garbage_collections(const RecordFiles& files, Events& events);
void read_python_calls(const RecordFiles& files, Events& events);

}  // namespace npuscope::profile::framework
