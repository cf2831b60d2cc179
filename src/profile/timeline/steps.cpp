#include <fmt/core.h>

#include <memory>

#include "profile/timeline/track_ids.h"
#include "profile/timeline/tracks.h"

namespace npuscope::profile::timeline {

namespace {

constexpr std::uint32_t kFirstTrackId = 70000;

struct StepSlice {
  const Step* step = nullptr;
  Interval span;
  std::string name;
};

// `describe(slice, content)` sets the arguments.
template <class Describe>
void add_slices(std::vector<StepSlice> slices, const TrackIds& tracks, Source source, Describe describe,
                Timeline& timeline) {
  const auto rows = std::make_shared<const std::vector<StepSlice>>(std::move(slices));
  source.row_count = rows->size();
  source.place = [rows, tracks](std::size_t row) {
    const StepSlice& slice = (*rows)[row];
    return Place{tracks(slice.step->device, slice.step->model), slice.span.start, slice.span.length()};
  };
  source.describe = [rows, describe](std::size_t row, Content& content) {
    content.name = (*rows)[row].name;
    describe((*rows)[row], content);
  };
  timeline.add(std::move(source));
}

}  // namespace

void add_steps(const Profile& profile, Timeline& timeline) {
  TrackIds tracks;
  std::vector<StepSlice> iterations, passes, refreshes, reductions;
  for (const Step& step : profile.steps) {
    // The framework's steps are among its own events.
    if (step.host_span) continue;
    tracks.ensure(timeline, step.device, step.model, [&] {
      return Track{timeline.add(hardware_process(profile, step.device)), step.model + kFirstTrackId,
                   fmt::format("Step Trace(Model ID:{})", step.model)};
    });
    iterations.push_back({&step, step.span, fmt::format("Iteration {}", step.id)});
    if (step.forward_start && step.backward_end) {
      passes.push_back(
          {&step, {*step.forward_start, *step.backward_end}, fmt::format("FP_BP Time {}", step.id)});
      refreshes.push_back(
          {&step, {*step.backward_end, step.span.end}, fmt::format("Iteration Refresh {}", step.id)});
    }
    for (const Interval& span : step.reductions)
      reductions.push_back({&step, span, fmt::format("Reduce_{}_{}", step.id, reductions.size())});
  }

  const auto describe_iteration = [](const StepSlice& slice, Content& content) {
    set_arguments(content, slice.step->id, time_text(slice.step->forward_start),
                  time_text(slice.step->backward_end), time_text(slice.span.end),
                  Duration{slice.span.length()});
  };
  const auto describe_part = [](const StepSlice& slice, Content& content) {
    set_arguments(content, slice.step->id, time_text(slice.span.start), time_text(slice.span.end),
                  Duration{slice.span.length()});
  };
  add_slices(std::move(iterations), tracks,
             {.category = "Iteration Time",
              .keys = {"Iteration ID", "FP Start", "BP End", "Iteration End", "Iteration Time(us)"}},
             describe_iteration, timeline);
  add_slices(std::move(passes), tracks,
             {.category = "FP_BP Time", .keys = {"Iteration ID", "FP Start", "BP End", "FP_BP Time(us)"}},
             describe_part, timeline);
  add_slices(std::move(refreshes), tracks,
             {.category = "Iteration Refresh",
              .keys = {"Iteration ID", "BP End", "Iteration End", "Iteration Refresh(us)"}},
             describe_part, timeline);
  add_slices(
      std::move(reductions), tracks,
      {.category = "Reduce", .keys = {"Iteration ID", "Reduce Start", "Reduce End", "Reduce Time(us)"}},
      describe_part, timeline);
}

}  // namespace npuscope::profile::timeline
