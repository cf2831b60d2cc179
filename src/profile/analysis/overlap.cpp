#include "profile/analysis/overlap.h"

#include <algorithm>
#include <map>

namespace npuscope::profile {

namespace {

struct Activity {
  std::vector<Interval> computing;
  std::vector<Interval> communication;
  Interval span{std::numeric_limits<Nanos>::max(), std::numeric_limits<Nanos>::min()};

  void cover(Nanos start, Nanos end) { span = {std::min(span.start, start), std::max(span.end, end)}; }
};

// Kernels count through their operators, and the profiler's own tasks are no part of the run.
bool widens_span(std::string_view type) {
  return type != "KERNEL_AICORE" && type != "KERNEL_AIVEC" && type != "FFTS_PLUS" &&
         !type.starts_with("KERNEL_MIX_") && !type.starts_with("PROFILING_");
}

}  // namespace

TimeSplit Overlap::split(Interval window) const {
  window = {std::max(window.start, span.start), std::min(window.end, span.end)};
  if (window.length() <= 0) return {};
  return {window.length(), computing.total(window), communication.total(window), exposed.total(window),
          free.total(window)};
}

bool is_communication(const Profile& profile, const OpInfo& info) {
  const std::string_view core = profile.strings[info.core];
  const std::string_view name = profile.strings[info.name];
  return core == "COMMUNICATION" || core == "HCCL" || name.ends_with("AicpuKernel") ||
         name.ends_with("AivKernel");
}

std::vector<Overlap> overlap_by_device(const Profile& profile) {
  std::vector<char> communicates;
  communicates.reserve(profile.op_infos.size());
  for (const OpInfo& info : profile.op_infos) communicates.push_back(is_communication(profile, info));

  std::map<std::uint32_t, Activity> activities;
  for (const Op& op : profile.ops) {
    Activity& activity = activities[op.device];
    (communicates[op.info] ? activity.communication : activity.computing).push_back({op.start, op.end()});
    activity.cover(op.start, op.end());
  }
  for (const Task& task : profile.tasks) {
    if (widens_span(profile.strings[task.type])) activities[task.device].cover(task.start, task.end());
  }

  std::vector<Overlap> overlaps;
  for (auto& [device, activity] : activities) {
    Overlap overlap{device, activity.span, IntervalSet(std::move(activity.computing)),
                    IntervalSet(std::move(activity.communication))};
    overlap.exposed = overlap.communication - overlap.computing;
    overlap.free = IntervalSet({overlap.span}) - overlap.computing - overlap.communication;
    overlaps.push_back(std::move(overlap));
  }
  return overlaps;
}

}  // namespace npuscope::profile
