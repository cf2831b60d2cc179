#include "profile/timeline/tracks.h"

namespace npuscope::profile::timeline {

CannEvents add_cann_tracks(const Profile& profile, Timeline& timeline) {
  CannEvents events;
  add_tasks(profile, timeline, events);
  add_collectives(profile, timeline, events);
  add_calls(profile, timeline, events);
  add_overlap(profile, timeline);
  add_frequencies(profile, timeline);
  add_steps(profile, timeline);
  add_dpu_tasks(profile, timeline);
  add_side_tracks(profile, timeline);
  return events;
}

Timeline timeline_of(const Profile& profile) {
  Timeline timeline;
  add_framework_tracks(profile, timeline, add_cann_tracks(profile, timeline));
  return timeline;
}

}  // namespace npuscope::profile::timeline
