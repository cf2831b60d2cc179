#include <memory>

#include "profile/analysis/device_work.h"
#include "profile/analysis/overlap.h"
#include "profile/timeline/track_ids.h"
#include "profile/timeline/tracks.h"

namespace npuscope::profile::timeline {

void add_overlap(const Profile& profile, Timeline& timeline) {
  constexpr int kSortIndex = 31;
  // Without operators, a device that was busy would seem free.
  if (profile.ops.empty()) return;
  for (Overlap& overlap : overlap_by_device(profile)) {
    const std::uint32_t process =
        timeline.add(vendor_process(profile, "Overlap Analysis", kSortIndex, overlap.device));
    const std::pair<std::string_view, IntervalSet*> states[] = {
        {"Computing", &overlap.computing},
        {"Communication", &overlap.communication},
        {"Communication(Not Overlapped)", &overlap.exposed},
        {"Free", &overlap.free}};
    std::int64_t id = 0;
    for (const auto& [name, set] : states) {
      const std::uint32_t track = timeline.add(Track{process, id++, std::string(name)});
      timeline.add(Source{.row_count = set->intervals().size(),
                          .place =
                              [track, set = std::move(*set)](std::size_t row) {
                                return Place{track, set.intervals()[row].start,
                                             set.intervals()[row].length()};
                              },
                          .describe = [name = name](std::size_t, Content& content) { content.name = name; }});
    }
  }
}

void add_frequencies(const Profile& profile, Timeline& timeline) {
  constexpr int kSortIndex = 15;
  const std::string name = "AI Core Freq";
  const auto curve = std::make_shared<const std::vector<FrequencySample>>(frequency_curve(profile));
  TrackIds tracks;
  for (const FrequencySample& sample : *curve) {
    tracks.ensure(timeline, sample.device, 0, [&] {
      return Track{timeline.add(vendor_process(profile, name, kSortIndex, sample.device)), 0, name};
    });
  }
  timeline.add(Source{
      .row_count = curve->size(),
      .keys = {"MHz"},
      .place = [curve, tracks = std::move(tracks)](
                   std::size_t row) { return Place{tracks((*curve)[row].device, 0), (*curve)[row].time}; },
      .describe = [curve](std::size_t row, Content& content) { set_arguments(content, (*curve)[row].mhz); },
      .is_counter = true});
}

}  // namespace npuscope::profile::timeline
