#include "profile/timeline/timeline.h"

#include <algorithm>

#include "base/error.h"

namespace npuscope::profile::timeline {

std::uint32_t Timeline::add(Process process) {
  const auto found = std::ranges::find_if(processes, [&](const Process& known) {
    return known.name == process.name && known.id == process.id && known.device == process.device;
  });
  if (found != processes.end()) return found - processes.begin();
  processes.push_back(std::move(process));
  return processes.size() - 1;
}

std::uint32_t Timeline::add(Track track) {
  tracks.push_back(std::move(track));
  return tracks.size() - 1;
}

std::uint32_t Timeline::add(FlowKind kind) {
  flow_kinds.push_back(std::move(kind));
  return flow_kinds.size() - 1;
}

EventId Timeline::add(Source source) {
  if (event_count() + source.row_count >= kNone) {
    throw Error(ErrorKind::input, "a rank's timeline cannot hold more than 4 billion events");
  }
  source.first = event_count();
  return sources.emplace_back(std::move(source)).first;
}

std::size_t Timeline::event_count() const {
  return sources.empty() ? 0 : sources.back().first + sources.back().row_count;
}

const Source& Timeline::source_of(EventId event) const {
  return std::ranges::upper_bound(sources, event, {}, &Source::first)[-1];
}

Place Timeline::place_of(EventId event) const {
  const Source& source = source_of(event);
  return source.place(event - source.first);
}

Process vendor_process(const Profile& profile, std::string name, int sort_index,
                       std::optional<std::uint32_t> device) {
  constexpr std::uint32_t kHost = 31;
  const std::uint32_t id = profile.session.process_id << 10 | sort_index << 5 | device.value_or(kHost);
  return {std::move(name), id, sort_index, device};
}

}  // namespace npuscope::profile::timeline
