#pragma once

#include "profile/timeline/timeline.h"

// The parts of a profile's timeline. To add one, add a function here and call it in `timeline_of`.
namespace npuscope::profile::timeline {

// A device's task or collective, and the call that launched it.
struct LaunchedEvent {
  EventId event = 0;
  // In `Profile::calls`, or kNone.
  std::uint32_t call = kNone;
};

// Where the rows of the profile are among the events.
struct CannEvents {
  EventId first_call = 0;
  EventId first_task = 0;
  EventId first_collective = 0;
  // The ends of the HostToDevice arrows.
  std::vector<LaunchedEvent> launched;
};

// All that msprof shows: calls, tasks, communication, overlap, frequency and the side tables.
CannEvents add_cann_tracks(const Profile& profile, Timeline& timeline);

void add_tasks(const Profile& profile, Timeline& timeline, CannEvents& events);
void add_collectives(const Profile& profile, Timeline& timeline, CannEvents& events);
void add_calls(const Profile& profile, Timeline& timeline, CannEvents& events);
void add_overlap(const Profile& profile, Timeline& timeline);
void add_frequencies(const Profile& profile, Timeline& timeline);
void add_steps(const Profile& profile, Timeline& timeline);
void add_dpu_tasks(const Profile& profile, Timeline& timeline);
void add_side_tracks(const Profile& profile, Timeline& timeline);
void add_framework_tracks(const Profile& profile, Timeline& timeline, const CannEvents& cann);

// Shared by the parts.
Process hardware_process(const Profile& profile, std::uint32_t device);
// It records an event or waits for one, which has an arrow as a launch does.
bool is_event_call(const Profile& profile, const Call& call);

// All that msprof shows, and what the framework did.
Timeline timeline_of(const Profile& profile);

}  // namespace npuscope::profile::timeline
